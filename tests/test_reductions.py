"""Reductions and running totals, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import (
    COMPLEX,
    DTYPES,
    FLOATS,
    LENGTHS,
    agree,
    agree_in_every_layout,
    assert_same,
    layouts,
    ours,
    sample,
    with_gaps,
)

AXES = [None, 0, 1, -1, (0, 1), (2, 0), (0, 1, 2), ()]
TOTALS = ["sum", "mean", "var", "std", "nansum", "nanmean", "nanvar", "nanstd"]
SHAPES = [
    (700, 3),
    (3, 700),
    (300, 257),
    (9, 4099),
    (4099, 9),
    (50_001, 2),
    (40, 70, 5),
    (5, 33, 401),
]


def assert_near_the_wide_result(name, a, **options):
    """NumPy's own totals are poor in a narrow dtype, so the values come from a wide one."""
    dtype = getattr(np, name)(a, **options).dtype
    wide = a.astype(np.promote_types(a.dtype, "float64")) if a.dtype.kind in "fc" else a
    want = getattr(np, name)(wide, **options).astype(dtype)
    scale = 1 if "prod" in name else np.nanmax(getattr(np, name)(abs(wide), **options), initial=1)
    got = getattr(pa, name)(ours(a), **options)
    ulps = 2 if dtype == "float16" else 8 if dtype in ("float32", "complex64") else 4096
    assert_same(got, want, ulps, float(scale), f"{name} {a.dtype} {a.strides} {options}")


@pytest.mark.parametrize("name", TOTALS)
def test_totals(name):
    for dtype, axis in itertools.product(DTYPES, AXES):
        a = sample((3, 5, 19), dtype)
        for view in layouts(with_gaps(a) if "nan" in name else a):
            assert_near_the_wide_result(name, view, axis=axis)
        assert_near_the_wide_result(name, a, axis=axis, keepdims=True)


@pytest.mark.parametrize("name", ["prod", "nanprod"])
def test_products(name):
    for dtype, axis in itertools.product(DTYPES, AXES):
        a = sample((2, 2, 3), dtype, spread=2)
        for view in layouts(with_gaps(a) if "nan" in name else a):
            assert_near_the_wide_result(name, view, axis=axis)


@pytest.mark.parametrize("name", ["min", "max", "nanmin", "nanmax", "all", "any", "count_nonzero"])
def test_choices(name):
    for dtype, axis in itertools.product(DTYPES, AXES):
        agree_in_every_layout(name, with_gaps(sample((3, 5, 19), dtype), 0.02), axis=axis)


@pytest.mark.parametrize("name", ["argmin", "argmax", "nanargmin", "nanargmax"])
def test_positions(name):
    for dtype, axis in itertools.product(DTYPES, [None, 0, 1, -1]):
        a = with_gaps(np.round(sample((4, 5, 70), dtype)).astype(dtype), 0.01)
        agree_in_every_layout(name, a, axis=axis)
        agree(name, a, axis=axis, keepdims=True)


@pytest.mark.parametrize("length", LENGTHS)
def test_every_length(length):
    for dtype in ["uint8", "int32", "float32", "float64"]:
        # Whole numbers, whose totals are exact in any order.
        a = np.round(sample(length, dtype, spread=30))
        for name in ["sum", "max", "min", "argmax", "argmin", "count_nonzero", "cumsum", "any"]:
            agree(name, a)
            agree(name, a[::-1])


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes_that_take_different_paths(shape):
    for dtype in ["int16", "float32", "float64"]:
        for a, axis in itertools.product(
            layouts(np.round(sample(shape, dtype, spread=30))), range(len(shape))
        ):
            for name in ["sum", "max", "argmin", "cumsum"]:
                agree(name, a, axis=axis)
            assert_near_the_wide_result("std", a, axis=axis)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_thread_count_changes_no_bit(shape):
    x, before = pa.asarray(sample(shape, "float32")), pa.get_num_threads()
    results = set()
    for threads in [1, 2, 5]:
        pa.set_num_threads(threads)
        calls = itertools.product([pa.sum, pa.var, pa.cumsum], [None, 0, -1])
        results.add(b"".join(function(x, axis).tobytes() for function, axis in calls))
    pa.set_num_threads(before)
    assert len(results) == 1


def test_empty_arrays_and_bad_axes():
    for name in [
        *TOTALS,
        "prod",
        "min",
        "nanmax",
        "argmax",
        "all",
        "any",
        "count_nonzero",
        "cumsum",
    ]:
        for shape, axis in itertools.product([(0,), (0, 3), (3, 0)], [None, 0, -1, 2, -3]):
            agree(name, np.zeros(shape), axis=axis)
        agree(name, np.array(2.0))
    agree("sum", np.ones((2, 2)), axis=(0, -2))
    agree("nanargmax", np.array([[1, 2], [np.nan, np.nan]]), axis=1)


def test_options():
    a = sample((6, 30), "int8", spread=100)
    for dtype in ["int8", "uint16", "float32", "complex128"]:
        agree("sum", a, axis=1, dtype=dtype)
        agree("cumsum", a, axis=1, dtype=dtype)
    agree("mean", a, dtype="float32", ulps=4)
    for name in ["var", "std", "nanvar", "nanstd"]:
        agree(name, a, axis=0, ddof=1, ulps=8)
        agree(name, a, axis=1, correction=1.5, ulps=8)
    out = pa.zeros(12)[::-2]
    assert pa.sum(a, axis=1, out=out) is out
    assert_same(out, a.sum(1, dtype="float64"))


@pytest.mark.parametrize("name", ["cumsum", "cumprod", "nancumsum", "nancumprod"])
def test_running_totals(name):
    for dtype, axis in itertools.product(DTYPES, [None, 0, 1, -1]):
        a = with_gaps(sample((3, 4, 18) if "sum" in name else (2, 2, 3), dtype, spread=2), 0.05)
        agree_in_every_layout(name, a, axis=axis, ulps=16 * (dtype in COMPLEX))


def test_the_standards_running_totals():
    for name, axis in itertools.product(["cumulative_sum", "cumulative_prod"], [None, 0, 1]):
        for shape in [(5,), (3, 4), (0, 2)]:
            agree(name, sample(shape, "int8"), axis=axis, include_initial=True)


def test_diff():
    for dtype, n, axis in itertools.product(["bool", "uint8", *FLOATS], [0, 1, 3, 9], [0, -1]):
        agree_in_every_layout("diff", sample((5, 6), dtype), n=n, axis=axis)
    a = sample((3, 4))
    agree("diff", a, prepend=0, append=a[:, :2])
    agree("diff", a, n=-1)


def test_trace():
    for offset, (axis1, axis2) in itertools.product([0, 2, -1, 9], [(0, 1), (2, 0), (1, 1)]):
        agree_in_every_layout("trace", sample((3, 4, 5), "int8"), offset, axis1, axis2)


@pytest.mark.parametrize("name", ["sum", "max", "argmin", "mean", "var", "nansum"])
def test_arrays_of_one_tile(name):
    shapes = [(1, 1), (5, 1, 3), (3, 4, 5), (8, 8), (32, 17), (33, 16), (2, 64), (64, 64), (65, 63)]
    for shape, dtype in itertools.product(shapes, ["int64", "float32"]):
        pairs = [] if name == "argmin" else [(0, 1), (0, -1), (-2, -1)]
        for axis, keepdims in itertools.product([None, 0, 1, -1, *pairs], [False, True]):
            agree(name, sample(shape, dtype), axis=axis, keepdims=keepdims, ulps=64, scale=50)


def test_an_option_in_the_place_of_another_of_numpys_is_refused():
    x = pa.ones((2, 3))
    with pytest.raises(TypeError, match="positional"):
        pa.argmax(x, 1, None, True)
    assert x.astype(dtype="int8").copy(None).dtype == pa.int8
