"""A scripted function, and which of its programs serves a call."""

import functools
import warnings
from collections.abc import Callable, Hashable, Sequence
from types import FunctionType, MethodType
from typing import Any, Generic, ParamSpec, TypeVar

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.kinds import Kind, joined, kind_of
from polyad._script.outside import Path, argument, imported
from polyad._script.program import Program, Signature, sets_that_share

_P = ParamSpec("_P")
_R = TypeVar("_R")

# An integer or a length gets a program for each of its first few values, and then one for all.
_MOST_VALUES = 3
# After so many programs, one change is enough for that.
_MANY_PROGRAMS = 8
_MOST_PROGRAMS = 64
_MOST_KEYS = 1024


class Script(Generic[_P, _R]):
    """What `script` returns. `py_func` is the function itself."""

    def __init__(self, function: Callable[_P, _R]) -> None:
        if not isinstance(function, FunctionType):
            raise TypeError(f"script: a {type(function).__name__} is not a Python function")
        functools.update_wrapper(self, function)
        self.py_func = function
        self._programs: list[Program] = []
        # The programs that have served each key.
        self._served: dict[Hashable, list[Program]] = {}
        self._sharing: dict[tuple[Program, Hashable], Program] = {}
        # The values, or for an array the kinds, that each path has been compiled for.
        self._seen: dict[Path, set[Any]] = {}
        self._compilations = 0

    def __get__(self, owner: object, _: type | None = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __reduce__(self) -> str:
        return self.py_func.__qualname__

    def __call__(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        arguments = (*args, *kwargs.values()) if kwargs else args
        program, values = self._prepare(arguments, tuple(kwargs))
        result: _R = program.call(arguments, values)
        return result

    def explain(self, args: Sequence[Any], kwargs: dict[str, Any], kernels: bool) -> str:
        program, _ = self._prepare((*args, *kwargs.values()), tuple(kwargs))
        return program.block.explain(kernels)

    def on_copies(self, *args: _P.args, **kwargs: _P.kwargs) -> _R:
        """Its result for copies of the arguments that it writes to."""
        arguments = [*args, *kwargs.values()]
        program, _ = self._prepare(arguments, tuple(kwargs), may_share=False)
        copies: dict[int, Any] = {}
        for path in (program.signature.paths[at] for at in program.written):
            if isinstance(path.key, int):
                original = arguments[path.key]
                copies.setdefault(id(original), imported(original).copy())
        arguments = [copies.get(id(x), x) for x in arguments]
        keywords = dict(zip(kwargs, arguments[len(args) :], strict=True))
        return self(*arguments[: len(args)], **keywords)  # type: ignore[arg-type]

    def _prepare(
        self, arguments: Sequence[Any], keywords: tuple[str, ...], may_share: bool = True
    ) -> tuple[Program, list[Any]]:
        """The program for a call, and its inputs."""
        ours = [x if type(x) is Array else imported(x) for x in arguments]
        key = keywords, native.key_of(ours)
        for program in self._served.get(key, ()):
            if program.fits(arguments):
                if program.positions is not None:
                    values = [ours[at] for at in program.positions]
                    break
                if (found := self._inputs(program, ours)) is not None:
                    values = found
                    break
        else:
            program = self._find(arguments, ours, keywords) or self._compile(arguments, keywords)
            values = program.signature.inputs(ours)
            if len(self._served) >= _MOST_KEYS:
                self._served.clear()
            if not program.block.has_captures:
                self._served.setdefault(key, []).insert(0, program)
        if program.written and may_share:
            return self._with_sharing(program, arguments, values)
        return program, values

    @staticmethod
    def _inputs(program: Program, ours: list[Any]) -> list[Any] | None:
        """The program's inputs, if they are of its kinds."""
        values = []
        for path, kind in zip(program.signature.paths, program.kinds, strict=True):
            try:
                values.append(imported(path.read(ours)))
            except (AttributeError, LookupError, TypeError, ValueError):
                return None
            own = kind_of(values[-1])
            if own != kind and (not own or own[:2] != kind[:2] or joined([kind, own]) != kind):
                return None
        return values

    def _find(self, arguments: Any, ours: list[Any], keywords: tuple[str, ...]) -> Program | None:
        for program in self._programs:
            is_alike = (program.signature.keywords, program.count) == (keywords, len(arguments))
            if is_alike and program.fits(arguments) and self._inputs(program, ours) is not None:
                return program
        return None

    def _kind(self, path: Path, value: Any, may_widen: bool) -> Kind | None:
        """The kind of the input for a value, or `None` if the program is only for that value."""
        kind = kind_of(value)
        if kind is None:
            return None
        is_traced = kind.is_array or native.is_traced(value)
        if not is_traced and kind.dtype.kind in "fc" and isinstance(path.key, int):
            return kind
        seen = self._seen.setdefault(path, set())
        seen.add(kind if is_traced else repr(value))
        varies = len(seen) > (_MOST_VALUES if self._compilations < _MANY_PROGRAMS else 1)
        if not (varies and may_widen):
            return kind if is_traced else None
        alike = [own for own in seen if isinstance(own, Kind) and len(own.shape) == len(kind.shape)]
        lengths = zip(kind.shape, *(own.shape for own in alike), strict=True)
        # A length of one broadcasts, which is quicker if it is known.
        return kind._replace(
            shape=tuple(n if n == 1 or {*all} <= {n} else None for n, *all in lengths)
        )

    def _compile(self, arguments: Sequence[Any], keywords: tuple[str, ...]) -> Program:
        def compiled(may_widen: bool) -> Program:
            def kind(path: Path, value: Any) -> Kind | None:
                own = self._kind(path, value, may_widen)
                return own or (kind_of(value) if path in signature.assigned else None)

            signature = Signature(self.py_func, keywords, kind)
            paths = map(argument, range(len(arguments)))
            signature.paths = [path for path in paths if kind(path, imported(path.read(arguments)))]
            return Program(signature, arguments)

        try:
            program = compiled(True)
        except TraceError:
            # It may need to know what has been varying.
            if not self._programs:
                raise
            program = compiled(False)
        self._compilations += 1
        if self._compilations == _MOST_PROGRAMS:
            warnings.warn(
                f"script: `{self.py_func.__name__}` has been compiled {_MOST_PROGRAMS} times; "
                "pass what changes between calls as arrays or numbers",
                RuntimeWarning,
                stacklevel=4,
            )
        if not program.block.has_captures:
            self._programs.insert(0, program)
        if len(self._programs) > _MOST_PROGRAMS:
            self._programs.pop()
            self._served.clear()
        return program

    def _with_sharing(
        self, program: Program, arguments: Sequence[Any], values: list[Any]
    ) -> tuple[Program, list[Any]]:
        """A program that takes each set of inputs that share written memory as views of one."""
        pairs = native.overlap(values, program.written)
        if not pairs:
            return program, values
        shared, places = [], []
        for numbers in sets_that_share(pairs):
            members = [values[at] for at in numbers]
            if native.is_traced(members[0]):
                whole, place = native.root_of(members[0]), object()
                view = functools.partial(_same_view, members)
            else:
                whole, place = native.cover(members)
                view = functools.partial(_placed_view, place)
            shared.append((numbers, whole, view))
            places.append((numbers, native.describe(whole), repr(place)))
        key = program, tuple(places)
        own = self._sharing.get(key) or Program(program.signature, arguments, shared)
        if len(self._sharing) >= _MOST_PROGRAMS:
            self._sharing.clear()
        if not any(native.is_traced(whole) for _, whole, _ in shared):
            self._sharing[key] = own
        return own, [*values, *(whole for _, whole, _ in shared)]


def _same_view(members: list[Array], at: int, whole: Array) -> Array:
    return native.same_view(members[at], whole)


def _placed_view(places: list[Any], at: int, whole: Array) -> Array:
    return native.strided_view(whole, places[at])


def script(function: Callable[_P, _R], /) -> Script[_P, _R]:
    """`function`, compiled with its loops and branches, and with the meaning that it has in Python.

    It may write to its arguments, which may be NumPy's arrays, and call plain helper functions.
    It has derivatives. What cannot be compiled is a `TraceError` that names the line.
    """
    return Script(function)
