"""NumPy's assertions for tests, computed by polyad."""

import math
import unittest
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from unittest import SkipTest as SkipTest
from unittest import TestCase as TestCase

import numpy as np

from polyad import _native as native
from polyad._native import Array

__all__ = [
    "SkipTest",
    "TestCase",
    "assert_",
    "assert_allclose",
    "assert_almost_equal",
    "assert_approx_equal",
    "assert_array_almost_equal",
    "assert_array_almost_equal_nulp",
    "assert_array_compare",
    "assert_array_equal",
    "assert_array_less",
    "assert_array_max_ulp",
    "assert_equal",
    "assert_no_warnings",
    "assert_raises",
    "assert_raises_regex",
    "assert_string_equal",
    "assert_warns",
]

_ARRAYS = (Array, np.ndarray)
_CASE = unittest.TestCase()


def _failure(header: str, err_msg: str, verbose: bool, actual: Any, desired: Any) -> AssertionError:
    values = [f" ACTUAL: {actual!r}", f"DESIRED: {desired!r}"] if verbose else []
    return AssertionError("\n".join(filter(None, [header, str(err_msg), *values])))


def _as_arrays(*values: Any) -> list[Array] | None:
    """The values as arrays, or `None` if any is not numeric."""
    try:
        return [native.asarray(value) for value in values]
    except (TypeError, ValueError, OverflowError):
        return None


def _wide(x: Array) -> Array:
    """`x` in a dtype in which differences do not wrap around."""
    return x.astype(native.result_type(x, native.float64))


def _differences(x: Array, y: Array, wrong: Array) -> str:
    """How many elements are wrong, where the first is, and by how much they miss."""
    count = int(native.count_nonzero(wrong))
    first = tuple(map(int, native.unravel_index(native.argmax(wrong), wrong.shape or (1,))))
    x, y = (_wide(native.broadcast_to(side, wrong.shape)[wrong]) for side in (x, y))
    miss = abs(x - y)
    # Dividing by zero must not warn, whatever the error state is.
    relative = native.where(y == 0, math.inf, miss / native.where(y == 0, 1, abs(y)))
    return (
        f"Mismatched elements: {count} / {wrong.size} ({100 * count / wrong.size:.3g}%)"
        + (f", the first at {first}" if wrong.ndim else "")
        + f"\nMax absolute difference among violations: {float(miss.max()):.8g}"
        + f"\nMax relative difference among violations: {float(relative.max()):.8g}"
    )


def assert_array_compare(
    comparison: Callable[[Any, Any], Any],
    x: Any,
    y: Any,
    err_msg: str = "",
    verbose: bool = True,
    header: str = "",
    *,
    equal_nan: bool = True,
    equal_inf: bool = True,
    strict: bool = False,
) -> None:
    """Fails unless `comparison` holds for each pair, or both are NaN or the same infinity.

    The shapes must be equal unless one has no axes. If `strict`, shapes and dtypes must be equal.
    """
    __tracebackhide__ = True
    x, y = native.asarray(x), native.asarray(y)
    if x.shape != y.shape and (strict or () not in (x.shape, y.shape)):
        fault = f"(shapes {x.shape}, {y.shape} mismatch)"
    elif strict and x.dtype != y.dtype:
        fault = f"(dtypes {x.dtype}, {y.dtype} mismatch)"
    else:
        holds = native.asarray(comparison(x, y), bool)
        if equal_inf:
            holds = native.where(native.isinf(x) | native.isinf(y), x == y, holds)
        if equal_nan:
            holds = holds | (native.isnan(x) & native.isnan(y))
        if holds.all():
            return
        fault = _differences(x, y, native.asarray(~holds))
    raise _failure(f"{header}\n{fault}", err_msg, verbose, x, y)


def assert_(val: Any, msg: str | Callable[[], str] = "") -> None:
    """As `assert`, but it also runs under `python -O`."""
    __tracebackhide__ = True
    if not val:
        raise AssertionError(msg() if callable(msg) else msg)


def assert_array_equal(
    actual: Any, desired: Any, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Fails unless the shapes and elements are equal. NaN equals NaN. A number fits any shape."""
    __tracebackhide__ = True
    if _as_arrays(actual, desired) is None:
        assert_equal(_plain(actual), _plain(desired), err_msg, verbose, strict=strict)
    else:
        header = "Arrays are not equal"
        assert_array_compare(native.equal, actual, desired, err_msg, verbose, header, strict=strict)


def _plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, _ARRAYS) else value


def _has(kind: Any, *values: Any) -> bool:
    return any(isinstance(value, kind) for value in values)


def assert_equal(
    actual: Any, desired: Any, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Fails unless two objects are equal, looking into dicts, lists, tuples and arrays.

    NaN equals NaN. As in NumPy, two single zeros must have the same sign.
    """
    __tracebackhide__ = True
    if isinstance(desired, dict) and isinstance(actual, dict):
        is_equal, keys = actual.keys() == desired.keys(), list(desired)
    elif isinstance(desired, list | tuple) and isinstance(actual, list | tuple):
        is_equal, keys = len(actual) == len(desired), list(range(len(desired)))
    elif _has(list | tuple, actual, desired) and not _has(_ARRAYS, actual, desired):
        is_equal, keys = False, []
    elif (arrays := _as_arrays(actual, desired)) is None:
        if _has(_ARRAYS, actual, desired):
            return assert_equal(_plain(actual), _plain(desired), err_msg, verbose)
        is_equal, keys = bool(actual == desired), []
    else:
        x, y = arrays
        assert_array_equal(x, y, err_msg, verbose, strict=strict)
        is_zero = not _has(_ARRAYS, actual, desired) and x.ndim == y.ndim == 0 and bool(x == 0)
        is_equal, keys = not is_zero or bool(native.signbit(x.real) == native.signbit(y.real)), []
    if not is_equal:
        raise _failure("Items are not equal", err_msg, verbose, actual, desired)
    for key in keys:
        assert_equal(actual[key], desired[key], f"at {key!r}\n{err_msg}", verbose, strict=strict)
    return None


def assert_allclose(
    actual: Any,
    desired: Any,
    rtol: Any = 1e-7,
    atol: Any = 0,
    equal_nan: bool = True,
    err_msg: str = "",
    verbose: bool = True,
    *,
    strict: bool = False,
) -> None:
    """Fails unless each element is within `atol + rtol * abs(desired)` of the desired one."""
    __tracebackhide__ = True
    assert_array_compare(
        lambda x, y: native.isclose(x, y, rtol=rtol, atol=atol),
        actual,
        desired,
        err_msg,
        verbose,
        f"Not equal to tolerance rtol={rtol}, atol={atol}",
        equal_nan=equal_nan,
        strict=strict,
    )


def _distance(x: Array, y: Array) -> Array:
    """`abs(x - y)`, with no arithmetic on infinities."""
    return abs(_wide(x) - native.where(native.isinf(y), 0, _wide(y)))


def assert_array_almost_equal(
    actual: Any, desired: Any, decimal: int = 6, err_msg: str = "", verbose: bool = True
) -> None:
    """Fails unless each element is less than `1.5 * 10 ** -decimal` from the desired one."""
    __tracebackhide__ = True
    header, bound = f"Arrays are not almost equal to {decimal} decimals", 1.5 * 10.0**-decimal
    assert_array_compare(
        lambda x, y: _distance(x, y) < bound, actual, desired, err_msg, verbose, header
    )


def assert_almost_equal(
    actual: Any, desired: Any, decimal: int = 7, err_msg: str = "", verbose: bool = True
) -> None:
    """`assert_array_almost_equal`, by default to one more decimal."""
    __tracebackhide__ = True
    assert_array_almost_equal(actual, desired, decimal, err_msg, verbose)


def assert_approx_equal(
    actual: Any, desired: Any, significant: int = 7, err_msg: str = "", verbose: bool = True
) -> None:
    """Fails unless two real numbers agree to so many significant digits."""
    __tracebackhide__ = True
    x, y = float(actual), float(desired)
    if x == y or (math.isnan(x) and math.isnan(y)):
        return
    if math.isfinite(x) and math.isfinite(y):
        unit = 10.0 ** math.floor(math.log10(abs(x) / 2 + abs(y) / 2 or math.ulp(0)))
        if unit and abs(x / unit - y / unit) < 10.0 ** (1 - significant):
            return
    header = f"Items are not equal to {significant} significant digits"
    raise _failure(header, err_msg, verbose, x, y)


def assert_array_less(
    x: Any, y: Any, err_msg: str = "", verbose: bool = True, *, strict: bool = False
) -> None:
    """Fails unless each element of `x` is less than that of `y`, or both are NaN."""
    __tracebackhide__ = True
    header = "Arrays are not strictly ordered `x < y`"
    assert_array_compare(
        native.less, x, y, err_msg, verbose, header, equal_inf=False, strict=strict
    )


def assert_array_almost_equal_nulp(x: Any, y: Any, nulp: float = 1) -> None:
    """Fails unless each pair differs by at most `nulp` times the gap between floats of its size."""
    __tracebackhide__ = True

    def is_near(x: Array, y: Array) -> Array:
        size = native.maximum(abs(x), abs(y)) * 1.0
        return abs(x - y) <= nulp * (native.nextafter(size, math.inf) - size)

    header = f"Arrays are not equal to {nulp} ULP"
    assert_array_compare(is_near, x, y, header=header, equal_nan=False)


def assert_array_max_ulp(a: Any, b: Any, maxulp: float = 1, dtype: Any = None) -> Array:
    """Fails unless each pair of real floats is at most `maxulp` floats apart. Gives the counts."""
    __tracebackhide__ = True
    x, y = native.asarray(a, dtype), native.asarray(b, dtype)
    if x.shape != y.shape:
        raise ValueError(f"assert_array_max_ulp: shapes {x.shape} and {y.shape} differ")
    dtype = native.result_type(x, y, 1.0)
    if dtype.kind == "c":
        raise NotImplementedError("assert_array_max_ulp: compare real and imaginary parts apart")

    def steps_from_zero(side: Array) -> Array:
        size = native.asarray(abs(side.astype(dtype)))
        return native.frombuffer(size.tobytes(), f"int{8 * dtype.itemsize}").reshape(side.shape)

    m, n = steps_from_zero(x), steps_from_zero(y)
    is_same_side = native.signbit(x) == native.signbit(y)
    counts = native.where(is_same_side, _wide(abs(m - n)), _wide(m) + _wide(n))
    counts = native.where(native.isnan(x) | native.isnan(y), math.nan, counts)
    if not (counts <= maxulp).all():
        header = f"Arrays are not almost equal up to {maxulp} ULP, but {float(counts.max()):g}"
        raise _failure(header, "", True, x, y)
    return counts


def assert_string_equal(actual: str, desired: str) -> None:
    """Fails unless two strings are equal, and shows the lines that differ."""
    __tracebackhide__ = True
    _CASE.assertMultiLineEqual(actual, desired)


def assert_raises(*args: Any, **kwargs: Any) -> Any:
    """`unittest`'s `assertRaises`: with a function and its arguments, or as a `with` block."""
    __tracebackhide__ = True
    return _CASE.assertRaises(*args, **kwargs)


def assert_raises_regex(
    exception_class: Any, expected_regexp: Any, *args: Any, **kwargs: Any
) -> Any:
    """As `assert_raises`, and the message must match."""
    __tracebackhide__ = True
    return _CASE.assertRaisesRegex(exception_class, expected_regexp, *args, **kwargs)


@contextmanager
def _expecting(category: type[Warning] | None) -> Iterator[None]:
    __tracebackhide__ = True
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        yield
    if category is None:
        assert_(not seen, f"There were warnings: {[str(one.message) for one in seen]}")
    else:
        is_seen = any(issubclass(one.category, category) for one in seen)
        assert_(is_seen, f"There was no {category.__name__}")


def assert_warns(warning_class: type[Warning] | None, *args: Any, **kwargs: Any) -> Any:
    """Fails unless a function, or a `with` block, gives such a warning."""
    __tracebackhide__ = True
    if not args:
        return _expecting(warning_class, **kwargs)
    with _expecting(warning_class):
        return args[0](*args[1:], **kwargs)


def assert_no_warnings(*args: Any, **kwargs: Any) -> Any:
    """Fails if a function, or a `with` block, gives any warning."""
    __tracebackhide__ = True
    return assert_warns(None, *args, **kwargs)
