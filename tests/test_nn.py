"""`nn` against PyTorch, which computes in double precision."""

import numpy as np
import polyad as pa
import pytest
import scipy.special
import torch
from oracle import DTYPES, FLOATS, REAL, assert_same, layouts, sample
from torch.nn import functional


def wide(x):
    return torch.from_numpy(np.array(x, np.promote_types(x.dtype, "float64")))


def narrowed(tensor, dtype):
    """Integers wrap around."""
    return (tensor if np.dtype(dtype).kind not in "iu" else tensor.long()).numpy().astype(dtype)


def of_rank(name, x):
    return getattr(functional, f"{name}{x.ndim - 2}d")


def check_conv(x, weight, bias=None, **options):
    operands = [operand for operand in (x, weight, bias) if operand is not None]
    dtype = np.result_type(*operands)
    want = narrowed(of_rank("conv", x)(*map(wide, operands), **options), dtype)
    ulps, scale = 1 if dtype == "float16" else 32, 27 * weight[0].size ** 0.5
    label = f"{x.shape} {x.strides} {weight.shape} {options}"
    assert_same(pa.nn.conv(*operands, **options), want, ulps, scale, label)


def random_windows(rng, rank):
    """The lengths of a space and of a window that fits it, and the window's options."""
    taps, stride, dilation = (rng.integers(1, most + 1, rank) for most in (5, 4, 3))
    reach, padding = (taps - 1) * dilation, rng.integers(0, taps // 2 + 1)
    space = np.maximum(reach + 1 - 2 * padding, 1) + rng.integers(0, [700, 45, 10][rank - 1], rank)
    options = {"stride": stride, "padding": padding, "dilation": dilation}
    return space.tolist(), taps.tolist(), {name: value.tolist() for name, value in options.items()}


@pytest.mark.parametrize("dtype", ["int32", "float32"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_conv_of_random_shapes_and_options(rank, dtype):
    rng = np.random.default_rng(rank)
    for _ in range(60):
        space, taps, options = random_windows(rng, rank)
        batch, groups, channels = rng.choice([1, 1, 2, 5], 3).tolist()
        filters = int(rng.choice([1, 2, 8, 9, 19]))
        x = sample((batch, groups * channels, *space), dtype)
        check_conv(x, sample((groups * filters, channels, *taps), dtype), groups=groups, **options)


@pytest.mark.parametrize(
    ("space", "weights", "options"),
    [
        # More channels, filters or taps than one block holds.
        ((1, 70, 9, 9), (130, 70, 3, 3), {"padding": 1}),
        ((9, 3, 4, 4), (1100, 3, 3, 3), {"padding": 1}),
        ((2, 2, 30, 700), (9, 2, 19, 21), {"stride": (1, 3)}),
        ((1, 2, 2000), (10, 2, 900), {"padding": 400}),
        ((2, 300, 8, 8), (2, 300, 3, 3), {}),
        # Pointwise, and depthwise over many small planes and few large ones.
        ((3, 40, 20, 20), (24, 20, 1, 1), {"groups": 2}),
        ((2, 300, 23, 27), (70, 300, 1, 1), {}),
        ((3, 40, 20, 20), (24, 40, 1, 1), {"stride": 2}),
        ((3, 333, 7, 7), (333, 1, 3, 3), {"padding": 1, "groups": 333}),
        ((1, 2, 100, 301), (2, 1, 17, 17), {"padding": 8, "groups": 2}),
        # Windows that reach far, or lie wholly in the padding.
        ((1, 1, 30_000), (1, 1, 3), {"dilation": 14_000}),
        ((1, 1, 300, 300), (2, 1, 3, 3), {"dilation": 140, "stride": 3}),
        ((2, 3, 2, 3), (3, 3, 2, 2), {"padding": 40}),
        ((2, 3, 2, 3), (9, 3, 2, 2), {"padding": 40}),
    ],
)
def test_conv_at_the_edges_of_its_blocks(space, weights, options):
    for dtype in ["float32", "float64"]:
        check_conv(sample(space, dtype), sample(weights, dtype), **options)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("filters", [2, 20])
def test_conv_in_every_dtype_and_layout(filters, dtype):
    x, weights = sample((2, 4, 9, 12), dtype), sample((filters, 2, 3, 2), dtype)
    channels_last = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    for view in [*layouts(x), channels_last]:
        check_conv(view, weights, sample(filters, dtype), padding=1, groups=2)
        check_conv(view, weights[..., :1, :1], groups=2)
    for view in layouts(weights):
        check_conv(x, view, stride=2, groups=2)


def test_conv_promotes_and_takes_empty_arrays():
    check_conv(sample((1, 2, 9), "uint8"), sample((3, 2, 4), "float32"), sample(3, "float64"))
    check_conv(np.ones((0, 2, 9)), np.ones((3, 2, 4)))
    assert_same(pa.nn.conv(np.ones((2, 0, 5)), np.ones((9, 0, 2))), np.zeros((2, 9, 4)))
    assert_same(pa.nn.conv(np.ones((2, 1, 0)), np.ones((9, 1, 2)), padding=1), np.zeros((2, 9, 1)))
    assert pa.nn.conv(np.ones((2, 3, 5)), np.ones((0, 3, 2))).shape == (2, 0, 4)
    assert pa.nn.conv([[[1, 2, 3]]], [[[1, 1]]], stride=2**62).tolist() == [[[3]]]


@pytest.mark.parametrize("filters", [1, 9])
def test_a_nan_reaches_only_the_windows_that_hold_it(filters):
    x = sample((2, 1, 12, 12))
    x[0, 0, 5, 11] = np.nan
    check_conv(x, sample((filters, 1, 3, 3)), padding=1)
    assert_same(pa.nn.max_pool(x, 3, 2, 1), functional.max_pool2d(wide(x), 3, 2, 1).numpy())


def test_padding_may_differ_from_side_to_side():
    x, weights, padding = sample((2, 3, 8, 9)), sample((6, 3, 3, 4)), [(0, 2), (3, 1)]
    for fill, ours, theirs, second in [
        (0, pa.nn.conv, functional.conv2d, weights),
        (0, pa.nn.avg_pool, functional.avg_pool2d, (3, 4)),
        (-np.inf, pa.nn.max_pool, functional.max_pool2d, (3, 4)),
    ]:
        padded = wide(np.pad(x, [(0, 0), (0, 0), *padding], constant_values=fill))
        want = theirs(padded, wide(second) if second is weights else second, stride=2)
        assert_same(ours(x, second, stride=2, padding=padding), want.numpy(), ulps=32, scale=100)


def check_pools(x, taps, dilation=1, **options):
    label = f"{x.shape} {x.strides} {taps} {options}"
    want = of_rank("max_pool", x)(wide(x), taps, dilation=dilation, **options)
    got = pa.nn.max_pool(x, taps, dilation=dilation, **options)
    assert_same(got, narrowed(want, x.dtype), label=label)
    dtype = x.dtype if x.dtype.kind == "f" else "float64"
    for counted in [True, False]:
        want = of_rank("avg_pool", x)(wide(x), taps, count_include_pad=counted, **options)
        got = pa.nn.avg_pool(x, taps, count_include_pad=counted, **options)
        assert_same(got, narrowed(want, dtype), 1 if dtype == "float16" else 8, 9, label)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_pools_of_random_shapes_and_options(rank):
    rng = np.random.default_rng(rank)
    for _ in range(60):
        space, taps, options = random_windows(rng, rank)
        shape = (*rng.choice([1, 2, 7], 2), *np.maximum(space, taps))
        check_pools(sample(tuple(map(int, shape)), "float32"), taps, **options)


@pytest.mark.parametrize("dtype", REAL)
def test_pools_in_every_dtype_and_layout(dtype):
    for x in layouts(sample((2, 3, 20, 23), dtype)):
        check_pools(x, 2)
        check_pools(x, 3, stride=2, padding=1)
        check_pools(x, (19, 20), stride=1)
        check_pools(x, (20, 23))


@pytest.mark.parametrize("dtype", [*FLOATS, "int8"])
@pytest.mark.parametrize("axis", [-1, 0, (0, 2), None])
def test_softmax(axis, dtype):
    result = dtype if dtype in FLOATS else "float64"
    for x in layouts(sample((4, 5, 70), dtype) + np.array(100, dtype)):
        for name, scale in [("softmax", 0), ("log_softmax", 1)]:
            want = getattr(scipy.special, name)(x.astype("float64"), axis).astype(result)
            assert_same(getattr(pa.nn, name)(x, axis), want, ulps=8, scale=scale)


def test_softmax_at_the_extremes():
    inf, nan = np.inf, np.nan
    rows = np.array([[1e308, -1e308], [-inf, 2], [-inf, -inf], [inf, 1], [nan, 1], [-900, -1800]])
    assert_same(pa.nn.softmax(rows), wide(rows).softmax(-1).numpy())
    assert_same(pa.nn.log_softmax(rows), wide(rows).log_softmax(-1).numpy())
    assert_same(pa.nn.softmax(np.zeros((3, 0), "float32")), np.zeros((3, 0), "float32"))
    assert_same(pa.nn.log_softmax([np.iinfo("int64").min, 0], None), np.array([-(2.0**63), 0]))


@pytest.mark.parametrize("dtype", FLOATS)
def test_activations(dtype):
    x = np.concatenate([sample(3000), [0, 1e-30, -14, -30, -90, 1e4, np.inf, np.nan]]).astype(dtype)
    exact = x.astype("float64")
    assert_same(pa.nn.sigmoid(x), wide(x).sigmoid().numpy().astype(dtype), ulps=4)
    # SciPy's own error grows with the square of the argument; PyTorch's tail is lost altogether.
    want = (exact * scipy.special.ndtr(exact)).astype(dtype)
    assert_same(pa.nn.gelu(x), want, ulps=1000 if dtype == "float64" else 4)
    assert_same(pa.nn.gelu(x[:3000]), functional.gelu(wide(x[:3000])).numpy().astype(dtype), 4, 1)
    assert pa.nn.gelu(-np.inf) == pa.nn.sigmoid(-np.inf) == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: pa.nn.conv(x[0, 0], x[0, 0]), ValueError, r"conv: .* not \(batch, channels"),
        (lambda x: pa.nn.conv(x, x[0]), ValueError, r"conv: weights of shape \(4, 5, 5\)"),
        (lambda x: pa.nn.conv(x, x[:, :3]), ValueError, "conv: weights .* with groups = 1"),
        (lambda x: pa.nn.conv(x, x[:, :1], groups=4), ValueError, "conv: .*a multiple of groups"),
        (lambda x: pa.nn.conv(x, x, groups=0), ValueError, "conv: there are 0 groups"),
        (lambda x: pa.nn.conv(x, x, [1, 2, 3]), ValueError, "conv: the bias .* for 2 filters"),
        (lambda x: pa.nn.conv(x, x, dilation=2), ValueError, "conv: a window of 5 .* does not fit"),
        (lambda x: pa.nn.conv(x, x, stride=0), ValueError, "conv: a stride is 0"),
        (
            lambda x: pa.nn.conv(x, x, stride=(1, 1, 1)),
            ValueError,
            "conv: stride .* 2 spatial axes",
        ),
        (lambda x: pa.nn.conv(x, x, padding=-1), ValueError, "conv: .* negative"),
        (lambda x: pa.nn.conv(x, x, padding=[(1, 2, 3)]), ValueError, "conv: .* 3 margins"),
        (lambda x: pa.nn.conv(x, x, padding=2**70), ValueError, "conv: padding .* too long"),
        (lambda x: pa.nn.conv(x, x, padding=2**24), MemoryError, "conv: "),
        (lambda x: pa.nn.max_pool(x, 0), ValueError, "max_pool: a window length is 0"),
        (lambda x: pa.nn.max_pool(x, 6), ValueError, "max_pool: a window of 6 .* does not fit"),
        (lambda x: pa.nn.max_pool(x, 5, dilation=2), ValueError, "max_pool: .* does not fit"),
        (lambda x: pa.nn.avg_pool(x, 2, padding=2), ValueError, "avg_pool: .* pad by less"),
        (lambda x: pa.nn.max_pool(x * 1j, 2), TypeError, "max_pool: not defined for complex128"),
        (lambda x: pa.nn.softmax(x, 4), np.exceptions.AxisError, "softmax: "),
        (lambda x: pa.nn.log_softmax(x * 1j), TypeError, "log_softmax: not defined for"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(pa.ones((2, 4, 5, 5)))
