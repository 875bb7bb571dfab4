"""Reading and writing by index, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from oracle import (
    DTYPES,
    LENGTHS,
    ONE_OF_EACH_SIZE,
    agree,
    agree_in_every_layout,
    assert_same,
    layouts,
    ours,
    sample,
)

SHAPE = (4, 3, 5, 2)
POSITIONS = st.sampled_from([(), (1,), (2,), (3, 1), (3, 2), (0,)]).flatmap(
    lambda shape: arrays.arrays(
        st.sampled_from([np.int8, np.int64]), shape, elements=st.integers(-2, 2)
    )
)
MASKS = st.sampled_from([(), (4,), (3,), (5,), (2,), (4, 3), (3, 5), (5, 2)]).flatmap(
    lambda shape: arrays.arrays(bool, shape)
)
ENTRIES = (
    st.integers(-3, 3) | st.slices(5) | st.sampled_from([None, ..., [0, 1]]) | POSITIONS | MASKS
)
KEYS = st.lists(ENTRIES, max_size=5).map(tuple)


def read(_, a, key):
    return a[key]


def assert_same_write(a, write, *arguments):
    """`write(library, target, ...)` leaves what it leaves in NumPy, in each layout of `a`."""
    for theirs, memory in zip(layouts(a, writable=True), layouts(a, writable=True), strict=True):
        write(np, theirs, *arguments)
        write(pa, pa.asarray(memory), *ours(arguments))
        assert_same(pa.asarray(memory), theirs, label=f"{theirs.strides} {arguments}")


def assign(_, a, key, value):
    a[key] = value


@settings(derandomize=True, database=None, deadline=None, max_examples=1000)
@given(KEYS)
def test_any_key_reads_and_writes_as_in_numpy(key):
    a = np.arange(120).reshape(SHAPE)
    try:
        picked = np.asarray(a[key])
    except IndexError:
        x = pa.array(a)
        with pytest.raises(IndexError):
            x[ours(key)]
        with pytest.raises(IndexError):
            x[ours(key)] = -1
        assert_same(x, a)
        return
    # NumPy lets a bad index pass, with a warning, if nothing is picked.
    if picked.size or not any(isinstance(entry, np.ndarray | list) for entry in key):
        agree_in_every_layout(read, a, key)
        assert_same_write(a, assign, key, np.asarray(-picked))
        assert_same_write(a, assign, key, -1)


@pytest.mark.parametrize("length", LENGTHS)
def test_masks_and_positions_of_every_length(length):
    for dtype, share in itertools.product(ONE_OF_EACH_SIZE, [0.03, 0.5, 1]):
        a, mask = sample(length, dtype), sample(length, spread=1) < 2 * share - 1
        agree(read, a, mask)
        agree(read, a[::-1], np.flatnonzero(mask))
        x, want = pa.array(a), a.copy()
        x[mask], want[mask] = a[mask][::-1], a[mask][::-1]
        assert_same(x, want)
    agree("nonzero", sample(length, "bool"))


@pytest.mark.parametrize("shape", [(0,), (2, 0), (0, 3), (0, 0), (0, 5), (0, 0, 0)])
def test_an_empty_axis_of_a_mask_fits_any(shape):
    agree(read, sample((2, 3)), np.zeros(shape, bool))


def test_basic_indexing_gives_views_and_the_rest_copies():
    a = np.arange(24.0).reshape(4, 6)
    x = pa.asarray(a)
    for key in [1, np.s_[::-2, 1:], np.s_[..., None], np.s_[1, 2, ...], np.int32(2)]:
        assert np.shares_memory(np.asarray(x[key]), a)
        assert x[key].strides == a[key].strides or 1 in a[key].shape
    for key in [[1], (1, 2), a > 3]:
        assert not np.shares_memory(np.asarray(x[key]), a)


def test_keys_that_are_not_indices():
    for key in [
        1.5,
        "a",
        np.array([0.0]),
        (..., ...),
        (0, 0, 0),
        slice(0, 1, 0),
        slice(0.5),
        2**70,
    ]:
        with pytest.raises((IndexError, TypeError, ValueError)):
            pa.ones((2, 2))[key]


def test_assignment_converts_and_broadcasts():
    a = sample((4, 6), "int16")
    for value in [
        2.9,
        True,
        [1, 2, 3, 4, 5, 6],
        sample((1, 1, 6)),
        np.float32(3),
        sample((2, 1), "uint8"),
    ]:
        for key in [np.s_[1:3], [3, 0], np.array([True, False, False, True])]:
            assert_same_write(a, assign, key, value)
    for value, kind in [(np.ones(5), ValueError), (2**20, OverflowError), (1j, TypeError)]:
        with pytest.raises(kind):
            pa.array(a)[0] = value


def test_a_repeated_index_keeps_its_last_value():
    positions = abs(sample(300_000, "int64", spread=50))
    assert_same_write(np.zeros(51), assign, positions, np.arange(300_000.0))


def test_an_index_or_value_that_overlaps_the_target_is_read_first():
    order = np.random.default_rng(0).permutation(50_000)
    x, want = pa.array(order), order.copy()
    x[x] = x[::-1]
    want[order] = order[::-1]
    assert_same(x, want)


@pytest.mark.parametrize("dtype", DTYPES)
def test_take_and_nonzero(dtype):
    a = sample((5, 6, 7), dtype, spread=2)
    for axis, shape in itertools.product([None, 0, 1, -1], [(), (9,), (2, 3), (0,)]):
        agree_in_every_layout("take", a, sample(shape, "int32", spread=4), axis=axis)
    agree("take", a, [5], axis=0)
    agree_in_every_layout("nonzero", a)
    agree("where", a)


def test_large_takes():
    for shape, axis in [((3000, 64), 0), ((64, 3000), 1), ((3000, 3), 0), ((20, 3000, 5), 1)]:
        agree_in_every_layout(
            "take", sample(shape, "float32"), sample(4000, "int64", spread=2999), axis=axis
        )
    agree("nonzero", sample((70, 50, 90), "bool"))


def test_along_an_axis():
    a = sample((4, 5, 6), "float32")

    def put(library, a, *arguments):
        library.put_along_axis(a, *arguments)

    for axis, shape in [(0, (2, 5, 6)), (1, (4, 1, 6)), (-1, (1, 5, 3)), (None, (7,))]:
        positions = sample(shape, "int64", spread=3)
        agree_in_every_layout("take_along_axis", a, positions, axis=axis)
        if axis is not None:
            assert_same_write(a, put, positions, 0.5, axis)
    x = pa.array(a)
    pa.put_along_axis(x.T, [1, -1], [7, 8], None)
    assert (x[1, 0, 0], x[-1, -1, -1]) == (7, 8)
    agree("take_along_axis", a, np.zeros((4, 5), int), axis=0)
    agree("take_along_axis", a, np.full((1, 1, 1), 4), axis=0)


@pytest.mark.parametrize("dtype", DTYPES)
def test_add_at_counts_every_repeat(dtype):
    def add(library, a, positions, values, axis):
        if library is np:
            np.add.at(a, (slice(None),) * axis + (positions,), values)
        else:
            pa.add_at(a, positions, values, axis)

    a, positions = sample((5, 7), dtype), sample(20, "int64", spread=4)
    assert_same_write(a, add, positions, sample((20, 7), dtype), 0)
    assert_same_write(a, add, positions, sample(20, dtype), 1)


def test_fill_diagonal():
    def fill(library, a, value):
        library.fill_diagonal(a, value)

    for shape, value in itertools.product([(3, 3), (5, 3), (3, 5), (3, 3, 3)], [7, [1, 2, 3]]):
        assert_same_write(sample(shape), fill, value)


def test_flat_positions():
    flat = np.arange(60).reshape(6, 10)
    for order in "CF":
        agree("unravel_index", flat, (3, 4, 5), order=order)
        agree("ravel_multi_index", np.unravel_index(flat, (3, 4, 5)), (3, 4, 5), order=order)
    agree("unravel_index", [60], (3, 4, 5))
    agree("ravel_multi_index", ([3], [0]), (3, 4))
    assert list(pa.ndindex(2, 3)) == list(pa.ndindex((2, 3))) == list(np.ndindex(2, 3))


def test_none_is_assigned_as_nan():
    def assign(xp, x, value):
        x = x.copy()
        x[1:] = value
        return x

    for dtype, value in itertools.product(["float32", "int64"], [None, [1, None], "2"]):
        agree(assign, sample(3, dtype), value)
