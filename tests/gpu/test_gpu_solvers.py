"""Sparse solvers keep their vectors on the device."""

import numpy as np
import polyad as pa
import pytest
from differential import GPU
from polyad.sparse import linalg

DENSE = 3 * np.eye(8) - np.eye(8, k=1) - np.eye(8, k=-1)
SIDE = np.arange(8.0)


def on_host(x):
    assert x.device == GPU
    return np.asarray(x.to_device("cpu"))


@pytest.mark.parametrize("name", ["cg", "minres", "gmres", "bicgstab", "lsqr", "spsolve"])
def test_solves(name):
    found = getattr(linalg, name)(
        pa.sparse.csr_array(DENSE).to_device(GPU), pa.asarray(SIDE, device=GPU)
    )
    x = on_host(found if name == "spsolve" else found[0])
    np.testing.assert_allclose(x, np.linalg.solve(DENSE, SIDE), atol=1e-2)


def test_spectra():
    a, want = pa.sparse.csr_array(DENSE).to_device(GPU), np.linalg.eigvalsh(DENSE)[-2:]
    np.testing.assert_allclose(on_host(linalg.eigsh(a, 2)[0]), want)
    np.testing.assert_allclose(on_host(linalg.svds(a, 2)[1]), want)
