"""Calls of functions that are not interpreted: Python's builtins, `math`, and polyad's own."""

import builtins
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

import polyad as pa
from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script import numbers, sequences
from polyad._script.eager import Call
from polyad._script.kinds import NUMBER, is_number, kind_of, truth
from polyad._script.sequences import Items
from polyad._script.tracing import Tracing
from polyad._script.values import leaves, mapped

_PURE = "all any ascii bin callable chr dict format frozenset hasattr hex list oct ord repr set \
slice sorted str sum tuple type abs divmod bool complex float int len max min pow round".split()
_CHANGES = "append clear extend insert pop popitem remove reverse setdefault sort update add \
discard".split()
# A result of arbitrary values would be a constant that each call has to copy.
_INSTEAD = {pa.empty: pa.zeros, pa.empty_like: pa.zeros_like, pa.ndindex: sequences.indices}


@dataclass
class Text:
    """An f-string with traced values, which only `print` and `raise` can use."""

    template: str
    values: list[Any]


def is_traced(values: Any) -> bool:
    return any(isinstance(x, Text) or native.is_traced(x) for x in leaves(values))


def lifted(result: Any) -> Any:
    """A result with traced arrays in place of any others, so that a loop can write to them."""

    def one(x: Any) -> Any:
        return (
            native.lift(x) if isinstance(x, Array | np.ndarray) and not native.is_traced(x) else x
        )

    return mapped(one, result)


def for_effect(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> None:
    """Has the program call `function` when it gets here."""
    templates = [x.template if isinstance(x, Text) else None for x in args]

    def call(*values: Any, **keywords: Any) -> None:
        pairs = zip(templates, values, strict=True)
        function(*(x if text is None else text.format(*x) for text, x in pairs), **keywords)

    Call(call, [x.values if isinstance(x, Text) else x for x in args], kwargs).add_for_effect()


def on_arrays(tracing: Tracing, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """Traces one of polyad's functions, or else has the program call it on real arrays."""
    try:
        try:
            return lifted(function(*args, **kwargs))
        finally:
            native.check_lengths()
    except TraceError as refusal:
        owner = getattr(function, "__self__", None)
        if kind_of(owner):
            function, args = getattr(type(owner), function.__name__), [owner, *args]
        if not is_traced((args, kwargs)) or any(callable(x) for x in args if not kind_of(x)):
            raise
        try:
            return _later(tracing, function, args, kwargs)
        except Exception:
            raise refusal from None


def _later(tracing: Tracing, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    call = Call(function, args, kwargs)
    result = call.result()
    for view in leaves(result) if call.gives_view else ():
        for source in leaves((args, kwargs)):
            if isinstance(view, Array) and isinstance(source, Array):
                tracing.doubts.pair(view, native.root_of(source))
    return result


def _sample(value: Any) -> Any:
    """A value of the type that `value` stands for."""
    kind = kind_of(value)
    if kind is None or kind.is_array:
        return value
    return kind.zero() if kind.form == NUMBER else kind.dtype.type()


def _builtin(tracing: Tracing, name: str, args: list[Any], kwargs: dict[str, Any]) -> Any:
    match name, args:
        case "range", _:
            return sequences.range_of(*args)
        case "enumerate", _:
            return sequences.enumerated(*args, **kwargs)
        case "reversed", [iterable]:
            return sequences.reversed_items(iterable)
        case "zip", _:
            items = [*map(sequences.items_of, args)]
            for other in items[1:] if kwargs.get("strict") else ():
                is_equal = truth(other.length() == items[0].length())
                tracing.require(is_equal, ValueError("zip() arguments differ in length"))
            return sequences.zipped(items)
        case "len", [Array() as x] if x.ndim:
            return x.shape[0]
        case "len", [Items() as x]:
            return x.length()
        case "isinstance", [x, classes]:
            return (
                isinstance(x, classes) if isinstance(x, Array) else isinstance(_sample(x), classes)
            )
        case "type", [x]:
            return type(_sample(x))
        case "print", _:
            return for_effect(print, args, kwargs)
        case "list" | "tuple", [Array() as x]:
            args = [[*sequences.items_of(x)]]
        case _ if name not in _PURE:
            return NotImplemented
    if not is_traced(args) or name in ("list", "tuple", "dict", "slice", "len", "hasattr", "sum"):
        result = getattr(builtins, name)(*args, **kwargs)
        return tracing.made(result) if isinstance(result, list | dict | set) else result
    match name, args:
        case "abs", [x]:
            return abs(x)
        case "bool", [x]:
            return truth(x)
        case "int", [x]:
            return numbers.to_int(tracing, x)
        case "round", [x]:
            return numbers.to_int(tracing, x, pa.rint)
        case "round", [x, int(digits)] if not is_number(x):
            return pa.round(x, digits)
        case "float", [x]:
            return numbers.to_float(x)
        case "complex", [x]:
            return native.as_number(x, np.dtype(complex))
        case "complex", [x, y]:
            return native.complex_of(numbers.to_float(x), numbers.to_float(y))
        case "min" | "max", [_, _, *_] if not kwargs:
            return reduce(sequences.least if name == "min" else sequences.greatest, args)
        case "pow", [a, b]:
            return numbers.binary(tracing, "pow", a, b)
        case "divmod", [a, b]:
            return numbers.binary(tracing, "floordiv", a, b), numbers.binary(tracing, "mod", a, b)
        case "round" | "pow", _:
            return _later(tracing, getattr(builtins, name), args, kwargs)
    return NotImplemented


def package_of(function: Any) -> str:
    """The module that a function's code is in, even if it wraps another."""
    function = getattr(function, "__func__", function)
    owner = getattr(function, "__self__", None)
    names = [
        getattr(function, "__globals__", {}).get("__name__"),
        getattr(function, "__module__", None),
        type(function if owner is None else owner).__module__,
    ]
    return next(name for name in names if name)


def call(tracing: Tracing, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
    """What `function` gives, or `NotImplemented` if it is none of those that are known here."""
    name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
    module = package_of(function)
    if getattr(builtins, name, None) is function and not isinstance(owner, list | dict):
        return _builtin(tracing, name, args, kwargs)
    if "random" in module.split(".") or "random" in type(owner).__module__.split("."):
        if "polyad" not in (module.partition(".")[0], type(owner).__module__.partition(".")[0]):
            raise TraceError(
                "only polyad's generators can draw in here; use `polyad.random`, which gives "
                "NumPy's numbers"
            )
        return lifted(function(*args, **kwargs))
    if owner is math:
        if not is_traced(args):
            return function(*args, **kwargs)
        result = NotImplemented if kwargs else numbers.from_math(tracing, name, args)
        return _later(tracing, function, args, kwargs) if result is NotImplemented else result
    if name == "item" and native.is_traced(owner) and not args:
        return numbers.to_number(owner)
    if isinstance(function, type) and issubclass(function, np.generic) and is_traced(args):
        return pa.asarray(args[0], function)[()]
    if function is Array and len(args) <= 2 and kwargs.keys() <= {"shape", "dtype"}:
        function = pa.zeros
    if module.partition(".")[0] in ("polyad", "numpy") or kind_of(owner):
        return on_arrays(tracing, _INSTEAD.get(function, function), args, kwargs)
    if module.startswith("scipy") or isinstance(function, np.ufunc):
        return (
            _later(tracing, function, args, kwargs)
            if is_traced((args, kwargs))
            else lifted(function(*args, **kwargs))
        )
    if isinstance(owner, str | tuple | list | dict | set | frozenset | range | slice):
        if name in _CHANGES:
            tracing.check_may_change(owner)
        return function(*args, **kwargs)
    return NotImplemented
