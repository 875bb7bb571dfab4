"""The main namespace's functions, for a sparse first argument.

Each form takes the parameters of the dense function that it can serve, and works on the stored
entries. It gives `NotImplemented` where the result is dense, to leave that to the dense function.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import polyad as pa
from polyad._sparse_forms import linalg, ordering, rearranging, reductions

_Form = Callable[..., Any]


@functools.cache
def _form(name: str) -> tuple[_Form, inspect.Signature]:
    name = name.removeprefix("linalg.")
    home = next(own for own in (linalg, ordering, rearranging, reductions) if hasattr(own, name))
    return getattr(home, name), inspect.signature(getattr(home, name))


def call(name: str, values: tuple[Any, ...], names: tuple[str, ...] | None) -> Any:
    """The last of `values` are the keyword arguments that `names` names."""
    (form, signature), count = _form(name), len(values) - len(names or ())
    args, kwargs = values[:count], dict(zip(names or (), values[count:], strict=True))
    try:
        bound = signature.bind(*args, **kwargs)
    except TypeError:
        return NotImplemented
    takes_many = next(iter(bound.arguments)) == "arrays"
    arrays = args[0] if takes_many else args[:1]
    if pa.sparse.issparse(arrays) or not all(pa.sparse.issparse(x) and x.ndim for x in arrays):
        return NotImplemented
    return form(*args, **kwargs)
