"""Functions of each element, against NumPy."""

import itertools
import operator

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    LENGTHS,
    REAL,
    agree,
    agree_in_every_layout,
    assert_same,
    layouts,
    sample,
    with_gaps,
)

EXACT_UNARY = """bitwise_invert ceil conj floor imag isfinite isinf isnan logical_not negative
positive real signbit trunc"""
ROUNDED_UNARY = """abs acos acosh asin asinh atan atanh cbrt cos cosh exp exp2 expm1 log log10 log1p
log2 sign sin sinh sqrt square tan tanh"""
EXACT_BINARY = """add bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
copysign equal floor_divide fmax fmin greater greater_equal less less_equal logical_and logical_or
logical_xor maximum minimum nextafter not_equal remainder subtract"""
ROUNDED_BINARY = "atan2 divide hypot logaddexp multiply pow"
# Ours are within 4 ULP of the truth, and so are NumPy's.
ULPS = dict.fromkeys((EXACT_UNARY + " " + EXACT_BINARY).split(), 0)
ULPS |= dict.fromkeys((ROUNDED_UNARY + " " + ROUNDED_BINARY).split(), 8)
UNARY, BINARY = f"{EXACT_UNARY} {ROUNDED_UNARY}".split(), f"{EXACT_BINARY} {ROUNDED_BINARY}".split()
OPERATORS = "add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift".split()


@pytest.mark.parametrize("name", UNARY)
def test_functions_of_one_operand(name):
    for dtype in DTYPES:
        # Near its zeros, a complex function is only as good as its larger part.
        tolerance = {"ulps": ULPS[name], "scale": float(dtype in COMPLEX)}
        # Booleans have a `positive` from NumPy 2.6 on, and here, where it is their own value.
        call = (
            (lambda xp, a: a if xp is np else +a) if (name, dtype) == ("positive", "bool") else name
        )
        agree_in_every_layout(call, sample((7, 53), dtype, spread=3), **tolerance)


@pytest.mark.parametrize("name", UNARY)
def test_special_values(name):
    for dtype in FLOATS:
        info = np.finfo(dtype)
        sizes = [0, info.smallest_subnormal, info.tiny, 0.5, 1, 2, info.max, np.inf, np.nan]
        a = np.array(sizes + [-size for size in sizes], dtype)
        agree(name, a, ulps=ULPS[name])
        if name not in ("bitwise_invert", "sign"):
            got, want = np.asarray(getattr(pa, name)(a)), getattr(np, name)(a)
            assert np.array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0])), dtype


@pytest.mark.parametrize("name", BINARY)
def test_every_pair_of_dtypes(name):
    for first, second in itertools.product(DTYPES, repeat=2):
        a, b = sample((3, 37), first, 1, spread=4), sample(37, second, 2, spread=4)
        if {first, second} & set(COMPLEX) and name in ("divide", "pow"):
            a, b = np.where(a == 0, True, a), np.where(b == 0, True, b)
        is_near_zero = name == "logaddexp" or {first, second} & set(COMPLEX)
        ulps = 32 if name == "pow" and is_near_zero else ULPS[name]
        agree(name, a, b, ulps=ulps, scale=float(bool(is_near_zero)))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex128"])
def test_every_pair_of_layouts(dtype):
    for shape in [(5, 3), (70, 67), (3, 130, 3), (2, 5, 4, 6)]:
        for a, b in itertools.product(
            layouts(sample(shape, dtype)), layouts(sample(shape, "int8"))
        ):
            agree("subtract", a, b)
            agree("where", a != 0, a, b)


@pytest.mark.parametrize("length", LENGTHS)
def test_every_length(length):
    for dtype in ["int8", "float32", "float64"]:
        a, b = sample(length, dtype, 1), sample(length, dtype, 2)
        agree("add", a, b)
        agree("multiply", a, 3)
        agree("subtract", 3, a)
        agree("less", a, b)
        agree("exp", a, ulps=8)
        agree("where", a > 0, a, b)


def test_shapes_broadcast_or_are_refused():
    shapes = [(), (1,), (3,), (0,), (4, 1), (4, 3), (1, 1, 3), (2, 4, 1), (5000, 3), (5000, 1)]
    for first, second in itertools.product(shapes, repeat=2):
        agree("multiply", sample(first), sample(second, "float32"))


def test_small_operands_of_one_dtype_broadcast():
    shapes = [(), (1, 1), (3,), (1, 3), (3, 1), (3, 3), (2, 1, 3), (2, 3, 3), (20, 3, 3)]
    for a, b, c in itertools.product(shapes, repeat=3):
        agree("where", sample(a) > 0, sample(b, seed=1), sample(c, seed=2))
    for rows, columns in itertools.product([2, 17], [5, 48, 300]):
        table, row = sample((rows, columns)), sample(columns, seed=1)
        agree("subtract", row, table)
        agree("where", table > 0, row, 2.5)


@pytest.mark.parametrize("name", ["bitwise_left_shift", "bitwise_right_shift"])
def test_shifts_by_one_count(name):
    for dtype in (dtype for dtype in DTYPES if "int" in dtype):
        limits = np.iinfo(dtype)
        a = np.random.default_rng(0).integers(limits.min, limits.max, 3000, dtype, endpoint=True)
        for count in [0, 1, limits.bits - 1, limits.bits, limits.max, limits.min]:
            agree(name, a, np.array(count, dtype))
            agree(name, a[::-3], np.array([count], dtype))


@pytest.mark.parametrize("name", [*OPERATORS, "eq", "ne", "lt", "le", "gt", "ge"])
def test_python_numbers_are_weak(name):
    def call(_, a, b):
        return getattr(operator, name)(a, b)

    for dtype, number in itertools.product(DTYPES, [True, 2, -3, 300, 2.5, 1 + 2j]):
        a = sample(9, dtype, spread=3)
        a = np.where(a == 0, True, a)
        # NumPy turns `** 2` into `square`, which has another dtype for booleans.
        if (name, dtype, number) != ("pow", "bool", 2) and not (name == "pow" and number == 300):
            agree(call, a, number, ulps=32)
            agree(call, number, a, ulps=32)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_in_place(name):
    def call(library, a, b):
        memory = library.repeat(a, 2, axis=1)
        getattr(operator, f"i{name.strip('_')}")(memory[::-1, ::2], b)
        return memory

    dtypes = ["bool", "uint8", "int32", "float32", "float64"]
    for first, second in itertools.product(dtypes, repeat=2):
        agree(call, sample((4, 60), first, spread=3), sample(60, second, 1, spread=3), ulps=8)


def test_out_takes_the_result_in_its_own_layout_and_dtype():
    a = sample((40, 50), "float32")
    for memory in layouts(np.zeros((40, 50)), writable=True):
        out = pa.asarray(memory)
        assert pa.add(a, a[0], out=out) is out
        assert np.array_equal(memory, a + a[0])
        assert pa.negative(a[0], out=memory) is memory
        assert np.array_equal(memory, np.broadcast_to(-a[0], a.shape))
    with pytest.raises(TypeError, match=r"add.*float32.*int64"):
        pa.add(a, a, out=pa.zeros(a.shape, "int64"))
    with pytest.raises(ValueError, match=r"add.*\(40, 50\).*\(50,\)"):
        pa.add(a, a, out=pa.zeros(50))


@pytest.mark.parametrize("source", [*DTYPES, "bfloat16"])
def test_astype(source):
    targets = ["bool", *COMPLEX] if source in COMPLEX else [*DTYPES, "bfloat16"]
    for target in targets:
        a = sample((5, 70), source, spread=100)
        # A negative float has no defined unsigned value.
        agree_in_every_layout(
            "astype", abs(a) if "float" in source and "uint" in target else a, np.dtype(target)
        )


def test_bfloat16_rounds_the_float32_result():
    a, b = (sample(300, ml_dtypes.bfloat16, seed) for seed in (1, 2))
    for name in ["add", "multiply", "divide", "maximum"]:
        want = getattr(np, name)(a.astype("float32"), b.astype("float32")).astype(a.dtype)
        assert_same(getattr(pa, name)(a, b), want)
    assert_same(pa.tanh(a), np.tanh(a.astype("float32")).astype(a.dtype), ulps=1)


def test_round():
    for dtype, decimals in itertools.product(
        ["int16", "int64", "float32", "float64", "complex128"], [0, 1, 3, -1, -2]
    ):
        agree_in_every_layout("round", sample((4, 20), dtype, spread=900), decimals)
    agree("round", np.arange(-4, 4) + 0.5)


def test_reciprocal():
    for dtype in DTYPES:
        a = sample(50, dtype)
        agree("reciprocal", np.where(a == 0, True, a), ulps=4)


def test_clip():
    for dtype in REAL[1:]:
        a = with_gaps(sample((6, 40), dtype))
        for bounds in [(1, 5), (None, 2), (2, None), (None, None), (5, 1), (-1000, 1000), (0.5, 2)]:
            agree_in_every_layout("clip", a, *bounds)
        agree("clip", a[0], a[1], a)


def test_closeness():
    a = np.array([0, 1, 1, 1e10, np.inf, np.inf, -np.inf, np.nan, np.nan, 1e-9, 5])
    b = np.array([1e-9, 1 + 1e-6, 1.001, 1.00001e10, np.inf, -np.inf, 3, np.nan, 1, 0, np.inf])
    for options in [{}, {"equal_nan": True}, {"rtol": 1e-2, "atol": 0}]:
        for dtype in ["float32", "float64", "complex128"]:
            agree("isclose", a.astype(dtype), b.astype(dtype), **options)
        agree("allclose", a[:3], b[:3], **options)
    agree("isclose", sample(30, "uint8"), sample(30, "uint8", 1), atol=2)
    for other in [a, b, a[:3]]:
        agree("array_equal", a, other)
        agree("array_equal", a, other, equal_nan=True)


def test_nan_to_num():
    for dtype in FLOATS + COMPLEX:
        a = np.array([[1, np.nan, np.inf], [-np.inf, 0, -2]], dtype)
        agree_in_every_layout("nan_to_num", a)
        agree("nan_to_num", a, nan=1.5, posinf=7, neginf=-8)
        x = pa.array(a)
        assert pa.nan_to_num(x, copy=False) is x
        assert_same(x, np.nan_to_num(a))
    agree("nan_to_num", sample(5, "int16"))


def test_one_value_fills_a_long_output():
    assert pa.negative(pa.asarray(2.0), out=pa.zeros(700)).tolist() == [-2] * 700


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "float16"])
@pytest.mark.parametrize("wider", ["int64", "float32", "float64", "complex128"])
def test_a_result_is_converted_to_out_from_its_own_dtype(dtype, wider):
    x = (np.arange(-40, 40) * 1.3).astype(dtype)
    calls = [("add", x, x), ("multiply", x, 3), ("subtract", 1, x), ("pow", x, 2), ("negative", x)]
    calls += [("bitwise_invert", x), ("bitwise_left_shift", x, 1), ("bitwise_or", x, 1)] * (
        x.dtype.kind == "i"
    )
    for name, *operands in calls:
        agree(
            lambda xp, *given, name=name: getattr(xp, name)(*given, out=xp.zeros(80, wider)),
            *operands,
        )
