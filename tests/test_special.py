"""Special functions, against SciPy."""

import mpmath
import numpy as np
import polyad as pa
import pytest
import scipy.special
from oracle import FLOATS, assert_same, layouts, sample


@pytest.mark.parametrize("dtype", FLOATS)
def test_error_functions(dtype):
    a = np.concatenate([sample(3000, spread=5), [0, 1e-30, 9, 40, np.inf, -np.inf, np.nan]]).astype(
        dtype
    )
    wide = a.astype("float64")
    assert_same(pa.special.erf(a), scipy.special.erf(wide).astype(dtype), ulps=4)
    # SciPy's own error grows with the square of the argument.
    assert_same(pa.special.erfc(a), scipy.special.erfc(wide).astype(dtype), ulps=32)


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 2)])
def test_logsumexp(axis):
    for dtype in FLOATS:
        for a in layouts(sample((4, 5, 30), dtype, spread=900)):
            want = scipy.special.logsumexp(a.astype("float64"), axis, keepdims=True).astype(dtype)
            assert_same(pa.special.logsumexp(a, axis, keepdims=True), want, ulps=4)


def test_logsumexp_at_the_extremes():
    inf, nan = np.inf, np.nan
    rows = np.array([[0, -40], [-inf, -inf], [inf, inf], [inf, -inf], [nan, 1], [-inf, 2], [7, 7]])
    assert_same(pa.special.logsumexp(rows, 1), np.logaddexp(*rows.T), ulps=4)
    assert_same(pa.special.logsumexp(np.zeros((2, 0)), 1), np.full(2, -inf))
    assert_same(pa.special.logsumexp([1, 2]), np.logaddexp(1, 2), ulps=4)


def between(low, high, count=150):
    return np.random.default_rng(0).uniform(low, high, count)


TINY = 10 ** between(-30, 0)
NEAR_ONE = 1 - 10 ** between(-7, 0)


def exactly(function, *operands):
    with mpmath.workdps(60):
        rows = zip(*(x.tolist() for x in operands), strict=True)
        return np.array([float(function(*map(mpmath.mpf, row))) for row in rows])


def log_ndtr(x):
    return mpmath.log1p(-mpmath.ncdf(-x)) if x > 0 else mpmath.log(mpmath.ncdf(x))


def gammaln(x):
    return mpmath.loggamma(x).real


# The function, its exact form, where it is tried, and the bound in the manual.
ACCURACY = [
    ("gammaln", gammaln, [TINY, between(0, 4), 1 + TINY, 2 + TINY, 1 / TINY], 4),
    ("digamma", mpmath.digamma, [TINY, between(0, 12), 1.4616321449683622 + TINY, 1 / TINY], 4),
    ("erfinv", mpmath.erfinv, [TINY, between(-1, 1), NEAR_ONE], 4),
    ("expit", lambda x: 1 / (1 + mpmath.exp(-x)), [between(-80, 40)], 4),
    ("log_expit", lambda x: -mpmath.log1p(mpmath.exp(-x)), [between(-80, 80), -1 / TINY], 4),
    (
        "logit",
        lambda p: mpmath.log(p / (1 - p)),
        [TINY, between(0, 1), 0.5 + TINY / 4, NEAR_ONE],
        4,
    ),
    ("ndtr", mpmath.ncdf, [between(-1, 9)], 4),
    ("ndtr", mpmath.ncdf, [between(-12, -1)], 4 + 12**2),
    ("log_ndtr", log_ndtr, [between(-40, 1), -(TINY**-0.5)], 4),
    ("log_ndtr", log_ndtr, [between(1, 12)], 4 + 12**2),
]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(("name", "exact", "ranges", "ulps"), ACCURACY)
def test_stated_accuracy(name, exact, ranges, ulps, dtype):
    x = np.concatenate(ranges).astype(dtype)
    assert_same(getattr(pa.special, name)(x), exactly(exact, x).astype(dtype), ulps)


def test_accuracy_where_the_bound_is_absolute():
    x, (a, b) = between(-30, 0), 10 ** between(-3, 12, 400).reshape(2, -1)
    assert_same(pa.special.gammaln(x), exactly(gammaln, x), 8, scale=1)
    assert_same(pa.special.digamma(x), exactly(mpmath.digamma, x), 8, scale=1)
    want = exactly(lambda a, b: gammaln(a) + gammaln(b) - gammaln(a + b), a, b)
    assert_same(pa.special.betaln(a, b), want, 64, scale=1)
    y = 1 - 2.0 ** -np.arange(20, 54)
    assert_same(pa.special.erfinv(y), exactly(mpmath.erfinv, y), 4)


EDGES = np.array([0.0, -0.0, 1, -1, 2, -2, 0.5, -0.5, 1e300, np.inf, -np.inf, np.nan])


@pytest.mark.parametrize(
    "name", "gammaln digamma erfinv expit log_expit logit ndtr log_ndtr".split()
)
def test_poles_and_infinities(name):
    function = getattr(pa.special, name)
    for run in (function, pa.jit(function)):
        assert_same(run(EDGES), getattr(scipy.special, name)(EDGES), ulps=16)
    assert_same(function([1, 0]), getattr(scipy.special, name)([1, 0]), ulps=4)


def test_functions_of_two_operands_at_the_edges():
    assert_same(
        pa.special.xlogy(EDGES[:, None], EDGES), scipy.special.xlogy(EDGES[:, None], EDGES), 4
    )
    a, b = np.array([[0.0], [0.5], [3], [np.nan]]), np.array([0.5, 20, np.inf, np.nan])
    want = scipy.special.betaln(a, b)
    # These are the limits, and NaN for NaN. SciPy has other values.
    want[0, 3], want[1:3, 2] = np.nan, -np.inf
    assert_same(pa.special.betaln(a, b), want, 64)


def test_derivatives_where_a_formula_would_fail():
    assert pa.grad(pa.special.xlogy, (0, 1))(0.0, 0.0) == (0, 0)
    assert pa.grad(pa.special.xlogy)(0.0, 2.0) == pytest.approx(np.log(2))
    assert pa.grad(pa.special.log_ndtr)(-1e6) == pytest.approx(1e6 + 1e-6, rel=1e-14)
    assert pa.grad(pa.special.log_ndtr)(50.0) == 0
    assert pa.grad(pa.special.log_expit)(-1000.0) == 1
    x = np.concatenate([TINY, between(-9, 30)])
    slopes = pa.grad(lambda x: pa.special.digamma(x).sum())(x)
    assert_same(slopes, exactly(lambda x: mpmath.psi(1, x), x), 8)


@pytest.mark.parametrize("name", ["softmax", "log_softmax"])
def test_softmax_is_over_all_axes_by_default(name):
    a = sample((3, 5), "float64")
    for axis in [(), (0,), (-1,)]:
        assert_same(getattr(pa.special, name)(a, *axis), getattr(scipy.special, name)(a, *axis), 16)


def test_betaln_at_the_poles():
    a, b = np.meshgrid(*[[-3, -2, -1, 0, 1, 2, 3, 0.25, np.nan]] * 2)
    known = ~np.isnan(a + b)
    got = np.asarray(pa.special.betaln(a, b))
    np.testing.assert_allclose(got[known], scipy.special.betaln(a, b)[known], atol=1e-14)
    assert np.isnan(got[~known]).all()


@pytest.mark.parametrize("name", "erf erfc gammaln digamma expit log_expit ndtr log_ndtr".split())
def test_narrow_integers_compute_in_double_precision(name):
    got = getattr(pa.special, name)(np.int8([1, 5]))
    np.testing.assert_allclose(
        got, getattr(scipy.special, name)([1.0, 5.0]), rtol=1e-13, strict=True
    )
