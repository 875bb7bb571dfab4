"""Objects whose square brackets make arrays or keys, and functions of a grid of indices."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from polyad import _native as native
from polyad._native import Array

_Key = TypeVar("_Key")
_Result = TypeVar("_Result")


class _Keys:
    """`s_[...]` is the key that is written between the brackets."""

    def __getitem__(self, key: _Key) -> _Key:
        return key


class _KeyTuples:
    """`index_exp[...]` is the key that is written between the brackets, always as a tuple."""

    def __getitem__(self, key: Any) -> tuple[Any, ...]:
        return key if isinstance(key, tuple) else (key,)


def _parts(span: slice) -> tuple[Any, Any, Any, int | None]:
    """A slice's start, stop and step, and the count of values if an imaginary step gives that."""
    if not isinstance(span, slice) or span.stop is None:
        raise TypeError(f"{span!r} is not a range of values; write `start:stop:step`")
    start, step = 0 if span.start is None else span.start, 1 if span.step is None else span.step
    if isinstance(step, complex | np.complexfloating):
        size: Any = abs(step)
        return start, span.stop, size, int(size)
    return start, span.stop, step, None


class _Grid:
    """`mgrid[0:4, 0:1:5j]` holds the coordinates of every point of a grid, an axis for each slice.

    An imaginary step is a count of values, of which the last is the slice's stop. `ogrid` gives a
    tuple of arrays that broadcast to the same coordinates.
    """

    def __init__(self, sparse: bool) -> None:
        self._is_sparse = sparse

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        is_single = isinstance(key, slice)
        spans = [_parts(span) for span in ([key] if isinstance(key, slice) else key)]
        if is_single and spans[0][3] is None:
            return native.arange(*spans[0][:3])
        dtype = native.result_type(0, *(number for span in spans for number in span[:3]))
        vectors = []
        for start, stop, step, count in spans:
            if count is None:
                count = max(math.ceil((stop - start) / step), 0)
            elif count > 1:
                step = (stop - start) / (count - 1)
            vectors.append(native.arange(count, dtype=dtype) * step + start)
        if is_single:
            return vectors[0]
        grids = native.meshgrid(
            *vectors, copy=self._is_sparse, sparse=self._is_sparse, indexing="ij"
        )
        return grids if self._is_sparse else native.stack(grids)


class _Joiner:
    """`r_[1:4, 0, x]` joins ranges, numbers and arrays along the first axis.

    An imaginary step is a count of values, as for `linspace`. `c_` joins along the last axis, and
    takes a vector as a column. A first entry such as `"0,2,-1"` gives the axis, the least rank, and
    the place of an item's own axes among those that it gains.
    """

    def __init__(self, name: str, *settings: int) -> None:
        self._name, self._settings = name, settings

    def __getitem__(self, key: Any) -> Array:
        items = list(key) if isinstance(key, tuple) else [key]
        given = self._read(items.pop(0)) if items and isinstance(items[0], str) else ()
        axis, rank, place = *given, *self._settings[len(given) :]
        # Python's numbers stay as they are, so that they take the precision of the arrays.
        items = [x if type(x) in (int, float, complex) else self._array(x) for x in items]
        dtype = native.result_type(*items) if items else None
        parts = [_with_rank(native.asarray(x, dtype), rank, place) for x in items]
        return native.concat(parts, axis)

    def _read(self, directive: str) -> tuple[int, ...]:
        fields = directive.split(",")
        if len(fields) > 3 or not all(x.strip().removeprefix("-").isdecimal() for x in fields):
            raise ValueError(
                f"{self._name}: {directive!r} is not one to three integers, and there are no "
                "matrices; write the axis, the least rank and the place, as in '0,2,-1'"
            )
        return tuple(map(int, fields))

    def _array(self, item: Any) -> Any:
        if isinstance(item, str):
            raise ValueError(f"{self._name}: {item!r} is not the first entry; put it there")
        if not isinstance(item, slice):
            return item if isinstance(item, native.Scalar) else native.asarray(item)
        start, stop, step, count = _parts(item)
        if count is None:
            return native.arange(start, stop, step)
        return native.linspace(start, stop, count)


def _with_rank(x: Array, rank: int, place: int) -> Array:
    """`x` with new axes up to `rank`, of which `place` come before its own."""
    missing = rank - x.ndim
    if missing <= 0:
        return x
    before = min(place if place >= 0 else max(place + missing + 1, 0), missing)
    return x.reshape((1,) * before + x.shape + (1,) * (missing - before))


s_ = _Keys()
index_exp = _KeyTuples()
mgrid = _Grid(sparse=False)
ogrid = _Grid(sparse=True)
r_ = _Joiner("r_", 0, 1, -1)
c_ = _Joiner("c_", -1, 2, 0)


def fromfunction(
    function: Callable[..., _Result],
    shape: Any,
    *,
    dtype: Any = float,
    like: Array | None = None,
    **kwargs: Any,
) -> _Result:
    """What `function` gives for the indices of every element of `shape`, an array for each axis."""
    return function(*native.asarray(native.indices(shape, dtype), like=like), **kwargs)


def mask_indices(n: int, mask_func: Callable[[Array, int], Any], k: int = 0) -> tuple[Array, ...]:
    """The indices that a function such as `triu` keeps of an `n` by `n` matrix, given `k`."""
    return native.nonzero(mask_func(native.ones((n, n), int), k))
