"""Operations that have a kernel for eager work, and are otherwise written in several steps.

Both must give NumPy's values. `jit` takes the steps.
"""

import numpy as np
import polyad as pa
import pytest
from oracle import REAL, agree, agree_in_every_layout, assert_same, layouts, sample, with_gaps

LENGTHS = [1, 7, 64, 65, 1000, 150_001]


def agree_both_ways(call, *arguments, **options):
    agree(call, *arguments, **options)

    def compiled(xp, *arguments):
        return (pa.jit(lambda *x: call(pa, *x)) if xp is pa else lambda *x: call(np, *x))(
            *arguments
        )

    agree(compiled, *arguments, **options)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("bitorder", ["big", "little"])
def test_bits(length, bitorder):
    for shape, axis in [(length, None), ((3, length), 1), ((length, 3), 0)]:
        for mask in layouts(sample(shape, "bool")):
            agree_both_ways(lambda xp, x, at=axis: xp.packbits(x, at, bitorder), mask)
        for count in [None, 8 * length - 3, 8 * length + 11]:
            octets = sample(shape, "uint8", spread=255)
            agree_in_every_layout("unpackbits", octets, axis, count, bitorder)
    loose = sample(length, "uint8", spread=3).view(bool)
    assert_same(pa.packbits(pa.asarray(loose)), np.packbits(loose.view("uint8")))


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("knots", [1, 2, 9, 5000])
def test_interp(length, knots):
    at, values = np.sort(sample(knots, seed=1, spread=7)).round(2), sample(knots, seed=2)
    for x in [with_gaps(sample(length)), np.sort(sample(length)), sample(length).round(2)]:
        agree_both_ways(lambda xp, *x: xp.interp(*x), x, at, values, ulps=4, scale=9)


@pytest.mark.parametrize("length", LENGTHS)
@pytest.mark.parametrize("bins", [1, 3, 100_000])
def test_bincount(length, bins):
    for a in layouts(sample(length, "uint32", spread=bins - 1)):
        agree("bincount", a, minlength=2)
        agree("bincount", a, sample(length, "int8").astype("float32"))
    agree("bincount", np.append(np.zeros(length, int), -1))


@pytest.mark.parametrize("dtype", REAL)
def test_clip(dtype):
    for length in LENGTHS:
        x, low, high = (with_gaps(sample(length + i, dtype), 0.05)[:length] for i in range(3))
        for bounds in [(low, high), (low[0], high), (low, high[:1])]:
            agree_in_every_layout("clip", x, *bounds)
    agree_both_ways(lambda xp, *x: xp.clip(*x), x, low, high)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("name", ["maximum", "minimum"])
def test_running_extremes(dtype, name):
    for shape in [(1, 1), (300, 5), (3, 700), (0, 2)]:
        for x in layouts(with_gaps(sample(shape, dtype, spread=100), 0.002)):
            for axis in (0, 1):
                agree(lambda xp, x, at=axis: getattr(xp, name).accumulate(x, at), x)
    agree_both_ways(lambda xp, x: getattr(xp, name).accumulate(x), sample(70, dtype))


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("spread", [1, 100])
def test_argpartition(dtype, spread):
    for length in LENGTHS:
        a = with_gaps(sample((2, length), dtype, spread=spread), 0.01)
        for rank in {0, length // 3, length - 1}:
            order = np.asarray(pa.argpartition(pa.asarray(a), rank))
            assert (np.sort(order) == np.arange(length)).all()
            got, want = np.take_along_axis(a, order, 1), np.sort(a)
            for part in (np.s_[:, :rank], np.s_[:, rank : rank + 1]):
                np.testing.assert_array_equal(np.sort(got[part]), want[part])


@pytest.mark.parametrize("dtype", ["bool", "float16", "int32", "complex128"])
@pytest.mark.parametrize("name", ["tril", "triu"])
def test_triangles(dtype, name):
    for shape in [(1, 8), (9, 20), (3, 20, 9), (7, 300, 211)]:
        for offset in [0, 3, -4, 1000, -1000]:
            agree_in_every_layout(name, sample(shape, dtype), offset)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
@pytest.mark.parametrize("length", [*LENGTHS, 33, 1025])
def test_complex_dot_products(dtype, length):
    a, b = sample((3, length), dtype), sample((3, length), dtype, seed=1)
    want = np.vecdot(a.astype("clongdouble"), b).astype(dtype)
    for vecdot in [pa.vecdot, pa.jit(pa.vecdot)]:
        assert_same(vecdot(pa.asarray(a), pa.asarray(b)), want, 16, 81 * length**0.5)
