"""NumPy's functions and ufuncs, given polyad's arrays, give polyad's."""

import numpy as np
import polyad as pa
import pytest
import scipy.special
from clients import assert_ours

RANDOM = np.random.default_rng(0)
SAMPLES = {
    "m": RANDOM.standard_normal((4, 4)),
    "t": RANDOM.standard_normal((2, 4, 6)),
    "v": np.array([3.0, -1.5, 3.0, 0.0]),
    "g": np.array([[np.nan, 2.0, -np.inf], [5.0, np.nan, 2.0], [np.inf, 1.0, 7.0]]),
    "i": np.array([2, 0, 3, 2]),
    "z": RANDOM.standard_normal(4) + 1j,
    "s": np.array([[4.0, 1.0], [1.0, 3.0]]),
}
# Each is run in NumPy's namespace: first on its own arrays, then on polyad's.
CALLS = """
all(m > 0, 1); any(a=i, keepdims=True); amax(m); amin(m, axis=0); max(t, (0, 2))
min(t, 1, None, True); sum(t, 1, "float32"); sum(i, where=True); prod(m, 0); mean(t, axis=-1)
std(t, 0, ddof=1); var(t, correction=1); argmax(t, 1); argmin(t, keepdims=True); count_nonzero(i)
ptp(t, 1); median(+t, 2, overwrite_input=True); nansum(g, 0); nanprod(g); nanmean(g, 1)
nanstd(t, 1); nanvar(t); nanmax(g, 0); nanmin(g); nanargmax(g, 1); nanargmin(g); nanmedian(g, 0)
nanquantile(t, [0.2, 0.5], 1); quantile(t, 0.3, method="lower"); percentile(t, [5, 50], 2)
nanpercentile(t, 10); cumsum(t); cumprod(m, 1); nancumsum(g, 0); nancumprod(g)
cumulative_sum(m, axis=1, include_initial=True); cumulative_prod(v); diff(t, 2, 1)
diff(v, prepend=0); bincount(i, v, minlength=6); histogram(t, 4, density=True); trace(t, 1, 1, 2)
sort(t, 0, kind="stable"); sort(t, axis=None); argsort(v, stable=True)
partition(t, 1, 0)[1]; argpartition(v, 2)[2]; argsort(v, 0, "stable")
searchsorted(sort(v), v, "right"); isin(v, i, invert=True); unique(g); unique(g, True, True, True)
unique(i[:0], return_counts=True); unique(m > 0, return_inverse=True); unique_all(i)
average(m, 0, v); cov(m, rowvar=False); corrcoef(m); digitize(m, sort(v)); histogram2d(v, i, 2)
histogramdd(m, 2); histogram_bin_edges(t, "auto"); gradient(m, 2); trapezoid(m, v); ediff1d(i, 1)
interp(m, sort(i), v); unwrap(3 * m); sinc(m); i0(m); lexsort((v, i)); sort_complex(v); packbits(i)
unpackbits(packbits(i)); union1d(v, i); intersect1d(v, i); setdiff1d(v, i); setxor1d(v, i)
unique_counts(i); unique_inverse(i); sort(unique_values(i)); nonzero(i); flatnonzero(m > 0)
argwhere(m > 0); argwhere(i[0, ...]); where(i); where(m > 0, m, 0); take(t, i, 1); take(t, [7, 0])
take_along_axis(m, argsort(m), 1); unravel_index(i, (2, 2)); ravel_multi_index((i, i), (4, 4))
clip(m, a_min=0, a_max=None); clip(m, -1, 1); clip(m, max=0.5); round(m, 1); around(m)
sum(m, initial=1); mean(m, where=m > 0); angle(z, True); fix(m); iscomplex(z); isreal(z)
real_if_close(z); array_equiv(v, m); select([v > 0], [i], 7); min_scalar_type(v); common_type(i, z)
nan_to_num(g, nan=1.0); real(z); imag(z); isclose(m, m.T, atol=1); allclose(m, m)
array_equal(g, g, equal_nan=True); isposinf(g); isneginf(g); iscomplexobj(z); isrealobj(z); shape(t)
ndim(t); size(t); size(t, 1); result_type(i, "float32"); can_cast(i, "int8")
may_share_memory(m, m.T); reshape(t, (6, -1), order="F"); reshape(t, shape=48); ravel(m, "F")
transpose(t); transpose(t, axes=(1, 0, 2)); matrix_transpose(t); swapaxes(t, 0, 2)
moveaxis(t, 0, -1); squeeze(m[:1]); expand_dims(m, (0, 2)); flip(t); fliplr(t); flipud(t)
rot90(m, 3); roll(m, 1); atleast_1d(v[0, ...]); atleast_2d(v, t); atleast_3d(v, m, v[0])
broadcast_to(v, (2, 4), subok=True); broadcast_arrays(m, v); concatenate([m, m], 1)
concatenate((i, i), dtype="float32"); concatenate([m, v], axis=None); stack([v, v], axis=-1)
hstack([v, i]); vstack([m, v]); dstack([v, v]); column_stack([m, v]); append(m, v)
unstack(t, axis=1); meshgrid(v, i, indexing="ij"); split(t, 3, 2); array_split(v, 3); hsplit(m, 2)
vsplit(m, [1]); dsplit(t, 2); tile(v, (2, 2)); repeat(m, i, 0); pad(m, 1)
block([[m, m]]); choose(i % 2, [v, 7]); compress(i, m, 1); extract(m > 0, m); delete(m, i, 0)
insert(m, 1, v, axis=1); resize(v, (2, 3)); trim_zeros(v); rollaxis(t, 2); diagflat(s); ix_(i, i)
diag_indices_from(m); tril_indices_from(m); triu_indices_from(m, 1); vander(v, 3); logspace(v, 1, 3)
geomspace(s, 9, 3); shares_memory(m[0], m[1]); take(v, i + 3, mode="wrap")
pad(m, ((1, 0), (0, 2)), "constant", constant_values=7)
pad(v, 2, mode="reflect", reflect_type="odd"); diag(v, 1); diagonal(t, 0, 1, 2); tril(m, -1)
triu(m); copy(m.T, order="C"); astype(m, "int8"); linspace(v, 9, 3); zeros_like(m, shape=3)
ones_like(m, "int8", order="F"); full_like(i, 7, shape=(2, 2)); empty_like(m, shape=0)
array([1, 2], "int8", ndmin=2, like=m); asarray([1.5], like=m); asanyarray(v, like=m)
ascontiguousarray(m.T, like=m); asfortranarray(m, like=m); zeros((2, 3), order="F", like=m)
ones(2, int, like=m); full(3, 1.5, like=m); empty(0, like=m); arange(1, 9, 2, like=m)
arange(3, like=m); eye(2, 3, k=1, like=m); eye(3, M=2, like=m); identity(2, like=m); tri(3, like=m)
frombuffer(b"ab", "uint8", like=m); dot(m, v); vdot(z, z); outer(v, i); kron(s, m)
tensordot(t, m, axes=(1, 0)); einsum("ij,kj", m, m, optimize="greedy"); inner(m, v)
cross(m[:, :3], v[:3]); convolve(v, i, "same"); correlate(z, z); poly(m)
polyval(v, m); polyadd(v, i); polysub(v, i); polymul(v, v); polydiv(v, v[:2]); polyder(v, 2)
polyint(v, k=1); polyfit(v, m, 1); linalg.cond(m, 1); linalg.multi_dot([m, m, v])
linalg.tensorsolve(m, v); linalg.tensorinv(m, 1); einsum_path("i,i", v, v)[0][1]
array2string(m, precision=2); array_str(m); array_repr(m)[5:]
lib.stride_tricks.sliding_window_view(t, (2, 3), axis=(1, -1))
lib.stride_tricks.sliding_window_view(m, (2, 4)); linalg.inv(m); linalg.det(m); linalg.slogdet(m)
linalg.solve(m, v); linalg.pinv(t); linalg.matrix_rank(m); linalg.matrix_power(m, 3)
linalg.cholesky(s); linalg.eigvalsh(s); abs(linalg.eigh(s).eigenvectors)
sort(abs(linalg.eigvals(m))); sort(abs(linalg.eig(s).eigenvalues)); abs(linalg.qr(m).Q)
abs(linalg.qr(m, mode="r")); linalg.svd(t, full_matrices=False).S; linalg.svd(m, compute_uv=False)
linalg.svdvals(m); linalg.lstsq(t[0].T, t[1, 0])[0]; linalg.norm(t, 1, 1); linalg.norm(t)
linalg.vector_norm(t, axis=1); linalg.matrix_norm(t, ord=2); linalg.cross(m[:, :3], v[:3])
linalg.diagonal(t); linalg.trace(t); linalg.outer(v, v); linalg.matmul(m, m); linalg.vecdot(m, v)
linalg.tensordot(m, m); linalg.matrix_transpose(t); fft.fftshift(m); fft.ifftshift(v); fft.hfft(z)
fft.ihfft(v); fft.fft(t, 5, 1, "ortho"); fft.ifft(z); fft.rfft(v); fft.irfft(z, n=7); fft.fft2(t)
fft.ifft2(t); fft.rfft2(t); fft.irfft2(t); fft.fftn(t); fft.ifftn(t, axes=(0, 1)); fft.rfftn(t)
fft.irfftn(t); add(i, v); true_divide(i, 2); arctan2(m, v); power(i, 2); conjugate(z); divmod(v, 2)
matvec(t.mT, m[:2]); vecmat(z, t); vecdot(m, v, keepdims=True, dtype='float32')
matmul(m, v); vecdot(m, m, axis=0); logical_not(i); add(i, 1, dtype="float32")
sqrt(i, dtype="float32"); less(i, v, dtype=bool); matmul(m, m, dtype="float32")
absolute(z, dtype="float64"); add.reduce(t); maximum.reduce(t, axis=(0, 2), keepdims=True)
logical_or.reduce(m > 1, None); multiply.accumulate(m); subtract.outer(m, i)
"""
WRITES = """
add(m, 1, out=m); matmul(m, m.T, out=m); sum(m, 0, out=v); add.at(v, i, 1); copyto(m, i)
copyto(m, 7, where=m > 0); fill_diagonal(m, 0); put_along_axis(v, i[:2], -1, 0)
put(m, i, v); putmask(m, m > 0, v); place(m, m > 0, v)
"""
SOURCES, WRITES = (text.strip().replace("\n", "; ").split("; ") for text in (CALLS, WRITES))


def evaluate(source, convert):
    arrays = {name: convert(sample.copy()) for name, sample in SAMPLES.items()}
    return eval(source, {**vars(np), **arrays}), list(arrays.values())


@pytest.mark.parametrize("source", SOURCES + WRITES)
def test_a_call_gives_numpys_result_and_effects(source):
    tolerance = 1e-6 if "float32" in source else 1e-12
    assert_ours(evaluate(source, pa.asarray), evaluate(source, np.asarray), tolerance)


@pytest.mark.parametrize(
    "source",
    ["cov(m)", "fmod(m, 2)", "add.reduceat(m, [0, 2])", "linalg.cond(m)", "sum(m, initial=1)"],
)
def test_it_is_polyad_that_computes(source):
    """NumPy could not read a traced array."""
    got = pa.jit(lambda m: eval(source, {**vars(np), "m": m}))(pa.asarray(SAMPLES["m"]))
    assert_ours(got, evaluate(source, np.asarray)[0], 1e-12)


def test_what_polyad_lacks_is_left_to_numpy():
    x = pa.asarray([0.0, 1.0])
    for result in (scipy.special._ufuncs.exp2(x), np.add(x, 1, signature="dd->d")):
        assert type(result) is pa.Array and result.tolist() == [1, 2]
    assert np.where(x, "a", "b").tolist() == ["b", "a"]
    assert np.ma.concatenate([x, np.ma.masked_array([1.0], True)]).count() == 2
    assert scipy.special._ufuncs.exp2(x, out=x) is x and x.tolist() == [1, 2]


def test_numpy_is_given_only_what_it_can_view():
    with pytest.raises(TypeError, match=r"exp2: polyad has no such function.*traced"):
        pa.grad(lambda x: scipy.special._ufuncs.exp2(x).sum())(pa.ones(2))
    with pytest.raises(TypeError, match="sparse"):
        scipy.special._ufuncs.exp2(pa.sparse.eye_array(2))


@pytest.mark.parametrize("source", ["add(m, m, dtype='int8')", "copyto(i, v)"])
def test_a_refusal_of_both_is_raised(source):
    with pytest.raises(TypeError, match="same_kind"):
        evaluate(source, pa.asarray)


def test_numpys_save_names_the_file_as_ever(tmp_path):
    np.save(tmp_path / "table.csv", pa.eye(2))
    np.testing.assert_array_equal(np.load(tmp_path / "table.csv.npy"), np.eye(2))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_numpys_archives_take_polyads_arrays(save, tmp_path):
    save(tmp_path / "a", pa.ones(1), b=pa.zeros(1))
    assert dict(np.load(tmp_path / "a.npz")) == {"arr_0": 1, "b": 0}


def test_windows_are_a_read_only_view_and_must_fit():
    x = pa.arange(4)
    windows = pa.lib.stride_tricks.sliding_window_view(x, 4)
    x[0] = 9
    assert windows.tolist() == [[9, 1, 2, 3]] and not windows.flags.writeable
    with pytest.raises(ValueError, match="window of 5 does not fit"):
        pa.lib.stride_tricks.sliding_window_view(x, 5)


@pytest.mark.parametrize("factor", [1, 1 + 2j])
def test_hermitian_reads_only_the_lower_triangle(factor):
    x = RANDOM.standard_normal((2, 3, 3)) * factor
    x[1] = np.tri(3)
    for call in (
        lambda x: np.linalg.pinv(x, 1e-9, True),
        lambda x: np.linalg.matrix_rank(x, hermitian=True),
        lambda x: np.linalg.svd(a=x, compute_uv=False, hermitian=True),
    ):
        np.testing.assert_allclose(np.asarray(call(pa.asarray(x))), call(x), atol=1e-12)
    with pytest.raises(np.linalg.LinAlgError, match="not square"):
        np.linalg.pinv(pa.ones((2, 3)), hermitian=True)


@pytest.mark.parametrize("join", [np.concatenate, np.stack])
def test_joining_heeds_the_rule_for_casting(join):
    parts = [pa.asarray([1.5])] * 2
    with pytest.raises(TypeError, match="same_kind"):
        join(parts, dtype=int)
    assert join(parts, dtype=int, casting="unsafe").ravel().tolist() == [1, 1]


@pytest.mark.parametrize(
    ("mode", "option"),
    [("edge", "constant_values"), ("mean", "end_values"), ("constant", "stat_length")],
)
def test_pad_refuses_an_option_of_another_mode(mode, option):
    for x in np.ones(2), pa.ones(2):
        with pytest.raises(ValueError, match=option):
            np.pad(x, 1, mode, **{option: 1})
