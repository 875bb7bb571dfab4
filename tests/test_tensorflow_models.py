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


def field(number, data):
    """One field of a message: a number or some bytes, of either of which there are under 128."""
    if isinstance(data, int):
        return bytes([number << 3, data])
    return bytes([number << 3 | 2, len(data)]) + data


def node(name, operator, *inputs, **attributes):
    texts = [(1, name), (2, operator), *((3, source) for source in inputs)]
    fields = [field(number, text.encode()) for number, text in texts]
    fields += [field(5, field(1, key.encode()) + field(2, x)) for key, x in attributes.items()]
    return field(1, b"".join(fields))


CODES = {"float32": 1, "float64": 2, "int32": 3, "string": 7}


def placeholder(name, dtype="float32", **attributes):
    return node(name, "Placeholder", dtype=field(6, CODES[dtype]), **attributes)


def constant(name, values):
    x = np.float32(values)
    shape = b"".join(field(2, field(1, length)) for length in x.shape)
    tensor = field(1, CODES["float32"]) + field(2, shape) + field(4, x.tobytes())
    return node(name, "Const", value=field(8, tensor))


def run_binary(operator, x, y, dtype):
    data = placeholder("x", dtype) + placeholder("y", dtype) + node("z", operator, "x", "y")
    return pa.Graph.load(data).run({"x": np.array(x, dtype), "y": np.array(y, dtype)})["z:0"]


def test_floor_div_rounds_the_quotient_of_floats_first():
    assert run_binary("FloorDiv", [1, 6, -1], [0.1, 0.2, 3], "float64").tolist() == [10, 30, -1]
    assert run_binary("FloorDiv", [2**31 - 1, -7], [1, 2], "int32").tolist() == [2**31 - 1, -4]


@pytest.mark.parametrize("operator", "Div FloorDiv FloorMod Mod TruncateDiv TruncateMod".split())
def test_only_floats_can_be_divided_by_zero(operator):
    assert pa.isfinite(run_binary(operator, [4, 4], [2, 0], "float32")).tolist() == [True, False]
    with pytest.raises(ValueError, match="divided by zero"):
        run_binary(operator, [4, 4], [2, 0], "int32")


@pytest.mark.parametrize(("producer", "shape"), [(None, None), (21, None), (22, ())])
def test_an_empty_shape_is_unknown_in_old_files(producer, shape):
    data = placeholder("x", shape=field(7, b"")) + node("y", "Abs", "x")
    data += field(4, field(1, producer)) if producer else b""
    assert pa.Graph.load(data).inputs["x:0"].shape == shape


def test_placeholders_that_need_no_feed_take_one():
    data = placeholder("x") + placeholder("idle") + placeholder("label", "string")
    data += constant("two", 2) + node("rate", "PlaceholderWithDefault", "two", dtype=field(6, 1))
    graph = pa.Graph.load(data + node("y", "Mul", "x", "rate", "^idle"))
    x = {"x": np.float32([3])}
    assert list(graph.inputs) == ["x:0"] and graph.run(x)["y:0"].tolist() == [6]
    got = graph.run(x | {"idle": 7.0, "rate": 0.5}, ["y", "idle"])
    assert_close(got, {"y": np.float32([1.5]), "idle": np.float32(7)})
    with pytest.raises(ValueError, match='no input or variable "idl:0"'):
        graph.run(x | {"idl": 7.0})


FUSED = [node("y", "FusedBatchNormV3", "x", "w", "b", "mean", "v", is_training=field(5, 0))]
WRITTEN_OUT = [
    constant("epsilon", 1e-3),
    node("sum", "AddV2", "v", "epsilon"),
    node("root", "Rsqrt", "sum"),
    node("gain", "Mul", "root", "w"),
    node("scaled", "Mul", "x", "gain"),
    node("centre", "Mul", "mean", "gain"),
    node("shift", "Sub", "b", "centre"),
    node("y", "AddV2", "scaled", "shift"),
]


@pytest.mark.parametrize("nodes", [FUSED, WRITTEN_OUT], ids=["fused", "written out"])
def test_a_batch_norms_statistics_have_no_gradient(nodes):
    held = [constant(name, [2, 3]) for name in "wbmv"]
    graph = pa.Graph.load(
        b"".join([placeholder("x"), *held, node("mean", "Identity", "m"), *nodes])
    )
    feeds = {"x": pa.ones((1, 1, 1, 2), "float32")}
    slopes = pa.grad(lambda variables: graph.run(feeds | variables, ["y"])["y"].sum())
    assert [name for name, x in slopes(graph.variables).items() if x.any()] == ["w:0", "b:0"]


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
