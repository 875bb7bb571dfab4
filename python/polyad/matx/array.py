"""The functions of `matx.array`. Their results have MatxScript's dtypes, which are not NumPy's."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray as NumPyArray

from polyad import _native as native
from polyad._native import Array
from polyad.matx._ndarray import NDArray

__all__ = [
    "NDArray",
    "add",
    "concatenate",
    "div",
    "from_dlpack",
    "from_numpy",
    "mul",
    "rand",
    "stack",
    "sub",
]

_Operand: TypeAlias = NDArray | float


def _combine(operation: Callable[..., Array], *operands: _Operand) -> NDArray:
    """Floats outrank integers of any width. Otherwise a Python float or `divide` gives float32."""
    dtypes = [x._array.dtype for x in operands if isinstance(x, NDArray)]
    floats = [dtype for dtype in dtypes if dtype.kind not in "biu"]
    if operation is native.divide or any(isinstance(x, float) for x in operands):
        dtype = native.result_type(*floats or [np.dtype("float32")])
    else:
        dtype = native.result_type(*floats or dtypes or [np.dtype("int64")])
    return NDArray._over(operation(*(native.asarray(x, dtype) for x in operands)))


def add(lhs: _Operand, rhs: _Operand) -> NDArray:
    """The sum, with broadcasting."""
    return _combine(native.add, lhs, rhs)


def sub(lhs: _Operand, rhs: _Operand) -> NDArray:
    """The difference, with broadcasting."""
    return _combine(native.subtract, lhs, rhs)


def mul(lhs: _Operand, rhs: _Operand) -> NDArray:
    """The product, with broadcasting."""
    return _combine(native.multiply, lhs, rhs)


def div(lhs: _Operand, rhs: _Operand) -> NDArray:
    """The quotient, with broadcasting. That of integers is float32."""
    return _combine(native.divide, lhs, rhs)


def _as_the_first(seq: Sequence[NDArray]) -> list[Array]:
    return [native.asarray(x._array, seq[0].dtype()) for x in seq]


def concatenate(seq: Sequence[NDArray], axes: int = 0) -> NDArray:
    """The arrays end to end along an axis, in the dtype of the first."""
    return NDArray._over(native.concat(_as_the_first(seq), axes))


def stack(seq: Sequence[NDArray], axes: int = 0) -> NDArray:
    """The arrays side by side along a new axis, in the dtype of the first."""
    return NDArray._over(native.stack(_as_the_first(seq), axes))


def rand(shape: Sequence[int]) -> NDArray:
    """Fresh float32 numbers, uniform from 0 up to 1."""
    return NDArray._over(native.random.default_rng().random(shape, "float32"))


def from_numpy(arr: NumPyArray[Any], device: str = "cpu") -> NDArray:
    """A copy of a NumPy array."""
    return NDArray._over(native.array(arr, order="C", device=device))


def from_dlpack(dltensor: Any) -> NDArray:
    """An array over the memory of a DLPack capsule, or of an object that gives one."""
    return NDArray._over(native.from_dlpack(dltensor))
