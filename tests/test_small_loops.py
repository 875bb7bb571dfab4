"""A loop over small arrays is one kernel. It gives what a plain loop gives in NumPy."""

import numpy as np
import polyad as pa
import pytest

# Each takes two 3-by-3 states, an item of that shape, and a large table.
BODIES = {
    "swap": lambda xp, a, b, x, table: ((b, a), a + x),
    "transposes": lambda xp, a, b, x, table: ((a.T, x.T), b.T),
    "reversals": lambda xp, a, b, x, table: ((a[::-1], b[:, ::-1] + x), x[1:, ::2]),
    "one result twice": lambda xp, a, b, x, table: ((y := a + x, y), y),
    "reshapes": lambda xp, a, b, x, table: ((a.T.reshape(9).reshape(3, 3), b), x.T.reshape(9)),
    "products": lambda xp, a, b, x, table: (((a @ x + b.T @ a) % 7, x), xp.sum(a * b, axis=0)),
    "a broadcast": lambda xp, a, b, x, table: ((xp.broadcast_to(x[0], (3, 3)), a), xp.max(b)),
    "a gather": lambda xp, a, b, x, table: ((table[(a + x) % 100], b), xp.sort(a, axis=0)),
    "a large sum": lambda xp, a, b, x, table: ((a + xp.sum(table * x[0, 0]) % 5, b), a[:0]),
    "a join": lambda xp, a, b, x, table: ((xp.concat([x[:1], a[:2]]), xp.cumsum(a, axis=1)), b > 2),
}
TABLE = np.arange(300_000) % 11
LAYOUTS = {
    "packed": lambda xs: xs,
    "reversed": lambda xs: xs[::-1],
    "transposed": np.asfortranarray,
    "repeated": lambda xs: np.broadcast_to(xs[0], xs.shape),
}


def samples(rounds):
    random = np.random.default_rng(rounds)
    return random.integers(9, size=(2, 3, 3)), random.integers(9, size=(rounds, 3, 3))


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rounds", [1, 2, 21])
@pytest.mark.parametrize("name", BODIES)
def test_a_scan(name, rounds, layout, reverse):
    (start, xs), body, items = samples(rounds), BODIES[name], [None] * rounds
    xs, state = LAYOUTS[layout](xs), tuple(start.copy())
    for at in sorted(range(rounds), reverse=reverse):
        state, items[at] = body(np, *state, xs[at], TABLE)

    @pa.jit
    def loop(a, b, xs, table):
        return pa.scan(lambda ab, x: body(pa, *ab, x, table), (a, b), xs, reverse=reverse)

    last, stacked = loop(*start, xs, TABLE)
    np.testing.assert_array_equal([*map(np.asarray, last)], state)
    np.testing.assert_array_equal(stacked, np.stack(items), strict=True)
    np.testing.assert_array_equal(start, samples(rounds)[0])


@pytest.mark.parametrize("name", BODIES)
def test_a_while_loop(name):
    (start, [x]), body = samples(1), BODIES[name]

    @pa.jit
    def loop(left, a, b, x, table):
        def step(state):
            return state[0] - 1, *body(pa, *state[1:], x, table)[0]

        return pa.while_loop(lambda state: state[0] > 0, step, (left, a, b))[1:]

    state = tuple(start)
    for rounds in range(12):
        last = loop(np.asarray(rounds), *start, x, TABLE)
        np.testing.assert_array_equal([*map(np.asarray, last)], state)
        state = body(np, *state, x, TABLE)[0]


@pytest.mark.parametrize(
    ("step", "error", "words"),
    [
        (lambda at: pa.arange(15)[at], IndexError, "15"),
        (lambda at: 2 ** (14 - at), ValueError, "negative power -1"),
    ],
)
def test_a_late_round_can_fail(step, error, words):
    with pytest.raises(error, match=words):
        pa.jit(lambda xs: pa.scan(lambda state, at: (state, step(at)), 0, xs))(pa.arange(20))


def write_in_branch(xp, i, x, y):
    def write():
        own = x.copy()
        own[i % len(x)] += y[-1]
        return own, y

    def shift():
        return x, xp.concat([y[1:], x[:1]])

    return when(xp, i % 3 == 0, write, shift)


def read_old_values(xp, i, x, y):
    old = x[i % len(x)]
    x[i % len(x)] = y[0] + i
    y[1:] = y[:-1] + old + x[i % len(x)]
    return x, y % 1000


def write_at_a_list(xp, i, x, y):
    x[(y[:3] + i) % 2 - 1] = x[y[:3] % len(x)] + xp.arange(3)
    return x, y[::-1] + 1


def inner_loop(xp, i, x, y):
    def step(state):
        j, x, y = state
        x[(i + j) % len(x)] = x[j] + y[j % len(y)]
        return j + 1, x, (y + x[0]) % 100

    return repeat(xp, lambda state: state[0] < i % 4, step, (0, x, y))[1:]


def keep_an_alias(xp, i, x, y):
    before = x.copy()
    x[0] += i
    return when(xp, i % 2 == 0, lambda: (x, y + before[0]), lambda: (before, y + x[0]))


def when(xp, condition, yes, no):
    return pa.cond(condition, yes, no) if xp is pa else (yes if condition else no)()


def repeat(xp, test, step, state):
    if xp is pa:
        return pa.while_loop(test, step, state)
    while test(state):
        state = step(state)
    return state


WRITERS = [write_in_branch, read_old_values, write_at_a_list, inner_loop, keep_an_alias]


@pytest.mark.parametrize("body", WRITERS)
@pytest.mark.parametrize("lengths", [(4, 3), (40, 5), (5, 100), (5000, 40), (5000, 3000)])
def test_state_in_registers_in_the_frame_and_in_place(body, lengths):
    def run(xp, x, y):
        def step(state):
            return state[0] + 1, *body(xp, *state)

        return repeat(xp, lambda state: state[0] < 25, step, (0, x, y))[1:]

    start = [np.arange(length) % 7 for length in lengths]
    given = [pa.array(x) for x in start]
    got = pa.jit(lambda x, y: run(pa, x, y))(*given)
    for ours, theirs in zip(got, run(np, *(x.copy() for x in start)), strict=True):
        np.testing.assert_array_equal(np.asarray(ours), theirs)
    assert all(map(np.array_equal, given, start))


@pytest.mark.parametrize("body", WRITERS[:4])
def test_writing_to_a_large_array_is_one_kernel(body):
    def run(x, y):
        return pa.scan(lambda state, i: (body(pa, i, *state), None), (x, y), pa.arange(9))

    assert "kernel loop[9" in pa.explain(run, pa.zeros(10**6, int), pa.zeros(4, int))
