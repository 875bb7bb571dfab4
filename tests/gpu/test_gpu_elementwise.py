"""Each row of the operation table, each conversion, and each way that elements can lie."""

import itertools
from pathlib import Path

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
from differential import GPU, agree, cases, holds, moved, results
from oracle import DTYPES, ONE_OF_EACH_SIZE, sample

ALL_DTYPES = [*DTYPES, "bfloat16"]
EXACT_UNARY = """
    bitwise_invert ceil conj floor isfinite isinf isnan logical_not negative positive round signbit
    square trunc
""".split()
UNARY = """
    abs acos acosh asin asinh atan atanh cbrt cos cosh special.erf special.erfc exp exp2 expm1
    nn.gelu log log10 log1p log2 reciprocal nn.sigmoid sign sin sinh sqrt tan tanh
    special.digamma special.erfinv special.gammaln
""".split()
EXACT_BINARY = """
    add bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor copysign equal
    floor_divide fmax fmin greater greater_equal less less_equal logical_and logical_or logical_xor
    maximum minimum multiply nextafter not_equal remainder subtract
""".split()
BINARY = "atan2 divide hypot logaddexp pow".split()
OF_INTEGERS = "abs floor_divide negative pow reciprocal remainder sign".split()


def edges(dtype):
    """Ordinary values, and those at which functions change their ways."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([0, 1, 2, 255], np.uint8).view(bool)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        special = [
            info.min,
            info.min + 1,
            info.max - 1,
            info.max,
            0,
            1,
            2,
            7,
            info.bits - 1,
            info.bits,
        ]
        return np.concatenate(
            [np.array(special, dtype), np.array([-1, -7]).astype(dtype), sample(9, dtype)]
        )
    info = ml_dtypes.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 1e-4, 0.5, 1, 1.5, 2, 2.5, 3, 30, 705, info.max, np.inf]
    real = np.array([*sizes, *(-float(size) for size in sizes), np.nan, -np.nan], float)
    if dtype.kind == "c":
        parts = np.stack(np.meshgrid(real, real), axis=-1).astype(info.dtype)
        return np.concatenate([parts.view(dtype).ravel(), sample(40, dtype)])
    return np.concatenate([real.astype(dtype), sample(40).astype(dtype)])


def is_quick(name, dtype):
    of_bits = name.startswith("bitwise") or name in OF_INTEGERS
    return (
        dtype == "float32"
        or (dtype == "int64" and of_bits)
        or (dtype == "complex128" and name in UNARY + BINARY)
    )


ROWS = list(itertools.product(EXACT_UNARY + UNARY + EXACT_BINARY + BINARY, ALL_DTYPES))


def test_these_are_all_the_rows():
    table = (Path(__file__).parents[2] / "crates/core/src/primitive/table.rs").read_text()
    rows = {line.split()[1] for line in table.splitlines() if line.endswith("];")}
    assert rows == {name.split(".")[-1] for name, _ in ROWS}


@pytest.mark.parametrize("row", cases(ROWS, [row for row in ROWS if is_quick(*row)]), ids="-".join)
def test_row_of_the_table(row):
    name, dtype = row
    function, x = eval(f"pa.{name}"), edges(dtype)
    y = x[:: len(x) // 40 + 1]
    if name == "pow" and x.dtype.kind in "ic":
        # A negative exponent is refused, and a large one magnifies the error of a logarithm.
        y = y[y >= 0] if x.dtype.kind == "i" else y[~(abs(y) > 4) | np.isinf(y)]
    arguments = [x] if name in EXACT_UNARY + UNARY else [np.repeat(x, len(y)), np.tile(y, len(x))]
    # The argument of its error function is rounded, and the tail magnifies that.
    ulps = 0 if name in EXACT_UNARY + EXACT_BINARY else 300 if name == "nn.gelu" else 8
    # Near zero it is a difference of terms of about one.
    scale = 0.1 if name == "logaddexp" else 0
    if (
        agree(function, *arguments, ulps=ulps, scale=scale)
        and name not in "fmax fmin maximum minimum".split()
    ):
        got, want = (results(function(*moved(arguments, on)), on)[0] for on in (GPU, "cpu"))
        for part in (np.real, np.imag) if want.dtype.kind == "c" else (np.asarray,):
            is_zero = (part(want) == 0) & (part(got) == 0)
            assert np.array_equal(
                *(np.signbit(part(z)[is_zero].astype(float)) for z in (got, want))
            )


@pytest.mark.parametrize("pair", cases(itertools.permutations(ALL_DTYPES, 2), 17), ids="-".join)
def test_conversion(pair):
    # Halfway between two halves but for a bit that single precision drops.
    hard = np.array(
        [1 + 2.0**-11 + 2.0**-40, 2.0**63, 2.0**64, 2.0**31, 2.0**32 - 256, 255.9, -0.9]
    )
    x = edges(pair[0])
    agree(
        lambda x: x.astype(pair[1]),
        np.concatenate([x, hard.astype(x.dtype)]) if x.dtype.kind == "f" else x,
    )


@pytest.mark.parametrize(
    "name", cases("less less_equal greater greater_equal equal not_equal".split(), 5)
)
def test_signed_and_unsigned_compare_exactly(name):
    a, b = edges("int64"), np.append(edges("uint64"), np.uint64([2**63 - 1, 2**63]))
    holds(lambda a, b: [getattr(pa, name)(a[:, None], b), getattr(pa, name)(b, a[:, None])], a, b)


def test_a_negative_integer_power_is_refused_before_anything_is_written():
    x, exponents = moved([np.arange(5), np.array([1, 2, -3, 0, 1])])
    for exponent in exponents, -3:
        with pytest.raises(ValueError, match="negative power -3"):
            x **= exponent
    assert x.tolist() == [0, 1, 2, 3, 4]


VIEWS = {
    "packed": lambda x: x,
    "misaligned": lambda x: x[:, 1:],
    "stepped": lambda x: x[::-2, ::3],
    "transposed": lambda x: x.T,
    "row": lambda x: pa.broadcast_to(x[0], x.shape),
    "column": lambda x: pa.broadcast_to(x[:, :1], x.shape),
    "many axes": lambda x: pa.permute_dims(
        x[:64, :48].reshape(4, 2, 8, 3, 4, 4), (5, 1, 3, 0, 4, 2)
    ),
    "one": lambda x: x[3, 4],
    "none": lambda x: x[:0],
}


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("dtype", cases([*ONE_OF_EACH_SIZE, "complex64"], ["float32"]))
def test_any_strides(view, dtype):
    def combined(x):
        x = VIEWS[view](x)
        return pa.array(x, order="C") * x

    for shape in (70, 48), (67, 53):
        holds(combined, sample(shape, dtype))


def test_more_elements_than_the_grid_has_threads():
    holds(lambda x: pa.where(x > 0, x, 2), sample(600_011, "float32"))


@pytest.mark.parametrize("write", [
    "x += x[::-1]", "x[1:] = x[:-1]", "x[:, ::2] *= x[:, 1::2]", "x[...] = x.T", "x[2] = 7",
    "x[...] = x", "pa.add(x, 1, out=x[::-1])", "x[x > 0] = 0",
])  # fmt: skip
def test_writes_read_overlapping_operands_as_they_were(write):
    def written(x):
        exec(write, {"pa": pa}, {"x": x})
        return x

    holds(written, sample((40, 40), "float32"))


def test_offsets_past_32_bits():
    whole = pa.empty(2**32 + 7, "uint8", device=GPU)
    far = whole[3 :: 2**29]
    far[...] = pa.arange(9, dtype="uint8", device=GPU)
    far += far[::-1] * 2
    assert far.tolist() == [16 - at for at in range(9)] and int(whole[2**32 + 3]) == 8
    assert (int(far.sum()), int(far.argmin())) == (108, 8)
    assert whole[[2**32 + 3, 3]].tolist() == [8, 16]
