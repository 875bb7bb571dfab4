"""Differences, integrals, interpolation and windows, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
import scipy.special
from oracle import agree, agree_in_every_layout, assert_same, sample

pytestmark = pytest.mark.above_kernels

CLOSE = {"ulps": 32, "scale": 50}
UNEVEN = np.array([0, 0.5, 2, 2.75, 5])


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float64", "complex128"])
def test_gradient(dtype):
    a = sample((4, 5), dtype)
    for order in [1, 2]:
        for spacing in [(), (0.5,), (2, UNEVEN), (np.arange(4, 0, -1, dtype="uint8"), 3)]:
            agree_in_every_layout("gradient", a, *spacing, edge_order=order, **CLOSE)
        agree("gradient", a.T, UNEVEN, axis=0, edge_order=order, **CLOSE)
        agree("gradient", a[:2], axis=(1, 0), edge_order=order, **CLOSE)
    for spacing in [(UNEVEN,), (1, 1, 1), (UNEVEN, UNEVEN)]:
        agree("gradient", a, *spacing)


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_trapezoid(dtype):
    a = sample((5, 5), dtype)
    for axis, options in itertools.product(
        [0, -1],
        [{}, {"dx": 0.25}, {"dx": 2}, {"x": UNEVEN}, {"x": sample((5, 5))}, {"x": a[0, 2:]}],
    ):
        agree_in_every_layout("trapezoid", a, axis=axis, **options, **CLOSE)
    agree("trapezoid", a[0, :0])


def test_differences():
    for dtype in ["bool", "uint8", "int16", "float32"]:
        a = sample((2, 3), dtype)
        agree("diff", a, prepend=0)
        for ends in [(), (a[0],), (None, a), (7, -1), (0.5,)]:
            agree_in_every_layout("ediff1d", a, *ends)
    x = pa.ones(3)
    assert pa.diff(x, 0) is x


def test_interp():
    for dtype, length in itertools.product(["int8", "float32", "complex64"], [1, 2, 5]):
        knots, values = UNEVEN[:length], sample(length, dtype)
        for x in [sample((3, 8)), np.array([2.5]), UNEVEN, 1]:
            for options in [{}, {"left": -1, "right": 7.5}, {"period": -3.5}]:
                agree("interp", x, knots, values, **options, **CLOSE)
    special = [0, 1, np.inf, -np.inf, np.nan]
    for ends in itertools.product(special, repeat=2):
        agree("interp", np.array([*special, 0.5]), np.array([0, 1]), np.array(ends))
    agree("interp", np.arange(-1, 4, 0.5), np.array([0, 0, 1, 1, 2, 2]), np.arange(6))
    for knots, values in [([], []), ([1], [1, 2]), ([[1]], [[1]]), ([1j], [1])]:
        agree("interp", 0, np.array(knots), np.array(values))


def test_unwrap():
    for dtype, axis in itertools.product(["int32", "float32", "float64"], [0, -1]):
        a = sample((6, 9), dtype)
        for options in [{}, {"period": 4}, {"period": 5}, {"period": 3.0}, {"discont": 7}]:
            agree_in_every_layout("unwrap", a, axis=axis, **options, **CLOSE)
    for a in [np.zeros(0), np.ones(1), np.array([0, np.pi, 0, 3 * np.pi])]:
        agree("unwrap", a)


@pytest.mark.parametrize("length", [-1, 0, 1, 2, 7, 64.0])
def test_windows(length):
    for name in ["bartlett", "blackman", "hamming", "hanning"]:
        agree(name, length, ulps=2, scale=1)
        window = getattr(pa, name)(length)
        assert pa.array_equal(window, window[::-1])
    for beta in [0, 8.6, 30]:
        agree("kaiser", length, beta, ulps=64, scale=1)


def test_i0_and_sinc():
    for name, dtype in itertools.product(["i0", "sinc"], ["bool", "int8", "float32", "complex128"]):
        agree_in_every_layout(name, sample((4, 9), dtype), ulps=16, scale=1)
    x = np.concatenate([np.linspace(-40, 40, 4001), [1e-300, 300, 700, np.nan]])
    assert_same(pa.i0(x), scipy.special.i0(x), ulps=16)
    assert_same(pa.jit(pa.sinc)(pa.asarray(x / 100)), np.sinc(x / 100), ulps=4, scale=1)


def test_derivatives_at_zero():
    zero = pa.asarray(0.0)
    for function, curvature in [(pa.sinc, -(np.pi**2) / 3), (pa.i0, 0.5)]:
        assert pa.grad(function)(zero) == 0
        assert pa.grad(pa.grad(function))(zero) == pytest.approx(curvature)
    x = np.array([-25, 3, 20, 400.0])
    assert_same(pa.grad(lambda x: pa.i0(x).sum())(pa.asarray(x)), scipy.special.i1(x), ulps=64)
