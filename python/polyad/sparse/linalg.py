"""Solvers and spectra, with the parameters and the results of `scipy.sparse.linalg`.

A matrix is dense or sparse, polyad's or another library's. All but the factorisations also take a
`LinearOperator`.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any

import polyad as pa
from polyad._native import Array, _Factors, _Operator
from polyad._sparse_forms import linalg as _forms
from polyad._typing import ArrayLike
from polyad.sparse._operators import LinearOperator, aslinearoperator, is_matrix, native

__all__ = [
    "ArpackNoConvergence",
    "LinearOperator",
    "SuperLU",
    "aslinearoperator",
    "bicgstab",
    "cg",
    "cholesky",
    "eigsh",
    "factorized",
    "gmres",
    "lsqr",
    "minres",
    "norm",
    "splu",
    "spsolve",
    "svds",
]

_Callback = Callable[[Any], object] | None
_Solution = tuple[Array, Any]


def _optional(x: Any) -> _Operator | None:
    return None if x is None else native(x)


def _check_counts(operation: str, **counts: int | None) -> None:
    for name, count in counts.items():
        if count is not None and count < 0:
            raise ValueError(f"{operation}: `{name}` is {count}; use 0 or more")


def _iterate(
    method: str,
    A: Any,
    b: ArrayLike,
    x0: Any,
    tolerances: tuple[float, float],
    maxiter: int | None,
    M: Any,
    **options: Any,
) -> _Solution:
    _check_counts(method, maxiter=maxiter)
    if isinstance(x0, str) and x0 == "Mb":
        x0 = b if M is None else aslinearoperator(M).matvec(b)
    x, info = native(A).iterate(method, b, x0, tolerances, maxiter, _optional(M), **options)
    # Under `jit` and `vmap` it is not known yet.
    with contextlib.suppress(pa.TraceError):
        return x, int(info)
    return x, info


def cg(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: _Callback = None,
) -> _Solution:
    """Solves `A @ x = b` by conjugate gradients, for a Hermitian positive definite `A`.

    It starts from `x0`, and stops when the residual's norm is at most `atol`, or `rtol` times that
    of `b`. `M` is near the inverse of `A`, and `callback` gets each iterate. It returns `x`, and
    an `info` that is 0, or the number of iterations if they ran out, or negative for a breakdown.
    """
    return _iterate("cg", A, b, x0, (rtol, atol), maxiter, M, on_iterate=callback)


def bicgstab(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: _Callback = None,
) -> _Solution:
    """As `cg`, by stabilised biconjugate gradients, for any square `A`."""
    return _iterate("bicgstab", A, b, x0, (rtol, atol), maxiter, M, on_iterate=callback)


def minres(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: _Callback = None,
    show: bool = False,
    check: bool = False,
) -> _Solution:
    """As `cg`, for `A - shift * I`, which is Hermitian and may be indefinite.

    Here `rtol` is a share of the norm of `A` times that of `x`. `show` prints how it ended, and
    `check` first tests that `A` and `M` are Hermitian.
    """
    for name, matrix in (("A", A), ("M", M)) if check else ():
        if matrix is not None and not _is_hermitian(aslinearoperator(matrix)):
            raise ValueError(f"minres: `{name}` is not Hermitian; use `gmres`")
    if shift:
        eye = pa.sparse.eye_array(pa.shape(b)[0], dtype="int8")
        if is_matrix(A):
            A = (pa.sparse.csr_array(A) if hasattr(A, "tocoo") else pa.asarray(A)) - eye * shift
        else:
            A = aslinearoperator(A) - aslinearoperator(eye) * shift
    x, info = _iterate("minres", A, b, x0, (rtol, 0), maxiter, M, on_iterate=callback)
    if show:
        print(f"minres: info {info}, residual {pa.linalg.norm(pa.ravel(b) - A @ x):.3e}")
    return x, info


def _is_hermitian(operator: LinearOperator) -> bool:
    u, v = pa.random.default_rng(0).standard_normal((2, operator.shape[1]))
    of_u, of_v = operator.matvec(u), operator.matvec(v)
    slack = 1e-6 * pa.linalg.norm(of_u) * pa.linalg.norm(v) / max(len(v), 1) ** 0.5
    return bool(abs(pa.vdot(of_u, v) - pa.vdot(u, of_v)) <= 10 * slack)


def gmres(
    A: Any,
    b: ArrayLike,
    x0: ArrayLike | None = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: _Callback = None,
    callback_type: str | None = None,
) -> _Solution:
    """As `cg`, for any square `A`, in at most `maxiter` cycles of `restart` steps, by default 20.

    With the `callback_type` `"x"`, `callback` gets the iterate after each cycle. With `"pr_norm"`
    it gets the relative residual after each step. So it does with `"legacy"` or none, and `maxiter`
    then counts steps.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"gmres: `callback_type` is {callback_type!r}; use x, pr_norm or legacy")
    _check_counts("gmres", restart=restart, maxiter=maxiter)
    size = max(pa.size(b), 1)
    restart = min(20 if restart is None else restart, size)
    maxiter = 10 * size if maxiter is None else maxiter
    each = 1 if callback and callback_type in (None, "legacy") else restart
    hook = {"on_iterate" if callback_type == "x" else "on_residual": callback}
    x, info = _iterate("gmres", A, b, x0, (rtol, atol), maxiter * each, M, restart=restart, **hook)
    return x, max(maxiter, 1) if isinstance(info, int) and info > 0 else info


def lsqr(
    A: Any,
    b: ArrayLike,
    damp: float = 0.0,
    atol: float = 1e-6,
    btol: float = 1e-6,
    conlim: float = 1e8,
    iter_lim: int | None = None,
    show: bool = False,
    calc_var: bool = False,
    x0: ArrayLike | None = None,
) -> tuple[Any, ...]:
    """The `x` with the least `norm(A @ x - b)**2 + damp**2 * norm(x - x0)**2`.

    It returns `(x, istop, itn, r1norm, r2norm, anorm, acond, arnorm, xnorm, var)`. An `istop` of 7
    says that the iterations ran out. `show` prints how it ended.
    """
    _check_counts("lsqr", iter_lim=iter_lim)
    settings = (damp, atol, btol, conlim)
    x, stop, count, estimates, variances = native(A).lsqr(b, x0, settings, iter_lim, calc_var)
    if show:
        print(f"lsqr: istop {stop} after {count} iterations, residual {estimates[0]:.3e}")
    return x, stop, count, *estimates, variances


def _sparse(A: Any) -> Any:
    return A if hasattr(A, "tocoo") else pa.sparse.csc_array(pa.asarray(A))


class SuperLU:
    """A factorised matrix. `splu` and `cholesky` make one.

    With the rows of the matrix moved to the places `perm_r`, and its columns to `perm_c`, it is
    `L @ U`. Solving does not keep those four, so they are computed when one is first asked for.
    """

    def __init__(self, A: Any, is_definite: bool = False) -> None:
        matrix = _sparse(A)
        self._factors, self.shape = _Factors(matrix, is_definite), matrix.shape

    def solve(self, rhs: ArrayLike, trans: str = "N") -> Array:
        """The solution for a vector or a matrix. `trans` is `"T"` or `"H"` for a transpose."""
        return self._factors.solve(rhs, trans)

    @functools.cached_property
    def _lu(self) -> tuple[Any, Any, Array, Array]:
        return self._factors.lu()

    @property
    def L(self) -> Any:
        """The lower factor, with ones on its diagonal."""
        return self._lu[0]

    @property
    def U(self) -> Any:
        """The upper factor."""
        return self._lu[1]

    @property
    def perm_r(self) -> Array:
        """The place of each row in `L @ U`."""
        return self._lu[2]

    @property
    def perm_c(self) -> Array:
        """The place of each column in `L @ U`."""
        return self._lu[3]

    @property
    def nnz(self) -> int:
        """The entries of both factors."""
        return int(self.L.nnz + self.U.nnz)


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """Factorises a square matrix. A singular one is a `LinAlgError`.

    It chooses its own ordering and pivots, so SuperLU's settings for those have no effect.
    """
    return SuperLU(A)


def cholesky(A: Any) -> SuperLU:
    """As `splu`, for a matrix that must be Hermitian and positive definite."""
    return SuperLU(A, is_definite=True)


def factorized(A: Any) -> Callable[[ArrayLike], Array]:
    """The function that solves with `A`: `splu(A).solve`."""
    return splu(A).solve


# The elements of a sparse right side that are dense at a time.
_BLOCK = 1 << 22


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """The `x` with `A @ x = b`, by `splu`.

    For one right side it is a dense vector, and for several it is sparse if `b` is.
    """
    is_sparse, shape = hasattr(b, "tocoo"), _shape(b)
    if shape[1:] in ((), (1,)):
        return _Factors.spsolve(_sparse(A), pa.ravel(b.toarray() if is_sparse else b))
    if not is_sparse:
        return _Factors.spsolve(_sparse(A), b)
    solve, width = factorized(A), max(_BLOCK // max(shape[0], 1), 1)
    sides: Any = pa.sparse.csc_array(b)
    blocks = (sides[:, at : at + width].todense() for at in range(0, max(shape[1], 1), width))
    return pa.sparse.hstack([pa.sparse.csc_array(solve(block)) for block in blocks])


class ArpackNoConvergence(RuntimeError):
    """`eigsh` ran out of restarts. It holds the `eigenvalues` and `eigenvectors` that converged."""

    def __init__(self, msg: str, eigenvalues: Any = None, eigenvectors: Any = None) -> None:
        super().__init__(msg)
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


def _start(v0: Any, rng: Any, length: int) -> Any:
    return pa.random.default_rng(rng).normal(size=length) if v0 is None and rng is not None else v0


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: float | None = None,
    which: str = "LM",
    v0: ArrayLike | None = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenvalues of a Hermitian `A` in rising order, and their eigenvectors as columns.

    `which` picks the largest or the smallest by magnitude (`"LM"`, `"SM"`) or by value (`"LA"`,
    `"SA"`), or both ends (`"BE"`). With `sigma` it speaks of `1 / (value - sigma)`, so the default
    finds the values nearest to `sigma`. `M` makes the problem `A @ x = value * M @ x`.
    """
    if mode != "normal":
        raise NotImplementedError(f"eigsh: there is no mode {mode!r}; use the normal one")
    _check_counts("eigsh", ncv=ncv, maxiter=maxiter)
    search = (k, which, _start(v0, rng, _shape(A)[0]), ncv, maxiter, tol)
    inverse = Minv if sigma is None else OPinv
    values, vectors = native(A).eigsh(search, sigma, _optional(M), _optional(inverse))
    if len(values) < k:
        raise ArpackNoConvergence(
            f"eigsh: only {len(values)} of {k} values have converged; raise `maxiter` or `ncv`, or "
            "give a `sigma` near them",
            values,
            vectors,
        )
    if return_eigenvectors:
        return values, vectors
    # Alone, SciPy gives them with the most wanted last.
    wanted = {"LM": abs(values), "SM": -abs(values), "SA": -values}.get(which, values)
    return values[pa.argsort(wanted, stable=True)] if sigma is None else values


def _shape(A: Any) -> tuple[int, ...]:
    return tuple(A.shape) if hasattr(A, "shape") else pa.shape(A)


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: ArrayLike | None = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: dict[str, Any] | None = None,
    *,
    random_state: Any = None,
) -> Any:
    """`(u, s, vh)` for the `k` largest singular values, or with `which="SM"` the smallest.

    `s` is in rising order. Whatever the `solver` and its `options`, it is by Lanczos's method.
    """
    _check_counts("svds", ncv=ncv, maxiter=maxiter)
    start = _start(v0, random_state if rng is None else rng, min(_shape(A)))
    u, s, vh = native(A).svds((k, which, start, ncv, maxiter, tol))
    if not return_singular_vectors:
        return s
    return (
        None if return_singular_vectors == "vh" else u,
        s,
        None if return_singular_vectors == "u" else vh,
    )


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """As `polyad.linalg.norm`, of a sparse array."""
    if not hasattr(x, "tocoo"):
        raise TypeError(f"norm: a {type(x).__name__} is not sparse; use `polyad.linalg.norm`")
    found = _forms.norm(x if pa.sparse.issparse(x) else pa.sparse.coo_array(x), ord, axis)
    if found is NotImplemented:
        raise ValueError(f"norm: there is no sparse norm of order {ord!r}; use the dense form")
    return found
