"""Pickling. Stored pickles name the functions that rebuild an object, so those must stay."""

import pickle
from typing import Any

import numpy as np

from polyad import _native as native
from polyad._native import Array, sparse


def array(elements: Any, dtype: str, shape: tuple[int, ...]) -> Array:
    """The array whose `elements` are these bytes, in C order."""
    # `bytes` is what the old protocols give; any other buffer is the caller's, to be shared.
    flat = native.frombuffer(elements, dtype)
    return (flat.copy() if isinstance(elements, bytes) else flat).reshape(shape)


def scalar(x: Array) -> Any:
    """The scalar that was stored as the 0-d array `x`."""
    return x[()]


def on_device(x: Array, device: str) -> Array:
    """The array that was on `device`, from its copy on the CPU."""
    return x.to_device(device)


def sparse_array(format: str, parts: tuple[Any, ...], shape: tuple[int, ...]) -> sparse.sparray:
    """The sparse array that its class makes of `parts`."""
    made: sparse.sparray = getattr(sparse, f"{format}_array")(parts, shape=shape)
    return made


def reduce_array(x: Array, protocol: int) -> tuple[Any, ...]:
    """Equal arrays give the same bytes, however they lie in memory."""
    if x.device != "cpu":
        return on_device, (x.to_device("cpu"), x.device)
    # Any byte but zero is true in memory, and pickle marks a read-only buffer.
    plain = x != 0 if x.dtype == np.bool else x
    packed = native.array(plain, order="C", copy=None if plain.flags.writeable else True)
    elements = np.asarray(packed.reshape(-1)).view(np.uint8)
    data = pickle.PickleBuffer(elements.data) if protocol >= 5 else elements.tobytes()
    return array, (data, x.dtype.name, x.shape)


def reduce_sparse_array(x: Any, _protocol: int) -> tuple[Any, ...]:
    parts: tuple[Any, ...]
    if x.format == "coo":
        parts = x.data, x.coords
    elif x.format == "row_sparse":
        parts = x.data, x.indices
    else:
        parts = x.data, x.indices, x.indptr
    return sparse_array, (x.format, parts, x.shape)
