"""Traced graphs: names, variables, feeds and descriptions."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polyad as pa
import pytest
from oracle import assert_same, sample

X, Y, W = sample((20, 3)), sample(20), sample(3)


@pytest.fixture
def regression():
    def model(x, y, w):
        guess = pa.named(x @ w, "guess")
        return {"loss": pa.mean((guess - y) ** 2)}

    return pa.Graph.trace(model, {"x": X, "y": Y}, {"w": W})


def test_types_are_known_before_a_run(regression):
    def types(ports):
        return {name: (port.dtype, port.shape) for name, port in ports.items()}

    assert types(regression.inputs) == {"x": (X.dtype, (20, 3)), "y": (Y.dtype, (20,))}
    assert types(regression.outputs) == {"loss": (X.dtype, ())}
    assert types(regression.values) == {"loss": (X.dtype, ()), "guess": (X.dtype, (20,))}


def test_a_named_value_needs_only_its_own_inputs(regression):
    assert_same(regression.run({"x": X}, ["guess"])["guess"], X @ W, 4, scale=100)


def test_descent_on_the_variables_finds_the_least_squares(regression):
    gradient = pa.grad(lambda variables: regression.run({"x": X, "y": Y, **variables})["loss"])
    for _ in range(200):
        now = regression.variables
        regression.assign({"w": now["w"] - 0.01 * gradient(now)["w"]})
    np.testing.assert_allclose(np.asarray(regression.variables["w"]), np.linalg.lstsq(X, Y)[0])


def test_a_run_can_be_mapped_and_compiled(regression):
    many = sample((5, 3))
    losses = pa.jit(pa.vmap(lambda w: regression.run({"x": X, "y": Y, "w": w})["loss"]))
    assert_same(losses(pa.asarray(many)), np.mean((many @ X.T - Y) ** 2, axis=1), 16)


def test_no_write_reaches_a_variable():
    w = np.ones(3)
    graph = pa.Graph.trace(lambda w: {"same": w}, {}, {"w": w})
    w[0] = 5
    graph.run({})["same"][1] = 5
    with pytest.raises(ValueError, match="read-only"):
        graph.variables["w"][2] = 5
    assert graph.variables["w"].tolist() == [1, 1, 1]


def test_threads_share_a_graph(regression):
    def loss(scale):
        return float(regression.run({"x": X * scale, "y": Y})["loss"])

    with ThreadPoolExecutor(4) as threads:
        got = list(threads.map(loss, range(200)))
    np.testing.assert_allclose(got, [np.mean((X * k @ W - Y) ** 2) for k in range(200)])


@pytest.mark.parametrize(
    ("feeds", "outputs", "kind", "message"),
    [
        ({"x": X}, None, ValueError, 'the input "y" is missing; feed it as float64[20]'),
        (
            {"x": X.T, "y": Y},
            None,
            ValueError,
            '"x" must be float64[20, 3], but it has shape (3, 20)',
        ),
        ({"x": X > 0, "y": Y}, None, TypeError, '"x" must be float64[20, 3], not bool'),
        ({"x": None, "y": Y}, None, TypeError, '"x" must be float64[20, 3], but it is absent'),
        ({"x": X, "z": Y}, None, ValueError, 'no input or variable "z"; the inputs are "x", "y"'),
        ({"x": X}, ["gues"], ValueError, 'there is no value "gues"'),
        ({"x": X}, "guess", TypeError, "put it in a list"),
        ([X, Y], None, TypeError, "give the arrays by name"),
    ],
)
def test_a_bad_run_says_what_is_expected(regression, feeds, outputs, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        regression.run(feeds, outputs)


def test_a_bad_assignment_changes_nothing(regression):
    with pytest.raises(ValueError, match='there is no "v"'):
        regression.assign({"w": 2 * W, "v": W})
    with pytest.raises(ValueError, match=re.escape("must be float64[3]")):
        regression.assign({"w": Y})
    assert_same(regression.variables["w"], W)


def test_a_name_must_mean_one_value():
    with pytest.raises(ValueError, match='two values are named "x"'):
        pa.Graph.trace(lambda x: {"x": x + 1}, {"x": W})
    with pytest.raises(pa.TraceError, match="inside a loop"):
        pa.Graph.trace(
            lambda x: {"y": pa.scan(lambda a, b: (a, pa.named(b, "b")), 0, x)[1]}, {"x": W}
        )


def powers(x):
    def step(state):
        return state[0] * x, state[1].append(state[0])

    _, seen = pa.while_loop(lambda state: state[0] < 20, step, (x, pa.TensorArray(x.dtype)))
    return {"list": seen, "stack": seen.stack()}


def test_outputs_whose_length_depends_on_the_data():
    graph = pa.Graph.trace(powers, {"x": np.array(2.0)})
    assert graph.outputs["list"].is_sequence and graph.outputs["stack"].shape == (None,)
    got = graph.run({"x": 3.0})
    assert [float(x) for x in got["list"]] == got["stack"].tolist() == [3, 9]


def test_descriptions_nest_loops():
    graph = pa.Graph.trace(powers, {"x": np.array(2.0)})
    depths = {line.split(" = ")[-1].split("(")[0]: len(line) - len(line.lstrip())
              for line in graph.summary().splitlines()}  # fmt: skip
    assert depths["multiply"] > depths["while_loop"] > 0
    assert re.search(r'subgraph cluster_\d+ {[^}]*label="multiply', graph.to_dot())


def test_names_stay_text():
    name = 'a"];\n}\\N&lt;\x1b'
    graph = pa.Graph.trace(lambda x: {name: x + 1}, {"x": W})
    assert "\x1b" not in graph.summary() + graph.to_dot() + repr(graph)
    plain = pa.Graph.trace(lambda x: {"a": x + 1}, {"x": W})
    outside_labels = [re.sub(r'"(\\.|[^"\\])*"', "", one.to_dot()) for one in (graph, plain)]
    assert outside_labels[0] == outside_labels[1] and "&lt;" not in graph.to_dot()


def test_an_output_with_no_axes_is_an_array():
    graph = pa.Graph.trace(lambda x: {"total": x.sum()}, {"x": pa.ones(2)})
    total = graph.run({"x": pa.ones(2)})["total"]
    assert type(total) is pa.Array and total.tolist() == 2
