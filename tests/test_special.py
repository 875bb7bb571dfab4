"""Special functions, against SciPy."""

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
