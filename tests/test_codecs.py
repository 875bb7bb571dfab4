"""`codecs`: what comes back, and that the payloads are what their names say."""

import gzip
import io
import struct
import zlib

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
import zstandard
from oracle import DTYPES, FLOATS, assert_same, layouts, sample
from polyad import codecs

EVERY_FLOAT = [*FLOATS, ml_dtypes.bfloat16]


def round_trip(a, codec):
    back = np.asarray(codecs.decode(codecs.encode(a, codec)))
    assert (back.dtype, back.shape) == (a.dtype, a.shape)
    return back


@pytest.mark.parametrize("codec", ["gzip", "zstd"])
@pytest.mark.parametrize("dtype", [*DTYPES, ml_dtypes.bfloat16])
def test_the_lossless_codecs_keep_every_bit(codec, dtype):
    for a in [*layouts(sample((3, 4), dtype)), sample((), dtype), sample((0, 2), dtype)]:
        assert round_trip(a, codec).tobytes() == a.tobytes()


@pytest.mark.parametrize(("codec", "library"), [("gzip", gzip), ("zstd", zstandard)])
def test_a_payload_passes_to_and_from_its_own_library(codec, library):
    a = np.repeat(sample(40_000, "int32"), 10)
    header = b"\x89POLYAD\x01\x04" + codec.encode() + b"\x05int32" + struct.pack("<BQ", 1, a.size)
    ours = codecs.encode(a, codec)
    assert ours.startswith(header) and len(ours) < a.nbytes / 5
    assert library.open(io.BytesIO(ours[len(header) : -4])).read() == a.tobytes()
    theirs = header + library.compress(a.tobytes())
    assert_same(codecs.decode(bytearray(theirs + struct.pack("<I", zlib.crc32(theirs)))), a)


@pytest.mark.parametrize("dtype", EVERY_FLOAT)
def test_float16_keeps_its_stated_error(dtype):
    a = (sample(5000) * 10.0 ** np.linspace(-10, 3.8, 5000)).astype(dtype)
    error = np.abs(round_trip(a, "float16").astype(float) - a.astype(float))
    assert (error <= np.maximum(np.abs(a.astype(float)) / 2048, 2.0**-25)).all()
    specials = np.array([np.nan, np.inf, -np.inf, -0.0]).astype(dtype)
    assert round_trip(specials, "float16").tobytes() == specials.tobytes()


@pytest.mark.parametrize("dtype", EVERY_FLOAT)
def test_int8_keeps_its_stated_error(dtype):
    info, x = ml_dtypes.finfo(dtype), sample((50, 20), spread=1)
    for a in [x, x + 100, x * 0 - 3, x * float(info.max), x * 900 * float(info.smallest_subnormal)]:
        a = a.astype(dtype)
        back, exact = round_trip(a, "int8").astype(np.longdouble), a.astype(np.longdouble)
        rounding = np.abs(exact).max() * float(info.eps) + float(info.smallest_subnormal)
        assert np.abs(back - exact).max() <= exact.max() / 510 - exact.min() / 510 + rounding
        assert (back.min(), back.max()) == (exact.min(), exact.max())
    assert round_trip(sample((0, 2), dtype), "int8").size == 0


def test_what_a_codec_cannot_keep_is_refused():
    for a, codec, kind, cause in [
        ([1.0, -7e4], "float16", OverflowError, "-70000"),
        ([1.0, np.nan], "int8", ValueError, "NaN"),
        ([1.0, np.inf], "int8", ValueError, "infinity"),
        ([1, 2], "int8", TypeError, "int64"),
        ([1j], "float16", TypeError, "complex128"),
        ([1.0], "lz4", ValueError, "zstd"),
    ]:
        with pytest.raises(kind, match=cause):
            codecs.encode(a, codec)


def test_the_decoded_size_has_a_limit():
    data = codecs.encode(pa.zeros(1000), "zstd")
    assert codecs.decode(data, max_decompressed=8000).shape == (1000,)
    with pytest.raises(ValueError, match=r"limit of 7999.*max_decompressed"):
        codecs.decode(data, max_decompressed=7999)
