"""Reductions and comparisons."""

import math
from typing import Any

import polyad as pa
from polyad._sparse_forms.entries import parts, with_values


def average(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.mean(axis, keepdims=keepdims)


def _pairs(a: Any, b: Any) -> tuple[Any, Any]:
    """The elements of two arrays of one shape, wherever either has an entry."""
    marks = [with_values(x, pa.ones_like(parts(x)[0], dtype="int8")) for x in (a, b)]
    coords = tuple(parts(marks[0] + marks[1])[1])
    return a.tocoo()[coords], b.tocoo()[coords]


def array_equal(a: Any, b: Any, equal_nan: bool = False) -> Any:
    if not pa.sparse.issparse(b):
        return a.shape == pa.shape(b) and NotImplemented
    return a.shape == b.shape and pa.array_equal(*_pairs(a, b), equal_nan)


def array_equiv(a: Any, b: Any) -> Any:
    return array_equal(a, b) if pa.sparse.issparse(b) and a.shape == b.shape else NotImplemented


def allclose(
    a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Any:
    if pa.sparse.issparse(b) and a.shape == b.shape and min(rtol, atol) >= 0:
        return pa.allclose(*_pairs(a, b), rtol, atol, equal_nan)
    if pa.isscalar(b):
        data = parts(a)[0]
        zero = pa.zeros(int(data.size < math.prod(a.shape)), data.dtype, device=a.device)
        return pa.allclose(pa.concat([data, zero]), b, rtol, atol, equal_nan)
    return NotImplemented


def iscomplex(a: Any) -> Any:
    return with_values(a, pa.iscomplex(parts(a)[0]))


def isin(a: Any, test_elements: Any) -> Any:
    if pa.isin(0, test_elements):
        return NotImplemented
    return with_values(a, pa.isin(parts(a)[0], test_elements))


def where(condition: Any) -> Any:
    return condition.nonzero()


def argwhere(a: Any) -> Any:
    return pa.stack(a.nonzero(), axis=1)


def flatnonzero(a: Any) -> Any:
    return a.reshape(-1).nonzero()[0]
