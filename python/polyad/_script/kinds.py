"""The types of the values that a program can hold."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from polyad import _native as pa
from polyad._native import _script as native

# The forms of a value. `STRIDED` is an array whose strides may not fall from first to last.
NUMBER, SCALAR, ARRAY, STRIDED = range(4)

INT, FLOAT, BOOL = np.dtype(np.int64), np.dtype(np.float64), np.dtype(np.bool)


class Kind(NamedTuple):
    """A length of `None` is known only when the program runs."""

    form: int
    dtype: np.dtype[Any]
    shape: tuple[int | None, ...]

    @property
    def is_array(self) -> bool:
        return self.form >= ARRAY

    def zero(self) -> Any:
        """A value of this kind, for a path on which nothing reads it."""
        if self.form == NUMBER:
            return self.dtype.type().item()
        zero = pa.zeros((), self.dtype)
        return pa.broadcast_to(zero, [n or 0 for n in self.shape]) if self.is_array else zero[()]

    def __str__(self) -> str:
        if self.form == NUMBER:
            return f"a Python {type(self.zero()).__name__}"
        lengths = ", ".join("?" if length is None else str(length) for length in self.shape)
        return f"{self.dtype}[{lengths}]" if self.is_array else str(self.dtype)


def kind_of(value: object) -> Kind | None:
    """`None` unless it is a number, or one of polyad's scalars or arrays."""
    described = native.describe(value)
    if described is None or (isinstance(value, int) and not -(2**63) <= value < 2**63):
        return None
    return Kind(*described)


def is_number(value: object) -> bool:
    """Whether it is one of Python's numbers, or stands for one."""
    described = native.describe(value)
    return described is not None and described[0] == NUMBER


def joined(kinds: list[Kind], numbers: Iterable[object] = ()) -> Kind | None:
    """The kind that can hold any of these, if they have one rank. It holds the known `numbers`."""
    if len({len(kind.shape) for kind in kinds}) > 1:
        return None
    if all(kind == kinds[0] for kind in kinds):
        return kinds[0]
    dtype = np.result_type(*(k.zero() if k.form == NUMBER else k.dtype for k in kinds))
    if dtype.kind in "iu":
        least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
        if any(isinstance(n, int) and not least <= n <= greatest for n in numbers):
            dtype = INT
    lengths = zip(*(kind.shape for kind in kinds), strict=True)
    shape = tuple(own[0] if len(set(own)) == 1 else None for own in lengths)
    return Kind(max(kind.form for kind in kinds), dtype, shape)


def truth(value: Any) -> Any:
    """`bool(value)`, which is a traced boolean if the value is traced."""
    if not native.is_traced(value):
        return bool(value)
    kind = Kind(*native.describe(value))
    if any(length not in (1, None) for length in kind.shape):
        raise ValueError(f"the truth of {kind} is ambiguous; use `any` or `all`")
    return value if kind == (NUMBER, BOOL, ()) else native.as_number(value, BOOL)


def negation(condition: Any) -> Any:
    """`not condition`, for what `truth` gave."""
    return truth(pa.logical_not(condition)) if native.is_traced(condition) else not condition


def chosen(condition: Any, yes: Any, no: Any) -> Any:
    """One of two single numbers, which have both been computed."""
    if not native.is_traced(condition):
        return yes if condition else no
    kind = joined([Kind(*native.describe(value)) for value in (yes, no)], (yes, no))
    if kind is None or kind.shape:
        raise ValueError("cannot compare arrays as a whole; use `maximum` or `minimum`")
    picked = pa.where(condition, pa.asarray(yes, kind.dtype), pa.asarray(no, kind.dtype))[()]
    return native.as_number(picked, kind.dtype) if kind.form == NUMBER else picked
