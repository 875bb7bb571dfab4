from typing import Literal, TypeAlias

from numpy.typing import DTypeLike

from polyad._native import Array
from polyad._typing import ArrayLike, Axes, Shape

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

# Along one axis
def fft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def ifft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def rfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def irfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def hfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...
def ihfft(
    x: ArrayLike, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward"
) -> Array: ...

# Along several
def fftn(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = None, norm: _Norm = "backward"
) -> Array: ...
def ifftn(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = None, norm: _Norm = "backward"
) -> Array: ...
def rfftn(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = None, norm: _Norm = "backward"
) -> Array: ...
def irfftn(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = None, norm: _Norm = "backward"
) -> Array: ...
def fft2(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = "backward"
) -> Array: ...
def ifft2(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = "backward"
) -> Array: ...
def rfft2(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = "backward"
) -> Array: ...
def irfft2(
    x: ArrayLike, /, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = "backward"
) -> Array: ...

# Frequencies
def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array: ...
def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: DTypeLike | None = None, device: str | None = None
) -> Array: ...
def fftshift(x: ArrayLike, /, axes: Axes = None) -> Array: ...
def ifftshift(x: ArrayLike, /, axes: Axes = None) -> Array: ...
