"""Derivatives where the textbook formula underflows, cancels or stalls."""

import itertools

import numpy as np
import polyad as pa
import pytest


def eagerly(function):
    return function


both_ways = pytest.mark.parametrize("run", [eagerly, pa.jit])


def differences(a, order):
    """The determinant is linear in each element, so unit steps give its derivatives."""
    if order == 0:
        return np.linalg.det(a)
    steps = np.eye(a.size).reshape(-1, *a.shape)
    slopes = [differences(a + step, order - 1) - differences(a, order - 1) for step in steps]
    return np.reshape(slopes, a.shape * order)


RANKS = [np.arange(1.0, 10).reshape(3, 3), np.ones((3, 3)), np.zeros((2, 2)), np.zeros((1, 1))]
RANKS += [np.eye(3), np.diag([2.0, 2, 0]), np.diag([1, 1, 1e-9]) + 1, np.outer([1.0, 2], [3, 4])]


@both_ways
@pytest.mark.parametrize("a", RANKS)
def test_the_hessian_of_det_at_any_rank(run, a):
    np.testing.assert_allclose(run(pa.hessian(pa.linalg.det))(a), differences(a, 2), atol=1e-9)


def test_the_third_derivative_of_det():
    for a in RANKS:
        got = pa.jacobian(pa.hessian(pa.linalg.det))(a)
        np.testing.assert_allclose(got, differences(a, 3), atol=1e-8)


def test_the_second_derivative_of_a_singular_complex_determinant():
    a, direction = (
        np.outer([1, 2j, 3], [1j, 1, 2]) + np.diag([1, 0, 0]),
        np.arange(9).reshape(3, 3) * (1 + 2j),
    )
    got = pa.jvp(pa.grad(lambda a: pa.linalg.det(a).real), (a,), (direction,))[1]
    np.testing.assert_allclose(got, np.tensordot(differences(a, 2), direction), atol=1e-9)


@both_ways
@pytest.mark.parametrize("order", [2, 3, 1.5, 0.5, -1])
def test_the_gradient_of_a_norm_is_the_same_at_any_scale(run, order):
    x = np.array([3.0, -4.0])
    want = np.sign(x) * (abs(x) / np.linalg.norm(x, order)) ** (order - 1)
    rows = np.float32([[1], [1e-25], [1e25], [0]]) * x.astype("float32")
    for total in (
        lambda rows: pa.linalg.vector_norm(rows, axis=1, ord=order).sum(),
        lambda rows: pa.vmap(lambda row: pa.linalg.norm(row, order))(rows).sum(),
    ):
        np.testing.assert_allclose(run(pa.grad(total))(rows), [want, want, want, [0, 0]], 1e-5)


def test_the_hessian_of_a_norm():
    x = np.array([3.0, 0.0, -4.0])
    np.testing.assert_allclose(
        pa.hessian(pa.linalg.norm)(x), np.eye(3) / 5 - np.outer(x, x) / 125, atol=1e-15
    )


def total(x):
    return x.astype("float32").sum()


@both_ways
@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_sums_of_16_bit_cotangents_do_not_stall(run, dtype):
    count = 4096 if dtype == "float16" else 512
    uses = [
        lambda w: total(w[np.zeros(count, int)]),
        lambda w: total(pa.cumsum(pa.concat([w, pa.zeros(count - 1, dtype)]))),
        lambda w: total(pa.scan(lambda c, v: (c, w * v), None, pa.ones(count, dtype))[1]),
        lambda w: total(pa.scan(lambda c, i: (c, w[i]), None, pa.zeros(count, int))[1]),
    ]
    for use in uses:
        slope = run(pa.grad(use))(pa.ones(1, dtype))
        assert (slope.dtype, slope.tolist()) == (pa.result_type(dtype), [count])


@both_ways
def test_variance_and_its_gradient_far_from_zero(run):
    x = (1e4 + 1e-3 * np.random.default_rng(0).normal(size=(2, 999))).astype("float32")
    wide = x.astype("float64")
    np.testing.assert_allclose(run(lambda x: x.var(-1))(pa.asarray(x)), wide.var(-1), 1e-5)
    slope = run(pa.grad(lambda x: x.var(-1).sum()))(x)
    np.testing.assert_allclose(slope, 2 * (wide - wide.mean(-1, keepdims=True)) / 999, 1e-4)


def scaled(factor, y):
    """`factor * y` by a rule that captures `factor`, and claims ten times the slope."""
    function = pa.custom_vjp(lambda y: factor * y)
    function.defvjp(lambda y: (factor * y, None), lambda _, g: (10 * factor * g,))
    return function(y)


@both_ways
def test_a_custom_rule_may_capture_mapped_values(run):
    factors = pa.asarray([1.0, 2.0])
    for axis, y, want in (0, pa.ones(2), [10, 20]), (None, pa.ones(()), 30):
        mapped = pa.vmap(scaled, (0, axis))
        assert run(mapped)(factors, y).tolist() == [1, 2]
        assert run(pa.grad(lambda y, f=mapped: f(factors, y).sum()))(y).tolist() == want
    assert run(pa.vmap(pa.grad(scaled, 1), (0, None)))(factors, 1.0).tolist() == [10, 20]


@pytest.mark.parametrize("length", [1, 2, 4, 5, 40])
def test_a_compiled_sum_of_negative_zeros_is_positive(length):
    x = np.full((3, length), -0.0)
    functions = [
        lambda x: x.sum(),
        lambda x: x.sum(-1),
        lambda x: x.mean(0),
        lambda x: x @ abs(x).T,
    ]
    for function, then in itertools.product(functions, [lambda y: y, lambda y: y * 2]):
        got = pa.jit(lambda x, f=function, g=then: g(f(x * 3)))(x)
        assert np.signbit(np.asarray(got)).tolist() == np.signbit(function(x)).tolist()


@both_ways
@pytest.mark.parametrize("x", [np.float32([3e-30, 4e-30]), np.array([3e200, 4e200])])
def test_the_gradient_of_std_is_the_same_at_any_scale(run, x):
    np.testing.assert_allclose(run(pa.grad(pa.std))(x), [-0.5, 0.5], 1e-6)
