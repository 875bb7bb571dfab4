"""`fft` against NumPy: lengths, dtypes, layouts, axes, options and refusals."""

import numpy as np
import polyad as pa
import pytest
from oracle import COMPLEX, REAL, agree, assert_same, layouts, sample

OF_COMPLEX = ["fft", "ifft", "irfft", "hfft"]
OF_REAL = ["rfft", "ihfft"]
NORMS = [None, "backward", "ortho", "forward"]


def fft(name):
    return lambda xp, *arguments, **options: getattr(xp.fft, name)(*arguments, **options)


def check(name, x, **options):
    """NumPy's dtype, and its values in double precision to within roundings of their mean size."""
    function = getattr(np.fft, name)
    want = function(x.astype(np.promote_types(x.dtype, "float64")), **options)
    scale = float(np.sqrt(np.mean(np.abs(want) ** 2)))
    got, label = getattr(pa.fft, name)(x, **options), f"{name} {x.shape} {x.strides} {options}"
    dtype = want.dtype if x.dtype == "float64" else function(x, **options).dtype
    assert_same(got, want.astype(dtype), ulps=24, scale=scale, label=label)


def check_all(shape, dtype, **options):
    z = sample(shape, dtype)
    for name in OF_COMPLEX + OF_REAL:
        x = z.real.copy() if name in OF_REAL else z
        check(name, x, n=shape[options.get("axis", -1)], **options)


@pytest.mark.parametrize("dtype", COMPLEX)
def test_every_short_length_alone_in_rows_and_in_columns(dtype):
    for n in [*range(1, 70), 97, 121, 128, 143, 250, 289, 400]:
        check_all((n,), dtype)
        check_all((19, n), dtype)
        check_all((2, n, 11), dtype, axis=1)


@pytest.mark.parametrize("dtype", COMPLEX)
@pytest.mark.parametrize("n", [1009, 4096, 8192, 10_007, 30_030, 44_100, 2 * 8209, 1 << 17, 3**11])
def test_long_lines(n, dtype):
    check_all((n,), dtype)
    if n < 20_000:
        check_all((n, 5), dtype, axis=0)


@pytest.mark.parametrize("dtype", REAL + COMPLEX)
def test_every_dtype_and_layout(dtype):
    for x in layouts(sample((3, 10, 8), dtype)):
        for name in ["fft", "ifft", "irfft", "hfft"] + ([] if dtype in COMPLEX else OF_REAL):
            for axis in range(3):
                check(name, x, axis=axis)


@pytest.mark.parametrize("norm", NORMS)
def test_lines_are_cut_or_padded_and_scaled(norm):
    for n in [None, 1, 2, 7, 12, 33]:
        for name in OF_COMPLEX + OF_REAL:
            x = sample((12, 3), "float64" if name in OF_REAL else "complex128")
            check(name, x, n=n, axis=0, norm=norm)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_several_axes(name):
    for x in layouts(sample((6, 5, 12), "float32" if name == "rfft" else "complex64")):
        check(name + "n", x)
        check(name + "2", x)
        for axes in [(1,), (0, 2), (2, 0), (-1, 0, 1)]:
            check(name + "n", x, axes=axes, norm="ortho")
            check(name + "n", x, s=(7, 4, 3)[: len(axes)], axes=axes, norm="forward")
        check(name + "2", x, s=(-1, 9), axes=(0, 1))


def test_a_nan_stays_in_its_own_line():
    x = sample((40, 30))
    x[7, 3] = np.nan
    for axis, spoilt in [(0, 3), (1, 7)]:
        lines = np.isnan(np.asarray(pa.fft.rfft(x, axis=axis))).any(axis)
        assert np.flatnonzero(lines).tolist() == [spoilt]


def test_the_input_is_left_alone_and_the_result_is_its_own():
    for n in (1, 16):
        x = sample((4, n), "complex128")
        kept = x.copy()
        for name in OF_COMPLEX:
            assert not pa.may_share_memory(getattr(pa.fft, name)(x, n), x)
        assert np.array_equal(x, kept)
    assert not pa.may_share_memory(pa.fft.fftshift(x[:1, :1]), x)


def test_no_lines_and_no_points():
    agree(fft("fft"), np.zeros((0, 4)))
    agree(fft("rfft"), np.zeros((4, 0)), axis=0)
    assert_same(pa.fft.fft(np.zeros((2, 0)), n=3), np.zeros((2, 3), complex))


@pytest.mark.parametrize("n", [1, 2, 7, 10])
def test_frequencies_and_shifts(n):
    for name in ["fftfreq", "rfftfreq"]:
        agree(fft(name), n)
        agree(fft(name), n, d=-0.3)
        assert_same(getattr(pa.fft, name)(n, dtype="float32"), fft(name)(np, n).astype("float32"))
    for name in ["fftshift", "ifftshift"]:
        for axes in [None, 0, -1, (0, 1)]:
            agree(fft(name), sample((n, 5), "int16"), axes)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: pa.fft.fft(x, n=0), ValueError, "fft: axis 1 .* 0 points"),
        (lambda x: pa.fft.ifft(x, n=-2), ValueError, "ifft: .* negative"),
        (lambda x: pa.fft.irfft(x[:, :1]), ValueError, "irfft: .* 0 points"),
        (lambda x: pa.fft.fft(x, axis=2), np.exceptions.AxisError, "fft: "),
        (lambda x: pa.fft.fft(x[0, 0]), np.exceptions.AxisError, "fft: "),
        (lambda x: pa.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "fftn: .* one length for each"),
        (lambda x: pa.fft.hfft(x, norm="none"), ValueError, 'hfft: there is no norm "none"'),
        (lambda x: pa.fft.rfft(x * 1j), TypeError, "rfft: complex128 is not real"),
        (lambda x: pa.fft.fft(x, n=1 << 50), MemoryError, "fft: "),
        (lambda x: pa.fft.fftfreq(0), ValueError, "fftfreq: .* no time"),
        (lambda x: pa.fft.fftfreq(4, dtype="int32"), TypeError, "fftfreq: "),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(pa.ones((3, 4)))
