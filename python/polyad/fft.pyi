from typing import Literal, TypeAlias

from numpy.typing import DTypeLike

from polyad._native import Array
from polyad._typing import ArrayLike, Axes, Out, Shape

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

# Along one axis
def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...
def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...
def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...
def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...
def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...
def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Out = None
) -> Array: ...

# Along several
def fftn(
    a: ArrayLike, s: Shape | None = None, axes: Axes = None, norm: _Norm = None, out: Out = None
) -> Array: ...
def ifftn(
    a: ArrayLike, s: Shape | None = None, axes: Axes = None, norm: _Norm = None, out: Out = None
) -> Array: ...
def rfftn(
    a: ArrayLike, s: Shape | None = None, axes: Axes = None, norm: _Norm = None, out: Out = None
) -> Array: ...
def irfftn(
    a: ArrayLike, s: Shape | None = None, axes: Axes = None, norm: _Norm = None, out: Out = None
) -> Array: ...
def fft2(
    a: ArrayLike, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = None, out: Out = None
) -> Array: ...
def ifft2(
    a: ArrayLike, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = None, out: Out = None
) -> Array: ...
def rfft2(
    a: ArrayLike, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = None, out: Out = None
) -> Array: ...
def irfft2(
    a: ArrayLike, s: Shape | None = None, axes: Axes = (-2, -1), norm: _Norm = None, out: Out = None
) -> Array: ...

# Frequencies
def fftfreq(
    n: int, d: float = 1.0, device: str | None = None, *, dtype: DTypeLike | None = None
) -> Array: ...
def rfftfreq(
    n: int, d: float = 1.0, device: str | None = None, *, dtype: DTypeLike | None = None
) -> Array: ...
def fftshift(x: ArrayLike, axes: Axes = None) -> Array: ...
def ifftshift(x: ArrayLike, axes: Axes = None) -> Array: ...
