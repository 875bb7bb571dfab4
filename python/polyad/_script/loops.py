"""A loop of the user's as one loop of the program."""

import ast
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.doubts import refusal
from polyad._script.kinds import BOOL, NUMBER, Kind, kind_of
from polyad._script.source import effects_of
from polyad._script.tracing import DeadEnd, Outputs, Tracing
from polyad._script.values import (
    IGNORED,
    UNBOUND,
    Absent,
    Lapsed,
    Merger,
    Output,
    Unusable,
    filled,
    leaves,
    mapped,
    outline,
)

# Each pass widens a type, so this many are enough unless a structure keeps growing.
_MOST_PASSES = 16


def _abstract(value: Any) -> Any:
    """`value` with only the kind of each leaf that has one."""

    def one(leaf: Any) -> Any:
        kind = leaf.kind if isinstance(leaf, Output) else kind_of(leaf)
        return Output(0, kind) if kind else leaf

    return mapped(one, value)


class Loop:
    """The carried variables take slots, whose kinds widen until the body keeps to them."""

    def __init__(self, tracing: Tracing, node: ast.For | ast.While, hidden: set[str]) -> None:
        self.tracing, self.node, self.site = tracing, node, tracing.site
        self.before, self.roots = tracing.state(), tracing.roots()
        self.contents = [native.contents(root) for root in self.roots]
        self.known = [*tracing.known_values()]
        effects, self.entry = effects_of(node), {}
        for name in [*sorted(effects.assigned | hidden), *tracing.outside.fields]:
            value = self.before.get(name, UNBOUND)
            if value is UNBOUND and (node, name) not in tracing.hints.carried:
                self.before[name] = Lapsed(node, name)
            elif (
                not isinstance(value, Array)
                or name in effects.rebound | hidden
                or type(name) is not str
            ):
                self.entry[name] = value

    def run(self, test: Callable[[], Any], body: Callable[[], None]) -> None:
        """Adds the loop, and sets the variables to what they are after it."""
        tracing, key = self.tracing, (self.node, outline(self.entry))
        ends = tracing.hints.ends.get(key, [_abstract(self.entry)])
        self._merge(ends)
        for _ in range(_MOST_PASSES):
            traced_for, end = outline(self.template), self._trace(body)
            self._merge([*ends, end])
            if outline(self.template) == traced_for:
                break
            ends = [*ends, _abstract(end)]
        else:
            raise TraceError("a variable of this loop keeps changing its structure; use an array")
        lasting = Output | Absent | Lapsed | Unusable | None
        if all(isinstance(leaf, lasting) for leaf in leaves(ends)):
            tracing.hints.ends[key] = ends
        self._check_doubts()
        self._add(self._trace_test(test))

    def _merge(self, ends: list[dict[Any, Any]]) -> None:
        self.merger = Merger()
        paths = [self.entry, *ends]
        self.template = {n: self.merger.merged([path[n] for path in paths]) for n in self.entry}

    def _block(self, run: Callable[[Outputs], None]) -> Any:
        """Traces `run` on new values for the roots and the slots."""
        tracing, count = self.tracing, len(self.roots)
        depth, containers = len(tracing.frames), tracing.containers

        def trace(inputs: list[Any]) -> tuple[list[Any], list[Kind]]:
            self._enter(inputs[:count], inputs[count:])
            outputs, tracing.containers = Outputs(tracing, self.known), []
            run(outputs)
            return outputs.values, outputs.kinds

        kinds = [*map(native.describe, self.contents), *(slot.kind for slot in self.merger.slots)]
        block = native.Block(trace, kinds, False)
        del tracing.frames[depth:]
        tracing.containers = containers
        self._restore(self.contents)
        return block

    def _restore(self, contents: list[Any]) -> None:
        for root, values in zip(self.roots, contents, strict=True):
            native.restore(root, values)

    def _enter(self, contents: list[Any], slots: list[Any]) -> None:
        self._restore(contents)
        self.slots = slots
        self.tracing.set_state(self.before | filled(self.template, slots))
        self.tracing.move_to(self.site)

    def _trace(self, body: Callable[[], None]) -> dict[Any, Any]:
        """The carried variables at the end of an iteration."""
        doubts, end = self.tracing.doubts, dict.fromkeys(self.entry, IGNORED)
        versions, self.uses = [*map(doubts.version, self.roots)], doubts.uses.copy()
        self.written: dict[int, Output] = {}

        def run(outputs: Outputs) -> None:
            with suppress(DeadEnd):
                body()
                state = self.tracing.state()
                end.update((name, outputs.of(state.get(name, UNBOUND))) for name in self.entry)
            for at, root in enumerate(self.roots):
                if doubts.version(root) != versions[at]:
                    self.written[at] = outputs.add(native.contents(root))

        self.body = self._block(run)
        return end

    def _trace_test(self, test: Callable[[], Any]) -> Any:
        versions = [*map(self.tracing.doubts.version, self.roots)]

        def run(outputs: Outputs) -> None:
            goes_on = False
            with suppress(DeadEnd):
                goes_on = test()
            outputs.values.append(goes_on)
            outputs.kinds.append(Kind(NUMBER, BOOL, ()))

        block = self._block(run)
        if versions != [*map(self.tracing.doubts.version, self.roots)]:
            raise TraceError("the loop's condition writes to an array; do that in its body")
        return block

    def _check_doubts(self) -> None:
        """Refuses a write in one iteration that the next might have to see in another array."""
        doubts = self.tracing.doubts
        own = [x for x in self.slots if isinstance(x, Array)]
        doubts.relate(self.merger.slots, self.slots, self.roots)
        self.changed = [*(self.roots[at] for at in self.written), *filter(doubts.version, own)]
        stale = [other for root in self.changed for other in doubts.partners(root)]
        stale += filter(doubts.is_stale, own)
        if any(doubts.uses[id(root)] != self.uses[id(root)] for root in stale):
            self.tracing.move_to(self.site)
            raise refusal()
        for root in stale:
            doubts.make_stale(root)
        self.first_slots = self.slots

    def _add(self, test: Any) -> None:
        written, merger = sorted(self.written), self.merger

        def inputs(state: list[Any]) -> list[Any]:
            contents = dict(enumerate(self.contents)) | dict(zip(written, state, strict=False))
            return [*contents.values(), *state[len(written) :]]

        def step(state: list[Any]) -> list[Any]:
            outputs = self.body.replay(inputs(state))
            contents = [outputs[self.written[at].number] for at in written]
            self._restore(inputs(contents))
            slots = merger.sources(-1, outputs)
            return [*contents, *(native.contents(x) if isinstance(x, Array) else x for x in slots)]

        initial = [*(self.contents[at] for at in written), *merger.sources(0, [])]
        kinds = [*(native.describe(self.contents[at]) for at in written)]
        kinds += [slot.kind for slot in merger.slots]
        self.tracing.move_to(self.site)
        last = native.repeat(lambda state: test.replay(inputs(state))[0], step, initial, kinds)
        self._enter(inputs(last)[: len(self.roots)], last[len(written) :])
        # The arrays after the loop are those at the start of an iteration.
        for slot, first in zip(merger.slots, self.first_slots, strict=True):
            is_stale = slot.kind.is_array and self.tracing.doubts.is_stale(first)
            slot.sources = [Output(0, slot.kind, first, is_stale)]
        self.tracing.doubts.relate(merger.slots, self.slots, self.roots)
