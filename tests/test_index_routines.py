"""Reading and writing by flat positions, masks and choices; inserting and deleting."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import ONE_OF_EACH_SIZE, agree, agree_in_every_layout, assert_same, layouts, sample

MODES = ["raise", "wrap", "clip"]


def agree_on_write(write, a, *arguments, **options):
    """`write(library, target, ...)` leaves what NumPy leaves, in a target of each layout."""
    for mine, theirs in zip(layouts(a, True), layouts(a, True), strict=True):

        def run(library, *arguments, mine=mine, theirs=theirs, **options):
            target = theirs if library is np else pa.asarray(mine)
            function = getattr(library, write) if isinstance(write, str) else write
            function(target, *arguments, **options)
            return target

        agree(run, *arguments, **options)


@pytest.mark.parametrize("mode", MODES)
def test_take_and_put_with_each_mode(mode):
    a = sample((6, 8))
    for positions in [3, -1, [0, 47, -48], [[1, 2], [50, -60]], [48], [-49], []]:
        for axis in [None, 0, -1]:
            agree_in_every_layout("take", a, positions, axis, mode=mode)
        for values in [7, [1, 2, 3], np.arange(9.0)]:
            agree_on_write("put", a, positions, values, mode)
    agree_on_write("put", sample(()), 0, 5, mode)
    agree("ravel_multi_index", ([5, -1], [2, 9]), (4, 3), mode=mode)


def test_a_refused_put_writes_nothing():
    x = pa.zeros((2, 3))
    with pytest.raises(IndexError, match="put: index 6"):
        x.put([0, 6], 1)
    assert not x.any()


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_masks(dtype):
    a, mask = sample((3, 4), dtype), sample((3, 4), "bool")
    for name in ["argwhere", "flatnonzero"]:
        agree_in_every_layout(name, a * mask)
        agree(name, sample((), dtype))
    for condition in [mask, mask.ravel()[:7], sample((4, 3), "int8", spread=1)]:
        agree("extract", condition, a)
    for condition, axis in itertools.product([[0, 1], [True] * 4, [[1]], []], [None, 0, 1]):
        agree("compress", condition, a, axis)
        agree(lambda _, a, *arguments: a.compress(*arguments), a, condition, axis)
    for name, values in itertools.product(["place", "putmask"], [3, [1, 2], list(range(20))]):
        agree_on_write(name, a, mask, values)
        agree_on_write(name, a, mask[:2], values)
    for source, where in itertools.product([1, 1.5, a[0], sample(4)], [True, mask, mask[0], False]):
        agree_on_write("copyto", a, source, where=where)
    agree_on_write("copyto", a, sample(4, "int16"), "safe")
    agree_on_write("copyto", a, 1, where=np.ones((2, 3, 4), bool))


@pytest.mark.parametrize("mode", MODES)
def test_choose(mode):
    choices = [sample((2, 3), "float32"), sample(3, "int8"), 2.5]
    for numbers in [1, [0, 2, 1], [[[1]], [[0]]], [3, -1, 0], [True, False, True], [0, 1]]:
        agree("choose", numbers, choices, mode=mode)
    agree(lambda _, a, table: a.choose(table, mode=mode), np.array([2, 0]), sample((3, 2)))


POSITIONS = [0, -1, 4, 5, -6, [2], [3, 0, 3], [], [9, 0], np.array(1), np.array([1, -1], "int8")]
POSITIONS += [slice(1, 3), slice(None, None, -2), slice(3, 1), np.arange(4) % 2 == 0]


@pytest.mark.parametrize("where", POSITIONS, ids=str)
def test_insert_and_delete(where):
    a = sample((4, 4), "int16")
    for axis in [None, 0, -1]:
        agree_in_every_layout("delete", a, where, axis)
        for values in [7, 2.5, sample(4), sample((4, 1))] if axis is not None else [7]:
            agree("insert", a, where, values, axis)


def test_resize_and_trim_zeros():
    for a, shape in itertools.product([sample((2, 3)), sample(0)], [4, (3, 5), (), (0, 2), -1]):
        agree_in_every_layout("resize", a, shape)
    image = np.pad(sample((2, 3)), [(1, 2), (3, 1)])
    for trim, axis in itertools.product(["fb", "F", "b", "x"], [None, 0, -1]):
        agree_in_every_layout("trim_zeros", image, trim, axis)
    assert pa.trim_zeros((0, 0, 1, 0, 2, 0)) == (1, 0, 2)
    assert pa.trim_zeros([0, 0]) == []


def test_fill_diagonal_repeats_and_wraps():
    for shape, values, wrap in itertools.product([(7, 3), (3, 5)], [1, [1, 2], []], [False, True]):
        agree_on_write("fill_diagonal", sample(shape), values, wrap)


def test_flat():
    a = sample((3, 4))
    keys = [5, -12, 12, slice(None, None, 5), slice(9, 2, -3), ..., [1, -1], np.array([[0], [7]])]
    for key in [*keys, a.ravel() > 0, np.ones(3, bool), (1, 2), np.int8(3)]:
        agree_in_every_layout(lambda _, a, key: a.flat[key], a, key)
        agree_on_write(lambda a, key: a.flat.__setitem__(key, 0.5), a, key)
    agree_on_write(lambda a: a.flat.__setitem__(slice(1, None), [1, 2]), a)
    agree_on_write(lambda a: setattr(a, "flat", [1, 2, 3, 4, 5]), a)
    agree_in_every_layout(lambda library, a: (list(a.flat), library.asarray(a.flat)), a)
    agree(lambda _, a: a.flat > 0, a)
    items = pa.asarray(a).flat
    assert [next(items) for _ in range(5)] == list(a.flat[:5])
    assert (items.index, items.coords, len(items)) == (5, (1, 1), 12)


def written(x, write):
    y = x * 1
    write(y)
    return y


TRACED = {
    "take": lambda x: pa.take(x, [7, -9], mode="wrap"),
    "put": lambda x: written(x, lambda y: y.put([0, 5, 3], x[0, :2] ** 2)),
    "flat": lambda x: written(x, lambda y: y.flat.__setitem__(slice(0, 6, 2), x.flat[1])),
    "place": lambda x: written(x, lambda y: pa.place(y, x > 0, x[1, :2])),
    "putmask": lambda x: written(x, lambda y: pa.putmask(y, x > 0, x[1, :2])),
    "copyto": lambda x: written(x, lambda y: pa.copyto(y, x[0] * 3, where=x < 0)),
    "choose": lambda x: pa.choose((x > 0).astype(int), [x * x, x[0]]),
    "insert": lambda x: pa.insert(x, [2, 0], x[:, :2] * 2, axis=1),
    "insert at a traced position": lambda x: pa.insert(x, x[0].argmax(), x[:, 0], axis=1),
    "delete": lambda x: pa.delete(x, [0, 2], axis=1),
    "resize": lambda x: pa.resize(x, (3, 3)),
    "block": lambda x: pa.block([[x, x[:, :1]], [x[0], 1.0]]),
    "r_": lambda x: pa.r_[x[0], 0:2, x[1, 1]],
    "vander": lambda x: pa.vander(x[0]),
    "logspace": lambda x: pa.logspace(x[0], x[1], 3, base=2),
    "geomspace": lambda x: pa.geomspace(x[0] ** 2, 5, 4),
}


@pytest.mark.parametrize("name", TRACED)
def test_compiled_and_differentiated(name):
    function, x = TRACED[name], pa.asarray(sample((2, 3), spread=2))
    assert_same(pa.jit(function)(x), np.asarray(function(x)), ulps=16)

    def loss(x):
        return pa.sin(function(x)).sum()

    step = pa.asarray(sample((2, 3), seed=1)) * 1e-7
    slope = (loss(x + step) - loss(x - step)) / 2
    assert float((pa.grad(loss)(x) * step).sum()) == pytest.approx(float(slope), rel=1e-5)
