"""Rules for bins, histograms of several axes and `digitize`, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, sample, with_gaps

pytestmark = pytest.mark.above_kernels


@pytest.mark.parametrize("rule", "auto doane fd rice scott sqrt stone sturges".split())
def test_rules(rule):
    for dtype, length in itertools.product(["int16", "float64"], [0, 1, 2, 3, 100, 999]):
        a = sample(length, dtype) ** 3
        agree("histogram", a, rule)
        agree("histogram_bin_edges", a, rule, (-20, 300))
    agree("histogram", np.ones(5), rule)
    agree("histogram", 3, rule)
    agree("histogram", np.arange(5), rule, weights=np.ones(5))


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64"])
def test_many_bins_put_each_edge_in_its_own(dtype):
    edges = np.histogram_bin_edges(np.zeros(0, dtype), 5000, (-3, 7))
    a = np.concatenate([edges, np.nextafter(edges, -9), np.nextafter(edges, 9)]).astype(dtype)
    weights = np.ones(a.size, int)
    agree("histogram", a, 5000)
    agree("histogram", a, 5000, weights=weights)
    if a.dtype.kind == "f":
        a[100:103] = np.nan, np.inf, -np.inf
    agree("histogram", a, 5000, (-3, 7))
    agree("histogram", a, 5000, (-3, 7), weights=weights)


def test_the_edges_are_as_precise_as_a_typed_range():
    a = np.array([1, 1.5], "float32")
    for ends in [np.array([1 + 1e-12, 2]), (1 + 1e-12, 2), (0, a[1]), (np.int64(0), 2), (0, 1, 2)]:
        agree("histogram", a, 3, ends)
        agree("histogramdd", a, 3, [ends])
    histogram = pa.jit(lambda x, y: pa.histogram(x, 2, (0, y.max()))[0])
    assert histogram(pa.asarray(a), pa.arange(4.0)).tolist() == [1, 1]


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("bins", [1, 10, np.array([-5, 0, 2])])
def test_complex_values_are_ordered_by_their_real_parts_first(bins):
    agree("histogram", sample(200, "complex128"), bins, ulps=4, scale=9)


def test_a_long_array_is_counted_in_blocks():
    a = sample(600_001)
    agree("histogram", a, np.array([-3, 0, 0, 5]))
    agree("histogram", a, 7, weights=sample(600_001, "int64"))


def test_odd_bins():
    for bins in [2.5, -1, "best", np.ones((2, 2)), np.array(3), np.array([-100, 100], "int8")]:
        agree("histogram", sample(20), bins)
    density, _ = pa.histogram([0], np.array([-100, 100], "int8"), density=True)
    assert density.tolist() == [1 / 200]


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_several_axes(dtype):
    points, edges = sample((200, 3), dtype), np.array([-5, 0, 1, 9])
    for options in [
        {},
        {"bins": (2, 3, 4), "density": True},
        {"bins": [edges, 2, edges], "weights": sample(200)},
        {"bins": 3, "range": [(0, 4), None, (-9, 9)]},
        {"bins": (2, 3)},
        {"range": [(0, 1)]},
    ]:
        agree_in_every_layout("histogramdd", points, **options, ulps=16, scale=9)
        agree("histogramdd", list(points.T), **options, ulps=16, scale=9)
    agree("histogramdd", points[:, 0])
    x, y = points[:, 0], sample(200)
    for bins in [4, (2, 5), edges, [edges, 3]]:
        agree("histogram2d", x, y, bins, ulps=1)
        agree("histogram2d", x, y, bins, [(0, 5), (-3, 3)], True, abs(y), ulps=16)
    agree("histogram2d", x, y[1:])


def test_too_many_bins_are_an_error():
    for bins in [10**15, 10**30]:
        with pytest.raises((MemoryError, ValueError)):
            pa.histogram([1.0, 2.0], bins)
    with pytest.raises((MemoryError, ValueError)):
        pa.histogramdd(pa.ones((1, 9)), 1000)


@pytest.mark.parametrize("right", [False, True])
def test_digitize(right):
    rising = np.array([-4, 0, 0, 3])
    for dtype, edges in itertools.product(["int8", "float32"], [rising, rising[::-1], rising[:0]]):
        a = with_gaps(np.round(sample((4, 9), dtype)))
        agree_in_every_layout("digitize", a, edges, right)
        compiled = pa.jit(lambda a, edges: pa.digitize(a, edges, right))
        assert_same(compiled(pa.asarray(a), pa.asarray(edges)), np.digitize(a, edges, right))
    for edges in [np.array([0, 2, 1]), np.ones((2, 2)), np.array([1j])]:
        agree("digitize", a, edges, right)


def test_a_compiled_histogram_finds_its_range():
    histogram = pa.jit(lambda x: pa.histogram(x, 5))
    for a in [sample(40), sample(40, seed=1), np.ones(40)]:
        assert_same(histogram(pa.asarray(a)), np.histogram(a, 5), ulps=4, scale=9)
    with pytest.raises(ValueError, match="finite"):
        histogram(pa.full(40, pa.nan))
    with pytest.raises(pa.TraceError, match="number of bins"):
        pa.jit(lambda x: pa.histogram(x, "auto"))(pa.ones(4))
