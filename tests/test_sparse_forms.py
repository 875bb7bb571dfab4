"""The main namespace's functions on sparse arrays give NumPy's values, without the dense form."""

import numpy as np
import polyad as pa
import pytest
import scipy.sparse
from polyad import sparse
from sparse_samples import FORMATS

pytestmark = pytest.mark.above_kernels

REDUCTIONS = (
    "all any argmax argmin average prod ptp var std median nanmax nanmin nanmean nanmedian nansum "
    "nanprod nanvar nanstd nanargmax nanargmin linalg.norm linalg.vector_norm"
).split()
CALLS = [
    *(f"xp.{name}(a)" for name in REDUCTIONS),
    *(f"xp.{name}(a, axis=0)" for name in REDUCTIONS),
    *(f"xp.{name}(a, axis=-1, keepdims=True)" for name in REDUCTIONS),
    *(f"xp.linalg.norm(a, {order})" for order in ["1", "-1", "xp.inf", "-xp.inf", "'fro'"]),
    *(f"xp.linalg.norm(a, {order}, 1)" for order in ["0", "1", "3", "xp.inf", "-xp.inf"]),
    *(f"xp.rot90(a, {turns})" for turns in range(4)),
    *(
        f"xp.{name}(a)"
        for name in "argwhere flatnonzero where ravel flip fliplr flipud zeros_like tril triu diag "
        "sort diff unique unique_counts iscomplex deg2rad rint fabs linalg.trace linalg.diagonal "
        "linalg.matrix_norm ediff1d trapezoid".split()
    ),
    *(
        f"xp.{name}(a, b)"
        for name in "array_equal array_equiv allclose append vdot vecdot inner tensordot".split()
    ),
    *(f"xp.{name}([a, b])" for name in "stack hstack vstack dstack column_stack".split()),
    *(f"xp.{name}(a, b)" for name in "intersect1d setdiff1d setxor1d union1d".split()),
    "xp.bincount((a != 0).astype(int).reshape(-1))",
    "xp.histogram_bin_edges(b, 3)",
    "xp.take(xp.partition(a, 2), 2, 1)",
    "xp.rollaxis(a, 1)",
    "xp.dsplit(xp.dstack([a, b]), 2)",
    "xp.diag_indices_from(a[:3, :3])",
    "xp.var(a, 1, ddof=1)",
    "xp.quantile(a, [0, 0.3, 1], axis=1)",
    "xp.nanpercentile(a, 85)",
    "xp.nanquantile(a, [[0.1], [0.6]], 0, method='hazen', keepdims=True)",
    "xp.percentile(a, 70, 1, method='nearest')",
    "xp.median(a[:, :0], 1)",
    "xp.nanvar(a[1:2], 0, ddof=1)",
    "xp.std(a, 0, 'float64', correction=1)",
    "xp.nanmean(a, 1, 'float64')",
    "xp.repeat(a, 0, 0)",
    "xp.tile(a, 2)",
    "xp.diff(a != 0)",
    "xp.array_equal(a, a, equal_nan=True)",
    "xp.allclose(a, 0)",
    "xp.isin(a, [1, 2])",
    "xp.histogram(a, 4, (-3, 3))",
    "xp.sort(a, axis=None)",
    "xp.sort(a, axis=0)",
    "xp.squeeze(xp.expand_dims(a, (0, 2)))",
    "xp.broadcast_to(a, (2, *a.shape))",
    "xp.roll(a, 3)",
    "xp.roll(a, (1, -2), (0, 1))",
    "xp.take(a, [3, 0, 3], 1)",
    "xp.take(a, [7, 1])",
    "xp.delete(a, [0, 2], 0)",
    "xp.repeat(a, 2, 1)",
    "xp.repeat(a, 3)",
    "xp.tile(a, (2, 1, 2))",
    "xp.pad(a, ((1, 0), (2, 3)))",
    "xp.diff(a, 2, 0)",
    "xp.triu(a, -1)",
    "xp.diag(a[1], 2)",
    "xp.stack([a, b], -1)",
    "xp.split(a, 2)",
    "xp.array_split(a, 3, 1)",
    "xp.hsplit(a, [1, 3])",
    "xp.kron(a, b[:2, :3])",
    "xp.outer(a[1], b[2])",
    "xp.tensordot(a, b, (0, 0))",
    "xp.linalg.matrix_power(a[:4, :4], 3)",
    "xp.linalg.multi_dot([a, b.T, a])",
]
# Only stored values take part in these, so a NaN does not spread as in the dense form.
PRODUCTS = ("dot", "inner", "kron", "outer", "power")


def assert_agrees(got, want):
    if isinstance(want, list | tuple):
        for one, other in zip(got, want, strict=True):
            assert_agrees(one, other)
    else:
        got = np.asarray(got.todense() if sparse.issparse(got) else got)
        np.testing.assert_allclose(got, np.asarray(want), rtol=1e-5, atol=1e-7, strict=True)


@pytest.mark.parametrize("call", CALLS)
def test_values_are_numpys(call):
    rng = np.random.default_rng(0)
    for format in FORMATS:
        for dtype, density in [("int32", 0.3), ("float32", 0.5), ("float64", 0), ("float64", 1)]:
            values = rng.integers(-3, 4, (2, 4, 5)) * (rng.random((2, 4, 5)) < density)
            a, b = values.astype(dtype)
            if dtype == "float32" and not any(name in call for name in PRODUCTS):
                a[1, 2] = np.nan
            own = {"a": sparse.coo_array(a).asformat(format), "b": sparse.csr_array(b)}
            assert_agrees(eval(call, {"xp": pa, **own}), eval(call, {"xp": np, "a": a, "b": b}))


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
@pytest.mark.parametrize("ddof", [3, 4])
def test_a_spread_with_no_degrees_of_freedom_is_nan(name, ddof):
    for dtype in ("int32", "float64"):
        a = sparse.csr_array(np.array([[0, 1, 2], [0, 0, 0]], dtype))
        assert_agrees(getattr(pa, name)(a, 1, ddof=ddof), np.full(2, np.nan))


@pytest.mark.parametrize("call", CALLS)
def test_a_million_by_a_million_is_never_dense(call):
    a = sparse.coo_array(([2.0], ([3], [5])), shape=(10**6, 10**6))
    # The warning that comes with the dense form is an error in these tests.
    assert eval(call, {"xp": pa, "a": a, "b": a.T}) is not NotImplemented


def test_a_shift_may_be_any_integer():
    a = sparse.coo_array([1, 0, 0, 2, 0])
    assert_agrees(pa.roll(a, 2**70, 0), np.roll([1, 0, 0, 2, 0], 2**70 % 5))


def test_the_position_of_one_entry_among_a_trillion():
    a = sparse.csr_array(([2.0], ([3], [5])), shape=(10**6, 10**6))
    assert (pa.argmax(a), np.argmin(a), pa.linalg.norm(a, 2)) == (3_000_005, 0, pytest.approx(2))


@pytest.mark.parametrize(
    "call",
    [
        "s.kron(a, b)",
        "s.kron(a, b.toarray(), format='csc')",
        "s.kronsum(a[:3, :3], b[:2, :2])",
        "s.block_array([[a, None], [b.T, b.T @ b]])",
        "s.block_diag([a, b, [[7]]])",
        "s.tril(a, -1)",
        "s.triu(a, 1, 'csr')",
        "s.linalg.norm(a)",
        "s.linalg.norm(a, 1)",
        "s.linalg.norm(a, axis=0)",
    ],
)
def test_building_as_scipy_does(call):
    a, b = (scipy.sparse.random_array((4, 4), density=0.5, rng=seed).tocsr() for seed in (0, 1))
    want = eval(call, {"s": scipy.sparse, "a": a, "b": b})
    got = eval(call, {"s": sparse, "a": sparse.csr_array(a), "b": sparse.csr_array(b)})
    assert_agrees(got, want.toarray() if scipy.sparse.issparse(want) else want)
