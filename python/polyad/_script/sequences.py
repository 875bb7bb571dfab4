"""What a `for` runs over."""

import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from polyad import _native as pa
from polyad._native import Array, TraceError
from polyad._native import _script as native
from polyad._script.kinds import INT, chosen, is_number, joined, kind_of, truth

# Python's own sequences and short loops are unrolled, up to so many iterations.
LONGEST_UNROLLED = 256


def integer(value: Any) -> Any:
    """`operator.index(value)`, which may be traced."""
    kind = kind_of(value)
    if native.is_traced(value) and kind and kind.dtype.kind in "biu" and not kind.shape:
        return native.as_number(value, INT)
    if native.is_traced(value):
        raise TypeError(f"{kind} cannot be interpreted as an integer")
    return operator.index(value)


def least(a: Any, b: Any) -> Any:
    return chosen(truth(b < a), b, a)


def greatest(a: Any, b: Any) -> Any:
    return chosen(truth(b > a), b, a)


@dataclass(eq=False)
class Items:
    """An item for each position of a range whose ends may be traced, and whose step is known."""

    start: Any
    stop: Any
    step: int
    at: Callable[[Any], Any]
    # The arrays that the items come from.
    arrays: tuple[Any, ...] = ()
    # Whether `at` needs to know the position.
    must_unroll: bool = False

    @property
    def known_length(self) -> int | None:
        is_known = not native.is_traced(self.start) and not native.is_traced(self.stop)
        return len(range(self.start, self.stop, self.step)) if is_known else None

    def length(self) -> Any:
        if self.known_length is not None:
            return self.known_length
        distance = self.stop - self.start if self.step > 0 else self.start - self.stop
        return greatest((distance + (abs(self.step) - 1)) // abs(self.step), 0)

    def nth(self, count: Any) -> Any:
        return self.at(self.start + count * self.step)

    def __iter__(self) -> Iterator[Any]:
        if self.known_length is None or self.known_length > LONGEST_UNROLLED:
            raise TraceError("this sequence is long, or its length is traced; loop with `for`")
        return map(self.at, range(self.start, self.stop, self.step))


def item_of(values: Any, position: Any) -> Any:
    """`values[position]`, for one of Python's sequences."""
    if not native.is_traced(position):
        return values[position]
    if isinstance(values, range):
        values = [*values]
    kinds = [kind for kind in map(kind_of, values) if kind and not kind.shape]
    kind = joined(kinds, values) if kinds and len(kinds) == len(values) else None
    if kind is None:
        raise TraceError(
            f"a {type(values).__name__} of other things than numbers is indexed by a traced "
            "integer; stack its items into one array"
        )
    item = pa.asarray(values, kind.dtype)[integer(position)]
    return native.as_number(item, kind.dtype) if all(map(is_number, values)) else item


def items_of(value: Any) -> Items:
    if isinstance(value, Items):
        return value
    if isinstance(value, range):
        return Items(value.start, value.stop, value.step, lambda position: position)
    if isinstance(value, Array) and value.ndim > 0:
        return Items(0, value.shape[0], 1, value.__getitem__, (value,))
    values = [*value]
    are_numbers = len(values) > 8 and all(
        type(x) is type(values[0]) and is_number(x) for x in values
    )
    return Items(0, len(values), 1, lambda at: item_of(values, at), (values,), not are_numbers)


def _counted(length: Any, at: Callable[[Any], Any], sources: list[Items]) -> Items:
    arrays = tuple(source.arrays for source in sources)
    return Items(0, length, 1, at, arrays, any(source.must_unroll for source in sources))


def range_of(*ends: Any) -> range | Items:
    ends = tuple(map(integer, ends))
    if not any(map(native.is_traced, ends)) or len(ends) > 3:
        return range(*ends)
    start, stop, step = (0, ends[0], 1) if len(ends) == 1 else (*ends, 1)[:3]
    if not native.is_traced(step):
        return Items(start, stop, range(0, 0, step).step, lambda position: position)
    length = greatest(-((start - stop) // step), 0)
    # A position lies between the ends, so its arithmetic needs no check.
    return Items(0, length, 1, lambda count: integer(pa.add(start, pa.multiply(count, step))))


def enumerated(iterable: Any, start: Any = 0) -> Items:
    items = items_of(iterable)
    return _counted(items.length(), lambda count: (start + count, items.nth(count)), [items])


def zipped(all_items: list[Items]) -> Items:
    length = all_items[0].length() if all_items else 0
    for items in all_items[1:]:
        length = least(length, items.length())
    return _counted(length, lambda count: tuple(x.nth(count) for x in all_items), all_items)


def reversed_items(iterable: Any) -> Items:
    x = items_of(iterable)
    last = x.stop - x.step if abs(x.step) == 1 else x.start + (x.length() - 1) * x.step
    return Items(last, x.start - x.step, -x.step, x.at, x.arrays, x.must_unroll)


def indices(*shape: Any) -> Items:
    """As `ndindex`."""
    lengths = [*map(integer, shape[0] if shape and isinstance(shape[0], tuple) else shape)]

    def index(count: Any) -> tuple[Any, ...]:
        found = []
        for length in reversed(lengths):
            found.append(count % length)
            count = count // length
        return tuple(reversed(found))

    size = 1
    for length in lengths:
        size = size * length
    return Items(0, size, 1, index)
