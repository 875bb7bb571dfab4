"""Python's numbers keep their meaning under `jit` and in loops."""

import itertools
import operator

import numpy as np
import polyad as pa
import pytest
from oracle import assert_same

INTEGERS = [0, 1, -1, 2, 3, -7, 63, 64, 2**31, 2**62, 2**63 - 1, -(2**63), True, False]


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (ArithmeticError, ValueError) as error:
        return error


@pytest.mark.parametrize("name", "add sub mul floordiv mod pow lshift rshift and_ xor lt".split())
def test_integers_have_pythons_arithmetic_or_raise(name):
    op = getattr(operator, name)
    both = pa.jit(op)
    for b in INTEGERS:
        first_only = pa.jit(lambda a, b=b: op(a, b))
        for a in INTEGERS:
            is_vast = (name in ("pow", "lshift") and b > 64 and a not in (0, 1, -1)) or (
                name == "lshift" and b > 64
            )
            want = OverflowError() if is_vast else outcome(op, a, b)
            for got in outcome(both, a, b), outcome(first_only, a):
                if isinstance(want, int) and -(2**63) <= want < 2**63:
                    assert (type(got.item()), got) == (type(want), want), (a, b)
                elif not (is_vast and a == 0):
                    assert isinstance(got, OverflowError | ValueError), (a, b, got)


@pytest.mark.parametrize("op", [operator.neg, operator.abs, operator.pos])
def test_signs_of_integers(op):
    for a in INTEGERS:
        if op(a) < 2**63:
            assert pa.jit(op)(a).item() == op(a)
        else:
            with pytest.raises(OverflowError):
                pa.jit(op)(a)


def assigned(xp, x, n):
    y = x.copy()
    y[0] = n
    return y


def added_in_place(xp, x, n):
    y = x.copy()
    y += n
    return y


MEETINGS = [
    lambda xp, x, n: x + n,
    lambda xp, x, n: n * x,
    lambda xp, x, n: x / n,
    lambda xp, x, n: x < n,
    lambda xp, x, n: n == x,
    lambda xp, x, n: xp.maximum(x, n),
    lambda xp, x, n: xp.clip(x, n, None),
    lambda xp, x, n: xp.clip(x, 1, n),
    lambda xp, x, n: xp.full(2, n, x.dtype),
    lambda xp, x, n: xp.asarray([n, 1], x.dtype),
    lambda xp, x, n: xp.searchsorted(xp.asarray([1, 100], "uint8"), n),
    assigned,
    added_in_place,
]


@pytest.mark.parametrize("meeting", MEETINGS)
def test_a_number_meets_a_dtype_as_in_numpy(meeting):
    compiled = pa.jit(lambda x, n: meeting(pa, x, n))
    for dtype, n in itertools.product(
        ["uint8", "int8", "int32", "uint64", "float32"],
        [3, -1, 128, 256, 2**24 + 1, 2**40, -(2**40)],
    ):
        x = np.array([1, 100, 2**24]).astype(dtype)
        want, got = outcome(meeting, np, x, n), outcome(compiled, pa.asarray(x), n)
        if isinstance(want, Exception):
            assert isinstance(got, OverflowError), (dtype, n, got)
        else:
            assert_same(got, want, label=f"{dtype} {n}")


def test_a_number_that_comes_out_of_a_trace_is_still_weak():
    assert (pa.jit(lambda rate: rate / 2)(1.0) * pa.ones(1, "float32")).dtype == "float32"


def eagerly(function):
    return function


both_ways = pytest.mark.parametrize("run", [eagerly, pa.jit])


@both_ways
@pytest.mark.parametrize("length", [1, 2, 20])
def test_a_number_in_a_state_takes_the_bodys_dtype(run, length):
    last, before = run(lambda x: pa.scan(lambda c, v: (c + v, c), 0, x))(pa.ones(length, "float32"))
    assert_same([last, before], [np.float32(length), np.arange(length, dtype="float32")])
    with pytest.raises(OverflowError, match="uint8"):
        run(lambda x, n: pa.scan(lambda c, v: (c + v, None), n, x))(pa.ones(length, "uint8"), 300)


@both_ways
def test_a_counter_that_outgrows_64_bits_raises(run):
    def power(n):
        return pa.while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, s[1] * 3), (0, 1))[1]

    assert run(power)(39) == 3**39
    with pytest.raises(OverflowError):
        run(power)(40)


@both_ways
def test_augmented_assignment_leaves_the_old_state(run):
    def step(state):
        i, a, b = state
        before = a
        a += b
        return i + 1, a, before

    for one in 1, pa.ones((), int):
        assert run(lambda a: pa.while_loop(lambda s: s[0] < 10, step, (0, a, 0))[1])(one) == 89


def test_a_number_from_a_branch_is_checked_only_if_that_is_taken():
    chosen = pa.jit(
        lambda p, x, n: (pa.cond(p, lambda: n, lambda: x), pa.cond(p, lambda: 300, lambda: x))
    )
    assert chosen(False, np.uint8(7), 300) == (7, 7)
    with pytest.raises(OverflowError):
        chosen(True, np.uint8(7), 1)


def by_scan(inner, x):
    return pa.scan(lambda c, _: (c + inner(x), None), 0.0, None, 1)[0]


def by_stack(inner, x):
    return pa.scan(lambda c, _: (c + inner(x),) * 2, 0, None, 1)[1][0]


def by_while(inner, x):
    return pa.while_loop(lambda s: s[0] < 1, lambda s: (s[0] + 1, s[1] + inner(x)), (0, 0))[1]


@pytest.mark.parametrize("loop", [by_scan, by_stack, by_while])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nested_loops_are_traced_about_once_for_each(loop, dtype):
    calls = []

    def function(x, depth=10):
        if depth:
            return loop(lambda x: function(x, depth - 1), x)
        calls.append(1)
        return x * 2

    assert_same(pa.jit(function)(pa.ones((), dtype)), np.array(2, dtype))
    assert len(calls) <= 22
