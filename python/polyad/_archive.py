"""What `load` gives for an `.npz` file."""

from types import SimpleNamespace
from typing import Any, Self


class NpzFile(dict[str, Any]):
    """A dict of an archive's arrays, with the attributes of NumPy's `NpzFile`."""

    @property
    def files(self) -> list[str]:
        """The names of the arrays."""
        return list(self)

    @property
    def f(self) -> SimpleNamespace:
        """The arrays as attributes."""
        return SimpleNamespace(**self)

    def close(self) -> None:
        """Does nothing, since the file was closed when it had been read."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def __missing__(self, key: str) -> Any:
        if isinstance(key, str) and key.endswith(".npy") and key.removesuffix(".npy") in self:
            return self[key.removesuffix(".npy")]
        raise KeyError(f"the archive has no array {key!r}, only {self.files}")
