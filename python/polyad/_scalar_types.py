"""Questions about scalar types, and about what kind of Python object a value is."""

import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from polyad._native import Array, Scalar

typecodes = {
    "Character": "",
    "Integer": "bhilqnp",
    "UnsignedInteger": "BHILQNP",
    "Float": "efd",
    "Complex": "FD",
    "AllInteger": "bBhHiIlLqQnNpP",
    "AllFloat": "efdFD",
    "Datetime": "",
    "All": "?bhilqnpBHILQNPefdFD",
}


def issubdtype(arg1: DTypeLike, arg2: DTypeLike) -> bool:
    """Whether the first dtype is the second, or is under it in the hierarchy of scalar types."""
    lower, upper = _scalar_type(arg1), _scalar_type(arg2)
    # ml_dtypes derives its class straight from `generic`.
    is_float = lower.__name__ == "bfloat16" and issubclass(np.floating, upper)
    return is_float or issubclass(lower, upper)


def _scalar_type(dtype: Any) -> type:
    if isinstance(dtype, Array):
        raise TypeError("issubdtype: an array is not a dtype; pass its `dtype`")
    if isinstance(dtype, type) and issubclass(dtype, np.generic) and not issubclass(dtype, Scalar):
        return dtype
    found: type = np.dtype(dtype).type
    return found


def isscalar(element: object) -> bool:
    """Whether it is a scalar, a Python number or a string. A 0-d array is not."""
    return isinstance(element, _SCALARS)


_SCALARS = (float, int, Scalar, np.generic, str, bytes, memoryview, numbers.Number)


def iterable(y: Any) -> bool:
    """Whether `iter` takes it."""
    try:
        iter(y)
    except TypeError:
        return False
    return True


def mintypecode(typechars: Iterable[Any], typeset: str = "GDFgdf", default: str = "d") -> str:
    """The code of the smallest type in `typeset` that holds those of the given codes or arrays."""
    codes = {one if isinstance(one, str) else one.dtype.char for one in typechars} & set(typeset)
    if {"F", "d"} <= codes:
        codes.add("D")
    return min(codes, key="GDFgdfQqLlIiHhBb?".index, default=default)
