"""What a function can reach by name from outside, so that `jit` can tell when that has changed."""

import collections
import contextlib
import dataclasses
import dis
import functools
import numbers
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from polyad import _native as native
from polyad import random

_PLAIN = (numbers.Number, str, bytes, type(None), np.generic, native.Scalar)
_COLLECTIONS = (list, set, collections.deque)
_MISSING = object()

# How code uses a value: wholly, for its type and shape alone, or by a key `(key,)`.
_WHOLE, _OUTLINE = "whole", "outline"
_OUTLINE_ATTRIBUTES = {"shape", "ndim", "size", "dtype"}
_Uses = dict[str, set[Any]]


def exact(value: Any) -> tuple[Any, ...]:
    """A key that is equal only for values that no function could tell apart by type or by sign."""
    kind: Any = type(value)
    if isinstance(value, np.generic | native.Scalar):
        return kind, value.tobytes()
    if isinstance(value, numbers.Number) and not isinstance(value, int):
        return kind, repr(value)
    if isinstance(value, tuple):
        return kind, *map(exact, value)
    if isinstance(value, frozenset):
        return kind, frozenset(map(exact, value))
    if dataclasses.is_dataclass(kind) and kind.__hash__ is not object.__hash__:
        hashed = (f for f in dataclasses.fields(kind) if f.compare and f.hash is not False)
        return kind, value, *(exact(getattr(value, field.name)) for field in hashed)
    return kind, value


def are_alike(a: Any, b: Any) -> bool:
    """Whether two objects are one, or the same number or string, or tuples of such."""
    if a is b or type(a) is not type(b):
        return a is b
    if type(a) is tuple:
        return len(a) == len(b) and all(map(are_alike, a, b))
    return isinstance(a, _PLAIN) and exact(a) == exact(b)


class _Reads(NamedTuple):
    """The names that a piece of code and the functions in it read, and how it uses each."""

    globals: _Uses
    cells: _Uses
    attributes: _Uses


def _merge(into: _Uses, uses: _Uses) -> None:
    for name, own in uses.items():
        into.setdefault(name, set()).update(own)


@functools.lru_cache(1024)
def _reads(code: types.CodeType) -> _Reads:
    reads = _Reads({}, {}, {})
    kinds = {"LOAD_GLOBAL": 0, "LOAD_NAME": 0, "LOAD_DEREF": 1, "LOAD_ATTR": 2, "LOAD_METHOD": 2}
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in kinds:
            _merge(reads[kinds[step.opname]], {step.argval: {_use(steps, at)}})
        elif step.opname == "LOAD_CONST" and isinstance(step.argval, str):
            # It may go to `getattr`.
            _merge(reads.attributes, {step.argval: {_WHOLE}})
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            for into, uses in zip(reads, _reads(inner), strict=True):
                _merge(into, uses)
    return reads


def _use(steps: list[dis.Instruction], at: int) -> Any:
    """How the value that a step loads is used by the next."""
    start = next(near for near in range(at, -1, -1) if steps[near].opname != "LOAD_ATTR")
    before, after, then = (steps[near % len(steps)] for near in (start - 1, at + 1, at + 2))
    if after.opname == "LOAD_ATTR" and after.argval in _OUTLINE_ATTRIBUTES:
        return _OUTLINE
    if (before.opname, before.argval) == ("LOAD_GLOBAL", "len") and after.opname.endswith("CALL"):
        return _OUTLINE
    is_subscript = then.opname == "BINARY_SUBSCR" or then.argrepr == "[]"
    return (after.argval,) if after.opname == "LOAD_CONST" and is_subscript else _WHOLE


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


class Search:
    """Follows names through the program's own code, and not through the libraries that it calls.

    `roots` holds the function and its static arguments. A value that has changed since the search
    `before` was changed by the function itself, so a count or a log of its calls is not bound.
    """

    def __init__(self, roots: tuple[Any, ...], before: "Search | None") -> None:
        self._own_package = _package(getattr(roots[0], "__module__", None))
        self._before = before._found if before else {}
        # Which object an attribute is read from is not known, so each is tried on all.
        self._attributes: _Uses = {name: {_WHOLE} for name in ("__wrapped__", "_rule")}
        if before:
            _merge(self._attributes, before._attributes)
        known = None
        while known != (known := sum(map(len, self._attributes.values()))):
            self._run(roots)

    def _run(self, roots: tuple[Any, ...]) -> None:
        # A function that reads a value, and that value.
        self.bindings: list[tuple[Callable[[], Any], Any]] = []
        self.arrays: list[Any] = []
        self.generators: list[Any] = []
        self._found: dict[tuple[int, Any], Any] = {}
        seen, waiting = {}, [(root, _WHOLE) for root in roots]
        while waiting:
            value, use = waiting.pop()
            if not isinstance(value, _PLAIN) and (id(value), use) not in seen:
                seen[id(value), use] = value
                waiting.extend(self._within(value, use))

    def _is_library(self, module: str | None) -> bool:
        package = _package(module)
        if package in ("polyad", "numpy") or package in sys.stdlib_module_names:
            return True
        path = getattr(sys.modules.get(package), "__file__", None) or ""
        return package != self._own_package and ("site-packages" in path or "dist-packages" in path)

    def _bind(self, holder: Any, name: Any, function: Any, *arguments: Any) -> Any:
        """Records `function(*arguments)` as a binding, identified by `holder` and `name`."""
        read, place = functools.partial(function, *arguments), (id(holder), name)
        value = read()
        has_changed = not are_alike(value, self._before.get(place, value))
        is_record = has_changed and isinstance(value, (*_PLAIN, tuple))
        # Programs do not replace modules, and each binding costs every call a little time.
        if place not in self._found and not is_record and not isinstance(value, types.ModuleType):
            self.bindings.append((read, value))
        self._found[place] = value
        return value

    def _within(self, value: Any, use: Any) -> Iterator[tuple[Any, Any]]:
        """The objects that code can reach from `value`, each with how it is used."""
        if isinstance(value, np.ndarray | native.Array):
            # A file that is mapped for reading may be far too large to compare at each call.
            with contextlib.suppress(ValueError):  # It has been released.
                if use != _OUTLINE and (value.flags.writeable or type(value.base) is np.ndarray):
                    self.arrays.append(value)
        elif isinstance(value, random.Generator | random.RandomState | random.BitGenerator):
            self.generators.append(value)
        elif isinstance(value, types.MethodType):
            yield from ((value.__func__, _WHOLE), (value.__self__, _WHOLE))
        elif isinstance(value, functools.partial):
            yield (value.func, *value.args, *value.keywords.values()), _WHOLE
        elif not (isinstance(value, types.ModuleType) and self._is_library(value.__name__)):
            if isinstance(value, types.FunctionType):
                yield from self._read_by(value)
            yield from ((item, _WHOLE) for item in self._items(value, use))
            if type(value) not in (dict, tuple, *_COLLECTIONS):
                yield from self._members(value)

    def _items(self, value: Any, use: Any) -> Iterator[Any]:
        if isinstance(value, tuple):
            yield from value
        elif isinstance(value, (dict, *_COLLECTIONS)) and use == _OUTLINE:
            self._bind(value, len, len, value)
        elif isinstance(value, dict):
            for key in self._bind(value, tuple, tuple, value) if use == _WHOLE else use:
                yield self._bind(value, (key,), dict.get, value, key, _MISSING)
        elif isinstance(value, _COLLECTIONS):
            yield from self._bind(value, tuple, tuple, value)

    def _read_by(self, function: types.FunctionType) -> Iterator[tuple[Any, Any]]:
        namespace, code = function.__globals__, function.__code__
        if self._is_library(namespace.get("__name__")):
            return
        reads = _reads(code)
        _merge(self._attributes, reads.attributes)
        yield (function.__defaults__, *(function.__kwdefaults__ or {}).values()), _WHOLE
        for name in reads.globals.keys() & namespace.keys():
            value = self._bind(namespace, (name,), namespace.get, name, _MISSING)
            yield from ((value, use) for use in reads.globals[name])
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            # It raises if the variable has no value yet.
            with contextlib.suppress(ValueError):
                value = self._bind(cell, None, getattr, cell, "cell_contents")
                yield from [(value, use) for use in reads.cells.get(name, [_WHOLE])]

    def _members(self, holder: Any) -> Iterator[tuple[Any, Any]]:
        """The attributes of `holder` that any code reads, found without running any code."""
        is_class = isinstance(holder, type)
        classes = (holder if is_class else type(holder)).__mro__
        own = {} if is_class else getattr(holder, "__dict__", {})
        names = dict(self._attributes)
        if self._is_library(classes[0].__module__):
            # SciPy's sparse arrays and Python's own wrappers of containers keep their values here.
            names |= {name: {_WHOLE} for name in ("data", "indices", "indptr")}
        stored = {name: functools.partial(own.get, name, _MISSING) for name in own.keys() & names}
        for cls in (cls for cls in classes if not self._is_library(cls.__module__)):
            for name, member in vars(cls).items():
                if name in names or name.startswith("__"):
                    yield from ((method, _WHOLE) for method in _functions_of(member))
                is_data = isinstance(member, types.MemberDescriptorType) or not hasattr(
                    member, "__get__"
                )
                if name in names and is_data:
                    stored.setdefault(name, functools.partial(getattr, holder, name, _MISSING))
        for name, read in stored.items():
            value = self._bind(holder, name, read)
            yield from ((value, use) for use in names[name])
        # An attribute that is missing now may be one that `hasattr` or `getattr` asks for.
        if own and not self._is_library(classes[0].__module__):
            self._bind(holder, len, len, own)


def _functions_of(member: Any) -> list[Any]:
    if isinstance(member, property):
        return [member.fget]
    if isinstance(member, staticmethod | classmethod):
        return [member.__func__]
    return [member] if isinstance(member, types.FunctionType) else []
