"""Reading elements that follow one another, with no header and no rows."""

import io
import os
import re
from typing import IO, Any

from numpy.typing import DTypeLike

from polyad import _native as native
from polyad._native import Array

# The end of a text that may be the first part of a number.
_LAST_WORD = re.compile(rb"(?<![\w.+\-()])[\w.+\-()]*\Z")


def fromstring(
    string: str | bytes,
    dtype: DTypeLike | None = float,
    count: int = -1,
    sep: str = "",
    *,
    like: Array | None = None,
) -> Array:
    """The numbers in a text with `sep` between them: all of them, or the first `count`."""
    if not sep:
        raise ValueError("fromstring: there is no separator; give `sep`, or use `frombuffer`")
    text = string if isinstance(string, str) else str(string, "utf-8")
    values, _ = native._read_separated(text, dtype, sep, count)
    if values.size < count:
        raise ValueError(
            f"fromstring: the text has {values.size} numbers, not {count}; ask for fewer"
        )
    return _beside(values, like)


def fromfile(
    file: str | os.PathLike[str] | IO[Any],
    dtype: DTypeLike | None = None,
    count: int = -1,
    sep: str = "",
    offset: int = 0,
    *,
    like: Array | None = None,
) -> Array:
    """Up to `count` elements of a file: as bytes after an `offset`, or with `sep` as text.

    An open file is left just after them.
    """
    if isinstance(file, str | bytes | os.PathLike):
        with open(file, "rb") as opened:
            return fromfile(opened, dtype, count, sep, offset, like=like)
    if sep and offset:
        raise TypeError("fromfile: text has no `offset`; seek in the file first")
    if isinstance(file, io.TextIOWrapper):
        # This undoes the wrapper's reading ahead.
        if file.seekable():
            file.seek(file.tell())
        file = file.buffer
    elif isinstance(file, io.TextIOBase):
        raise TypeError("fromfile: the file holds no bytes; pass its text to `fromstring`")
    values = _read_text(file, dtype, count, sep) if sep else _read_bytes(file, dtype, count, offset)
    return _beside(values, like)


def _beside(values: Array, like: Array | None) -> Array:
    return values if like is None else values.to_device(native.asarray(like).device)


def _read_bytes(file: Any, dtype: DTypeLike | None, count: int, offset: int) -> Array:
    itemsize = native.frombuffer(b"", dtype).itemsize
    if file.seekable():
        start = file.seek(offset, os.SEEK_CUR)
        present = max(file.seek(0, os.SEEK_END) - start, 0) // itemsize
        file.seek(start)
        data: Any = native.empty(
            itemsize * (present if count < 0 else min(count, present)), "uint8"
        )
        view, filled = memoryview(data), 0
        while filled < len(view) and (read := file.readinto(view[filled:])):
            filled += read
    else:
        file.read(offset)
        data = bytearray(file.read(itemsize * count if count >= 0 else -1))
        filled = len(data)
    return native.frombuffer(data, dtype, filled // itemsize)


def _read_text(file: Any, dtype: DTypeLike | None, count: int, sep: str) -> Array:
    """Reads twice as much each time, so that a few numbers of a large file cost little."""
    data = b""
    while True:
        more = file.read(-1 if count < 0 else max(len(data), 1 << 12))
        data += more
        is_all = count < 0 or not more
        text = data if is_all else _LAST_WORD.sub(b"", data, count=1)
        values, used = native._read_separated(text.decode("ascii"), dtype, sep, count)
        if is_all or (values.size == count and used < len(text)):
            if used < len(data):
                file.seek(used - len(data), os.SEEK_CUR)
            return values
