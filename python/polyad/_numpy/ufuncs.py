"""`__array_ufunc__`."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from polyad import _native as native
from polyad._native import Array
from polyad._numpy import ARRAY_TYPES, unsupported

_Function = Callable[..., Any]

_STANDARD_NAMES = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "conjugate": "conj",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
}
_FOLDS: dict[tuple[np.ufunc, str], _Function] = {
    (np.add, "reduce"): native.sum,
    (np.multiply, "reduce"): native.prod,
    (np.maximum, "reduce"): native.max,
    (np.minimum, "reduce"): native.min,
    (np.fmax, "reduce"): native.nanmax,
    (np.fmin, "reduce"): native.nanmin,
    (np.logical_and, "reduce"): native.all,
    (np.logical_or, "reduce"): native.any,
    (np.add, "accumulate"): native.cumsum,
    (np.multiply, "accumulate"): native.cumprod,
}
_IDLE_OPTIONS = {"casting": "same_kind", "dtype": None, "order": "K", "subok": True, "where": True}
_PLAIN_OPERANDS = (native.Scalar, np.generic, int, float, complex, list, tuple)


def answer(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """The result of polyad's function for this ufunc, unless an operand's type is unknown."""
    targets = options.pop("out", ())
    if not all(type(x) in ARRAY_TYPES or isinstance(x, _PLAIN_OPERANDS) for x in inputs + targets):
        return NotImplemented
    name = ufunc.__name__
    options = {key: value for key, value in options.items() if not _is_idle(key, value)}
    if targets:
        options["out"] = targets[0]
    if (ufunc, method) in _FOLDS:
        _check_options(f"{name}.{method}", options, "axis", "dtype", "keepdims", "out")
        return _FOLDS[ufunc, method](*inputs, **{"axis": 0, **options})
    if (ufunc, method) == (np.add, "at") and not isinstance(inputs[1], tuple | slice):
        return native.add_at(*inputs)
    if method == "outer":
        first, second = map(native.asarray, inputs)
        inputs = first.reshape(first.shape + (1,) * second.ndim), second
    elif method != "__call__":
        raise unsupported(name, f"`{method}` for this ufunc and these arguments")
    if ufunc is np.divmod and not options:
        return native.floor_divide(*inputs), native.remainder(*inputs)
    own = _own(ufunc)
    _check_options(name, options, "dtype", "out", *["axis"] * (ufunc is np.vecdot))
    if "dtype" in options:
        return _computed_as(options.pop("dtype"), ufunc, inputs, options)
    return own(*inputs, **options)


def _is_idle(key: str, value: Any) -> bool:
    idle = _IDLE_OPTIONS.get(key, ...)
    return value is idle or (isinstance(value, str) and value == idle)


def _check_options(name: str, options: dict[str, Any], *known: str) -> None:
    for key in options.keys() - known:
        raise unsupported(name, f"option `{key}` for this ufunc")


@functools.cache
def _own(ufunc: np.ufunc) -> _Function:
    name = ufunc.__name__
    own: _Function | None = getattr(native, _STANDARD_NAMES.get(name, name), None)
    # Another library's ufunc of the same name may mean something else.
    if own is None or getattr(np, name, None) is not ufunc:
        raise unsupported(name, "such ufunc")
    return own


def _computed_as(dtype: Any, ufunc: np.ufunc, inputs: tuple[Any, ...], options: Any) -> Any:
    """NumPy picks a loop by its result's dtype, and converts the operands to that loop's."""
    weak = (int, float, complex)
    operands = [x if type(x) in weak else native.asarray(x) for x in inputs]
    kinds = [x.dtype if isinstance(x, Array) else type(x) for x in operands]
    signature = (*[None] * ufunc.nin, np.dtype(dtype))
    *wanted, _ = ufunc.resolve_dtypes((*kinds, None), signature=signature)
    return _own(ufunc)(*map(native.asarray, operands, wanted), **options)


def answer_for_scalar(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """polyad answers if all operands are scalars. Otherwise NumPy treats them as numbers."""
    operands = inputs + options.get("out", ())
    if any(type(x) in ARRAY_TYPES and not isinstance(x, np.ndarray) for x in operands):
        return NotImplemented
    if method == "__call__" and not options and all(map(np.isscalar, inputs)):
        with contextlib.suppress(TypeError):
            return _own(ufunc)(*inputs)

    def converted(x: Any) -> Any:
        return np.asarray(x)[()] if isinstance(x, native.Scalar) else x

    if any(isinstance(x, native.Scalar) for x in options.get("out", ())):
        raise TypeError(f"{ufunc.__name__}: a scalar cannot be changed; pass an array as `out`")
    options = {key: converted(value) for key, value in options.items()}
    return getattr(ufunc, method)(*map(converted, inputs), **options)
