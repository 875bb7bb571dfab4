"""Small and evenly spaced arrays take short paths, which must give what the general ones give."""

import operator
import weakref

import numpy as np
import polyad as pa
import pytest
from oracle import (
    DTYPES,
    INTEGERS,
    ONE_OF_EACH_SIZE,
    REAL,
    agree,
    assert_same,
    layouts,
    sample,
    with_gaps,
)

OPERATORS = [operator.add, operator.sub, operator.mul, operator.truediv, operator.and_]
OPERATORS += [operator.lt, operator.eq]
IN_PLACE = [operator.iadd, operator.isub, operator.imul, operator.itruediv]
NUMBERS = [True, 3, -2, 300, 2**63 - 1, 0.5, 1e300, 2j]
KEYS = [0, -1, 4, -5, (1, 2), (-1, -3), (1, 3), (1, 2, 0), (), ..., None, (..., 1), (None, 2, None)]
KEYS += [slice(None, None, -1), slice(-9, 9), slice(3, 1), slice(2**70), slice(None, None, 0)]
KEYS += [(slice(1, None), slice(None, None, -2)), (..., ...), True, 1.0, 2**70, np.int8(1)]


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_operator_on_a_small_array_and_a_number(dtype):
    a = sample(3, dtype)
    for operate in OPERATORS:
        for number in NUMBERS:
            agree(lambda _, a, f=operate, n=number: f(a, n), a, ulps=2)
            agree(lambda _, a, f=operate, n=number: f(n, a), a, ulps=2)


@pytest.mark.parametrize("first", DTYPES)
def test_an_operator_on_elements_of_any_two_dtypes(first):
    for second in DTYPES:
        a, b = sample(3, first), sample(3, second, seed=1)
        for operate in OPERATORS:
            agree(lambda _, a, b, f=operate: f(a[0], b[1]), a, b, ulps=2)
            agree(lambda _, a, b, f=operate: f(a, b[1]), a, b, ulps=2)


def runs(length, dtype, seed):
    """Functions that each give the same values anew, with some even spacing."""
    for step in [1, -1, 3, -2]:
        yield lambda step=step: sample(length * abs(step), dtype, seed)[::step]


@pytest.mark.parametrize("length", [1, 5, 513, 4099, 140_001])
@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_an_update_in_place_of_any_spacing_and_dtype(length, dtype):
    sources = [make() for kind in {dtype, "uint8"} for make in runs(length, kind, 1)]
    for make in runs(length, dtype, 0):
        for source in [*sources, sample(1, dtype)]:
            for update in IN_PLACE:
                agree(lambda xp, b, f=update, a=make: f(xp.asarray(a()), b), source, ulps=2)


@pytest.mark.parametrize("length", [5, 4099, 140_001])
@pytest.mark.parametrize("name", ["subtract", "divide", "maximum", "hypot"])
def test_a_target_may_be_either_operand_or_have_another_dtype(length, name):
    def call(xp, make, other):
        a, b, c, wide = (*(xp.asarray(make()) for _ in range(3)), xp.zeros(2 * length)[::-2])
        ufunc = getattr(xp, name)
        widened = ufunc(c, 2, out=wide).astype("float32")
        return [ufunc(a, other, out=a), ufunc(other, b, out=b), ufunc(c, c, out=c), widened]

    for make in runs(length, "float32", 0):
        agree(call, make, sample(length, "float32", 1), ulps=2)


@pytest.mark.parametrize("key", KEYS, ids=repr)
def test_reading_and_writing_at_a_basic_key(key):
    def write(_, a, value):
        a = a.copy()
        a[key] = value
        return a

    for a in layouts(sample((4, 3), "int16")):
        agree(lambda _, a: a[key], a)
        for value in [7, 2.9, 70_000, True, np.array([1, 2, 3]), np.array([0.5])[0]]:
            agree(write, a, value)


def test_an_index_that_changes_the_array_is_read_first():
    a = pa.arange(6)

    class Reshaping:
        def __index__(self):
            a.shape = (2, 3)
            return 1

    assert a[Reshaping() :].tolist() == [[3, 4, 5]]
    assert a.shape == (2, 3)


@pytest.mark.parametrize("shape", [(6,), (2, -1), (-1, -1), (4, 2), (1,) * 7 + (6,), (2.0, 3)])
def test_reshape_by_a_tuple_or_by_arguments(shape):
    for a in layouts(sample((3, 2))):
        agree(lambda _, a: a.reshape(shape), a)
        agree(lambda _, a: a.reshape(*shape), a)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", [0, 1, 3, 17, 100])
def test_products_with_a_vector(dtype, length):
    vector, matrix = sample(length, dtype), sample((5, length), dtype)
    options = {"ulps": 2 * length, "scale": 81.0}
    for v in layouts(vector):
        agree("dot", v, vector, **options)
        for m in layouts(matrix):
            agree(lambda _, m, v: [m @ v, v @ m.T, m.dot(v)], m, v, **options)


@pytest.mark.parametrize("dtype", REAL)
def test_a_search_that_stops_early_finds_the_first(dtype):
    for length in [1, 70, 9000, 700_000]:
        for position in {0, length // 2, length - 1}:
            a = np.zeros(length, dtype)
            a[[position, -1]] = 1
            for view in layouts(a):
                agree(lambda xp, a: [a.any(), (a == 0).all(), a.argmax(), (a == 0).argmin()], view)


def test_errors_are_checked_exactly_while_an_errstate_asks():
    zero = pa.zeros(2)
    with pa.errstate(divide="raise"):
        with pa.errstate(divide="ignore"):
            assert_same(1 / zero, np.full(2, np.inf))
        for divide in [lambda: 1 / zero, lambda: pa.divide(1, zero), lambda: 1 / zero[0]]:
            with pytest.raises(FloatingPointError):
                divide()
    assert_same(1 / zero, np.full(2, np.inf))


def test_a_recycled_object_keeps_nothing_of_the_last():
    for length in range(1, 300):
        owner = pa.zeros(length)
        view = owner[:]
        view.flags.writeable = False
        references = [weakref.ref(view), weakref.ref(owner)]
        assert view.shape == (length,)
        del view, owner
        fresh = pa.ones((2, 1))
        assert [reference() for reference in references] == [None, None]
        assert (fresh.shape, fresh.base, fresh.flags.writeable) == ((2, 1), None, True)
        assert weakref.getweakrefcount(fresh) == 0


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_operand_with_one_value_for_each_row(dtype):
    for shape in [(3, 48), (5, 2049), (700, 513)]:
        a, column = sample(shape, dtype), sample((shape[0], 1), dtype)
        for operate in [*OPERATORS[:4], operator.floordiv, operator.mod]:
            agree(lambda _, a, b, f=operate: [f(a, b), f(b, a), f(a.T, b.T)], a, column, ulps=4)
        agree(lambda _, a, b: operator.imul(a.copy(), b), a, column, ulps=4)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integer_division_by_one_value(dtype):
    info = np.iinfo(dtype)
    ends = np.array([0, 1, 2, 3, 7, 49, info.max - 1, info.max], dtype)
    for divisor in np.concatenate([ends, ~ends, sample(30, dtype, spread=info.max)]):
        multiples = sample(300, dtype, spread=info.max) // divisor * divisor
        a = np.concatenate([ends, ~ends, multiples, multiples - 1, multiples + 1])
        agree(lambda _, a, b: [a // b, a % b], a, np.array(divisor))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [17, 31, 32, 150, 1024])
def test_the_position_of_an_extreme_in_rows_with_ties_and_special_values(dtype, length):
    a = sample((400, length), dtype).round()
    a[:50], a[50:60] = -np.inf, np.inf
    a[60:70] *= 0
    for number, value in enumerate([np.nan, np.inf, -np.inf, 99, -99]):
        rows = np.arange(number, 400, 7 + number)
        a[rows, rows * (number + 3) % length] = value
    agree(lambda _, a: [a.argmax(1), a.argmin(1)], a)
    agree(lambda xp, a: [xp.nanargmax(a, 1), xp.nanargmin(a, 1)], a[70:])


@pytest.mark.parametrize("dtype", ONE_OF_EACH_SIZE)
def test_rows_that_are_a_power_of_two_apart_or_side_by_side(dtype):
    a = sample((1024, 131), dtype)
    agree(lambda _, a: [a.T.copy(), a[:512].T.copy()], a)
    for b in layouts(sample((131, 1024), dtype)):
        agree(lambda xp, b: [xp.roll(b, 5, 1), xp.concatenate([b, b[:, :0], b[:, 3:4]], 1)], b)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "float64", "complex64"])
@pytest.mark.parametrize("shape", [(700, 8), (151, 150), (3, 90, 40), (600, 1100)])
def test_reducing_the_inside_of_an_array(dtype, shape):
    def reductions(_, a):
        a = a[..., 1:-1, 1:]
        return [a.argmax(), a.argmin(), a.max(), a.any(), a.argmin(-2), a.argmax(-1), a.sum()]

    whole = (
        sample((*shape[:-1], shape[-1] + 1), dtype, spread=100).round()
        if dtype != "bool"
        else sample(shape, dtype)
    )
    for a in [*layouts(whole), with_gaps(whole, 1e-3)]:
        agree(reductions, a, ulps=8, scale=100 * a.size**0.5)


@pytest.mark.parametrize("shape", [(5, 20_000), (700, 150), (9000, 3), (2, 600_000)])
def test_a_long_search_of_booleans(shape):
    marks = np.random.default_rng(0).random(shape) < 1.5 / max(shape)
    for x in (marks, ~marks, marks.T, marks[:, 1:], marks[::-1], marks[::-1, ::-1]):
        for name in ("argmax", "argmin", "any", "all", "sum"):
            for axis in (None, 0, 1):
                agree(name, x, axis=axis)


@pytest.mark.parametrize("exponent", [2, 3, 2.0, True, 1 << 40])
def test_booleans_to_a_power_have_numpys_dtype(exponent):
    marks = np.array([True, False])
    ours, theirs = np.asarray(pa.array(marks) ** exponent), marks**exponent
    np.testing.assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "truediv", "lt", "floordiv"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_numpys_scalars_combine_with_arrays_and_scalars(name, dtype):
    number, op = sample(1, dtype, 1)[0], getattr(operator, name)

    def combined(xp, a, pick, order):
        return xp.asarray(op(*(number, a[pick])[::order]))

    for other in DTYPES:
        for pick, order in [(slice(None), 1), (slice(None), -1), (2, 1), (2, -1)]:
            agree(combined, sample(5, other), pick, order, ulps=4)


UFUNCS = {f for f in vars(np).values() if isinstance(f, np.ufunc) and f.signature is None}


@pytest.mark.parametrize("name", sorted(f.__name__ for f in UFUNCS if hasattr(pa, f.__name__)))
def test_numpys_ufuncs_take_small_arrays(name):
    ufunc = getattr(np, name)

    def called(xp, a):
        return ufunc(*[a] * ufunc.nin)

    def after_a_single_value(xp, a):
        return ufunc(np.array(2, "int16"), a)

    for call in [called, after_a_single_value][: ufunc.nin]:
        for dtype in ("int32", "float32"):
            agree(call, np.array([1, 2, 7], dtype), ulps=4)
