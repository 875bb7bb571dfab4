"""Functions that index the same memory another way, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import ONE_OF_EACH_SIZE, agree, agree_in_every_layout, assert_same, layouts, sample

CALLS = [
    *(
        ("permute_dims", axes)
        for axes in [(3, 0, 1, 2), (0, -1, 2, 1), (0, 1), (0, 0, 1, 2), (0, 1, 2, 4)]
    ),
    ("transpose",),
    ("matrix_transpose",),
    *(("swapaxes", *axes) for axes in [(0, -1), (2, 2), (0, 4)]),
    *(("moveaxis", *axes) for axes in [(0, -1), ((0, 1), (3, 0)), ((0, 1), 2), ((0, 0), (1, 2))]),
    *(("squeeze", axis) for axis in [None, 1, (-3,), 0, 4]),
    *(("expand_dims", axis) for axis in [0, -1, (1, 5), 5, (0, 0)]),
    *(("flip", axis) for axis in [None, 0, (2, -1), 4]),
    *(("rot90", k, axes) for k in range(-2, 5) for axes in [(0, 2), (-1, 0)]),
    ("rot90", 1, (0, 0)),
    *(("diagonal", offset, *axes) for offset in [0, 1, -2, 9] for axes in [(0, 2), (3, 2)]),
    *(("broadcast_to", shape) for shape in [(2, 4, 5, 6, 3), (4, 0, 6, 3), (4, 6, 3)]),
    *(("split", sections, 2) for sections in [3, 4, [1, 4], [-2, 1, 9], []]),
    *(("array_split", sections, 2) for sections in [4, 8, 0]),
]


@pytest.mark.parametrize("call", CALLS, ids=str)
def test_values(call):
    agree_in_every_layout(call[0], sample((4, 1, 6, 3)), *call[1:])


def test_a_write_to_a_view_shows_in_its_base():
    views = [
        pa.transpose,
        pa.squeeze,
        pa.flip,
        pa.rot90,
        pa.ravel,
        pa.real,
        lambda x: pa.reshape(x, -1),
    ]
    views += [lambda x: pa.unstack(x, axis=1)[0], lambda x: pa.split(x, 1)[0], lambda x: x.mT]
    for view in views:
        x = pa.zeros((2, 1, 3))
        view(x)[...] = 1
        assert pa.all(x == 1)
        assert view(x).base is x


def test_a_result_that_changes_nothing_is_still_a_copy():
    calls = [
        pa.positive,
        pa.conj,
        pa.round,
        pa.clip,
        pa.copy,
        pa.array,
        pa.nan_to_num,
        pa.Array.flatten,
    ]
    calls += [
        lambda x: pa.pad(x, 0),
        lambda x: pa.tile(x, 1),
        lambda x: pa.roll(x, 0),
    ]
    calls += [
        lambda x: pa.concat([x]),
        lambda x: pa.stack([x]),
        lambda x: pa.sum(x, ()),
        lambda x: pa.add_n([x]),
    ]
    calls += [
        lambda x: pa.astype(x, x.dtype),
        lambda x: pa.repeat(x, 1),
        lambda x: pa.meshgrid(x)[0],
    ]
    for call, x in itertools.product(calls, [pa.arange(3), pa.asarray(np.arange(3.0))]):
        result = call(x)
        assert not pa.may_share_memory(result, x)
        assert result.flags.writeable


@pytest.mark.parametrize("order", ["C", "F", "A"])
def test_reshape_copies_only_where_numpy_must(order):
    shapes = [-1, (4, 18), (24, 3), (2, 2, 6, 3), (4, 3, 2, -1), (1, 72, 1), (9, 8), (5, -1), (71,)]
    for a, shape in itertools.product(layouts(sample((4, 6, 3))), shapes):
        for view in [a, a.transpose(1, 0, 2)]:
            agree("reshape", view, shape, order=order)
            agree("reshape", view, shape, order=order, copy=False)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_copies_in_each_order(dtype):
    shapes = [
        (3, 5),
        (16, 32),
        (67, 131),
        (515, 257),
        (2, 9000),
        (3, 9000),
        (4, 33, 17),
        (2, 40, 50, 3),
    ]
    for a in (view for shape in shapes for view in layouts(sample(shape, dtype))):
        for order in "CF":
            agree("ravel", a, order=order)
            assert pa.copy(a, order=order).strides == np.copy(a, order=order).strides
        agree("ascontiguousarray", np.moveaxis(a, -1, 1))
        agree("ascontiguousarray", np.moveaxis(a, 0, -1))
        agree("asfortranarray", a)


def test_results_keep_their_operands_memory_order():
    a = sample((3, 4, 5)).transpose(1, 2, 0)
    for call in [
        lambda xp, x: x + x,
        lambda xp, x: xp.copy(x),
        lambda xp, x: xp.zeros_like(x),
        lambda xp, x: xp.concat([x, x]),
    ]:
        assert call(pa, pa.asarray(a)).strides == call(np, a).strides


def test_unstack_and_tear():
    a = sample((2, 3, 4))
    for axis in [0, -1, 3]:
        agree_in_every_layout("unstack", a, axis=axis)
    assert_same(pa.tear(a, [0, 2]), [a[:, j] for j in range(3)])
    assert_same(pa.tear(a, 1), [a[i, :, k] for i in range(2) for k in range(4)])


def test_broadcasting_several():
    agree("broadcast_arrays", sample((3, 1)), sample(4, "int8"), sample(()))
    agree("broadcast_arrays", sample(3), sample(4))
    assert pa.broadcast_shapes((3, 1), 4, ()) == (3, 4)


def test_as_strided_stays_inside_the_memory():
    x = pa.arange(6)
    assert pa.as_strided(x, (4, 3), (8, 8)).tolist() == [[i, i + 1, i + 2] for i in range(4)]
    assert pa.as_strided(x[2:], 3, -16, offset=16).tolist() == [4, 2, 0]
    for arguments in [(7, 8), (2, -8), (2, 4), (2**40, 2**40), ((2, 2), 8)]:
        with pytest.raises(ValueError, match="as_strided"):
            pa.as_strided(x, *arguments)
    with pytest.raises(ValueError, match="as_strided"):
        pa.as_strided(x, 2, 8, offset=40)


def test_the_elements_of_an_unstacked_vector_are_copies():
    x = pa.arange(3)
    first, *_ = pa.unstack(x)
    x[0] = 7
    assert first == 0
