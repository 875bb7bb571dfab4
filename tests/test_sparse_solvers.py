"""Iterative and direct solvers, against SciPy's and against dense solves."""

import signal
import threading

import numpy as np
import polyad as pa
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from polyad.sparse import csr_array, linalg

pytestmark = pytest.mark.above_kernels

ITERATIVE = ["cg", "minres", "gmres", "bicgstab"]


def poisson(side):
    line = sp.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line).tocsr()


def system(dtype="float64", is_hermitian=True, side=7):
    rng, a = np.random.default_rng(0), poisson(side)
    noise = sp.random_array(a.shape, density=2 / side**2, rng=rng) * 0.2
    b = rng.normal(size=side**2)
    if np.dtype(dtype).kind == "c":
        noise, b = noise * (1 + 1j), b + 1j * b[::-1]
    a = a + sp.eye_array(side**2) + (noise + noise.T.conj() if is_hermitian else 3 * noise)
    return a.tocsr().astype(dtype), b.astype(dtype)


def assert_solves(a, x, b, tolerance):
    assert np.linalg.norm(a @ np.asarray(x) - b) <= tolerance * np.linalg.norm(b)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize("name", ITERATIVE)
def test_each_kind_of_matrix_and_preconditioner(name, dtype):
    a, b = system(dtype, name in ("cg", "minres"))
    rtol, jacobi = np.finfo(dtype).eps ** 0.6, sp.diags_array(1 / a.diagonal().real)
    own = linalg.LinearOperator(a.shape, lambda x: csr_array(a) @ x, dtype=dtype)
    for matrix in [csr_array(a), a.tocoo(), a.toarray(), own, theirs.aslinearoperator(a)]:
        for options in [{}, {"M": jacobi}, {"x0": b[::-1], "M": linalg.aslinearoperator(jacobi)}]:
            x, info = getattr(linalg, name)(matrix, b, rtol=rtol, **options)
            assert (info, x.dtype, x.shape) == (0, dtype, b.shape)
            assert_solves(a, x, b, rtol * (100 if name == "minres" else 2))


@pytest.mark.parametrize("side", [7, 100])
@pytest.mark.parametrize("name", ITERATIVE)
def test_running_out_of_iterations_is_reported_as_scipy_does(name, side):
    a, b = poisson(side), system(side=side)[1]
    options = {"maxiter": 3, "rtol": 1e-14} | ({"restart": 4} if name == "gmres" else {})
    calls = ([], [])
    hook = {"callback_type": "pr_norm"} if name == "gmres" else {}
    (x, info), (want, their_info) = (
        getattr(home, name)(a, b, callback=seen.append, **options, **hook)
        for home, seen in zip((linalg, theirs), calls, strict=True)
    )
    assert (info, len(calls[0])) == (their_info, len(calls[1]))
    np.testing.assert_allclose(x, want, rtol=1e-8, atol=1e-10)


def test_minres_with_a_shift_that_makes_the_matrix_indefinite():
    a, b = system()
    for matrix in (a, a.toarray(), theirs.aslinearoperator(a)):
        x, _ = linalg.minres(matrix, b, shift=3.3, rtol=1e-13, check=True)
        assert_solves(a - 3.3 * sp.eye_array(len(b)), x, b, 1e-8)
    with pytest.raises(ValueError, match="not Hermitian"):
        linalg.minres(system(is_hermitian=False)[0], b, check=True)


@pytest.mark.parametrize("options", [{}, {"damp": 0.5, "calc_var": True}, {"iter_lim": 3}])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_lsqr_gives_scipys_ten_results(dtype, options):
    a, b = system(dtype, False)
    got, want = linalg.lsqr(a[:, :20], b, **options), theirs.lsqr(a[:, :20], b, **options)
    assert got[1:3] == want[1:3]
    for at in [0, 3, 4, 5, 6, 7, 8] + [9] * (dtype == "float64"):
        np.testing.assert_allclose(got[at], want[at], rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("is_hermitian", [True, False])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_factorisations(dtype, is_hermitian):
    (a, b), tolerance = system(dtype, is_hermitian), 100 * np.finfo(dtype).eps
    factors, sides = linalg.splu(a), np.stack([b, b[::-1] * 1j], 1)
    assert_solves(a, linalg.spsolve(a, b), b, tolerance)
    assert_solves(a, linalg.factorized(a)(b), b, tolerance)
    for trans, matrix in [("N", a), ("T", a.T), ("H", a.T.conj())]:
        assert_solves(matrix, factors.solve(sides, trans), sides, tolerance)
    product = np.asarray((factors.L @ factors.U).todense())
    np.testing.assert_allclose(
        product[np.ix_(np.asarray(factors.perm_r), np.asarray(factors.perm_c))],
        a.toarray(),
        atol=tolerance * 10,
    )
    inverse = linalg.spsolve(a, sp.eye_array(len(b)))
    assert_solves(a, inverse.todense(), np.eye(len(b)), tolerance)
    if is_hermitian:
        assert_solves(a, linalg.cholesky(a).solve(b), b, tolerance)
    else:
        with pytest.raises(pa.linalg.LinAlgError, match="positive definite"):
            linalg.cholesky(a)


def test_badly_conditioned_matrices():
    scales = sp.diags_array(np.logspace(-12, 12, 49))
    hilbert = 1 / (1 + np.add.outer(range(10), range(10)))
    for a in (scales @ poisson(7), scales @ poisson(7) @ scales, sp.csr_array(hilbert)):
        b = a @ np.ones(a.shape[0])
        assert_solves(a, linalg.spsolve(a, b), b, 1e-13)


def test_a_singular_matrix_is_an_error():
    a = poisson(30)
    for singular in (a - sp.diags_array(a.sum(1)), sp.diags_array([1.0, 0.0]), np.ones((3, 3))):
        with pytest.raises(pa.linalg.LinAlgError, match="spsolve: the matrix is singular"):
            linalg.spsolve(singular, np.ones(singular.shape[0]))


@pytest.mark.parametrize("transform", [lambda f: f, pa.jit])
@pytest.mark.parametrize("name", [*ITERATIVE, "spsolve"])
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_gradients_are_those_of_a_dense_solve(name, dtype, transform):
    a, b = system(dtype, name in ("cg", "minres"), 4)

    def loss(a, b):
        if not pa.sparse.issparse(a):
            x = pa.linalg.solve(a, b)
        elif name == "spsolve":
            x = linalg.spsolve(a, b)
        else:
            x, _ = getattr(linalg, name)(a, b, rtol=1e-13)
        return pa.sin(x).real.sum()

    by_a, by_b = transform(pa.grad(loss, (0, 1)))(csr_array(a), pa.asarray(b))
    want_a, want_b = pa.grad(loss, (0, 1))(pa.asarray(a.toarray()), pa.asarray(b))
    np.testing.assert_allclose(by_b, want_b, atol=1e-9)
    np.testing.assert_allclose(by_a.todense(), np.asarray(want_a) * (a.toarray() != 0), atol=1e-9)


def test_what_has_no_derivative_is_refused():
    a, b = system()
    a = csr_array(a)

    def scaled(s):
        return linalg.LinearOperator(a.shape, lambda x: s * (a @ x), dtype=float)

    for call in (
        lambda s: linalg.cg(scaled(s), b)[0],
        lambda s: linalg.lsqr(a, s * b)[0],
        lambda s: linalg.eigsh(a * s)[0],
        lambda s: linalg.svds(a * s)[1],
    ):
        with pytest.raises(pa.TraceError):
            pa.grad(lambda s, call=call: call(s).sum())(2.0)


@pytest.mark.parametrize("name", [*ITERATIVE, "lsqr"])
def test_scipys_solvers_take_polyads_arrays(name):
    a, b = system()
    assert_solves(a, getattr(theirs, name)(csr_array(a), b)[0], b, 1e-3)


def test_operators_combine_as_matrices_do():
    a = system("complex128", False, 3)[0].toarray()
    own = linalg.aslinearoperator(a)
    np.testing.assert_allclose(
        (2j * own @ own.T - own.H / 2).H @ np.eye(9),
        (2j * a @ a.T - a.T.conj() / 2).T.conj(),
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a, b: linalg.cg(a, b[1:]), "vector of length 49"),
        (lambda a, b: linalg.gmres(a[1:], b), "not square"),
        (lambda a, b: linalg.cg(a, b * np.nan), "NaN"),
        (lambda a, b: linalg.cg(a, b, M=np.eye(2)), "preconditioner"),
        (lambda a, b: linalg.cg(a, b, maxiter=-1), "maxiter"),
        (lambda a, b: linalg.spsolve(a * np.inf, b), "infinity"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call(*system())


@pytest.mark.parametrize(
    "call",
    [
        lambda a, b: linalg.gmres(a, b, rtol=0, restart=2),
        lambda a, b: linalg.eigsh(a, which="SM"),
        lambda a, b: [linalg.splu(a) for _ in range(10_000)],
    ],
)
def test_ctrl_c_stops_a_solve(call):
    a = csr_array(poisson(300))
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        call(a, np.ones(a.shape[0]))


def test_a_compiled_function_may_factorise_a_constant():
    a, b = system()
    x, least = pa.jit(lambda b: (linalg.splu(a).solve(b), linalg.eigsh(a, 1, sigma=0)[0]))(b)
    assert_solves(a, x, b, 1e-14)
    np.testing.assert_allclose(least, np.linalg.eigvalsh(a.toarray())[:1])
