"""Results that must be rounded once, or as NumPy rounds them, and arguments that must be exact."""

import ml_dtypes
import numpy as np
import polyad as pa
import pytest
from oracle import FLOATS, assert_same

WAYS_TO_NARROW = {
    "astype": lambda values, dtype: pa.asarray(values).astype(dtype),
    "list": lambda values, dtype: pa.asarray(values, dtype=dtype),
    "full": lambda values, dtype: pa.concat([pa.full(1, value, dtype) for value in values]),
    "weak": lambda values, dtype: pa.concat([pa.ones(1, dtype) * value for value in values]),
}


@pytest.mark.parametrize("narrow", WAYS_TO_NARROW.values(), ids=WAYS_TO_NARROW)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_a_float_beside_a_tie_goes_to_the_nearer_neighbour(dtype, narrow):
    bits = np.r_[1:9, 1000:31_000:301].astype("uint16")
    below, above = (x.view(dtype).astype(float) for x in (bits, bits + 1))
    tie = (below + above) / 2
    values = np.r_[np.nextafter(tie, 0), np.nextafter(tie, np.inf)]
    got = narrow([*values.tolist(), *(-values).tolist()], dtype)
    assert got.tolist() == np.r_[below, above, -below, -above].tolist()


@pytest.mark.parametrize("narrow", WAYS_TO_NARROW.values(), ids=WAYS_TO_NARROW)
@pytest.mark.parametrize("power", [30, 53, 62])
def test_an_integer_beside_a_tie_goes_to_the_nearer_bfloat16(power, narrow):
    below, tie, above = (2**power + half * 2 ** (power - 8) for half in (0, 1, 2))
    got = narrow([tie - 1, tie + 1, 1 - tie, -1 - tie], ml_dtypes.bfloat16)
    assert got.tolist() == [below, above, -below, -above]


@pytest.mark.parametrize("dtype", FLOATS)
def test_floor_division_with_quotients_near_the_precision(dtype):
    random, digits = np.random.default_rng(1), np.finfo(dtype).nmant
    b = random.uniform(-1, 1, 20_000).astype(dtype)
    a = (b * 2.0 ** random.uniform(digits - 5, digits + 4, b.size)).astype(dtype)
    a *= random.choice([-1, 1], a.size).astype(dtype)
    for divide in pa.floor_divide, pa.jit(pa.floor_divide):
        assert_same(divide(pa.asarray(a), pa.asarray(b)), a // b)
    assert_same(pa.asarray(a) % pa.asarray(b), a % b)


@pytest.mark.parametrize("name", ["sum", "nansum", "mean", "cumsum", "prod", "cumprod"])
@pytest.mark.parametrize("x", [np.float32([2**25, 3, -(2**25), 0.1]), np.int64([2**62] * 4)])
def test_a_total_is_as_precise_as_out(name, x):
    want = getattr(np, name)(x.astype(float))
    assert_same(getattr(pa, name)(x, out=pa.zeros(want.shape)), want, ulps=2)


def test_other_totals_are_as_precise_as_out():
    matrix = np.diag(np.float32([2**25, 1, -(2**25)]))
    sparse = pa.sparse.csr_array(matrix)
    assert pa.trace(matrix, out=pa.zeros(())) == 1
    assert sparse.sum(out=pa.zeros(())) == pa.sum(sparse, out=pa.zeros(())) == 1
    z = np.complex64([0.1, 0.7j, 3])
    assert_same(pa.var(z, out=pa.zeros(())), np.var(z.astype(complex)), ulps=4)
    assert pa.sum(matrix[:2], dtype="float32", out=pa.zeros(())) == 2**25


@pytest.mark.parametrize("count", [2**63 - 1, -(2**63), 2**64 + 2, -(10**30) - 1, np.uint64(2**63)])
def test_a_periodic_argument_may_be_any_integer(count):
    x, exact = np.arange(35).reshape(5, 7), int(count)
    assert_same(pa.roll(x, count), np.roll(x, exact % 35))
    assert_same(pa.roll(x, [count, count], (0, 1)), np.roll(x, [exact % 5, exact % 7], (0, 1)))
    assert_same(pa.rot90(x, count), np.rot90(x, exact % 4))
    assert pa.roll(x[:0], count).shape == (0, 7)


def test_a_count_beyond_int64_is_refused():
    with pytest.raises(ValueError, match="does not fit"):
        pa.random.default_rng(0).choice(2**63 + 1)
