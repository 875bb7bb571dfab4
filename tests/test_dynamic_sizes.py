"""Under `jit`, lengths may be known only when the program runs."""

import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.above_kernels


def grows(x, n):
    def extend(tokens):
        return pa.concat([tokens, pa.tanh(tokens @ tokens[::-1])[None]])

    return pa.while_loop(lambda tokens: tokens.shape[0] < 6 + n, extend, x)


FUNCTIONS = [
    lambda x, n: x[:n] * x[-1],
    lambda x, n: x[n::-2].cumsum(),
    lambda x, n: x[x > 0] ** 2,
    lambda x, n: pa.sort(x[x < 0.5]),
    lambda x, n: pa.outer(x[n:], x[:n]).sum(axis=0),
    lambda x, n: x[n:].reshape(-1, 1) / x[n:].max(),
    lambda x, n: pa.ones(n) * x[pa.arange(n)],
    lambda x, n: pa.cond(n > 2, lambda: x[:2], lambda: x * x),
    lambda x, n: pa.eagerly(pa.diff)(x[: n + 2] ** 2),
    grows,
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_one_program_serves_every_length(function):
    traces = []

    def traced(x, n):
        traces.append(n)
        return function(x, n), pa.grad(lambda x: pa.sin(function(x, n)).sum())(x)

    compiled = pa.jit(traced)
    for n in range(5):
        x = pa.asarray(np.random.default_rng(n).normal(size=6))
        wanted = function(x, n), pa.grad(lambda x, n: pa.sin(function(x, n)).sum())(x, n)
        for got, own in zip(compiled(x, n), wanted, strict=True):
            np.testing.assert_allclose(np.asarray(got), np.asarray(own), 1e-12, 1e-15, strict=True)
    assert len(traces) == 1


def test_lengths_are_checked_when_it_runs():
    add = pa.jit(lambda x, n: x[:n] + x[:3])
    assert add(pa.arange(5), 1).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match=r"\(2,\).*\(3,\)|\(3,\).*\(2,\)"):
        add(pa.arange(5), 2)


def test_a_function_that_needs_the_length_says_so():
    with pytest.raises(pa.TraceError, match="eagerly"):
        pa.jit(lambda x: pa.median(x[x > 0]))(pa.ones(3))
