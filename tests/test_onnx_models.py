"""Whole ONNX models: loops, functions, external data, and files that are damaged or hostile."""

import io
import itertools

import numpy as np
import onnx
import polyad as pa
import pytest
from onnx import helper, numpy_helper
from onnx_models import model, parsed, run_in_onnxruntime
from oracle import assert_same, sample

X = {"x": np.float32([0.5, 1.5, -0.25])}
MODELS = {
    "a loop that ends by its data": """
        main (float[3] x) => (float[3] y, float[?, 3] seen) {
            yes = Constant <value = bool {1}> ()
            y, seen = Loop ("", yes, x) <body = step (int64 i, bool on, float[3] a)
                    => (bool more, float[3] b, float[3] item) {
                b = Mul (a, x)
                item = Sin (b)
                top = ReduceMax <keepdims = 0> (b)
                limit = Constant <value = float {20}> ()
                more = Less (top, limit)
            }>
        }""",
    "a branch in a counted loop": """
        main (float[3] x) => (float[3] y) <int64 rounds = {5}, int64 two = {2}> {
            y = Loop (rounds, "", x) <body = step (int64 i, bool on, float[3] a)
                    => (bool more, float[3] b) {
                more = Identity (on)
                early = Less (i, two)
                b = If (early) <then_branch = yes () => (float[3] c) { c = Mul (a, x) },
                                else_branch = no () => (float[3] d) { d = Cos (a) }>
            }>
        }""",
    "a state that grows": """
        main (float[3] x) => (float[?] y) <int64 rounds = {3}> {
            y = Loop (rounds, "", x) <body = step (int64 i, bool on, float[?] a)
                    => (bool more, float[?] b) {
                more = Identity (on)
                squares = Mul (a, a)
                b = Concat <axis = 0> (a, squares)
            }>
        }""",
    "a scan from the end": """
        main (float[3] x) => (float[3] y) <float start = {1}> {
            last, y = Scan <num_scan_inputs = 1, scan_input_directions = [1],
                body = step (float a, float item) => (float b, float out) {
                    b = Mul (a, item)
                    out = Tanh (b)
                }> (start, x)
        }""",
    "a sequence": """
        main (float[3] x) => (float[?] y) <int64 first = {0}> {
            pieces = SplitToSequence (x)
            squares = Mul (x, x)
            more = SequenceInsert (pieces, squares, first)
            fewer = SequenceErase (more)
            y = ConcatFromSequence <axis = 0> (fewer)
        }""",
    "a shape that depends on the data": """
        main (float[3] x) => (float[?] y) <float zero = {0}> {
            positive = Greater (x, zero)
            kept = Compress (x, positive)
            y = Exp (kept)
        }""",
    "an average that overhangs": """
        main (float[3] x) => (float[1, 1, 2] y) <int64[2] axes = {0, 1}> {
            row = Unsqueeze (x, axes)
            y = AveragePool <kernel_shape = [2], strides = [2], ceil_mode = 1,
                count_include_pad = 1> (row)
        }""",
    "functions with parameters": """
        main (float[3] x) => (float[3] y) { y = own.Twice <slope = 0.5> (x) }
        <domain: "own", opset_import: ["": 21, "own": 1]>
        Twice <slope> (a) => (c) { b = own.Leak <by: float = @slope> (a)  c = own.Leak (b) }
        <domain: "own", opset_import: ["": 21]>
        Leak <by: float = 0.125> (a) => (b) { b = LeakyRelu <alpha: float = @by> (a) }""",
}


def assert_close(got, want):
    assert list(got) == list(want)
    assert_same(list(got.values()), list(want.values()), ulps=16)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_runs_and_saves_as_it_is(name):
    data, saved = model(MODELS[name]), io.BytesIO()
    graph, want = pa.Graph.load(data), run_in_onnxruntime(data, X)
    assert_close(graph.run(X), want)
    graph.save(saved)
    np.testing.assert_equal(run_in_onnxruntime(saved.getvalue(), X), want)


@pytest.mark.parametrize("name", MODELS)
def test_its_gradient_is_that_of_finite_differences(name):
    data, step = model(MODELS[name]), np.float32(2**-9)
    graph = pa.Graph.load(data)
    totals = [
        [run_in_onnxruntime(data, {"x": X["x"] + side})["y"].sum(dtype=float) for side in (d, -d)]
        for d in step * np.eye(3, dtype="float32")
    ]
    got = pa.grad(lambda x: graph.run({"x": x})["y"].sum())(pa.asarray(X["x"]))
    want = np.subtract(*np.transpose(totals)) / (2 * step)
    np.testing.assert_allclose(np.asarray(got), want, rtol=5e-3, atol=5e-3)


@pytest.mark.parametrize(("rule", "offset"), [("asymmetric", 0), ("tf_half_pixel_for_nn", 1)])
def test_resizing_to_a_size_picks_the_exact_elements(rule, offset):
    text = f"""main (float[n] x, int64[1] size) => (float[m] y) {{
        y = Resize <coordinate_transformation_mode = "{rule}", nearest_mode = "floor">
            (x, "", "", size)
    }}"""
    graph = pa.Graph.load(model(text))
    for old, new in itertools.product([6, 14, 22, 28], range(1, 50)):
        got = graph.run({"x": np.arange(old, dtype="float32"), "size": np.array([new])})["y"]
        assert got.tolist() == [(2 * at + offset) * old // (2 * new) for at in range(new)]


@pytest.mark.parametrize(
    ("node", "slope"), [("ReduceL2", 0), ("GlobalLpPool", 0), ("LpNormalization", 1)]
)
def test_a_norm_has_a_finite_gradient_at_zero(node, slope):
    graph = pa.Graph.load(model(f"main (double[1, 1, 2] x) => (double[] y) {{ y = {node} (x) }}"))
    gradient = pa.grad(lambda x: graph.run({"x": x})["y"].sum())(pa.zeros((1, 1, 2)))
    assert gradient.tolist() == [[[slope, slope]]]


def test_what_decides_a_shape_is_not_a_variable():
    text = """main (float[3] x) => (float[6] y) <float[1] twice = {2}, float gain = {3}> {
        long = Resize (x, "", twice)  y = Mul (long, gain)
    }"""
    assert list(pa.Graph.load(model(text)).variables) == ["gain"]


def test_a_split_into_too_many_pieces_is_refused_at_once():
    text = """main () => (float[1] y) <int64[1] most = {2147483647}, int64 one = {1}> {
        a = ConstantOfShape (most)  b = SplitToSequence (a, one)  y = SequenceAt (b, one)
    }"""
    with pytest.raises(ValueError, match=r"over 2\^24"):
        pa.Graph.load(model(text)).run({})


def dense_layer(outputs=40):
    layer = parsed("main (float[n, 50] x) => (float[n, ?] y) { h = MatMul (x, w)  y = Relu (h) }")
    weights = sample((50, outputs), "float32")
    layer.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    return layer, weights


def test_weights_are_variables_and_inner_values_can_be_fetched_or_fed():
    (layer, w), x = dense_layer(), sample((2, 50), "float32")
    graph = pa.Graph.load(layer.SerializeToString())
    assert (graph.inputs["x"].shape, str(graph.inputs["x"])) == ((None, 50), "float32[n, 50]")
    assert_same(graph.run({"x": x}, ["h"])["h"], x @ w, 8, scale=1000)
    assert graph.run({"h": np.float32([[-1, 2]])})["y"].tolist() == [[0, 2]]
    gradient = pa.grad(lambda weights: graph.run({"x": x, **weights}, ["h"])["h"].sum())
    assert_same(gradient(graph.variables)["w"], x.T @ np.ones((2, 40), "float32"), 4)
    for scale in 2, 3:
        graph.assign({"w": w * scale})
        assert_same(graph.run({"x": x}, ["h"])["h"], x @ (w * scale), 8, scale=3000)


def test_weights_are_packed_once_whatever_is_fed_and_fetched():
    (layer, w), before = dense_layer(40_000), pa.memory.stats().live_bytes
    graph = pa.Graph.load(layer.SerializeToString())
    for rows in range(1, 20):
        graph.run({"x": pa.ones((rows, 50), dtype="float32")}, [*graph.outputs] * (1 + rows % 2))
    # The graph has its variables, and beside them their packed form.
    assert pa.memory.stats().live_bytes - before < 2.2 * w.nbytes


@pytest.fixture
def external(tmp_path):
    """Saves a layer whose weights are said to lie at some location, and gives its path."""
    layer, weights = dense_layer()
    (tmp_path / "model/parts").mkdir(parents=True)
    for place in "model/parts/weights", "elsewhere":
        (tmp_path / place).write_bytes(b"head" + weights.tobytes())

    def save(location, offset=4):
        onnx.external_data_helper.set_external_data(layer.graph.initializer[0], location, offset)
        layer.graph.initializer[0].ClearField("raw_data")
        (tmp_path / "model/layer.onnx").write_bytes(layer.SerializeToString())
        return tmp_path / "model/layer.onnx"

    return save


def test_external_data(external):
    path = external("parts/weights")
    assert_same(pa.Graph.load(path).variables["w"], dense_layer()[1])
    with pytest.raises(ValueError, match="load the model by its path"):
        pa.Graph.load(path.read_bytes())


@pytest.mark.parametrize("location", ["../elsewhere", "parts/../../elsewhere", "link", "{}"])
def test_external_data_stays_in_the_models_folder(external, tmp_path, location):
    (tmp_path / "model/link").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(ValueError, match="outside the model's folder"):
        pa.Graph.load(external(location.format(tmp_path / "elsewhere")))


def test_external_data_that_is_cut_short(external):
    with pytest.raises(ValueError, match="takes 8000 bytes, not 7904"):
        pa.Graph.load(external("parts/weights", offset=100))


def test_all_that_is_unsupported_is_listed_at_once():
    text = """main (float[3] x) => (float[3] y) {
        [first] a = own.Warp (x)  [second] b = ImageDecoder (a)  [third] c = own.Warp (b)
        [fourth] y = Relu <sharpness = 2> (c)
    }"""
    with pytest.raises(ValueError) as caught:
        pa.Graph.load(model(text))
    assert str(caught.value).splitlines()[1:] == [
        '  the attribute "sharpness" of Relu, in "fourth"',
        '  the operator ImageDecoder, in "second"',
        '  the operator own.Warp, in "first", "third"',
    ]


def nested_functions(depth, calls):
    text = "main (float[3] x) => (float[3] y) { y = own.F0 (x) }"
    for level in range(depth):
        callee = f"own.F{level + 1}" if level + 1 < depth else "Neg"
        body = " ".join(f"v{at + 1} = {callee} (v{at})" for at in range(calls))
        text += f'<domain: "own", opset_import: ["": 21]> F{level} (v0) => (v{calls}) {{ {body} }}'
    return text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("main (float x) => (float y) { y = Neg (z)  z = Neg (y) }", "on a cycle"),
        ("main (float x) => (float y) { y = Neg (z) }", 'needs "z", which nothing gives'),
        ("main (float x) => (float y) { y = Neg (x)  y = Abs (x) }", 'two values are named "y"'),
        ("main (string x) => (string y) { y = Identity (x) }", "strings"),
        (nested_functions(2, 1).replace("Neg", "own.F0"), "calls itself"),
        (nested_functions(31, 1), "nested over 30 deep"),
        (nested_functions(29, 2), r"over 2\^23 nodes"),
    ],
    ids=lambda text: text[:30],
)
def test_a_model_that_cannot_run_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        pa.Graph.load(model(text))


def test_a_newer_operator_set_is_refused():
    with pytest.raises(ValueError, match="operator set 99"):
        pa.Graph.load(model(MODELS["a sequence"], opset=99))


def test_a_file_cut_short_is_refused_by_name(tmp_path):
    data, path = model(MODELS["a scan from the end"]), tmp_path / "short.onnx"
    for length in range(0, len(data) - 20, 7):
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"short\.onnx"):
            pa.Graph.load(path)


def test_an_error_in_a_run_names_its_node():
    text = "main (float[n] x, int64 i) => (float y) { [pick] y = Gather (x, i) }"
    with pytest.raises(IndexError, match=r'node "pick" \(Gather\).* 7'):
        pa.Graph.load(model(text)).run(X | {"i": 7})


def test_a_long_chain_of_nodes_in_reverse_order():
    chain = parsed("main (float[3] v0) => (float[3] v20001) {}")
    for at in reversed(range(20_001)):
        chain.graph.node.append(helper.make_node("Neg", [f"v{at}"], [f"v{at + 1}"]))
    assert_same(pa.Graph.load(chain.SerializeToString()).run({"v0": X["x"]})["v20001"], -X["x"])
