"""Real data for the libraries that compute on polyad's arrays, and checking what they give."""

import numpy as np
import polyad as pa
from rust_examples import EXAMPLES

DIGITS = np.loadtxt(EXAMPLES / "digits/digits.csv", delimiter=",")
LABELS = np.loadtxt(EXAMPLES / "digits/labels.csv", np.int64)


def assert_ours(got, want, tolerance=1e-9):
    """`got` holds polyad's arrays where `want` holds NumPy's, with their dtypes and values."""
    if isinstance(want, tuple | list):
        for mine, theirs in zip(got, want, strict=True):
            assert_ours(mine, theirs, tolerance)
    elif isinstance(want, np.ndarray | np.generic) and not isinstance(got, bool):
        assert isinstance(got, pa.Array | pa.Scalar)
        scale = np.max(
            np.abs(want, dtype=float if want.dtype == bool else None),
            where=np.isfinite(want),
            initial=0,
        )
        np.testing.assert_allclose(np.asarray(got), want, tolerance, tolerance * scale, strict=True)
    else:
        assert got == want
