"""An array as a notebook shows it."""

from html import escape
from typing import Any

from polyad import _native as native
from polyad._native import Array

# Along a longer axis, the middle is left out.
_MOST_SHOWN = 12
_GAP = "…"


def table(x: Array) -> str | None:
    """A table of the first matrix, or `None` where the plain text says more."""
    try:
        if x.ndim == 0 or x.size == 0:
            return None
        matrix = native.array(x[(0,) * (x.ndim - 2)], copy=None, ndmin=2)
        rows, columns = map(_shown, matrix.shape)
        body = [[_cell(matrix, row, column) for column in columns] for row in rows]
    except ValueError:
        # It was released.
        return None
    caption = f"polyad.Array, {x.dtype}, shape {x.shape}, on {x.device}"
    if x.ndim > 2:
        caption += f"; at [{'0, ' * (x.ndim - 2)}:, :]"
    labels = rows if x.ndim > 1 else [""]
    head = _row("", columns, "th")
    lines = (_row(label, cells, "td") for label, cells in zip(labels, body, strict=True))
    return (
        f"<table><caption>{escape(caption)}</caption>"
        f"<thead>{head}</thead><tbody>{''.join(lines)}</tbody></table>"
    )


def _shown(length: int) -> list[Any]:
    if length <= _MOST_SHOWN:
        return list(range(length))
    edge = _MOST_SHOWN // 2
    return [*range(edge), _GAP, *range(length - edge, length)]


def _cell(matrix: Array, row: Any, column: Any) -> str:
    # As a vector, so that the print options apply.
    return _GAP if _GAP in (row, column) else str(matrix[row, column : column + 1]).strip("[ ]")


def _row(label: Any, cells: list[Any], tag: str) -> str:
    rest = "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells)
    return f"<tr><th>{label}</th>{rest}</tr>"
