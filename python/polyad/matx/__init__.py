"""MatxScript's `NDArray` on polyad: `from polyad import matx` in place of `import matx`."""

from polyad.matx import array
from polyad.matx._ndarray import NDArray

__all__ = ["NDArray", "array"]
