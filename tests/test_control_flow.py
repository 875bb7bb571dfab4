"""Branches and loops: eager and compiled alike, and as JAX has them where it can."""

import signal
import threading

import jax
import jax.numpy as jnp
import numpy as np
import polyad as pa
import pytest
from checker import assert_same, check_all

pytestmark = pytest.mark.above_kernels

jax.config.update("jax_enable_x64", True)


def normal(*shapes, seed=0):
    random = np.random.default_rng(seed)
    return [np.asarray(random.standard_normal(shape)) for shape in shapes]


def lstm(xp, flow, weights, bias, xs, reverse=False):
    def step(state, x):
        gates = xp.concat([x, state["h"]], axis=-1) @ weights + bias
        i, f, o = (1 / (1 + xp.exp(-gates[:, 3 * n : 3 * n + 3])) for n in range(3))
        c = f * state["c"] + i * xp.tanh(gates[:, 9:])
        h = o * xp.tanh(c)
        return {"c": c, "h": h}, h

    start = {"h": xp.zeros((2, 3)), "c": xp.zeros((2, 3))}
    state, hs = flow.scan(step, start, xs, reverse=reverse)
    return xp.sum(hs * hs * xp.arange(len(xs))[:, None, None]) + xp.sum(state["c"])


def newton(xp, flow, a):
    """The root of x³ + x = a, in as many rounds as it takes."""

    def miss(x):
        return x**3 + x - a

    return flow.while_loop(
        lambda x: xp.max(abs(miss(x))) > 1e-14, lambda x: x - miss(x) / (3 * x * x + 1), a
    )


def nested(xp, flow, w, xs):
    def outer(total, x):
        def inner(h, y):
            h = flow.cond(h + y > 0, lambda: xp.sin(h * w[0] + y), lambda: h * w[1] - xs[0, 0])
            return h, h

        last, hs = flow.scan(inner, total, x)
        return flow.cond(last > 0.3, lambda a: a / 2, lambda a: a + xp.sum(hs * w[2]), last), last

    total, lasts = flow.scan(outer, 0.1, xs)
    return total + xp.sum(lasts**2)


def collatz(x, n):
    """Two loops and a branch, none with a length that is known."""

    def step(state):
        n, y = state
        y = pa.while_loop(lambda y: pa.sum(y * y) > 2, lambda y: y * pa.tanh(x) * 0.8, y)
        return pa.cond(
            n % 2 == 0, lambda: (n // 2, y + x), lambda: (3 * n + 1, pa.sin(y) * x[n % 2])
        )

    return pa.while_loop(lambda state: state[0] != 1, step, (n, x))[1]


LSTM_SHAPES = (7, 12), (12,), (5, 2, 4)


@pytest.mark.parametrize(
    ("function", "shapes"),
    [
        (lstm, LSTM_SHAPES),
        (lambda *args: lstm(*args, reverse=True), LSTM_SHAPES),
        (nested, [(3,), (4, 5)]),
    ],
)
def test_values_and_gradients_match_jax(function, shapes):
    args, every = normal(*shapes), tuple(range(len(shapes)))
    theirs = jax.value_and_grad(lambda *args: function(jnp, jax.lax, *args), every)(*args)
    ours = pa.value_and_grad(lambda *args: function(pa, pa, *args), every)
    assert_same(ours(*args), theirs)
    assert_same(pa.jit(ours)(*args), theirs)
    check_all(lambda *args: function(pa, pa, *args), lambda seed: normal(*shapes, seed=seed))


def test_newtons_iteration_matches_jax_forwards_and_the_implicit_rule_to_second_order():
    a = np.array([0.3, 10.0, -200.0])
    root, rate = jax.jvp(lambda a: newton(jnp, jax.lax, a), (a / 100,), (np.ones(3),))
    for wrap in [lambda f: f, pa.jit]:
        solve = wrap(lambda a: newton(pa, pa, a))
        assert_same(pa.jvp(solve, (a / 100,), (np.ones(3),)), (root, rate))
        assert_same(wrap(pa.grad(lambda a, solve=solve: solve(a).sum()))(a / 100), rate)
        curvature = wrap(pa.vmap(pa.grad(pa.grad(solve))))(a / 100)
        assert_same(curvature, -6 * root / (3 * root**2 + 1) ** 3, 1e-6)


@pytest.mark.parametrize("n", [1, 6, 7])
def test_loops_of_unknown_length_have_every_derivative(n):
    check_all(lambda x: collatz(x, n), lambda seed: normal((2,), seed=seed))


def test_lanes_end_at_their_own_times():
    xs, ns = normal((5, 2))[0], np.array([1, 2, 7, 3, 6])
    want = np.stack([collatz(pa.asarray(x), int(n)) for x, n in zip(xs, ns, strict=True)])
    assert_same(pa.vmap(collatz)(xs, ns), want)
    check_all(lambda xs: pa.vmap(collatz)(xs, ns), lambda seed: normal((5, 2), seed=seed))


def test_a_third_derivative_through_a_compiled_loop():
    def power(x):
        return pa.while_loop(lambda y: y < 100, lambda y: y * x, x)

    assert pa.jit(pa.grad(pa.grad(pa.grad(power))))(3.0) == 5 * 4 * 3 * 9


def test_one_trace_serves_every_length_and_a_scan_is_not_unrolled():
    calls = []

    def count(n):
        return pa.while_loop(lambda i: i < n, lambda i: calls.append(0) or i + 1, pa.asarray(0))

    compiled = pa.jit(count)
    assert [int(compiled(n)) for n in (0, 5, 70_000)] == [0, 5, 70_000]
    assert len(calls) == 1
    text = pa.explain(lambda xs: pa.scan(lambda c, x: (c * x, c), 1.0, xs), pa.ones(100_000))
    assert "100000 iterations" in text
    assert len(text.splitlines()) < 10


@pytest.mark.parametrize(
    "wrap", [lambda f: f, pa.jit, lambda f: lambda *a: pa.vmap(f)(*(x[None] for x in a))[0]]
)
def test_a_branch_that_is_not_taken_has_no_effect(wrap):
    def guarded(x, i):
        root = pa.cond(x[0] > 0, lambda: pa.sqrt(x[0]), lambda: x[0])
        return root + pa.cond(i < 2, lambda: x[i], lambda: 0.0)

    x, i = pa.asarray([-1.0, 2.0]), pa.asarray(5)
    assert_same(pa.value_and_grad(wrap(guarded))(x, i), (np.float64(-1), np.array([1.0, 0.0])))


def test_a_lane_that_does_not_run_cannot_fail_or_spoil_a_gradient():
    table = pa.asarray([1.0, 2.0])

    def function(x, i):
        return pa.cond(x > 0, lambda: pa.sqrt(x) * table[i], lambda: x)

    def total(xs):
        return pa.vmap(function)(xs, pa.asarray([9, 1])).sum()

    assert_same(pa.grad(total)(np.array([-1.0, 4.0])), np.array([1.0, 0.5]))


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit])
def test_plain_numbers_in_a_state_take_the_dtype_of_the_body(wrap):
    def function(xs):
        return pa.scan(lambda c, x: ((c[0] + x, c[1] + 1, 0.5), None), (0, 0, xs[0]), xs)[0]

    xs = np.array([1.5, 2.0], "float32")
    assert_same(wrap(function)(xs), (np.float32(3.5), np.int64(2), np.float32(0.5)))


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit])
def test_no_rounds(wrap):
    def function(x):
        return pa.scan(lambda c, y: (c + y, pa.stack([c, y])), x, pa.zeros((0, 3)))

    assert_same(wrap(function)(np.ones(3)), (np.ones(3), np.zeros((0, 2, 3))))
    assert_same(wrap(pa.grad(lambda x: function(x)[0].sum()))(np.ones(3)), np.ones(3))


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit])
@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (
            lambda x: pa.while_loop(lambda y: y.sum() < 9, lambda y: pa.stack([y, y]), x),
            TypeError,
            r"\[3\] into float64\[2, 3\]",
        ),
        (
            lambda x: pa.while_loop(lambda y: y[0] < 9, lambda y: y.astype("float32"), x),
            TypeError,
            "float32",
        ),
        (lambda x: pa.while_loop(lambda y: True, lambda y: (y, y), x), TypeError, "structure"),
        (lambda x: pa.while_loop(lambda y: y > 0, lambda y: y, x), ValueError, "`any` or `all`"),
        (lambda x: pa.scan(lambda c, y: c, x, x), TypeError, "pair"),
        (lambda x: pa.scan(lambda c, y: (c, y), x, (x, x[:2])), ValueError, "length 2, not 3"),
        (lambda x: pa.scan(lambda c, y: (c, y), x), ValueError, "length"),
        (lambda x: pa.scan(lambda c, y: (c, y), x, x[0]), ValueError, "no axis"),
        (
            lambda x: pa.scan(lambda c, y: (c, c[y]), x, pa.arange(4)),
            IndexError,
            "3 is out of range",
        ),
    ],
)
def test_refusals(wrap, function, error, words):
    with pytest.raises(error, match=words):
        wrap(function)(pa.ones(3))


def test_traced_branches_must_agree():
    with pytest.raises(TypeError, match=r"float64\[3\] in the true branch but float64\[\]"):
        pa.jit(lambda x: pa.cond(x[0] > 0, lambda: x, lambda: x[0]))(pa.ones(3))


def test_ctrl_c_stops_an_endless_compiled_loop():
    endless = pa.jit(lambda x: pa.while_loop(lambda y: y > 0, lambda y: y + 1, x))
    assert endless(-1.0) == -1
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless(1.0)


def reads_each(xs):
    """A quadratic rule would copy all of `xs`, or of the result, in each round."""

    def body(state):
        i, total, out = state
        term = pa.cond(i % 2 == 0, lambda: xs[i] ** 2, lambda: xs[i])
        out[i] = term
        return i + 1, total + term, out

    _, total, out = pa.while_loop(lambda s: s[0] < len(xs), body, (0, 0.0, pa.zeros(len(xs))))
    return total + pa.sum(out)


def test_a_long_compiled_loop_copies_no_whole_array_in_a_round():
    xs = np.linspace(0, 1, 1_000_000)
    # A copy in each round would move 8 TB, and this would not end.
    gradient = pa.jit(pa.grad(reads_each))(xs)
    assert_same(gradient, 2 * np.where(np.arange(len(xs)) % 2, 1, 2 * xs))
    body = pa.explain(pa.grad(reads_each), xs).partition("kernel loop")[2]
    assert "float64[1000000] = copy" not in body


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit])
def test_a_long_loop_takes_linear_memory_and_no_stack(wrap):
    def decay(x, n):
        return pa.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] * x), (0, x))[1]

    gradient, peaks, results = wrap(pa.grad(decay)), [], []

    def work():
        for n in [10_000, 100_000]:
            with pa.memory.workspace() as workspace:
                results.append(float(gradient(1.0, n)))
            peaks.append(workspace.peak_bytes)

    usual = threading.stack_size(512 << 10)
    thread = threading.Thread(target=work)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    assert results == [10_001, 100_001]
    assert peaks[1] < 11 * peaks[0]
