"""Arrays that share memory on some paths and not on others.

Where paths meet, a variable that may name either of two arrays gets a new array with the values
of the one that it names. That is exact until one of the two is written and the other is then used,
which is refused.
"""

from collections import Counter
from itertools import combinations
from typing import Any

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.values import Output, Slot


def refusal() -> TraceError:
    return TraceError(
        "an array is used after a write to another, which is the same array on some paths only; "
        "assign with `x[...] = y` or `x = y.copy()`, or exchange arrays with `a, b = b, a`"
    )


class Doubts:
    """All the arrays here own their memory, and are known by their identity."""

    def __init__(self) -> None:
        # For each array, those that it may be, with their versions when that began.
        self._partners: dict[int, dict[int, int]] = {}
        self._arrays: dict[int, Array] = {}
        self._changes: Counter[int] = Counter()
        self.uses: Counter[int] = Counter()

    def version(self, root: Array) -> int:
        """A number that rises with each change to its contents."""
        return native.write_count(root) + self._changes[id(root)]

    def note_change(self, root: Array) -> None:
        """For a change that is not a write."""
        self._arrays[id(root)] = root
        self._changes[id(root)] += 1

    def partners(self, root: Array) -> list[Array]:
        return [self._arrays[other] for other in self._partners.get(id(root), ())]

    def is_stale(self, root: Array) -> bool:
        partners = self._partners.get(id(root), {}).items()
        return any(self.version(self._arrays[other]) != version for other, version in partners)

    def make_stale(self, root: Array) -> None:
        self._arrays[id(root)] = root
        self._partners.setdefault(id(root), {})[id(root)] = -1

    def use(self, array: Array) -> None:
        root = native.root_of(array)
        self.uses[id(root)] += 1
        if self.is_stale(root):
            raise refusal()

    def pair(self, a: Array, b: Array) -> bool:
        """Notes that the two may be one array. Returns whether that is news."""
        if a is b or id(b) in self._partners.get(id(a), ()):
            return False
        for own, other in ((a, b), (b, a)):
            self._arrays[id(own)] = own
            self._partners.setdefault(id(own), {})[id(other)] = self.version(other)
        return True

    def relate(self, slots: list[Slot], values: list[Any], outer: list[Array]) -> None:
        """Pairs the `values` of some slots with each other, and with the `outer` arrays."""
        paths: dict[int, list[tuple[Array, Array]]] = {}
        for slot, value in zip(slots, values, strict=True):
            for path, source in enumerate(slot.sources if slot.kind.is_array else ()):
                if isinstance(source, Array):
                    root = native.root_of(source)
                    source = Output(0, slot.kind, root, self.is_stale(root))
                if isinstance(source, Output) and source.root is not None:
                    paths.setdefault(path, []).append((value, source.root))
                    if source.is_stale:
                        self.make_stale(value)
        is_growing = bool(paths)
        while is_growing:
            is_growing = False
            for own in paths.values():
                for (a, of_a), (b, of_b) in combinations([*own, *zip(outer, outer)], 2):  # noqa: B905
                    if of_a is of_b or id(of_b) in self._partners.get(id(of_a), ()):
                        is_growing |= self.pair(a, b)
