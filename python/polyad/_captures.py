"""What a function can reach by name from outside, so that `jit` can tell when that has changed."""

import dataclasses
import dis
import functools
import inspect
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from polyad import _native as native

# A holder, a name in it and the value there; or a list or dict, `None`, and all that it holds.
Binding = tuple[Any, str | None, Any]

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, native.Scalar)
_MISSING = object()


def exact(value: Any) -> tuple[Any, ...]:
    """A key that is equal only for values that no function could tell apart by type or by sign."""
    kind: Any = type(value)
    if isinstance(value, float | complex):
        return kind, repr(complex(value))
    if isinstance(value, np.generic | native.Scalar):
        return kind, value.tobytes()
    if isinstance(value, tuple):
        return kind, *map(exact, value)
    if isinstance(value, frozenset):
        return kind, frozenset(map(exact, value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        hashed = (f for f in dataclasses.fields(value) if f.compare and f.hash is not False)
        is_by_fields = kind.__hash__ != object.__hash__
        return kind, value, *(exact(getattr(value, f.name)) for f in hashed if is_by_fields)
    return kind, value


def are_alike(a: Any, b: Any) -> bool:
    """Whether two objects are the same number or string, or tuples of such."""
    if type(a) is not type(b):
        return False
    if type(a) is tuple:
        return len(a) == len(b) and all(
            x is y or are_alike(x, y) for x, y in zip(a, b, strict=True)
        )
    return isinstance(a, _PLAIN) and exact(a) == exact(b)


@functools.lru_cache(1024)
def _names(code: types.CodeType) -> tuple[set[str], set[str]]:
    """The global names and the attributes that `code` and the functions in it read."""
    steps = list(dis.get_instructions(code))
    variables = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            variables |= _names(inner)[0]
            attributes |= _names(inner)[1]
    return variables, attributes


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


class _Search:
    """Follows names through the program's own code, and not through the libraries that it calls."""

    def __init__(self, function: Any) -> None:
        self.own_package = _package(getattr(function, "__module__", None))
        self.bindings: list[Binding] = []
        self.arrays: list[Any] = []
        # Which object an attribute is read from is not known, so each is tried on all.
        self.attributes = {"__call__", "__wrapped__", "_rule"}
        self.tried: dict[int, tuple[Any, set[str]]] = {}

    def run(self, roots: list[Any]) -> None:
        seen: dict[int, Any] = {}
        while roots:
            while roots:
                value = roots.pop()
                if not isinstance(value, _PLAIN) and id(value) not in seen:
                    seen[id(value)] = value
                    roots.extend(self.contents(value))
            for holder, tried in list(self.tried.values()):
                names = self.attributes - tried
                tried |= names
                roots.extend(value for name in names for value in self.attribute(holder, name))

    def is_library(self, module: str | None) -> bool:
        package = _package(module)
        if package in ("polyad", "numpy") or package in sys.stdlib_module_names:
            return True
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        return package != self.own_package and ("site-packages" in path or "dist-packages" in path)

    def bind(self, holder: Any, name: str, value: Any) -> Any:
        # Checking these at each call would cost time, and programs do not replace them.
        if not isinstance(value, types.ModuleType | types.BuiltinFunctionType):
            self.bindings.append((holder, name, value))
        return value

    def contents(self, value: Any) -> Iterator[Any]:
        if isinstance(value, np.ndarray | native.Array):
            if value.flags.writeable and isinstance(value, np.ndarray):
                self.arrays.append(value)
        elif isinstance(value, list | dict):
            items = (
                value if isinstance(value, list) else [x for item in value.items() for x in item]
            )
            self.bindings.append((value, None, tuple(items)))
            yield from items
        elif isinstance(value, tuple):
            yield from value
        elif isinstance(value, types.MethodType):
            yield from (value.__func__, value.__self__)
        elif isinstance(value, functools.partial):
            yield from (value.func, value.args, *value.keywords.values())
        elif isinstance(value, types.FunctionType):
            yield from self.read_by(value)
        elif not (isinstance(value, types.ModuleType) and self.is_library(value.__name__)):
            self.tried[id(value)] = value, set()

    def read_by(self, function: types.FunctionType) -> Iterator[Any]:
        yield getattr(function, "__wrapped__", None)
        namespace = function.__globals__
        if self.is_library(namespace.get("__name__")):
            return
        variables, attributes = _names(function.__code__)
        self.attributes |= attributes
        yield from (function.__defaults__, *(function.__kwdefaults__ or {}).values())
        for name in variables & namespace.keys():
            yield self.bind(namespace, name, namespace[name])
        for cell in function.__closure__ or ():
            try:
                yield self.bind(cell, "cell_contents", cell.cell_contents)
            except ValueError:  # The variable has no value yet.
                continue

    def attribute(self, holder: Any, name: str) -> Iterator[Any]:
        """What is stored under `name`, without running any of the object's code."""
        value = inspect.getattr_static(holder, name, _MISSING)
        if isinstance(value, types.MemberDescriptorType) and not isinstance(holder, type):
            value = getattr(holder, name, _MISSING)
            # A slot of Python's own making holds one object. Any other may make a new one each time.
            if value is not getattr(holder, name, _MISSING):
                return
        if isinstance(value, property):
            yield value.fget
        elif isinstance(value, staticmethod | classmethod):
            yield value.__func__
        elif isinstance(value, types.FunctionType) and name not in getattr(holder, "__dict__", ()):
            yield value
        elif value is not _MISSING and (
            isinstance(value, types.FunctionType) or not hasattr(type(value), "__get__")
        ):
            yield self.bind(holder, name, value)


def bindings(roots: tuple[Any, ...]) -> tuple[list[Binding], list[Any]]:
    """What the function that is first among `roots` may read, and NumPy's arrays among that."""
    search = _Search(roots[0])
    search.run(list(roots))
    return search.bindings, search.arrays
