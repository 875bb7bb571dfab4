"""Print options, and numbers as text."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, FLOATS, sample, with_gaps

SPECIAL = [[0.5, 100], [1e-5, 1], [np.inf, -0.0], [-np.inf], [np.nan], [1e100, 1e-7], [0.1, 0.25]]
SAMPLES = [np.array(values) for values in [*SPECIAL, [1, 20], 1.5, True, 3, []]]
SAMPLES += [
    with_gaps(sample(shape, dtype, spread=200)) for dtype in DTYPES for shape in [(30,), (2, 2, 9)]
]


@pytest.mark.parametrize(
    "options",
    [
        *({"sign": sign} for sign in "+ "),
        *({"floatmode": mode, "precision": 3} for mode in ["fixed", "unique", "maxprec_equal"]),
        {"nanstr": "missing", "infstr": "∞", "linewidth": np.inf, "suppress": 1},
        {"precision": 0, "threshold": 5, "edgeitems": 1},
        {"formatter": {"float_kind": "{:.2f}".format, "int": hex, "all": lambda x: f"<{x!s}>"}},
    ],
    ids=" ".join,
)
def test_options(options):
    before = pa.get_printoptions()
    with np.printoptions(**options), pa.printoptions(**options):
        for a in SAMPLES:
            assert str(pa.asarray(a)) == str(a)
            assert repr(pa.asarray(a)) == repr(a)
    assert pa.get_printoptions() == before == np.get_printoptions()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"separator": ", ", "prefix": "x = ", "suffix": ";", "max_line_width": 40},
        {"separator": " ;; ", "precision": 2, "suppress_small": True, "sign": " "},
        {"formatter": {"bool": lambda x: "#" if x else "."}, "separator": "", "threshold": 9},
    ],
    ids=" ".join,
)
def test_array2string(options):
    for a in SAMPLES:
        assert pa.array2string(a, **options) == np.array2string(a, **options)


def test_array_str_and_array_repr():
    for a in SAMPLES:
        assert pa.array_str(a, 30, 2, True) == np.array_str(a, 30, 2, True)
        assert pa.array_repr(a, 30, 2) == np.array_repr(a, 30, 2)
    with pa.printoptions(override_repr=lambda x: f"{x.size} numbers"):
        assert repr(pa.ones(3)) == "3 numbers"


def test_bad_options_change_nothing():
    before = pa.get_printoptions()
    for options in [{"sign": "*"}, {"floatmode": "x"}, {"threshold": np.nan}, {"legacy": "1.13"}]:
        with pytest.raises(ValueError, match="set_printoptions"):
            pa.set_printoptions(precision=2, **options)
    assert pa.get_printoptions() == before
    with pytest.raises(TypeError, match="return a str"):
        pa.array2string([1], formatter={"all": int})
    with pytest.raises(ValueError, match="too many"):
        pa.format_float_positional(1.0, pad_left=10**12)


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ["format_float_positional", "format_float_scientific"])
def test_one_float(name, dtype):
    values = [0, -0.0, 1, 0.5, 2.5, -0.1999, 0.10001, 1e-4, 999.96, 12345.678, np.nan, -np.inf]
    values += [np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal]
    extras = [{}, {"sign": True, "pad_left": 4}, {"min_digits": 3}]
    if name.endswith("positional"):
        extras += [{"fractional": False}, {"pad_right": 6}]
    else:
        extras += [{"exp_digits": 3}]
    for value, precision, unique, trim, extra in itertools.product(
        np.array(values, dtype), [None, 3, 20], [True, False], "k.0-", extras
    ):
        # With this trim, NumPy leaves the point of "1.000e+00" behind.
        is_faulty = name.endswith("scientific") and trim == "-" and (precision or extra)
        if (unique or precision) and not is_faulty:
            options = {"precision": precision, "unique": unique, "trim": trim, **extra}
            want = getattr(np, name)(value, **options)
            assert getattr(pa, name)(value, **options) == want, (value, options)


def test_integers_in_other_bases():
    for number in [0, 1, -1, 5, -5, 127, -128, 2**70, np.int8(-128)]:
        assert pa.binary_repr(number) == np.binary_repr(number)
        assert pa.binary_repr(number, 80) == np.binary_repr(number, 80)
        for base, padding in [(2, 0), (36, 2)]:
            want = np.base_repr(number, base, padding) if number else "0" * max(padding, 1)
            assert pa.base_repr(number, base, padding) == want
    for call in [lambda: pa.binary_repr(-129, 8), lambda: pa.base_repr(1, 37)]:
        with pytest.raises(ValueError, match="_repr: "):
            call()
