from collections.abc import Sequence
from typing import Literal, TypeAlias, overload

from numpy.linalg import LinAlgError as LinAlgError
from numpy.typing import DTypeLike

from polyad._native import Array
from polyad._results import (
    EighResult,
    EigResult,
    LstsqResult,
    LUResult,
    PermutedLUResult,
    QRResult,
    SlogdetResult,
    SVDResult,
)
from polyad._typing import ArrayLike, Axes, Out, Shape

_Half: TypeAlias = Literal["L", "U"]
_MatrixOrder: TypeAlias = float | Literal["fro", "nuc"]

# Factorisations
@overload
def lu(
    x: ArrayLike, /, permute_l: Literal[False] = False, *, p_indices: bool = False
) -> LUResult: ...
@overload
def lu(
    x: ArrayLike, /, permute_l: Literal[True], *, p_indices: bool = False
) -> PermutedLUResult: ...
def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = "reduced") -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"]) -> tuple[Array, Array]: ...
@overload
def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = True, *, compute_uv: Literal[False], hermitian: bool = False
) -> Array: ...
def svdvals(x: ArrayLike, /) -> Array: ...
def eigh(a: ArrayLike, UPLO: _Half = "L") -> EighResult: ...
def eigvalsh(a: ArrayLike, UPLO: _Half = "L") -> Array: ...
def eig(a: ArrayLike) -> EigResult: ...
def eigvals(a: ArrayLike) -> Array: ...

# Systems
def solve(a: ArrayLike, b: ArrayLike) -> Array: ...
def solve_triangular(
    a: ArrayLike, b: ArrayLike, *, lower: bool = False, unit_diagonal: bool = False
) -> Array: ...
def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> LstsqResult: ...
def inv(a: ArrayLike) -> Array: ...
def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array: ...
def det(a: ArrayLike) -> Array: ...
def slogdet(a: ArrayLike) -> SlogdetResult: ...
def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array: ...
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Axes = None) -> Array: ...
def tensorinv(a: ArrayLike, ind: int = 2) -> Array: ...

# Products
def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Out = None,
    *,
    casting: str | None = None,
    dtype: DTypeLike | None = None,
) -> Array: ...
def tensordot(
    a: ArrayLike, b: ArrayLike, axes: int | Sequence[Shape] = 2, *, out: Out = None
) -> Array: ...
def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Out = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    casting: str | None = None,
    dtype: DTypeLike | None = None,
) -> Array: ...
def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array: ...
def matrix_power(a: ArrayLike, n: int) -> Array: ...
def multi_dot(arrays: Sequence[ArrayLike], *, out: Out = None) -> Array: ...
def gemm(
    a: ArrayLike, b: ArrayLike, c: Out = None, alpha: ArrayLike = 1, beta: ArrayLike = 0
) -> Array: ...
def axpy(alpha: ArrayLike, x: ArrayLike, y: Array) -> Array: ...

# Norms and parts
def vector_norm(
    x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2.0, out: Out = None
) -> Array: ...
def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: _MatrixOrder = "fro", out: Out = None
) -> Array: ...
def norm(
    x: ArrayLike,
    ord: _MatrixOrder | None = None,
    axis: Axes = None,
    keepdims: bool = False,
    *,
    out: Out = None,
) -> Array: ...
def cond(x: ArrayLike, p: _MatrixOrder | None = None) -> Array: ...
def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array: ...
def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array: ...
def matrix_transpose(x: ArrayLike, /) -> Array: ...
