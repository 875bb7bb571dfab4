"""Running through indices."""

import itertools
from collections.abc import Iterator

from polyad import _native


def ndindex(*shape: int | tuple[int, ...]) -> Iterator[tuple[int, ...]]:
    """Every index of a shape, the last entry changing fastest."""
    parts = (part if isinstance(part, tuple) else (part,) for part in shape)
    # The one shape broadcasts to itself, and is checked on the way.
    lengths = _native.broadcast_shapes(tuple(itertools.chain(*parts)))
    return itertools.product(*map(range, lengths))
