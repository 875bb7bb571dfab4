"""Sorting, and counts of values."""

import math
from typing import Any

import polyad as pa
from polyad._sparse_forms.entries import parts


def sort(a: Any, axis: Any = -1, kind: Any = None, *, stable: Any = None) -> Any:
    return a.reshape(-1)._sorted(0) if axis is None else a._sorted(axis)


def _with_one_zero(a: Any) -> tuple[Any, int]:
    """The stored values and one of the other zeros, and how many zeros that leaves out."""
    data = parts(a)[0]
    zeros = math.prod(a.shape) - data.size
    return pa.concat([data, pa.zeros(min(zeros, 1), a.dtype, device=a.device)]), max(zeros - 1, 0)


def unique(a: Any, *, return_counts: bool = False, equal_nan: bool = True) -> Any:
    data, left_out = _with_one_zero(a)
    values, counts = pa.unique(data, return_counts=True, equal_nan=equal_nan)
    return (values, counts + (values == 0) * left_out) if return_counts else values


def unique_values(a: Any) -> Any:
    return pa.unique_values(_with_one_zero(a)[0])


def unique_counts(a: Any) -> Any:
    data, left_out = _with_one_zero(a)
    found = pa.unique_counts(data)
    return found._replace(counts=found.counts + (found.values == 0) * left_out)


def histogram(a: Any, bins: Any = 10, range: Any = None) -> Any:
    if isinstance(bins, str):
        return NotImplemented
    data, left_out = _with_one_zero(a)
    counts, edges = pa.histogram(data, bins, range)
    zero = pa.zeros(1, a.dtype, device=a.device)
    return counts + pa.histogram(zero, edges)[0] * left_out, edges


def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None) -> Any:
    return NotImplemented if isinstance(bins, str) else histogram(a, bins, range)[1]


def bincount(a: Any, *, minlength: int = 0) -> Any:
    if a.ndim != 1:
        raise ValueError(f"bincount: shape {a.shape} is not a vector's; `ravel` it")
    data, left_out = _with_one_zero(a)
    counts = pa.bincount(data, minlength=minlength)
    counts[:1] += left_out
    return counts


def partition(a: Any, kth: Any, axis: Any = -1) -> Any:
    ordered = sort(a, axis)
    length = ordered.shape[0 if axis is None else axis]
    if not -length <= pa.min(kth) <= pa.max(kth) < length:
        raise ValueError(f"partition: `kth` is {kth} for a length of {length}; give a position")
    return ordered


def _of_sets(function: Any) -> Any:
    def form(a: Any, b: Any) -> Any:
        return function(unique(a), unique(b) if pa.sparse.issparse(b) else b)

    return form


intersect1d, setdiff1d = _of_sets(pa.intersect1d), _of_sets(pa.setdiff1d)
setxor1d, union1d = _of_sets(pa.setxor1d), _of_sets(pa.union1d)
