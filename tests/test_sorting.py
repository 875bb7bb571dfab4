"""Sorting, searching and sets, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import (
    DTYPES,
    LENGTHS,
    REAL,
    agree,
    agree_in_every_layout,
    assert_same,
    layouts,
    sample,
    with_gaps,
)


def descending_order(a, axis):
    """The stable order from greatest to least."""
    return a.shape[axis] - 1 - np.flip(np.argsort(np.flip(a, axis), axis, stable=True), axis)


@pytest.mark.parametrize("dtype", DTYPES)
def test_along_each_axis(dtype):
    for a in layouts(with_gaps(sample((3, 40, 21), dtype), 0.05)):
        for axis in [0, 1, -1]:
            agree("sort", a, axis=axis, stable=True)
            agree("argsort", a, axis=axis, stable=True)
            order = descending_order(a, axis)
            want = np.take_along_axis(a, order, axis)
            assert_same(pa.sort(a, axis, descending=True, stable=False), want)
            assert_same(pa.sort_with_indices(a, axis, descending=True), (want, order))
        agree("sort", a, axis=None, stable=True)


@pytest.mark.parametrize("length", LENGTHS)
def test_every_length(length):
    for dtype in ["int8", "uint16", "int32", "float32", "uint64", "float64"]:
        a = sample(length, dtype, spread=10**9)
        assert_same(pa.sort(a, stable=False), np.sort(a))
        agree("argsort", a, stable=True)


def test_patterns_that_trouble_quicksort():
    ramp = np.arange(200_000)
    for a in [ramp, ramp[::-1], ramp * 0, ramp % 2, ramp % 1000, np.minimum(ramp, ramp[::-1])]:
        for dtype in ["float32", "int64"]:
            assert_same(pa.sort(a.astype(dtype), stable=False), np.sort(a).astype(dtype))
            agree("argsort", a.astype(dtype), stable=True)


def test_a_stable_sort_keeps_the_order_of_signed_zeros():
    a = np.tile([0.0, -0.0, 1.0, -0.0, -1.0], 100)
    assert pa.sort(a).tobytes() == np.sort(a, stable=True).tobytes()


def test_the_method_sorts_in_place():
    a = sample((4, 9))
    x = pa.array(a)
    x[::2].sort()
    a[::2].sort()
    assert_same(x, a)


@pytest.mark.parametrize("dtype", REAL)
def test_top_k(dtype):
    for a, axis, k in itertools.product(
        layouts(with_gaps(sample((12, 300), dtype), 0.01)), [0, 1], [0, 1, 12]
    ):
        orders = {
            "largest": descending_order(a, axis),
            "smallest": np.argsort(a, axis, stable=True),
        }
        for mode, order in orders.items():
            best = np.take(order, np.arange(k), axis)
            assert_same(pa.top_k(a, k, axis, mode=mode), (np.take_along_axis(a, best, axis), best))
    with pytest.raises(ValueError, match=r"top_k.*4"):
        pa.top_k(np.ones(3, dtype), 4)


def test_rows_and_columns_by_a_key():
    for a in layouts(sample((30, 5), "int16", spread=3)):
        assert_same(pa.sort_rows(a, -2), a[np.argsort(a[:, -2], stable=True)])
        assert_same(pa.sort_rows(a, 1, descending=True), a[descending_order(a[:, 1], 0)])
        assert_same(pa.sort_columns(a, 7), a[:, np.argsort(a[7], stable=True)])
    with pytest.raises(IndexError, match="sort_rows"):
        pa.sort_rows(a, 5)


@pytest.mark.parametrize("side", ["left", "right"])
def test_searchsorted(side):
    for dtype in DTYPES:
        table = with_gaps(sample(100, dtype), 0.05)
        for values in layouts(table.reshape(10, 10)):
            agree("searchsorted", np.sort(table, stable=True), values, side=side)
        agree("searchsorted", table, sample(9), side=side, sorter=np.argsort(table, stable=True))
        for number in [2, 2.5, 1000, -1]:
            agree("searchsorted", np.sort(table, stable=True), number, side=side)
    for length in LENGTHS:
        agree("searchsorted", np.sort(sample(length)), sample(50), side=side)
        agree("searchsorted", np.sort(sample(50)), sample(length), side=side)


@pytest.mark.parametrize("dtype", DTYPES)
def test_unique(dtype):
    for shape in [(), (0,), (6, 50), (70_001,)]:
        a = np.asarray(np.round(sample(shape, dtype)).astype(dtype))
        for view in layouts(
            with_gaps(a, 0.01) if dtype.startswith("float") and a.size < 999 else a
        ):
            want = np.unique_all(view)
            assert_same(pa.unique_all(view), want)
            assert_same(pa.unique_values(view), want.values)
            assert_same(pa.unique_counts(view), (want.values, want.counts))
            assert_same(pa.unique_inverse(view), (want.values, want.inverse_indices))


def test_isin():
    for first, second in itertools.product(
        ["bool", "uint8", "int64", "uint64", "float32", "complex128"], repeat=2
    ):
        a = with_gaps(np.round(sample((5, 20), first)).astype(first))
        for size in [0, 3, 60]:
            members = with_gaps(np.round(sample(size, second)).astype(second))
            agree_in_every_layout("isin", a, members)
            agree("isin", a, members, invert=True)
