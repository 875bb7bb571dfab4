"""Frozen TensorFlow graphs give the values and gradients that TensorFlow gave."""

from pathlib import Path

import numpy as np
import onnxruntime
import polyad as pa
import pytest

FOLDER = Path(__file__).parent / "samples/tensorflow"
SAMPLES = sorted(path.stem for path in FOLDER.glob("*.pb"))


def load(name):
    """The graph, and its recorded inputs, outputs and gradients by their names."""
    recorded, parts = np.load(FOLDER / f"{name}.expected.npz"), {"in": {}, "out": {}, "grad": {}}
    for key, value in recorded.items():
        part, name_in_graph = key.split("/", 1)
        parts[part][name_in_graph] = value
    return pa.Graph.load(FOLDER / f"{name}.pb"), *parts.values()


def assert_close(got, want):
    assert list(got) == list(want)
    for name, value in want.items():
        np.testing.assert_allclose(
            np.asarray(got[name]), value, 1e-4, 1e-5, True, name, strict=True
        )


@pytest.mark.parametrize("name", SAMPLES)
def test_values(name):
    graph, feeds, outputs, _ = load(name)
    assert set(graph.inputs) == set(feeds) and set(graph.outputs) >= set(outputs)
    for _ in "the first run compiles", "the second does not":
        assert_close(graph.run(feeds, outputs), outputs)


@pytest.mark.parametrize("name", SAMPLES)
def test_gradients_of_the_first_output(name):
    graph, feeds, outputs, gradients = load(name)
    first = next(iter(outputs))
    gradient = pa.grad(lambda varied: graph.run(feeds | varied, [first])[first].sum())
    assert_close(gradient({name: pa.asarray(feeds[name]) for name in gradients}), gradients)


@pytest.mark.parametrize("name", ["tf1_lstm", "tf1_cond_in_loop", "tf2_gru", "tf2_cond_in_loop"])
def test_a_model_converts_to_onnx(name, tmp_path):
    graph, feeds, outputs, _ = load(name)
    fixed = pa.Graph.trace(lambda **inputs: graph.run(inputs, outputs), feeds)
    fixed.save(tmp_path / "model.onnx")
    results = onnxruntime.InferenceSession(tmp_path / "model.onnx").run(None, feeds)
    assert_close(dict(zip(outputs, results, strict=True)), outputs)


def test_a_nodes_name_stands_for_its_first_output():
    graph, feeds, outputs, _ = load("tf2_mlp")
    got = graph.run({"x": feeds["x:0"]}, ["Identity"])
    assert_close(got, {"Identity": outputs["Identity:0"]})


def test_the_numbers_of_a_formula_are_not_variables():
    graph, *_ = load("operators_arithmetic")
    assert graph.values["mul_1/x:0"].dtype == "float32" and "mul_1/x:0" not in graph.variables
    assert "Conv2D/filter:0" in load("operators_convolutional")[0].variables


def test_unknown_operators_are_listed_together():
    data = (FOLDER / "tf2_gru.pb").read_bytes()
    with pytest.raises(ValueError, match=r"(?s)operator Sigmoix, in \".*operator Tanx, in \""):
        pa.Graph.load(data.replace(b"Sigmoid", b"Sigmoix").replace(b"Tanh", b"Tanx"))


def node(name, operator, *inputs):
    def field(number, data):
        return bytes([number << 3 | 2, len(data)]) + data

    fields = [(1, name), (2, operator), *((3, source) for source in inputs)]
    return field(1, b"".join(field(number, text.encode()) for number, text in fields))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([node("a", "Neg", "b"), node("b", "Neg", "a")], "cycle"),
        ([node("a", "Neg", "b")], 'needs "b:0", which nothing gives'),
        ([node("a", "NoOp"), node("a", "NoOp")], 'two nodes are named "a"'),
        ([node("a", "NoOp"), node("b", "Exit", "a")], "does not follow a loop's Switch"),
    ],
)
def test_a_graph_that_cannot_run_is_refused(nodes, message):
    with pytest.raises(ValueError, match=message):
        pa.Graph.load(b"".join(nodes))
