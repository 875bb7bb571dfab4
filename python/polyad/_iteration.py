"""Running through indices and elements."""

import itertools
import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np

from polyad import _native as native
from polyad._native import Array


def ndindex(*shape: SupportsIndex | tuple[SupportsIndex, ...]) -> Iterator[tuple[int, ...]]:
    """Every index of a shape, the last entry changing fastest."""
    parts = (part if isinstance(part, tuple) else (part,) for part in shape)
    # The one shape broadcasts to itself, and is checked on the way.
    lengths = native.broadcast_shapes(tuple(itertools.chain(*parts)))
    return itertools.product(*map(range, lengths))


def ndenumerate(arr: Any) -> Iterator[tuple[tuple[int, ...], Any]]:
    """Every index of an array with its element, in C order."""
    array = native.asarray(arr)
    return ((index, array[index]) for index in ndindex(array.shape))


def unravel(position: int, shape: tuple[int, ...]) -> tuple[int, ...]:
    """The index at a flat position. The first entry is out of range if the position is."""
    index = []
    for length in shape[:0:-1]:
        position, entry = divmod(position, length or 1)
        index.append(entry)
    return (position, *index[::-1]) if shape else ()


def _comparison(compare: Callable[[Any, Any], Any]) -> Callable[["flatiter", Any], Any]:
    return lambda self, other: compare(self.copy(), other)


class flatiter:
    """An array's `flat`: an iterator over its elements in C order, which is indexed as a vector."""

    __slots__ = ("_array", "base", "index")

    def __init__(self, base: Array, shape: tuple[int, ...] | None = None) -> None:
        self.base, self.index = base, 0
        self._array = base if shape is None else native.broadcast_to(base, shape)

    @property
    def coords(self) -> tuple[int, ...]:
        """The index of the next element."""
        return unravel(self.index, self._array.shape)

    def copy(self) -> Array:
        """All the elements, as a new vector."""
        return self._array.flatten()

    def __len__(self) -> int:
        return self._array.size

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        array, position = self._array, self.index
        if position >= array.size:
            raise StopIteration
        self.index += 1
        return array[unravel(position, array.shape)]

    def __getitem__(self, key: Any) -> Any:
        if type(key) is int:
            return self._array[self._index(key)]
        return native.take(self._array, self._positions(key))

    def __setitem__(self, key: Any, values: Any) -> None:
        if type(key) is int and isinstance(values, (int, float, native.Scalar)):
            self._array[self._index(key)] = values
        else:
            native.put(self._array, self._positions(key), values)

    def _index(self, position: int) -> tuple[int, ...]:
        size = self._array.size
        if not -size <= position < size:
            raise IndexError(f"flat: index {position} is out of range for {size} elements")
        return unravel(position, self._array.shape)

    def _positions(self, key: Any) -> Any:
        size = self._array.size
        if isinstance(key, tuple) and len(key) < 2:
            key = key[0] if key else ...
        if key is None or isinstance(key, tuple):
            raise IndexError("flat: there is one axis; use one integer, slice or array")
        if key is ... or isinstance(key, slice):
            span = range(size)[slice(None) if key is ... else key]
            return native.arange(span.start, span.stop, span.step)
        positions = native.asarray(key)
        if positions.dtype != np.bool:
            return key
        if positions.shape != (size,):
            raise IndexError(
                f"flat: a mask of shape {positions.shape} does not fit {size} elements"
            )
        return native.flatnonzero(positions)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            return np.asarray(self._array.reshape(-1, copy=False), dtype, copy=False)
        return np.asarray(self.copy(), dtype)

    __eq__ = _comparison(operator.eq)
    __ne__ = _comparison(operator.ne)
    __lt__ = _comparison(operator.lt)
    __le__ = _comparison(operator.le)
    __gt__ = _comparison(operator.gt)
    __ge__ = _comparison(operator.ge)


class broadcast:
    """The shape that some arrays broadcast to, and an iterator over tuples of their elements."""

    def __init__(self, *arrays: Any) -> None:
        inputs: list[Array] = []
        for x in arrays:
            inputs += (
                [it.base for it in x.iters] if isinstance(x, broadcast) else [native.asarray(x)]
            )
        self.shape = native.broadcast_shapes(*(x.shape for x in inputs))
        self.iters: tuple[flatiter, ...] = tuple(flatiter(x, self.shape) for x in inputs)
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter, self.index = math.prod(self.shape), len(inputs), 0

    def reset(self) -> None:
        """Goes back to the first elements."""
        self.index = 0
        for each in self.iters:
            each.index = 0

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> tuple[Any, ...]:
        if self.index >= self.size:
            raise StopIteration
        self.index += 1
        return tuple([next(each) for each in self.iters])


def fill_margins(
    padded: Array,
    widths: Sequence[Sequence[int]],
    fill: Callable[..., object],
    options: dict[str, Any] | None,
) -> Array:
    """Lets the user's function fill the margins of each row along each axis, for `pad`."""
    for axis in range(padded.ndim):
        before, after = padded.shape[:axis], padded.shape[axis + 1 :]
        for index in ndindex(before, after):
            key: Any = (*index[:axis], slice(None), *index[axis:])
            fill(padded[key], tuple(widths[axis]), axis, options or {})
    return padded
