"""`unique`, the algebra of sets, partial sorts and bits, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, agree, agree_in_every_layout, assert_same, layouts, sample, with_gaps

pytestmark = pytest.mark.above_kernels


def repeating(shape, dtype, seed=0, spread=9):
    return with_gaps(np.round(sample(shape, dtype, seed, spread)).astype(dtype), 0.05)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
def test_unique(dtype):
    a = repeating((30, 2, 2), dtype, spread=1)
    for flags in itertools.product([False, True], repeat=3):
        agree("unique", a, *flags)
        agree("unique", a[:, 0, 0], *flags, 0, equal_nan=False)
    for axis in [0, 1, -1, 3]:
        agree_in_every_layout("unique", np.nan_to_num(a), True, True, True, axis)
        agree("unique", a, return_counts=True, axis=axis)
        agree("unique", a[:, :0], True, True, True, axis)


@pytest.mark.parametrize("name", ["union1d", "intersect1d", "setdiff1d", "setxor1d"])
def test_algebra(name):
    for first, second in itertools.product(["bool", "uint8", "int64", "float32"], repeat=2):
        a = repeating((3, 5), first)
        for size in [0, 8]:
            agree(name, a, repeating(size, second, seed=1))


def test_assume_unique_and_indices():
    a, b = np.array([[7, 1], [4, 9]]), np.array([9.0, 2, 1])
    for name in ["intersect1d", "setdiff1d", "setxor1d", "isin"]:
        agree(name, a, b, True)
        agree(name, 3, 4, True)
    agree("intersect1d", repeating((5, 6), "int8"), repeating(20, "float64"), return_indices=True)


@pytest.mark.parametrize("kind", [None, "sort", "table"])
def test_isin_by_each_kind(kind):
    for first, second in itertools.product(["bool", "int8", "uint8", "int64", "uint64"], repeat=2):
        a, members = sample((9, 20), first, spread=300), sample(100, second, spread=200)
        want = np.reshape([x in members.tolist() for x in a.ravel().tolist()], a.shape)
        assert_same(pa.isin(a, members, kind=kind), want)
    for dtype in ["int64", "uint64"]:
        limits = np.iinfo(dtype)
        a = np.array([limits.min, limits.min + 1, 5, limits.max - 1, limits.max], dtype)
        assert pa.isin(a, a[:2], kind=kind).tolist() == [True, True, False, False, False]
        assert pa.isin(a, a[4:], kind=kind).tolist() == [False, False, False, False, True]
    agree("isin", sample(4), sample(4), kind=kind)


def assert_partitioned(got, a, ranks, axis):
    ordered = np.sort(a, axis)
    pieces = sorted({rank % a.shape[axis] + step for rank in ranks for step in (0, 1)})
    for piece, want in zip(*(np.split(x, pieces, axis) for x in (got, ordered)), strict=True):
        np.testing.assert_array_equal(np.sort(piece, axis), want)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "complex128"])
def test_partition(dtype):
    for length, ranks in itertools.product([9, 700], [[0], [-1], [5, 2, -3], range(9)]):
        for a in itertools.islice(layouts(repeating((length, 3), dtype, spread=50)), 2):
            assert_partitioned(np.asarray(pa.partition(a, ranks, 0)), a, ranks, 0)
            order = np.asarray(pa.argpartition(a, ranks, 0))
            assert (np.sort(order, 0) == np.arange(length)[:, None]).all()
            assert_partitioned(np.take_along_axis(a, order, 0), a, ranks, 0)


@pytest.mark.parametrize("name", ["partition", "argpartition"])
def test_partition_options(name):
    a = np.array([[2, 0], [3, 1]])
    agree(name, a, [0, 1, 2], axis=None)
    agree(name, a[:0], 0)
    for kth, options in [(2, {}), (-3, {}), (0.5, {}), (0, {"kind": "quick"}), (0, {"axis": 2})]:
        agree(name, a, kth, **options)


def test_sort_options():
    a = repeating(50, "int8")
    for options in [{"kind": "mergesort"}, {"kind": "stable"}, {"kind": "best"}, {"order": "x"}]:
        agree("argsort", a, **options)
    agree("sort", a, -1, "heapsort")
    agree("sort", a, kind="stable", stable=True)
    for dtype in DTYPES:
        agree("sort_complex", sample((2, 7), dtype))


def test_lexsort():
    keys = repeating((3, 4, 50), "float32", spread=1)
    for axis in [0, -1, 2]:
        agree_in_every_layout("lexsort", keys, axis)
    agree("lexsort", (sample(50, "uint64", spread=2**63), sample(50, "int8", spread=2)))
    agree("lexsort", (np.ones(2), np.ones(3)))
    agree("lexsort", ())


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_few_values_are_found_through_a_sorter(side):
    for length in [50, 100_000]:
        a = repeating(length, "float64")
        order = np.argsort(a)
        for values in [3, np.array([-20, 0, 0.5, 20, np.nan])]:
            agree("searchsorted", a, values, side, order)
        for sorter in [order[1:], order * 1.0, order + length]:
            agree("searchsorted", a, 3, side, sorter)


@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_bits(bitorder):
    for dtype, axis in itertools.product(["bool", "int16", "float32"], [None, 0, 1, -1, 3]):
        agree_in_every_layout("packbits", sample((3, 16, 11), dtype, spread=1), axis, bitorder)
    octets = sample((3, 2), "uint8", spread=255)
    for axis, count in itertools.product([None, 0, 1], [None, 0, 5, 16, 60, -3, -16, -99]):
        agree_in_every_layout("unpackbits", octets, axis, count, bitorder)
    agree("unpackbits", octets.astype("int8"))
