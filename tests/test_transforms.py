"""The transforms' options, how they compose, and what they refuse."""

import collections
import math
import threading

import numpy as np
import polyad as pa
import pytest
from checker import assert_same, check_all

X = np.array([0.5, -1.0, 2.0])
Pair = collections.namedtuple("Pair", "first second")


def test_a_gradient_is_nested_like_its_argument_and_unused_parts_are_zero():
    def loss(tree, scale, *, offset):
        return scale * pa.sum(tree["w"] * tree["more"][0].first) + offset

    tree = {"w": X, "more": [Pair(2.0, X.astype("float32")), None, "name"]}
    value, (by_tree, by_scale) = pa.value_and_grad(loss, (0, 1))(tree, 3.0, offset=1)
    assert (value, by_scale) == (10.0, 3.0)
    assert list(by_tree) == ["w", "more"]
    assert by_tree["more"][1:] == [None, "name"]
    assert isinstance(by_tree["more"][0], Pair)
    assert_same(by_tree["w"], np.full(3, 6.0))
    assert_same(by_tree["more"][0], [np.float64(4.5), np.zeros(3, "float32")])


def test_auxiliary_values_come_back_plain():
    def function(x):
        return pa.sum(x * x), {"double": 2 * x}

    gradient, aux = pa.grad(function, has_aux=True)(X)
    assert_same([gradient, aux["double"]], [2 * X, 2 * X])
    assert_same(pa.vjp(function, X, has_aux=True)[2], 2 * X)
    assert_same(pa.jvp(function, (X,), (X,), has_aux=True)[1:], [2 * X @ X, 2 * X])
    assert_same(pa.hessian(function, has_aux=True)(X), [2 * np.eye(3), 2 * X])


@pytest.mark.parametrize("rows", [1, 7])
def test_jacobians_of_trees_in_either_mode(rows):
    matrix = np.arange(3.0 * rows).reshape(rows, 3)
    got = pa.jacobian(lambda x, s: {"y": matrix @ x * s, "z": s * s}, (0, 1))(X, 2.0)
    assert_same(got["y"], (2 * matrix, matrix @ X))
    assert_same(got["z"], (np.zeros(3), np.float64(4)))


def test_a_pullback_can_be_applied_again():
    y, pullback = pa.vjp(lambda a, b: (a * b, a > 0), X, X + 1)
    y[0][:] = 0
    for scale in [1, 2]:
        assert_same(pullback((scale * np.ones(3), None)), (scale * (X + 1), scale * X))


def test_host_control_flow_follows_the_values():
    def function(x):
        while x < 10:
            x = x * x if x else x + 1
        return x * int(x)

    assert pa.grad(function)(2.0) == 16 * 32


def test_nested_derivatives_keep_their_variables_apart():
    assert pa.grad(lambda x: x * pa.grad(lambda y: x + y)(1.0))(2.0) == 1
    assert pa.grad(pa.grad(pa.grad(pa.grad(pa.sin))))(0.3) == math.sin(0.3)


@pytest.mark.parametrize("outer", [pa.jit, lambda f: f])
@pytest.mark.parametrize("inner", [pa.jit, lambda f: f])
def test_closures_over_outer_values(outer, inner):
    def function(w, xs):
        return pa.sum(pa.vmap(inner(pa.grad(lambda x: pa.sin(w * x))))(xs))

    for w in [0.3, 0.9]:
        want = np.sum(np.cos(w * X) - w * X * np.sin(w * X))
        assert_same(outer(pa.grad(function))(w, X), want)


def test_a_result_that_is_not_used_cannot_spoil_a_gradient():
    both = pa.jit(lambda x: (2 * x, pa.sqrt(x)))
    assert pa.grad(lambda x: both(x)[0])(0.0) == 2


def test_stop_gradient_holds_at_every_level():
    def function(x):
        held = pa.stop_gradient({"x": x})
        return x * x * held["x"]

    for wrap in [pa.jit, lambda f: f]:
        assert pa.grad(pa.grad(wrap(function)))(3.0) == 6
    assert pa.grad(lambda x: x * float(pa.stop_gradient(x)))(3.0) == 3


def test_vmap_axes():
    a, b = np.arange(6.0).reshape(2, 3), np.arange(4.0)

    def function(tree, label, *, shift):
        assert label == "as it is"
        return {"each": tree["a"][:, None] * tree["b"] + shift, "all": tree["b"]}

    mapped = pa.vmap(function, ({"a": 1, "b": None}, None), {"each": -1, "all": None})
    assert_same(mapped({"a": a, "b": b}, "as it is", shift=X), [a[:, None] * b[:, None] + X, b])
    assert_same(pa.vmap(lambda: pa.ones(2), axis_size=3)(), np.ones((3, 2)))
    assert_same(pa.vmap(pa.vmap(pa.multiply, (0, None)), (None, 0))(X, b), np.outer(b, X))
    assert_same(pa.vmap(lambda x: pa.cond(x > 0, pa.sin, pa.cos, x))(np.zeros(0)), np.zeros(0))


def test_jit_traces_once_for_each_signature():
    traced = []

    @pa.jit(static_argnames="mode")
    def function(x, mode, scale=1.0):
        traced.append(mode)
        return x * scale if mode == "scale" else -x

    for _ in range(2):
        assert_same(function(X, "scale", scale=2.0), 2 * X)
        assert_same(function(X[::-1], mode="scale", scale=3.0), 3 * X[::-1])
        assert_same(function(X, "flip"), -X)
        assert_same(function(X[:2], "flip"), -X[:2])
    assert traced == ["scale", "scale", "flip", "flip"]
    assert function.__name__ == "function"


def test_the_cache_is_bounded_and_tells_structures_apart():
    calls = []
    count = pa.jit(lambda tree: calls.append(0) or list(tree.values())[:1])
    assert count({"a": 1, "b": 2}) == [1]
    assert count({"b": 2, "a": 1}) == [2]
    for size in [*range(100), 0]:
        count({"a": pa.zeros(size)})
    assert len(calls) == 103


def test_numbers_keep_the_precision_of_what_they_meet():
    def function(x, rate, count):
        return x * (1 - rate) + count, x.astype("uint8") < count

    x = X.astype("float32")
    assert_same(pa.jit(function)(abs(x), 0.1, 300), function(pa.asarray(abs(x)), 0.1, 300), 1e-6)
    assert pa.value_and_grad(lambda s: pa.sum(s * pa.asarray(x)))(2.0)[0].dtype == "float32"


def test_a_sparse_array_is_an_argument_whose_values_have_a_gradient():
    a = pa.sparse.csr_array(np.array([[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]]))
    gradient = pa.jit(pa.grad(lambda a, x: pa.sum(a @ x)))
    for matrix in [a, a[::-1]]:
        got = gradient(matrix, X)
        assert got.format == "csr"
        assert_same(got.todense(), np.where(matrix.todense(), X, 0))


def test_threads_trace_side_by_side():
    gradient, results = pa.jit(pa.grad(lambda x: pa.sum(pa.sin(x) ** 2))), {}

    def work(size):
        results[size] = [gradient(pa.full(size, 0.3)) for _ in range(50)][-1]

    threads = [threading.Thread(target=work, args=(size,)) for size in [3, 3, 100_000, 9]]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    for size in [3, 100_000, 9]:
        assert_same(results[size], np.full(size, math.sin(0.6)))


@pa.custom_vjp
def scaled_sine(x, scale):
    return pa.sin(x) * scale


scaled_sine.defvjp(
    lambda x, scale: (scaled_sine(x, scale), (x, scale)),
    lambda saved, g: (g * pa.cos(saved[0]) * saved[1], pa.sum(g * pa.sin(saved[0]))),
)


def test_a_custom_rule_composes_with_everything():
    def function(x, scale):
        return pa.scan(lambda x, _: (scaled_sine(x, scale=scale), None), x, length=2)[0]

    check_all(function, lambda seed: [X + seed, np.asarray(1.5 + seed)])


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit, lambda f: lambda x: pa.vmap(f)(x[None])[0]])
def test_a_custom_rule_is_used_in_place_of_the_true_one(wrap):
    clipped = pa.custom_vjp(lambda limit, x, unused: x, nondiff_argnums=[0])
    clipped.defvjp(
        lambda limit, x, unused: (x, None), lambda limit, _, g: (g.clip(-limit, limit), None)
    )
    function = wrap(lambda x: pa.sum(clipped(2, x, x) * pa.asarray([1.0, 5.0, -9.0])))
    assert_same(pa.grad(function)(X), np.array([1.0, 2.0, -2.0]))


def test_a_custom_forward_function_may_leave_for_numpy():
    function = pa.custom_vjp(lambda x: np.exp(np.asarray(x)))
    function.defvjp(lambda x: (np.exp(np.asarray(x)),) * 2, lambda y, g: (g * y,))
    assert_same(pa.grad(lambda x: function(2 * x).sum())(X), 2 * np.exp(2 * X))


def capturing(x):
    inner = pa.custom_vjp(lambda y: x * y)
    inner.defvjp(lambda y: (x * y, None), lambda _, g: (g,))
    return pa.sum(inner(x))


def wrong_rule(x):
    inner = pa.custom_vjp(lambda y: y)
    inner.defvjp(lambda y: (y, None), lambda _, g: (g[:1],))
    return pa.sum(inner(x))


def escaping(transform):
    kept = []
    transform(lambda x: kept.append(x) or pa.sum(x))(X)
    return kept[0]


@pytest.mark.parametrize(
    ("attempt", "error", "words"),
    [
        (lambda: pa.grad(lambda x: np.asarray(x).sum())(X), pa.TraceError, "stop_gradient"),
        (lambda: pa.grad(lambda x: np.from_dlpack(x).sum())(X), pa.TraceError, "stop_gradient"),
        (lambda: pa.grad(lambda x: memoryview(x))(X), pa.TraceError, "stop_gradient"),
        (lambda: pa.grad(math.sin)(1.0), pa.TraceError, "float.*stop_gradient"),
        (lambda: pa.grad(lambda x: sum(x.tolist()))(X), pa.TraceError, "tolist"),
        (lambda: pa.grad(lambda x: x.item())(1.0), pa.TraceError, "item"),
        (lambda: pa.grad(lambda x: x.tobytes())(X), pa.TraceError, "tobytes"),
        (lambda: pa.grad(lambda x: pa.arange(x).sum())(3.0), pa.TraceError, "gradient"),
        (
            lambda: pa.grad(lambda x: pa.random.default_rng(0).normal(x))(1.0),
            pa.TraceError,
            "gradient",
        ),
        (lambda: pa.grad(lambda x: pa.as_strided(x, (2,), (8,)).sum())(X), pa.TraceError, "slices"),
        (lambda: pa.jit(lambda x: x if x[0] > 0 else -x)(X), pa.TraceError, "bool.*cond"),
        (lambda: pa.vmap(lambda x: x if x > 0 else -x)(X), pa.TraceError, "batch element.*cond"),
        (lambda: pa.jit(lambda n: pa.eye(n))(3), pa.TraceError, "static"),
        (lambda: pa.jit(lambda x: pa.roll(x[x > 0], 1))(X), pa.TraceError, "not known.*where"),
        (lambda: pa.jit(lambda x: pa.argsort(x[x > 0]))(X), pa.TraceError, "argsort"),
        (lambda: pa.vmap(lambda x: x + pa.random.rand(1))(X), pa.TraceError, "same draws"),
        (lambda: escaping(pa.grad) + 1, pa.TraceError, "outside its trace"),
        (lambda: float(escaping(pa.jit)[0]), pa.TraceError, "outside its trace"),
        (
            lambda: pa.jit(escaping(pa.vmap).__add__)(X),
            pa.TraceError,
            "outside its trace",
        ),
        (
            lambda: pa.grad(escaping(pa.grad).__matmul__)(X),
            pa.TraceError,
            "outside its trace",
        ),
        (lambda: pa.grad(capturing)(X), pa.TraceError, "custom_vjp"),
        (lambda: pa.grad(pa.jit(capturing))(X), pa.TraceError, "custom_vjp"),
        (lambda: pa.grad(wrong_rule)(X), TypeError, r"float64\[3\].*float64\[1\]"),
        (lambda: pa.grad(pa.sum)(pa.arange(3)), TypeError, "int64.*floating"),
        (lambda: pa.grad(pa.sin)(X), TypeError, r"\(3,\).*jacobian"),
        (lambda: pa.grad(lambda x: x * 1j)(1.0), TypeError, "complex128.*real"),
        (lambda: pa.grad(lambda x: (x, x))(1.0), TypeError, "has_aux"),
        (lambda: pa.grad(pa.sin, has_aux=True)(1.0), TypeError, "pair"),
        (lambda: pa.grad(pa.sin, 1)(1.0), TypeError, "argument numbers"),
        (lambda: pa.vjp(pa.sin, X)[1](X[:2]), TypeError, "same dtype and shape"),
        (lambda: pa.jvp(pa.sin, X, X), TypeError, "tuples"),
        (lambda: pa.jit(lambda x: x)(object()), TypeError, "static_argnums"),
        (lambda: pa.jit(lambda x: x, static_argnums=0)([1]), TypeError, "unhashable"),
        (lambda: pa.vmap(pa.add)(X, X[:2]), ValueError, "batch size is 3"),
        (lambda: pa.vmap(pa.sin)(1.0), np.exceptions.AxisError, "item 0"),
        (lambda: pa.vmap(pa.sin, out_axes=None)(X), ValueError, "between batch elements"),
        (lambda: pa.vmap(pa.sin, ((0, 0),))(X), ValueError, "in_axes"),
        (lambda: pa.jit(lambda x, i: x[i])(X, 3), IndexError, "3 is out of range"),
        (lambda: pa.jit(pa.nanargmax)(X * np.nan), ValueError, "nothing but NaN"),
        (lambda: pa.jit(pa.linalg.inv)(pa.zeros((2, 2))), np.linalg.LinAlgError, "singular"),
        (lambda: pa.jit(lambda x: 2**x)(pa.asarray([-1])), ValueError, "negative power"),
        (lambda: pa.jit(pa.grad(lambda x: {}["key"]))(1.0), KeyError, "key"),
    ],
)
def test_refusals_name_the_cause_and_leave_no_trace_open(attempt, error, words):
    with pytest.raises(error, match=words):
        attempt()
    assert pa.random.rand(1).shape == (1,)
    assert pa.grad(pa.sin)(0.0) == 1


def test_endless_nesting_is_refused():
    itself = []
    itself.append(itself)
    with pytest.raises(ValueError, match="holds itself"):
        pa.jit(lambda x: x)(itself)

    def recurse(x):
        return pa.cond(x > 0, recurse, lambda x: x, x - 1)

    with pytest.raises(pa.TraceError, match="while_loop"):
        pa.jit(recurse)(3)


def test_traced_arrays_print():
    texts = []
    pa.grad(lambda x: texts.append(f"{x!r} {x[0]:.1f}") or x[0])(X)
    pa.jit(lambda x: texts.append(str(x)))(X)
    assert texts == ["Traced(array([ 0.5, -1. ,  2. ])) 0.5", "Traced(float64[3])"]


def test_argument_numbers_may_be_numpys_integers_or_absent():
    scaled = pa.jit(lambda x, n: x * len(range(n)), static_argnums=np.int8(1), static_argnames=None)
    assert pa.grad(scaled, np.int64(0))(pa.asarray(1.0), 3) == 3
