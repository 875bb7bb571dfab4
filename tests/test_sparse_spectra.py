"""`eigsh` and `svds`, against dense factorisations."""

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp
import scipy.sparse.linalg as theirs
from polyad.sparse import linalg
from test_sparse_solvers import poisson, system

pytestmark = pytest.mark.above_kernels

MATRICES = {
    "pairs": poisson(10) - 3.1 * sp.eye_array(100),
    "fivefold": sp.block_diag([poisson(4)] * 5),
    "clustered": sp.diags_array(np.r_[1 + 1e-9 * np.arange(6), np.linspace(2, 3, 80), [4] * 3]),
    "complex": system("complex128")[0],
    "identity": sp.eye_array(40),
}


def wanted(values, which, count):
    if which == "BE":
        return np.r_[values[: count // 2], values[count // 2 - count :]]
    score = {"LM": abs(values), "SM": -abs(values), "LA": values, "SA": -values}[which]
    return np.sort(values[np.argsort(score)[-count:]])


def assert_pairs(a, found, want, mass=None):
    values, vectors = map(np.asarray, found)
    weighted = vectors if mass is None else mass @ vectors
    np.testing.assert_allclose(values, want, atol=1e-11)
    np.testing.assert_allclose(a @ vectors, weighted * values, atol=1e-9)
    np.testing.assert_allclose(vectors.T.conj() @ weighted, np.eye(len(want)), atol=1e-10)


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
@pytest.mark.parametrize("name", MATRICES)
def test_repeated_and_clustered_values(name, which):
    a = MATRICES[name]
    want = wanted(np.linalg.eigvalsh(a.toarray()), which, 7)
    assert_pairs(a, linalg.eigsh(a, 7, which=which), want)


@pytest.mark.parametrize("sigma", [0, 2.51])
@pytest.mark.parametrize("name", MATRICES)
def test_the_values_near_a_shift(name, sigma):
    a = MATRICES[name]
    want = sigma + wanted(np.linalg.eigvalsh(a.toarray()) - sigma, "SM", 5)
    assert_pairs(a, linalg.eigsh(a, 5, sigma=sigma), want)


@pytest.mark.parametrize("sigma", [None, 0])
def test_a_mass_matrix(sigma):
    a, mass = poisson(7), system()[0]
    values = scipy.linalg.eigvalsh(a.toarray(), mass.toarray())
    want = wanted(values, "LM" if sigma is None else "SM", 4)
    assert_pairs(a, linalg.eigsh(a, 4, mass, sigma), want, mass)


def test_a_shift_at_the_zero_of_a_graphs_laplacian():
    a = poisson(12)
    a = sp.block_diag([a - sp.diags_array(a.sum(1))] * 2)
    assert_pairs(a, linalg.eigsh(a, 4, sigma=0), np.linalg.eigvalsh(a.toarray())[:4])


@pytest.mark.parametrize("which", ["LM", "SM", "LA", "SA", "BE"])
def test_values_alone_come_in_scipys_order(which):
    a = sp.diags_array(np.linspace(-5, 5.1, 40))
    got, want = (
        own.eigsh(a, 4, which=which, return_eigenvectors=False) for own in (linalg, theirs)
    )
    np.testing.assert_allclose(got, want, atol=1e-10)


def test_running_out_of_restarts():
    with pytest.raises(linalg.ArpackNoConvergence, match="of 6 values") as raised:
        linalg.eigsh(poisson(40), which="SA", maxiter=1)
    assert raised.value.eigenvectors.shape == (1600, len(raised.value.eigenvalues))


@pytest.mark.parametrize("which", ["LM", "SM"])
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_singular_values(dtype, which):
    tall, tolerance = system(dtype, False)[0][:, :30], np.finfo(dtype).eps ** 0.6
    for a in (tall, tall.T):
        u, s, vh = map(np.asarray, linalg.svds(a, 4, which=which))
        want = wanted(np.linalg.svdvals(a.toarray()), which, 4)
        np.testing.assert_allclose(s, want, rtol=tolerance, strict=True)
        np.testing.assert_allclose(a @ vh.T.conj(), u * s, atol=10 * tolerance)
        np.testing.assert_allclose(a.T.conj() @ u, vh.T.conj() * s, atol=10 * tolerance)


def test_an_unsymmetric_matrix_is_refused():
    with pytest.raises(ValueError, match="not symmetric"):
        linalg.eigsh(system(is_hermitian=False)[0])
