"""Ufunc objects: the functions that have no kernel, the options of a call, and the methods."""

import inspect
import itertools
import pickle

import numpy as np
import polyad as pa
import pytest
from oracle import (
    DTYPES,
    FLOATS,
    INTEGERS,
    IS_NUMPY_LATER,
    agree,
    agree_in_every_layout,
    assert_same,
    sample,
)

UFUNCS = {name: f for name, f in vars(np).items() if isinstance(f, np.ufunc) and not f.signature}
del UFUNCS["isnat"]
UNARY = "bitwise_count deg2rad fabs frexp modf rad2deg rint spacing".split()
BINARY = "divmod float_power fmod gcd heaviside lcm logaddexp2".split()
FOLDING = """add subtract multiply divide maximum minimum fmax fmin bitwise_and bitwise_or
bitwise_xor logical_and logical_or logical_xor gcd lcm hypot logaddexp fmod equal sqrt""".split()


def extremes(dtype):
    if dtype in INTEGERS:
        info = np.iinfo(dtype)
        return np.array([0, 1, 6, 21, 89, info.max, info.max - 1, info.min, info.min + 1], dtype)
    info = np.finfo(dtype)
    tiny = [info.smallest_subnormal, 3 * info.smallest_subnormal, info.smallest_normal]
    below_powers = np.nextafter(np.array([1, 2, 1024], dtype), np.array(0, dtype))
    sizes = np.array([0, 0.5, 1, 2.5, 7, 1024, *tiny, *below_powers, info.max, np.inf], dtype)
    return np.concatenate([sizes, -sizes, np.array([np.nan], dtype)])


@pytest.mark.parametrize("name", UFUNCS)
def test_each_of_numpys_is_there(name):
    ours, theirs = getattr(pa, name), UFUNCS[name]
    assert isinstance(ours, pa.ufunc) and ours.__doc__
    assert (ours.nin, ours.nout, ours.identity) == (theirs.nin, theirs.nout, theirs.identity)
    assert pickle.loads(pickle.dumps(ours)) is ours
    assert list(inspect.signature(ours).parameters).index("out") == ours.nin


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_functions_that_have_no_kernel(dtype):
    a, b = sample((5, 9), dtype), sample(9, dtype, seed=1)
    for name in UNARY:
        agree_in_every_layout(name, a)
    for name in BINARY:
        agree_in_every_layout(name, a, b, ulps=32 if name == "float_power" else 4, scale=4)
        agree(name, a, 3, ulps=32 if name == "float_power" else 4, scale=4)
    agree("ldexp", a, sample(9, "int32"))


@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_the_same_at_the_extremes(dtype):
    x = extremes(dtype)
    for name in "bitwise_count frexp modf rint spacing".split():
        agree(name, x)
    for name in "fmod gcd heaviside lcm".split():
        agree(name, x[:, None], x)
    agree("logaddexp2", x[:, None], x, ulps=4, scale=2)
    powers = np.array([0, 1, -1, 20, -24, -149, -150, 277, -1074, -1075, 2097, 2**31 - 1, -(2**31)])
    agree("ldexp", x[:, None], powers.astype("int32"))
    if dtype in FLOATS:
        for call in (lambda xp, x: xp.modf(x)[0], lambda xp, x: xp.fmod(x, 0.5)):
            known = x[np.isfinite(x)]
            agree(lambda xp, x, call=call: xp.signbit(call(xp, x)), known)


def test_they_compile_and_differentiate():
    def f(x):
        mantissa, power = pa.frexp(x)
        return pa.sum(pa.ldexp(mantissa, power + 1) + pa.fmod(x, 2) + pa.deg2rad(x) + pa.modf(x)[0])

    x = pa.asarray([-4.5, 0.3, 7.25])
    assert pa.allclose(pa.jit(pa.grad(f))(x), 4 + np.pi / 180)
    assert pa.allclose(pa.grad(lambda x: pa.logaddexp2(x, 1.0))(1.0), 0.5)
    fibonacci = pa.asarray([7540113804746346429, 12]), pa.asarray([4660046610375530309, 18])
    assert pa.jit(pa.gcd)(*fibonacci).tolist() == [1, 6]


@pytest.mark.parametrize(
    "options",
    [
        {"dtype": "float32"},
        {"dtype": "int8"},
        {"dtype": "int8", "casting": "unsafe"},
        {"dtype": "complex128"},
        {"dtype": bool},
        {"casting": "no"},
        {"casting": "safe", "dtype": "float32"},
        {"casting": "sometimes"},
        {"subok": False, "where": True, "order": "K"},
        {"colour": 1},
    ],
    ids=str,
)
def test_the_options_of_a_call(options):
    for a, b in itertools.product([sample(6), sample(6, "int16")], [sample(6, "int32", 1), 2]):
        if IS_NUMPY_LATER and options == {"casting": "no"} and isinstance(b, int):
            continue
        for name in ("add", "divide", "less", "fmod"):
            agree(name, a, b, ulps=2, **options)
        for name in ("negative", "rint"):
            agree(name, a, **options)


@pytest.mark.parametrize("casting", ["same_kind", "unsafe", "no"])
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
def test_out_and_where(dtype, casting):
    def call(xp, name, *operands, **options):
        out = xp.full((2, 3), 7, dtype)
        assert getattr(xp, name)(*operands, out=(out,), casting=casting, **options) is out
        return out

    x, mask = sample(3), np.array([[True], [False]])
    for options in ({}, {"where": mask}, {"where": [1, 0, 1]}, {"where": x}):
        agree(lambda xp, x, **o: call(xp, "multiply", x, 2.5, **o), x, **options)
        agree(lambda xp, x, **o: call(xp, "fabs", x, **o), x, **options)


def test_more_forms_of_out():
    agree(lambda xp, x: xp.divmod(x, 2, out=(xp.empty(4), None)), sample(4))
    agree(lambda xp, x: xp.modf(x, xp.empty(4), xp.empty(4, "float32")), sample(4))
    agree(lambda xp, x: xp.modf(x, out=(xp.empty(4),)), sample(4))
    agree(lambda xp, x: xp.add(x, x, x, out=x), sample(4))
    assert type(pa.add(1, 2, out=...)) is pa.Array
    assert pa.add(pa.ones((2, 3)), 1, order="F").flags.f_contiguous


def test_an_element_that_is_left_out_has_no_effect():
    powers = pa.asarray([2, -1])
    assert pa.power(3, powers, out=pa.zeros(2, int), where=powers > 0).tolist() == [9, 0]
    slope = pa.grad(lambda x: pa.log(x, out=pa.zeros(2), where=x > 0).sum())
    assert slope(pa.asarray([0.0, 2.0])).tolist() == [0, 0.5]


@pytest.mark.parametrize("dtype", ["bool", "int16", "uint8", "float64"])
@pytest.mark.parametrize("name", FOLDING)
def test_along_an_axis(name, dtype):

    def check(method, *arguments, **options):
        def call(xp, *arguments, **options):
            return getattr(getattr(xp, name), method)(*arguments, **options)

        agree(call, *arguments, ulps=16, scale=9, **options)

    x = sample((7, 4), dtype, spread=3)
    for axis in (0, -1, None, (), (1, 0)):
        check("reduce", x, axis)
    check("reduce", x, 1, keepdims=True, initial=1)
    check("reduce", x, 0, where=sample(4, "bool"), initial=1)
    check("reduce", x, 1, where=sample((7, 4), "bool"))
    check("reduce", x[:0])
    for length, axis in itertools.product((0, 1, 2, 6, 7), (0, 1)):
        check("accumulate", x[:length], axis)
    out_of_range = [[7], [-1]] if UFUNCS[name].nin == 2 else []
    for starts in ([0], [0, 1, 6], [5, 2, 2, 3], [], *out_of_range):
        check("reduceat", x, starts)
    check("reduceat", x, [0, 3], 1)
    check("outer", x[0], x[:2])


def test_segments_of_every_length():
    starts = np.cumsum(np.random.default_rng(0).permutation([*range(30), 900, 400]))
    for name in ("add", "maximum", "subtract"):
        x = sample((starts[-1] + 1, 2), "int64")
        agree(lambda xp, x, at, name=name: getattr(xp, name).reduceat(x, at), x, starts)


KEYS = [
    [2, 0, 2, -1, 2],
    ([0, 1, 0, -3], [3, 1, 3, 3]),
    (slice(None), [[1, 1], [0, 1]]),
    (1, [0, 0]),
    (slice(1, None), 2),
    np.array([True, False, True]),
    [],
    [3],
]


@pytest.mark.parametrize("key", KEYS, ids=str)
@pytest.mark.parametrize(
    "name", "add subtract multiply maximum divide bitwise_xor negative".split()
)
def test_at(name, key):
    def call(xp, x, key, *values):
        x = x.copy()
        getattr(xp, name).at(x, key, *values)
        return x

    for dtype in ("int32", "float64"):
        x = sample((3, 4), dtype)
        shape = () if isinstance(key, list) and key == [3] else x[key].shape
        others = [[2], [1.6], [abs(sample(shape, dtype, 1)) + 1]]
        for values in [[]] if name == "negative" else others:
            agree(call, x, key, *values, ulps=8, scale=9)


def test_the_methods_compile_and_differentiate():
    def f(x):
        totals = pa.zeros(2)
        pa.add.at(totals, [0, 1, 0], x)
        pa.multiply.at(totals, [1, 1], x[:2])
        return totals.sum() + pa.maximum.accumulate(x).sum() + pa.hypot.reduce(x)

    x = pa.asarray([2.0, 6.0, 3.0])
    assert_same(pa.jit(pa.grad(f))(x), np.array([38, 26, 1]) + np.array([2, 6, 3]) / 7, ulps=4)


ERRORS = """1 / x; x / x; log(x); sqrt(x - 1); exp(x * 1e3); exp(-1e3 * x); x * 1e308 * 1e308;
1 // i; i % i; x ** -1.0; arctanh(x); (x + nan) * 0; x + inf; x + inf - inf; sin(x); x[1] / x[0];
fmod(x, 0); x.__itruediv__(0); divide(1, x, out=x); divide(1, x, out=x, where=x > 0); x < nan"""


@pytest.mark.parametrize("source", ERRORS.split(";"))
def test_errstate(source):
    def outcome(xp, kind):
        names = {name: getattr(xp, name) for name in [*UFUNCS, "nan", "inf"]}
        with xp.errstate(all="ignore", **{kind: "raise"}):
            try:
                eval(source.strip(), names | {"x": xp.arange(2.0), "i": xp.arange(2)})
            except FloatingPointError as error:
                return str(error).split(" in ")[0]

    for kind in ("divide", "over", "under", "invalid"):
        assert outcome(pa, kind) == outcome(np, kind)


def test_the_modes():
    ignoring = pa.geterr()
    assert set(ignoring.values()) == {"ignore"}
    with pa.errstate(divide="warn"), pytest.warns(RuntimeWarning, match="divide by zero"):
        assert pa.log(0) == -pa.inf
    with pytest.raises(ValueError, match="no mode 'call'"):
        pa.seterr(all="call")
    with pytest.raises(pa.TraceError, match="errstate"):
        pa.errstate(all="raise")(pa.jit(lambda x: x + 1))(pa.ones(2))
    with pytest.raises(FloatingPointError):
        pa.errstate(all="raise")(pa.grad(lambda x: pa.log(x)))(0.0)
    assert pa.geterr() == ignoring
