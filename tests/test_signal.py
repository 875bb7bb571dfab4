"""`signal` against SciPy, by each method."""

import numpy as np
import polyad as pa
import pytest
import scipy.signal
from oracle import DTYPES, INTEGERS, assert_same, layouts, sample

MODES = ["full", "same", "valid"]
METHODS = ["auto", "direct", "fft"]
SHAPES = [
    *(((n,), (m,)) for n in (1, 2, 7, 8) for m in (1, 2, 3, 8)),
    ((1000,), (257,)),
    ((30_011,), (5,)),
    ((3000,), (2999,)),
    ((9, 12), (3, 4)),
    ((2, 3), (6, 7)),
    ((150, 170), (3, 3)),
    ((40, 50), (1, 9)),
    ((40, 50), (9, 1)),
    ((33, 35), (20, 31)),
    ((1, 6), (5, 1)),
    ((4, 9), (7, 3)),
    ((6, 7, 8), (2, 3, 4)),
    ((3, 4, 3, 5, 4), (2, 1, 3, 2, 2)),
]


def check(a, b, modes=MODES, methods=METHODS, names=("convolve", "correlate")):
    """The inputs are small whole numbers or floats, so double precision serves as exact."""
    dtype = np.result_type(a, b)
    wide = [x.astype(np.promote_types(dtype, "float64")) for x in (a, b)]
    scale = float(np.linalg.norm(wide[0]) * np.linalg.norm(wide[1]) / max(a.size, b.size) ** 0.5)
    for name in names:
        for mode in modes:
            want = getattr(scipy.signal, name)(*wide, mode, "direct")
            want = (want if dtype.kind in "fc" else want.astype("int64")).astype(dtype)
            for method in methods:
                got = getattr(pa.signal, name)(a, b, mode, method)
                label = f"{name} {a.shape} {b.shape} {mode} {method}"
                assert_same(got, want, 1 if dtype == "float16" else 32, scale, label)


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize(("first", "second"), SHAPES)
def test_shapes(first, second, dtype):
    fits = np.less_equal(first, second).all() or np.less_equal(second, first).all()
    check(sample(first, dtype), sample(second, dtype, seed=1), MODES if fits else MODES[:2])


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_and_layout(dtype):
    for a in layouts(sample((9, 40), dtype)):
        for b in layouts(sample((3, 5), dtype)):
            check(a, b, ["same"])


def test_dtypes_promote():
    for first, second in [("uint8", "float32"), ("int8", "uint8"), ("complex64", "float64")]:
        check(sample(30, first), sample(4, second))
        check(sample(4, first), sample(30, second))
    assert_same(pa.signal.correlate(np.array(2), np.array(3j)), np.array(-6j))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_large_integers_are_exact_and_wrap_around(dtype):
    a, b = (sample(n, dtype, spread=2**64) for n in (3000, 2000))
    assert_same(pa.signal.convolve(a, b), np.convolve(a, b))
    if a.itemsize >= 4:
        with pytest.raises(ValueError, match=r"convolve: .* too large .* use the direct method"):
            pa.signal.convolve(a, b, method="fft")


@pytest.mark.parametrize("odd", [np.nan, np.inf])
@pytest.mark.parametrize("mode", MODES)
def test_a_value_that_is_not_finite_spoils_only_the_sums_that_it_is_in(odd, mode):
    for spoilt in range(2):
        pair = [sample(5000), sample(2000)]
        pair[spoilt][1500] = odd
        assert_same(pa.signal.convolve(*pair, mode), np.convolve(*pair, mode), 64, 2000)


def test_sums_that_a_transform_would_overflow():
    a, b = np.full(5000, 1e35, "float32"), np.full(3000, 2.0**-12, "float32")
    want = np.convolve(a.astype("float64"), b).astype("float32")
    assert_same(pa.signal.convolve(a, b), want, ulps=64)


def test_long_kernels_go_through_transforms_and_short_ones_do_not():
    for taps, is_transformed in [(3, False), (5000, True)]:
        with pa.profile() as timings:
            pa.signal.convolve(sample(20_000), sample(taps))
        assert ("rfft" in str(timings)) == is_transformed


@pytest.mark.parametrize(
    ("first", "second", "options", "message"),
    [
        ((3,), (3, 1), {}, r"shapes \(3,\) and \(3, 1\) differ in rank"),
        ((3,), (0,), {}, "one of .* is empty"),
        ((2, 5), (4, 3), {"mode": "valid"}, "neither of .* fits inside the other"),
        ((3,), (3,), {"mode": "wrap"}, 'there is no mode "wrap"'),
        ((3,), (3,), {"method": "fast"}, 'there is no method "fast"'),
    ],
)
def test_refusals(first, second, options, message):
    for name in ["convolve", "correlate"]:
        with pytest.raises(ValueError, match=f"{name}: {message}"):
            getattr(pa.signal, name)(pa.ones(first), pa.ones(second), **options)
