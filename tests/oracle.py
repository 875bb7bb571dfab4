"""Inputs in every dtype and layout, and comparing a call with the same call in NumPy."""

import zlib

import ml_dtypes
import numpy as np
import polyad as pa
import pytest

# polyad follows NumPy 2.4. A test leaves out what a later one answers differently.
IS_NUMPY_LATER = np.lib.NumpyVersion(np.__version__) >= "2.5.0"

SIGNED = ["int8", "int16", "int32", "int64"]
UNSIGNED = ["uint8", "uint16", "uint32", "uint64"]
INTEGERS = SIGNED + UNSIGNED
FLOATS = ["float16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REAL = ["bool", *INTEGERS, *FLOATS]
# bfloat16 is apart, because NumPy computes with it only in part.
DTYPES = REAL + COMPLEX
ONE_OF_EACH_SIZE = ["uint8", "float16", "float32", "int64", "complex128"]

# Both sides of each vector width, of a tile, and of the sizes at which threads join in.
LENGTHS = [0, 1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 129, 1025, 2049, 8193]
LENGTHS += [20_011, 70_001, 300_007]


def sample(shape, dtype="float64", seed=0, spread=9):
    """Values within about `spread` of zero, the same for the same arguments."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng([seed, zlib.crc32(repr((shape, dtype.name)).encode())])
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        low, high = max(-spread, info.min), min(spread, info.max)
        return np.asarray(random.integers(low, high, shape, dtype, endpoint=True))
    real, imaginary = (random.uniform(-spread, spread, shape) for _ in range(2))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def with_gaps(a, share=0.2):
    """A copy with NaN in some places, if its dtype has NaN."""
    gaps = np.random.default_rng(a.size).random(a.shape) < share
    return np.where(gaps, np.nan, a).astype(a.dtype) if a.dtype.kind in "fc" else a.copy()


def layouts(a, writable=False):
    """The values in new memory: C, F, stepped and reversed; and one slice of them, broadcast."""
    yield a.copy()
    if a.ndim == 0:
        return
    yield a.copy(order="F")
    stepped = np.zeros([2 * n for n in a.shape], a.dtype)[(slice(1, None, 2),) * a.ndim]
    stepped[...] = a
    yield stepped
    yield np.flip(np.flip(a).copy())
    if not writable:
        yield np.broadcast_to(a[:1], a.shape)


def ours(value):
    """`value` with each NumPy array in it replaced by a polyad array over the same memory."""
    if isinstance(value, np.ndarray):
        return pa.asarray(value)
    if isinstance(value, list | tuple):
        return type(value)(map(ours, value))
    return value


def assert_same(got, want, ulps=0, scale=0.0, label=""):
    """Same structure, dtype and shape; values within `ulps` of themselves or of `scale`."""
    if isinstance(want, list | tuple):
        for got_part, want_part in zip(got, want, strict=True):
            assert_same(got_part, want_part, ulps, scale, label)
        return
    assert isinstance(got, pa.Array | pa.Scalar | bool), f"{label}: {type(got)}"
    got, want = np.asarray(got), np.asarray(want)
    assert (got.dtype, got.shape) == (want.dtype, want.shape), label
    if want.dtype.kind in "biu":
        assert np.array_equal(got, want), f"{label}\n{got}\n{want}"
        return
    info, wide = ml_dtypes.finfo(want.dtype), np.result_type(want.dtype.type(0).item())
    got, want, error = got.astype(wide), want.astype(wide), ulps * float(info.eps)
    if not np.array_equal(got, want, equal_nan=True):
        floor = error * scale + ulps * float(info.smallest_subnormal)
        np.testing.assert_allclose(got, want, error, floor, err_msg=label)


def describe(value):
    if isinstance(value, np.ndarray):
        return f"<{value.dtype} {value.shape} {value.strides}>"
    return f"[{', '.join(map(describe, value))}]" if isinstance(value, list) else repr(value)


def agree(call, *arguments, ulps=0, scale=0.0, **options):
    """A function, by name or as `call(library, ...)`, gives NumPy's result or its kind of error."""
    label = f"{call}({describe(list(arguments))}, {describe(list(options.items()))})"

    def run(library, arguments, options):
        if isinstance(call, str):
            return getattr(library, call)(*arguments, **options)
        return call(library, *arguments, **options)

    converted = ours(arguments), {name: ours(value) for name, value in options.items()}
    kinds = (np.exceptions.AxisError, IndexError, OverflowError, TypeError, ValueError)
    try:
        want = run(np, arguments, options)
    except kinds as error:
        with pytest.raises(next(kind for kind in kinds if isinstance(error, kind))):
            print(label, "gave", run(pa, *converted), "but NumPy said:", error)
    else:
        assert_same(run(pa, *converted), want, ulps, scale, label)


def agree_in_every_layout(call, a, *arguments, **options):
    for view in layouts(a):
        agree(call, view, *arguments, **options)
