"""Answering NumPy's ufuncs, when one of their operands is a polyad array."""

from typing import Any

import numpy as np

from polyad import _native as native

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
_ARRAYS = (native.Array, native.sparse.sparray, np.ndarray)
_OPERANDS = (*_ARRAYS, np.generic, int, float, complex, list, tuple)


def ufunc(function: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """polyad's function of the same name, or `NotImplemented` if it has none for this call."""
    own = getattr(native, _STANDARD_NAMES.get(function.__name__, function.__name__), None)
    targets = options.pop("out", ())
    is_plain = method == "__call__" and not options
    if own is None or not is_plain or not all(isinstance(x, _OPERANDS) for x in inputs + targets):
        return NotImplemented
    return own(*inputs, out=targets[0]) if targets else own(*inputs)
