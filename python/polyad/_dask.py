"""Makes polyad's array a chunk type of Dask's, and gives the backend named "polyad"."""

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array import backends, dispatch
from dask.utils import Dispatch

from polyad import _native as native
from polyad._native import Array

_to_polyad = Dispatch("to_polyad")
_to_polyad.register((np.ndarray, Array), native.asarray)

da.register_chunk_type(Array)
dispatch.to_numpy_dispatch.register(Array, np.asarray)
dispatch.percentile_lookup.register(Array, backends.percentile)


def _with_polyad_chunks(name: str, example: str) -> Callable[..., Any]:
    def create(*args: Any, **options: Any) -> Any:
        if options.get(example) is None:
            # From an example with no axes, Dask would take a scalar, and make a NumPy array of it.
            options[example] = native.empty(0)
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*args, **options)

    return create


class Backend(backends.NumpyBackendEntrypoint):  # type: ignore[misc]
    """Random arrays are drawn by Dask with NumPy; convert them with `to_backend`."""

    arange = staticmethod(_with_polyad_chunks("arange", "like"))
    empty = staticmethod(_with_polyad_chunks("empty", "meta"))
    full = staticmethod(_with_polyad_chunks("full", "meta"))
    ones = staticmethod(_with_polyad_chunks("ones", "meta"))
    zeros = staticmethod(_with_polyad_chunks("zeros", "meta"))

    @classmethod
    def to_backend_dispatch(cls) -> Dispatch:
        return _to_polyad

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        return data if isinstance(data._meta, Array) else data.map_blocks(native.asarray, **options)
