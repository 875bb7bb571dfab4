"""Dataclasses as trees.

An instance is put together without its constructor, which might check or change its arguments, and
so could not take gradients or traced values.
"""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any


def attributes(instance: Any) -> list[tuple[str, Any, bool]]:
    """Each attribute's name and value, and whether its field is marked as static."""
    cls, fields = type(instance), dataclasses.fields(instance)
    static = {field.name: bool(field.metadata.get("static")) for field in fields}
    for name in getattr(instance, "__dict__", ()):
        is_cached = isinstance(getattr(cls, name, None), functools.cached_property)
        if not is_cached and not name.startswith("__"):
            static.setdefault(name, False)
    present = (name for name in static if hasattr(instance, name))
    return [(name, getattr(instance, name), static[name]) for name in present]


def assembled(cls: type, names: Iterable[str], values: Iterable[Any]) -> Any:
    """An instance with these attributes."""
    instance: Any = object.__new__(cls)
    for name, value in zip(names, values, strict=True):
        object.__setattr__(instance, name, value)
    return instance
