from typing import Literal

from _typeshed import ReadableBuffer

from polyad._native import Array
from polyad._typing import ArrayLike

def encode(a: ArrayLike, /, codec: Literal["gzip", "zstd", "float16", "int8"]) -> bytes: ...
def decode(data: ReadableBuffer, /, *, max_decompressed: int | None = None) -> Array: ...
