"""Scalar types, the questions about dtypes, and the errors for what polyad leaves out."""

import itertools
import typing

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, FLOATS, INTEGERS
from polyad.exceptions import AxisError
from polyad.typing import ArrayLike, DTypeLike, NDArray

ABSTRACT = "generic number integer signedinteger unsignedinteger inexact floating complexfloating"
ALIASES = """bool_ byte ubyte short ushort intc uintc int_ uint intp uintp long ulong longlong
    ulonglong half single double csingle cdouble"""


@pytest.mark.parametrize("name", ALIASES.split())
def test_an_element_has_its_place_in_the_hierarchy(name):
    x, theirs = pa.ones(1, getattr(pa, name)), np.ones(1, getattr(np, name))
    assert x.dtype == theirs.dtype == pa.dtype(name)
    for upper in ABSTRACT.split():
        want = isinstance(theirs[0], getattr(np, upper))
        assert isinstance(x[0], getattr(pa, upper)) is want
        assert pa.issubdtype(x.dtype, getattr(pa, upper)) is want
    assert pa.issubdtype(x.dtype, type(x[0]))


def test_bfloat16_is_floating():
    assert pa.issubdtype(pa.bfloat16, pa.floating) and not pa.issubdtype(pa.bfloat16, pa.integer)


def test_there_are_two_boolean_scalars():
    x = pa.asarray([0, 2])
    assert x.any() is pa.True_ and x.all() is pa.False_ and (x[1] > 1) is pa.True_
    assert (pa.True_ & pa.False_) is pa.False_


def test_a_scalar_type_converts_as_numpys_does():
    x = pa.asarray([1.5, 2.5])
    assert (x + pa.float32(x)).tolist() == [3, 5] and pa.int8(x[0]) == 1
    with pytest.raises(pa.TraceError, match="use `astype`"):
        pa.jit(pa.float32)(x)


def test_promotion_and_casts():
    for first, second in itertools.product([*DTYPES, ">f8"], repeat=2):
        assert pa.promote_types(first, second) == np.promote_types(first, second)
        for rule in ("no", "equiv", "safe", "same_kind", "unsafe"):
            assert pa.can_cast(first, second, rule) is np.can_cast(first, second, rule)
    for first, second in itertools.product(DTYPES[1:], repeat=2):
        arrays = np.ones(1, first), np.ones(1, second)
        assert pa.common_type(*map(pa.asarray, arrays)) is np.common_type(*arrays)
    with pytest.raises(TypeError):
        pa.can_cast(1, "int8")
    with pytest.raises(ValueError, match="no rule"):
        pa.can_cast("int8", "int8", "sometimes")


def test_min_scalar_type():
    integers = [True, 0, 255, 256, -1, -128, -129, 2**32, -(2**31) - 1, 2**63]
    for value in [*integers, 1.5, 64999.0, 65e3, -1e39, np.inf, np.nan, 1j, 1e39j, [1], np.half(9)]:
        assert pa.min_scalar_type(value) == np.min_scalar_type(value), value


@pytest.mark.parametrize("dtype", [*FLOATS, "complex64", ml_dtypes.bfloat16])
def test_finfo(dtype):
    got, want = pa.finfo(dtype=dtype), ml_dtypes.finfo(dtype)
    for name in """bits eps epsneg iexp machep max maxexp min minexp negep nexp nmant precision
        resolution smallest_normal smallest_subnormal tiny""".split():
        assert getattr(got, name) == float(getattr(want, name)), name
    assert isinstance(got.eps, float) and type(got.eps.item()) is float
    assert (pa.ones(1, dtype) + got.eps).dtype == dtype
    assert got.bits == 16 or repr(got) == repr(want)


def test_iinfo():
    for dtype in [*INTEGERS, int, 3]:
        got, want = pa.iinfo(dtype), np.iinfo(dtype)
        assert (repr(got), got.kind, got.bits) == (repr(want), want.kind, want.bits)


@pytest.mark.parametrize("name", ["isscalar", "iterable", "iscomplexobj", "isrealobj"])
def test_what_kind_of_object(name):
    ours, theirs = getattr(pa, name), getattr(np, name)
    for value in (1, 2j, [1j], (), None):
        assert ours(value) is theirs(value)
    for x in (np.ones(2), np.asarray(1j)):
        assert ours(pa.asarray(x)) is theirs(x) and ours(pa.sum(x)) is theirs(x.sum())


def test_every_type_code_is_a_dtype_of_polyad():
    assert {pa.ones(1, code).dtype.name for code in pa.typecodes["All"]} == set(DTYPES)
    assert pa.mintypecode(["d", pa.ones(1, "F")]) == "D" and pa.mintypecode("i") == "d"


def test_annotations():
    def f(x: NDArray[pa.float64], y: ArrayLike | None, z: DTypeLike) -> NDArray[typing.Any]: ...

    hints = typing.get_type_hints(f)
    assert typing.get_origin(hints["x"]) is typing.get_origin(hints["return"]) is pa.Array


def test_exceptions():
    with pytest.raises(AxisError):
        pa.ones(1).sum(1)


@pytest.mark.parametrize("name", ["str_", "datetime64", "rec", "object_", "ma", "longdouble"])
def test_a_name_that_is_left_out_says_so(name):
    with pytest.raises(AttributeError, match=r"polyad leaves out .*use NumPy"):
        getattr(pa, name)


def test_an_array_that_is_left_out_says_so():
    for value in (["a"], [None], *(np.zeros(1, code) for code in ("U1", "M8[s]", "i4,i4", "O"))):
        with pytest.raises(TypeError, match=r"polyad leaves out .*use NumPy"):
            pa.asarray(value)
    with pytest.raises(TypeError, match="polyad leaves out subclasses"):
        type("Derived", (pa.Array,), {})
