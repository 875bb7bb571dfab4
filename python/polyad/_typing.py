"""The kinds of argument that the stubs share."""

import os
from collections.abc import Sequence
from typing import IO, Any, Literal, Protocol, SupportsIndex, TypeAlias

import numpy.typing as npt

from polyad._native import Array, Scalar


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


ArrayLike: TypeAlias = Array | Scalar | npt.ArrayLike | SupportsDLPack
Out: TypeAlias = Array | npt.NDArray[Any] | None
Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Axes: TypeAlias = Shape | None
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
File: TypeAlias = str | os.PathLike[str] | IO[bytes] | IO[str]
FileFormat: TypeAlias = Literal[
    "npy", "npz", "safetensors", "mtx", "nd4j", "nd4j-beta3", "nd4j-text", "flatarray", "mxnet",
    "csv", "tsv", "text",
] | None  # fmt: skip
