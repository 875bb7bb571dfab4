"""`a, b = b, a` of arrays, in a loop or a branch.

The names keep their arrays, which exchange contents instead. A hidden *tag* of each says whose
contents it has, so that each can have its own again when the function returns.
"""

from typing import Any

from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.branches import fork
from polyad._script.kinds import truth
from polyad._script.source import Effects
from polyad._script.tracing import Tracing
from polyad._script.values import leaves, mapped


def _tag(root: Array) -> str:
    return f"<tag {id(root)}>"


def prepare(tracing: Tracing, effects: Effects) -> set[str]:
    """Gives tags to the arrays that a loop or a branch may swap, where they suit that.

    Returns the names of the tags, and those that a swap will rebind.
    """
    frame, rebound = tracing.frame, set[str]()
    for names in effects.swaps:
        arrays = [frame.variables.get(name) for name in names]
        held = [native.root_of(x) for x in leaves(frame.variables) if isinstance(x, Array)]
        is_plain = all(sum(root is x for root in held) == 1 for x in arrays)
        if not is_plain or effects.rebound & {*names} or len({*map(native.describe, arrays)}) > 1:
            rebound.update(names)
            continue
        for root in arrays:
            if isinstance(root, Array) and _tag(root) not in frame.variables:
                frame.variables[_tag(root)] = len(frame.swapped)
                frame.swapped.append(root)
    return rebound | {*map(_tag, frame.swapped)}


def swap(tracing: Tracing, old: list[str], new: list[str]) -> bool:
    """Does the assignment if the arrays have tags. Returns whether it did."""
    variables = tracing.frame.variables
    roots: list[Any] = [variables.get(name) for name in old]
    if not all(isinstance(root, Array) and _tag(root) in variables for root in roots):
        return False
    held = [native.root_of(x) for x in leaves(variables) if isinstance(x, Array)]
    if any(sum(root is x for root in held) > 1 for x in roots):
        raise TraceError("arrays are swapped while another name has a view of one; `del` that name")
    sources = [variables[name] for name in new]
    moved = [(native.contents(source), variables[_tag(source)]) for source in sources]
    for root, (contents, tag) in zip(roots, moved, strict=True):
        native.restore(root, contents)
        variables[_tag(root)] = tag
        tracing.doubts.note_change(root)
    return True


def undo(tracing: Tracing, result: Any) -> Any:
    """Gives each array its own contents again. Returns the function's `result` as it was."""
    frame, copies = tracing.frame, dict[int, Array]()

    def kept(leaf: Any) -> Any:
        if isinstance(leaf, Array) and _tag(native.root_of(leaf)) in frame.variables:
            return copies.setdefault(id(leaf), native.contents(leaf))
        return leaf

    result = mapped(kept, result)
    everywhere = [(frame.variables[_tag(x)], native.contents(x)) for x in frame.swapped]

    def own(number: int, places: list[tuple[Any, Array]]) -> Any:
        (tag, contents), *others = places
        if not others:
            return contents
        return fork(tracing, truth(tag == number), lambda: contents, lambda: own(number, others))

    for number, root in enumerate(frame.swapped):
        alike = [(tag, x) for tag, x in everywhere if native.describe(x) == native.describe(root)]
        native.restore(root, own(number, alike))
        for copy in copies.values():
            tracing.doubts.pair(copy, root)
    return result
