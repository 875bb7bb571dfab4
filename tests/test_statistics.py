"""Medians, quantiles and histograms, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import INTEGERS, LENGTHS, REAL, agree, agree_in_every_layout, sample, with_gaps

METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
weibull linear median_unbiased normal_unbiased lower higher midpoint nearest""".split()


@pytest.mark.parametrize("name", ["median", "nanmedian"])
def test_median(name):
    for dtype, axis in itertools.product(REAL, [None, 0, 1, (0, 2), -1]):
        a = with_gaps(sample((4, 5, 6), dtype), 0.03)
        agree_in_every_layout(name, a, axis=axis, ulps=1)
        agree(name, a, axis=axis, keepdims=True, ulps=1)
    for length in LENGTHS:
        agree(name, sample(length, "float32"))
    agree(name, np.array([[np.inf, np.inf], [-np.inf, 1], [np.nan, np.nan]]), axis=1)


@pytest.mark.parametrize("method", METHODS)
def test_quantile_methods(method):
    q = np.array([0, 0.1, 0.25, 1 / 3, 0.5, 0.625, 0.75, 0.99, 1])

    def quantiles(library, name, a):
        function = getattr(library, name)
        result = function(a, q, axis=1, method=method)
        if library is np:
            # It takes the gap between two float32 values in float32, even for a float64 result.
            return function(a.astype(result.dtype), q, axis=1, method=method)
        return result

    for dtype, length in itertools.product(["int16", "float32", "float64"], [1, 2, 4, 9, 1000]):
        a = sample((3, length), dtype, spread=500)
        tolerance = {"ulps": 8, "scale": 500}
        agree(quantiles, "quantile", a, **tolerance)
        agree("quantile", a, 0.3, method=method, **tolerance)
        agree(quantiles, "nanquantile", with_gaps(a, 0.1 * (length > 2)), **tolerance)


def test_quantile_shapes_and_refusals():
    a = with_gaps(sample((3, 4, 5)), 0.05)
    for name, axis, keepdims in itertools.product(
        ["quantile", "nanquantile"], [None, 1, (0, 2)], [False, True]
    ):
        for q in [0.4, [0.2, 0.9]]:
            agree_in_every_layout(name, a, q, axis=axis, keepdims=keepdims, ulps=8, scale=9)
    for q in [-0.1, 1.5, np.nan]:
        agree("quantile", a, q)
    agree("quantile", a, 0.5, method="best")


def test_bincount():
    for dtype in ["bool", *INTEGERS]:
        a = abs(sample(200, dtype))
        agree_in_every_layout("bincount", a)
        agree("bincount", a, sample(200, "float32"), minlength=15, ulps=8, scale=50)
    for length in LENGTHS:
        agree("bincount", abs(sample(length, "int32", spread=300)))
    for bad in [np.array([1, -1]), np.array([0.5]), np.ones((2, 2), int)]:
        agree("bincount", bad)


def test_histogram():
    for dtype in REAL[1:]:
        a = sample((20, 30), dtype)
        for bins in [1, 10, 37, np.array([-5, 0, 0.5, 3, 9])]:
            if dtype != "float16":
                agree_in_every_layout("histogram", a, bins)
        agree("histogram", a, 4, range=(0, 8))
        agree("histogram", a, 4, range=(0, 8), density=True, ulps=4)
        agree("histogram", a, 4, range=(0, 8), weights=sample((20, 30)), ulps=16, scale=100)


def test_histogram_edges_and_refusals():
    agree("histogram", np.linspace(0, 1, 101), 100)
    agree("histogram", sample(300_007), 1000)
    for a in [np.zeros(0), np.full(4, 2.0), np.array([1, np.nan]), np.array([0, np.inf])]:
        agree("histogram", a)
        agree("histogram", a, range=(0, 3))
    for options in [{"bins": 0}, {"bins": np.array([2, 1])}, {"range": (2, 1)}]:
        agree("histogram", np.ones(3), **options)


@pytest.mark.parametrize("call", [
    pa.nan_to_num, pa.special.logsumexp, pa.linalg.vector_norm, pa.linalg.matrix_norm,
    pa.linalg.norm, pa.average_n, lambda x, **out: pa.isclose(x, 2, **out),
    lambda x, **out: pa.linalg.norm(x, 1, (1, 0), True, **out),
])  # fmt: skip
def test_out(call):
    x = pa.asarray([[1.0, 2.0], [3.0, 4.0]])
    want = call(x)
    out = pa.zeros_like(want)
    assert call(x, out=out) is out and pa.array_equal(out, want)


def test_an_unknown_rule_for_bins_is_refused_by_name():
    with pytest.raises(ValueError, match=r"no rule .best. for choosing bins.*auto"):
        pa.histogram([1, 2], "best")
