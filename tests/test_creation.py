"""Making arrays, against NumPy."""

import array
import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, LENGTHS, agree, agree_in_every_layout, assert_same, sample


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16", None])
def test_constant_arrays(dtype):
    for shape, order in itertools.product([(), 3, [2, 0], (3, 4), (300, 500)], "CF"):
        agree("zeros", shape, dtype=dtype, order=order)
        agree("ones", shape, dtype=dtype, order=order)
        agree("full", shape, 3, dtype=dtype, order=order)
        empty = pa.empty(shape, dtype, order)
        assert (empty.dtype, empty.flags[order]) == (np.dtype(dtype), True)
    a = sample((3, 4), "int16")
    agree_in_every_layout("zeros_like", a, dtype=dtype)
    agree("ones_like", a, dtype=dtype, shape=(2,))
    agree("full_like", a, 2.5, dtype=dtype)
    assert pa.empty_like(a, dtype).shape == (3, 4)


def test_zeros_are_zero_in_memory_that_was_used_before():
    for length in LENGTHS:
        pa.full(length, 7.0)
        assert not np.asarray(pa.zeros(length)).any()


def test_from_python_values():
    scalars = [True, 1, 2**63, 1.5, 1j, np.float32(2), np.int8(3)]
    nests = [
        [],
        [[], []],
        [1, True],
        [1, 2.5],
        [[1], [1j]],
        ((1, 2), [3, 4]),
        range(3),
        [1, 2**63],
        [-1, 2**63],
    ]
    mixed = [[np.float32(1), 2], [np.int8(1), np.uint8(2)], [np.ones(2, "int8"), [1, 2]]]
    ragged = [[1, [2]], [[1, 2], [3]]]
    for value in [*scalars, *nests, *mixed, *ragged, array.array("h", [1, 2]), bytearray(b"ab")]:
        agree("asarray", value)
        agree("array", value, dtype="complex64", ndmin=2)
    for value, dtype in [
        (300, "uint8"),
        ([-1], "uint64"),
        ([1.9, -1.9], "int8"),
        ([1j], "float64"),
        (float("nan"), "int32"),
        (2**70, "float32"),
    ]:
        agree("asarray", value, dtype=dtype)


def test_values_that_are_no_arrays():
    endless = []
    endless.append(endless)
    for value, kind in [
        ("12", TypeError),
        (None, TypeError),
        ({1}, TypeError),
        (np.array(["a"]), TypeError),
        (2**70, OverflowError),
        (endless, ValueError),
    ]:
        with pytest.raises(kind):
            pa.asarray(value)
    with pytest.raises(ValueError, match=r"zeros.*65.*64"):
        pa.zeros((1,) * 65)
    with pytest.raises(ValueError, match="tpu"):
        pa.zeros(1, device="tpu")


def test_copy_keyword():
    x = pa.arange(6).reshape(2, 3)
    assert pa.asarray(x) is pa.asarray(x, copy=False) is pa.ascontiguousarray(x) is x
    assert not pa.may_share_memory(pa.asarray(x, copy=True), x)
    for value, options in [([1], {}), (x, {"dtype": "int8"}), (x, {"order": "F"})]:
        with pytest.raises(ValueError, match="without a copy"):
            pa.asarray(value, copy=False, **options)


def test_frombuffer():
    data = bytes(range(33))
    for options in [
        {"dtype": "uint8"},
        {"dtype": "int32", "offset": 1},
        {"dtype": "int16", "count": 3},
        {"dtype": "int16"},
        {"offset": 40},
    ]:
        agree("frombuffer", data, **options)
    assert pa.frombuffer(data, ">u2", 2).tolist() == [1, 515]


def test_ranges():
    for arguments in [
        (5,),
        (0,),
        (-3,),
        (2, 11, 3),
        (5, 0, -2),
        (0.5, 4),
        (1, 2, 0.125),
        (70_001,),
    ]:
        for dtype in [None, "float32", "float64"]:
            agree("arange", *arguments, dtype=dtype)
    agree("arange", 250, 256, dtype="uint8")
    for ends, count, endpoint in itertools.product(
        [(0, 1), (3, -7.5), (2, 2), (1j, 4)], [0, 1, 2, 49, 70_001, -1], [True, False]
    ):
        agree("linspace", *ends, count, endpoint=endpoint, ulps=1)
    agree("linspace", -3, 7, 9, dtype="int16")


def test_meshgrid():
    vectors = [sample(2), sample(3), sample(4)]
    for count, indexing in itertools.product(range(4), ["xy", "ij", "yx"]):
        agree("meshgrid", *vectors[:count], indexing=indexing)


@pytest.mark.parametrize("k", [0, 1, -2, 9, -9])
def test_diagonals_and_triangles(k):
    for (rows, columns), dtype in itertools.product(
        [(3, None), (2, 5), (5, 2), (0, 3)], ["bool", "float32", "complex128"]
    ):
        agree("eye", rows, columns, k=k, dtype=dtype)
        agree("tri", rows, columns, k=k, dtype=dtype)
    for shape in [(4,), (3, 5), (2, 5, 3)]:
        for name in ["diag", "tril", "triu"]:
            agree_in_every_layout(name, sample(shape, "int16"), k=k)
    assert_same(pa.identity(3), np.identity(3))


def test_promotion_and_inspection():
    for first, second in itertools.product(DTYPES, repeat=2):
        assert pa.result_type(first, second) == np.result_type(first, second)
        assert pa.can_cast(first, second) == np.can_cast(first, second)
    for dtype in DTYPES[1:]:
        ask, facts = (
            ("iinfo", "min max bits")
            if "int" in dtype
            else ("finfo", "eps max min tiny bits dtype")
        )
        for fact in facts.split():
            assert getattr(getattr(pa, ask)(dtype), fact) == getattr(getattr(np, ask)(dtype), fact)
        for kind in ["integral", "real floating", ("bool", "complex floating"), np.dtype("int8")]:
            assert pa.isdtype(np.dtype(dtype), kind) == np.isdtype(np.dtype(dtype), kind)
    assert pa.__array_namespace_info__().dtypes() == np.__array_namespace_info__().dtypes()


@pytest.mark.parametrize("endpoint", [True, False])
def test_linspace_runs_between_arrays(endpoint):
    start, stop = np.array([[0.0], [-4.0]]), np.array([1.0, 8.0, -4.0])
    want = np.linspace(start, stop, 5, endpoint=endpoint)
    np.testing.assert_allclose(
        pa.linspace(start, stop, 5, endpoint=endpoint), want, 1e-15, strict=True
    )
