"""Factorisations and solutions of hard matrices, judged by residuals and orthogonality."""

import numpy as np
import pytest
import scipy.linalg
from matrices import (
    INEXACT,
    RECTANGLES,
    SIDES,
    adjoint,
    assert_orthonormal,
    assert_small,
    definite,
    general,
    hermitian,
    largest,
    scales,
    wide,
)
from oracle import sample
from polyad import linalg

pytestmark = pytest.mark.parametrize("dtype", INEXACT)


def each(matrices, shapes, dtype):
    return (named for shape in shapes for named in matrices(*np.atleast_1d(shape), dtype))


def invertible(dtype):
    squares = each(general, [(n, n) for n in SIDES], dtype)
    return ((name, a) for name, a in squares if name not in ("zero", "ones", "rank-deficient"))


def test_lu(dtype):
    for name, a in each(general, RECTANGLES, dtype):
        p, lower, upper = map(wide, linalg.lu(a))
        assert_small(p @ lower @ upper - a, largest(a), a, name)
        assert np.array_equal(np.triu(lower), np.eye(*lower.shape)) and not np.tril(upper, -1).any()
        # Complex pivots are chosen by the sum of the parts' magnitudes.
        assert largest(lower) <= (1.4143 if a.dtype.kind == "c" else 1)


def test_cholesky(dtype):
    for n in [*SIDES, 300]:
        grades = 2.0 ** np.linspace(-30, 30, n).round()
        factors = [1, np.outer(grades, grades), *(scale for _, scale in scales(dtype))]
        for factor in factors:
            a = (definite((n, n), dtype) * factor).astype(dtype)
            lower, roots = wide(linalg.cholesky(a)), np.sqrt(wide(a).diagonal().real)
            assert_small((lower @ adjoint(lower) - a) / np.outer(roots, roots), 1, a)
            assert not np.triu(lower, 1).any()


@pytest.mark.parametrize("mode", ["reduced", "complete"])
def test_qr(dtype, mode):
    for name, a in each(general, RECTANGLES, dtype):
        q, r = map(wide, linalg.qr(a, mode=mode))
        assert_small(q @ r - a, largest(a), a, name)
        assert_orthonormal(q, a, name)
        assert not np.tril(r, -1).any() and not r.diagonal().imag.any()


@pytest.mark.parametrize("full", [False, True])
def test_svd(dtype, full):
    for name, a in each(general, RECTANGLES, dtype):
        u, s, vh = map(wide, linalg.svd(a, full_matrices=full))
        want, k = np.linalg.svdvals(wide(a)), len(s)
        assert_small(u[:, :k] * s @ vh[:k] - a, want[0], a, name)
        assert_small([s - want, wide(linalg.svdvals(a)) - want], want[0], a, name)
        assert_orthonormal(u, a, name)
        assert_orthonormal(adjoint(vh), a, name)
        assert s[-1] >= 0 and np.all(s[:-1] >= s[1:])


def test_eigh(dtype):
    for name, a in each(hermitian, [*SIDES, 260], dtype):
        values, vectors = map(wide, linalg.eigh(a))
        want = np.linalg.eigvalsh(wide(a))
        assert_small(a @ vectors - vectors * values, largest(want), a, name)
        assert_small([values - want, wide(linalg.eigvalsh(a)) - want], largest(want), a, name)
        assert_orthonormal(vectors, a, name)
        assert np.all(values[:-1] <= values[1:])


def test_eig(dtype):
    sides = SIDES[:-1]
    jordan = [("jordan", (np.eye(n) + np.eye(n, k=-1)).astype(dtype)) for n in sides]
    cycles = [("cycle", np.roll(np.eye(n, dtype=dtype), 1, 0)) for n in sides]
    for name, a in [*each(general, [(n, n) for n in sides], dtype), *jordan, *cycles]:
        (values, vectors), norm = map(wide, linalg.eig(a)), np.linalg.norm(wide(a), 2)
        # As in LAPACK, the errors are small beside the balanced matrix and its vectors.
        _, (grades, _) = scipy.linalg.matrix_balance(wide(a), permute=False, separate=True)
        grades = grades[:, None] if name == "graded" else 1
        residuals = (a @ vectors - vectors * values) / grades
        assert_small(residuals / np.linalg.norm(vectors / grades, axis=0), norm, a, name)
        assert_small(np.linalg.norm(vectors, axis=0) - 1, 1, a, name)
        assert_small(wide(linalg.eigvals(a)).sum() - wide(a).trace(), norm, a, name)


def test_solve_and_inv(dtype):
    for name, a in invertible(dtype):
        b, identity = sample((len(a), 3), dtype), np.eye(len(a))
        for got, sides in [(linalg.solve(a, b), b), (linalg.inv(a), identity)]:
            assert_small(a @ wide(got) - sides, largest(a) * largest(got), a, name)


def test_stacks_of_small_matrices_pivot_each_for_itself(dtype):
    for n in range(1, 11):
        a = np.stack([m for name, m in general(n, n, dtype) if name in ("random", "huge", "tiny")])
        a = np.concatenate([a, sample((40, n, n), dtype), np.eye(n, dtype=dtype)[None, ::-1]])
        for matrix, inverse in zip(a, wide(linalg.inv(a)), strict=True):
            assert_small(matrix @ inverse - np.eye(n), largest(matrix) * largest(inverse), matrix)


def test_pinv_and_lstsq(dtype):
    for name, a in each(general, RECTANGLES, dtype):
        if name in ("ill-conditioned", "graded"):
            continue  # Some singular values lie so near the cutoff that rounding decides the rank.
        b, rtol = sample((len(a), 2), dtype), 1e-4
        want, values = np.linalg.pinv(wide(a), rtol=rtol), np.linalg.svdvals(wide(a))
        scale, rank = largest(want), np.count_nonzero(values > rtol * values[0])
        scale *= values[0] / values[rank - 1] if rank else 0
        assert_small(wide(linalg.pinv(a, rtol=rtol)) - want, scale, a, name)
        fit = linalg.lstsq(a, b, rtol)
        assert_small(wide(fit.solution) - want @ b, scale * np.linalg.norm(b), a, name)
        assert int(fit.rank) == int(linalg.matrix_rank(a, rtol=rtol)) == rank


def test_determinants_overflow_only_if_their_value_does(dtype):
    (_, huge), (_, tiny) = scales(dtype)
    a = np.diag([huge, huge, tiny, -tiny]).astype(dtype)
    assert_small(wide(linalg.det(a)) + 1, 1, a)
    sign, log = linalg.slogdet(a[:2, :2])
    assert np.isinf(np.asarray(linalg.det(a[:2, :2]))) and complex(sign) == 1
    assert_small(float(log) / np.log(huge) - 2, 1, a)
