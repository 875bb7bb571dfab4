"""One traced form of a scripted function, and calling it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np

import polyad as pa
from polyad._native import Array, TraceError, _Programs
from polyad._native import _script as native
from polyad._script.doubts import refusal
from polyad._script.interpreter import Interpreter
from polyad._script.kinds import NUMBER, Kind
from polyad._script.outside import Outside, Path, argument, fingerprint, imported
from polyad._script.tracing import DeadEnd, Hints, Outputs, Restart, Tracing
from polyad._script.values import IGNORED, Maybe, Output, leaves, mapped


class Signature:
    """What a program is traced for."""

    def __init__(
        self, function: FunctionType, keywords: tuple[str, ...], kind: Callable[[Path, Any], Any]
    ) -> None:
        """`kind` gives the kind of the input for a value, or `None` to have a guard for it."""
        self.function, self.keywords, self.kind = function, keywords, kind
        self.paths: list[Path] = []
        self.assigned: list[Path] = []
        self.opaque: dict[int, Any] = {}
        self.hints = Hints()

    def inputs(self, arguments: Sequence[Any]) -> list[Any]:
        return [imported(path.read(arguments)) for path in self.paths]


class _Input:
    """In a result, the array that was passed as this input."""

    def __init__(self, number: int) -> None:
        self.number = number


class Program:
    def __init__(self, signature: Signature, arguments: Sequence[Any], shared: Any = ()) -> None:
        """`shared` has for each set of inputs that share memory their numbers, the array that they
        are views of, and a function that takes each view."""
        self.signature, self.count = signature, len(arguments)
        try:
            while not self._attempt(arguments, shared):
                pass
        except Exception as error:
            site = self._tracing.site
            if site and isinstance(error, TraceError):
                text = str(error).removeprefix("script: ")
                error = TraceError(f"script: {site.filename}, line {site.line}: {text}")
            raise site.blame(error) if site else error from None
        finally:
            native.set_site(None)
            del self._tracing

    def _attempt(self, arguments: Sequence[Any], shared: Any) -> bool:
        """Returns false if it must be traced again, with what it has learnt."""
        signature = self.signature
        values = signature.inputs(arguments)
        self.kinds = [signature.kind(*pair) for pair in zip(signature.paths, values, strict=True)]
        self._tracing = Tracing(signature.hints, Outside(arguments, {}, (), signature.kind))

        def trace(inputs: list[Any]) -> tuple[list[Any], list[Kind]]:
            roots = [*inputs]
            for (numbers, _, view), whole in zip(shared, roots[len(values) :], strict=True):
                for at, number in enumerate(numbers):
                    inputs[number] = view(at, whole)
            by_path = dict(zip(signature.paths, inputs, strict=False))
            outside = Outside(arguments, by_path, signature.assigned, signature.kind)
            self._tracing = Tracing(signature.hints, outside)
            return self._trace(arguments, roots, inputs)

        kinds = [*self.kinds, *(native.describe(whole) for _, whole, _ in shared)]
        make, opaque = partial(native.Block, trace, kinds, True), (*signature.opaque.values(),)
        # It checks what `jit` would, for the code that is not interpreted.
        self._watcher, self._is_stale = _Programs(opaque) if opaque else None, False
        try:
            self.block: native.Block = self._watcher.watch(make) if self._watcher else make()
        except (Exception, Restart) as error:
            outside = self._tracing.outside
            if not (isinstance(error, Restart) or outside.missing):
                raise
            is_done = False
        else:
            outside = self._tracing.outside
            is_done = not outside.missing and outside.opaque.keys() <= signature.opaque.keys()
        signature.opaque |= outside.opaque
        signature.assigned += outside.unforeseen
        signature.paths[:] = dict.fromkeys(signature.paths + outside.missing + outside.unforeseen)
        self.guards = [(path.read, *guard) for path, guard in outside.guards.items()]
        # Where its inputs are among the arguments, if they all are there.
        keys = [path.key for path in signature.paths]
        self.positions: Any = keys if all(isinstance(key, int) for key in keys) else None
        self.uses_numpy = outside.uses_numpy
        return is_done

    def _trace(self, arguments: Any, roots: list[Any], inputs: list[Any]) -> tuple[Any, Any]:
        tracing, signature = self._tracing, self.signature
        arrays = {at: root for at, root in enumerate(roots) if isinstance(root, Array)}
        for root in arrays.values():
            native.pin(root)
        given = [tracing.outside.read(argument(at)) for at in range(len(arguments))]
        count, result = len(given) - len(signature.keywords), None
        with suppress(DeadEnd):
            keywords = dict(zip(signature.keywords, given[count:], strict=True))
            result = Interpreter(tracing).call(signature.function, given[:count], keywords)
        if any(map(tracing.doubts.is_stale, arrays.values())):
            tracing.move_to(tracing.last_site)
            raise refusal()
        outputs = Outputs(tracing, [])
        self.written = [at for at, root in arrays.items() if tracing.doubts.version(root)]
        for at in self.written:
            outputs.add(native.contents(roots[at]))
        passed = {id(x): _Input(at) for at, x in enumerate(inputs) if isinstance(x, Array)}
        template = [result, *tracing.outside.fields.values()]
        self.template = outputs.of(mapped(lambda x: passed.get(id(x), x), template))
        for leaf in leaves(self.template):
            if isinstance(leaf, Output):
                leaf.number, leaf.root = leaf.number - len(self.written), None
            elif type(leaf).__module__.startswith("polyad._script") and not (
                isinstance(leaf, _Input) or leaf is IGNORED
            ):
                raise TraceError("it returns a function, a range or a text; return numbers")
        return outputs.values, outputs.kinds

    def fits(self, arguments: Sequence[Any]) -> bool:
        """Whether all that it read from outside, but for its inputs, is as it was."""
        try:
            for read, same, before in self.guards:
                value = read(arguments)
                if value is not same and fingerprint(value) != before:
                    return False
        except (AttributeError, LookupError, TypeError, ValueError):
            return False
        if self._watcher and self._watcher.has_changed():
            self._is_stale = True
        return not self._is_stale

    def call(self, arguments: Sequence[Any], values: list[Any]) -> Any:
        """The function's result, where `values` are the block's inputs."""
        outputs, first = self.block.call(values, self.written), self.template[0]
        if first is None and len(self.template) == 1:
            return None
        types = [*map(type, arguments)]
        gives_numpy = Array not in types and (self.uses_numpy or np.ndarray in types)
        if gives_numpy := gives_numpy and not native.is_tracing():
            outputs = [*map(_as_numpy, outputs)]
        if type(first) is Output and len(self.template) == 1:
            return outputs[first.number]
        paths = self.signature.paths

        def finished(value: Any) -> Any:
            if isinstance(value, Maybe):
                return finished(value.value) if finished(value.is_present) else None
            if isinstance(value, _Input):
                return paths[value.number].read(arguments)
            if isinstance(value, Output):
                return outputs[value.number]
            if isinstance(value, dict):
                return {key: finished(item) for key, item in value.items()}
            if isinstance(value, tuple | list):
                return getattr(type(value), "_make", type(value))(map(finished, value))
            return _as_numpy(value) if gives_numpy else value

        result, *fields = finished(self.template)
        for path, value in zip(self.signature.assigned, fields, strict=False):
            path.write(arguments, value)
        return result


def _as_numpy(value: Any) -> Any:
    if isinstance(value, Array):
        return np.asarray(value)
    if not isinstance(value, pa.Scalar):
        return value
    return value.item() if native.describe(value)[0] == NUMBER else value.dtype.type(value.item())


def sets_that_share(pairs: list[tuple[int, int]]) -> list[tuple[int, ...]]:
    """The numbers that some `pairs` join, directly or through others."""
    sets: list[set[int]] = []
    for pair in pairs:
        joined = {*pair}.union(*(own for own in sets if own & {*pair}))
        sets = [own for own in sets if not own & joined] + [joined]
    return sorted(tuple(sorted(own)) for own in sets)
