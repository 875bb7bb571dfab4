"""The class, whose attributes are methods."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray as NumPyArray

from polyad import _native as native
from polyad._native import Array


class NDArray:
    """An array from flat values and a shape, from nested values and `[]`, or from `[]` and a shape.

    The last holds zeros, and one number fills the shape. `polyad.asarray` shares its memory.
    """

    __hash__ = None  # type: ignore[assignment]
    _array: Array

    def __init__(self, arr: Any, shape: Sequence[int], dtype: str, device: str = "cpu") -> None:
        values, shape = native.array(arr, dtype, device=device), tuple(shape)
        if shape and (values.ndim == 0 or values.shape == (0,)):
            values = native.full(shape, values if values.size else 0, dtype, device=device)
        self._array = values.reshape(shape) if shape else values

    @classmethod
    def _over(cls, array: Array) -> Self:
        wrapped = cls.__new__(cls)
        wrapped._array = array
        return wrapped

    def shape(self) -> list[int]:
        """The length of each axis."""
        return list(self._array.shape)

    def dim(self) -> int:
        """The number of axes."""
        return self._array.ndim

    def dtype(self) -> str:
        """The dtype's name."""
        return self._array.dtype.name

    def device(self) -> str:
        """The device's name."""
        return self._array.device

    def stride(self) -> list[int]:
        """How many elements apart the neighbours along each axis lie."""
        return [stride // self._array.itemsize for stride in self._array.strides]

    def is_contiguous(self) -> bool:
        """Whether the elements are packed in C order."""
        return self._array.flags.c_contiguous

    def contiguous(self) -> Self:
        """The array packed in C order, copied only if need be."""
        return self._over(native.asarray(self._array[...], order="C"))

    def as_type(self, dtype: str) -> Self:
        """A copy of another dtype."""
        return self._over(native.astype(self._array, dtype, order="C"))

    def reshape(self, newshape: Sequence[int]) -> Self:
        """The same elements in another shape; a view if the strides allow."""
        return self._over(self._array.reshape(newshape))

    def squeeze(self, axis: Sequence[int] = ()) -> Self:
        """A view without these axes of length one; by default, without any."""
        return self._over(native.squeeze(self._array, None if axis in ((), []) else axis))

    def unsqueeze(self, dim: int) -> Self:
        """A view with a new axis of length one."""
        return self._over(native.expand_dims(self._array, dim))

    def transpose(self, axes: Sequence[int] | None = None) -> Self:
        """A view with the axes in this order, or else reversed."""
        return self._over(native.transpose(self._array, axes))

    def tolist(self) -> Any:
        """The elements as nested lists."""
        return self._array.tolist()

    def numpy(self) -> NumPyArray[Any]:
        """A copy as a NumPy array."""
        return np.asarray(self._array.copy())

    to_list, asnumpy = tolist, numpy

    def from_numpy(self, source_array: NumPyArray[Any]) -> Self:
        """Copies an array of the same shape into this one."""
        if source_array.shape != self._array.shape:
            raise ValueError(
                f"from_numpy: shape {source_array.shape} is not {self._array.shape}; "
                "reshape it, or use `matx.array.from_numpy`"
            )
        self._array[...] = source_array
        return self

    def torch(self, copy: bool = True) -> Any:
        """A PyTorch tensor: a copy, or else over the same memory."""
        import torch  # It is needed for nothing else.

        return torch.from_dlpack(self._array.copy() if copy else self._array)

    def to_dlpack(self) -> Any:
        """A DLPack capsule over the same memory."""
        return self._array.__dlpack__()

    def release(self) -> None:
        """Lets go of the memory now. Any later use of this array raises; its views stay valid."""
        self._array.release()

    def __dlpack__(self, **options: Any) -> Any:
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._array.__dlpack_device__()

    def __array__(self, dtype: Any = None, *, copy: bool | None = None) -> NumPyArray[Any]:
        return self._array.__array__(dtype, copy=copy)

    def __len__(self) -> int:
        return self._array.shape[0] if self._array.ndim else 0

    def __getitem__(self, key: Any) -> Any:
        part = self._array[key]
        return self._over(part) if part.ndim else part.item()

    def __setitem__(self, key: Any, value: Any) -> None:
        self._array[key] = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NDArray) and native.array_equal(self._array, other._array)

    def __repr__(self) -> str:
        return f"<matx.NDArray shape={self._array.shape}, {self.device()}>\n{self._array!r}"
