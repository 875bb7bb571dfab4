"""The `poly*` functions and `poly1d`."""

import itertools
import operator
import pickle

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, sample

NEAR = {"ulps": 4000, "scale": 10.0}
DTYPES = ["int8", "int64", "float32", "float64", "complex128"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", ["polyadd", "polysub", "polymul", "polyval"])
def test_arithmetic(name, dtype):
    for m, n in itertools.product([0, 1, 4], [(), 1, 3, 6]):
        agree(name, sample(m, dtype), sample(n, "int16", 1), **NEAR)
    agree_in_every_layout(name, np.array([0, 0, 2, 1], dtype), sample(3, dtype), **NEAR)


@pytest.mark.parametrize("dtype", DTYPES)
def test_division(dtype):
    for u, v in [([2, 6, 6, 1], [2, 1]), ([1, 0, -1], [1, 1]), ([1, 2], [4, 0, 1]), ([3, 1], [2])]:
        agree("polydiv", np.array(u, dtype), np.array(v, dtype), **NEAR)
    agree("polydiv", np.ones(2, dtype), np.ones(0))


@pytest.mark.parametrize("dtype", DTYPES)
def test_calculus(dtype):
    for length, order in itertools.product([1, 4], [-1, 0, 1, 2, 5]):
        agree("polyder", sample(length, dtype), order, **NEAR)
        for constants in [None, 3, [1, 2]]:
            agree("polyint", sample(length, dtype), order, constants, **NEAR)


def test_an_absurd_order_ends_at_once():
    assert pa.polyder([1, 2], 10**15).size == 0
    for call in [lambda: pa.polyint([1], 10**15), lambda: pa.polyfit([1], [1], 10**15)]:
        with pytest.raises(MemoryError):
            call()


@pytest.mark.parametrize("dtype", DTYPES)
def test_roots_and_back(dtype):
    for p in [[], [0, 0], [3], [2, 0], [1, -3, 2], [0, 1, 2, 5, 0, 0], [[1, 2], [3, 4]], [[1, 2]]]:
        p = np.array(p, dtype)
        agree(lambda xp, p: xp.sort(xp.roots(p).round(4)), p, **NEAR)
        agree("poly", p, **NEAR)
    agree("poly", np.array([1 + 2j, 3, 1 - 2j]), **NEAR)
    agree("poly", np.array([1 + 2j, 3]), **NEAR)


def test_roots_have_derivatives():
    slope = pa.grad(lambda c: pa.roots(pa.stack([c * 0 + 1, c * 0, -c])).max())(pa.asarray(4.0))
    assert float(slope) == pytest.approx(0.25)


def test_a_leading_zero_under_jit_is_an_error():
    with pytest.raises(ValueError, match="leading zero"):
        pa.jit(pa.polymul)(pa.asarray([0.0, 1.0]), pa.ones(2))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("columns", [(), (2,)])
def test_polyfit(columns, dtype):
    x, y, w = (
        np.arange(9).astype(dtype),
        sample((9, *columns), dtype),
        2.0 ** sample(9, "int8", spread=2),
    )
    for options in [{}, {"w": w}, {"cov": True}, {"cov": "unscaled", "w": w}, {"w": w[1:]}]:
        agree("polyfit", x, y, 2, **options, **NEAR)
    for points, degree in [(x, -1), (x[1:], 1), (x[:, None], 1)]:
        agree("polyfit", points, y, degree)
    agree("polyfit", x[:2], y[:2], 1, cov=True)
    got, want = (xp.polyfit(x, y, 3, full=True) for xp in (pa, np))
    assert_same([*got[:2], got[3]], [*want[:2], want[3]], **NEAR)
    assert (got[2], got[4]) == (want[2], want[4])


def test_a_doubtful_fit_warns():
    with pytest.warns(np.exceptions.RankWarning):
        pa.polyfit([1, 2], [1, 2], 3)


@pytest.mark.parametrize(
    "call",
    [
        *(operator.add, operator.sub, operator.mul),
        lambda p, q: (p / q)[0] + (p / q)[1],
        lambda p, q: 2 * p - q / 4 + 1 - [1, 2] * -p,
        lambda p, q: (3 - p**3).deriv(2) + q.integ(2, [1, 2]),
        lambda p, q: p(q),
        lambda p, q: type(p)([1, -2], True, "t"),
        lambda p, q: type(p)([1.89999 + 2j, -3j, 0, -5.12345678]),
        lambda p, q: p - p,
        lambda p, q: q**12,
    ],
)
def test_poly1d(call):
    got, want = (call(xp.poly1d([0, 1.5, 0, -3]), xp.poly1d([2, 1])) for xp in (pa, np))
    assert isinstance(got, pa.poly1d)
    assert_same(got.coeffs, want.coeffs, **NEAR)
    assert (str(got), repr(got), len(got)) == (str(want), repr(want), len(want))
    assert_same([got(2), got[0], got[99]], [want(2), want[0], want[99]], **NEAR)
    assert pickle.loads(pickle.dumps(got)) == got != got + 1


def test_poly1d_changes_in_place():
    coefficients = pa.asarray([1, 2])
    p = pa.poly1d(coefficients)
    p.coeffs += 1
    p[3] = 7
    assert (coefficients.tolist(), np.asarray(p).tolist()) == ([2, 3], [7, 0, 2, 3])
