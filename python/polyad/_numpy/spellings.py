"""NumPy's functions that are polyad's under another name, or with the arguments another way."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from polyad import _native as native
from polyad._native import Array

_Function = TypeVar("_Function", bound=Callable[..., Any])

FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {
    np.amax: native.max,
    np.amin: native.min,
    # A sorted array is partitioned at every position.
    np.argpartition: lambda a, kth, axis=-1: native.argsort(a, axis=axis),
    np.argwhere: lambda a: native.stack(native.nonzero(_with_rank(a, 1)), axis=1)[:, : a.ndim],
    np.around: native.round,
    np.asanyarray: native.asarray,
    np.dsplit: lambda ary, indices_or_sections: native.split(ary, indices_or_sections, 2),
    np.dstack: lambda tup: native.concat([_with_three_axes(x) for x in tup], axis=2),
    np.flatnonzero: lambda a: native.nonzero(native.ravel(a))[0],
    np.fliplr: lambda m: native.flip(m, 1),
    np.flipud: lambda m: native.flip(m, 0),
    np.hsplit: lambda ary, indices_or_sections: native.split(
        ary, indices_or_sections, int(ary.ndim > 1)
    ),
    np.iscomplexobj: lambda x: x.dtype.kind == "c",
    np.isneginf: lambda x, out=None: native.logical_and(native.isinf(x), native.signbit(x), out),
    np.isposinf: lambda x, out=None: native.logical_and(native.isinf(x), ~native.signbit(x), out),
    np.isrealobj: lambda x: x.dtype.kind != "c",
    np.ndim: lambda a: a.ndim,
    np.partition: lambda a, kth, axis=-1: native.sort(a, axis=axis),
    np.shape: lambda a: a.shape,
    np.size: lambda a, axis=None: a.size if axis is None else a.shape[axis],
    np.vdot: lambda a, b: native.vecdot(native.ravel(a), native.ravel(b)),
    np.vsplit: lambda ary, indices_or_sections: native.split(ary, indices_or_sections, 0),
}


def _spelling(function: _Function) -> _Function:
    FUNCTIONS[getattr(np, function.__name__)] = function
    return function


def _with_rank(x: Any, rank: int) -> Array:
    return native.array(x, copy=None, ndmin=rank)


def _with_three_axes(x: Any) -> Array:
    matrix = _with_rank(x, 2)
    return matrix[..., None] if matrix.ndim == 2 else matrix


def _one_or_all(results: list[Array]) -> Array | tuple[Array, ...]:
    return results[0] if len(results) == 1 else tuple(results)


@_spelling
def atleast_1d(*arys: Any) -> Any:
    return _one_or_all([_with_rank(x, 1) for x in arys])


@_spelling
def atleast_2d(*arys: Any) -> Any:
    return _one_or_all([_with_rank(x, 2) for x in arys])


@_spelling
def atleast_3d(*arys: Any) -> Any:
    return _one_or_all([_with_three_axes(x) for x in arys])


def _check_cast(name: str, given: Any, dtype: Any, casting: Any) -> None:
    if not np.can_cast(given, dtype, casting):
        raise TypeError(f"{name}: {given} cannot become {np.dtype(dtype)} by the rule {casting!r}")


def _joining(join: Callable[..., Array]) -> Callable[..., Array]:
    def joined(
        arrays: Any,
        axis: Any = 0,
        out: Any = None,
        *,
        dtype: Any = None,
        casting: Any = "same_kind",
    ) -> Array:
        if dtype is None and casting == "same_kind":
            return join(arrays, axis, out)
        arrays = [native.asarray(x) for x in arrays]
        if dtype is None:
            dtype = native.result_type(*arrays) if out is None else out.dtype
        elif out is not None:
            raise TypeError(f"{join.__name__}: `out` and `dtype` are both given; give one of them")
        for x in arrays:
            _check_cast(join.__name__, x.dtype, dtype, casting)
        return join([native.asarray(x, dtype) for x in arrays], axis, out)

    return joined


def _in_percent(quantile: Callable[..., Array]) -> Callable[..., Array]:
    def percentile(
        a: Any,
        q: Any,
        axis: Any = None,
        out: Any = None,
        method: Any = "linear",
        keepdims: Any = False,
    ) -> Array:
        fraction = q / 100 if type(q) in (int, float) else native.divide(q, 100)
        return quantile(a, fraction, axis, out, method=method, keepdims=keepdims)

    return percentile


FUNCTIONS |= {
    np.concatenate: _joining(native.concat),
    np.nanpercentile: _in_percent(native.nanquantile),
    np.percentile: _in_percent(native.quantile),
    np.stack: _joining(native.stack),
}


@_spelling
def copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    target = native.asarray(dst, copy=False)
    given = (
        native.result_type(target, src)
        if type(src) in (int, float, complex)
        else native.asarray(src).dtype
    )
    _check_cast("copyto", given, target.dtype, casting)
    target[...] = (
        src if where is True else native.where(where, native.asarray(src, target.dtype), target)
    )


@_spelling
def ptp(a: Any, axis: Any = None, out: Any = None, keepdims: Any = False) -> Array:
    greatest, least = (fold(a, axis, keepdims=keepdims) for fold in (native.max, native.min))
    return native.subtract(greatest, least, out)


@_spelling
def save(file: Any, arr: Any, allow_pickle: Any = True) -> None:
    if isinstance(file, str | os.PathLike):
        file = os.fsdecode(file).removesuffix(".npy") + ".npy"
    native.save(file, arr, "npy")


@_spelling
def unique(
    ar: Any, return_index: Any = False, return_inverse: Any = False, return_counts: Any = False
) -> Any:
    values, indices, inverse, counts = native.unique_all(ar)
    # The standard keeps each NaN apart, at the end. NumPy takes them as one.
    count = min(int(native.count_nonzero(values == values)) + 1, values.size)
    counts[count - 1 : count] = native.sum(counts[count - 1 :])
    parts = [values[:count], indices[:count], native.minimum(inverse, count - 1), counts[:count]]
    wanted = (True, return_index, return_inverse, return_counts)
    return _one_or_all([part for part, is_wanted in zip(parts, wanted, strict=True) if is_wanted])
