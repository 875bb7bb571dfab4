"""`polyad.testing` passes and fails where `numpy.testing` does."""

import itertools
import warnings

import numpy as np
import polyad as pa
import polyad.testing
import pytest
from oracle import ours

NUMBERS = [0.0, -0.0, 1, 1 + 1e-9, 1 + 1e-6, 1.001, np.nan, np.inf, -np.inf]
ARRAYS = [np.array(values) for values in [[1], [1, 1], [[1, 1]], [1, 2.0], [np.nan, np.inf], []]]
ARRAYS += [np.array([1, 2], "uint8"), np.array([True, True])]


def passes(assertion, *arguments, **options):
    try:
        assertion(*arguments, **options)
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize(
    ("name", "options", "values"),
    [
        ("assert_equal", {}, [*NUMBERS, *ARRAYS, 1j, [1, 1]]),
        ("assert_equal", {}, [None, "a", 1, [1, "a"], (1, "a"), {"k": [np.nan]}, {"k": [1]}, {}]),
        ("assert_equal", {}, [np.dtype("int8"), np.int8, np.float64]),
        ("assert_array_equal", {}, [*NUMBERS, *ARRAYS, 1j]),
        ("assert_array_equal", {"strict": True}, [1, 1.0, *ARRAYS]),
        ("assert_allclose", {}, [*NUMBERS, *ARRAYS, 1j]),
        ("assert_allclose", {"atol": 0.01, "equal_nan": False}, [*NUMBERS, *ARRAYS]),
        ("assert_almost_equal", {}, [*NUMBERS, *ARRAYS[:6]]),
        ("assert_array_almost_equal", {"decimal": 3}, [*NUMBERS, *ARRAYS[:6]]),
        ("assert_approx_equal", {}, NUMBERS),
        ("assert_array_less", {}, [*NUMBERS, *ARRAYS]),
        ("assert_array_almost_equal_nulp", {"nulp": 2}, [1.0, 1 + 4e-16, 1 + 1e-15, 0.0]),
        ("assert_array_max_ulp", {"maxulp": 2}, [1.0, 1 + 4e-16, 1 + 1e-15, 5e-324, -5e-324]),
        ("assert_string_equal", {}, ["a\nb", "a\nc"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_verdict_is_numpys(name, options, values):
    for pair in itertools.product(values, repeat=2):
        with np.errstate(all="ignore"):
            want = passes(getattr(np.testing, name), *pair, **options)
        assert passes(getattr(pa.testing, name), *ours(pair), **options) == want, pair


def test_a_failure_says_where_and_by_how_much():
    with pytest.raises(AssertionError, match=r"(?s)1 / 4 .* at \(1, 0\).*: 0.5\n.*: 0.2\nwhy"):
        pa.testing.assert_allclose([[1, 2], [3, 4]], [[1, 2], [2.5, 4]], err_msg="why")


def test_expecting_errors_and_warnings():
    testing = polyad.testing
    assert passes(testing.assert_raises, ValueError, int, "x")
    assert not passes(testing.assert_raises_regex, ValueError, "other", int, "x")
    assert passes(testing.assert_warns, UserWarning, warnings.warn, "now")
    assert not passes(testing.assert_warns, UserWarning, int)
    assert not passes(testing.assert_no_warnings, warnings.warn, "now")
    assert not passes(testing.assert_, 0)
