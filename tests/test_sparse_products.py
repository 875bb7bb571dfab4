"""Products and triangular systems with sparse arrays, against the dense results and SciPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same, layouts, sample
from polyad import sparse
from sparse_samples import (
    FORMATS,
    check,
    check_either,
    check_like_scipy,
    formats_for,
    lengths,
    masked,
    seeded,
    skewed,
    stored,
)


@st.composite
def factors(draw, **options):
    m, k, n = (draw(lengths) for _ in range(3))
    left, right = (
        draw(st.sampled_from([(m, k), (m, k), (k,)])),
        draw(st.sampled_from([(k, n), (k, n), (k,)])),
    )
    return draw(masked(left, **options)), draw(masked(right, **options))


@seeded
@given(factors(specials=False))
def test_products_in_every_pairing(pair):
    (a, a_mask), (b, b_mask) = pair
    lefts = [stored(a, a_mask, format) for format in formats_for(a.shape)]
    rights = [stored(b, b_mask, format) for format in formats_for(b.shape)]
    for left, right in itertools.product(lefts, rights):
        check_either(left @ right, a @ b)
    for left, dense in itertools.product(lefts, layouts(b, writable=True)):
        assert_same([left @ dense, pa.matmul(left, dense)], [a @ b] * 2)
    for dense, right in itertools.product(layouts(a, writable=True), rights):
        assert_same([dense @ right, pa.asarray(dense) @ right], [a @ b] * 2)


@seeded
@given(
    factors(dtype=st.just("float64")).filter(lambda pair: pair[0][0].ndim == pair[1][0].ndim == 2)
)
def test_nan_and_infinity_meet_only_stored_values_as_in_scipy(pair):
    (a, a_mask), (b, b_mask) = pair
    for formats in itertools.product(["coo", "csr", "csc"], repeat=2):
        left, right = stored(a, a_mask, formats[0]), stored(b, b_mask, formats[1])
        theirs = left.to_scipy().tocsr(), right.to_scipy().tocsr()
        check(left @ right, (theirs[0] @ theirs[1]).toarray())
        assert_same([left @ b, a @ right], [theirs[0] @ b, a @ theirs[1]])


@pytest.mark.parametrize("format", FORMATS)
def test_a_dense_operand_may_be_a_stack(format):
    a = np.array([[0, 1, 0], [2, 0, 3]])
    ours, right, left = (
        sparse.coo_array(a).asformat(format),
        sample((4, 2, 3, 5), int),
        sample((4, 5, 2), int),
    )
    assert_same([ours @ right, left @ ours], [a @ right, left @ a])
    assert_same([ours[1] @ right, left @ ours[:, 0]], [a[1] @ right, left @ a[:, 0]])
    target = pa.ones((4, 2), pa.int64)
    target @= ours[:, :2]
    assert target.tolist() == [[2, 1]] * 4


def test_shapes_that_do_not_fit_are_refused():
    a = sparse.eye_array(2, 3)
    for product in (lambda: a @ a, lambda: a @ pa.ones(2), lambda: pa.ones((3, 3)) @ a):
        with pytest.raises(ValueError, match=r"matmul: cannot multiply .* inner lengths"):
            product()
    with pytest.raises(ValueError, match="scale by a number"):
        a @ 2
    with pytest.warns(sparse.SparseEfficiencyWarning):
        assert (a.reshape(2, 1, 3) @ pa.ones(3)).tolist() == [[1], [1]]


@pytest.fixture(params=[1, 2, 5])
def threads(request):
    before = pa.get_num_threads()
    pa.set_num_threads(request.param)
    yield
    pa.set_num_threads(before)


@pytest.mark.usefixtures("threads")
@pytest.mark.parametrize("dtype", ["int32", "float32", "float64", "complex64", "complex128"])
def test_large_skewed_products_match_scipy(dtype):
    theirs = skewed(2000, 1500, 60_000, dtype)
    ours = sparse.csr_array(theirs)
    for width in [(), (2,), (7,), (63,)]:
        x, y = (sample((n, *width), "int8", spread=3).astype(dtype) for n in (1500, 2000))
        assert_same([ours @ x, ours.tocsc() @ x], [theirs @ x] * 2)
        assert_same([ours.T @ y, y.T @ ours], [theirs.T @ y, y.T @ theirs])
    # A wide result has its columns sorted, and a narrow one reads them from a bitmap.
    for columns in (300, 150_000):
        other = skewed(1500, columns, 20_000, dtype, seed=1)
        check_like_scipy(ours @ sparse.csr_array(other), theirs @ other)


def test_one_row_may_hold_every_entry():
    row = sparse.csr_array(np.pad(np.ones((1, 300_000)), ((2, 2), (0, 0))))
    assert (row @ pa.ones(300_000)).tolist() == [0, 0, 300_000, 0, 0]
    assert (row @ pa.ones((300_000, 2)))[:, 1].tolist() == [0, 0, 300_000, 0, 0]


@seeded
@given(
    st.tuples(lengths, lengths).flatmap(masked),
    st.sampled_from([0, 1, 9, 40]),
    st.sampled_from(["bool", "int8", "float16", "float64", "complex64"]),
)
def test_sampled_products(case, inner, dtype):
    pattern, mask = case
    a, b = (
        sample(s, "int8", spread=2).astype(dtype)
        for s in [(len(mask), inner), (inner, mask.shape[1])]
    )
    for format in FORMATS:
        where = mask.any(1, keepdims=True) if format == "row_sparse" else mask
        got = sparse.sampled_matmul(stored(pattern, mask, format), a, b)
        assert got.format == format
        check(got, np.where(where, a @ b, np.zeros((), dtype)))
    with pytest.raises(ValueError, match="pattern's shape"):
        sparse.sampled_matmul(got, a, np.ones((inner + 1, 2)))


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64", "complex128"])
@pytest.mark.parametrize("format", FORMATS)
def test_triangular_systems_match_scipy(format, dtype):
    full = (sample((30, 30), dtype) * (sample((30, 30), seed=1) > 6) + 40 * np.eye(30)).astype(
        dtype
    )
    for lower, unit, b in itertools.product(
        [True, False], [True, False], [sample(30, dtype), sample((30, 3), dtype)]
    ):
        half = np.tril(full) if lower else np.triu(full)
        want = scipy.linalg.solve_triangular(half, b, lower=lower, unit_diagonal=unit)
        scale = abs(want).max()
        for matrix, options in [(full, {"lower": lower}), (half, {})]:
            a = sparse.coo_array(matrix).asformat(format)
            assert_same(
                sparse.solve_triangular(a, b, unit_diagonal=unit, **options), want, 50, scale
            )


def test_unfit_systems_are_refused():
    for matrix, b, error, message in [
        ([[1, 0], [1, 0]], [1, 1], pa.linalg.LinAlgError, "zero in row 1"),
        ([[1, 0, 0]], [1], pa.linalg.LinAlgError, "not a square"),
        ([[1, 1], [1, 1]], [1, 1], ValueError, "both sides"),
        ([[1, 0], [0, 1]], [1, 1, 1], ValueError, "cannot solve"),
    ]:
        with pytest.raises(error, match=message):
            sparse.solve_triangular(sparse.csr_array(matrix), b)
    assert sparse.solve_triangular(sparse.csr_array((0, 0)), np.ones(0)).shape == (0,)
