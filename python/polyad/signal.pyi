from typing import Literal, TypeAlias

from polyad._native import Array
from polyad._typing import ArrayLike

_Mode: TypeAlias = Literal["full", "same", "valid"]
_Method: TypeAlias = Literal["auto", "direct", "fft"]

def convolve(
    in1: ArrayLike, in2: ArrayLike, mode: _Mode = "full", method: _Method = "auto"
) -> Array: ...
def correlate(
    in1: ArrayLike, in2: ArrayLike, mode: _Mode = "full", method: _Method = "auto"
) -> Array: ...
