"""Calling a Python function on the rows of an array, over its axes, or on pieces of it."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from numpy.lib.array_utils import normalize_axis_index

from polyad import _native as native
from polyad._native import Array
from polyad._typing import ArrayLike


def subarrays(x: Array, depth: int) -> Iterable[Array]:
    """The views that indexing the first `depth` axes gives, in C order."""
    views: Iterable[Any] = [x]
    for _ in range(depth):
        views = itertools.chain.from_iterable(views)
    return views


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """`func1d(row, *args, **kwargs)` for each row along `axis`, whose place the results' axes take.

    The first result decides the dtype. `vmap` does the same work without a loop in Python.
    """
    x = native.asarray(arr)
    axis = normalize_axis_index(axis, x.ndim, "apply_along_axis")
    x = native.moveaxis(x, axis, -1)
    others = x.shape[:-1]
    if 0 in others:
        raise ValueError(
            f"apply_along_axis: the other axes have shape {others}, so there is no row whose "
            "result would give the shape; handle an empty array apart"
        )
    rows = iter(subarrays(x, len(others)))
    first = native.asarray(func1d(next(rows), *args, **kwargs))
    results = native.empty((math.prod(others), *first.shape), first.dtype, device=x.device)
    results[0] = first
    for position, row in enumerate(rows, 1):
        results[position] = func1d(row, *args, **kwargs)
    own = range(len(others), len(others) + first.ndim)
    return native.moveaxis(results.reshape(others + first.shape), own, range(axis, axis + len(own)))


def apply_over_axes(
    func: Callable[[Array, int], Any], a: ArrayLike, axes: int | Sequence[int]
) -> Array:
    """`func(x, axis)` for each of `axes` in turn. An axis that `func` drops is put back."""
    x = native.asarray(a)
    for given in native.ravel(axes).tolist():
        axis = normalize_axis_index(given, x.ndim, "apply_over_axes")
        result = native.asarray(func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(
                f"apply_over_axes: the function turned shape {x.shape} into {result.shape}; "
                f"it may drop only axis {axis}"
            )
        x = result if result.ndim == x.ndim else native.expand_dims(result, axis)
    return x


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Each function of `funclist` on the values where its condition holds, in the dtype of `x`.

    A number stands for a constant function. A later condition overrides an earlier one. Where none
    holds the result is zero, or comes from one more function at the end of the list.
    """
    values = native.asarray(x)
    masks = native.asarray(condlist, bool, device=values.device)
    if masks.shape == (0,) and values.size:
        raise ValueError("piecewise: there are no conditions; pass at least one")
    # One condition need not be in a list.
    if masks.ndim == 0 or (masks.ndim == 1 and values.ndim > 0):
        masks = masks[None]
    conditions = list(masks)
    if len(funclist) == len(conditions) + 1:
        conditions.append(~masks.any(0))
    if len(funclist) != len(conditions):
        raise ValueError(
            f"piecewise: there are {len(masks)} conditions but {len(funclist)} functions; "
            f"{len(masks)} or {len(masks) + 1} functions are expected"
        )
    result = native.zeros_like(values)
    for condition, function in zip(conditions, funclist, strict=True):
        if not callable(function):
            result[condition] = function
        elif (piece := values[condition]).size:
            result[condition] = function(piece, *args, **kw)
    return result
