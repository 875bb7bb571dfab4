"""Products and norms."""

import functools
import math
import operator
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple

import polyad as pa
from polyad._native import _Operator
from polyad._sparse_forms.entries import axes_of, lines


def _operand(b: Any) -> Any:
    return b if pa.sparse.issparse(b) else pa.asarray(b)


def _sparse(b: Any) -> Any:
    return b if pa.sparse.issparse(b) else pa.sparse.coo_array(pa.atleast_1d(b))


def kron(a: Any, b: Any) -> Any:
    if a.ndim == pa.ndim(b) == 1:
        return outer(a, b).reshape(-1)
    return pa.sparse.kron(a, b) if a.ndim == pa.ndim(b) == 2 else NotImplemented


def outer(a: Any, b: Any) -> Any:
    return pa.sparse.kron(a.reshape(-1, 1), _sparse(b).reshape(1, -1))


def vdot(a: Any, b: Any) -> Any:
    left, right = a.reshape(-1), _operand(b).reshape(-1)
    if left.shape != right.shape:
        raise ValueError(
            f"vdot: the sizes {left.shape[0]} and {right.shape[0]} differ; give equal ones"
        )
    return vecdot(left, right)


def vecdot(a: Any, b: Any, *, axis: int = -1) -> Any:
    b = _operand(b)
    if (axis >= 0 and a.ndim != b.ndim) or not b.ndim or a.shape[axis] != b.shape[axis]:
        return NotImplemented
    products = (a.conj() if a.dtype.kind == "c" else a) * b
    return products.sum(axis, products.dtype)


def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    b = _operand(b)
    own, other = (range(a.ndim - axes, a.ndim), range(axes)) if pa.isscalar(axes) else axes
    own, other = normalize_axis_tuple(own, a.ndim), normalize_axis_tuple(other, b.ndim)
    lengths = [a.shape[at] for at in own]
    if lengths != [b.shape[at] for at in other]:
        raise ValueError(
            f"tensordot: axes {own} of {a.shape} do not match {other} of {b.shape}; name others"
        )
    (left, rows), kept = lines(a, own, False), [at for at in range(b.ndim) if at not in other]
    columns = tuple(b.shape[at] for at in kept)
    if not rows + columns:
        return vdot(a.conj().transpose(own), b.transpose(other))
    right = b.transpose(*other, *kept).reshape(math.prod(lengths), math.prod(columns))
    return (left @ right).reshape(rows + columns)


def inner(a: Any, b: Any) -> Any:
    return tensordot(a, b, (-1, -1)) if pa.ndim(b) else a * b


def matvec(a: Any, b: Any) -> Any:
    return a @ b if a.ndim == 2 and pa.ndim(b) == 1 else NotImplemented


def vecmat(a: Any, b: Any) -> Any:
    return a.conj() @ b if a.ndim == 1 and pa.ndim(b) == 2 else NotImplemented


def multi_dot(arrays: Any) -> Any:
    return functools.reduce(operator.matmul, arrays) if len(arrays) > 1 else NotImplemented


def matrix_power(a: Any, n: int) -> Any:
    if a.ndim != 2 or a.shape[0] != a.shape[1] or n < 0:
        return NotImplemented
    power: Any = pa.sparse.eye_array(a.shape[0], dtype=a.dtype).to_device(a.device)
    for bit in format(n, "b"):
        power = power @ power @ a if bit == "1" else power @ power
    return power


def diagonal(a: Any, *, offset: int = 0) -> Any:
    return a.diagonal(offset) if a.ndim == 2 else NotImplemented


def trace(a: Any, *, offset: int = 0, dtype: Any = None) -> Any:
    return a.diagonal(offset).sum(dtype=dtype) if a.ndim == 2 else NotImplemented


def vector_norm(a: Any, *, axis: Any = None, keepdims: bool = False, ord: float = 2) -> Any:
    return a._vector_norm(axis, keepdims, ord)[()]


def matrix_norm(a: Any, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return norm(a, ord, (-2, -1), keepdims)


def norm(a: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    axes = axes_of(a, axis)
    if ord is None or (ord == "fro" and len(axes) == 2):
        return vector_norm(a, axis=axes, keepdims=keepdims)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(a, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) == 2 and ord in (1, -1, pa.inf, -pa.inf):
        sums = a._vector_norm(axes[abs(ord) != 1], True, 1)
        return (pa.max if ord > 0 else pa.min)(sums, axis=axes, keepdims=keepdims)
    if len(axes) == a.ndim == 2 and ord == 2 and 0 not in a.shape:
        greatest = _Operator(a).svds((1, "LM", None, None, None, 0))[1]
        return greatest.reshape(1, 1) if keepdims else greatest[0]
    return NotImplemented
