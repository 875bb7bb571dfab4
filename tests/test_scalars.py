"""Elements and whole reductions are numbers, as NumPy's are."""

import copy
import datetime
import gc
import itertools
import json
import math
import numbers
import operator
import pickle
import statistics
from fractions import Fraction

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, assert_same, sample

OPERATORS = """add sub mul truediv floordiv mod pow and_ or_ xor lshift rshift lt le eq ne gt ge"""
FUNCTIONS = """abs negative sqrt exp sin tanh log1p floor round sign square isnan signbit
logical_not bitwise_invert conj reciprocal"""


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (OverflowError, TypeError, ValueError) as error:
        return type(error)


def assert_as_for_arrays(function, *operands):
    """Arrays are checked against NumPy elsewhere, and a scalar must have the very same bits."""
    got = outcome(function, *operands)
    want = outcome(function, *(x[None] if isinstance(x, pa.Scalar) else x for x in operands))
    if isinstance(want, type):
        assert got is want
    else:
        assert isinstance(got, pa.Scalar)
        assert_same(got, np.asarray(want)[0], label=f"{function} of {operands}")


@pytest.mark.parametrize("name", OPERATORS.split())
def test_operators_give_what_they_give_for_arrays(name):
    scalars = [x for dtype in [*DTYPES, "bfloat16"] for x in pa.asarray([3, -2.5, 0]).astype(dtype)]
    for a, b in itertools.product(scalars, [*scalars, 2, -1, 300, 0.5, 1j, True]):
        if name == "pow" and a.dtype == pa.bool and type(b) is int and b == 2:
            # Only an array's `** 2` is `square` in NumPy, and that has another dtype.
            assert_same(a**b, np.bool_(a) ** b)
        else:
            assert_as_for_arrays(getattr(operator, name), a, b)
        # Python's complex numbers compute with any `float` themselves, NumPy's too.
        if not (type(b) is complex and isinstance(a, float)):
            assert_as_for_arrays(getattr(operator, name), b, a)


@pytest.mark.parametrize("name", FUNCTIONS.split())
def test_functions_give_what_they_give_for_arrays(name):
    for dtype in DTYPES:
        for x in pa.asarray(sample(5, dtype)):
            assert_as_for_arrays(getattr(pa, name), x)


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_scalar_is_the_kind_of_number_that_numpys_is(dtype):
    values = sample(3, dtype)
    for got, want in zip(pa.asarray(values), values, strict=True):
        for kind in float, complex, int, numbers.Integral, numbers.Real, type(want):
            assert isinstance(got, kind) == isinstance(want, kind)
        assert np.isscalar(got)
        assert (got.dtype, got.item(), hash(got)) == (want.dtype, want.item(), hash(want))
        assert (str(got), bool(got), complex(got)) == (str(want), bool(want), complex(want))
        assert (got.shape, got.ndim, got.size, got.itemsize) == ((), 0, 1, want.itemsize)
        assert got.__array_namespace__() is pa
        for again in pickle.loads(pickle.dumps(got)), copy.deepcopy(got), type(got)(got.item()):
            assert (type(again), again) == (type(got), got)


RESULTS = """
    x[1]; m[0, 1]; m[0][1]; x[x.argmax()]; x.sum(); m.max(); x @ x; xp.dot(x, x); xp.vecdot(x, x)
    xp.trace(m); xp.linalg.det(m); xp.linalg.norm(x); xp.linalg.slogdet(m)[1]; xp.linalg.trace(m)
    xp.linalg.matrix_rank(m); xp.searchsorted(x, 2); xp.take(x, 1); xp.median(x); xp.sqrt(4)
    xp.einsum("i,i", x, x); xp.unravel_index(3, (2, 2))[0]; xp.clip(x[0], 0, 1); xp.real(x[0])
    x[0].astype("int8"); x[0].copy(); x[0].T; x[0].reshape(()); x[0][()]; round(x[0], 1)
    xp.asarray(1.0) + 1; -xp.asarray(1.0); xp.asarray(1.0)[()]; xp.count_nonzero(x, axis=0)
    xp.random.default_rng(0).integers(9); xp.random.default_rng(0).choice(x); xp.quantile(x, 0.5)
    xp.asarray(1.0); xp.asarray(x[0]); x[0][...]; x[0, ...]; x[:1].reshape(()); xp.zeros(())
    xp.where(True, 1, 2); x[0][None]; xp.full_like(x[0], 1); xp.asarray(1.0).astype("int8")
"""


@pytest.mark.parametrize("text", RESULTS.strip().replace("\n", ";").split(";"))
def test_a_result_is_a_scalar_where_numpys_is(text):
    got, want = (
        eval(text.strip(), {"xp": xp, "x": xp.arange(1.0, 4.0), "m": xp.eye(2) * 2})
        for xp in (pa, np)
    )
    assert isinstance(got, pa.Scalar if isinstance(want, np.generic) else pa.Array)
    assert_same(got, want, ulps=2)


def eagerly(function):
    return function


def under_vmap(function):
    return lambda x: pa.vmap(function)(x[None])[0]


def under_vjp(function):
    return lambda x: pa.vjp(function, x)[0]


every_way = pytest.mark.parametrize("run", [eagerly, pa.jit, under_vmap, under_vjp])


@every_way
def test_augmented_assignment_makes_a_new_scalar(run):
    def history(x):
        total, seen = x.min(), []
        for _ in range(3):
            total += x[1]
            seen.append(total)
        return pa.stack(seen)

    assert run(history)(pa.asarray([1.0, 2.0])).tolist() == [3, 5, 7]


@every_way
def test_an_integer_scalar_picks_a_view(run):
    def marked(x):
        table = pa.zeros((2, 2))
        row = table[x.argmax()]
        row[0] = 5
        table[1, 1] = 7
        table[x.argmin()][1] += row[1]
        return table

    assert run(marked)(pa.asarray([1.0, 2.0])).tolist() == [[0, 7], [5, 7]]


@every_way
def test_nothing_writes_to_a_scalar(run):
    writes = [lambda s: s.__setitem__(..., 0), lambda s: s.fill(0), lambda s: pa.add(s, 1, out=s)]

    def attempts(x):
        total = x.sum()
        for write in writes:
            with pytest.raises(TypeError, match="a scalar cannot be changed"):
                write(total)
        pa.asarray(total)[...] = 0
        total[None][0] = 0
        return total

    assert run(attempts)(pa.ones(3)) == 3


def test_scalars_serve_as_pythons_numbers():
    n, x = pa.arange(4)[3], pa.asarray([1.0, 2.0]).mean()
    items = same = [0]
    items *= n
    assert (items is same, items, n * [1], "a" * n, n * (1,)) == (
        True,
        [0] * 3,
        [1] * 3,
        "aaa",
        (1,) * 3,
    )
    assert (list(range(n)), {3: "found"}[n], f"{n:03d} {x:.2f}") == ([0, 1, 2], "found", "003 1.50")
    assert (json.dumps([x]), math.floor(x), round(x), divmod(n, 2)) == ("[1.5]", 1, 2, (1, 1))
    assert (n + Fraction(1, 2), Fraction(1, 2) * n) == (Fraction(7, 2), Fraction(3, 2))
    assert n * datetime.timedelta(1) == datetime.timedelta(1) * n == datetime.timedelta(3)
    assert statistics.mean(list(pa.arange(4.0))) == 1.5
    assert (n == None, n != "3") == (False, True)  # noqa: E711
    assert (repr(n), repr(x), repr(n > 1)) == ("np.int64(3)", "np.float64(1.5)", "np.True_")
    with pytest.raises(TypeError):
        iter(n)


def test_other_libraries_take_scalars_as_they_take_numpys():
    import pandas as pd
    import torch

    n, nan = pa.arange(3)[2], pa.asarray([math.nan], "float32")[0]
    assert (pd.Series([4, 5, 6]).iloc[n], pd.Series([n]).dtype, pd.isna(nan)) == (6, "int64", True)
    assert torch.tensor([n, n]).tolist() == [2, 2]
    assert np.random.default_rng(n).random() == np.random.default_rng(2).random()
    assert (bytes(memoryview(n)), n.is_integer()) == (np.int64(2).tobytes(), True)
    assert type(n)(str(2**53 + 1)).item() == 2**53 + 1
    assert np.array([n > 1, n < 1]).tolist() == [True, False]


def test_the_collector_passes_over_scalars():
    held = [x for dtype in DTYPES for x in pa.ones(50, dtype)]
    gc.collect()
    assert not any(map(gc.is_tracked, held))


def test_a_nan_is_found_by_identity():
    nan = pa.asarray([math.nan])[0]
    assert nan in {nan}


def test_a_scalar_leaves_an_array_of_another_library_as_it_is():
    import torch

    for s in pa.arange(3)[2], pa.arange(3.0)[2], pa.arange(3, dtype="float32")[2]:
        for x in np.ones(2, "float32"), torch.ones(2):
            for result in x * s, s * x, s + x - 1:
                assert (type(result), result.tolist()) == (type(x), [2, 2])
        assert (np.ones(2, "int8") * s).dtype == np.result_type("int8", s.dtype)


def test_numpys_ufuncs_keep_scalars_and_take_any():
    from array_api_compat import array_namespace, is_writeable_array
    from scipy.special import gammaln

    x = pa.arange(5.0)[4]
    assert (type(np.sqrt(x)), np.sqrt(x), gammaln(x), np.modf(x)) == (
        type(x),
        2,
        gammaln(4),
        (0, 4),
    )
    assert (array_namespace(x), is_writeable_array(x)) == (pa, False)


@pytest.mark.parametrize("dtype", [None, "float32", "uint8", "complex64"])
def test_lists_of_scalars_make_numpys_arrays(dtype):
    for first, second in itertools.product(
        ["bool", "int8", "uint8", "float16", "float32"], repeat=2
    ):
        for other in [], [1], [2.5]:
            got, want = (
                xp.asarray([[xp.ones(1, first)[0], xp.ones(1, second)[0], *other]], dtype)
                for xp in (pa, np)
            )
            assert_same(got, want)


def test_one_integer_draw_has_its_dtype():
    got, want = (xp.random.default_rng(1).integers(9, dtype="int16") for xp in (pa, np))
    assert_same(pa.full(1, 200, "uint8") * got, np.full(1, 200, "uint8") * want)


@pytest.mark.parametrize("name", "add sub mul truediv lt le eq ne gt ge".split())
def test_the_shortcuts_give_numpys_bits(name):
    values = [0, -3, 2**53 + 1, 2**63 - 1, -(2**63), -0.0, 2.0**53, 1e308, np.inf, np.nan]
    function = getattr(operator, name)
    for a, b in itertools.product(values, repeat=2):
        for left, right in (np.array(a), np.array(b)), (np.array(a), b), (a, np.array(b)):
            operands = (
                pa.asarray(x)[()] if isinstance(x, np.ndarray) else x for x in (left, right)
            )
            assert repr(function(*operands)) == repr(function(left, right))
