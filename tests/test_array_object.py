"""An array's attributes, conversions and printing, against NumPy's."""

import copy
import itertools
import operator

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, agree, assert_same, layouts, sample, with_gaps


@pytest.mark.parametrize("dtype", DTYPES)
def test_attributes_and_conversions(dtype):
    for a in [*layouts(sample((3, 4), dtype)), sample((), dtype)]:
        x = pa.asarray(a)
        for name in ["shape", "ndim", "size", "dtype", "strides", "itemsize", "nbytes", "device"]:
            assert getattr(x, name) == getattr(a, name), name
        for flag in ["c_contiguous", "f_contiguous", "writeable"]:
            assert getattr(x.flags, flag) == getattr(a.flags, flag), flag
        assert repr(x.tolist()) == repr(a.tolist())
        assert (x.tobytes(), x.tobytes("F")) == (a.tobytes(), a.tobytes("F"))
        assert repr(x.item(-1)) == repr(a.item(-1))
        assert_same(
            [x.T, x.real, x.imag, copy.copy(x), copy.deepcopy(x)], [a.T, a.real, a.imag, a, a]
        )


def test_python_numbers():
    kinds = [bool, int, float, complex, operator.index, "{:.2f}".format]
    for value, kind in itertools.product([0, -3, 2.75, float("nan"), 2**63, True, [1, 2]], kinds):
        try:
            want = kind(np.asarray(value))
        except (TypeError, ValueError) as error:
            with pytest.raises(type(error)):
                kind(pa.asarray(value))
        else:
            assert repr(kind(pa.asarray(value))) == repr(want)


def test_iteration():
    a = sample((3, 2))
    x = pa.asarray(a)
    assert len(x) == 3
    assert_same(list(x), list(a))
    assert (a[1, 1] in x, 99 in x) == (True, False)
    for call in [len, iter]:
        with pytest.raises(TypeError, match="0-d"):
            call(pa.zeros(()))
    with pytest.raises(TypeError):
        hash(x)


def test_methods():
    calls = [
        ("sum", 1),
        ("max",),
        ("argmin", 0),
        ("astype", "int8"),
        ("reshape", 2, -1),
        ("reshape", (12,)),
    ]
    calls += [
        ("transpose",),
        ("transpose", 1, 0),
        ("flatten", "F"),
        ("clip", 0, 1),
        ("cumsum",),
        ("nonzero",),
    ]
    for call in calls:
        agree(
            lambda _, a, name, *arguments: getattr(a, name)(*arguments),
            sample((3, 4), "int32"),
            *call,
        )
    agree(lambda _, a: divmod(a, 3) + divmod(7, a) + (-a, +a, abs(a), ~a), sample(9, "int32"))


def test_writing_to_the_parts_of_complex_numbers():
    z = pa.zeros(2, "complex64")
    z.real, z.imag[1] = [1, 2], 5
    assert z.tolist() == [1, 2 + 5j]


def printing_samples():
    for dtype, shape in itertools.product(
        DTYPES, [(), (5,), (2, 3), (2, 2, 2), (40,), (2000,), (40, 40)]
    ):
        yield with_gaps(sample(shape, dtype, spread=200))
    for values in [
        [0.5, 100],
        [1e-5, 1],
        [1e8, 1],
        [1, 1001],
        [np.inf, -np.inf, -0.0],
        [1e100, 1e-7],
        [],
    ]:
        yield np.array(values, float)


@pytest.mark.parametrize(
    "options",
    [{}, {"precision": 3, "suppress": True}, {"threshold": 10, "edgeitems": 2, "linewidth": 40}],
)
def test_printing(options):
    with np.printoptions(**options), pa.printoptions(**options):
        for a in printing_samples():
            assert str(pa.asarray(a)) == str(a)
    assert pa.get_printoptions()["precision"] == 8


def test_repr_and_describe():
    x = pa.arange(6, dtype="float32").reshape(2, 3)
    assert repr(x) == repr(np.asarray(x))
    for fact in ["float32", "(3, 2)", "(1, 3)", "cpu"]:
        assert fact in x.T.describe()


def test_the_dtype_names_are_numpys_scalar_types():
    for name in [*DTYPES, "bfloat16"]:
        assert getattr(pa, name) is np.dtype(name).type
        assert pa.zeros(1, getattr(pa, name)).dtype is np.dtype(name)
