"""The functions that are written in terms of others keep to their arguments' device."""

import numpy as np
import polyad as pa
import pytest
from differential import GPU, NAMESPACE, cases, holds, moved, results
from oracle import sample

NAMES = {
    "x": sample((4, 4)) + 9 * np.eye(4),
    "v": sample(4),
    "z": sample((4, 4), "complex128"),
    "i": np.array([2, 0, 2, 1]),
    "e": np.zeros((0, 4)),
    "s": pa.sparse.csr_array(np.array([[1.0, 0, 2, 0], [0, 3, 0, 0], [0, 0, 4, 0], [5, 0, 0, 6]])),
}

DENSE = """
    zeros_like(x); ones_like(x); full_like(x, 3); full((2, 4), v); linspace(v, 9, 3); meshgrid(v, v)
    tril(x); triu(v); tril(e); diag(v, 1); diag(x); round(x, 1); round(z, 1); clip(x, -1, v)
    real(z); imag(x); isclose(x, v); allclose(x, x); array_equal(x, x); nan_to_num(z / 0)
    where(x > 0); sum(e, axis=0); prod(e); median(x, axis=0); nanmedian(x); median(e, axis=0)
    quantile(x, [0.1, 0.7], axis=1); nanquantile(x, 0.3)
    cumulative_sum(x, axis=1, include_initial=True); nancumsum(x); diff(x, n=2)
    diff(v, prepend=0, append=v); trace(x); bincount(i); bincount(i, weights=v); histogram(x, 3)
    histogram(x, [-9, 0, 9], density=True); ravel(x.T); flip(x); rot90(x); unstack(x)
    split(x, [1, 3]); concat([x, e, z]); stack([v, i]); hstack([v, 1]); column_stack([v, v])
    append(v, 3); flatten_all([x, v]); add_n([x, x]); average_n([x, x]); tile(v, (2, 2)); tile(v, 0)
    repeat(v, 2); repeat(v, i); repeat(v, [1, 0, 2, 1]); roll(x, 1); take(x, i, axis=1)
    take(x, [0, 5]); take_along_axis(x, i[None], axis=1); unravel_index(i, (2, 2))
    take(x.T, i * 9, mode="wrap"); choose(i % 2, [v, 7]); choose(i % 2, [3, 7]); compress(i, x, 1)
    extract(x > 0, x); argwhere(x > 0); delete(x, i, 0); delete(v, [0, 2]); insert(x, i, v, axis=1)
    insert(v, 1, 0); insert(v, [2, 0], 5); resize(v, (2, 3)); trim_zeros(i); block([[x], [v]])
    vander(v); logspace(v, 1, 3); logspace(0, 1, 3, base=v * v); geomspace(v * v, 9, 3)
    triu_indices_from(x); diagflat(v); x.flat[::3]; v.view("uint8")
    ravel_multi_index((i, i), (3, 3)); pad(x, 1); pad(x, 5, "wrap"); pad(x, 5, "reflect")
    pad(x, 2, "linear_ramp"); pad(x, 1, "median"); pad(x, 1, "edge"); sort(x, axis=0)
    sort_with_indices(v); top_k(x, 2); sort_rows(x, 1); searchsorted(sort(v), 0.5); unique_values(i)
    unique_all(i); unique_counts(e); isin(i, i[:2]); isin(x, e); isin(i, 2); tensordot(x, x)
    average(x, 1, [1, 2, 3, 4], True); average(x, returned=True); cov(x, v, aweights=i); corrcoef(z)
    percentile(x, [5, 50], 1, method="inverted_cdf", weights=i); digitize(x, [3, 0])
    histogram(x, "auto"); histogram(x, "stone"); histogram(x, 5000); histogram2d(v, i, [2, [0, 3]])
    histogramdd(x, 2, density=True); gradient(x, 2, [0, 1, 3, 4], edge_order=2); trapezoid(x, v)
    interp(x, [0, 1], [2, 3j], left=0); interp(v, v, v, period=2); unwrap(x); ediff1d(v, [1, 2], 0)
    i0(3 * x); sinc(x); partition(v, 1)[1]; argpartition(v, 1)[1]; lexsort((v, i)); sort_complex(v)
    unique(x > 0, True, True, True, 0); isin(i, i, kind="table"); setxor1d(i, v); union1d(i, v)
    intersect1d(i, i, return_indices=True); searchsorted(v, x, sorter=argsort(v))
    packbits(x > 0, 1); unpackbits(packbits(i), count=11)
    vecdot(z, z); dot(x, v); outer(v, v); kron(x, v); einsum("ij,jk,k->i", x, x, v); einsum("ii", x)
    linalg.lu(x); linalg.cholesky(x @ x.T); linalg.qr(x); linalg.svd(x); linalg.eigh(x)
    linalg.eig(x); linalg.solve(x, v); linalg.solve_triangular(x, x); linalg.lstsq(x[:, :2], v)
    linalg.lstsq(x, x); linalg.inv(x); linalg.pinv(x); linalg.det(x); linalg.slogdet(x)
    linalg.matrix_rank(x); linalg.cross(v[:3], v[1:]); linalg.matrix_power(x, 0)
    linalg.matrix_power(x, -2); linalg.vector_norm(z, ord=3); linalg.vector_norm(x)
    linalg.matrix_norm(x, ord=2); linalg.norm(x, 1); linalg.norm(e); linalg.pinv(e)
    linalg.matrix_rank(e); fft.fft(z); fft.rfft(x, n=6); fft.irfft(z); fft.hfft(z)
    fft.fftn(x, s=(3, 5), axes=(0, 1)); fft.fftshift(x); signal.convolve(x, x[:2, :3])
    signal.correlate(v, v, method="fft"); signal.convolve(z, z, method="direct")
    special.logsumexp(x, axis=0); special.logsumexp(e, axis=0); nn.softmax(x)
    nn.log_softmax(x, axis=0); lib.stride_tricks.sliding_window_view(v, 2) * 1
    random.default_rng(0).permutation(x); random.default_rng(0).choice(v, 3); x.astype("int8")
    x.tolist(); x[1, 2].item(); str(x) == str(x.to_device("cpu"))
"""
SPARSE = """
    s + s.T; s * s; s * x; s + x; s * 2; s / v; abs(-s); s > 1; s @ s; x @ s; s.T.tocsr(); s.tocoo()
    s.tocsc(); s.asformat("row_sparse"); s.asformat("row_sparse").retain(i[1:])
    s.asformat("row_sparse") @ x; s.astype("int8"); s.sum(); s.sum(axis=0); s.max(axis=1)
    s.mean(axis=1); s.tocoo().min(axis=0); s.diagonal(); s.nonzero(); s[1:3]; s[:, ::2]; s[i]
    s[:, i]; s[i, i]; s[2, 2]; s[[1, 0]]; s.tocoo()[None, i]; s.reshape(2, 8); s.tocoo() * s[:1]
    sparse.csr_array(x); sparse.coo_array((v, (i, i)), shape=(3, 3))
    sparse.coo_array((v, ([0, 1, 1, 0], [0] * 4)))
    sparse.csr_array((v, i, [0, 2, 4]), shape=(2, 3)); sparse.vstack([s, s]); sparse.hstack([s, s])
    sparse.diags_array([v, v[1:]], offsets=[0, 1]); sparse.solve_triangular(s, v, lower=True)
    (s * 0).eliminate_zeros()
"""
WRITES = """
    put_along_axis(x, i[None], 0, axis=0); fill_diagonal(x, v); linalg.axpy(2, v, x)
    linalg.gemm(x, x, x.T, beta=1); x.__imatmul__(x); exp(v, out=x[0]); sum(x, axis=0, out=v)
    unflatten_into(x.ravel()[:4], [v]); s.__setitem__((i, i), v); s.__setitem__(1, 0)
    s.__setitem__((slice(2), 3), 7); s.__iadd__(s); random.default_rng(0).shuffle(x)
    put(x, i, v); put(x, [1, 7], 0); place(x, x > 0, v); putmask(x, x > 0, v)
    copyto(x, v, where=x > 0)
    x.__setitem__((x > 0).to_device("cpu"), 0); z.imag.__setitem__(..., x)
"""


def split(text):
    return [part.strip() for line in text.strip().splitlines() for part in line.split(";")]


def evaluated(expression, names):
    return eval(
        expression, {name: value for name, value in NAMESPACE.items() if name != "abs"}, names
    )


@pytest.mark.parametrize("expression", cases(split(DENSE) + split(SPARSE), 9))
def test_expression(expression):
    holds(lambda names: evaluated(expression, names), NAMES, ulps=200)


@pytest.mark.parametrize("statement", cases(split(WRITES), 5))
def test_write(statement):
    holds(lambda names: (evaluated(statement, names), names)[1], NAMES, ulps=200)


@pytest.mark.parametrize("call", split("""
    zeros(3, device=d); zeros((), device=d); ones((2, 3), order="F", device=d)
    full((), 2, device=d); eye(3, k=1, device=d); arange(2, 9, 3, device=d)
    arange(0, 1, 0.3, dtype="float32", device=d); linspace(0, 1, 7, device=d); tri(3, device=d)
    linspace([0, 1], 2, 3, device=d); fft.fftfreq(5, device=d); asarray([[1, 2]], device=d)
    array(2.5, device=d); astype(asarray([1.5]), "int8", device=d)
    ones_like(asarray([1, 2]), device=d); zeros(0, device=d); full(2, asarray([1, 2]), device=d)
    asarray(ones(3, device="cuda"), device=d); full(2, ones(2, device="cuda"), device=d)
    from_dlpack(ones(3), device=d); broadcast_to(arange(3.0), (2, 3))[:, ::-1].to_device(d)
"""))  # fmt: skip
def test_creation(call):
    got, want = (results(evaluated(call, {"d": device}), device)[0] for device in (GPU, "cpu"))
    np.testing.assert_array_equal(got, want, strict=True)


@pytest.mark.parametrize("suffix", ["npy", "npz", "safetensors", "csv"])
def test_saving(suffix, tmp_path):
    x, path = moved(NAMES["x"]).T, tmp_path / f"x.{suffix}"
    is_named = suffix in ("npz", "safetensors")
    pa.save(path, {"x": x} if is_named else x)
    assert (pa.load(path)["x"] if is_named else pa.load(path)).tolist() == x.tolist()
