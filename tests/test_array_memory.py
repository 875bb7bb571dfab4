"""The array object's memory: constructing, reinterpreting, locking, resizing and describing it."""

import itertools
import types

import numpy as np
import polyad as pa
import pytest
from oracle import ONE_OF_EACH_SIZE, agree, agree_in_every_layout, assert_same, layouts, sample


def test_ndarray_is_the_class():
    assert pa.ndarray is pa.Array and pa.ndarray[int, float].__origin__ is pa.Array
    assert pa.ndarray((2, 3), "int8", order="F").strides == (1, 2)
    memory = bytearray(range(16))
    options = [{}, {"order": "F"}, {"offset": 2}, {"offset": 10}, {"offset": 8, "strides": (-4, 2)}]
    for given in [*options, {"strides": (16, 2)}]:
        agree("ndarray", (2, 2), "int16", memory, **given)
    pa.ndarray(2, "uint8", memory, 3)[:] = 99
    assert list(memory[2:6]) == [2, 99, 99, 5]


def test_view_reads_the_bytes_as_another_dtype():
    for own, other in itertools.product(ONE_OF_EACH_SIZE, ["uint8", "int32", "uint64"]):
        for shape in [(3, 8), (2, 3), (), (0, 8)]:
            agree_in_every_layout(lambda _, a, dtype: a.view(dtype), sample(shape, own), other)
    x = pa.zeros(2, "float32")
    x.view("uint32")[0] = 0x3F80_0000
    assert x.tolist() == [1, 0] and x[0].view("uint32") == 0x3F80_0000
    assert x.view().base is x and x.view(pa.ndarray).dtype == x.dtype
    with pytest.raises(pa.TraceError):
        pa.jit(lambda x: x.view("int32"))(x)


def test_flags_are_numpys():
    names = "c_contiguous f_contiguous writeable aligned writebackifcopy fnc forc behaved carray"
    for a, name in itertools.product(layouts(sample((2, 3))), names.split()):
        flags = pa.asarray(a).flags
        assert getattr(flags, name) == flags[name.upper()] == getattr(a.flags, name)
    assert repr(pa.ones(2).flags) == repr(np.ones(2).flags)


def test_locking_and_unlocking():
    x = pa.zeros(3)
    earlier = x[:]
    x.flags.writeable = False
    later = x[:]
    for locked in (x, later):
        with pytest.raises(ValueError, match="read-only"):
            locked[0] = 1
    with pytest.raises(ValueError, match="setflags"):
        later.setflags(write=True)
    earlier[0] = 1
    x.setflags(write=1)
    later.flags["W"] = True
    x[1], later[2] = 2, 3
    assert x.tolist() == [1, 2, 3]
    for never in (pa.frombuffer(bytes(8)), pa.broadcast_to(x, (2, 3))):
        with pytest.raises(ValueError, match="setflags"):
            never.flags.writeable = True


def test_assigning_a_shape():
    x = pa.arange(6)
    view = x[:]
    x.shape = 2, -1
    x[1, 0] = 9
    assert (x.shape, view.tolist()) == ((2, 3), [0, 1, 2, 9, 4, 5])
    with pytest.raises(AttributeError, match="without a copy"):
        x.T.shape = 6
    with pytest.raises(ValueError, match="6 elements"):
        x.shape = 4
    with pytest.raises(pa.TraceError, match="reshape"):
        pa.jit(lambda x: setattr(x, "shape", 6))(x)


def test_a_compiled_function_follows_a_captured_arrays_shape():
    captured = pa.arange(4.0)
    compiled = pa.jit(lambda x: x + captured)
    for shape in [(4,), (2, 2), (4, 1)]:
        captured.shape = shape
        assert compiled(pa.ones(())).shape == shape


def test_resizing_in_place():
    for order, shape in itertools.product("CF", [(3, 2), (2, 2), (3, 4), (0,)]):
        ours, theirs = (library.array(sample((2, 3)), order=order) for library in (pa, np))
        ours.resize(*shape)
        theirs.resize(shape, refcheck=False)
        assert_same(ours, theirs)
    x = pa.arange(3)
    view = x[:]
    for refused in (x, view):
        with pytest.raises(ValueError, match="resize"):
            refused.resize(5)
    x.resize(4, refcheck=False)
    assert (x.tolist(), view.tolist()) == ([0, 1, 2, 0], [0, 1, 2])


def test_the_array_interface():
    for a in layouts(sample((2, 3), "float32")):
        assert pa.asarray(a).__array_interface__ == a.__array_interface__
    x = pa.arange(1000.0)
    compiled = pa.jit(lambda y: y + x[0])
    assert compiled(0.0) == 0 and x.data.format == "d"
    seen = np.asarray(types.SimpleNamespace(__array_interface__=x.__array_interface__))
    seen[0] = 5
    assert compiled(0.0) == 5
    x.release()
    pa.zeros(1000)
    assert seen[-1] == 999
    assert not hasattr(pa.ones(2, pa.bfloat16), "__array_interface__")


def test_images_go_to_pillow_and_back():
    image = pytest.importorskip("PIL.Image")
    for a in layouts(sample((4, 5, 3), "uint8")):
        assert_same(pa.array(image.fromarray(pa.asarray(a))), a)


def test_shares_memory_is_exact():
    random, memory = np.random.default_rng(0), np.zeros(4096, "uint8")

    def view():
        dtype = np.dtype(random.choice(["uint8", "int16", "float64"]))
        strides = random.integers(-9, 10, 3) * dtype.itemsize
        offset = 2048 + int(random.integers(-9, 9)) * dtype.itemsize
        return np.ndarray(random.integers(1, 4, 3), dtype, memory, offset, strides)

    for _ in range(2000):
        agree("shares_memory", view(), view())
    x = pa.zeros(10**6, "int8")
    assert not pa.shares_memory(x[::6], x[1::4], max_work=1)
    assert pa.may_share_memory(x[::2], x[1::2]) and not pa.may_share_memory(x[::2], x[1::2], 9)


def test_stride_tricks_take_numpys_parameters():
    tricks, x = pa.lib.stride_tricks, pa.arange(6)
    assert tricks.as_strided(x, (2, 2)).tolist() == [[0, 1], [2, 3]]
    assert tricks.as_strided(x, 2, 16, offset=8).tolist() == [1, 3]
    with pytest.raises(TypeError, match="bool"):
        tricks.as_strided(x, 2, 16, 8)
    assert not tricks.as_strided(x, writeable=False).flags.writeable
    tricks.sliding_window_view(x, 1, writeable=True)[0] = 7
    assert x[0] == 7
    with pytest.raises(ValueError, match="overlap"):
        tricks.sliding_window_view(x, 2, writeable=True)
