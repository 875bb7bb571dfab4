"""Answering NumPy's dispatch protocols, `__array_ufunc__` and `__array_function__`.

polyad computes what it has a function for. Any other call is left to NumPy, with its own views of
the arrays. So a library that was written for NumPy takes polyad's arrays as they are.
"""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import numpy as np

import polyad
from polyad._foreign import as_numpy, has_own_rules
from polyad._native import Array, Scalar, TraceError, asarray, sparse

_Function = Callable[..., Any]

_NAMESPACES = {
    "numpy": "",
    "numpy.fft": "fft",
    "numpy.lib.scimath": "emath",
    "numpy.lib.stride_tricks": "lib.stride_tricks",
    "numpy.linalg": "linalg",
}
# polyad's functions of these names choose a file's format by its name, where NumPy's do not.
_FILE_FUNCTIONS = {"genfromtxt", "loadtxt", "save", "savetxt"}
_OURS = (Array, Scalar, sparse.sparray)


def answer_function(function: _Function, types: Collection[type], args: Any, kwargs: Any) -> Any:
    if not all(issubclass(cls, (*_OURS, np.ndarray)) for cls in types):
        return NotImplemented
    own = None if any(map(has_own_rules, types)) else _own(function)
    # Dask asks for an array of records, and needs the refusal to keep its chunks polyad's.
    if own and function is np.empty_like:
        return own(*args, **kwargs)
    return _answer(own, function, args, kwargs)


def answer_ufunc(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    types: list[type] = [type(x) for x in inputs + options.get("out", ())]
    if any(_answers_for_itself(cls) for cls in types):
        return NotImplemented
    own = None if any(map(has_own_rules, types)) else getattr(_own(ufunc), method, None)
    if len(options.get("out", ())) == 1:
        (options["out"],) = options["out"]
    return _answer(own, getattr(ufunc, method), inputs, options)


def answer_for_scalar(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """Scalars alone give polyad's result. In anything else they are only numbers to NumPy."""
    targets = options.get("out", ())
    if any(isinstance(x, Array | sparse.sparray) for x in inputs + targets):
        return NotImplemented
    if any(isinstance(x, Scalar) for x in targets):
        raise TypeError(f"{ufunc.__name__}: a scalar cannot be changed; pass an array as `out`")
    own = _own(ufunc)
    if own and method == "__call__" and not options and all(map(np.isscalar, inputs)):
        with contextlib.suppress(TypeError):
            return own(*inputs)
    return getattr(ufunc, method)(*as_numpy(inputs), **as_numpy(options))


def _answers_for_itself(cls: type) -> bool:
    return hasattr(cls, "__array_ufunc__") and not issubclass(cls, (*_OURS, np.ndarray, np.generic))


@functools.lru_cache(maxsize=1024)
def _own(function: _Function) -> _Function | None:
    """polyad's function for NumPy's. Another library's of the same name may mean something else."""
    name = function.__name__
    path = (
        ""
        if getattr(np, name, None) is function
        else _NAMESPACES.get(getattr(function, "__module__", ""))
    )
    if path is None or name in _FILE_FUNCTIONS:
        return None
    return getattr(functools.reduce(getattr, filter(None, path.split(".")), polyad), name, None)


def _answer(own: _Function | None, theirs: _Function, args: Any, kwargs: Any) -> Any:
    """The result of `own`, or of `theirs` for what polyad refuses, such as an array of strings."""
    refusal = None
    if own is not None:
        try:
            return own(*args, **kwargs)
        except TypeError as error:
            refusal = error
    if not all(map(_can_be_viewed, _leaves([*args, *kwargs.values()]))):
        name = getattr(theirs, "__self__", theirs).__name__
        raise refusal or TypeError(
            f"{name}: polyad has no such function, and NumPy cannot read an array that is sparse, "
            "traced or on a GPU; pass a dense array in main memory"
        )
    result = theirs(*as_numpy(args), **as_numpy(kwargs))
    return _as_polyad(result) if kwargs.get("out") is None else kwargs["out"]


def _leaves(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        yield from _leaves(value) if type(value) in (list, tuple) else [value]


def _can_be_viewed(x: Any) -> bool:
    try:
        if isinstance(x, Array | Scalar):
            asarray(x).to_numpy()
    except (TraceError, RuntimeError):
        return False
    return not isinstance(x, sparse.sparray)


def _as_polyad(result: Any) -> Any:
    if type(result) in (list, tuple):
        return type(result)(map(_as_polyad, result))
    is_numeric = type(result) is np.ndarray and result.dtype.char in "?bBhHiIlLqQefdFD"
    return asarray(result) if is_numeric else result
