"""General eigenproblems on which QR iteration stalls, or loses the small eigenvalues."""

import itertools

import mpmath
import numpy as np
import pytest
from polyad import linalg


def distances(got, want):
    return abs(np.asarray(got)[:, None] - want).min(axis=0)


@pytest.mark.parametrize("blocks", [2, 3, 4])
@pytest.mark.parametrize("factor", [1, 1j])
def test_equal_blocks_that_are_barely_joined(blocks, factor):
    side, links = 2 * blocks, 10 ** -np.arange(2, 17, 0.5)
    for link, turn, sign, shift in itertools.product(links, [1, -1], [1, -1], [0, 1]):
        blocked = np.kron(np.eye(blocks), [[shift, 1], [turn, shift]])
        joins = link * np.diag(np.arange(side - 1) % 2, 1)
        ring = joins + sign * link * np.eye(side, k=1 - side)
        for a in blocked + ring, blocked + ring.T, blocked + joins + sign * joins.T:
            values, vectors = map(np.asarray, linalg.eig(factor * a))
            assert abs(factor * a @ vectors - vectors * values).max() < 1e-13
            # LAPACK's real iteration gives up on some of these too.
            want = np.linalg.eigvals(factor * a + 0j)
            assert distances(linalg.eigvals(factor * a), want).max() < 1e-9


@pytest.mark.parametrize("side", [2, 3, 6])
@pytest.mark.parametrize("is_complex", [False, True])
@pytest.mark.parametrize("scaled", ["rows", "columns", "both"])
def test_a_graded_matrix_keeps_its_small_eigenvalues_in_any_order(side, is_complex, scaled):
    random, rising = np.random.default_rng(side), 1e6 ** np.arange(side)
    for scales in rising, rising[::-1], random.permutation(rising):
        a = random.normal(size=(side, side)) + 3 * np.eye(side)
        a = a + 1j * random.normal(size=a.shape) if is_complex else a
        a = (
            a
            * (1 if scaled == "rows" else scales)
            * (1 if scaled == "columns" else scales[:, None])
        )
        with mpmath.workdps(150):
            want = np.array(mpmath.eig(mpmath.matrix(a.tolist()), right=False), complex)
        values, vectors = map(np.asarray, linalg.eig(a))
        assert abs(a @ vectors - vectors * values).max() < 1e-12 * abs(a).max()
        for got in values, linalg.eigvals(a):
            assert (distances(got, want) < 1e-11 * abs(want)).all()


def test_the_roots_of_a_complex_polynomial_over_many_orders():
    """One polynomial's error is partly luck, so many are compared with NumPy's errors."""
    errors = []
    for angles in np.random.default_rng(0).uniform(0, 7, (200, 7)):
        roots = 1e4 ** np.arange(-3, 4) * np.exp(1j * angles)
        companion = np.eye(7, k=-1, dtype=complex)
        companion[0] = -np.poly(roots)[1:]
        found = linalg.eigvals(companion), np.linalg.eigvals(companion)
        errors.append([(distances(values, roots) / abs(roots)).max() for values in found])
    ours, numpys = np.transpose(errors)
    assert np.median(ours) < np.median(numpys) and ours.max() < 3 * numpys.max()
