"""Models whose layers become kernels, against onnxruntime, at each vector level."""

import itertools

import numpy as np
import onnx
import onnx.reference
import polyad as pa
import pytest
import scipy.special
from onnx_models import parsed, run_in_onnxruntime

RNG = np.random.default_rng(0)
TYPES = {"float32": "float", "uint8": "uint8", "int8": "int8", "int32": "int32"}


def normal(*shape):
    return RNG.standard_normal(shape, np.float32)


def integers(dtype, *shape):
    info = np.iinfo(dtype)
    # Products of the extremes are those that saturate in 16 bits.
    return RNG.choice([info.min, info.max, *RNG.integers(info.min, info.max, 4)], shape).astype(
        dtype
    )


def model(nodes, feeds, constants, outputs="float y", opset=21):
    """A model whose inputs have open lengths."""
    ports = [f"{TYPES[x.dtype.name]}[{','.join('?' * x.ndim)}] {name}" for name, x in feeds.items()]
    text = f"g ({', '.join(ports).replace('[]', '')}) => ({outputs}) {{ {nodes} }}"
    built = parsed(text, opset)
    for output in built.graph.output:
        output.type.tensor_type.ClearField("shape")
    for name, value in constants.items():
        value = np.float32(value) if isinstance(value, float) else value
        built.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), name))
    return built.SerializeToString()


def by_reference(data, feeds):
    """onnxruntime's products of bytes saturate on some CPUs, and ONNX's reference is exact."""
    evaluator = onnx.reference.ReferenceEvaluator(data)
    return dict(zip(evaluator.output_names, evaluator.run(None, feeds), strict=True))


def work(profile):
    """The calls of each operation, but for those that only move elements."""
    calls = {name: timing.calls for name, timing in profile.operations.items()}
    return {name: calls[name] for name in calls.keys() - {"assign", "contiguous", "astype", "item"}}


def check(nodes, feeds, constants, kernels=None, oracle=run_in_onnxruntime, **options):
    """The kernels and the compiled nodes both agree with the oracle, and only `kernels` ran."""
    data = model(nodes, feeds, constants, **options)
    graph, want = pa.Graph.load(data), oracle(data, feeds)
    graph.run(feeds)
    with pa.profile() as profile:
        direct = graph.run(feeds)
    for got, (name, value) in itertools.product([direct, pa.jit(graph.run)(feeds)], want.items()):
        largest = np.abs(value[np.isfinite(value)], dtype=float).max(initial=0)
        error = 1e-5 * largest if value.dtype.kind == "f" else 0
        np.testing.assert_allclose(np.asarray(got[name]), value, 0, error, strict=True)
    assert all(x.flags.c_contiguous for x in direct.values())
    if kernels is not None:
        assert work(profile) == kernels


@pytest.mark.parametrize("columns", [1, 15, 16, 33, 64, 113])
def test_products_of_each_shape_of_tile(columns):
    for rows, depth in [*((rows, 5) for rows in range(1, 8)), (13, 513), (301, 1100)]:
        weights = {"w": normal(depth, columns)}
        check("y = MatMul (x, w)", {"x": normal(rows, depth)}, weights, {"packed product": 1})


@pytest.mark.parametrize("shape", [(7,), (2, 3, 7), (0, 7), (2, 0, 7)])
def test_products_of_any_rank(shape):
    constants = {"w": normal(7, 20), "b": normal(1, 1, 20)}
    check("p = MatMul (x, w)  y = Add (b, p)", {"x": normal(*shape)}, constants)


GELU = "d = Div (v, root)  e = Erf (d)  g = Add (e, one) "
ACTIVATIONS = [
    *(f"y = {name} (v)" for name in ["Relu", "Sigmoid", "Tanh", "Gelu", "HardSwish", "LeakyRelu"]),
    "y = Clip (v, half, root)",
    "g = Sigmoid (v)  y = Mul (g, v)",
    GELU + "m = Mul (v, g)  y = Mul (m, half)",
    GELU + "m = Mul (half, v)  y = Mul (m, g)",
    GELU + "m = Mul (g, half)  y = Mul (v, m)",
]
NUMBERS = {"half": 0.5, "one": 1.0, "root": 2**0.5, "two": 2.0}


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_epilogues(activation):
    x = normal(9, 6)
    x[0, 0] = np.nan
    layer = "p = Gemm <transB=1, alpha=0.5> (x, w, b)  q = Mul (p, b)  s = Sub (q, one) "
    constants = {"w": normal(70, 6), "b": normal(70), **NUMBERS}
    for residual, kernels in [(normal(9, 70), {"packed product": 1}), (normal(3, 1, 70), None)]:
        feeds = {"x": x, "r": residual}
        check(layer + "v = Add (r, s) " + activation, feeds, constants, kernels, by_reference)
    check(activation, {"v": normal(50, 70).T}, NUMBERS, {"activation": 1})


@pytest.mark.parametrize(
    "nodes",
    [
        "y = Sub (b, p)",
        "y = Add (p, p)",
        "y = Add (p, column)",
        "y = Mul (p, huge)",
        "y = Mul (p, x)",
        "q = Relu (p)  y = Add (q, p)",
        "q = Relu (p)  y = Mul (q, b)",
        "q = Add (p, x)  y = Mul (q, b)",
        "d = Div (p, two)  e = Erf (d)  g = Add (e, one)  m = Mul (p, g)  y = Mul (m, half)",
        "v = Identity (p) " + GELU + "m = Mul (v, g)  h = Mul (m, half)  y = Add (h, e)",
    ],
)
def test_what_only_resembles_a_pattern(nodes):
    constants = {"w": normal(4, 4), "b": normal(4), "column": normal(4, 1), "huge": np.inf}
    check("p = MatMul (x, w) " + nodes, {"x": normal(4, 4)}, constants | NUMBERS)


# The input, the weights and the attributes.
CONVOLUTIONS = [
    ((2, 3, 17, 12), (20, 3, 7, 7), "strides=[2,2], pads=[3,3,3,3]"),
    ((1, 70, 6, 5), (66, 70, 3, 3), "pads=[1,0,2,1]"),
    ((3, 8, 5, 6), (17, 8, 1, 1), "strides=[2,1]"),
    ((2, 6, 200), (1, 6, 5), "dilations=[3], pads=[6,6]"),
    ((1, 2, 9), (4, 2, 2), "dilations=[2]"),
    ((2, 6, 5, 5), (51, 2, 2, 3), 'group=3, auto_pad="SAME_LOWER", strides=[1,2]'),
    ((2, 75, 7, 6), (75, 1, 3, 3), "group=75, pads=[1,1,1,1], strides=[2,1]"),
    ((2, 9, 20), (9, 1, 3), "group=9, pads=[9,2], dilations=[3]"),
    ((1, 4, 6, 6), (8, 1, 3, 3), "group=4"),
    ((3, 50, 13, 15), (53, 50, 3, 3), "pads=[1,2,1,0]"),
    ((1, 3, 4, 5, 4), (5, 3, 2, 3, 2), "pads=[0,1,0,1,1,0]"),
]


@pytest.mark.parametrize(("shape", "filters", "how"), CONVOLUTIONS)
def test_convolutions_with_a_batch_norm_and_a_residual(shape, filters, how):
    nodes = f"""a = Conv <{how}> (x, w, b)  n = BatchNormalization (a, s, t, m, v)
        c = Conv <{how}> (x, w)  r = Add (n, c)  y = Relu (r)"""
    constants = {name: normal(filters[0]) for name in "bstm"}
    constants |= {"w": normal(*filters), "v": normal(filters[0]) ** 2 + 0.1}
    check(nodes, {"x": normal(*shape)}, constants, {"packed conv": 2})


@pytest.mark.parametrize(
    ("shape", "filters", "results", "how"),
    [
        ((2, 6, 9), (6, 5, 16), 5, "strides=[8], pads=[4,4]"),
        ((1, 4, 3, 5), (4, 3, 3, 4), 6, "strides=[2,3], group=2, output_padding=[1,2]"),
        ((1, 4, 3, 5), (4, 1, 3, 3), 4, "group=4, pads=[1,0,2,1]"),
        ((1, 2, 4, 4), (2, 3, 3, 3), 3, 'strides=[2,2], auto_pad="SAME_UPPER"'),
        ((1, 2, 4), (2, 3, 2), 3, "strides=[5]"),
        ((1, 2, 4), (2, 3, 2), 3, "strides=[2], dilations=[3]"),
    ],
)
def test_transposed_convolutions(shape, filters, results, how):
    nodes = f"""a = ConvTranspose <{how}> (x, w, b)  c = ConvTranspose <{how}> (x, w)
        r = Add (a, c)  y = LeakyRelu <alpha=0.1> (r)"""
    check(nodes, {"x": normal(*shape)}, {"w": normal(*filters), "b": normal(results)})


@pytest.mark.parametrize("how", ["pads=[1,1,1,1], strides=[2,2]", "ceil_mode=1, strides=[3,2]"])
def test_pooling_after_a_convolution(how):
    nodes = f"c = Conv (x, w)  y = MaxPool <kernel_shape=[3,2], {how}> (c)"
    feeds, constants = {"x": normal(2, 3, 8, 7)}, {"w": normal(75, 3, 1, 1)}
    check(nodes, feeds, constants, {"packed conv": 1, "max_pool": 1})
    feeds["x"][0, 0, 0, 0] = np.nan
    y = np.asarray(pa.Graph.load(model(nodes, feeds, constants)).run(feeds)["y"])
    assert np.isnan(y[0, :, 0, 0]).all() and np.isnan(y).sum() == 75


WRITTEN_NORM = """m = ReduceMean (x, axis)  c = Sub (x, m)  p = Pow (c, two)
    v = ReduceMean (p, axis)  w = Add (v, tiny)  s = Sqrt (w)  n = Div (c, s)
    g = Mul (n, scale)  y = Add (g, shift)"""


@pytest.mark.parametrize("width", [2, 37, 2100])
def test_normalisations(width):
    feeds = {"x": normal(3, 40, width) + 2}
    constants = {"scale": normal(width), "shift": normal(width), "two": 2.0, "tiny": 1e-2}
    for axis, kernels in [(-1, {"layer norm": 1}), (2, {"layer norm": 1}), (1, None)]:
        check(WRITTEN_NORM, feeds, constants | {"axis": [axis]}, kernels)
    nodes = "y = LayerNormalization <epsilon=0.01> (x, scale, shift)"
    check(nodes, feeds, constants, {"layer norm": 1})
    feeds["x"][0, 0, 0], feeds["x"][0, 1, 0] = -np.inf, 200
    check("y = Softmax (x)", feeds, {}, {"softmax": 1})
    check("y = Softmax (x)", feeds, {}, opset=11)


@pytest.mark.parametrize(
    ("queries", "sources", "mask", "kernels"),
    [
        ((2, 3, 5, 8), (2, 3, 7, 8), (2, 1, 1, 7), {"attention": 1}),
        ((1, 2, 101, 4), (1, 1, 700, 4), (101, 700), {"attention": 1}),
        ((3, 1, 6), (3, 1, 6), (1,), {"attention": 1}),
        ((1, 3, 5, 8), (2, 3, 7, 8), (7,), None),
        ((2, 5, 8), (2, 7, 8), (5, 1), None),
        ((2, 5, 8), (2, 7, 8), (4, 2, 5, 7), None),
        ((5, 8), (7, 8), (7,), None),
    ],
)
def test_attention(queries, sources, mask, kernels):
    nodes = (
        "p = MatMul (q, k)  s = Div (p, two)  t = Add (m, s)  w = Softmax (t)  y = MatMul (w, v)"
    )
    feeds = {"q": normal(*queries), "k": normal(*sources).mT, "v": normal(*sources[:-1], 5)}
    feeds["m"] = normal(*mask)
    feeds["m"][..., 1:2] = -np.inf
    check(nodes, feeds, NUMBERS, kernels)


BYTES = list(itertools.product(["uint8", "int8"], repeat=2))


@pytest.mark.parametrize(("inputs", "weights"), BYTES)
def test_products_of_bytes_are_exact(inputs, weights):
    exact = {"oracle": by_reference, "outputs": "int32 y"}
    for rows, depth, columns in [(1, 1, 1), (5, 7, 17), (40, 2100, 70)]:
        feeds = {"x": integers(inputs, 2, rows, depth), "z": integers(inputs)}
        constants = {"w": integers(weights, depth, columns), "u": integers(weights, columns)}
        for zeros in ["", ", z", ", z, u"]:
            nodes = f"y = MatMulInteger (x, w{zeros})"
            check(nodes, feeds, constants, {"packed product": 1}, **exact)
    # The greatest weights that may be added in pairs of 16 bits, and the least that may not.
    for size in (64, 65):
        small = (
            RNG.choice([-size, size], (2, 40)).repeat(9, 0) + 128 * (weights == "uint8")
        ).astype(weights)
        check("y = MatMulInteger (x, w)", {"x": integers(inputs, 50, 18)}, {"w": small}, **exact)
    for shape, filters, how in CONVOLUTIONS[:-1]:
        feeds = {"x": integers(inputs, *shape), "z": integers(inputs)}
        constants = {"w": integers(weights, *filters), "u": integers(weights)}
        nodes = f"y = ConvInteger <{how}> (x, w, z, u)"
        check(nodes, feeds, constants, {"packed conv": 1}, **exact)


@pytest.mark.parametrize(("inputs", "weights"), BYTES)
def test_layers_from_bytes_to_bytes(inputs, weights):
    # With powers of two as scales and an even zero point, every order of rounding gives the same.
    constants = {"xs": 0.25, "xz": integers(inputs), "ys": 4.0, "yz": np.array(8, inputs)}
    constants |= {"ws": np.float32(2.0 ** RNG.integers(-7, -3, 5)), "wz": integers(weights, 5)}
    operands, exact = (
        "x, xs, xz, w, ws, wz, ys, yz",
        {"oracle": by_reference, "outputs": f"{inputs} y"},
    )
    feeds, own = {"x": integers(inputs, 9, 6)}, {"w": integers(weights, 6, 5)}
    nodes = f"y = QLinearMatMul ({operands})"
    check(nodes, feeds, constants | own, {"packed product": 1, "quantize": 1}, **exact)
    feeds = {"x": integers(inputs, 2, 3, 5, 4)}
    own = {"w": integers(weights, 5, 3, 3, 3), "b": RNG.integers(-9999, 9999, 5, "int32")}
    nodes = f"y = QLinearConv <pads=[1,1,1,1]> ({operands}, b)"
    check(nodes, feeds, constants | own, {"packed conv": 1, "quantize": 1}, **exact)


def test_a_dynamically_quantised_layer():
    nodes = """q, s, z = DynamicQuantizeLinear (x)  t = Mul (s, ws)  i = MatMulInteger (q, w, z)
        f = Cast <to=1> (i)  m = Mul (f, t)  a = Add (b, m)  r = Add (a, x)  y = Relu (r)"""
    constants = {"w": integers("int8", 40, 40), "ws": normal(40) / 99, "b": normal(40)}
    for x in (normal(2, 9, 40), np.abs(normal(3, 40)), 0 * normal(1, 40)):
        check(nodes, {"x": x}, constants, oracle=by_reference)


@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_quantising_rounds_to_even_and_saturates(dtype):
    x = np.float32([*np.arange(-300, 300) / 2, 1e30, -1e30, np.inf, -np.inf]).reshape(2, -1).T
    constants = {"s": 1.0, "z": np.array(7, dtype)}
    check("y = QuantizeLinear (x, s, z)", {"x": x}, constants, outputs=f"{dtype} y")


LAYERS = "h = MatMul (x, w)  g = Relu (h)  y = MatMul (g, w)"


def test_inner_values_and_variables_still_take_part():
    x, w, other = normal(3, 40), normal(40, 40), normal(40, 40)
    graph = pa.Graph.load(model(LAYERS, {"x": x}, {"w": w}))

    def assert_gives(feeds, name, want):
        np.testing.assert_allclose(graph.run(feeds, [name, "y"])[name], want, atol=1e-3)

    assert_gives({"x": x}, "y", np.maximum(x @ w, 0) @ w)
    assert_gives({"x": x}, "h", x @ w)
    assert_gives({"g": x}, "y", x @ w)
    assert_gives({"x": x, "w": other}, "h", x @ other)
    graph.assign({"w": other})
    assert_gives({"x": x}, "y", np.maximum(x @ other, 0) @ other)
    with pytest.raises(ValueError, match=r'node "h" \(MatMul\)'):
        graph.run({"x": normal(3, 39)})


def test_a_new_batch_size_runs_the_same_kernels():
    graph = pa.Graph.load(model(LAYERS, {"x": normal(1, 40)}, {"w": normal(40, 40)}))
    graph.run({"x": normal(1, 40)})
    with pa.profile() as profile:
        for rows in range(2, 12):
            graph.run({"x": normal(rows, 40)})
    assert work(profile) == {"packed product": 20}


def test_a_recurrent_layer_between_packed_ones():
    constants = {"w": normal(5, 6), "u": normal(1, 16, 6), "r": normal(1, 16, 4), "v": normal(4, 3)}
    nodes = "h = MatMul (x, w)  s, last = LSTM <hidden_size=4> (h, u, r)  y = MatMul (last, v)"
    for shape in [(7, 2, 5), (3, 1, 5)]:
        check(nodes, {"x": normal(*shape)}, constants)


def test_an_infinity_stays_one_in_a_large_convolution():
    x, w = np.abs(normal(1, 48, 12, 12)), np.abs(normal(48, 48, 3, 3))
    x[0, 0, 5, 5] = np.inf
    check("y = Conv <pads=[1,1,1,1]> (x, w)", {"x": x}, {"w": w}, oracle=by_reference)


def test_a_written_gelu_is_as_accurate_as_its_formula():
    x = np.float32([*np.linspace(-9, 9, 100_001), -1e30, 1e30, 1e-30])
    graph = pa.Graph.load(model(ACTIVATIONS[-1], {"v": x}, NUMBERS))
    error = np.asarray(graph.run({"v": x})["y"]) - x * scipy.special.ndtr(x.astype(float))
    assert (np.abs(error) <= 4 * np.finfo("f4").eps * np.abs(x)).all()
