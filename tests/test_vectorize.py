"""The functions that call a Python function for each element, row or piece."""

import math

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, sample

MATRIX, ROW = sample((4, 3)), sample(3, "int16")


@pytest.mark.parametrize(
    ("function", "options", "arguments"),
    [
        (lambda a, b: a - b if a > b else a + b, {}, [MATRIX, ROW]),
        (lambda a: a + a, {}, [ROW]),
        (lambda a: a + a, {"cache": True}, [MATRIX.astype("float32")]),
        (lambda a: 0 if a == MATRIX[0, 0] else a, {}, [MATRIX]),
        (math.hypot, {"otypes": "f"}, [MATRIX, 2]),
        (math.hypot, {}, [1, 2]),
        (divmod, {}, [ROW, 4]),
        (divmod, {"otypes": [int, float]}, [ROW[:0], 4]),
        (abs, {}, [ROW[:0]]),
        (abs, {"signature": "()->(),()"}, [ROW]),
        (lambda a: [a, a], {"otypes": "d"}, [ROW]),
        (lambda a, table: table[a % 2], {"excluded": [1]}, [ROW, [5, 6]]),
        (lambda table, a: table.get(a, 0), {}, [{1: 2}, ROW]),
        (len, {}, [["a", "bcd"]]),
        (lambda a, b: (a * b).sum(), {"signature": "(n),(n)->()"}, [MATRIX, ROW]),
        (lambda a, b: a * b, {"signature": "(n), ()->(n)"}, [MATRIX[:, None], ROW]),
        (lambda a: (a[1:], a.max()), {"signature": "(n)->(m),()", "otypes": "fi"}, [MATRIX]),
        (lambda a: a.T, {"signature": "(m,n)->(n,m)"}, [MATRIX]),
        (lambda a: a, {"signature": "(n)->(n)", "otypes": "d"}, [MATRIX[:0]]),
        (lambda a: a, {"signature": "(n)->(m)", "otypes": "d"}, [MATRIX[:0]]),
        (lambda a: a[1:], {"signature": "(n)->(n)"}, [MATRIX]),
        (lambda a: a, {"signature": "(m,n)->()"}, [ROW]),
        (lambda a: a, {"signature": "(n)->(n)"}, [ROW, ROW]),
        (lambda a: a, {"signature": "(n)(n)->()"}, [ROW]),
        (3, {}, [ROW]),
    ],
)
def test_vectorize(function, options, arguments):
    agree(lambda library, *xs: library.vectorize(function, **options)(*xs), *arguments, ulps=4)


def test_vectorize_as_a_decorator_with_keywords():
    calls = []

    @pa.vectorize(excluded={"powers"}, cache=True)
    def total(x, *, scale, powers):
        """Sums powers."""
        calls.append(x)
        return scale * sum(x**power for power in powers)

    assert total([1, 2], powers=[0, 3], scale=[[1], [10]]).tolist() == [[2, 9], [20, 90]]
    assert (total.__name__, total.__doc__, calls) == ("total", "Sums powers.", [1, 2, 1, 2])


@pytest.mark.parametrize("axis", [0, 1, -1, 3])
def test_apply_along_axis(axis):
    for function in (lambda row: row.max(), lambda row: row[::-1], lambda row: row[:, None] * row):

        def call(library, x, function=function):
            return library.apply_along_axis(function, axis, x)

        agree_in_every_layout(call, sample((2, 3, 4), "int16"))
        agree(call, np.ones((0, 0, 2)))
        agree(call, ROW)


def test_apply_along_axis_passes_views_and_options():
    x = pa.zeros((2, 3))
    pa.apply_along_axis(lambda row, value: row.fill(value) or 0, 0, x, value=4)
    assert x.min() == 4


def test_apply_over_axes():
    x = sample((2, 3, 4), "int16")
    for axes in (1, [0, -1], []):
        agree(lambda library, x, axes=axes: library.apply_over_axes(library.sum, x, axes), x)
    agree(lambda library, x: library.apply_over_axes(library.cumsum, x, [0, 1]), x)
    agree(lambda library, x: library.apply_over_axes(lambda x, _: x.sum(), x, 0), x)


@pytest.mark.parametrize("functions", [[1, 2], [abs, 2, lambda x: x - x.max()], [1], [1] * 4])
def test_piecewise(functions):
    for x in (MATRIX, ROW, np.asarray(0.5)):
        agree(lambda library, x: library.piecewise(x, [x < 0, x < -3], functions), x)
        agree(lambda library, x: library.piecewise(x, x > 0, functions), x.ravel())


def test_they_have_gradients_and_compile():
    x = pa.asarray([[-1.0, 2.0], [3.0, -4.0]])
    ramp = np.array([[-1.0, 4.0], [6.0, -1.0]])
    for function in (
        pa.vectorize(lambda x: x * x if x > 0 else -x),
        lambda x: pa.piecewise(x, [x > 0], [pa.square, pa.negative]),
    ):
        assert_same(pa.grad(lambda x, f=function: f(x).sum())(x), ramp)
    for function in (
        pa.vectorize(lambda x: x * x),
        pa.vectorize(lambda row: row @ row, signature="(n)->()"),
        lambda x: pa.apply_along_axis(lambda row: row @ row, 0, x),
    ):
        assert_same(pa.jit(pa.grad(lambda x, f=function: f(x).sum()))(x), np.asarray(2 * x))
