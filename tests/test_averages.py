"""Weighted averages and quantiles, percentiles and covariance, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, sample, with_gaps

pytestmark = pytest.mark.above_kernels

CLOSE = {"ulps": 64, "scale": 50}


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "float64", "complex128"])
def test_average(dtype):
    a = sample((3, 4, 5), dtype)
    for axis, shape in [(None, a.shape), (1, a.shape), (1, (4,)), ((2, 0), (5, 3)), (-1, (5,))]:
        for weights in [None, abs(sample(shape, "int16")) + 1, abs(sample(shape, "float32"))]:
            agree_in_every_layout("average", a, axis, weights, **CLOSE)
            agree("average", a, axis, weights, True, keepdims=True, **CLOSE)
    for axis in [None, 0, (1, 1), 3]:
        agree("average", a, axis, np.ones(4))


def test_weights_that_add_up_to_zero():
    with pytest.raises(ZeroDivisionError, match="average: the weights add up to zero"):
        pa.average([[1, 2], [3, 4]], 1, [[1, 1], [1, -1]])


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex64"])
def test_cov_and_corrcoef(dtype):
    shapes = [(6,), (1, 6), (6, 1), (3, 6)]
    for name, shape, rowvar in itertools.product(["cov", "corrcoef"], shapes, [1, 0]):
        a = sample(shape, dtype)
        if a.ndim == 1 or a.shape[rowvar] > 1:
            agree(name, a, rowvar=rowvar, **CLOSE)
            agree(name, a, sample(shape, seed=1), rowvar, **CLOSE)
    a, counts, weights = sample((3, 6), dtype), np.arange(6), abs(sample(6))
    for fweights, aweights, options in itertools.product(
        [None, counts], [None, weights], [{}, {"bias": True}, {"ddof": 2}]
    ):
        agree("cov", a, fweights=fweights, aweights=aweights, **options, **CLOSE)
    agree_in_every_layout("cov", a, dtype="complex64", **CLOSE)


def test_cov_refusals():
    a = sample((3, 6))
    for options in [{"ddof": 0.5}, {"fweights": np.full(6, 0.5)}, {"aweights": -np.ones(6)}]:
        agree("cov", a, **options)
    agree("cov", a, a[:, :5])
    agree("cov", a[None])
    with pytest.raises(RuntimeError, match=r"cov.*\(5,\) for 6 observations"):
        pa.cov(a, fweights=np.ones(5))


@pytest.mark.parametrize("name", ["percentile", "nanpercentile"])
def test_percentile(name):
    for dtype, q in itertools.product(["int16", "float64"], [0, 30, 99.5, [[5, 50], [100, 1]]]):
        a = with_gaps(sample((4, 30), dtype), 0.02)
        agree_in_every_layout(name, a, q, 1, **CLOSE)
        agree(name, a, q, None, None, False, "nearest", True)
    agree(name, sample(9, "float32"), 30, **CLOSE)
    for q in [-1, 100.5, np.nan]:
        agree(name, a, q)


def test_the_dtype_of_a_quantile_follows_that_of_q():
    for dtype, q in itertools.product(
        ["int16", "float32"], [1, 1.0, np.array([0, 1]), np.float64(0.5), np.float32(0.5)]
    ):
        agree("quantile", sample(7, dtype), q)


@pytest.mark.parametrize("name", ["quantile", "nanquantile"])
def test_weighted_quantiles(name):
    q, options = np.array([0, 0.2, 0.5, 0.75, 1]), {"method": "inverted_cdf"}
    for dtype, axis in itertools.product(["int16", "float64"], [None, 0, 1]):
        a = with_gaps(sample((13, 20), dtype), 0.02)
        weights = abs(sample(a.shape, "int8", spread=3))
        agree_in_every_layout(name, a, q, axis, weights=weights, **options)
    a = sample((3, 5))
    agree(name, a[0], np.float32(0.4), weights=np.ones(5), **options)
    for weights in [np.zeros(5), np.array([1, 1, 1, 1, -1]), np.full(5, np.inf), np.ones(4)]:
        agree(name, a[0], 0.5, 0, weights=weights, **options)
    agree(name, a, 0.5, weights=np.ones((3, 5)))
    along = np.arange(5)
    assert_same(
        getattr(pa, name)(a, q, 1, weights=along, **options),
        np.quantile(np.repeat(a, along, 1), q, 1, **options),
    )


def test_overwrite_input_leaves_the_input():
    x = pa.asarray([[3.0, 1.0, 2.0]])
    assert pa.median(x, 1, None, True, True).tolist() == [[2]]
    assert pa.percentile(x, 50, overwrite_input=True) == 2
    assert x.tolist() == [[3, 1, 2]]


def test_a_traced_q_is_checked_when_it_is_known():
    quantile = pa.jit(pa.quantile)
    assert quantile(pa.arange(5.0), pa.asarray([0.25])).tolist() == [1]
    with pytest.raises(ValueError, match="within 0 to 1"):
        quantile(pa.arange(5.0), pa.asarray([25.0]))
