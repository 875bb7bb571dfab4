"""A graph has the same derivatives after it is saved, and a step trains only a model's weights."""

import numpy as np
import polyad as pa
import pytest
from onnx_models import model, run_in_onnxruntime, saved
from oracle import assert_same

X = np.array([0.0, 0.5, -0.75])


def reloaded(function, x=X):
    """`function` after two rounds of saving and loading, which onnxruntime must agree with."""
    graph = pa.Graph.trace(lambda x: {"y": function(x)}, {"x": x})
    for _ in "traced", "loaded":
        data = saved(graph)
        assert_same(function(pa.asarray(x)), run_in_onnxruntime(data, {"x": x})["y"], 16)
        graph = pa.Graph.load(data)
    return lambda x: graph.run({"x": x})["y"]


def slope(function):
    return pa.grad(lambda x: function(x).sum())


def stopped_list(x):
    rows = pa.TensorArray(x.dtype).unstack(x)
    return pa.stop_gradient(rows).stack() * rows.stack()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: pa.stop_gradient(x) * x,
        lambda x: pa.jit(pa.stop_gradient)(x) * x,
        lambda x: pa.scan(lambda c, v: (c, v * pa.stop_gradient(v)), 0, x)[1],
        lambda x: pa.cond(x[1] > 0, lambda: pa.stop_gradient(x), lambda: x) * x,
        stopped_list,
    ],
    ids=["plain", "jit", "scan", "cond", "list"],
)
def test_stop_gradient_is_saved(function):
    assert_same(slope(reloaded(function))(X), X)


FORMULAS = {
    "log1p": pa.log1p,
    "expm1": pa.expm1,
    "erfc": pa.special.erfc,
    "gelu": pa.nn.gelu,
    "asinh": pa.asinh,
    "atan2": lambda x: pa.atan2(x, x[::-1]),
    "hypot": lambda x: pa.hypot(x, x),
    "logaddexp": lambda x: pa.logaddexp(x, x),
    "std": lambda x: pa.std(x * 0 + x[1]),
    "nanvar": lambda x: pa.nanvar(pa.where(x == 0, np.nan, x)),
    "conv": lambda x: pa.nn.conv(x[None, None], x[None, None, 1:]),
    "max_pool": lambda x: pa.nn.max_pool(x[None, None], 2, stride=1),
}


@pytest.mark.parametrize("name", FORMULAS)
def test_what_is_saved_as_a_formula_keeps_its_gradient(name):
    function = FORMULAS[name]
    assert_same(slope(reloaded(function))(X), slope(function)(X), 8)


@pa.custom_vjp
def rounded(x, digits):
    return pa.round(x * 10**digits) / 10**digits


# The rule is that of `exp`, so that it needs the function's own result.
rounded.defvjp(lambda x, digits: (rounded(x, digits),) * 2, lambda y, g: (g * y, None))


def in_a_loop(x):
    return pa.scan(lambda c, v: (c + 1, rounded(v, c)), pa.asarray(1), x)[1]


@pytest.mark.parametrize("wrap", [lambda f: f, pa.jit, lambda f: lambda x: pa.vmap(f)(x[None])[0]])
@pytest.mark.parametrize("function", [lambda x: rounded(x, pa.asarray(2)), in_a_loop])
def test_a_custom_rule_is_saved_to_second_order(function, wrap):
    loaded = wrap(reloaded(function))
    assert_same(slope(loaded)(X), X)
    assert_same(slope(slope(loaded))(X), X)
    with pytest.raises(pa.TraceError, match="could not be saved"):
        slope(slope(slope(loaded)))(X)


@pytest.mark.parametrize("rule", [lambda g: pa.fft.fft(g).real, lambda g: np.asarray(g)])
def test_a_rule_that_cannot_be_saved_is_an_error_to_use(rule):
    same = pa.custom_vjp(lambda x: x * 1)
    same.defvjp(lambda x: (x * 1, None), lambda _, g: (rule(g),))
    loaded = reloaded(same)
    assert_same(loaded(X), X)
    with pytest.raises(pa.TraceError, match="could not be saved"):
        slope(loaded)(X)


HELD = "<float[2] w = {2, 3}, float[2] b = {1, 1}, float[2] m = {1, 4}, float[2] v = {2, 5}>"
NORMS = {
    "directly": "{ y = BatchNormalization (x, w, b, m, v) }",
    "through other nodes": """{
        mean = Identity (m)  variance = Cast <to = 1> (v)
        y = BatchNormalization (x, w, b, mean, variance)
    }""",
    "in a branch": """{
        yes = Constant <value = bool {1}> ()
        y = If (yes) <then_branch = p () => (float[1, 2] c) {
                          c = BatchNormalization (x, w, b, m, v)
                      },
                      else_branch = q () => (float[1, 2] d) { d = Neg (x) }>
    }""",
    "in a function": """{ y = own.Norm (v, m, x, w, b) }
        <domain: "own", opset_import: ["": 21]>
        Norm (p, q, r, s, t) => (u) { u = BatchNormalization (r, s, t, q, p) }""",
}


@pytest.mark.parametrize("name", NORMS)
def test_a_batch_norms_statistics_have_no_gradient(name):
    text = f"main (float[1, 2] x) => (float[1, 2] y) {HELD} {NORMS[name]}"
    graph, feeds = pa.Graph.load(model(text)), {"x": np.float32([[7, 9]])}
    gradient = pa.grad(lambda variables: graph.run(feeds | variables)["y"].sum())
    for each in gradient, pa.jit(gradient):
        moved = {name: bool(x.any()) for name, x in each(graph.variables).items()}
        assert moved == {"w": True, "b": True, "m": False, "v": False}
    graph.assign({"m": feeds["x"][0]})
    assert graph.run(feeds)["y"].tolist() == [[1, 1]]


def test_statistics_that_a_model_computes_have_a_gradient():
    text = f"""main (float[1, 2] x) => (float[1, 2] y) {HELD} {{
        own = Squeeze (x)  y = BatchNormalization (x, w, b, own, v)
    }}"""
    graph = pa.Graph.load(model(text))
    assert slope(lambda x: graph.run({"x": x})["y"])(np.float32([[7, 9]])).tolist() == [[0, 0]]
