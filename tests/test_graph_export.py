"""A graph that is traced and saved here gives the same outputs in onnxruntime, and when loaded."""

import math
import os
import subprocess
import sys

import numpy as np
import onnx.inliner
import polyad as pa
import pytest
from onnx_models import run_in_onnxruntime, saved
from oracle import INTEGERS, REAL, assert_same, sample, with_gaps


def assert_exports(function, *arrays, ulps=8, scale=0.0):
    def outputs(**inputs):
        results = function(*inputs.values())
        return {f"y{at}": y for at, y in enumerate(results if type(results) is list else [results])}

    feeds = {f"x{at}": np.asarray(a) for at, a in enumerate(arrays)}
    graph = pa.Graph.trace(outputs, feeds)
    data = saved(graph)
    ours = [list(one.run(feeds).values()) for one in (graph, pa.Graph.load(data))]
    for optimized in False, True:
        want = list(run_in_onnxruntime(data, feeds, optimized).values())
        for got in ours:
            assert_same(got, want, ulps, scale)
    return want


SPECIAL = np.float32([0, -0.0, 1e-6, -0.3, 0.5, 1, -1, 1.5, -2.5, 7, np.inf, -np.inf, np.nan])
WHOLE = np.int32([0, 1, -1, 2, -3, 7, 31, 40, -100])
WIDE_FLOATS = pytest.mark.parametrize("dtype", ["float32", "float64"])


def extremes(dtype):
    info = np.iinfo(dtype)
    ends = [info.min, info.min + 1, info.max, info.max // 2 + 1, info.max // 3]
    return np.concatenate([WHOLE.astype(dtype), np.array(ends, dtype)])


@pytest.mark.parametrize(
    "name",
    """abs acos acosh asin asinh atan atanh cbrt ceil cos cosh exp exp2 expm1 floor isfinite isinf
    isnan log log10 log1p log2 logical_not negative reciprocal round sign signbit sin sinh sqrt
    square tan tanh trunc""".split(),
)
@WIDE_FLOATS
def test_functions_of_one_float(name, dtype):
    assert_exports(getattr(pa, name), SPECIAL.astype(dtype))


@pytest.mark.parametrize(
    "name", "acos acosh asin asinh atan atanh cbrt cosh expm1 log10 log1p log2 sinh".split()
)
def test_a_formula_in_double_precision_is_accurate_at_every_size(name):
    near_one = 1 + np.outer([1, -1], np.logspace(-16, 0, 99)).ravel()
    x = np.concatenate([np.logspace(-300, 308, 999), np.linspace(0, 30, 999), near_one, [710]])
    assert_exports(getattr(pa, name), np.concatenate([x, -x]))


def test_the_tangent_in_double_precision():
    """onnxruntime's sine and cosine have an absolute error, so the angles are compared."""
    assert_exports(lambda x: pa.atan(pa.tan(x)), np.linspace(-30, 30, 999), scale=1)


TAILS = {
    "erf": (pa.special.erf, math.erf),
    "erfc": (pa.special.erfc, math.erfc),
    "gelu": (pa.nn.gelu, lambda x: x * math.erfc(-x / 2**0.5) / 2),
    "sigmoid": (pa.nn.sigmoid, lambda x: 1 / (1 + math.exp(-x))),
}


@pytest.mark.parametrize("name", TAILS)
@WIDE_FLOATS
def test_tails_are_kept(name, dtype):
    (function, exact), far = TAILS[name], 9 if dtype == "float32" else 26
    x = np.concatenate([np.linspace(-far, far, 2001), np.logspace(-30, 0, 99)]).astype(dtype)
    [got] = assert_exports(function, x, ulps=16)
    np.testing.assert_allclose(got, [exact(float(v)) for v in x], 2e-6 if far == 9 else 1e-12)
    assert_exports(function, SPECIAL.astype(dtype), ulps=16)


@WIDE_FLOATS
def test_the_logarithm_of_a_power_is_whole(dtype):
    counts = np.arange(11, dtype=dtype)
    got = assert_exports(lambda a, b: [pa.log2(a), pa.log10(b)], 8**counts, 10**counts)
    np.testing.assert_array_equal(got, [3 * counts, counts])


def test_formulas_keep_the_sign_of_zero():
    def signs(x, y):
        return [pa.signbit(zero) for zero in (pa.expm1(x), pa.log1p(x), x // y, x % y)]

    assert_exports(signs, np.array([[0.0], [-0.0], [4.0]]), np.array([2.0, -2.0, 8.0, -np.inf]))


@pytest.mark.parametrize(
    "name",
    """add atan2 copysign divide equal floor_divide fmax fmin greater hypot less_equal logaddexp
    logical_xor maximum minimum multiply not_equal pow remainder subtract""".split(),
)
@WIDE_FLOATS
def test_functions_of_two_floats(name, dtype):
    x = SPECIAL.astype(dtype)
    assert_exports(getattr(pa, name), x[:, None], x, scale=name == "logaddexp")


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(
    "name",
    """add bitwise_and bitwise_left_shift bitwise_right_shift bitwise_xor floor_divide fmin less
    maximum multiply remainder subtract""".split(),
)
def test_functions_of_two_integers(name, dtype):
    assert_exports(getattr(pa, name), extremes(dtype)[:, None], extremes(dtype))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers_are_totalled_and_ranked_exactly(dtype):
    def each(x):
        names = "sum prod cumsum min max argmin argmax sort argsort".split()
        results = [getattr(pa, name)(x, axis=axis) for name in names for axis in (0, 1)]
        return [*results, x.sum(dtype=dtype), (x | 1).prod(), x @ x.T, pa.sign(x), x ** (x & 7)]

    assert_exports(each, extremes(dtype).reshape(2, 7))


def test_a_long_sum_keeps_its_digits():
    assert_exports(lambda x: [x.sum(), x.mean()], np.full(300_000, 0.1, "float32"), ulps=16)


def test_a_variance_far_from_zero():
    x = (3e4 + sample((500, 2), spread=0.01)).astype("float32")
    graph = pa.Graph.trace(lambda x: {"v": pa.var(x, axis=0), "s": pa.std(x.T, axis=1)}, {"x": x})
    data, want = saved(graph), [x.var(0, dtype=float), x.std(0, dtype=float)]
    for got in pa.Graph.load(data).run({"x": x}), run_in_onnxruntime(data, {"x": x}):
        np.testing.assert_allclose(list(map(np.asarray, got.values())), want, 1e-5)


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
def test_a_spread_with_no_degrees_of_freedom(name):
    x = np.array([[1, 2, 4], [1, np.nan, 3]])
    got = assert_exports(lambda x: [getattr(pa, name)(x, axis=1, ddof=k) for k in (2, 3, 4)], x)
    assert np.isnan(got).tolist() == [[False, True], [True, True], [True, True]]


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


@pytest.mark.parametrize("dtype", [*REAL, "bfloat16"])
def test_every_dtype_can_be_moved_and_pooled(dtype):
    def each(x, i):
        x = x.astype(dtype)
        moves = ("views", "reads", "sorts")
        results = [y for name in moves for y in ARRANGEMENTS[name](x, i)]
        results += [pa.pad(x, 1), pa.tile(x, 2), pa.where(x > x[0], x, x[1]), pa.tril(x)]
        results += [pa.nn.max_pool(x, 2, padding=1), pa.nn.max_pool(x[None, None, None], 1)]
        slots = pa.TensorArray(dtype, 4).write(i[0], x)
        return [y.astype("float64") for y in [*results, slots.stack(), slots.read(i[1])]]

    assert_exports(each, sample((3, 4, 5), "uint8"), np.array([2, -3]))


@pytest.mark.parametrize("dtype", ["int8", "int64", "uint64", "float32", "float64"])
@pytest.mark.parametrize("rank", [1, 2, 4])
def test_windows_for_which_onnxruntime_has_no_kernel(dtype, rank):
    def layers(x, w):
        uneven = {"stride": (2, 1, 1, 3)[:rank], "dilation": (1, 2, 1, 1)[:rank], "padding": 1}
        return [pa.nn.conv(x, w, groups=2, **uneven), pa.nn.avg_pool(x, 2, padding=1)]

    x, w = sample((2, 4, *(5, 4, 3, 3)[:rank]), dtype), sample((6, 2, *(3, 2, 1, 2)[:rank]), dtype)
    assert_exports(layers, x, w, scale=200)


@WIDE_FLOATS
def test_max_pooling_keeps_nan_and_infinity(dtype):
    x = np.array([[[np.nan, 1, 2, np.nan, -np.inf, -np.inf, np.inf, 0]]], dtype)
    [got] = assert_exports(lambda x: pa.nn.max_pool(x, 2), x)
    np.testing.assert_array_equal(got.ravel(), [np.nan, np.nan, -np.inf, np.inf])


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


def test_a_slot_that_was_emptied_cannot_be_read():
    def read_after_take(x, i):
        return {"y": pa.TensorArray(x.dtype).unstack(x).take(i[0])[1].read(i[1])}

    x = sample((3, 2))
    assert_exports(lambda x, i: read_after_take(x, i)["y"], x, np.array([0, 2]))
    feeds = {"x": x, "i": np.array([1, 1])}
    data = saved(pa.Graph.trace(read_after_take, feeds))
    with pytest.raises(ValueError, match="emptied by `take`"):
        pa.Graph.load(data).run(feeds)
    with pytest.raises(Exception, match="cannot be reshaped"):
        run_in_onnxruntime(data, feeds)


@pytest.mark.parametrize("name", ["x", "y"])
def test_complex_numbers_are_refused_even_if_nothing_computes_with_them(name):
    example, constant = (1j, 1.0) if name == "x" else (1.0, 1j)
    graph = pa.Graph.trace(lambda x: {"y": pa.asarray(constant)}, {"x": example})
    with pytest.raises(ValueError, match=f'cannot express "{name}", which is complex128'):
        saved(graph)


def test_saving_under_the_memory_limit_is_a_memory_error(tmp_path):
    graph = pa.Graph.trace(lambda x: {"y": pa.special.erfc(x)[::2].sum()}, {"x": pa.ones(4)})
    pa.memory.set_limit(pa.memory.stats().live_bytes)
    try:
        with pytest.raises(MemoryError):
            graph.save(tmp_path / "model.onnx")
    finally:
        pa.memory.set_limit(None)


WITHOUT_ROOM = """
import contextlib, io, resource, polyad as pa
pa.set_num_threads(1)
graph = pa.Graph.trace(lambda w: {"y": -w}, {}, {"w": pa.arange(2.0**23)})
file = io.BytesIO()
graph.save(file)
file.seek(0)
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 2**24,) * 2)
# A free-threaded Python's allocator has room in reserve, which the limit does not take away.
reserve = []
with contextlib.suppress(MemoryError):
    while True:
        reserve.append(bytes(2**25))
for attempt in lambda: graph.save(io.BytesIO()), lambda: pa.Graph.load(file):
    try:
        attempt()
    except MemoryError:
        print("refused")
"""


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="it needs Linux")
def test_having_no_room_for_the_file_is_a_memory_error():
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_ROOM], text=True)
    assert said.split() == ["refused"] * 2


def test_the_functions_in_a_file_can_be_inlined():
    def both(x):
        return {"y": pa.special.erfc(pa.nn.conv(x, pa.stop_gradient(x)))}

    feeds = {"x": sample((2, 3, 4), spread=1)}
    graph = pa.Graph.trace(both, feeds)
    plain = onnx.inliner.inline_local_functions(onnx.load_from_string(saved(graph)))
    assert not plain.functions and {node.domain for node in plain.graph.node} == {""}
    got = pa.Graph.load(plain.SerializeToString()).run(feeds)
    assert_same(got["y"], graph.run(feeds)["y"], 256)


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


def test_a_loop_reads_a_value_that_was_cast_there_and_back():
    def running(x):
        return pa.scan(lambda total, item: (total + item, total), 0, pa.floor(x))[1]

    assert_exports(running, sample(3, "uint8"))
