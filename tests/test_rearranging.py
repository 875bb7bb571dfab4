"""Joining, repeating, rolling and padding, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import (
    DTYPES,
    LENGTHS,
    ONE_OF_EACH_SIZE,
    agree,
    agree_in_every_layout,
    assert_same,
    layouts,
    ours,
    sample,
)

PAD_MODES = "constant edge linear_ramp maximum mean median minimum reflect symmetric wrap".split()


@pytest.mark.parametrize("name", ["concat", "stack"])
def test_joining(name):
    for dtype, shape in itertools.product(ONE_OF_EACH_SIZE, [(3, 4, 5), (300, 170), (30_001, 2)]):
        views = list(layouts(sample(shape, dtype)))
        for axis, count in itertools.product([0, 1, -1], [1, 2, 3, 5]):
            agree(name, views[:count], axis=axis)
            agree(name, views[1:2] * count, axis=axis)
    for first, second in itertools.product(DTYPES, repeat=2):
        agree(name, [sample((2, 3), first), sample((2, 3), second)], axis=1)
    for arrays, axis in itertools.product(
        [[], [sample(())], [sample((2, 3)), sample((2, 0))], [sample(2), sample((2, 1))]], [0, 1, 3]
    ):
        agree(name, arrays, axis=axis)


@pytest.mark.parametrize("length", LENGTHS)
def test_channels_of_every_length(length):
    for dtype, count in itertools.product(["uint8", "int16", "float32", "float64"], [2, 3, 4, 5]):
        channels = [sample(length, dtype, seed) for seed in range(count)]
        agree("stack", channels, axis=-1)
        agree("concat", channels)


def test_many_pieces_and_out():
    pieces = list(sample((500, 40, 9), "float32"))
    for axis in [0, 1, None]:
        agree("concat", pieces, axis=axis)
    out = pa.zeros((9, 80)).T
    assert pa.concat(pieces[:2], out=out) is out
    assert_same(out, np.concat(pieces[:2], dtype="float64"))


def test_stacking_by_direction():
    for name, shape in itertools.product(
        ["hstack", "vstack", "column_stack"], [(), (3,), (3, 2), (3, 2, 4)]
    ):
        agree(name, [sample(shape), sample(shape, "int8")])
    for axis in [None, 0, 1]:
        agree("append", sample((2, 3)), sample((1, 3), "int8"), axis=axis)


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_tile_repeat_and_roll(dtype):
    for shape in [(), (0, 3), (5, 3), (70, 3, 90)]:
        a = sample(shape, dtype)
        for reps in [2, (3, 1), (2, 1, 2, 2), 0]:
            agree_in_every_layout("tile", a, reps)
        for shift, axis in [(2, None), (-7, 0), ((1, 100), (0, -1)), (1, (0, 1)), ((1, 2), 0)]:
            if shape or axis is None:
                agree_in_every_layout("roll", a, shift, axis=axis)
        for counts, axis in [
            (3, None),
            (2, 0),
            (0, -1),
            ([2, 0, 3], 1),
            ([2], 1),
            ([1, 2], 1),
            (-1, 1),
        ]:
            if a.size and (shape or axis is None):
                agree_in_every_layout("repeat", a, counts, axis=axis)


@pytest.mark.parametrize("mode", PAD_MODES)
def test_pad(mode):
    widths = [0, 2, (1, 3), ((0, 2), (11, 7)), ((1,), (2,))]
    for dtype, width, shape in itertools.product(
        ["uint8", "int32", "float32", "float64"], widths, [(3, 4), (1, 2)]
    ):
        agree_in_every_layout("pad", sample(shape, dtype), width, mode, ulps=8, scale=9)
    for a, width in [
        (sample((0, 2)), 1),
        (sample((0, 2)), ((0, 0), (1, 1))),
        (sample(3), -1),
        (sample(3), 1.5),
    ]:
        agree("pad", a, width, mode)


def test_pad_options():
    for a, width in itertools.product(
        [sample((3, 4)), sample((2, 5), "int16")], [2, ((1, 9), (13, 3))]
    ):
        tolerance = {"ulps": 16, "scale": 100}
        for values in [5, (1, 2), ((1, 2), (3, 4))]:
            agree("pad", a, width, constant_values=values)
            agree("pad", a, width, "linear_ramp", end_values=values, **tolerance)
            for mode in ["maximum", "mean", "median"]:
                agree("pad", a, width, mode, stat_length=values, **tolerance)
        for mode in ["reflect", "symmetric"]:
            agree("pad", a, width, mode, reflect_type="odd", **tolerance)
    assert_same(pa.pad(a, 1, "empty")[1:-1, 1:-1], a)
    agree("pad", a, 1, "mirror")
    agree("pad", a, 1, "edge", constant_values=1)


@pytest.mark.parametrize("order", ["C", "F"])
def test_flattening_parameters_and_back(order):
    parameters = [sample((3, 4)), sample(()), sample((2, 5)).T]
    vector = pa.flatten_all(parameters, order=order)
    assert_same(vector, np.concat([a.ravel(order) for a in parameters]))
    targets = [pa.zeros_like(a) for a in parameters]
    pa.unflatten_into(vector, targets, order=order)
    assert_same(targets, parameters)
    with pytest.raises(ValueError, match=r"unflatten_into.*22"):
        pa.unflatten_into(pa.zeros(22), targets)
    assert_same(targets, parameters)


def test_sums_and_means_of_several_arrays():
    arrays = list(layouts(sample((30, 40), "float32"), writable=True))[:3]
    arrays[1] += 1
    assert_same(pa.add_n(ours(arrays)), np.sum(arrays, 0), ulps=2, scale=9)
    mean = np.mean(arrays, 0)
    assert_same(pa.average_n(ours(arrays), propagate=True), mean, ulps=2, scale=9)
    assert_same(ours(arrays), [mean] * 3, ulps=2, scale=9)
    with pytest.raises(ValueError, match=r"add_n.*\(3,\)"):
        pa.add_n([pa.ones(2), pa.ones(3)])
