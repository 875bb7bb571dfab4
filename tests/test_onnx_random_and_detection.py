"""ONNX's random operators by their distributions, and its detection operators by onnxruntime."""

import numpy as np
import polyad as pa
import pytest
import scipy.stats
from onnx_models import model, run_in_onnxruntime

pytestmark = pytest.mark.above_kernels

RNG = np.random.default_rng(0)


def drawing(node, dtype="float"):
    graph = pa.Graph.load(model(f"g (float[n, m] x) => ({dtype}[a, b] y) {{ y = {node} }}"))
    return lambda x: graph.run({"x": x}, ["y"])["y"]


@pytest.mark.parametrize(
    ("node", "distribution"),
    [
        ("RandomNormal <seed=1.0, shape=[50,90], mean=2.0, scale=3.0> ()", scipy.stats.norm(2, 3)),
        ("RandomNormalLike <seed=2.0> (x)", scipy.stats.norm()),
        (
            "RandomUniform <seed=3.0, shape=[50,90], low=2.0, high=5.0> ()",
            scipy.stats.uniform(2, 3),
        ),
        ("RandomUniformLike <seed=4.0> (x)", scipy.stats.uniform()),
    ],
)
def test_each_run_goes_on_with_the_stream(node, distribution):
    x, plain, compiled = pa.zeros((50, 90), "float32"), drawing(node), pa.jit(drawing(node))
    runs = np.array([plain(x) for _ in range(3)])
    assert runs.dtype == np.float32 and runs.shape[1:] == x.shape and (runs[0] != runs[1]).any()
    assert scipy.stats.kstest(runs.ravel(), distribution.cdf).pvalue > 1e-3
    np.testing.assert_allclose(np.stack([compiled(x) for _ in range(3)]), runs, atol=1e-6)


def test_without_a_seed_two_models_differ():
    x = pa.zeros((100, 100), "float32")
    first, second = (drawing("RandomUniformLike <dtype=10> (x)", "float16")(x) for _ in "ab")
    assert (first != second).any() and first.dtype == "float16" and 0.99 < first.max() < 1


def test_chances():
    chances = np.float32([[0, 0.1, 0.3, 0.6], [1, 0, 0, 0]])
    flips = np.asarray(drawing("Bernoulli <seed=1.0> (x)")(np.tile(chances, (5000, 1))))
    np.testing.assert_allclose(flips.reshape(-1, 2, 4).mean(0), chances, atol=0.03)
    picks = drawing("Multinomial <seed=1.0, sample_size=5000> (x)", "int32")(np.log(chances) + 3)
    shares = (np.asarray(picks)[..., None] == range(4)).mean(1)
    np.testing.assert_allclose(shares, chances, atol=0.03)
    assert not shares[chances == 0].any()


def test_dropout_in_training():
    text = """g (float[9000] x, float r, bool t) => (float[9000] y, bool[9000] m) {
        y, m = Dropout <seed=0> (x, r, t) }"""
    graph, feeds = pa.Graph.load(model(text)), {"x": RNG.random(9000, "f4"), "r": np.float32(0.25)}
    y, mask = map(np.asarray, graph.run(feeds | {"t": True}).values())
    np.testing.assert_allclose(y, feeds["x"] * mask / 0.75, rtol=1e-6)
    assert mask.mean() == pytest.approx(0.75, abs=0.02)
    assert np.array_equal(graph.run(feeds | {"t": False})["y"], feeds["x"])


@pytest.mark.parametrize("is_centred", [0, 1])
@pytest.mark.parametrize("limits", ["", ", most", ", most, overlap", ", most, overlap, least"])
def test_suppression(is_centred, limits):
    data = model(f"""g (float[2, 60, 4] b, float[2, 3, 60] s) => (int64[n, 3] y)
        <int64[1] most = {{9}}, float[1] overlap = {{0.2}}, float[1] least = {{0.75}}> {{
        y = NonMaxSuppression <center_point_box={is_centred}> (b, s{limits}) }}""")
    feeds = {"b": RNG.random((2, 60, 4), "f4"), "s": RNG.random((2, 3, 60), "f4").round(1)}
    got = np.asarray(pa.Graph.load(data).run(feeds)["y"])
    np.testing.assert_array_equal(got, run_in_onnxruntime(data, feeds)["y"], strict=True)


@pytest.mark.parametrize("ratio", [0, 2])
@pytest.mark.parametrize("mode", ["avg", "max"])
@pytest.mark.parametrize("corners", ["half_pixel", "output_half_pixel"])
def test_aligning_regions(corners, mode, ratio):
    data = model(f"""g (float[2, 3, 9, 11] x, float[n, 4] r, int64[n] i) => (float[n, 3, 2, 3] y) {{
        y = RoiAlign <coordinate_transformation_mode="{corners}", mode="{mode}", spatial_scale=0.5,
            sampling_ratio={ratio}, output_height=2, output_width=3> (x, r, i) }}""")
    regions = np.sort(RNG.uniform(-6, 28, (30, 2, 2)), 1).reshape(30, 4).astype("f4")
    regions[0] = 4
    feeds = {"x": RNG.standard_normal((2, 3, 9, 11), "f4"), "r": regions, "i": np.arange(30) % 2}
    graph, want = pa.Graph.load(data), run_in_onnxruntime(data, feeds)["y"]
    np.testing.assert_allclose(graph.run(feeds)["y"], want, atol=2e-5)
    assert graph.run(feeds | {"r": regions[:0], "i": feeds["i"][:0]})["y"].shape == (0, 3, 2, 3)
