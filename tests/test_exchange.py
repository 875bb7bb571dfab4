"""Sharing memory with NumPy and PyTorch."""

import gc
import weakref

import numpy as np
import polyad as pa
import pytest
import torch
from oracle import DTYPES, assert_same, layouts, sample


def address(a):
    return a.__array_interface__["data"][0]


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_numpy_both_ways_without_a_copy(dtype):
    doors = [(pa.asarray, np.asarray)]
    if dtype != "bfloat16":
        doors += [
            (pa.from_dlpack, np.from_dlpack),
            (pa.asarray, lambda x: np.asarray(memoryview(x))),
        ]
    for bring_in, send_out in doors:
        for a in [*layouts(sample((3, 4), dtype)), sample((), dtype)]:
            x = bring_in(a)
            back = send_out(x)
            assert_same(x, a)
            assert (address(back), back.strides, back.dtype) == (address(a), a.strides, a.dtype)
            assert back.flags.writeable == x.flags.writeable == a.flags.writeable


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_pytorch_both_ways_without_a_copy(dtype):
    x = pa.arange(24).reshape(4, 6).astype(dtype)[1:, ::2].T
    tensor = torch.from_dlpack(x)
    assert (tensor.dtype, tensor.tolist()) == (getattr(torch, dtype), x.tolist())
    for back in [pa.from_dlpack(tensor), pa.asarray(tensor)]:
        assert (address(np.asarray(back)), back.strides) == (tensor.data_ptr(), x.strides)
    back[0, 0] = 0
    assert tensor[0, 0].item() == x[0, 0].item() == 0


def test_read_only_memory_refuses_every_kind_of_write():
    a = np.ones(4)
    a.flags.writeable = False
    for x in [pa.asarray(a), pa.from_dlpack(a), pa.frombuffer(a.tobytes())[::-1]]:
        for write in [
            x.fill,
            x.__iadd__,
            lambda v, x=x: x.__setitem__([0], v),
            lambda v, x=x: pa.exp(v, out=x),
        ]:
            with pytest.raises(ValueError, match="read-only"):
                write(2.0)
        with pytest.raises(BufferError):
            x.__dlpack__()
        assert memoryview(x).readonly
        assert x.tolist() == [1] * 4


def test_the_owner_lives_exactly_as_long_as_its_views():
    for bring_in in [pa.asarray, pa.from_dlpack]:
        a = np.arange(5.0)
        owner, tensor = weakref.ref(a), torch.from_dlpack(bring_in(a)[1:])
        del a
        gc.collect()
        assert owner() is not None
        assert tensor.tolist() == [1, 2, 3, 4]
        del tensor
        gc.collect()
        assert owner() is None


def test_dlpack_options():
    x = pa.arange(3.0)
    assert x.__dlpack_device__() == (1, 0)
    assert not np.shares_memory(np.from_dlpack(x, copy=True), np.asarray(x))
    assert not pa.may_share_memory(pa.from_dlpack(x, copy=True), x)
    with pytest.raises(BufferError):
        x.__dlpack__(dl_device=(2, 0))
    capsule = x.__dlpack__()
    assert pa.from_dlpack(capsule).tolist() == [0, 1, 2]
    with pytest.raises((BufferError, ValueError)):
        pa.from_dlpack(capsule)


def test_numpy_operands_give_polyad_results():
    a = sample((3, 3))
    x = pa.asarray(a)
    for got, want in [
        (a + x, a + a),
        (np.float32(2) * x, 2 * a),
        (a < x, a < a),
        (np.arctan2(x, a), np.arctan2(a, a)),
        (a @ x, a @ a),
    ]:
        assert_same(got, want, ulps=8, scale=9)
    total = a.copy()
    total += x
    assert type(total) is np.ndarray
    assert np.array_equal(total, 2 * a)


def test_an_unknown_operand_gets_its_turn():
    class Lazy:
        def __radd__(self, other):
            return "deferred"

    assert pa.ones(2) + Lazy() == "deferred"
    with pytest.raises(TypeError):
        pa.ones(2) * "a"
