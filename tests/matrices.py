"""Matrices that are hard to factorise, and measures of a factorisation's error."""

import numpy as np
from oracle import sample

INEXACT = ["float32", "float64", "complex64", "complex128"]
# Both sides of the lengths at which the methods change.
SIDES = [1, 2, 3, 4, 7, 8, 9, 16, 17, 33, 49, 70, 150]
RECTANGLES = [(n, n) for n in SIDES] + [(1, 9), (9, 1), (5, 3), (40, 55), (200, 37), (30, 260)]


def wide(x):
    x = np.asarray(x)
    return x.astype(np.result_type(x.dtype, "float64"))


def adjoint(x):
    return wide(x).mT.conj()


def unitary(rows, columns, dtype, seed):
    return np.linalg.qr(wide(sample((rows, columns), dtype, seed))).Q


def spectra(k, dtype):
    """Singular values, by name."""
    eps = float(np.finfo(dtype).eps)
    yield "ill-conditioned", np.geomspace(1, 100 * eps, k)
    yield "rank-deficient", np.where(np.arange(k) < (k + 1) // 2, 2.0, 0.0)
    yield "repeated", 1.0 + np.arange(k) // 5
    yield "clustered", 1 + 4 * eps * np.arange(k)


def scales(dtype):
    """So far from one that squares overflow or vanish."""
    huge = float(np.finfo(dtype).max) ** 0.75
    return [("huge", huge), ("tiny", 1 / huge)]


def general(m, n, dtype):
    """Hard matrices of one shape, by name."""
    k, random = min(m, n), sample((m, n), dtype)
    yield "random", random
    yield "zero", 0 * random
    yield "ones", np.ones_like(random)
    for name, values in spectra(k, dtype):
        product = unitary(m, k, dtype, 1) * values @ adjoint(unitary(n, k, dtype, 2))
        yield name, product.astype(dtype)
    for name, scale in scales(dtype):
        yield name, random * scale
    yield "graded", (random * np.geomspace(1e-9, 1e9, m)[:, None]).astype(dtype)


def hermitian(n, dtype):
    """Hard Hermitian matrices, by name. Only some are definite."""
    basis, grades = unitary(n, n, dtype, 1), np.geomspace(1e-6, 1e6, n)
    random = wide(sample((n, n), dtype))
    wilkinson = np.diag(abs(np.arange(n) % 21 - 10.0)) + np.eye(n, k=1) + np.eye(n, k=-1)
    matrices = [(name, basis * values @ adjoint(basis)) for name, values in spectra(n, dtype)]
    matrices += [(name, random * scale) for name, scale in scales(dtype)]
    matrices += [("random", random), ("zero", 0 * random), ("wilkinson", wilkinson)]
    matrices += [("graded", random * grades * grades[:, None])]
    for name, a in matrices:
        yield name, ((a + adjoint(a)) / 2).astype(dtype)


def definite(shape, dtype):
    """Well-conditioned positive definite matrices."""
    a = wide(sample(shape, dtype, spread=1))
    a = a @ adjoint(a) + shape[-1] * np.eye(shape[-1])
    return ((a + adjoint(a)) / 2).astype(dtype)


def largest(x):
    return np.abs(wide(x)).max(initial=0)


def assert_small(error, scale, a, label=""):
    """No `error` is larger, beside `scale`, than a stable method leaves on a matrix like `a`."""
    bound = 4 * (max(a.shape[-2:]) + 4) * float(np.finfo(a.dtype).eps) * scale
    assert largest(error) <= bound, f"{label} {a.dtype} {a.shape}: {largest(error)} > {bound}"


def assert_orthonormal(columns, a, label=""):
    assert_small(adjoint(columns) @ wide(columns) - np.eye(columns.shape[-1]), 1, a, label)
