"""Asking about dtypes, and about what the library can do."""

import functools
import math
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


@dataclass(frozen=True, repr=False)
class FloatInfo:
    """The limits of a floating-point dtype."""

    dtype: DType
    bits: int
    #: The gaps between 1 and its neighbours above and below, and their exponents of 2.
    eps: float
    epsneg: float
    machep: int
    negep: int
    max: float
    min: float
    smallest_normal: float
    smallest_subnormal: float
    #: The decimal digits that are reliable, and 10 to the minus that.
    precision: int
    resolution: float
    #: The bits of the fraction and of the exponent.
    nmant: int
    nexp: int
    #: The exponent of 2 of the smallest normal value, and the first one that overflows.
    minexp: int
    maxexp: int

    @property
    def tiny(self) -> float:
        """NumPy's other name for `smallest_normal`."""
        return self.smallest_normal

    @property
    def iexp(self) -> int:
        """NumPy's other name for `nexp`."""
        return self.nexp

    def __repr__(self) -> str:
        resolution, greatest = (native.asarray(x, self.dtype) for x in (self.resolution, self.max))
        return (
            f"finfo(resolution={resolution}, min=-{greatest}, max={greatest}, dtype={self.dtype})"
        )


@dataclass(frozen=True, repr=False)
class IntegerInfo:
    """The limits of an integer dtype."""

    dtype: DType
    bits: int
    min: int
    max: int

    @property
    def kind(self) -> str:
        """`"i"` for a signed dtype, and `"u"` for an unsigned one."""
        return self.dtype.kind

    def __repr__(self) -> str:
        return f"iinfo(min={self.min}, max={self.max}, dtype={self.dtype})"


def finfo(dtype: DTypeLike | Array | complex) -> FloatInfo:
    """The limits of a floating-point dtype, or of a complex one's parts."""
    return _float_limits(*native._float_info(dtype))


@functools.cache
def _float_limits(dtype: DType, eps: float, greatest: float, smallest_normal: float) -> FloatInfo:
    bits, fraction_bits = 8 * dtype.itemsize, -round(math.log2(eps))
    digits = int(-math.log10(eps))
    limit = functools.partial(native._float_limit, dtype=dtype)
    return FloatInfo(
        dtype=dtype,
        bits=bits,
        eps=limit(eps),
        epsneg=limit(eps / 2),
        machep=-fraction_bits,
        negep=-fraction_bits - 1,
        max=limit(greatest),
        min=limit(-greatest),
        smallest_normal=limit(smallest_normal),
        smallest_subnormal=limit(smallest_normal * eps),
        precision=digits,
        resolution=limit(10.0**-digits),
        nmant=fraction_bits,
        nexp=bits - fraction_bits - 1,
        minexp=round(math.log2(smallest_normal)),
        maxexp=math.frexp(greatest)[1],
    )


def iinfo(int_type: DTypeLike | Array | int) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype, least, greatest = native._integer_range(int_type)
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
