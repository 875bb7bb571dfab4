"""NumPy's general iterator, without its buffering."""

import math
from collections.abc import Sequence
from typing import Any, Self

from polyad import _native as native
from polyad._iteration import unravel
from polyad._native import Array

# An empty array is always allowed, and there are no references to allow.
_FLAGS = {"multi_index", "c_index", "f_index", "zerosize_ok", "refs_ok"}
_OPERAND_FLAGS = {"readonly", "readwrite", "writeonly", "allocate"}


def _check(given: Sequence[str], known: set[str]) -> None:
    if unknown := sorted(set(given) - known):
        raise ValueError(f"nditer: polyad has no flags {unknown}; use some of {sorted(known)}")


class nditer:
    """Runs through arrays that broadcast together, giving a 0-d view of each element.

    The `flags` may ask for `multi_index`, and for `c_index` or `f_index` as `index`. The views of
    an operand take writes if its `op_flags` hold `readwrite` or `writeonly`. An operand that is
    `None` becomes a new array for results.
    """

    def __init__(
        self,
        op: Any,
        flags: Sequence[str] | None = None,
        op_flags: Sequence[Any] | None = None,
        *,
        order: str = "K",
    ) -> None:
        given = op if isinstance(op, list | tuple) else [op]
        inputs = [native.asarray(x) for x in given if x is not None]
        self.shape = native.broadcast_shapes(*(x.shape for x in inputs))
        dtype, rest = native.result_type(*inputs), iter(inputs)
        self.operands = tuple(
            native.zeros(self.shape, dtype) if x is None else next(rest) for x in given
        )
        self.nop, self.ndim = len(self.operands), len(self.shape)
        self.itersize, self._flags = math.prod(self.shape), flags or ()
        _check(self._flags, _FLAGS)
        if not op_flags or isinstance(op_flags[0], str):
            op_flags = [op_flags or (["writeonly"] if x is None else ()) for x in given]
        self._views = [self._view(*pair) for pair in zip(self.operands, op_flags, strict=True)]
        self._axes, self._backwards = self._route(order)
        self._lengths = tuple(self.shape[axis] for axis in self._axes)
        self.reset()

    def _view(self, x: Array, flags: Sequence[str]) -> Array:
        _check(flags, _OPERAND_FLAGS)
        if set(flags) <= {"readonly"}:
            return native.broadcast_to(x, self.shape)
        if x.shape != self.shape or not x.flags.writeable:
            raise ValueError("nditer: an operand to be written is read-only, or is broadcast")
        return x

    def _route(self, order: str) -> tuple[list[int], set[int]]:
        """The axes from the slowest to the fastest, and those that are crossed backwards."""
        axes, views = list(range(self.ndim)), self._views
        if order not in ("C", "F", "A", "K"):
            raise ValueError(f"nditer: there is no order {order!r}; use C, F, A or K")
        if order != "K":
            is_fortran = order == "F" or (order == "A" and all(x.flags.fortran for x in views))
            return axes[::-1] if is_fortran else axes, set()
        strides = [[x.strides[axis] for x in views] for axis in axes]
        backwards = {axis for axis in axes if min(strides[axis]) < 0 and max(strides[axis]) <= 0}
        moving = [x for x in views if all(x.strides)]
        routes = {tuple(sorted(axes, key=lambda axis: -abs(x.strides[axis]))) for x in moving}
        # Operands that disagree about the order in memory are crossed in C order.
        return list(routes.pop()) if len(routes) == 1 else axes, backwards

    def _place(self) -> tuple[int, ...]:
        if self.finished:
            raise ValueError("nditer: the iterator is past the end; call `reset`")
        index = [0] * self.ndim
        for axis, entry in zip(self._axes, unravel(self.iterindex, self._lengths), strict=True):
            index[axis] = self.shape[axis] - 1 - entry if axis in self._backwards else entry
        return tuple(index)

    @property
    def finished(self) -> bool:
        """Whether every element has been passed."""
        return self.iterindex >= self.itersize

    @property
    def multi_index(self) -> tuple[int, ...]:
        """The index of the present element."""
        if "multi_index" not in self._flags:
            raise ValueError("nditer: the index is not tracked; pass the flag `multi_index`")
        return self._place()

    @property
    def index(self) -> int:
        """The flat position of the present element, in C or Fortran order."""
        if not {"c_index", "f_index"}.intersection(self._flags):
            raise ValueError("nditer: the position is not tracked; pass `c_index` or `f_index`")
        order: Any = "F" if "f_index" in self._flags else "C"
        return int(native.ravel_multi_index(self._place(), self.shape, order=order))

    @property
    def value(self) -> Any:
        """The present element of the only operand, or a tuple with that of each."""
        return self[0] if self.nop == 1 else tuple(self[i] for i in range(self.nop))

    def iternext(self) -> bool:
        """Moves on, and tells whether there is an element there."""
        self.iterindex += not self.finished
        return not self.finished

    def reset(self) -> None:
        """Goes back to the first element."""
        self.iterindex, self._has_started = 0, False

    def close(self) -> None:
        """Ends the iteration. Writes are never buffered, so all have been made."""
        self.iterindex = self.itersize

    def __len__(self) -> int:
        return self.nop

    def __getitem__(self, operand: int) -> Array:
        key: Any = (*self._place(), ...)
        return self._views[operand][key]

    def __setitem__(self, operand: int, value: Any) -> None:
        self._views[operand][self._place()] = value

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if self._has_started:
            self.iternext()
        if self.finished:
            raise StopIteration
        self._has_started = True
        return self.value

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
