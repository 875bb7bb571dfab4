from polyad._native import Array
from polyad._typing import ArrayLike, Axes, Shape

def as_strided(
    x: ArrayLike,
    shape: Shape | None = None,
    strides: Shape | None = None,
    subok: bool | int = False,
    writeable: bool = True,
    *,
    offset: int = 0,
) -> Array: ...
def sliding_window_view(
    x: ArrayLike,
    window_shape: Shape,
    axis: Axes = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array: ...
