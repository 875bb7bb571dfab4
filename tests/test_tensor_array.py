"""TensorArray against a Python list, eagerly and traced."""

import random

import numpy as np
import polyad as pa
import pytest
from checker import assert_same, check_all

pytestmark = pytest.mark.above_kernels

EAGER_AND_COMPILED = pytest.mark.parametrize("wrap", [lambda f: f, pa.jit])


def script(seed, steps=25):
    """Calls that are valid in turn, each with an index."""
    rng, size = random.Random(seed), 0
    for _ in range(steps):
        name = rng.choice(["append", "insert", "write", "grow", *["remove", "read"] * (size > 0)])
        if name in ("append", "grow") or not size:
            name, index = ("append", size) if name != "grow" else ("write", size + 1)
        else:
            index = rng.randrange(-size, size)
        yield name, index
        size = (
            max(size, index + 1)
            if name == "write"
            else size + {"remove": -1, "read": 0}.get(name, 1)
        )


def on_tensor_array(calls, x, shift):
    items = pa.TensorArray("float64", element_shape=(2,))
    for name, index in calls:
        if name == "read":
            x = x + items.read(index + shift)
        elif name == "remove":
            items = items.remove(index + shift)
        else:
            items = items.append(x) if name == "append" else getattr(items, name)(index + shift, x)
            x = pa.sin(x) + 0.5
    return x, items


def on_list(calls, x):
    items = []
    for name, index in calls:
        if name == "read":
            x = x + items[index]
        elif name == "remove":
            del items[index]
        else:
            if name == "write":
                items += [np.zeros(2)] * (index + 1 - len(items))
                items[index] = x
            else:
                items.insert(index, x)
            x = np.sin(x) + 0.5
    return x, np.reshape(items, (-1, 2))


@pytest.mark.parametrize("seed", range(8))
def test_any_series_of_calls_acts_as_on_a_list(seed):
    calls, x = list(script(seed)), np.array([0.3, -0.7])

    def function(x, shift=0):
        x, items = on_tensor_array(calls, x, shift)
        return x, items.stack()

    assert_same(function(pa.asarray(x)), on_list(calls, x))
    assert_same(pa.jit(function)(x, 0), on_list(calls, x))
    check_all(function, lambda seed: [x + seed])


@pytest.mark.parametrize("count", [4, 70])
def test_bulk_methods(count):
    order = np.random.default_rng(0).permutation(count)

    def function(x, y):
        items = pa.TensorArray("float64", count).unstack(x * x).scatter([1, -1, 1], y)
        taken, rest = items.take(0)
        return items.stack(), items.concat(), rest.gather(order[order > 0]) * taken

    def make_args(seed):
        rng = np.random.default_rng(seed)
        return [rng.standard_normal((count, 2)), rng.standard_normal((3, 2))]

    x, y = make_args(0)
    want = x * x
    want[[-1, 1]] = y[1:]
    assert_same(function(pa.asarray(x), y), (want, want.ravel(), want[order[order > 0]] * want[0]))
    check_all(function, make_args)


def test_elements_may_differ_in_shape_outside_jit():
    def function(x):
        pieces = pa.TensorArray("float64").split(x, [1, 0, 3])
        assert pieces.element_shape is None
        return pieces.remove(0).append(pieces.read(0) ** 2).concat() ** 2

    assert_same(function(pa.arange(2.0, 6.0)), np.array([9.0, 16.0, 25.0, 16.0]))
    check_all(function, lambda seed: [np.arange(2.0, 6.0)], is_static=False)
    with pytest.raises(ValueError, match="only outside `jit`"):
        pa.jit(function)(pa.ones(4))


def test_a_write_leaves_the_old_one_whole_and_keeps_a_snapshot():
    x = np.ones(2)
    first = pa.TensorArray.from_arrays([x, 2 * x])
    second = first.write(0, 5 * x).append(x)
    x[:] = 0
    second.read()[:] = 9
    assert (len(first), len(second), int(second.size())) == (2, 3, 3)
    assert_same(
        [first.concat(), second.concat()], [np.repeat([1.0, 2], 2), np.repeat([5.0, 2, 1], 2)]
    )
    assert (first.dtype, first.element_shape) == ("float64", (2,))
    assert repr(first) == "TensorArray(float64, size=2, dynamic_size=True, element_shape=(2,))"


def test_take_lets_the_memory_go():
    items = pa.TensorArray("uint8").append(pa.zeros(1 << 20, dtype="uint8"))
    before = pa.memory.stats().live_bytes
    items = items.take(0)[1]
    assert before - pa.memory.stats().live_bytes >= 1 << 20
    assert len(items) == 1


def trajectory(x):
    def body(state):
        y, seen = state
        return y * x, seen.append(y)

    return pa.while_loop(lambda state: state[0] < 50, body, (x, pa.TensorArray(x.dtype)))[1]


def test_a_length_that_depends_on_the_data():
    compiled = pa.jit(lambda x: trajectory(x).stack())
    assert compiled(2.0).tolist() == [2, 4, 8, 16, 32]
    assert compiled(5.0).tolist() == [5, 25]
    assert compiled(60.0).shape == (0,)
    assert pa.grad(lambda x: trajectory(x).stack().sum())(5.0) == 11
    assert pa.grad(lambda x: compiled(x).sum())(5.0) == 11
    assert pa.jit(lambda x: compiled(x + 1))(4.0).tolist() == [5, 25]
    with_states = pa.grad(lambda x: (trajectory(x).read(), trajectory(x).stack()), has_aux=True)
    assert_same(pa.jit(with_states)(5.0), (np.float64(10), np.array([5.0, 25.0])))


def test_reading_back_a_list_of_unknown_length_has_every_derivative():
    def function(x):
        seen = trajectory(x)

        def body(state):
            rest, total = state
            return rest.remove(0), total * 0.5 + pa.log(rest.read(0)) * seen.read(-1)

        return pa.while_loop(lambda state: state[0].size() > 0, body, (seen, 0.0))[1]

    check_all(function, lambda seed: [np.asarray(2.1 + seed)])


def test_a_scan_keeps_count_of_what_it_appends():
    def function(xs):
        def step(items, x):
            return pa.cond(x > 0, lambda: items.append(x * x), lambda: items.insert(0, x)), None

        return pa.scan(step, pa.TensorArray("float64").append(1.0), xs)[0].stack() ** 2

    assert function(pa.asarray([2.0, -3.0])).tolist() == [9, 1, 16]
    check_all(function, lambda seed: [np.random.default_rng(seed).standard_normal(4)])


def test_it_passes_in_and_out_of_transforms():
    calls = []
    doubled = pa.jit(lambda items: calls.append(0) or items.append(2 * items.read()))
    items = pa.TensorArray.from_arrays([1.0])
    for _ in range(3):
        items = doubled(items)
    assert (items.stack().tolist(), len(calls)) == ([1, 2, 4, 8], 1)
    assert pa.grad(lambda items: items.read(1) ** 2)(items).stack().tolist() == [0, 4, 0, 0]
    assert pa.jvp(doubled, (items,), (items,))[1].stack().tolist() == [1, 2, 4, 8, 16]


def fixed():
    return pa.TensorArray("float32", 2, element_shape=(3,))


@EAGER_AND_COMPILED
def test_an_unwritten_slot_reads_as_zeros(wrap):
    want = np.array([[0, 0, 0], [1, 1, 1]], "float32")
    assert_same(wrap(lambda i: fixed().write(i, want[1]).stack())(1), want)


@EAGER_AND_COMPILED
@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda i: fixed().read(i + 1), IndexError, "index 2 is out of range.*size 2"),
        (lambda i: fixed().write(-3 * i, pa.ones(3, dtype="float32")), IndexError, "index -3"),
        (lambda i: fixed().take(i)[1].read(i), ValueError, "emptied"),
        (lambda i: fixed().take(i)[1].stack(), ValueError, "emptied"),
        (lambda i: fixed().write(i, pa.ones(3)), TypeError, "float32, not float64"),
        (
            lambda i: fixed().write(i, pa.ones(2, dtype="float32")),
            ValueError,
            r"\(3,\), not \(2,\)",
        ),
        (lambda i: fixed().append(0), ValueError, "fixed"),
        (lambda i: fixed().read(i * 0.5), IndexError, "float64"),
        (lambda i: pa.TensorArray("int8", 2).read(i), (ValueError, TypeError), "element_shape"),
        (lambda i: pa.TensorArray("int8").write(i << 40, 1), IndexError, "2\\^30"),
        (lambda i: pa.TensorArray("int8", 1 << 40), ValueError, "limit"),
        (lambda i: pa.TensorArray("float64").split(pa.ones(3), [1, 1]), ValueError, "add up"),
    ],
)
def test_refusals(wrap, attempt, error, words):
    with pytest.raises(error, match=words):
        wrap(attempt)(1)


@pytest.mark.parametrize(
    "use", [pa.sum, pa.mean, lambda x: x.shape[0], lambda x: x + 1, lambda x: x[0]]
)
def test_an_array_of_unknown_length_can_be_computed_with(use):
    def function(x):
        return use(trajectory(x).stack())

    start = pa.asarray(2.0)
    np.testing.assert_allclose(pa.jit(function)(start), function(start))


@EAGER_AND_COMPILED
def test_a_hundred_thousand_appends_and_their_gradient(wrap):
    def collect(x):
        def body(state):
            return state[0] + 1, state[1].append(x * state[0])

        start = (0, pa.TensorArray("float64"))
        return pa.while_loop(lambda state: state[0] < 100_000, body, start)[1].stack()

    before = pa.memory.stats().live_bytes
    value, gradient = pa.value_and_grad(lambda x: wrap(collect)(x).sum())(2.0)
    assert (value, gradient) == (99_999 * 100_000, 99_999 * 50_000)
    assert pa.memory.stats().live_bytes - before < 1000
