"""Handing a call over to a value that means more than its elements, as NumPy does.

A masked array skips what it hides, and a pandas Series skips missing values and keeps its index.
Such a type answers NumPy's dispatch, so that is how it is asked.
"""

import functools
import sys
from typing import Any

import numpy as np

from polyad import _native as native


@functools.lru_cache(maxsize=256)
def has_own_rules(cls: type) -> bool:
    if issubclass(cls, np.ndarray):
        return cls not in (np.ndarray, np.memmap)
    if issubclass(cls, np.generic | native.Scalar | native.sparse.sparray):
        return False
    # A type that offers its memory by DLPack is a plain array of another library.
    return getattr(cls, "__array_ufunc__", None) is not None and not hasattr(cls, "__dlpack__")


def is_masked(x: object) -> bool:
    masked = sys.modules.get("numpy.ma")
    return masked is not None and isinstance(x, masked.MaskedArray) and bool(masked.is_masked(x))


def as_numpy(value: Any) -> Any:
    """`value`, with NumPy's views in the place of polyad's arrays, also inside lists and tuples."""
    if isinstance(value, native.Scalar):
        return np.asarray(value)[()]
    if isinstance(value, native.Array):
        return np.asarray(value)
    if type(value) in (list, tuple):
        return type(value)(map(as_numpy, value))
    return {key: as_numpy(item) for key, item in value.items()} if type(value) is dict else value


def call_ufunc(name: str, arguments: Any, options: Any) -> Any:
    ufunc = getattr(np, name, None)
    if ufunc is None:
        return NotImplemented
    return ufunc(*as_numpy(arguments), **as_numpy(options or {}))


def call_function(name: str, values: tuple[Any, ...], names: tuple[str, ...] | None) -> Any:
    """The last of `values` are the keyword arguments that `names` names."""
    values, count = as_numpy(values), len(values) - len(names or ())
    return getattr(np, name)(*values[:count], **dict(zip(names or (), values[count:], strict=True)))
