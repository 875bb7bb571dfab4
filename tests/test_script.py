"""A scripted function means what it means in Python, on NumPy's arrays."""

import copy
import dataclasses
import linecache
import math
import pickle
import signal
import threading
import traceback
from typing import NamedTuple

import numpy as np
import polyad as pa
import pytest
import random_loops
import scipy.sparse

pytestmark = pytest.mark.above_kernels

CASES = []


def case(*calls):
    """Adds a function, with the arguments of each call to try."""

    def add(function):
        CASES.extend(pytest.param(function, args, id=function.__name__) for args in calls)
        return function

    return add


def floats(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape)


def integers(*shape, top=10):
    return np.random.default_rng(0).integers(0, top, shape)


def assert_alike(got, wanted):
    if isinstance(wanted, tuple | list):
        assert type(got) is type(wanted)
        for own, other in zip(got, wanted, strict=True):
            assert_alike(own, other)
    elif wanted is None:
        assert got is None
    else:
        np.testing.assert_allclose(np.asarray(got), np.asarray(wanted), 1e-6, 1e-12, strict=True)


@case((np.tril(floats(40, 40)) + 5 * np.eye(40), np.zeros(40), floats(40)))
def substitute(lower, x, b):
    for i in range(len(b)):
        x[i] = (b[i] - lower[i, :i] @ x[:i]) / lower[i, i]


@case((floats(9), floats(7)), (floats(0), floats(3)))
def sequences(x, y):
    total = 0.0
    for i, (a, b) in enumerate(zip(x, reversed(y), strict=False), 1):
        total += i * a * b
    for i in reversed(range(1, len(x), 3)):
        total -= x[i]
    return total


@case((floats(4, 3),))
def rows_are_views(m):
    for row in m:
        row -= row.mean()
    for i, j in np.ndindex(m.shape):
        m[i, j] *= j


@case(*[(integers(5, 6), wanted) for wanted in (0, 5, 77)])
def return_from_inner_loop(m, wanted):
    for i in range(m.shape[0]):
        for j in range(m.shape[1]):
            if m[i, j] == wanted:
                return i, j
    return -1, -1


@case((floats(9), 0.5), (floats(9), 5.0))
def value_or_none(x, limit):
    found = None
    for value in x:
        if found is None and value > limit:
            found = value
    return found


@case((integers(30),), (np.array([1, 3]),))
def jumps(x):
    total, i = 0, -1
    while i + 1 < len(x):
        i += 1
        if x[i] % 2:
            continue
        if total > 20:
            break
        total += x[i]
    else:
        total = -total - 1
    return total, i


@case((floats(6), 2), (floats(6), 6), (floats(6), -1))
def short_circuits(x, at):
    return 0 <= at < len(x) and x[at] < 0, at >= len(x) or not x[at] > 0


@case((floats(5).astype("float32"),), (integers(5).astype("int8"),), (floats(5) * 1j,))
def number_takes_dtype(x):
    total = 0
    for value in x:
        total = total + value
    return total


@case((floats(4, 3),))
def list_of_sums(m):
    return (
        [sum(v * v for v in row) for row in (m[0], m[1])],
        max(abs(v) for v in m[2]),
        any(v > 2 for v in m[3]),
    )


@case((integers(9).astype("uint8"), floats(9)))
def keys_and_scalar_types(data, x):
    digest = np.uint64(2**64 - 59)
    for byte in data:
        digest = (digest ^ np.uint64(byte)) * np.uint64(1099511628211)
    return (
        digest % np.uint64(9973),
        max(range(2, len(x)), key=lambda i: abs(x[i])),
        complex(x[0], 2),
    )


@case(*[(integers(9) + 1, sign) for sign in (1, -1)])
def integer_arithmetic(x, sign):
    n, steps, wide = 27, 0, 1
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    for value in x:
        for at in range(-7 * sign, 40 * sign, int(value) * sign):
            steps += at // 4 + at % 8 - (at >> int(value))
        wide = wide * (int(value) * sign * 9) % 2**40 * (int(value) + 2**20) // 2**20
    return steps, wide


@case((floats(20) * 9,))
def builtins_and_math(x):
    whole, real = 0, 0.0
    for value in x:
        v = float(value)
        whole += int(v) + round(v) + math.floor(v) + math.ceil(v) + int(v) // 3 + int(v) % -4
        whole ^= 1 << (abs(whole) % 9)
        whole += math.isqrt(abs(whole)) + math.lcm(int(v), 6)
        real += round(value, 2)
        real += min(v, 1, real) + math.sqrt(abs(v)) + math.hypot(v, 2) + v % 1.5 + round(v, 1)
        real += math.exp(-(v**2)) * math.pi + math.isnan(v) + math.lgamma(abs(v) + 1)
    return whole, real


@case((integers(25), 4), (integers(25), 5))
def swapped_arrays(x, steps):
    y = x * 0
    for _ in range(steps):
        for i in range(1, len(x)):
            y[i] = x[i] + x[i - 1]
        x, y = y, x
    return x


@case((floats(30),))
def masks(x):
    positive = x[x > 0]
    x[x < -0.5] *= 2
    while len(positive) > 3:
        positive = positive[positive > positive.min()]
    return positive, np.sort(positive)[::-1], np.median(x[x < 0]), np.nonzero(x > 0)[0]


@case((floats(3), 5))
def growing(x, steps):
    for i in range(steps):
        x = np.concatenate([x, x[-2:] * i])
    return x, np.zeros(len(x) - 1), np.arange(len(x))


@case((floats(12, 12),))
def pivoting(a):
    order = np.arange(len(a))
    for k in range(len(a)):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        a[[k, pivot]] = a[[pivot, k]]
        order[k], order[pivot] = order[pivot], order[k]
        a[k + 1 :, k] /= a[k, k]
        a[k + 1 :, k + 1 :] -= np.outer(a[k + 1 :, k], a[k, k + 1 :])
    return order


@case((floats(6, 6) + 6 * np.eye(6), floats(6)))
def factorisations(a, b):
    total = 0.0
    for n in range(1, len(b) + 1):
        total += np.linalg.norm(np.linalg.solve(a[:n, :n], b[:n])) + np.linalg.det(a[:n, :n])
    return total


def scale_in_place(x, by=2, *, start=0):
    for i in range(start, len(x)):
        x[i] *= by
    return x


@case((floats(3, 5),))
def helpers(m):
    def last(row):
        return row[-1] + shift

    shift = m[0, 0]
    for i in range(len(m)):
        scale_in_place(m[i], start=i)[0] += last(m[i])
    return (lambda x: x + shift)(m)


@case((floats(5), 3), (floats(5), 0))
def inner_loops_by_slices(x, shift):
    y, count = np.zeros((3, 40)), 0
    for i in range(1, 3):
        for j in range(shift, 40):
            y[i, j] = y[i - 1, j - shift] + x[i] + 1
    for j in range(40):
        if y[2, j] > 1:
            count += 1
    return y, count


@case(*[(floats(2, 50), row, start) for row in (0, 1, -2) for start in (-3, 0, 7)])
def slices_only_where_safe(m, row, start):
    row, start = row + int(m[0, 0] > 9), start + int(m[0, 0] > 9)
    for j in range(start, 49):
        m[0, j + 1] = m[row, j] + m[0, 5]


@case((floats(300, 300), floats(300)))
def rows_on_threads(m, x):
    y = np.zeros(len(m))
    for i in range(len(m)):
        for j in range(i):
            y[i] += math.sin(m[i, j]) * x[j]
            m[i, j] = y[i]
    return y


@case((floats(200, 200),))
def rows_that_depend(m):
    for i in range(-100, len(m)):
        for j in range(len(m)):
            m[i, j] = m[i, j - 1] / 2 + i
    for i in range(len(m)):
        for j in range(len(m)):
            m[i, j] = m[j, i] / 2 + m[i, j - 1] / 4


@case((floats(90, 700),))
def large_slices(m):
    return [m[:i, 0] @ m[:i, 1:] for i in (int(m[0, 0] < 9) * 87,)]


@pytest.mark.parametrize(("function", "args"), CASES)
@pytest.mark.parametrize("convert", [np.array, pa.array])
def test_it_does_what_python_does(function, args, convert):
    theirs = copy.deepcopy(args)
    wanted, scripted = function(*theirs), pa.script(function)
    for _ in range(2):
        ours = tuple(convert(x) if isinstance(x, np.ndarray) else x for x in args)
        assert_alike((scripted(*ours), ours), (wanted, theirs))


@pytest.mark.parametrize("first", range(0, 120, 20))
def test_random_loops_with_shared_arguments(first):
    for seed in range(first, first + 20):
        random_loops.check(seed)


def test_results_are_of_the_arguments_library():
    double = pa.script(lambda x: (x * 2, x[0], x))
    for x, array, scalar in [
        (np.ones(2), np.ndarray, np.float64),
        (pa.ones(2), pa.Array, pa.Scalar),
    ]:
        doubled, first, same = double(x)
        assert isinstance(doubled, array) and isinstance(first, scalar) and same is x


def test_the_code_does_not_grow_with_the_trip_count():
    def lines(n):
        return pa.explain(pa.script(substitute), np.eye(n), np.zeros(n), np.ones(n)).count("\n")

    assert lines(50) == lines(3000)


def test_many_lengths_and_integers_share_a_program():
    def total(x, skip):
        found = 0.0
        for i in range(skip, len(x)):
            found += x[i]
        return found

    scripted = pa.script(total)
    assert [scripted(np.ones(n + 2), n // 2) for n in range(99)] == [
        n + 2 - n // 2 for n in range(99)
    ]
    assert "float64[?]" in pa.explain(scripted, np.ones(500), 9)


def test_what_is_proved_independent_is_shared_or_sliced():
    def add(x, y):
        for i in range(len(x)):
            x[i] += y[i]

    assert "loop" not in pa.explain(pa.script(add), floats(99), floats(99))
    assert "parallel" in pa.explain(pa.script(rows_on_threads), floats(9, 9), floats(9))
    assert "parallel" not in pa.explain(pa.script(substitute), np.eye(3), floats(3), floats(3))


RATE = 2


class Point(NamedTuple):
    x: float
    y: float


@dataclasses.dataclass
class Decay:
    values: np.ndarray
    rate: float
    steps: int = 0

    @property
    def half(self):
        return self.rate / 2

    @pa.script
    def advance(self, count):
        for _ in range(count):
            self.values *= self.half
            self.steps += 1
        return Point(self.values[0], RATE)


def test_methods_read_and_assign_attributes(monkeypatch):
    decay = Decay(values := np.ones(2), 1.0)
    assert decay.advance(2) == Point(0.25, 2)
    decay.rate = 4.0
    monkeypatch.setitem(globals(), "RATE", 3)
    assert decay.advance(count=3) == (2, 3)
    assert decay.values is values and (values.tolist(), decay.steps) == ([2, 2], 5)


def test_a_closure_follows_its_variables():
    weights, power = np.ones(3), 1
    weigh = pa.script(lambda x: (weights * x).sum() ** power)
    assert weigh(2.0) == 6
    weights[0], power = 3, 2
    assert weigh(2.0) == 100


@pytest.mark.parametrize("make", [pa.sparse.csr_array, scipy.sparse.csr_array])
def test_a_sparse_argument_is_read_at_each_call(make):
    @pa.script
    def powers(a, x):
        for _ in range(20):
            x = a @ x
        return x[0] + a.data[0]

    a = make(np.eye(2))
    assert powers(a, np.ones(2)) == 2
    a.data[0] = 2
    assert powers(a, np.ones(2)) == 2**20 + 2
    assert powers(make(-np.eye(2)), np.ones(2)) == 0


def test_it_calls_transformed_functions_and_follows_what_they_capture():
    weight = pa.ones(())
    slope = pa.grad(pa.script(lambda x: weight * x * x))

    @pa.script
    def descend(x):
        for _ in range(20):
            x = x - slope(x) / 4
        return x

    assert descend(2.0**20) == 1
    weight *= 2
    assert descend(2.0**20) == 0


def test_source_in_a_notebooks_cache():
    source, name, names = "def twice(x):\n    return 2 * x\n", "<cell 1>", {}
    exec(compile(source, name, "exec"), names)
    with pytest.raises(pa.TraceError, match="source of `twice`"):
        pa.script(names["twice"])(1)
    linecache.cache[name] = len(source), None, [*source.splitlines(keepends=True)], name
    assert pa.script(names["twice"])(4) == 8


@pa.script
def cubed(x):
    return x**3


def test_it_pickles_by_name():
    assert pickle.loads(pickle.dumps(cubed))(2.0) == 8


def test_print_runs_with_the_program(capsys):
    @pa.script
    def report(x):
        print("start")
        for i, value in enumerate(x):
            if value > 1:
                print(f"{i}: {value:.1f}")

    report(np.array([2.0, 0.0, 3.0]))
    report(np.array([0.0, 0.0, 5.0]))
    assert capsys.readouterr().out == "start\n0: 2.0\n2: 3.0\nstart\n2: 5.0\n"


def past_the_end(x):
    for i in range(len(x)):
        x[i] = x[i + 1]  # here


def unused_read(x):
    for i in range(len(x) + 1):
        x[i]  # here


def raises(x):
    for value in x:
        if value < 0:
            raise KeyError("negative")  # here


def asserts(x):
    assert x.min() > 0, f"the least is {x.min()}"  # here


def divides(x):
    return 1 // int(x[0] > 9)  # here


def outside_domain(x):
    return math.sqrt(x.min())  # here


def unassigned(x):
    if x[0] > 9:
        y = 1
    return y  # here


def lengths_differ(x):
    for i in range(len(x)):
        x[:i] = x[: 2 * i]  # here


def in_a_helper(x):
    past_the_end(x[1:])


def assert_blames_the_line(error):
    assert traceback.extract_tb(error.__traceback__)[-1].line.endswith("# here")


@pytest.mark.parametrize(
    "function",
    [
        past_the_end,
        unused_read,
        raises,
        asserts,
        divides,
        outside_domain,
        unassigned,
        lengths_differ,
        in_a_helper,
    ],
)
def test_errors_are_pythons_and_point_at_the_source(function):
    with pytest.raises(Exception) as wanted:
        function(floats(20))
    with pytest.raises(wanted.type) as got:
        pa.script(function)(floats(20))
    assert_blames_the_line(got.value)


@pytest.mark.parametrize("factor", [3, -3, 2**32])
def test_an_integer_that_outgrows_64_bits_is_an_error(factor):
    @pa.script
    def power(counts, base):
        n = 1
        for count in range(counts[0]):
            n = n * factor if count % 2 else n * int(base[0])
        return n

    most = int(63 / math.log2(abs(factor)))
    assert power(np.array([most]), np.array([factor])) == factor**most
    with pytest.raises(OverflowError):
        power(np.array([most + 1]), np.array([factor]))


def test_writes_before_an_error_are_kept():
    x = np.arange(40.0)
    with pytest.raises(IndexError, match="40"):
        pa.script(past_the_end)(x)
    assert x.tolist() == [*range(1, 40), 39]


def test_an_error_that_is_not_reached_is_not_raised():
    def guarded(x):
        for value in x:
            if value < 0:
                raise KeyError("negative")
        return x.prod()

    x = np.array([2.0, 3.0])
    assert pa.grad(pa.script(guarded))(x).tolist() == [3, 2]
    assert pa.jit(pa.script(guarded))(x) == 6


def test_a_read_only_argument_is_refused():
    x = floats(3)
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        pa.script(scale_in_place)(x)


def appends(x):
    found = []
    for value in x:
        found.append(value)  # here


def catches(x):
    try:  # here
        return x[0]
    except IndexError:
        return 0


def draws(x):
    return x + np.random.rand()  # here


def two_ranks(x):
    y = x if x[0] > 0 else x[0]  # here
    return y


def recurses(x):
    return 0 if x[0] > 9 else recurses(x + 1)  # here


def maybe_the_same(x):
    y = x if x[0] > 0 else x + 1
    y[0] = 5
    return x[0]  # here


@pytest.mark.parametrize("function", [appends, catches, draws, two_ranks, recurses, maybe_the_same])
def test_what_cannot_be_compiled_names_its_line_and_a_way_out(function):
    with pytest.raises(pa.TraceError, match=r"test_script.py, line \d+: .+; .+") as refusal:
        pa.script(function)(floats(500))
    assert_blames_the_line(refusal.value)


def test_a_signal_stops_a_loop_that_never_ends():
    @pa.script
    def forever(x):
        while x[0] < 1:
            x[1] += 1

    timer = threading.Timer(0.3, signal.raise_signal, [signal.SIGINT])
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        forever(np.zeros(2))
