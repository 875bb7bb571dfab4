"""Assignment inside traced functions: it acts as it does eagerly, or it is an error."""

import numpy as np
import polyad as pa
import pytest
from checker import assert_same, check_all

X = np.array([0.5, -1.0, 2.0])
TRANSFORMS = [pa.jit, lambda f: pa.grad(lambda x: pa.sum(f(x)))]


def filled_in_turn(x):
    out = pa.zeros((4, 3))
    for row in range(1, 4):
        out[row] = pa.sin(out[row - 1] + x)
    return out


def through_slices(x):
    out = pa.ones((3, 3))
    first, corner = out[0], out[:2][1:]
    out[0][1] = x[0]
    out[1] += x
    corner *= x
    out[1:, 0] -= out[:-1, 1]
    return out, first * 1, corner * 1


def aliased(x):
    y = x * 1
    same = y
    y += y
    y *= x
    return same


def reshaped_first(x):
    out = pa.zeros(6).reshape(2, 3)
    out[0] = x
    out[1] += x * out[0]
    return out


def constants_written_later(x):
    weights = pa.ones(3)
    y = x * weights
    weights[0] = 5
    return y * x * weights


def in_a_loop(x):
    def body(state):
        i, out = state
        out[i] = x[i] * out[i - 1]
        return i + 1, out

    start = pa.ones(3)
    return pa.while_loop(lambda state: state[0] < 3, body, (0, start))[1], start


def updated_by_blas(x):
    c = pa.ones((3, 3))
    pa.linalg.gemm(x[:, None], x[None], c, beta=2)
    c.sort()
    return c


@pytest.mark.parametrize(
    "function",
    [
        filled_in_turn,
        through_slices,
        aliased,
        reshaped_first,
        constants_written_later,
        in_a_loop,
        updated_by_blas,
    ],
)
def test_writes_act_as_they_do_eagerly(function):
    check_all(function, lambda seed: [X + 0.1 * seed])


def to_argument(x):
    x[0] = 1
    return x


def to_slice_of_argument(x):
    part = x[1:]
    part += 1
    return x


def past_a_transpose(x):
    out = pa.zeros((3, 3))
    turned = out.T
    out[0] = x
    return turned


def through_a_transpose(x):
    out = pa.zeros((3, 3))
    out.T[0] = x
    return out


def to_numpy_memory(x):
    out = pa.asarray(np.zeros(3))
    out[:] = x
    return out


def to_exported_memory(x):
    out = pa.zeros(3)
    seen = np.asarray(out)
    out[:] = x
    return seen


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    ("function", "words"),
    [
        (to_argument, "argument"),
        (to_slice_of_argument, "argument"),
        (past_a_transpose, "shares memory"),
        (through_a_transpose, "shares memory"),
        (to_numpy_memory, "another library"),
        (to_exported_memory, "another library"),
        (lambda x: pa.add(x, 1, out=np.zeros(3)), "another library"),
        (lambda x, outer=pa.zeros(3): outer.__iadd__(x), "made outside"),  # noqa: B008
    ],
)
def test_a_write_that_would_be_lost_is_an_error(transform, function, words):
    x = pa.asarray(X.copy())
    with pytest.raises(pa.TraceError, match=words):
        transform(function)(x)
    assert_same(x, X)


def test_a_side_effect_that_would_happen_only_once_is_an_error():
    count = pa.zeros(())
    with pytest.raises(pa.TraceError, match="made outside"):
        pa.jit(lambda x: count.__iadd__(1) + x)(X)
    pa.grad(lambda x: count.__iadd__(1) * x)(1.0)
    assert count == 1


def test_what_a_pullback_keeps_is_a_snapshot():
    x, weights = X.copy(), np.arange(300.0).reshape(100, 3)
    want = weights.copy()
    _, pullback = pa.vjp(lambda x: weights @ (x * x), x)
    weights[:], x[:] = 0, 0
    assert_same(pullback(np.ones(100))[0], 2 * X * want.sum(0))


def test_results_share_no_memory():
    x, constant = pa.asarray(X.copy()), pa.arange(3.0)
    compiled = pa.jit(lambda x: (x, x[1:], constant, *[2 * x] * 2))
    results = [*compiled(x), *pa.grad(lambda a, b: pa.sum(a + b), (0, 1))(x, x)]
    for number, result in enumerate(results):
        result[:] = number
    assert [float(result[0]) for result in results] == list(range(7))
    assert_same([x, compiled(x)[2]], [X, np.arange(3.0)])


def test_a_constant_that_is_used_often_is_kept_once():
    weights = pa.eye(300)

    def function(x):
        for _ in range(200):
            x = weights @ x
        return x

    before = pa.memory.stats().live_bytes
    _, pullback = pa.vjp(function, pa.ones(300))
    assert pa.memory.stats().live_bytes - before < 3 * weights.nbytes
    assert_same(pullback(pa.ones(300))[0], np.ones(300))


def diagonal():
    return pa.sparse.csr_array(pa.asarray([[1.0, 0.0], [0.0, 2.0]]))


@pytest.mark.parametrize("compile", [lambda f: f, pa.jit])
def test_writes_to_the_stored_values_of_a_sparse_array_are_traced(compile):
    def total(x):
        s = diagonal()
        earlier = s.data
        s.data[:] = x
        s.data *= 2
        return s.sum() + earlier[0]

    value, slope = compile(pa.value_and_grad(total))(pa.asarray([5.0, 6.0]))
    assert (value, slope.tolist()) == (32, [4, 2])


@pytest.mark.parametrize(
    "write",
    [
        lambda s: s.__setitem__((0, 0), 9),
        lambda s: s.__imul__(2),
        lambda s: s.data.fill(9),
        lambda s: setattr(s, "data", pa.ones(2)),
    ],
)
def test_a_trace_does_not_write_to_a_sparse_array_from_outside(write):
    s = diagonal()

    def nothing(s):
        write(s)

    for function in (
        lambda: pa.jit(nothing)(s),
        lambda: pa.jit(lambda: nothing(s))(),
        lambda: pa.jit(lambda p: pa.cond(p, nothing, lambda _: None, diagonal()))(False),
    ):
        with pytest.raises(pa.TraceError):
            function()
    assert s.sum() == 3


@pytest.mark.parametrize("compile", [pa.jit, lambda f: lambda x: pa.vjp(f, x)[0]])
def test_an_assigned_array_is_copied_and_a_slice_follows_into_branches(compile):
    def function(x):
        y, ones = x * 2, pa.ones(3)
        tail = y[1:]
        y[:] = ones
        ones += 1
        y[1] = x[0] * 5
        chosen = pa.cond(x[0] > 0, lambda: (tail * tail).sum(), lambda: -tail.sum())
        return chosen + tail[0]

    assert compile(function)(pa.ones(3)) == 31
