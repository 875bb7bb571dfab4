"""Pickles: what they hold, what they share, and that stored ones still open."""

import pickle
import sys

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, assert_same, sample
from sparse_samples import FORMATS, check, stored


@pytest.mark.parametrize("protocol", range(2, 6))
@pytest.mark.parametrize("dtype", [*DTYPES, pa.bfloat16])
def test_an_array_comes_back_writable(dtype, protocol):
    whole = sample((3, 4), "int8").astype(dtype)
    for want in [whole, whole.T, whole[::-2, 1], whole[:0], whole[1, 2, ...]]:
        got = pickle.loads(pickle.dumps(pa.asarray(want), protocol))
        assert (type(got), got.dtype, got.shape) == (pa.Array, want.dtype, want.shape)
        assert got.tobytes() == want.tobytes() and got.flags.writeable


@pytest.mark.parametrize("protocol", [4, 5])
def test_equal_arrays_give_the_same_bytes(protocol):
    x = pa.asarray([[1, 2, 3], [1, 2, 3]])
    read_only = pa.frombuffer(x.tobytes(), x.dtype).reshape(2, 3)
    equals = [
        x,
        x.copy("F"),
        pa.broadcast_to(x[0], (2, 3)),
        pa.tile(x, (999, 2))[:2, :3],
        read_only,
    ]
    assert len({pickle.dumps(one, protocol) for one in equals}) == 1
    truths = [pa.frombuffer(bytearray([byte]), bool) for byte in (1, 7)]
    assert len({pickle.dumps(one, protocol) for one in truths}) == 1


def test_out_of_band_nothing_is_copied_that_need_not_be():
    x, buffers = pa.arange(1000.0), []
    header = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(header) < 200 and pa.may_share_memory(pickle.loads(header, buffers=buffers), x)

    frozen = pickle.loads(header, buffers=[buffers[0].raw().toreadonly()])
    assert pa.may_share_memory(frozen, x) and not frozen.flags.writeable
    assert sys.getsizeof(frozen) > x.nbytes
    unaligned = memoryview(bytearray(b"?" + x.tobytes()))[1:]
    assert_same(pickle.loads(header, buffers=[unaligned]), np.arange(1000.0))


@pytest.mark.parametrize("format", FORMATS)
def test_a_sparse_array_comes_back(format):
    dense = np.array([[0, 1.5], [0, 0], [2.5, 0]])
    got = pickle.loads(pickle.dumps(stored(dense, dense != 0, format)))
    assert got.format == format
    check(got, dense)


def test_stored_pickles_still_open():
    vector = b"cpolyad._pickling\narray\n(C\x04\x01\x00\xfe\xffVint16\n(I2\nttR"
    assert_same(pickle.loads(vector + b"."), np.array([1, -2], np.int16))
    matrix = (
        b"cpolyad._pickling\nsparse_array\n(Vcsr\n("
        + vector
        + b"(I0\nI2\nl(I0\nI2\nlt(I1\nI3\nttR."
    )
    check(pickle.loads(matrix), np.array([[1, 0, -2]], np.int16))


def test_a_traced_array_is_refused():
    with pytest.raises(pa.TraceError):
        pa.jit(pickle.dumps)(pa.ones(2))
