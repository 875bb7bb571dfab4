"""Moving, repeating, joining and splitting."""

import itertools
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

import polyad as pa
from polyad._sparse_forms.entries import axes_of, built, parts


def zeros_like(a: Any, dtype: Any = None) -> Any:
    data, coords = parts(a)
    values = data[:0].astype(a.dtype if dtype is None else dtype)
    return built(values, [axis[:0] for axis in coords], a.shape, a)


empty_like = zeros_like


def ravel(a: Any) -> Any:
    return a.reshape(-1)


def squeeze(a: Any, axis: Any = None) -> Any:
    is_scalar = max(a.shape) == 1 and len(axes_of(a, axis)) == a.ndim
    return NotImplemented if is_scalar else a._squeeze(axis)


def expand_dims(a: Any, axis: Any = 0) -> Any:
    return a._expand_dims(axis)


def broadcast_to(a: Any, shape: Any) -> Any:
    return a._broadcast_to(shape)


def flip(a: Any, axis: Any = None) -> Any:
    return a._flip(axis)


def flipud(a: Any) -> Any:
    return flip(a, 0)


def fliplr(a: Any) -> Any:
    return flip(a, 1)


def rot90(a: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    first, second = axes_of(a, axes)
    order = list(range(a.ndim))
    if k % 2:
        order[first], order[second] = second, first
    return flip(a, [(), second, (first, second), first][k % 4]).transpose(order)


def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    return a._roll(shift, axis)


def _along(a: Any, axis: int, key: Any) -> Any:
    return a[(slice(None),) * normalize_axis_index(axis, a.ndim) + (key,)]


def take(a: Any, indices: Any, axis: Any = None) -> Any:
    positions = pa.asarray(indices)
    if positions.dtype.kind not in "iu":
        return NotImplemented
    key = int(positions) if positions.ndim == 0 else positions
    return ravel(a)[key] if axis is None else _along(a, axis, key)


def delete(a: Any, obj: Any, axis: int) -> Any:
    if axis is None:
        return NotImplemented
    return _along(a, axis, pa.delete(pa.arange(a.shape[normalize_axis_index(axis, a.ndim)]), obj))


def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    if axis is None:
        return repeat(ravel(a), repeats, 0)
    if pa.isscalar(repeats):
        return a._repeat(repeats, axis)
    length = a.shape[normalize_axis_index(axis, a.ndim)]
    return _along(a, axis, pa.repeat(pa.arange(length), repeats))


def tile(a: Any, reps: Any) -> Any:
    return a._tile(reps)


def diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    if n < 0:
        raise ValueError(f"diff: the order {n} is negative; use 0 or more")
    return a._diff(n, axis)


def tril(a: Any, k: int = 0) -> Any:
    return pa.sparse.tril(a, k, a.format) if a.ndim == 2 else NotImplemented


def triu(a: Any, k: int = 0) -> Any:
    return pa.sparse.triu(a, k, a.format) if a.ndim == 2 else NotImplemented


def diagflat(a: Any, k: int = 0) -> Any:
    vector = ravel(a)
    (data, (at,)), side = parts(vector), vector.shape[0] + abs(k)
    return built(data, [at + max(-k, 0), at + max(k, 0)], (side, side), a)


def diag(a: Any, k: int = 0) -> Any:
    return diagflat(a, k) if a.ndim == 1 else a.diagonal(k)


def stack(arrays: Any, axis: int = 0) -> Any:
    if len(shapes := {a.shape for a in arrays}) > 1:
        raise ValueError(f"stack: the shapes {sorted(shapes)} differ; give arrays of one shape")
    return pa.concat([expand_dims(a, axis) for a in arrays], axis=axis)


def hstack(arrays: Any) -> Any:
    return pa.concat(arrays, axis=min(arrays[0].ndim - 1, 1))


def vstack(arrays: Any) -> Any:
    return pa.concat([a.reshape(1, a.shape[0]) if a.ndim == 1 else a for a in arrays])


def column_stack(arrays: Any) -> Any:
    return pa.concat([a.reshape(a.shape[0], 1) if a.ndim == 1 else a for a in arrays], axis=1)


def append(a: Any, values: Any, axis: Any = None) -> Any:
    if not pa.sparse.issparse(values):
        values = pa.sparse.coo_array(pa.atleast_1d(values))
    if axis is None:
        return pa.concat([ravel(a), ravel(values)])
    return pa.concat([a, values], axis=axis)


def array_split(a: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    length = a.shape[normalize_axis_index(axis, a.ndim)]
    if pa.ndim(indices_or_sections):
        ends = [0, *pa.asarray(indices_or_sections).tolist(), length]
    elif (count := int(indices_or_sections)) > 0:
        size, extra = divmod(length, count)
        ends = [at * size + min(at, extra) for at in range(count + 1)]
    else:
        raise ValueError(f"split: there are {count} sections; ask for 1 or more")
    return [_along(a, axis, slice(*pair)) for pair in itertools.pairwise(ends)]


def split(a: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    pieces = array_split(a, indices_or_sections, axis)
    if not pa.ndim(indices_or_sections) and pieces[0].shape != pieces[-1].shape:
        raise ValueError(
            f"split: {a.shape[axis]} is no multiple of {len(pieces)}; use `array_split`"
        )
    return pieces


def hsplit(a: Any, indices_or_sections: Any) -> Any:
    return split(a, indices_or_sections, min(a.ndim - 1, 1))


def vsplit(a: Any, indices_or_sections: Any) -> Any:
    return split(a, indices_or_sections) if a.ndim > 1 else NotImplemented


def unstack(a: Any, *, axis: int = 0) -> Any:
    length = a.shape[normalize_axis_index(axis, a.ndim)]
    return tuple(_along(a, axis, at) for at in range(length))


def dsplit(a: Any, indices_or_sections: Any) -> Any:
    return split(a, indices_or_sections, 2)


def dstack(arrays: Any) -> Any:
    deep = [a.reshape({1: (1, *a.shape, 1), 2: (*a.shape, 1)}.get(a.ndim, a.shape)) for a in arrays]
    return pa.concat(deep, axis=2)


def ediff1d(a: Any) -> Any:
    return diff(ravel(a))


def rollaxis(a: Any, axis: int, start: int = 0) -> Any:
    axis, start = normalize_axis_index(axis, a.ndim), start + a.ndim * (start < 0)
    order = [at for at in range(a.ndim) if at != axis]
    order.insert(normalize_axis_index(start - (axis < start), a.ndim), axis)
    return a.transpose(order)


def diag_indices_from(a: Any) -> Any:
    is_cube = a.ndim > 1 and len(set(a.shape)) == 1
    return pa.diag_indices(a.shape[0], a.ndim) if is_cube else NotImplemented


def trapezoid(a: Any, *, dx: float = 1.0, axis: int = -1) -> Any:
    pairs = _along(a, axis, slice(1, None)) + _along(a, axis, slice(-1))
    return (pairs * dx / 2.0).sum(axis) if pa.isscalar(dx) else NotImplemented
