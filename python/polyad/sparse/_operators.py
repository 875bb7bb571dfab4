"""Matrices that are known only by their products with vectors."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import polyad as pa
from polyad._native import Array, _Operator

_Product = Callable[[Any], Any]


def is_matrix(x: Any) -> bool:
    """Whether its elements are at hand, in a dense or a sparse array."""
    return hasattr(x, "tocoo") or not hasattr(x, "matvec")


class LinearOperator:
    """A matrix that is given by its products with vectors.

    Call `LinearOperator(shape, matvec, rmatvec=None, matmat=None, dtype=None, rmatmat=None)`, where
    `rmatvec` multiplies by the conjugate transpose. Or derive from it, pass `dtype` and `shape` to
    `__init__`, and define `_matvec` and perhaps `_rmatvec`, `_matmat` and `_rmatmat`.
    """

    ndim = 2
    __array_ufunc__ = None

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        kind: Any = _Functions if cls is LinearOperator else cls
        made: Self = super().__new__(kind)
        return made

    def __init__(self, dtype: Any, shape: Any, *args: Any, **kwargs: Any) -> None:
        if args or kwargs or len(shape) != 2 or min(shape) < 0:
            raise ValueError(f"LinearOperator: the shape is {shape}; give two lengths")
        self.shape = (int(shape[0]), int(shape[1]))
        self.dtype: Any = None if dtype is None else np.dtype(dtype)

    def _matvec(self, x: Array) -> Any:
        if type(self)._matmat is LinearOperator._matmat:
            raise NotImplementedError("matvec: the operator has no product; define `_matvec`")
        return self._matmat(x.reshape(-1, 1))

    def _rmatvec(self, x: Array) -> Any:
        raise NotImplementedError("rmatvec: the operator has no adjoint; give it an `rmatvec`")

    def _matmat(self, x: Array) -> Any:
        return pa.stack([self.matvec(column) for column in x.T], axis=1)

    def _rmatmat(self, x: Array) -> Any:
        return pa.stack([self.rmatvec(column) for column in x.T], axis=1)

    def _has_adjoint(self) -> bool:
        return type(self)._rmatvec is not LinearOperator._rmatvec

    def _operand(self, operation: str, x: Any, axis: int, is_vector: bool) -> Array:
        given, rows = pa.asarray(x), self.shape[axis]
        fits = given.shape[1:] in ((), (1,)) if is_vector else given.ndim == 2
        if not fits or given.shape[:1] != (rows,):
            raise ValueError(
                f"{operation}: cannot multiply shape {self.shape} by {given.shape}; give a "
                f"{'vector' if is_vector else 'matrix'} of {rows} rows"
            )
        return given

    def matvec(self, x: Any) -> Array:
        """Its product with a vector or a column."""
        x = self._operand("matvec", x, 1, True)
        return pa.asarray(self._matvec(x)).reshape(self.shape[0], *x.shape[1:])

    def rmatvec(self, x: Any) -> Array:
        """The product of its conjugate transpose with a vector or a column."""
        x = self._operand("rmatvec", x, 0, True)
        return pa.asarray(self._rmatvec(x)).reshape(self.shape[1], *x.shape[1:])

    def matmat(self, X: Any) -> Array:
        """Its product with a dense matrix."""
        return pa.asarray(self._matmat(self._operand("matmat", X, 1, False)))

    def rmatmat(self, X: Any) -> Array:
        """The product of its conjugate transpose with a dense matrix."""
        return pa.asarray(self._rmatmat(self._operand("rmatmat", X, 0, False)))

    def adjoint(self) -> "LinearOperator":
        """The conjugate transpose."""
        return _Functions(self.shape[::-1], self.rmatvec, self.matvec, dtype=_dtype(self))

    def transpose(self) -> "LinearOperator":
        """The transpose."""
        return _Functions(
            self.shape[::-1],
            lambda x: self.rmatvec(x.conj()).conj(),
            lambda x: self.matvec(x.conj()).conj(),
            dtype=_dtype(self),
        )

    @property
    def H(self) -> "LinearOperator":
        """The conjugate transpose."""
        return self.adjoint()

    @property
    def T(self) -> "LinearOperator":
        """The transpose."""
        return self.transpose()

    def dot(self, x: Any) -> Any:
        """Its product with a number, a dense array or another operator."""
        if pa.isscalar(x):
            return _Functions(
                self.shape,
                lambda v: x * self.matvec(v),
                (lambda v: x.conjugate() * self.rmatvec(v)) if self._has_adjoint() else None,
                dtype=pa.result_type(_dtype(self), x),
            )
        if not isinstance(x, LinearOperator):
            return self.matvec(x) if pa.ndim(x) == 1 else self.matmat(x)
        return self._with(
            x,
            self.shape[1] == x.shape[0],
            lambda v: self.matvec(x.matvec(v)),
            lambda v: x.rmatvec(self.rmatvec(v)),
        )

    __call__ = __matmul__ = __mul__ = dot

    def __rmul__(self, x: Any) -> Any:
        return self.dot(x) if pa.isscalar(x) else self.T.dot(pa.asarray(x).T).T

    __rmatmul__ = __rmul__

    def __add__(self, other: "LinearOperator") -> "LinearOperator":
        if not isinstance(other, LinearOperator):
            return NotImplemented
        return self._with(
            other,
            self.shape == other.shape,
            lambda v: self.matvec(v) + other.matvec(v),
            lambda v: self.rmatvec(v) + other.rmatvec(v),
        )

    def __neg__(self) -> Any:
        return self.dot(-1)

    def __sub__(self, other: "LinearOperator") -> "LinearOperator":
        return self.__add__(-other)

    def __truediv__(self, number: complex) -> Any:
        return self.dot(1 / number)

    def _with(
        self, other: "LinearOperator", fits: bool, matvec: _Product, rmatvec: _Product
    ) -> "LinearOperator":
        if not fits:
            raise ValueError(
                f"LinearOperator: shapes {self.shape} and {other.shape} do not fit; transpose one"
            )
        return _Functions(
            (self.shape[0], other.shape[1]),
            matvec,
            rmatvec if self._has_adjoint() and other._has_adjoint() else None,
            dtype=pa.result_type(_dtype(self), _dtype(other)),
        )

    def __repr__(self) -> str:
        return f"LinearOperator(shape={self.shape}, dtype={self.dtype})"


def _dtype(operator: LinearOperator) -> Any:
    """Its dtype, or else that of its product with zeros of the narrowest one."""
    if operator.dtype is None:
        return operator.matvec(pa.zeros(operator.shape[1], "int8")).dtype
    return operator.dtype


class _Functions(LinearOperator):
    def __init__(
        self,
        shape: Any,
        matvec: _Product,
        rmatvec: _Product | None = None,
        matmat: _Product | None = None,
        dtype: Any = None,
        rmatmat: _Product | None = None,
    ) -> None:
        super().__init__(dtype, shape)
        given = {"_matvec": matvec, "_rmatvec": rmatvec, "_matmat": matmat, "_rmatmat": rmatmat}
        vars(self).update({name: own for name, own in given.items() if own is not None})
        self.dtype = _dtype(self)

    def _has_adjoint(self) -> bool:
        return "_rmatvec" in vars(self)


def aslinearoperator(A: Any) -> LinearOperator:
    """A dense or a sparse matrix, or whatever has a `shape` and a `matvec`, as an operator."""
    if isinstance(A, LinearOperator):
        return A
    if not is_matrix(A):
        adjoint, dtype = getattr(A, "rmatvec", None), getattr(A, "dtype", None)
        return _Functions(A.shape, A.matvec, adjoint, dtype=dtype)
    matrix: Any = pa.sparse.csr_array(A) if hasattr(A, "tocoo") else pa.atleast_2d(A)

    def forward(x: Any) -> Any:
        return matrix @ x

    def backward(x: Any) -> Any:
        return (matrix.T @ x.conj()).conj()

    return _Functions(matrix.shape, forward, backward, forward, matrix.dtype, backward)


def native(x: Any) -> _Operator:
    """What the solvers take."""
    if is_matrix(x):
        return _Operator(x)
    own = aslinearoperator(x)
    adjoint = own.rmatvec if own._has_adjoint() else None
    return _Operator.of_functions(own.shape, _dtype(own), own.matvec, adjoint)
