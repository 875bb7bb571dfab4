"""Reductions and comparisons."""

import math
from typing import Any

import polyad as pa
from polyad._sparse_forms.entries import (
    axes_of,
    lines,
    nans,
    nans_replaced,
    parts,
    with_values,
)


def all(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    return a.all(axis, out, keepdims=keepdims)


def any(a: Any, axis: Any = None, out: Any = None, keepdims: bool = False) -> Any:
    return a.any(axis, out, keepdims=keepdims)


def argmax(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
    return a.argmax(axis, out, keepdims=keepdims)


def argmin(a: Any, axis: Any = None, out: Any = None, *, keepdims: bool = False) -> Any:
    return a.argmin(axis, out, keepdims=keepdims)


def prod(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return a.prod(axis, dtype, keepdims=keepdims)


def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims)


def average(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return a.mean(axis, keepdims=keepdims)


def var(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return a._var(axis, keepdims, ddof)[()]


def std(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return pa.sqrt(a._var(axis, keepdims, ddof))


def _numbers(a: Any, axis: Any, keepdims: bool) -> Any:
    """How many elements of each line are not NaN."""
    length = math.prod(a.shape[at] for at in axes_of(a, axis))
    return length - nans(a).count_nonzero(axis, keepdims=keepdims)


def nansum(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return nans_replaced(a, 0).sum(axis, dtype, keepdims=keepdims)


def nanprod(a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False) -> Any:
    return nans_replaced(a, 1).prod(axis, dtype, keepdims=keepdims)


def nanmean(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    if a.dtype.kind not in "fc":
        return a.mean(axis, keepdims=keepdims)
    return (nansum(a, axis, keepdims=keepdims) / _numbers(a, axis, keepdims)).astype(a.dtype)


def nanvar(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    if a.dtype.kind not in "fc":
        return var(a, axis, ddof=ddof, keepdims=keepdims)
    rows, shape = lines(a, axis, keepdims)
    (data, (row, _)), mean = parts(rows), nanmean(rows, 1)
    squares = with_values(rows, pa.where(pa.isnan(data), 0, abs(data - mean[row]) ** 2)).sum(1)
    zeros = rows.shape[1] - pa.bincount(row, minlength=rows.shape[0])
    total = squares + pa.where(zeros > 0, zeros * abs(mean) ** 2, 0)
    freedom = _numbers(rows, 1, False) - ddof
    return pa.where(freedom > 0, total / freedom, pa.nan).astype(squares.dtype).reshape(shape)[()]


def nanstd(a: Any, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Any:
    return pa.sqrt(nanvar(a, axis, ddof=ddof, keepdims=keepdims))


def _or_nan(extreme: Any, numbers: Any) -> Any:
    return pa.where(numbers > 0, extreme, pa.nan)[()] if extreme.dtype.kind in "fc" else extreme


def nanmax(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    greatest = nans_replaced(a, -pa.inf).max(axis, keepdims=keepdims)
    return _or_nan(greatest, _numbers(a, axis, keepdims))


def nanmin(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    least = nans_replaced(a, pa.inf).min(axis, keepdims=keepdims)
    return _or_nan(least, _numbers(a, axis, keepdims))


def _check_numbers(operation: str, a: Any, axis: Any) -> None:
    if not _numbers(a, axis, False).all():
        raise ValueError(f"{operation}: a slice holds nothing but NaN; leave it out")


def nanargmax(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    _check_numbers("nanargmax", a, axis)
    return nans_replaced(a, -pa.inf).argmax(axis, keepdims=keepdims)


def nanargmin(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    _check_numbers("nanargmin", a, axis)
    return nans_replaced(a, pa.inf).argmin(axis, keepdims=keepdims)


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
