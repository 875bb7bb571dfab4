"""Sparse arrays in every format, and comparing them with dense ones."""

import numpy as np
import polyad as pa
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from oracle import DTYPES, assert_same, sample
from polyad import sparse

FORMATS = ["coo", "csr", "csc", "row_sparse"]
seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
dtypes = st.sampled_from(DTYPES)
lengths = st.integers(0, 6)


def formats_for(shape):
    return FORMATS if len(shape) == 2 else ["coo", "row_sparse"]


def stored(dense, mask, format):
    """`dense`, with an entry wherever `mask` is true, built from coordinates in reverse order."""
    coords = tuple(axis[::-1] for axis in np.nonzero(mask))
    return sparse.coo_array((dense[coords], coords), shape=dense.shape).asformat(format)


@st.composite
def masked(draw, shape, dtype=dtypes, specials=True):
    """Small whole numbers, and where to store them: sometimes nowhere, or at zeros."""
    dtype, seed = np.dtype(draw(dtype)), draw(st.integers(0, 999))
    random = np.random.default_rng(seed)
    mask = random.random(shape) < draw(st.sampled_from([0, 0.15, 0.5, 1]))
    values = sample(shape, dtype, seed, spread=3)
    if dtype.kind in "fc":
        values = values.round()
        if specials and draw(st.booleans()):
            odd = random.choice([np.nan, np.inf, -np.inf], shape)
            values = np.where(random.random(shape) < 0.2, odd, values).astype(dtype)
    return np.where(mask, values, dtype.type(0)), mask


def shapes(least_rank=1, most_rank=3):
    matrix = st.tuples(lengths, lengths)
    return matrix | st.lists(lengths, min_size=least_rank, max_size=most_rank).map(tuple)


def check(got, want, ulps=0, scale=0.0):
    """`got` is sparse and well formed, and its dense form is `want`."""
    assert sparse.issparse(got) and type(got).__name__ == f"{got.format}_array"
    assert (got.shape, got.dtype, got.nnz) == (want.shape, want.dtype, got.data.size)
    coords = [np.asarray(axis) for axis in got.coords]
    assert all(axis.dtype == np.int32 for axis in coords)
    if got.format in ("csr", "csc"):
        assert (got.indptr[0], got.indptr[-1]) == (0, got.nnz)
    order = "F" if got.format == "csc" else "C"
    if got.data.shape[0] > 0:
        places = np.ravel_multi_index(coords, got.shape[: len(coords)], order=order)
        assert (np.diff(places) > 0).all()
    assert_same(got.todense(), want, ulps, scale)


def check_either(got, want):
    if isinstance(got, pa.Array | pa.Scalar):
        assert_same(got, want)
    else:
        check(got, np.asarray(want))


def skewed(rows, columns, entries, dtype="float64", seed=0):
    """One of SciPy's CSR arrays of whole numbers, in which a few rows hold most of the entries."""
    import scipy.sparse

    random = np.random.default_rng(seed)
    where = (rows * random.random(entries) ** 6).astype(int), random.integers(columns, size=entries)
    values = random.integers(1, 4, entries).astype(dtype)
    return scipy.sparse.coo_array((values, where), shape=(rows, columns)).tocsr()


def check_like_scipy(got, want):
    """The same pointers, indices and values as one of SciPy's arrays."""
    want = want.asformat(got.format)
    want.sum_duplicates()
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    for part in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(got, part), getattr(want, part), part)
