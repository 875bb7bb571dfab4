from collections.abc import Sequence
from typing import SupportsIndex, TypeAlias

from polyad._native import Array, ufunc
from polyad._typing import ArrayLike, Axes, Shape

_Padding: TypeAlias = SupportsIndex | Sequence[Shape]

# Windows
def conv(
    x: ArrayLike,
    /,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    stride: Shape = 1,
    padding: _Padding = 0,
    dilation: Shape = 1,
    groups: int = 1,
) -> Array: ...
def max_pool(
    x: ArrayLike,
    /,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: _Padding = 0,
    *,
    dilation: Shape = 1,
) -> Array: ...
def avg_pool(
    x: ArrayLike,
    /,
    kernel_size: Shape,
    stride: Shape | None = None,
    padding: _Padding = 0,
    *,
    dilation: Shape = 1,
    count_include_pad: bool = True,
) -> Array: ...

# Activations
def softmax(x: ArrayLike, /, axis: Axes = -1) -> Array: ...
def log_softmax(x: ArrayLike, /, axis: Axes = -1) -> Array: ...

sigmoid: ufunc[Array]
gelu: ufunc[Array]
