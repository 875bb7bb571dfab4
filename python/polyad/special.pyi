from polyad._native import Array, ufunc
from polyad._typing import ArrayLike, Axes, Out

erf: ufunc[Array]
erfc: ufunc[Array]

def logsumexp(
    x: ArrayLike, /, axis: Axes = None, *, keepdims: bool = False, out: Out = None
) -> Array: ...
