"""Temporary print options."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from polyad._native import get_printoptions, set_printoptions


@contextmanager
def printoptions(*arguments: Any, **options: Any) -> Iterator[dict[str, Any]]:
    """Applies `set_printoptions`, for the whole process, until the `with` block ends."""
    before = get_printoptions()
    set_printoptions(*arguments, **options)
    try:
        yield get_printoptions()
    finally:
        set_printoptions(**before)
