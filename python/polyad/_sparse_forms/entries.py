"""Taking a sparse array apart, and putting one together."""

import math
from collections.abc import Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

import polyad as pa


def parts(a: Any) -> tuple[Any, list[Any]]:
    """The stored values, and their coordinates as `int64`."""
    coo = a.tocoo()
    return coo.data, [axis.astype("int64") for axis in coo.coords]


def built(data: Any, coords: Sequence[Any], shape: Sequence[int], like: Any) -> Any:
    """These entries, in the format of `like` if that can have this shape."""
    coo = pa.sparse.coo_array((data, tuple(coords)), shape=tuple(shape), copy=True)
    return coo.asformat(like.format) if len(shape) == 2 else coo


def with_values(a: Any, data: Any) -> Any:
    """The array with the entries that `parts` gives, and other values."""
    return built(data, parts(a)[1], a.shape, a)


def axes_of(a: Any, axis: Any) -> tuple[int, ...]:
    return normalize_axis_tuple(range(a.ndim) if axis is None else axis, a.ndim)


def lines(a: Any, axis: Any, keepdims: bool) -> tuple[Any, tuple[int, ...]]:
    """A matrix with a row for each result of a reduction, and the shape of those results."""
    axes = axes_of(a, axis)
    kept = [at for at in range(a.ndim) if at not in axes]
    size = [math.prod(a.shape[at] for at in group) for group in (kept, axes)]
    ones = tuple(1 if at in axes else length for at, length in enumerate(a.shape))
    rows = a.tocoo().transpose(*kept, *axes).reshape(*size)
    return rows, ones if keepdims else tuple(a.shape[at] for at in kept)
