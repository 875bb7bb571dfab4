"""Element-wise operations and reductions of sparse arrays, against the dense results and SciPy."""

import itertools
import operator

import numpy as np
import polyad as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracle import assert_same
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

ZERO_PRESERVING = """abs asin asinh atan atanh ceil conj expm1 floor isinf isnan log1p negative
round sign sin sinh sqrt square tan tanh trunc""".split()


@st.composite
def broadcasting_pairs(draw, **options):
    shape = draw(shapes())
    other = tuple(draw(st.sampled_from([n, n, n, 1])) for n in shape)
    other = other[draw(st.sampled_from([0, 0, len(shape) - 1])) :]
    return draw(st.permutations([draw(masked(shape, **options)), draw(masked(other, **options))]))


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except TypeError:
        return TypeError


def is_sound(x):
    """Complex infinities give NaN parts by rules that differ between NumPy's own loops."""
    return x.dtype.kind != "c" or np.isfinite(x).all()


@seeded
@given(broadcasting_pairs())
def test_two_sparse_arrays_in_every_pairing(pair):
    (a, _), (b, _) = pair
    names = ["add", "subtract", "not_equal"]
    if is_sound(a) and is_sound(b):
        names += ["multiply", "maximum", "less"]
    for formats in itertools.product(formats_for(a.shape), formats_for(b.shape)):
        ours = [stored(*case, format) for case, format in zip(pair, formats, strict=True)]
        for name in names:
            want, got = outcome(getattr(np, name), a, b), outcome(getattr(pa, name), *ours)
            if want is TypeError:
                assert got is TypeError
                continue
            check(got, want)
            if formats[0] == formats[1] and a.shape == b.shape:
                assert got.format == formats[0]


@seeded
@given(broadcasting_pairs(dtype=st.sampled_from(["int8", "uint16", "float32", "float64"])))
def test_a_sparse_array_with_a_dense_one(pair):
    (a, mask), (b, _) = pair
    finite = np.nan_to_num(b, nan=2, posinf=2, neginf=2)
    divisor = np.where(finite == 0, 3, finite).astype(b.dtype)
    for format, wrap in itertools.product(formats_for(a.shape), [np.asarray, pa.asarray]):
        ours = stored(a, mask, format)
        for op in (operator.add, operator.sub):
            assert_same(op(ours, wrap(b)), op(a, b))
            assert_same(op(wrap(b), ours), op(b, a))
        check(ours * wrap(finite), a * finite)
        check(wrap(finite) * ours, finite * a)
        check(ours / wrap(divisor), a / divisor)


@seeded
@given(shapes().flatmap(lambda shape: masked(shape, st.sampled_from(["int16", "float64"]))))
def test_a_dense_array_is_updated_in_place(case):
    a, mask = case
    for format, wrap in itertools.product(formats_for(a.shape), [np.asarray, pa.asarray]):
        for op, stack in itertools.product([operator.iadd, operator.isub], [(), (2,)]):
            memory = np.ones((*stack, *a.shape), np.float32, order="F")
            want, target = op(memory.copy(), a), wrap(memory)
            assert op(target, stored(a, mask, format)) is target
            assert_same(pa.asarray(memory), want)


def test_an_update_that_does_not_fit_writes_nothing():
    target = pa.ones((2, 2), pa.int32)
    with pytest.raises(TypeError, match="cannot store a float64 result"):
        target += sparse.eye_array(2)
    with pytest.raises(ValueError, match=r"cannot broadcast \(3, 3\) to \(2, 2\)"):
        target += sparse.eye_array(3, dtype=pa.int32)
    assert target.tolist() == [[1, 1], [1, 1]]


@seeded
@given(shapes().flatmap(lambda shape: masked(shape, st.sampled_from(["int8", "float32"]))))
def test_numbers_and_functions_that_keep_zero(case):
    a, mask = case
    with_numbers = [
        lambda x: x * 3,
        lambda x: 2.5 * x,
        lambda x: np.float64(2) * x,
        lambda x: x / 4,
        lambda x: x**2,
        lambda x: 0 + x,
        lambda x: 0 - x,
        lambda x: x > 1,
        lambda x: x != 0,
        lambda x: -abs(x),
    ]
    for format in formats_for(a.shape):
        ours = stored(a, mask, format)
        for function in with_numbers:
            check(function(ours), function(a))
        for name in ZERO_PRESERVING:
            want = getattr(np, name)(a)
            check(getattr(pa, name)(ours), want, ulps=4)
            if hasattr(ours, name):
                check(getattr(ours, name)(), want, ulps=4)
        check(np.sqrt(ours), np.sqrt(a), ulps=1)
        check(pa.astype(ours, pa.complex64), a.astype(np.complex64))


def test_only_stored_values_meet_a_dense_factor_as_in_scipy():
    theirs = skewed(5, 6, 8)
    for format, factor in itertools.product(["csr", "csc"], [np.inf, np.full((5, 6), np.nan)]):
        check_like_scipy(sparse.csr_array(theirs).asformat(format) * factor, theirs * factor)


@pytest.mark.parametrize("format", FORMATS)
def test_operators_in_place_keep_the_object(format):
    a = same = sparse.eye_array(2, dtype=pa.float32, format=format)
    a *= 3
    a += sparse.csr_array([[0.0, 1.0], [0.0, 0.0]])
    a -= np.eye(2)
    assert a is same and a.format == format
    check(a, np.array([[2, 1], [0, 2]], np.float32))
    with pytest.raises(TypeError, match="complex"):
        a *= 1j
    with pytest.raises(ValueError, match="shape"):
        a *= np.ones((3, 2, 2))


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64", "complex128"])
def test_large_sums_and_products_match_scipy(dtype):
    a, b = (skewed(4000, 300, 100_000, dtype, seed) for seed in (1, 2))
    for format in ("csr", "csc", "coo"):
        ours = [sparse.csr_array(x).asformat(format) for x in (a, b)]
        check_like_scipy((ours[0] + ours[1]).tocsr(), a + b)
        check_like_scipy((ours[0] * ours[1]).tocsr(), a * b)
        for axis in (0, 1):
            assert_same(ours[0].sum(axis), a.toarray().sum(axis))
            assert_same(ours[0].max(axis), a.toarray().max(axis))


@seeded
@given(shapes().flatmap(masked), st.booleans())
def test_reductions(case, keepdims):
    a, mask = case
    axes = [None, *(c for n in range(a.ndim + 1) for c in itertools.combinations(range(a.ndim), n))]
    names = ["count_nonzero", *(["sum", "mean", "min", "max"] if is_sound(a) else [])]
    for format, name, axis in itertools.product(formats_for(a.shape), names, axes):
        ours = stored(a, mask, format)
        try:
            want = np.asarray(getattr(np, name)(a, axis=axis, keepdims=keepdims))
        except ValueError:
            with pytest.raises(ValueError, match="no elements"):
                getattr(ours, name)(axis)
            continue
        assert_same(getattr(ours, name)(axis, keepdims=keepdims), want, ulps=2)
        assert_same(getattr(pa, name)(ours, axis, keepdims=keepdims), want, ulps=2)


def test_a_reduction_takes_a_dtype_and_a_target():
    a = sparse.csr_array(np.array([[100, 100, 0], [0, 0, 0]], np.int8))
    assert_same(a.sum(1, pa.int8), np.array([-56, 0], np.int8))
    out = pa.zeros(3, pa.float32)
    assert a.mean(0, out=out) is out and out.tolist() == [50, 50, 0]
    with pytest.raises(np.exceptions.AxisError):
        a.sum(2)


def test_long_float32_sums_stay_accurate():
    row = sparse.csr_array(np.full((1, 10**6), 0.1, np.float32))
    for array in (row, row.tocsc(), row.tocoo()):
        assert_same(array.sum(1), np.array([1e5], np.float32), ulps=8)


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, x: xp.exp(x),
        lambda xp, x: x + 1,
        lambda xp, x: 1 / x,
        lambda xp, x: x == 0,
        lambda xp, x: x <= x,
        lambda xp, x: xp.cumsum(x, axis=0),
        lambda xp, x: xp.cov(x),
        lambda xp, x: xp.linalg.inv(x),
        lambda xp, x: xp.concat([x, np.ones((1, 2))]),
        lambda xp, x: xp.where(np.eye(2), x, 5),
        lambda xp, x: xp.asarray(x),
        lambda xp, x: xp.asarray(np.asarray(x)),
        lambda xp, x: operator.imul(xp.ones((2, 2)), x),
    ],
)
def test_any_other_function_warns_and_uses_the_dense_form(function):
    dense = np.array([[0, 2.0], [1, 0]])
    with pytest.warns(
        sparse.SparseEfficiencyWarning, match=r"dense form .* shape \(2, 2\)"
    ) as seen:
        got = function(pa, sparse.csr_array(dense))
    assert seen[0].filename == __file__
    assert_same(got, function(np, dense), ulps=2)


def test_a_sparse_array_is_no_target():
    with pytest.raises(TypeError, match="in place"), pytest.warns(sparse.SparseEfficiencyWarning):
        pa.add(pa.ones((2, 2)), 1, out=sparse.eye_array(2))
