"""The parts of text files that are Python's own: `%` formats, encodings and iterables of lines."""

import codecs
import gzip
import os
from collections.abc import Iterator, Sequence
from typing import Any

from polyad import _native as native
from polyad._native import Array

# The elements that are turned into text at a time.
_BATCH = 1 << 14


def as_utf8(source: Any, encoding: str | None) -> bytes:
    """All the text of a path, a binary file, some bytes or an iterable of lines."""

    def decoded(data: Any) -> str:
        return data if isinstance(data, str) else str(data, encoding or "utf-8")

    if isinstance(source, str | os.PathLike):
        opener: Any = gzip.open if os.fsdecode(source).endswith(".gz") else open
        with opener(source, "rb") as file:
            return as_utf8(file, encoding)
    if hasattr(source, "read"):
        return decoded(source.read()).encode()
    if isinstance(source, bytes | bytearray | memoryview):
        return decoded(source).encode()
    return "\n".join(decoded(line).rstrip("\r\n") for line in source).encode()


def separated(x: Array, separator: str, form: str) -> Iterator[bytes]:
    """The text of `Array.tofile`, in pieces."""
    elements = native.ravel(x)
    for start in range(0, elements.size, _BATCH):
        words = [(form or "%s") % value for value in elements[start : start + _BATCH].tolist()]
        yield (separator * (start > 0) + separator.join(words)).encode()


def table(
    x: Array,
    fmt: str | Sequence[str] | None,
    delimiter: str,
    newline: str,
    header: str,
    footer: str,
    comments: str,
    encoding: str,
) -> Iterator[bytes]:
    """The text of `savetxt`, in pieces."""
    if x.ndim not in (1, 2):
        raise ValueError(
            f"savetxt: shape {x.shape} is not that of a table; `reshape` it to one or two axes"
        )
    matrix = x[:, None] if x.ndim == 1 else x
    is_split = fmt is not None and x.dtype.kind == "c"
    if fmt is None:
        fmt = "%d" if x.dtype.kind == "b" else "%s"
    form = _row_format(fmt, delimiter, matrix.shape[1], is_split)

    def remark(text: str) -> str:
        return comments + text.replace("\n", "\n" + comments) + newline if text else ""

    def pieces() -> Iterator[str]:
        yield remark(header)
        step = _BATCH // (matrix.shape[1] + 1) + 1
        for start in range(0, len(matrix), step):
            lines = _lines(matrix[start : start + step], form, is_split)
            yield "".join(line + newline for line in lines)
        yield remark(footer)

    return codecs.iterencode(pieces(), encoding)


def _row_format(fmt: str | Sequence[str], delimiter: str, width: int, is_split: bool) -> str:
    """The format of a whole row. If `is_split`, each complex number fills two of its fields."""
    if isinstance(fmt, str) and _fields(fmt) == 1:
        return delimiter.join([f" ({fmt}+{fmt}j)" if is_split else fmt] * width)
    form, wanted = fmt if isinstance(fmt, str) else delimiter.join(fmt), width * (1 + is_split)
    if _fields(form) != wanted:
        raise ValueError(
            f"savetxt: {fmt!r} formats {_fields(form)} numbers, but a row has {wanted}; "
            "give one format, or one for each"
        )
    return form


def _fields(form: str) -> int:
    return form.replace("%%", "").count("%")


def _lines(matrix: Array, form: str, is_split: bool) -> Iterator[str]:
    if is_split:
        matrix = native.stack([matrix.real, matrix.imag], axis=-1).reshape(len(matrix), -1)
    # As a Python float, a narrower one would show digits that it does not have.
    needs_scalars = "%s" in form and matrix.dtype not in (native.float64, native.int64)
    for row in matrix if needs_scalars else matrix.tolist():
        line = form % tuple(row)
        yield line.replace("+-", "-") if is_split else line
