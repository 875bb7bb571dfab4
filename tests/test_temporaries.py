"""An operator may write over an operand only if nothing else can see it."""

import functools
import operator
import platform
import sys
import weakref

import numpy as np
import polyad as pa
import pytest
from oracle import agree, assert_same, layouts, sample

LENGTH = 300_000
CAN_IDENTIFY_CALLER = (
    sys.version_info >= (3, 14) or sys.platform == "darwin" or platform.libc_ver()[0] == "glibc"
)


def ones():
    return pa.ones(LENGTH)


def peak_in_arrays(work):
    with pa.memory.workspace() as space:
        work()
    return round(space.peak_bytes / ones().nbytes)


@pytest.mark.skipif(not CAN_IDENTIFY_CALLER, reason="temporaries are not reused on this system")
def test_a_chain_of_operators_takes_one_array():
    a, b, c = ones(), ones(), ones()
    assert peak_in_arrays(lambda: a * b + c) == 1
    assert peak_in_arrays(lambda: 2.0 / (c - a * b * 3) - 1) == 1


@pytest.mark.parametrize("first", ["int8", "int64", "float32", "float64", "complex128"])
@pytest.mark.parametrize("second", ["bool", "int32", "float64"])
def test_a_chain_has_numpys_values_and_dtype(first, second):
    chains = [
        lambda _, a, b: (a + a) * b,
        lambda _, a, b: b - (a + a),
        lambda _, a, b: (a + a) / 4,
        lambda _, a, b: (a + a) == b,
        lambda _, a, b: (a + a) + b[0],
        lambda _, a, b: (a + a) + b[None, :1, :].repeat(2, axis=0),
    ]
    for a in layouts(sample((1100, 1000), first)):
        for chain in chains:
            agree(chain, a, sample(a.shape, second), ulps=1)


def test_what_can_still_be_seen_is_not_overwritten():
    named, owner, theirs = ones(), ones(), np.ones(LENGTH)
    holder, views = [ones()], []

    def viewed():
        array = ones()
        views.extend([array[:], np.asarray(array), memoryview(array)])
        return array

    results = [named + 1, owner[:] + 1, pa.asarray(theirs) + 1, holder[0] + 1, viewed() + 1]
    assert all((result == 2).all() for result in results)
    assert all((np.asarray(x) == 1).all() for x in [named, owner, theirs, *holder, *views])


def test_compiled_code_that_lends_its_only_reference_keeps_its_values():
    objects = np.empty(1, object)
    objects[0] = ones()
    pair, bound = (ones(), 1.0), functools.partial(operator.add, ones())
    for _ in range(2):
        for result in [(objects + 1)[0], operator.add(*pair), bound(1), sum(objects, 1)]:
            assert_same(result, np.full(LENGTH, 2.0))
    assert_same(divmod(ones() * 7, 2), divmod(np.full(LENGTH, 7.0), 2))


def test_a_weak_reference_never_gives_an_overwritten_array():
    references = []

    def watched():
        array = ones()
        references.append(weakref.ref(array))
        return array

    result = watched() + 1
    assert references[0]() is None
    assert (result == 2).all()


def test_an_operator_that_fails_leaves_its_operands():
    a = ones()
    with pytest.raises(ValueError, match="broadcast"):
        (a * 2) + pa.ones(3)
    assert (a == 1).all()


STENCILS = {
    "neighbours": (np.s_[1:], np.s_[:-1]),
    "backwards": (np.s_[:-1], np.s_[1:]),
    "odd and even": (np.s_[1::2], np.s_[::2]),
    "even and shifted even": (np.s_[2::2], np.s_[:-2:2]),
    "mirrored": (np.s_[::-1], np.s_[:]),
    "two columns": (np.s_[:, 0], np.s_[:, 1]),
    "column and row": (np.s_[:, 3], np.s_[5, :]),
    "left and right": (np.s_[:, :6], np.s_[:, -6:]),
    "overlapping columns": (np.s_[:, :6], np.s_[:, 3:9]),
    "chequers": (np.s_[::2, ::2], np.s_[1::2, 1::2]),
    "steps of two and three": (np.s_[:8:2], np.s_[:12:3]),
}


@pytest.mark.parametrize("name", STENCILS)
@pytest.mark.parametrize("side", [12, 600])
def test_a_slice_is_updated_from_the_old_values_of_another(name, side):
    written, read = STENCILS[name]

    def update(xp, x):
        x[written] += x[read]
        # NumPy overlooks some overlaps when it assigns along one axis.
        x[written] = x[read].copy() if xp is np else x[read]
        x[written] *= x[read]
        return x

    for ours, theirs in zip(*(layouts(sample((side, side)), True) for _ in range(2)), strict=True):
        assert_same(update(pa, pa.asarray(ours)), update(np, theirs))


@pytest.mark.parametrize("name", ["odd and even", "left and right", "chequers"])
def test_slices_that_only_interleave_are_not_copied(name):
    written, read = STENCILS[name]
    x = pa.ones((20_000, 12))
    with pa.memory.workspace() as space:
        x[written] += x[read]
    assert space.peak_bytes == 0
