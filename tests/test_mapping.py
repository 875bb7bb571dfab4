"""The functions of each element that are not ufuncs."""

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, agree, agree_in_every_layout, assert_same, sample

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

SPECIAL = np.array([np.inf, -np.inf, np.nan, 0.0, -0.0, 2.5])


@pytest.mark.parametrize(
    "name", ["angle", "fix", "iscomplex", "isreal", "isposinf", "isneginf", "real_if_close"]
)
def test_a_function_of_one_array(name):
    for dtype in DTYPES:
        agree_in_every_layout(name, sample((3, 5), dtype), ulps=4)
    agree(name, SPECIAL, ulps=4)
    agree(name, np.asarray(-3), ulps=4)


def test_options_of_one_array():
    z = sample(9, "complex64")
    agree("angle", z=z, deg=True, ulps=8)
    agree("around", a=z, decimals=1)
    for tol in (100, 1e-3, 1e5):
        agree("real_if_close", z.real + np.complex64(1e-4j), tol)
    x = pa.asarray([1 + 0j])
    pa.real_if_close(x)[0] = 5
    assert x.tolist() == [5] and type(pa.imag(val=2j)) is float


@pytest.mark.parametrize("name", np.emath.__all__)
def test_emath(name):
    def call(library, x):
        function = getattr(library.emath, name)
        return function(*{"logn": (x[:1] * 0 + 2, x), "power": (x, -2)}.get(name, (x,)))

    for dtype in ("int8", "int64", "float16", "float32", "float64", "complex128"):
        x = sample(9, dtype, spread=3)
        x = np.where(abs(x) % 3 <= 1, 2, x)
        agree(call, x, ulps=16, scale=1)
        agree(call, abs(x) / 4, ulps=16, scale=1)


def test_select():
    x = sample((4, 3), "int8")
    conditions = [x > 3, x[0] < 0, np.asarray(True) & (x == 1)]
    for choices in ([x, -x, 7], [1, 2.5, x[:, :1]], [x, x.astype("float32"), x], [x]):
        for default in (0, 1j, x[0]):
            agree("select", conditions, choices, default=default)
    agree("select", [], [])
    agree("select", [x], [x])

    def f(x):
        return pa.select([x < 0, x > 1], [x * x, 3 * x], x).sum()

    assert pa.jit(pa.grad(f))(pa.asarray([-2.0, 0.5, 2.0])).tolist() == [-4, 1, 3]


def test_clip():
    x = sample((4, 3), "int16")
    agree("clip", a=x, a_min=-1, a_max=x[0])
    agree("clip", x, min=-(2**200), max=2**200)
    agree("clip", x, a_min=0, a_max=3, max=2)
    agree("clip", x, 0, 3, dtype="float32")
    for casting in ("no", "safe", "same_kind", "unsafe"):
        agree("clip", x, 0.5, 3, dtype="int8", casting=casting)
        agree("clip", x, 0, 3, dtype="int8", casting=casting)

        def into(library, x, casting=casting):
            out = library.full((2, 4, 3), 99, "int8")
            return library.clip(x, -1.5, 2.5, out, where=x != 0, casting=casting)

        agree(into, x)
    assert pa.clip(x, 0, 1, order="F").flags.f_contiguous


def test_tolerances_may_be_arrays():
    a, b = sample((4, 3)), sample(3, "float32")
    for name in ("isclose", "allclose"):
        agree(name, a, b, rtol=[0.1, 1, 9], atol=abs(a[:, :1]), equal_nan=1)
        agree(name, a, b, atol=[1, 2])
        agree(name, 0.1, np.float32([0.1]), 0, 0)


def test_comparing_whole_arrays():
    row, rows = np.arange(2), np.array([[0, 1], [0, 1]])
    for name in ("array_equal", "array_equiv"):
        for other in (row, rows, rows.T, np.arange(3), 0, None, [[1], [1, 2]]):
            agree(name, row, other)


def test_nan_to_num_with_arrays():
    agree("nan_to_num", x=SPECIAL.astype("float32"), nan=np.arange(6.0), posinf=np.float64(7))
    agree("nan_to_num", SPECIAL, nan=np.ones((2, 6)))
    x = pa.asarray(SPECIAL.copy())
    assert pa.nan_to_num(x, copy=None) is x
    assert_same(x, np.nan_to_num(SPECIAL))
