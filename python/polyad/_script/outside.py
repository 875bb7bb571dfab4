"""What a scripted function reads that it did not make: arguments, globals, and what those hold.

Each is known by its *path*, which can be read again at the next call. An array becomes an input of
the program, and so does a number that has often changed. For anything else the program has a guard.
"""

import builtins
import math
from collections.abc import Callable, Hashable, Sequence
from enum import Enum
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

import polyad
from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._scipy import from_scipy
from polyad._script.kinds import kind_of

# A longer list of numbers is compared as a whole.
_LONGEST_LIST = 64
_PLAIN = (str, bytes, bool, range, slice, np.dtype, type(None), type(...))


class Path(NamedTuple):
    key: Hashable
    # It takes the arguments of a call.
    read: Callable[[Sequence[Any]], Any]
    # For an attribute, what sets it.
    write: Any = None

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Path) and self.key == other.key

    def attribute(self, name: str) -> "Path":
        return Path(
            (self.key, ".", name),
            lambda values: getattr(self.read(values), name),
            lambda values, new: setattr(self.read(values), name, new),
        )

    def item(self, key: Hashable) -> "Path":
        return Path((self.key, "[]", key), lambda values: self.read(values)[key])


def argument(number: int) -> Path:
    return Path(number, lambda values: values[number])


def constant(value: Any) -> Path:
    return Path(("constant", id(value)), lambda _: value)


def free_variable(function: FunctionType, name: str) -> Path:
    """The path of a name that is not local to `function`."""
    if name in function.__code__.co_freevars:
        cell: CellType = (function.__closure__ or ())[function.__code__.co_freevars.index(name)]
        return Path(("cell", id(cell)), lambda _: cell.cell_contents)
    names, built_in = function.__globals__, vars(builtins)
    return Path((id(names), name), lambda _: names[name] if name in names else built_in[name])


def imported(value: Any) -> Any:
    """One of NumPy's arrays or scalars as polyad's, in the same memory; anything else as it is."""
    if not isinstance(value, np.ndarray):
        is_scalar = isinstance(value, np.generic) and value.dtype.kind in "biufc"
        return polyad.asarray(value)[()] if is_scalar else value
    if type(value) is not np.ndarray and not isinstance(value, np.memmap):
        raise TraceError(f"script: a {type(value).__name__} is not a plain array; use `asarray`")
    array = polyad.asarray(value)
    if not (value.flags.aligned and value.dtype.isnative):
        # It is a copy, so a write would be lost.
        array.setflags(write=False)
    return array


def fingerprint(value: Any) -> object:
    """What is equal for two values only if a program that was traced for one suits the other."""
    if type(value) is int:
        return int, value
    if isinstance(value, (*_PLAIN, int, float, complex, np.generic)) or kind_of(value):
        return type(value), repr(value)
    if isinstance(value, tuple | list):
        return type(value), repr(value) if _is_table(value) else len(value)
    if isinstance(value, dict):
        return type(value), tuple(value)
    if isinstance(value, MethodType):
        return value.__func__
    if _is_read_by_attribute(value):
        return type(value)
    return id(value) if _is_opaque(value) else value


def _is_opaque(value: Any) -> bool:
    """Whether it may hold values that reach a program without passing through the interpreter."""
    if isinstance(value, FunctionType):
        return hasattr(value, "__wrapped__") and value.__globals__["__name__"].startswith("polyad")
    if isinstance(value, polyad.ufunc | tuple | list | dict | slice) or hasattr(value, "py_func"):
        return False
    is_ours = type(value).__module__.startswith("polyad") and not kind_of(value)
    return is_ours or not (isinstance(value, Hashable) or _is_read_by_attribute(value))


def _shortcut(value: Any) -> object:
    """`value`, if its fingerprint cannot change and it holds no input; else a new object."""
    if isinstance(value, tuple):
        return value if all(_shortcut(item) is item for item in value) else object()
    is_fixed = isinstance(value, (*_PLAIN, int, float, complex, np.generic, ModuleType))
    return value if is_fixed or _is_opaque(value) or fingerprint(value) is value else object()


def _is_table(values: Sequence[Any]) -> bool:
    return len(values) > _LONGEST_LIST and all(isinstance(x, int | float | complex) for x in values)


def _is_read_by_attribute(value: Any) -> bool:
    """Whether it is an instance of one of the user's classes."""
    is_instance = hasattr(value, "__dict__") or hasattr(value, "__slots__")
    package = type(value).__module__.partition(".")[0]
    is_library = package in ("builtins", "numpy", "polyad", "scipy", "enum", "functools")
    return is_instance and not is_library and not isinstance(value, type | Enum)


# It is polyad but for `random`: NumPy's generator has a state that polyad's would not follow.
_IN_PLACE_OF_NUMPY = ModuleType("polyad")
vars(_IN_PLACE_OF_NUMPY)["__getattr__"] = lambda name: getattr(
    np if name == "random" else polyad, name
)


def polyad_for(value: Any) -> Any:
    """What polyad has in place of one of NumPy's modules, functions or classes."""
    is_module = isinstance(value, ModuleType)
    name = value.__name__ if is_module else getattr(value, "__module__", None)
    package, *inner = (name if isinstance(name, str) else "").split(".")
    if package != "numpy" or not (is_module or callable(value)):
        return value
    if inner[:1] == ["random"]:
        return value
    if value is np:
        return _IN_PLACE_OF_NUMPY
    found: Any = polyad
    for part in [*inner, *([] if is_module else [value.__name__])]:
        found = getattr(found, part)
    return found


class Outside:
    def __init__(
        self,
        arguments: Sequence[Any],
        inputs: dict[Path, Any],
        assigned: Sequence[Path],
        varies: Callable[[Path, Any], object],
    ) -> None:
        """`inputs` has the traced value of each path that the program takes."""
        self._arguments, self._varies = arguments, varies
        self._admitted: dict[Path, Any] = dict(inputs)
        self._paths: dict[int, Path] = {}
        self.traced = [*inputs.values()]
        # The attributes that the function assigns.
        self.fields: dict[Any, Any] = {path: inputs[path] for path in assigned}
        # For each path, an object that needs no further look, and the fingerprint for any other.
        self.guards: dict[Path, tuple[object, object]] = {}
        # The paths that should have been inputs, and the attributes that should have been fields.
        self.missing: list[Path] = []
        self.unforeseen: list[Path] = []
        self.uses_numpy = False
        # The objects whose contents become constants of the program, by their identity.
        self.opaque: dict[int, Any] = {}

    def read(self, path: Path) -> Any:
        if path in self.fields:
            return self.fields[path]
        if path not in self._admitted:
            self._admitted[path] = self._admit(path, path.read(self._arguments))
        return self._admitted[path]

    def path_of(self, value: Any) -> Path | None:
        """That of an object whose attributes are read from outside."""
        return self._paths.get(id(value))

    def _admit(self, path: Path, original: Any) -> Any:
        value = imported(original)
        if isinstance(value, Array) or native.is_traced(value):
            self.missing.append(path)
            return native.lift(value) if isinstance(value, Array) else value
        if kind_of(value) and self._varies(path, value):
            self.missing.append(path)
        self.guards[path] = _shortcut(original), fingerprint(original)
        if _is_opaque(value):
            self.opaque[id(value)] = value
        if type(value).__module__.startswith("scipy.sparse") and hasattr(value, "nnz"):
            self.opaque[id(value)] = value
            return from_scipy(value, None)
        if isinstance(value, dict):
            return {key: self.read(path.item(key)) for key in value}
        if isinstance(value, tuple | list) and not _is_table(value):
            items = [self.read(path.item(at)) for at in range(len(value))]
            return value._make(items) if hasattr(value, "_make") else type(value)(items)
        if isinstance(value, MethodType) and _is_read_by_attribute(value.__self__):
            self.read(path.attribute("__self__"))
        ours = polyad_for(value)
        self.uses_numpy |= ours is not value
        is_fixed = value is math or value is polyad or ours is not value
        if _is_read_by_attribute(value) or (isinstance(value, ModuleType | type) and not is_fixed):
            first = self._paths.setdefault(id(value), path)
            if first != path:
                # The program takes the two paths for one object.
                same = Path((first.key, "is", path.key), lambda x: first.read(x) is path.read(x))
                self.guards[same] = True, fingerprint(True)
        return ours
