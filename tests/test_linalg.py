"""`linalg` against NumPy and SciPy: dtypes, layouts, stacks, options and refusals."""

import numpy as np
import polyad as pa
import pytest
import scipy.linalg
from matrices import INEXACT, adjoint, definite, wide
from oracle import agree, agree_in_every_layout, assert_same, layouts, ours, sample

NEAR = {"ulps": 400, "scale": 1.0}
OF_SQUARES = ["inv", "det", "slogdet", "cholesky", "eigvalsh"]
OF_ANY = ["qr", "svdvals", "pinv", "matrix_rank", "matrix_norm"]
ITERATIVE = ["svd", "svdvals", "eigh", "eigvalsh", "eig", "eigvals", "pinv", "matrix_rank"]


def linalg(name):
    return lambda xp, *arguments, **options: getattr(xp.linalg, name)(*arguments, **options)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", [(1, 1), (5, 5), (20, 20), (2, 3, 4, 4), (37, 3, 3)])
def test_functions_of_square_matrices(shape, dtype):
    for a in list(layouts(definite(shape, dtype)))[: 4 if len(shape) == 2 else 5]:
        for name in OF_SQUARES + OF_ANY:
            agree(linalg(name), a, **NEAR)
        agree(lambda xp, a: abs(xp.linalg.eigh(a).eigenvectors), a, ulps=4000, scale=1.0)
        for exponent in (-3, -1, 0, 1, 2, 5):
            agree(linalg("matrix_power"), a / shape[-1], exponent, **NEAR)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", [(7, 3), (3, 7), (2, 6, 4)])
def test_functions_of_rectangular_matrices(shape, dtype):
    for a in layouts(sample(shape, dtype), writable=True):
        for name in OF_ANY:
            agree(linalg(name), a, **NEAR)
        for mode in ("complete", "r"):
            agree(linalg("qr"), a, mode=mode, **NEAR)
        agree(linalg("svd"), a, compute_uv=False, **NEAR)
        agree(lambda xp, a: [abs(x) for x in xp.linalg.svd(a, full_matrices=False)], a, **NEAR)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64"])
def test_integers_are_taken_as_float64(dtype):
    a = np.array([[1, 0, 1], [0, 1, 0], [0, 0, 1]], dtype)
    for name in OF_SQUARES + OF_ANY:
        agree(linalg(name), a, **NEAR)
    agree(linalg("solve"), a, np.ones(3, "float32"), **NEAR)
    agree(linalg("matrix_power"), a, 300)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_16_bit_floats_are_computed_in_float32(dtype):
    a = definite((6, 6), "float32").astype(dtype)
    for name in ["inv", "cholesky", "eigvalsh", "svdvals", "pinv"]:
        want = getattr(np.linalg, name)(a.astype("float32")).astype(dtype)
        assert_same(getattr(pa.linalg, name)(a), want, ulps=1, scale=0.01)
    assert int(pa.linalg.matrix_rank(a)) == 6
    assert pa.linalg.eigvals(a).dtype == pa.complex64


@pytest.mark.parametrize("shape", [(0, 0), (0, 3, 3), (2, 0, 0), (0, 4), (4, 0), (2, 0, 3)])
def test_empty_matrices_and_stacks(shape):
    a = np.zeros(shape)
    for name in [*OF_SQUARES, "eigh", "qr", "svd", "svdvals", "pinv", "matrix_norm"]:
        agree(linalg(name), a)
    agree(linalg("qr"), a, mode="complete")
    assert_same(pa.linalg.matrix_rank(a), np.zeros(shape[:-2], "int64"))
    p, lower, upper = pa.linalg.lu(a)
    assert_same(p @ lower @ upper, a)


@pytest.mark.parametrize("dtype", INEXACT)
def test_only_the_chosen_half_is_read(dtype):
    for shape in [(3, 3), (60, 60), (40, 4, 4)]:
        a = definite(shape, dtype)
        above = np.triu(np.ones(shape[-2:], bool), 1)
        lower, upper = (np.where(other, np.nan, a).astype(dtype) for other in (above, above.T))
        factor, values = np.linalg.cholesky(a), np.linalg.eigvalsh(a)
        assert_same(pa.linalg.cholesky(lower), factor, **NEAR)
        assert_same(pa.linalg.cholesky(upper, upper=True), factor.mT.conj(), **NEAR)
        assert_same(pa.linalg.eigvalsh(lower), values, **NEAR)
        values, vectors = map(wide, pa.linalg.eigh(upper, UPLO="U"))
        rebuilt = vectors * values[..., None, :] @ adjoint(vectors)
        assert_same(ours(rebuilt.astype(dtype)), a, ulps=40, scale=shape[-1])


@pytest.mark.parametrize("dtype", INEXACT)
def test_eigenvalues_of_general_matrices_are_always_complex(dtype):
    for a in layouts(sample((3, 9, 9), dtype)):
        got, want = np.asarray(pa.linalg.eigvals(a)), np.linalg.eigvals(a)
        distances = abs(got[:, None] - want[..., None])
        assert max(distances.min(1).max(), distances.min(2).max()) < 1e4 * np.finfo(dtype).eps
    assert pa.linalg.eig(np.eye(2, dtype=dtype)).eigenvectors.dtype == np.result_type(dtype, 1j)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize(
    ("stack", "sides"),
    [
        ((), (5,)),
        ((), (5, 0)),
        ((), (30, 5, 2)),
        ((30,), (5,)),
        ((30,), (30, 5, 1)),
        ((2, 1), (3, 5, 20)),
        ((1, 1, 1), (5, 2)),
        ((0,), (5, 2)),
        ((2,), (3, 5, 1)),
        ((), (4,)),
    ],
)
def test_systems_broadcast(stack, sides, dtype):
    agree_in_every_layout(
        lambda xp, b, a: xp.linalg.solve(a, b),
        sample(sides, dtype),
        definite((*stack, 5, 5), dtype),
        **NEAR,
    )


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("unit", [False, True])
def test_solve_triangular(dtype, lower, unit):
    for shape, sides in [((4, 4), (4,)), ((70, 70), (70, 40)), ((20, 3, 3), (20, 3, 2))]:
        a, b = definite(shape, dtype) / shape[-1], sample(sides, dtype)
        want = scipy.linalg.solve_triangular(a, b, lower=lower, unit_diagonal=unit)
        for view in layouts(a, writable=True):
            got = pa.linalg.solve_triangular(view, b, lower=lower, unit_diagonal=unit)
            assert_same(got, want, **NEAR)


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", [(5, 5), (7, 3), (3, 7), (2, 4, 4)])
def test_lu_has_scipys_forms(shape, dtype):
    a = sample(shape, dtype)
    assert_same(pa.linalg.lu(a), scipy.linalg.lu(a), **NEAR)
    assert_same(pa.linalg.lu(a, permute_l=True), scipy.linalg.lu(a, permute_l=True), **NEAR)
    assert_same(
        pa.linalg.lu(a, p_indices=True).P, scipy.linalg.lu(a, p_indices=True)[0].astype(int)
    )


@pytest.mark.parametrize("dtype", INEXACT)
@pytest.mark.parametrize("shape", [(30, 4), (5, 4), (4, 4), (3, 6), (0, 2), (4, 0)])
def test_lstsq(shape, dtype):
    def fit(xp, a, b, rcond):
        solution, residuals, rank, values = xp.linalg.lstsq(a, b, rcond)
        return solution, residuals, xp.astype(rank, xp.int64), values

    a = sample(shape, dtype)
    for sides in [(), (2,), (7,)]:
        b = sample((len(a), *sides), dtype)
        for rcond in (None, -1, 0.7):
            agree(fit, a, b, rcond, **NEAR)
        agree(fit, np.hstack([a, a]), b, 1e-4, **NEAR)


def test_lstsq_of_stacks_and_of_a_right_side_with_gaps():
    a, b = sample((3, 40, 4)), sample((3, 40, 2))
    fits = [np.linalg.lstsq(*system) for system in zip(a, b, strict=True)]
    got = pa.linalg.lstsq(a, b)
    assert_same(got[:2], [np.stack([fit[part] for fit in fits]) for part in (0, 1)], **NEAR)
    assert_same(got.rank, np.full(3, 4))
    b[0, 7, 0] = np.nan
    solution = np.asarray(pa.linalg.lstsq(a[0], b[0]).solution)
    assert np.isnan(solution[:, 0]).all() and np.allclose(solution[:, 1], fits[0][0][:, 1])


def test_lstsq_keeps_nan_to_its_own_right_side():
    a, b = sample((3000, 40)), sample((3000, 30))
    b[5, 0], b[9, 20] = np.nan, np.inf
    agree(lambda xp, a, b: xp.linalg.lstsq(a, b)[0], a, b, **NEAR)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_repeated_row_or_column_makes_a_small_matrix_singular(dtype):
    for side in range(2, 17):
        a = sample((side, side), dtype)
        a[0] = a[-1]
        assert float(pa.linalg.det(a)) == 0
    columns = np.array([[[x, x], [y, y]] for x in range(1, 20) for y in range(1, 20)], "float64")
    assert not pa.any(pa.linalg.det(columns))


def test_the_vectors_of_an_identity_are_an_identity():
    for name in ("svd", "eigh", "qr"):
        agree(linalg(name), np.eye(5))


def test_tolerances():
    a = np.stack([np.diag([100.0, 1, 0.01])] * 2)
    for tolerance in (0.001, 0.5, np.array([0.001, 0.5])):
        for name, keyword in [("matrix_rank", "tol"), ("pinv", "rcond")]:
            agree(linalg(name), a, **{keyword: tolerance}, **NEAR)
            agree(linalg(name), a, rtol=tolerance, **NEAR)
            agree(linalg(name), a, rtol=tolerance, **{keyword: tolerance})
    assert [int(pa.linalg.matrix_rank(v)) for v in ([0, 0], [0, 2], 3.0)] == [0, 1, 1]


@pytest.mark.parametrize("dtype", ["int16", *INEXACT])
def test_norms(dtype):
    for a in layouts(sample((3, 4, 5), dtype), writable=True):
        for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf, 3):
            agree(linalg("matrix_norm"), a, ord=order, keepdims=True, **NEAR)
            agree(linalg("norm"), a, order, (2, 0), **NEAR)
            agree(linalg("norm"), a[0], order, **NEAR)
        for order in (0, 1, 2, 3, 0.5, -1, np.inf, -np.inf):
            agree(linalg("vector_norm"), a, ord=order, axis=(0, 2), **NEAR)
            agree(linalg("norm"), a, order, 1, True, **NEAR)
        agree(linalg("norm"), a, **NEAR)
        agree(linalg("trace"), a, offset=1, **NEAR)
        agree(linalg("diagonal"), a, offset=-1)


@pytest.mark.parametrize("dtype", INEXACT)
def test_euclidean_norms_of_large_arrays(dtype):
    for shape in [(3, 700, 3), (20, 9, 40), (2, 3, 9000)]:
        for a in layouts(sample((shape[0] + 1, *shape[1:]), dtype)):
            for axis in (None, -1, 0, (1, 2), (0, 2), ()):
                want = np.linalg.vector_norm(wide(a[1:]), axis=axis, keepdims=True)
                got = pa.linalg.vector_norm(ours(a)[1:], axis=axis, keepdims=True)
                assert_same(got, want.astype(a.real.dtype), ulps=40)


def test_results_have_the_standards_names():
    a = np.eye(2)
    for name in ("qr", "svd", "eigh", "eig", "slogdet"):
        assert getattr(pa.linalg, name)(a)._fields == getattr(np.linalg, name)(a)._fields


def test_no_result_shares_memory_with_its_argument():
    a = pa.eye(3)
    assert not pa.may_share_memory(pa.linalg.matrix_power(a, 1), a)


@pytest.mark.parametrize("side", [2, 5, 40, 160])
def test_a_refusal_says_which_matrix_is_at_fault(side):
    a = definite((3, 7, side, side), "float64")
    a[1, 4, -1] = a[1, 4, :, -1] = a[2, 0] = 0
    b = np.ones(side)
    for call, fault in [
        (lambda: pa.linalg.inv(a), "singular"),
        (lambda: pa.linalg.solve(a, b), "singular"),
        (lambda: pa.linalg.solve_triangular(a, b), "singular"),
        (lambda: pa.linalg.matrix_power(a, -2), "singular"),
        (lambda: pa.linalg.cholesky(a), "not positive definite"),
    ]:
        with pytest.raises(pa.linalg.LinAlgError, match=rf"at index \(1, 4\) is {fault}"):
            call()


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("side", [1, 3, 40])
def test_iterations_refuse_nan_and_infinity(side, bad):
    a = definite((side, side), "float64")
    a[-1, 0] = bad
    for name in ITERATIVE:
        with pytest.raises(np.linalg.LinAlgError, match=f"^{name}: .* NaN or infinity"):
            getattr(pa.linalg, name)(a)
    assert not np.isfinite(np.asarray(pa.linalg.qr(a).R)).all()
    assert not np.isfinite(float(pa.linalg.det(a)))


@pytest.mark.parametrize("shape", [(), (3,), (2, 3)])
def test_shapes_that_hold_no_square_matrix(shape):
    for name in [*OF_SQUARES, "eigh", "eig", "eigvals"]:
        with pytest.raises(np.linalg.LinAlgError, match=f"^{name}: shape .* holds no"):
            getattr(pa.linalg, name)(np.ones(shape))
    agree(linalg("matrix_power"), np.ones(shape), 2)
    agree(linalg("solve"), np.ones(shape), np.ones(2))


def test_unknown_options():
    agree(linalg("qr"), np.eye(2), mode="thin")
    agree(linalg("eigh"), np.eye(2), UPLO="both")
    agree(linalg("norm"), np.ones(2), "fro")
    agree(linalg("tensordot"), np.eye(2), np.eye(2), axes=(0, 1, 1))
