"""What a program does not reach has no effect on its values, its gradients or its errors."""

import numpy as np
import polyad as pa
import pytest

FAILURES = {
    pa.linalg.LinAlgError: lambda: pa.linalg.cholesky(-pa.eye(2))[0, 0],
    IndexError: lambda: pa.ones(2)[5],
    OverflowError: lambda: (pa.ones((), "uint8") + 300) * 1.0,
}


@pytest.mark.parametrize(("kind", "fail"), FAILURES.items())
def test_known_values_fail_only_in_code_that_runs(kind, fail):
    functions = [
        lambda x: pa.cond(x > 0, fail, lambda: x),
        lambda x: pa.cond(x <= 0, lambda: x, fail),
        lambda x: pa.while_loop(lambda y: y > 0, lambda y: y - fail(), x),
    ]
    for function in functions:
        assert pa.jit(function)(pa.asarray(-2.0)) == -2
        assert pa.jit(pa.grad(function))(-2.0) == pa.grad(pa.jit(function))(-2.0) == 1
        assert pa.vmap(function)(pa.asarray([-1.0, -2.0])).tolist() == [-1, -2]
        with pytest.raises(kind):
            pa.jit(function)(pa.asarray(2.0))
        with pytest.raises(kind):
            pa.vmap(function)(pa.asarray([-1.0, 2.0]))


def no_rounds(w, n):
    return pa.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] + pa.sqrt(w)), (0, w))[1]


def unread_start(w, n):
    start = (0, w, pa.sqrt(w))
    return pa.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] + s[2], s[2]), start)[1]


def overwritten_carry(w, _):
    return pa.scan(lambda c, v: (pa.sqrt(w + v), None), w, pa.arange(2.0))[0]


def unread_last_carry(w, _):
    return pa.scan(lambda c, v: (pa.sqrt(w + v), c), w, pa.asarray([1.0, 0.0]))[1].sum()


def unused_operand(w, n):
    root = pa.sqrt(w)
    return pa.cond(n > 0, lambda: root, lambda: 2 * w)


def unused_in_every_round(w, n):
    root = pa.sqrt(w)
    return pa.scan(
        lambda c, _: (pa.cond(n > 0, lambda: c + root, lambda: c + w), None), w, length=9
    )[0]


def reset_carry(w, _):
    def step(c, v):
        return pa.cond(v > 0, lambda: 3 * w, lambda: pa.sqrt(c)), None

    return pa.scan(step, w, pa.arange(2.0))[0]


@pytest.mark.parametrize(
    ("function", "slope"),
    [
        (no_rounds, 1),
        (unread_start, 1),
        (overwritten_carry, 0.5),
        (unread_last_carry, 1.5),
        (unused_operand, 2),
        (unused_in_every_round, 10),
        (reset_carry, 3),
    ],
)
def test_an_infinite_slope_that_nothing_uses_leaves_no_nan(function, slope):
    for gradient in pa.grad(function), pa.jit(pa.grad(function)), pa.grad(pa.jit(function)):
        assert gradient(pa.asarray(0.0), 0) == slope
        np.testing.assert_allclose(gradient(pa.asarray(2.0), 2), pa.grad(function)(2.0, 2))
