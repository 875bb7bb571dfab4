from polyad._native import Array
from polyad._typing import ArrayLike, Axes, Shape

def sliding_window_view(x: ArrayLike, window_shape: Shape, axis: Axes = None) -> Array: ...
