"""Asking about dtypes, and about what the library can do."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from polyad import _native as native
from polyad._native import Array

DType: TypeAlias = np.dtype[Any]
Kind: TypeAlias = str | DType | type

_SIGNED = ("int8", "int16", "int32", "int64")
_UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
_HALVES = ("float16", "bfloat16")
_REAL = (*_HALVES, "float32", "float64")
_COMPLEX = ("complex64", "complex128")
_KINDS: dict[str, tuple[str, ...]] = {
    "bool": ("bool",),
    "signed integer": _SIGNED,
    "unsigned integer": _UNSIGNED,
    "integral": _SIGNED + _UNSIGNED,
    "real floating": _REAL,
    "complex floating": _COMPLEX,
    "numeric": _SIGNED + _UNSIGNED + _REAL + _COMPLEX,
}


def isdtype(dtype: DTypeLike, kind: Kind | tuple[Kind, ...]) -> bool:
    """Whether `dtype` is of a kind such as "integral", is a given dtype, or is any of several."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if isinstance(kind, str) and kind not in _KINDS:
        raise ValueError(f"isdtype: there is no kind {kind!r}; use one of {', '.join(_KINDS)}")
    members = _KINDS[kind] if isinstance(kind, str) else (native.result_type(kind).name,)
    return native.result_type(dtype).name in members


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point dtype."""

    dtype: DType
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float

    @property
    def tiny(self) -> float:
        """NumPy's other name for `smallest_normal`."""
        return self.smallest_normal


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    dtype: DType
    bits: int
    min: int
    max: int


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a floating-point dtype, or of a complex one's parts."""
    dtype, eps, greatest, smallest_normal = native._float_info(type)
    return FloatInfo(dtype, 8 * dtype.itemsize, eps, greatest, -greatest, smallest_normal)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype, least, greatest = native._integer_range(type)
    return IntegerInfo(dtype, 8 * dtype.itemsize, least, greatest)


class __array_namespace_info__:
    """The Array API standard's inspection functions."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> str:
        return "cpu"

    def devices(self) -> tuple[str, ...]:
        return tuple(native.devices())

    def default_dtypes(self, *, device: str | None = None) -> dict[str, DType]:
        native.empty(0, device=device)
        return {
            "real floating": np.dtype(np.float64),
            "complex floating": np.dtype(np.complex128),
            "integral": np.dtype(np.int64),
            "indexing": np.dtype(np.int64),
        }

    def dtypes(
        self, *, device: str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name. It leaves no room here for the 16-bit floats."""
        native.empty(0, device=device)
        standard = (one for one in ("bool", *_KINDS["numeric"]) if one not in _HALVES)
        return {
            one: native.result_type(one) for one in standard if kind is None or isdtype(one, kind)
        }
