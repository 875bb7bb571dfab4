"""`__array_function__`: finding polyad's function, and passing it NumPy's arguments."""

import functools
import inspect
from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from polyad import _native as native
from polyad._numpy import ARRAY_TYPES, spellings, unsupported

_Function = Callable[..., Any]

_NAMESPACES = {
    "numpy": native,
    "numpy.fft": native.fft,
    "numpy.lib.stride_tricks": native.lib.stride_tricks,
    "numpy.linalg": native.linalg,
}
# These share a name with polyad's, but not their options or results.
_OTHERWISE = {"loadtxt", "savetxt"}
# These options never change the result.
_HINTS = {"assume_unique", "kind", "overwrite_input", "stable", "subok"}
_RENAMED = {"a_max": "max", "a_min": "min"}


def answer(function: _Function, types: Collection[type], args: Any, kwargs: Any) -> Any:
    """The result of polyad's function for NumPy's, unless an argument's type is unknown."""
    if not ARRAY_TYPES.issuperset(types):
        return NotImplemented
    return translation(function)(*args, **kwargs)


@functools.cache
def translation(function: _Function) -> _Function:
    """An adapter that takes the arguments of NumPy's `function` and calls polyad's."""
    name, namespace = function.__name__, _NAMESPACES.get(function.__module__)
    own = spellings.FUNCTIONS.get(function) or getattr(namespace, name, None)
    if own is None or name in _OTHERWISE:
        raise unsupported(f"{function.__module__}.{name}", "such function")
    try:
        theirs = inspect.signature(function).parameters
    except ValueError:
        # Before NumPy 2.4, functions that are written in C have no signature.
        return own
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in theirs.values()):
        return own
    ours = inspect.signature(own).parameters
    # A parameter that has another name here has the same position.
    positional = [mine for mine in ours if ours[mine].kind is not inspect.Parameter.KEYWORD_ONLY]
    names = {key: mine for key, mine in zip(theirs, positional, strict=False) if mine not in theirs}
    names |= {key: _RENAMED.get(key, key) for key in theirs if _RENAMED.get(key, key) in ours}
    leading = [
        parameter for parameter in ours.values() if parameter.kind is parameter.POSITIONAL_ONLY
    ]

    def call(*args: Any, **kwargs: Any) -> Any:
        passed, is_mirrored = {}, False
        for key, value in (*zip(theirs, args, strict=False), *kwargs.items()):
            if key in theirs and _is_default(value, theirs[key].default):
                continue
            if key in names or key in ours:
                passed[names.get(key, key)] = value
            elif key == "hermitian":
                is_mirrored = bool(value)
            elif key not in _HINTS and not (key == "where" and value is True):
                raise unsupported(f"{function.__module__}.{name}", f"option `{key}` for it")
        if is_mirrored:
            passed[positional[0]] = _mirrored(passed[positional[0]])
        return own(*[passed.pop(one.name, one.default) for one in leading], **passed)

    return call


def _mirrored(x: Any) -> native.Array:
    """The matrix that NumPy reads with `hermitian=True`: that of the lower triangle."""
    matrix = native.asarray(x)
    if matrix.ndim < 2:
        return matrix
    rows, columns = matrix.shape[-2:]
    if rows != columns:
        raise np.linalg.LinAlgError(
            f"hermitian: shape {matrix.shape} is not square; leave `hermitian` out"
        )
    lower = native.tri(rows, k=-1, dtype=bool, device=matrix.device)
    mirror = native.conj(matrix.mT) if matrix.dtype.kind == "c" else matrix.mT
    return native.where(lower, matrix, native.where(lower.T, mirror, matrix.real))


def _is_default(value: Any, default: Any) -> bool:
    return value is default or (isinstance(value, str) and value == default)
