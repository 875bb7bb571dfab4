"""What ONNX's own cases leave out: older operator sets, rounding, NaN and infinity."""

import itertools

import numpy as np
import onnx
import polyad as pa
import pytest
import torch
from onnx import helper, numpy_helper
from onnx_models import run_in_onnxruntime, saved
from oracle import assert_same, sample


def one_node(operator, opset, inputs, count=1, **attributes):
    """A model's file and its feeds. An input that is `None` is left out."""
    names = ["" if x is None else f"x{at}" for at, x in enumerate(inputs)]
    feeds = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in feeds.items()
    ]
    node = helper.make_node(operator, names, [f"y{at}" for at in range(count)], **attributes)
    outputs = list(map(helper.make_empty_tensor_value_info, node.output))
    graph, opsets = helper.make_graph([node], "main", ports, outputs), [("", opset)]
    imports = list(itertools.starmap(helper.make_opsetid, opsets))
    return helper.make_model(graph, opset_imports=imports, ir_version=10).SerializeToString(), feeds


def run(*node, **attributes):
    data, feeds = one_node(*node, **attributes)
    return pa.Graph.load(data).run(feeds)["y0"]


def assert_as_onnxruntime(*node, ulps=0, **attributes):
    data, feeds = one_node(*node, **attributes)
    got, want = pa.Graph.load(data).run(feeds), run_in_onnxruntime(data, feeds)
    assert_same(list(got.values()), list(want.values()), ulps, scale=1)


@pytest.mark.parametrize("rounding", ["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("rule", ["asymmetric", "half_pixel", "align_corners"])
def test_nearest_resizing_by_a_rounded_scale(rule, rounding):
    for scale, length in itertools.product([0.1, 0.3, 0.6, 2 / 3, 1.1, 1.4, 2.4], [20, 45]):
        inputs = [np.arange(length, dtype="float32"), None, np.float32([scale])]
        how = {"coordinate_transformation_mode": rule, "nearest_mode": rounding}
        assert_as_onnxruntime("Resize", 19, inputs, **how)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("length", [4, 25])
def test_upsampling_by_a_rounded_scale(mode, length):
    inputs = [sample((1, length), "float32", spread=1), np.float32([1, 1.2])]
    assert_as_onnxruntime("Upsample", 9, inputs, mode=mode, ulps=64)


@pytest.mark.parametrize("mode", ["bilinear", "nearest", "bicubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_sampling_reads_no_pixel_that_is_far_from_the_point(mode, padding):
    x, grid = sample((1, 2, 6, 7), spread=1), sample((1, 9, 9, 2), spread=1.8)
    x[0, :, 0, 0] = np.nan
    want = torch.nn.functional.grid_sample(*map(torch.tensor, (x, grid)), mode, padding, False)
    got = run("GridSample", 16, [x, grid], mode=mode, padding_mode=padding)
    assert_same(got, want.numpy(), 64, scale=1)


def test_a_deformed_convolution_reads_zeros_beside_the_image():
    x, offsets = np.float32([[[[np.inf, 1], [2, 3]]]]), np.full((1, 2, 2, 2), 1, "float32")
    got = run("DeformConv", 19, [x, np.ones((1, 1, 1, 1), "float32"), offsets])
    assert got.tolist() == [[[[3, 0], [0, 0]]]]


@pytest.mark.parametrize(("opset", "seen"), [(23, 4), (24, 1)])
@pytest.mark.parametrize("mask", [np.ones((1, 1), bool), np.zeros((2, 1), "float32")])
def test_a_mask_of_one_key_is_broadcast_and_later_padded(opset, seen, mask):
    queries, keys = np.zeros((1, 1, 2, 2), "float32"), sample((1, 1, 4, 2), "float32")
    want = np.broadcast_to(keys[:, :, :seen].mean(2, keepdims=True), queries.shape)
    assert_same(run("Attention", opset, [queries, keys, keys, mask]), want, 4, scale=9)


@pytest.mark.parametrize(("opset", "shape"), [(1, (3, 1)), (6, (3, 1)), (7, (3,))])
def test_prelu_has_slopes_by_channel_and_later_broadcasts(opset, shape):
    x, slopes = sample((2, 3, 3), "float32"), np.float32([2, 3, 5])
    assert_same(run("PRelu", opset, [x, slopes]), np.where(x > 0, x, x * slopes.reshape(shape)))


def test_the_first_selu_has_rounder_constants():
    assert_same(run("Selu", 1, [np.array([2, -np.inf])]), np.array([2, -1.6732]) * 1.0507, 2)


ENDS = np.float32([-np.inf, -2, 3, np.inf])


def test_a_missing_bound_is_the_last_finite_number():
    assert_as_onnxruntime("Clip", 7, [ENDS], min=0.0)
    for x in ENDS, ENDS.astype("float64"):
        assert_as_onnxruntime("Clip", 13, [x, None, x[2]])


def test_nan_is_not_over_a_threshold():
    assert_as_onnxruntime("ThresholdedRelu", 10, [np.append(ENDS, np.float32("nan"))])


def test_a_range_that_nearly_reaches_its_end():
    for start, stop in itertools.product([0, 0.1, 1], [0.3, 0.7, 1.3, 2.3]):
        assert_as_onnxruntime("Range", 11, list(np.float32([start, stop, 0.1])), ulps=16)


@pytest.mark.parametrize(("operator", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_a_sequence_of_no_steps(operator, gates):
    shapes = (3, 2, 2), (2, 2 * gates, 2), (2, 2, 2)
    x, weights, start = (sample(shape, "float32", spread=1) for shape in shapes)
    inputs = [x, weights, weights, None, np.int32([0, 2]), start]
    how = {"hidden_size": 2, "direction": "bidirectional"}
    assert_as_onnxruntime(operator, 14, inputs, 2, ulps=16, **how)


def test_a_sparse_constant_can_be_saved_again():
    parts = map(numpy_helper.from_array, (np.float32([5]), np.array([1])))
    data, _ = one_node("Constant", 13, [], sparse_value=helper.make_sparse_tensor(*parts, [3]))
    typed = onnx.load_from_string(data)
    typed.graph.output[0].CopyFrom(helper.make_tensor_value_info("y0", onnx.TensorProto.FLOAT, [3]))
    again = saved(pa.Graph.load(typed.SerializeToString()))
    assert run_in_onnxruntime(again, {})["y0"].tolist() == [0, 5, 0]
