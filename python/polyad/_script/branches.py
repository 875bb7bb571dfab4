"""Two ways on from a traced condition, as one branch of the program."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from polyad._native import Array
from polyad._native import _script as native
from polyad._script.kinds import Kind
from polyad._script.tracing import FLOW, RESULT, RETURNS, DeadEnd, Outputs, Tracing
from polyad._script.values import IGNORED, UNBOUND, Merger, Output, filled

_VALUE = "<value>"


class _Arm:
    """One way, traced as a block."""

    def __init__(self, tracing: Tracing, roots: list[Array], run: Callable[[], Any]) -> None:
        before, contents = tracing.state(), [native.contents(root) for root in roots]
        versions = [tracing.doubts.version(root) for root in roots]
        outputs, depth = Outputs(tracing, [*tracing.known_values()]), len(tracing.frames)
        # The state at its end, unless it always fails; and the new contents of some roots.
        self.state: dict[Any, Any] | None = None
        self.written: dict[int, Output] = {}

        def trace(_: list[Any]) -> tuple[list[Any], list[Kind]]:
            for root, values in zip(roots, contents, strict=True):
                native.restore(root, values)
            with suppress(DeadEnd):
                value = run()
                self.state = outputs.of(tracing.state() | {_VALUE: value})
            for at, root in enumerate(roots):
                if tracing.doubts.version(root) != versions[at]:
                    self.written[at] = outputs.add(native.contents(root))
            return outputs.values, outputs.kinds

        containers, tracing.containers = tracing.containers, []
        self.block = native.Block(trace, [], False)
        del tracing.frames[depth:]
        tracing.containers = containers
        tracing.set_state(before)
        for root, values in zip(roots, contents, strict=True):
            native.restore(root, values)

    def value_of(self, name: Any) -> Any:
        if self.state is None:
            return IGNORED
        flow = self.state[FLOW]
        is_local = isinstance(name, str) and not name.startswith((FLOW, RESULT, _VALUE, "<tag"))
        if is_local and isinstance(flow, int) and flow == RETURNS:
            return IGNORED
        return self.state.get(name, UNBOUND)


def fork(tracing: Tracing, condition: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> Any:
    """Runs `yes` or `no`, as a boolean says that may be traced, and gives what that returns."""
    if not native.is_traced(condition):
        return yes() if condition else no()
    roots, site = tracing.roots(), tracing.site
    arms, merger = [_Arm(tracing, roots, run) for run in (yes, no)], Merger()
    names = dict.fromkeys(name for arm in arms for name in arm.state or ())
    state = {name: merger.merged([arm.value_of(name) for arm in arms]) for name in names}
    written = sorted({at for arm in arms for at in arm.written})
    contents = [native.contents(root) for root in roots]

    def replay(path: int) -> list[Any]:
        outputs = arms[path].block.replay([])
        for at, output in arms[path].written.items():
            native.restore(roots[at], outputs[output.number])
        results = [*(roots[at] for at in written), *merger.sources(path, outputs)]
        results = [native.contents(x) if isinstance(x, Array) else x for x in results]
        for root, values in zip(roots, contents, strict=True):
            native.restore(root, values)
        return results

    tracing.move_to(site)
    kinds = [native.describe(roots[at]) for at in written] + [slot.kind for slot in merger.slots]
    results = native.branch(condition, [partial(replay, path) for path in (0, 1)], kinds)
    for at, values in zip(written, results, strict=False):
        native.restore(roots[at], values)
    if not names:
        raise DeadEnd
    values = results[len(written) :]
    tracing.doubts.relate(merger.slots, values, roots)
    state = filled(state, values)
    value = state.pop(_VALUE)
    tracing.set_state(state)
    return value
