"""Building and converting sparse arrays, and refusing malformed ones."""

import copy
import itertools
import re

import numpy as np
import polyad as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from oracle import DTYPES, INTEGERS, assert_same
from polyad import sparse
from sparse_samples import (
    FORMATS,
    check,
    check_like_scipy,
    formats_for,
    masked,
    seeded,
    shapes,
    skewed,
    stored,
)

pytestmark = pytest.mark.above_kernels

EXAMPLE = np.array([[0, 1.0, 0, 2], [0, 0, 0, 0], [3, 0, 0, 4]])


@seeded
@given(shapes().flatmap(masked))
def test_every_format_converts_to_every_other(case):
    dense, mask = case
    for first, second in itertools.product(formats_for(dense.shape), repeat=2):
        build = getattr(sparse, f"{second}_array")
        array = stored(dense, mask, first)
        for converted in (array.asformat(second), build(array), build(dense)):
            assert converted.format == second
            check(converted, dense)
        if "row_sparse" not in (first, second):
            assert array.asformat(second).nnz == mask.sum()
            assert build(dense).nnz == np.count_nonzero(dense)


@seeded
@given(st.data(), st.sampled_from(INTEGERS))
def test_parts_may_be_unsorted_and_repeat(data, index_dtype):
    row = st.lists(st.integers(0, 4), max_size=6)
    rows = data.draw(st.lists(row, max_size=4))
    indices = np.array([column for row in rows for column in row], index_dtype)
    indptr = np.cumsum([0, *map(len, rows)]).astype(index_dtype)
    values = np.arange(1.0, len(indices) + 1)
    want = scipy.sparse.csr_array((values, indices, indptr), shape=(len(rows), 5)).toarray()
    check(sparse.csr_array((values, indices, indptr), shape=want.shape), want)
    check(sparse.csc_array((values, indices, indptr), shape=want.T.shape), want.T)
    coords = np.repeat(np.arange(len(rows)), list(map(len, rows))), indices
    for build in (sparse.coo_array, sparse.csr_array, sparse.csc_array):
        check(build((values, coords), shape=want.shape), want)
    blocks, totals = np.outer(values, [1, -2]), np.zeros((5, 2))
    np.add.at(totals, indices, blocks)
    check(sparse.row_sparse_array((blocks, indices), shape=(5, 2)), totals)


def test_the_shape_and_dtype_may_be_left_out_or_stand_alone():
    assert sparse.coo_array(([1, 2], ([0, 4], [1, 2]))).shape == (5, 3)
    assert sparse.csr_array(([1], [3], [0, 0, 1])).shape == (2, 4)
    assert sparse.csc_array(([1], [3], [0, 0, 1])).shape == (4, 2)
    assert sparse.row_sparse_array((np.ones((1, 2, 3)), [6])).shape == (7, 2, 3)
    for format in FORMATS:
        build = getattr(sparse, f"{format}_array")
        check(build((2, 3)), np.zeros((2, 3)))
        check(build((2, 3), dtype=pa.int8), np.zeros((2, 3), np.int8))
        check(build([[0.5, 2]], dtype=pa.int8), np.array([[0, 2]], np.int8))
        halves = build(EXAMPLE, dtype=pa.bfloat16)
        assert (halves + halves).todense().astype(float).tolist() == (2 * EXAMPLE).tolist()
    check(sparse.coo_array(([], ([], [])), shape=(2, 2)), np.zeros((2, 2)))


@pytest.mark.parametrize(
    ("build", "parts", "shape", "message"),
    [
        ("csr", ([1, 2], [0, 3], [0, 1, 2]), (2, 3), "indices[1] is 3, outside axis 1"),
        ("csr", ([1, 2], [-1, 0], [0, 1, 2]), (2, 3), "indices[0] is -1"),
        ("csr", ([1, 2], [0, 2**32], [0, 1, 2]), (2, 3), "indices[1] is 4294967296"),
        ("csc", ([1, 2], [0, 2], [0, 1, 2, 2]), (2, 3), "indices[1] is 2, outside axis 0"),
        ("csr", ([1, 2], [0, 1], [0, 2, 1, 2]), (3, 3), "indptr[2] is 1, less than the 2"),
        ("csr", ([1, 2], [0, 1], [0, 1, 1]), (2, 3), "indptr[2] is 1, not 2"),
        ("csr", ([1, 2], [0, 1], [0, 1, 3]), (2, 3), "indptr[2] is 3, not 2"),
        ("csr", ([1, 2], [0, 1], [1, 1, 2]), (2, 3), "indptr[0] is 1, not 0"),
        ("csr", ([1, 2], [0, 1], [0, 2]), (2, 3), "indptr has shape (2,), not (3,)"),
        ("csr", ([1, 2], [0], [0, 1, 2]), (2, 3), "indices has shape (1,), not (2,)"),
        ("csr", ([[1]], [0], [0, 1]), (1, 1), "values have shape (1, 1)"),
        ("csr", ([1], [0], [0, 1]), (1, 1, 1), "cannot hold shape (1, 1, 1)"),
        ("coo", ([1, 2], ([0, 1], [1, 5])), (2, 3), "coords[1][1] is 5"),
        ("coo", ([1, 2], ([0, 1], [1])), (2, 3), "coords[1] has shape (1,), not (2,)"),
        ("coo", ([1], ([0],)), (2, 3), "1 lists of coordinates for shape (2, 3)"),
        ("coo", ([1], [0], [0, 1]), (1, 1), "a tuple of 3"),
        ("coo", [[1]], (2, 2), "the source has shape (1, 1), not (2, 2)"),
        ("coo", (2**70, 1), None, "too long"),
        ("coo", (-1, 1), None, "negative"),
        ("row_sparse", ([[1, 2]], [4]), (4, 2), "indices[0] is 4"),
        ("row_sparse", ([[1, 2]], [0]), (4, 3), "give them shape (n, 3)"),
    ],
)
def test_a_malformed_structure_is_refused_by_position(build, parts, shape, message):
    with pytest.raises(ValueError, match=f"{build}_array: .*{re.escape(message)}"):
        getattr(sparse, f"{build}_array")(parts, shape=shape)


def test_indices_must_be_integers():
    with pytest.raises(TypeError, match="indices cannot be float64"):
        sparse.csr_array(([1], [0.5], [0, 1]), shape=(1, 2))


@pytest.mark.parametrize("part", ["indices", "indptr"])
@pytest.mark.parametrize("value", [-1, 0, 7, 2**31 - 1, -(2**31)])
@pytest.mark.parametrize("size", [20, 3000])
def test_changed_indices_never_crash(part, value, size):
    x = np.ones((size, 3))
    operations = [
        lambda a: (a @ x[:, 0], a @ x),
        lambda a: x[:, 0] @ a,
        lambda a: x.T @ a,
        lambda a: a @ a,
        lambda a: a + a,
        lambda a: a * a.T,
        lambda a: a.todense(),
        lambda a: a.tocsc(),
        lambda a: a.asformat("row_sparse"),
        lambda a: a.tocoo().tocsr(),
        lambda a: a.sum(0),
        lambda a: a.max(1),
        lambda a: a[1:5] @ x,
        lambda a: a[[4, 1, 2]].todense(),
        lambda a: a[:, ::-1],
        lambda a: a.retain([2]),
        lambda a: a.eliminate_zeros(),
        lambda a: sparse.hstack([a, a]),
        lambda a: sparse.vstack([a, a]) @ x,
        lambda a: sparse.sampled_matmul(a, x, x.T),
        lambda a: sparse.solve_triangular(a, x, lower=True, unit_diagonal=True),
        repr,
    ]
    for position, operation in itertools.product([0, 2, -1], operations):
        shared = skewed(size, size, 10 * size).astype(float)
        shared.indices, shared.indptr = shared.indices.astype("i4"), shared.indptr.astype("i4")
        array = sparse.csr_array(shared)
        getattr(shared, part)[position] = value
        assert getattr(array, part)[position] == value
        try:
            operation(array)
        except (ValueError, IndexError) as error:
            assert "panic" not in str(error)


def test_indices_are_read_only_and_values_are_not():
    a = sparse.csr_array(EXAMPLE)
    for part in (a.indices, a.indptr, a.tocoo().coords[0]):
        with pytest.raises(ValueError, match="read-only"):
            part[0] = 1
    a.data[0] = 9
    a.data *= 2
    assert a.todense()[0].tolist() == [0, 18, 0, 4]
    assert not hasattr(a.tocoo(), "indptr") and not hasattr(a.tocoo(), "indices")


@pytest.mark.parametrize("format", ["coo", "csr", "csc"])
def test_scipys_arrays_pass_both_ways_without_a_copy(format):
    theirs = scipy.sparse.csr_array(EXAMPLE).asformat(format)
    ours = getattr(sparse, f"{format}_array")(theirs)
    back = ours.to_scipy()
    assert back.format == format and np.array_equal(back.toarray(), EXAMPLE)
    for name in ["data", "row"] if format == "coo" else ["data", "indices", "indptr"]:
        assert np.shares_memory(getattr(back, name), getattr(theirs, name))
    for apart in (type(ours)(theirs, copy=True), ours.to_scipy(copy=True)):
        assert not np.shares_memory(np.asarray(apart.data), theirs.data)


def test_scipys_other_formats_convert():
    theirs = scipy.sparse.csr_array(EXAMPLE)
    for source in [
        *map(theirs.asformat, ["bsr", "dia", "dok", "lil"]),
        scipy.sparse.csr_matrix(theirs),
    ]:
        check(sparse.csr_array(source), EXAMPLE)
    check(sparse.coo_array(theirs[0]), EXAMPLE[0])
    check(sparse.csr_array(EXAMPLE) + theirs, 2 * EXAMPLE)
    assert np.array_equal(sparse.row_sparse_array(EXAMPLE).to_scipy().toarray(), EXAMPLE)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "float64", "complex128"])
def test_large_conversions_match_scipy(dtype):
    theirs = skewed(5000, 3000, 200_000, "float32" if dtype == "float16" else dtype)
    ours = sparse.csr_array(theirs).astype(dtype)
    for array in (ours.tocsc(), ours.tocsc().tocsr(), ours.tocoo().tocsr(), ours.tocoo().tocsc()):
        check_like_scipy(array.astype(theirs.dtype), theirs)


@pytest.mark.parametrize("format", FORMATS)
def test_a_result_never_shares_its_operands_memory(format):
    a = sparse.coo_array(EXAMPLE).asformat(format)
    others = [a.asformat(other, copy=True) for other in FORMATS]
    results = [a.copy(), copy.copy(a), copy.deepcopy(a), a.astype(float), +a, a * 1, a + 0]
    for result in [*others, *results, a.retain([0, 1, 2]), sparse.vstack([a])]:
        result.data[...] = 7
    check(a, EXAMPLE)
    assert a.asformat(format) is a and a.astype(float, copy=False) is a


def test_eye_and_diags_match_scipy():
    for (m, n), k in itertools.product([(3, 3), (2, 5), (4, 1), (0, 2)], [-5, -1, 0, 2]):
        check(sparse.eye_array(m, n, k=k, dtype=pa.int8), np.eye(m, n, k, np.int8))
    for diagonals, options in [
        ([1.0, 2, 3], {}),
        ([1.0, 2], {"offsets": -2}),
        ([[1.0, 2, 3], [4.0, 5]], {"offsets": [0, 1]}),
        ([1.0, -2, 1], {"offsets": [1, 0, -1], "shape": (4, 5)}),
    ]:
        want = scipy.sparse.diags_array(diagonals, **options).toarray()
        for format in FORMATS:
            check(sparse.diags_array(diagonals, format=format, **options), want)
    for offsets, message in [([0, 0], "repeated"), ([0], "2 diagonals"), ([0, 1], "has 1 el")]:
        with pytest.raises(ValueError, match=message):
            sparse.diags_array([[1, 2], [3, 4]], offsets=offsets)


def test_random_arrays_are_seeded_and_even():
    for dtype in DTYPES:
        a = sparse.random_array((40, 50), density=0.25, dtype=dtype, rng=1)
        assert a.nnz == 500
        again = sparse.random_array((40, 50), density=0.25, dtype=dtype, rng=1, format="csc")
        check(again, np.asarray(a.todense()))
    big = sparse.random_array((10**9, 10**9), density=1e-14, rng=pa.random.default_rng(2))
    assert big.nnz == 10_000
    assert [round(float(x.mean()), 1) for x in (big.data, big.coords[0] / 1e9)] == [0.5, 0.5]
    with pytest.raises(ValueError, match="density is 2"):
        sparse.random_array((2, 2), density=2)


def test_printing_shows_a_map():
    assert str(sparse.csr_array(EXAMPLE)).splitlines() == [
        "csr_array(shape=(3, 4), dtype=float64, nnz=4)",
        "  .#.#",
        "  ....",
        "  #..#",
    ]
    corners = sparse.coo_array(([1, 1], ([0, 2**40 - 1], [0, 2**40 - 1])), shape=(2**40, 2**40))
    lines = repr(corners).splitlines()
    assert (len(lines), lines[1], lines[-1]) == (13, "  #" + "." * 35, "  " + "." * 35 + "#")
    assert repr(sparse.coo_array([0, 1, 0])).endswith("\n  .#.")
    assert repr(sparse.csc_array((0, 3))) == "csc_array(shape=(0, 3), dtype=float64, nnz=0)"
    assert "indptr:  (4,) of int32" in sparse.csr_array(EXAMPLE).describe()


def test_an_array_says_what_it_holds_and_can_be_released():
    a = sparse.csr_array(EXAMPLE)
    assert (a.ndim, len(a), a.nbytes, a.device) == (2, 3, 4 * 8 + 4 * 4 + 4 * 4, "cpu")
    assert not sparse.issparse(a.data)
    assert_same([row.todense() for row in a.to_device("cpu")], list(EXAMPLE))
    data = a.data
    a.release()
    assert data.tolist() == [1, 2, 3, 4] and "released" in repr(a)
    with pytest.raises(ValueError, match="released"):
        a + a
