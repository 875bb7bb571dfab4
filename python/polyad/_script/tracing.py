"""The state of one attempt to trace a scripted function."""

import ast
import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.doubts import Doubts
from polyad._script.kinds import Kind, kind_of
from polyad._script.outside import Outside
from polyad._script.source import Site
from polyad._script.values import Output, leaves, mapped

# The hidden variables of a function: how it goes on after a statement, and what it returns.
FLOW, RESULT = "<flow>", "<result>"
GOES_ON, CONTINUES, BREAKS, RETURNS = range(4)


class Restart(BaseException):
    """Tracing must start again, with what it has added to the hints."""


class DeadEnd(BaseException):
    """The program fails before it gets any further on this path."""


@dataclass
class Hints:
    """What earlier attempts have learnt."""

    # The loops, each with a variable that it must carry although that is unbound before it.
    carried: set[tuple[object, str]] = field(default_factory=set)
    # The loops that could not be compiled, each with the error and its site.
    unrolled: dict[ast.stmt, tuple[TraceError, Site | None]] = field(default_factory=dict)
    # For a loop and the outline of its first state, the kinds that its iterations gave.
    ends: dict[object, list[Any]] = field(default_factory=dict)


@dataclass(eq=False)
class Frame:
    """One call of a function."""

    filename: str
    name: str
    caller: Site | None
    locals: set[str]
    # The value of a name that is not local.
    look_up: Callable[[str], Any]
    variables: dict[str, Any]
    # The number of loops around the present statement.
    loops: int = 0
    # The arrays that have exchanged contents. A hidden variable says whose contents each has.
    swapped: list[Array] = field(default_factory=list)


class Tracing:
    def __init__(self, hints: Hints, outside: Outside) -> None:
        self.hints, self.outside, self.doubts = hints, outside, Doubts()
        self.frames: list[Frame] = []
        self.site: Site | None = None
        self.last_site: Site | None = None
        # Values that no variable need name, but that may hold arrays.
        self.held: list[Any] = []
        # The lists and dicts that the innermost block has made, and so may change.
        self.containers: list[Any] = []
        self.unrolled = 0

    @property
    def frame(self) -> Frame:
        return self.frames[-1]

    def move_to(self, site: Site | None) -> None:
        self.site, self.last_site = site, site or self.last_site
        native.set_site(site)

    def at(self, node: ast.stmt | ast.expr) -> None:
        frame, site = self.frame, self.site
        if site is None or site.line != node.lineno or site.caller is not frame.caller:
            self.move_to(Site(frame.filename, frame.name, node.lineno, frame.caller))

    def require(self, condition: Any, exception: BaseException) -> None:
        """Makes the program raise `exception` here unless `condition` is true."""
        if not native.is_traced(condition):
            return None if condition else self.fail(exception)
        self._check(condition, exception)

    def fail(self, exception: BaseException) -> NoReturn:
        self._check(False, exception)
        raise DeadEnd

    def _check(self, condition: Any, exception: BaseException) -> None:
        assert self.site is not None
        native.set_site(self.site._replace(exception=copy.copy(exception)))
        native.check(condition, "", [])
        native.set_site(self.site)

    def made(self, container: Any) -> Any:
        self.containers.append(container)
        return container

    def check_may_change(self, container: Any) -> None:
        if not any(own is container for own in self.containers):
            raise TraceError(
                f"a {type(container).__name__} is changed, but it comes from outside this "
                "function, loop or branch; write to an array that is large enough"
            )

    def known_values(self) -> Iterator[Any]:
        """The leaves of all that the function can still reach."""
        yield from leaves([self.held, self.outside.traced, self.outside.fields])
        for frame in self.frames:
            yield from leaves([frame.variables, frame.swapped])

    def roots(self) -> list[Array]:
        """The arrays that own the memory of all that a statement could write to."""
        arrays = (native.root_of(x) for x in self.known_values() if isinstance(x, Array))
        return [*{id(root): root for root in arrays if native.is_traced(root)}.values()]

    def state(self) -> dict[Any, Any]:
        """What a statement of the present function can assign."""
        return self.frame.variables | self.outside.fields

    def set_state(self, state: dict[Any, Any]) -> None:
        fields = self.outside.fields
        fields.update((path, state[path]) for path in [*fields] if path in state)
        self.frame.variables = {name: x for name, x in state.items() if isinstance(name, str)}


class Outputs:
    """What a block gives: the traced values in it that are not `known` outside it."""

    def __init__(self, tracing: Tracing, known: list[Any]) -> None:
        self._doubts, self._known = tracing.doubts, known
        self._seen: dict[int, Any] = {id(value): value for value in known}
        self.values: list[Any] = []
        self.kinds: list[Kind] = []

    def add(self, value: Any) -> Output:
        kind = kind_of(value)
        assert kind is not None
        output = Output(len(self.values), kind)
        if isinstance(value, Array):
            output.root = native.root_of(value)
            output.is_stale = self._doubts.is_stale(output.root)
        self.values.append(value)
        self.kinds.append(kind)
        return output

    def of(self, value: Any) -> Any:
        """`value`, with an output in place of each such leaf."""

        def one(leaf: Any) -> Any:
            if id(leaf) not in self._seen and native.is_traced(leaf):
                self._seen[id(leaf)] = self.add(leaf)
            return self._seen.get(id(leaf), leaf)

        return mapped(one, value)
