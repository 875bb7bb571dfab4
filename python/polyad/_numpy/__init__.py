"""Answering NumPy's dispatch protocols with polyad's own functions. NumPy computes nothing here."""

import numpy as np

from polyad import _native as native

# Any other subclass of NumPy's array, such as a masked one, has a meaning that would be lost.
ARRAY_TYPES = frozenset(
    {native.Array, *native.sparse.sparray.__subclasses__(), np.ndarray, np.memmap}
)


def unsupported(name: str, what: str) -> TypeError:
    return TypeError(
        f"{name}: polyad has no {what}; to compute with NumPy, pass `numpy.asarray(x)`, "
        "which does not copy"
    )
