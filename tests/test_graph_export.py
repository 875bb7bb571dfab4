"""A graph that is traced and saved here gives the same outputs in onnxruntime, and when loaded."""

import io

import numpy as np
import onnx
import polyad as pa
import pytest
from onnx_models import run_in_onnxruntime
from oracle import assert_same, sample, with_gaps


def assert_exports(function, *arrays, ulps=8, scale=0.0):
    def outputs(**inputs):
        results = function(*inputs.values())
        return {f"y{at}": y for at, y in enumerate(results if type(results) is list else [results])}

    feeds, file = {f"x{at}": np.asarray(a) for at, a in enumerate(arrays)}, io.BytesIO()
    graph = pa.Graph.trace(outputs, feeds)
    graph.save(file)
    onnx.checker.check_model(file.getvalue(), full_check=True)
    want = list(run_in_onnxruntime(file.getvalue(), feeds).values())
    for one in graph, pa.Graph.load(file.getvalue()):
        assert_same(list(one.run(feeds).values()), want, ulps, scale)


SPECIAL = np.float32([0, -0.0, 1e-6, -0.3, 0.5, 1, -1, 1.5, -2.5, 7, np.inf, -np.inf, np.nan])
WHOLE = np.int32([0, 1, -1, 2, -3, 7, 31, 40, -100])


@pytest.mark.parametrize(
    "name",
    """abs acos acosh asin asinh atan atanh cbrt ceil cos cosh exp exp2 expm1 floor isfinite isinf
    isnan log log10 log1p log2 logical_not negative reciprocal round sign signbit sin sinh sqrt
    square tan tanh trunc""".split(),
)
def test_functions_of_one_float(name):
    assert_exports(getattr(pa, name), SPECIAL)


@pytest.mark.parametrize(
    "name",
    """add atan2 copysign divide equal floor_divide fmax fmin greater hypot less_equal logaddexp
    logical_xor maximum minimum multiply not_equal pow remainder subtract""".split(),
)
def test_functions_of_two_floats(name):
    assert_exports(getattr(pa, name), SPECIAL[:, None], SPECIAL, scale=name == "logaddexp")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32", "int64"])
@pytest.mark.parametrize(
    "name",
    """add bitwise_and bitwise_left_shift bitwise_right_shift bitwise_xor floor_divide less maximum
    multiply remainder subtract""".split(),
)
def test_functions_of_two_integers(name, dtype):
    assert_exports(getattr(pa, name), WHOLE.astype(dtype)[:, None], WHOLE.astype(dtype))


@pytest.mark.parametrize(
    "name", "sum prod mean std var min max argmin argmax any all nansum nanmean nanmax".split()
)
def test_reductions(name):
    def each_way(x):
        return [getattr(pa, name)(x, axis=axis) for axis in (None, 0, -1)]

    assert_exports(each_way, with_gaps(sample((3, 4, 5), "float32", spread=2), 0.05), scale=9)
    for dtype in "int32", "uint8":
        assert_exports(each_way, sample((3, 2), dtype), scale=9)


def written(x, key, values):
    x = x.copy()
    x[key] = values
    return x


ARRANGEMENTS = {
    "views": lambda x, i: [x[1, ::-2], x.T[..., None, 1:], pa.diagonal(x), x[:0], x.reshape(5, -1)],
    "joins": lambda x, i: [pa.concat([x, -x], axis=1), pa.pad(x, 1), pa.roll(x, 2, -1)],
    "reads": lambda x, i: [x[i], x[:, i], x[i, :, i], x[:, i[:, None], i]],
    "writes": lambda x, i: [written(x, np.s_[1:, ::2], 7), written(x, np.s_[:, i], x[:, :2] * 2)],
    "sorts": lambda x, i: [pa.sort(x, axis=1), pa.argsort(x, descending=True)],
    "totals": lambda x, i: [pa.cumulative_sum(x, axis=1), pa.cumulative_prod(x, axis=-1)],
    "products": lambda x, i: [x @ x.mT, x @ x[0, 0], pa.einsum("abc,dbc->ad", x, x)],
    "layers": lambda x, i: [pa.nn.conv(x, x[:, :, :2], padding=1), pa.nn.max_pool(x, 2)],
    "a gradient": lambda x, i: pa.grad(lambda x: pa.tanh(x[i] @ x.mT[0])[::2].sum())(x),
}


@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_other_operations(name):
    x = sample((3, 4, 5), "float32", spread=1)
    assert_exports(ARRANGEMENTS[name], x, np.array([2, -3]), scale=4)


def recurrent(x, w):
    def step(h, item):
        h = pa.cond(item.sum() > 0, lambda: pa.tanh(h @ w + item), lambda: h / 2)
        return h, h.sum()

    return list(pa.scan(step, x[0], x, reverse=True))


def halvings(x, w):
    def step(state):
        value, seen = state
        return value / 2, seen.append(value @ w)

    start = x, pa.TensorArray(x.dtype)
    _, seen = pa.while_loop(lambda state: abs(state[0]).max() > 0.1, step, start)
    return [seen.read(-1), seen.size(), seen, seen.stack(), seen.concat()]


def list_edits(x, w):
    rows = pa.TensorArray(x.dtype).unstack(x).insert(1, w[0]).remove(pa.argmax(x[:, 0]))
    slots = pa.TensorArray(x.dtype, 4).write(pa.argmin(x[0]), w[1])
    return [rows.gather(pa.asarray([-1, 0])), slots.stack()]


@pytest.mark.parametrize("function", [recurrent, halvings, list_edits])
def test_loops_and_lists_and_their_gradients(function):
    x, w = sample((6, 3), "float32", spread=1), sample((3, 3), "float32", spread=1)
    assert_exports(function, x, w, scale=4)
    assert_exports(pa.grad(lambda x, w: (function(x, w)[0] ** 2).sum()), x, w, scale=16)


def test_variables_are_saved_as_they_are_now(tmp_path):
    graph = pa.Graph.trace(lambda x, w: {"y": pa.named(x * w, "h") + 1}, {"x": 1.0}, {"w": 2.0})
    graph.assign({"w": 5.0})
    graph.save(tmp_path / "line.onnx")
    assert run_in_onnxruntime(tmp_path / "line.onnx", {"x": np.array(3.0)}) == {"y": 16}
    loaded = pa.Graph.load(tmp_path / "line.onnx")
    assert loaded.variables == {"w": 5} and loaded.run({"x": 3.0}, ["h"]) == {"h": 15}


def test_what_onnx_cannot_express_is_named_and_the_old_file_stays(tmp_path):
    (tmp_path / "old.onnx").write_text("precious")
    graph = pa.Graph.trace(lambda x: {"y": pa.linalg.cholesky(x)}, {"x": np.eye(2)})
    with pytest.raises(ValueError, match="ONNX cannot express `cholesky`"):
        graph.save(tmp_path / "old.onnx")
    assert (tmp_path / "old.onnx").read_text() == "precious"
