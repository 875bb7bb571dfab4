"""Derivatives pass through a scripted function's loops and writes."""

import math

import numpy as np
import polyad as pa
import pytest
import random_loops
from test_script import assert_alike, cubed, floats, substitute

pytestmark = pytest.mark.above_kernels


def test_gradients_of_random_loops():
    for seed in range(30):
        random_loops.check_gradient(seed)


def solved(lower, b):
    x = np.zeros_like(b)
    substitute(lower, x, b)
    while x @ x > 1:
        x /= 2
    return x[x > 0].sum()


def test_transforms_compose_with_it():
    lower, bs = np.tril(floats(5, 5)) + np.eye(5), floats(3, 5) * 4
    scripted, step = pa.script(solved), floats(5, seed=1) * 1e-6
    slopes = [(solved(lower, b + step) - solved(lower, b - step)) / 2 for b in bs]
    slope = pa.grad(scripted, 1)
    for gradient in (slope, pa.jit(slope)):
        np.testing.assert_allclose([gradient(lower, b) @ step for b in bs], slopes, 1e-5)
    np.testing.assert_allclose(pa.vmap(slope, (None, 0))(lower, bs) @ step, slopes, 1e-5)
    assert_alike(pa.vmap(scripted, (None, 0))(lower, bs), np.array([solved(lower, b) for b in bs]))
    assert pa.grad(pa.grad(cubed))(2.0) == 12


def test_a_gradient_leaves_the_arguments_alone():
    def running_product(x):
        for i in range(1, len(x)):
            x[i] *= x[i - 1]
        return x[-1]

    x = pa.asarray([2.0, 3.0, 5.0])
    assert pa.grad(pa.script(running_product))(x).tolist() == [15, 10, 6]
    assert x.tolist() == [2, 3, 5]


def reads_neighbours(x):
    for i in range(1, len(x)):
        x[i] = math.tanh(x[i] * x[i - 1])
    return x.sum()


def reads_all(x):
    for i in range(1, len(x)):
        x[i] = math.tanh(x[:i] @ x[-i:] + x @ x) / 100
    return x.sum()


@pytest.mark.parametrize("function", [reads_neighbours, reads_all])
def test_derivatives_through_writes_agree_with_differences(function):
    x, step = floats(40) / 5, floats(40, seed=1) * 1e-6
    slope = pa.grad(pa.script(function))
    np.testing.assert_allclose(slope(x) @ step, (function(x + step) - function(x - step)) / 2, 1e-5)
    curvature = pa.jvp(slope, (x,), (step,))[1]
    np.testing.assert_allclose(curvature, (slope(x + step) - slope(x - step)) / 2, 1e-4, 1e-14)


@pytest.mark.parametrize("function", [reads_neighbours, reads_all])
def test_a_gradient_keeps_elements_and_not_whole_arrays(function):
    x = pa.asarray(floats(5000))
    pa.memory.set_limit(pa.memory.stats().live_bytes + 100 * x.nbytes)
    try:
        assert pa.grad(pa.script(function))(x).shape == x.shape
    finally:
        pa.memory.set_limit(None)
