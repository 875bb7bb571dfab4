"""Calls that a program makes when it runs, on real arrays."""

import functools
from collections.abc import Callable
from typing import Any

from polyad import _native as pa
from polyad._native import Array
from polyad._native import _script as native
from polyad._script.kinds import NUMBER, Kind, kind_of
from polyad._script.outside import imported
from polyad._script.values import Output, filled, leaves, mapped


class Call:
    """`function(*args, **kwargs)`, where those hold traced values."""

    def __init__(self, function: Callable[..., Any], args: Any, kwargs: dict[str, Any]) -> None:
        self._values: list[Any] = []
        self._kinds: list[Kind] = []
        self._function, self._template = function, mapped(self._input, (args, kwargs))
        # Whether each value is an argument of its own, given by position.
        self._is_flat = sum(type(x) is Output for x in self._template[0]) == len(self._values)
        self._result: Any = None
        # Whether the function gave a view of an argument.
        self.gives_view = False

    def _input(self, leaf: Any) -> Any:
        kind = kind_of(leaf)
        if kind is None or not (kind.is_array or native.is_traced(leaf)):
            return leaf
        self._values.append(leaf)
        self._kinds.append(kind)
        return Output(len(self._values) - 1, kind)

    def _run(self, values: list[Any]) -> list[Any]:
        arrays = [x for x in values if type(x) is Array and not native.is_traced(x)]
        for array in arrays:
            array.setflags(False)
        if self._is_flat:
            args, kwargs = self._template
            args = [values[x.number] if type(x) is Output else x for x in args]
        else:
            args, kwargs = filled(self._template, values)
        result, outputs = self._function(*args, **kwargs), list[Any]()
        if self._result is not None and isinstance(result, Array | pa.Scalar | float):
            return [result]

        def output(leaf: Any) -> Any:
            kind = kind_of(leaf := imported(leaf))
            if kind is None:
                return leaf
            outputs.append(leaf)
            return Output(len(outputs) - 1, kind)

        template = mapped(output, result)
        if self._result is None:
            self._result = [template]
            results = [y for y in outputs if isinstance(y, Array)]
            self.gives_view = any(pa.may_share_memory(x, y) for x in arrays for y in results)
        return outputs

    def result(self) -> Any:
        values, self._values = self._values, []
        outputs = native.call_eagerly(self._run, values, self._kinds, False)
        for leaf in leaves(self._result):
            if isinstance(leaf, Output) and leaf.kind.form == NUMBER:
                outputs[leaf.number] = native.as_number(outputs[leaf.number], leaf.kind.dtype)
        return filled(self._result[0], outputs)

    def add_for_effect(self) -> None:
        values, self._values = self._values, []
        native.call_eagerly(lambda values: self._run(values)[:0], values, self._kinds, True)


def eagerly(function: Callable[..., Any], /) -> Callable[..., Any]:
    """`function`, to be called on real arrays each time that a compiled function runs.

    So it may read lengths and elements that are not known while `jit` or `script` traces. It is
    first tried on small made-up arrays, to learn the dtype and rank of each result. It must not
    write to its arguments.
    """

    @functools.wraps(function)
    def called(*args: Any, **kwargs: Any) -> Any:
        if not any(map(native.is_traced, leaves((args, kwargs)))):
            return function(*args, **kwargs)
        return Call(function, args, kwargs).result()

    return called
