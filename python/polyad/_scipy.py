"""Exchanging sparse arrays with SciPy, which is imported only to be given one."""

from typing import Any

import numpy as np

from polyad._native import Array, sparse


def from_scipy(matrix: Any, dtype: Any) -> sparse.sparray:
    """CSR and CSC keep their format, and any other becomes COO."""
    if matrix.format in ("csr", "csc") and matrix.ndim == 2:
        build = sparse.csr_array if matrix.format == "csr" else sparse.csc_array
        # SciPy may keep spare room after the last entry.
        data, indices = matrix.data[: matrix.nnz], matrix.indices[: matrix.nnz]
        return build((data, indices, matrix.indptr), matrix.shape, dtype)
    listed = matrix.tocoo()
    return sparse.coo_array((listed.data, listed.coords), listed.shape, dtype)


def to_scipy(format: str, parts: list[Array], shape: tuple[int, ...]) -> Any:
    """Builds SciPy's array from the values, followed by coordinates or indices and pointers."""
    import scipy.sparse

    data, *positions = map(np.asarray, parts)
    source = (data, tuple(positions)) if format == "coo" else (data, *positions)
    matrix = getattr(scipy.sparse, f"{format}_array")(source, shape=shape)
    matrix.has_canonical_format = True
    return matrix
