"""`checkpoint` gives the same derivatives, in less memory."""

import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.above_kernels

WAYS = [pa.grad, lambda f: pa.jit(pa.grad(f)), lambda f: pa.grad(pa.jit(f))]


def block(x, w):
    for _ in range(8):
        x = pa.tanh(x @ w)
    return x


def unrolled(layer, x, w):
    for _ in range(8):
        x = layer(x, w)
    return x.sum()


def scanned(layer, x, w):
    return pa.scan(lambda x, _: (layer(x, w), None), x, pa.arange(8))[0].sum()


@pytest.mark.parametrize("network", [unrolled, scanned])
@pytest.mark.parametrize("way", WAYS)
def test_it_saves_memory(way, network):
    rng = pa.random.default_rng(0)
    x, w = rng.standard_normal((4096, 16)), rng.standard_normal((16, 16)) / 4
    slopes, peaks = [], []
    for layer in (block, pa.checkpoint(block)):
        slope = way(lambda w, x, layer=layer: network(layer, x, w))
        with pa.memory.workspace() as used:
            slopes.append(slope(w, x))
        peaks.append(used.peak_bytes / x.nbytes)
    np.testing.assert_allclose(*slopes, rtol=1e-9)
    assert peaks[0] > 60 and peaks[1] < 30, peaks


@pytest.mark.parametrize("way", WAYS)
def test_dropout_is_not_drawn_again(way):
    rng, twin = pa.random.default_rng(1), np.random.default_rng(1)
    layer = pa.checkpoint(lambda x, rate: pa.sin(x) * (rng.random(x.shape) > rate))
    slope, x = way(lambda x: layer(x, 0.5).sum()), np.linspace(0, 1, 20)
    for _ in range(3):
        np.testing.assert_allclose(slope(x), np.cos(x) * (twin.random(20) > 0.5))


def test_static_arguments_keywords_and_integers():
    def power(x, count, *, picks):
        return {"y": x[picks] ** count if count > 1 else x, "picks": picks}

    layer = pa.checkpoint(power, static_argnums=1)
    slope = pa.grad(lambda x: layer(x, 3, picks=pa.asarray([1, 1]))["y"].sum())
    assert slope(pa.asarray([5.0, 2.0])).tolist() == [0, 24]


def test_draws_in_an_inner_loop_are_refused():
    rng = pa.random.default_rng(0)
    layer = pa.checkpoint(lambda x: pa.scan(lambda s, y: (s + y * rng.random(), None), 0.0, x)[0])
    with pytest.raises(pa.TraceError, match="around the loop's body"):
        pa.grad(layer)(pa.ones(3))
