"""What a variable can hold where paths meet, and how those paths' values become one."""

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from polyad._native import _script as native
from polyad._script.kinds import Kind, joined, kind_of


class Absent(enum.Enum):
    # The variable has not been assigned.
    UNBOUND = enum.auto()
    # Nothing can read the value.
    IGNORED = enum.auto()


UNBOUND, IGNORED = Absent.UNBOUND, Absent.IGNORED


@dataclass(eq=False)
class Maybe:
    """A `value` on the paths where `is_present`, and on the others `None` or `UNBOUND`."""

    value: Any
    is_present: Any
    otherwise: Absent | None


@dataclass(frozen=True)
class Unusable:
    """Values that no one variable of a program can hold. Reading it is an error."""

    reason: str


@dataclass(frozen=True)
class Lapsed:
    """A variable that a loop assigns and does not carry, as nothing was known to read it later."""

    loop: object
    name: str


@dataclass(eq=False)
class Output:
    """A value that a block gives, by its number. For an array, `root` is what it is a view of."""

    number: int
    kind: Kind
    root: Any = None
    is_stale: bool = False


@dataclass(eq=False)
class Slot:
    """A value of the program, by its number, that comes from one of its `sources` on each path."""

    number: int
    kind: Kind
    sources: list[Any]


def mapped(function: Callable[[Any], Any], value: Any) -> Any:
    """`value` with `function` applied to its leaves. What that leaves alone stays one object."""
    parts = _parts(value)
    if parts is None:
        return function(value)
    changed = [mapped(function, part) for part in parts]
    is_same = all(new is old for new, old in zip(changed, parts, strict=True))
    return value if is_same else _rebuilt(value, changed)


def leaves(value: Any) -> Iterator[Any]:
    parts = _parts(value)
    if parts is None:
        yield value
    for part in parts or ():
        yield from leaves(part)


def _parts(value: Any) -> list[Any] | None:
    match value:
        case tuple() | list():
            return [*value]
        case dict():
            return [*value.values()]
        case slice():
            return [value.start, value.stop, value.step]
        case Maybe():
            return [value.value, value.is_present]
    return None


def _rebuilt(like: Any, parts: list[Any]) -> Any:
    match like:
        case dict():
            return dict(zip(like, parts, strict=True))
        case slice():
            return slice(*parts)
        case Maybe():
            return Maybe(parts[0], parts[1], like.otherwise)
    return type(like)._make(parts) if hasattr(like, "_make") else type(like)(parts)


def outline(value: Any) -> Any:
    """What is equal for two values that a block treats alike."""
    parts = _parts(value)
    if parts is not None:
        return _nesting(value), *map(outline, parts)
    if isinstance(value, Slot | Output):
        return Slot, value.kind
    return value if isinstance(value, Absent | Unusable | Lapsed) else kind_of(value) or id(value)


def _nesting(value: Any) -> Any:
    parts = _parts(value)
    if parts is None:
        return None
    keys = tuple(value) if isinstance(value, dict) else getattr(value, "otherwise", ())
    return type(value), len(parts), keys


def _described(value: Any) -> str:
    kind = value.kind if isinstance(value, Output) else kind_of(value)
    return str(kind) if kind else f"a {type(value).__name__}"


class Merger:
    """Gives each variable one value for all the paths that meet, with slots for what differs."""

    def __init__(self) -> None:
        self.slots: list[Slot] = []

    def merged(self, values: list[Any]) -> Any:
        """`values` has an entry for each path."""
        given = [value for value in values if value is not IGNORED]
        if not given:
            return IGNORED
        first = given[0]
        is_known = not any(isinstance(leaf, Output) for leaf in leaves(first))
        if is_known and all(_is_same(value, first) for value in given):
            return first
        for value in given:
            if isinstance(value, Unusable | Lapsed):
                return value
        for absent in (UNBOUND, None):
            if any(_may_be(absent, value) for value in given):
                present, flags = zip(*(_split(absent, value) for value in values), strict=True)
                return Maybe(self.merged([*present]), self.merged([*flags]), absent)
        if _nesting(first) and all(_nesting(value) == _nesting(first) for value in given):
            count = len(_parts(first) or ())
            columns = zip(*(_parts(value) or [IGNORED] * count for value in values), strict=True)
            parts = [self.merged([*column]) for column in columns]
            return next((p for p in parts if isinstance(p, Unusable)), _rebuilt(first, parts))
        kinds = [value.kind if isinstance(value, Output) else kind_of(value) for value in given]
        kind = joined([kind for kind in kinds if kind], given) if all(kinds) else None
        if kind is None:
            first, *others = dict.fromkeys(map(_described, given))
            return Unusable(f"{first} on one path and {[*others, 'another'][0]} on another")
        self.slots.append(Slot(len(self.slots), kind, values))
        return self.slots[-1]

    def sources(self, path: int, outputs: list[Any]) -> list[Any]:
        """The value of each slot on one `path`, whose block gave these `outputs`."""
        own = ((slot.sources[path], slot.kind) for slot in self.slots)
        return [
            kind.zero() if x is IGNORED else outputs[x.number] if isinstance(x, Output) else x
            for x, kind in own
        ]


def filled(template: Any, values: list[Any]) -> Any:
    """`template` with each slot or output replaced by its value."""
    return mapped(lambda x: values[x.number] if isinstance(x, Slot | Output) else x, template)


def _is_same(a: Any, b: Any) -> bool:
    if a is b:
        return True
    is_plain = isinstance(a, int | float | complex | str | range) and type(a) is type(b)
    return is_plain and not native.is_traced(a) and repr(a) == repr(b)


def _may_be(absent: Absent | None, value: Any) -> bool:
    return value is absent or (isinstance(value, Maybe) and value.otherwise is absent)


def _split(absent: Absent | None, value: Any) -> tuple[Any, Any]:
    if isinstance(value, Maybe) and value.otherwise is absent:
        return value.value, value.is_present
    return (IGNORED, False) if value is absent else (value, IGNORED if value is IGNORED else True)
