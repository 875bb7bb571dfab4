"""Every operation under `grad`, `jvp`, `vmap` and `jit`, through one checker."""

import numpy as np
import polyad as pa
import pytest
from checker import assert_same, check_all, check_mapped, leaves, projected

pytestmark = pytest.mark.above_kernels

la, nn, sp = pa.linalg, pa.nn, pa.sparse
CASES = {}


def drawn(*shapes, low=-2.0, high=2.0, is_complex=False):
    def make(seed):
        random = np.random.default_rng([seed, 7])

        def one(shape):
            real, imaginary = random.uniform(low, high, (2, *shape))
            return np.asarray(real + 1j * imaginary if is_complex else real)

        return [one(shape) for shape in shapes]

    return make


def case(name, function, *shapes, both=False, is_static=True, **bounds):
    CASES[name] = function, drawn(*shapes, **bounds), is_static
    if both:
        CASES[f"{name}-complex"] = function, drawn(*shapes, is_complex=True, **bounds), is_static


# Element-wise

for name in "abs atan asinh conj cos cosh exp exp2 expm1 imag negative positive real sign".split():
    case(name, getattr(pa, name), (2, 3), both=True)
for name in "sin sinh square tanh".split():
    case(name, getattr(pa, name), (2, 3), both=True, low=-1, high=1)
for name in "acos asin atanh tan".split():
    case(name, getattr(pa, name), (5,), both=True, low=-0.7, high=0.7)
for name in "acosh log log10 log1p log2 reciprocal sqrt".split():
    case(name, getattr(pa, name), (5,), both=True, low=1.2, high=3)
for function in [pa.ceil, pa.floor, pa.round, pa.trunc, nn.gelu, nn.sigmoid, pa.special.erf]:
    case(function.__name__, lambda x, f=function: f(x) * x, (5,))
case("erfc", pa.special.erfc, (5,))
for name in "gammaln digamma".split():
    case(name, getattr(pa.special, name), (5,), low=0.3, high=15)
    case(f"{name}-reflected", getattr(pa.special, name), (5,), low=-2.8, high=-2.2)
for name in "expit log_expit ndtr log_ndtr".split():
    case(name, getattr(pa.special, name), (5,))
case("log_ndtr-far", pa.special.log_ndtr, (5,), low=-40, high=-20)
case("erfinv", pa.special.erfinv, (5,), low=-0.9, high=0.9)
case("logit", pa.special.logit, (7,), low=0.1, high=0.9)
case("betaln", pa.special.betaln, (5,), (2, 1), low=0.5, high=20)
case("xlogy", pa.special.xlogy, (5,), (2, 1), low=0.5, high=3)
case("checkpoint", pa.checkpoint(lambda x, w: pa.tanh(x @ w) * x), (2, 3), (3, 3))
case("checkpoint-captures", lambda x, w: pa.checkpoint(lambda x: pa.sin(x * w))(x), (3,), (3,))
case("cbrt", pa.cbrt, (5,), low=-3, high=-0.5)
for name in "add subtract multiply".split():
    case(name, getattr(pa, name), (2, 1, 3), (4, 1), both=True)
for name in "divide pow".split():
    case(name, getattr(pa, name), (2, 1), (3,), both=True, low=0.5, high=2)
for name in "atan2 copysign fmax fmin hypot logaddexp maximum minimum".split():
    case(name, getattr(pa, name), (2, 1), (3,))
case("remainder", lambda a, b: (5 * a) % b + (5 * a) // b, (4,), (4,), low=0.5, high=2)
case("nextafter", pa.nextafter, (3,), (3,))
for power in [0, 1, 2, 3, 4, -1, -2, -3, 0.5, -0.5, 1.5, -1.5, -2.5, 2.7]:
    case(f"power{power}", lambda x, p=power: x**p, (5,), low=0.5, high=2)
case("number-to-power", lambda x: 2.0**x, (3,))
case("where", lambda a, b: pa.where(a > 0, a, b), (2, 3), (3,))
case("where-number", lambda a, b: pa.where(a, 1.0, b) + pa.where(0 * a, 1.0, b), (3,), (3,))
case("clip", pa.clip, (7,), (7,), ())
case("complex-inside", lambda x, y: abs(pa.exp(x + 1j * y) + 1), (3,), (3,))
case(
    "mixed-dtypes",
    lambda x: x * pa.arange(3, dtype="int8", device=x.device) + x ** pa.arange(3, device=x.device),
    (3,),
    low=1,
)
case("nan_to_num", pa.nan_to_num, (3,), both=True)
case("linspace", lambda a, b: pa.linspace(a, b, 4), (2,), ())

# Reductions


def with_gaps(x):
    return pa.where(pa.arange(x.size, device=x.device).reshape(x.shape) % 5 == 1, pa.nan, x)


for axis in [None, 1, (0, 2)]:
    for name in "sum mean prod var std".split():
        case(
            f"{name}{axis}",
            lambda x, n=name, a=axis: getattr(pa, n)(x, axis=a),
            (2, 3, 2),
            both=True,
        )
    for name in "max min median".split():
        case(f"{name}{axis}", lambda x, n=name, a=axis: getattr(pa, n)(x, axis=a), (2, 3, 2))
    for name in "nansum nanmean nanprod nanvar nanstd nanmax nanmin nanmedian".split():
        case(
            f"{name}{axis}",
            lambda x, n=name, a=axis: getattr(pa, n)(with_gaps(x), axis=a),
            (2, 4, 2),
        )
case("var-rows", lambda x: pa.std(x, axis=-1, correction=1, keepdims=True), (3, 9))
case(
    "prod-zeros",
    lambda x: pa.prod(x * pa.asarray([[1, 0, 1], [0, 0, 1]], device=x.device), axis=1),
    (2, 3),
)
case("sum-empty", lambda x: pa.sum(x[:0], axis=0) + x[0], (2, 3))
case("argmax", lambda x: x[pa.argmax(x)] * x[pa.nanargmin(x)], (5,))
case("quantile", lambda x: pa.quantile(x, [0.2, 0.7], axis=0), (6, 2))
for axis in [0, 1]:
    case(f"cumsum{axis}", lambda x, a=axis: pa.cumulative_sum(x, axis=a), (3, 4), both=True)
    case(f"cumprod{axis}", lambda x, a=axis: pa.cumulative_prod(x, axis=a), (3, 6), both=True)
case("quantile-of-q", lambda x, q: pa.quantile(x, q), (6,), (2,), low=0, high=1)
case(
    "weighted-percentile",
    lambda x, w: pa.percentile(x, [20, 70], 0, method="inverted_cdf", weights=w * w) ** 2,
    (6, 2),
    (6,),
)
case("average", lambda x, w: pa.average(x, 1, w), (2, 3), (3,), low=0.5)
case("cov", lambda x, w: pa.cov(x, aweights=abs(w)), (2, 4), (4,), both=True)
case("corrcoef", lambda x, y: pa.corrcoef(x, y)[0, 1], (5,), (5,))
case("histogram", lambda x, w: pa.histogram(x, 3, weights=w, density=True), (7,), (7,), low=0.5)
case("histogram2d", lambda x, y: pa.histogram2d(x, y, 2, weights=x * y), (7,), (7,))
case("gradient", lambda y, x: pa.gradient(y, x.cumsum(), edge_order=2), (5,), (5,), low=0.5)
case("trapezoid", pa.trapezoid, (2, 4), (4,))
case("interp", lambda x, xp, fp: pa.interp(x, pa.sort(xp), fp), (6,), (4,), (4,))
case("interp-complex", lambda x, fp: pa.interp(x, x * 0.5, fp * (1 + 2j), period=3), (3,), (3,))
case("unwrap", lambda x: pa.unwrap(x, period=1.5) ** 2, (6,))
case("partition", lambda x: pa.partition(x, 2)[2] * x[pa.argpartition(x, 1)[1]], (6,))
case("lexsort", lambda x, y: x[pa.lexsort((x, y > 0))] ** 2, (6,), (6,))
case("sinc", pa.sinc, (5,))
case("diff", lambda x: pa.diff(x, n=2, prepend=1.0), (5,))
case("softmax", lambda x: (nn.softmax(x), nn.log_softmax(x, axis=0)), (3, 6))
case("logsumexp", lambda x: pa.special.logsumexp(x, axis=1), (3, 6))
for order in [1, 2, 3, np.inf]:
    case(
        f"vector_norm{order}",
        lambda x, o=order: la.vector_norm(x, ord=o, axis=0),
        (4, 2),
        both=True,
    )

# Moving elements

for name, key in {
    "slice": np.s_[1:, ::-2],
    "row": np.s_[-1],
    "element": np.s_[1, 2],
    "new-axis": np.s_[None, ..., None, 1],
    "nothing": np.s_[2:1],
    "rows": np.s_[[2, 0, 2]],
    "columns": np.s_[:, [[1, 1], [3, 0]]],
    "pairs": np.s_[[0, 2, 0], [1, 1, 1]],
    "mask": np.s_[np.eye(3, 4, dtype=bool)],
    "row-mask": np.s_[np.array([True, False, True])],
}.items():

    def assigned(x, value, key=key):
        x = x.copy()
        x[key] = value * pa.arange(1, x[key].size + 1, device=x.device).reshape(x[key].shape)
        return x * x

    def updated(x, value, key=key):
        x = x.copy()
        x[key] *= value
        return x

    case(f"get-{name}", lambda x, key=key: x[key] ** 2, (3, 4), both=name == "slice")
    case(f"set-{name}", assigned, (3, 4), ())
    case(f"update-{name}", updated, (3, 4), ())


def written(x, write):
    x = x.copy()
    write(x)
    return x * x


def by_parts(x, y):
    z = pa.zeros_like(x, dtype="complex128")
    z.real, z.imag = x, y
    return z * z


case("set-parts", by_parts, (3,), ())
case("set-by-value", lambda x: written(x, lambda y: y.__setitem__(y > 0, 0.5)), (6,))
case(
    "traced-index",
    lambda x, y: written(x, lambda z: z.__setitem__(pa.argmax(y), y[0])),
    (4, 2),
    (4,),
)
case(
    "add_at", lambda x, v: written(x, lambda y: pa.add_at(y, [1, 1, 0], v, axis=1)), (2, 3), (2, 3)
)
case(
    "put_along",
    lambda x, v: written(x, lambda y: pa.put_along_axis(y, v.argsort(1), v, 1)),
    (2, 3),
    (2, 2),
)
case("fill_diagonal", lambda x, v: written(x, lambda y: pa.fill_diagonal(y, v)), (3, 3), (3,))
case("out", lambda x, y: written(x, lambda z: pa.multiply(z, y, out=z)), (2, 3), (3,))
case("mask-by-value", lambda x: x[x > 0] ** 2, (7,), is_static=False)
case("unique", lambda x: pa.unique_values(x) ** 2, (5,), is_static=False)
case("reshape", lambda x: (x.T.reshape(2, 6) ** 2, x.reshape(6, 2, order="F")), (3, 4))
case("permute", lambda x: pa.flip(pa.permute_dims(x, (2, 0, 1)), axis=1) ** 2, (2, 3, 4))
case("broadcast", lambda x: pa.broadcast_to(x, (2, 3, 4)) ** 2, (3, 1))
case(
    "diagonals", lambda x: (pa.diagonal(x, 1) ** 2, pa.diag(x[0]), pa.trace(x), pa.triu(x)), (3, 4)
)
case(
    "concat", lambda a, b: pa.concat([a, b, pa.ones_like(a[:, :1]), a], axis=1) ** 2, (2, 3), (2, 2)
)
case("stack", lambda a, b: pa.stack([a * b, b], axis=-1) ** 2, (5,), (5,), both=True)
case("split", lambda x: [part**2 for part in pa.array_split(x, 3)], (7,))
case(
    "tile", lambda x: (pa.tile(x, (2, 2)) ** 2, pa.repeat(x, pa.asarray([2, 0, 1]), axis=1)), (2, 3)
)
case("roll", lambda x: pa.roll(x, (1, -2), axis=(0, 1)) * x, (3, 5))
case("full", lambda x: pa.full((2, 3), x) ** 2, ())
for mode in "constant edge linear_ramp maximum mean median reflect symmetric wrap".split():
    case(f"pad-{mode}", lambda x, m=mode: pa.pad(x, ((1, 2), (3, 0)), mode=m) ** 2, (3, 4))
case("sort", lambda x: (pa.sort(x, axis=0) ** 2, pa.sort(x, descending=True)), (3, 4))
case("top_k", lambda x: pa.top_k(x, 2)[0] ** 2, (2, 5))
case("take_along", lambda x, y: pa.take_along_axis(x, pa.argsort(y), axis=1) ** 2, (2, 4), (2, 4))
case("take-middle", lambda x, y: pa.take(x, pa.argsort(y), axis=1) ** 2, (2, 3, 2), (3,))
case("searchsorted", lambda x, y: y * pa.searchsorted(pa.sort(x), y), (5,), (3,))
case("bincount", lambda w: pa.bincount(pa.asarray([0, 2, 2], device=w.device), w) ** 2, (3,))

# Products and factorisations

for a, b in [((2, 3), (3, 4)), ((3,), (3, 2)), ((2, 3), (3,)), ((3,), (3,)), ((2, 1), (1, 3))]:
    case(f"matmul{a}{b}", pa.matmul, a, b, both=True)
for a, b in [((2, 2, 3), (3, 2)), ((2, 3), (2, 3, 2)), ((2, 1, 2, 3), (3, 3, 1))]:
    case(f"matmul{a}{b}", pa.matmul, a, b)
case("einsum", lambda a, b: pa.einsum("iij,jk->ki", a, b), (2, 2, 3), (3, 2))
case(
    "products",
    lambda a, b: (pa.vecdot(a, b), la.cross(a, b), pa.kron(a, b)),
    (2, 3),
    (2, 3),
    both=True,
)


def regular(a):
    return a + 5 * pa.eye(*a.shape[-2:], device=a.device)


def rebuilt(values, vectors):
    """Eigenvectors in a form that has no arbitrary phase."""
    return values, vectors[..., :, None, :] * pa.conj(vectors[..., None, :, :])


def svd_parts(a):
    u, s, vh = la.svd(a, full_matrices=False)
    return s, u[:, :, None] * vh[None], rebuilt(s, u)


def eig_parts(a):
    values, vectors = la.eig(a + pa.diag(pa.asarray([0.0, 9.0, 20.0], device=a.device)))
    order = pa.argsort(pa.real(values))
    return rebuilt(values[order], vectors[:, order])


case("solve", lambda a, b: la.solve(regular(a), b), (3, 3), (3, 2), both=True)
case("solve-stacks", lambda a, b: la.solve(regular(a), b), (2, 1, 3, 3), (2, 3, 1))
case("solve-vector", lambda a, b: la.solve(regular(a), b), (2, 3, 3), (3,))
for lower in [False, True]:
    for unit in [False, True]:

        def triangular(a, b, lower=lower, unit=unit):
            return la.solve_triangular(regular(a), b, lower=lower, unit_diagonal=unit)

        case(f"solve_triangular-{lower}-{unit}", triangular, (3, 3), (3, 2), both=True)
    half = "L" if lower else "U"
    case(
        f"cholesky{half}",
        lambda a, u=not lower: la.cholesky(regular(a / 2), upper=u),
        (2, 3, 3),
        both=True,
    )
    case(f"eigh{half}", lambda a, h=half: rebuilt(*la.eigh(a, h)), (3, 3), both=True)
    case(f"eigvalsh{half}", lambda a, h=half: la.eigvalsh(a, h), (2, 3, 3), both=True)
case("inv", lambda a: la.inv(regular(a)), (2, 3, 3), both=True)
case("det", la.det, (2, 3, 3), both=True)
case("slogdet", lambda a: la.slogdet(regular(a)), (3, 3), both=True)
case("matrix_power", lambda a: la.matrix_power(regular(a) / 5, -3), (2, 2))
case("eig", eig_parts, (3, 3), both=True)
case("eigvals", lambda a: pa.sum(pa.exp(la.eigvals(a))), (3, 3), both=True)
for shape in [(3, 3), (4, 2), (2, 4)]:
    case(f"lu{shape}", lambda a: la.lu(a)[1:], shape, both=True)
    case(f"qr{shape}", lambda a: la.qr(regular(a)), shape, both=True)
    case(f"qr-r{shape}", lambda a: la.qr(regular(a), mode="r"), shape)
    case(f"svd{shape}", svd_parts, shape, both=True)
    case(f"svdvals{shape}", lambda a: (la.svdvals(a), la.svd(a).S), shape, both=True)
    case(f"pinv{shape}", lambda a: la.pinv(regular(a)), shape, both=True)
    case(f"lstsq{shape}", lambda a, b: la.lstsq(regular(a), b)[0], shape, shape[:1])
case("pinv-low-rank", lambda a, b: la.pinv(regular(a) @ regular(b), rtol=1e-9), (4, 2), (2, 3))
case("matrix_norm", lambda a: [la.matrix_norm(a, ord=o) for o in ("fro", "nuc", 1, 2)], (3, 2))

# Signals

for name in ["fft", "ifft", "hfft"]:
    case(name, lambda x, n=name: getattr(pa.fft, n)(x, axis=0, norm="ortho"), (5, 2), both=True)
for n in [4, 5, 9]:
    case(f"rfft{n}", lambda x, n=n: pa.fft.rfft(x, n=n), (2, 6))
    case(f"irfft{n}", lambda x, n=n: pa.fft.irfft(x, n=n), (2, 4), both=True)
case("fftn", lambda x: (pa.fft.fftn(x), pa.fft.irfftn(x), pa.fft.fftshift(x)), (3, 4), both=True)
case("rfftn", lambda x: (pa.fft.rfftn(x), pa.fft.ihfft(x)), (3, 4))
for method in ["direct", "fft"]:
    for mode in ["full", "same", "valid"]:

        def filtered(a, b, mode=mode, method=method):
            return pa.signal.convolve(a, b, mode, method), pa.signal.correlate(a, b, mode, method)

        case(f"convolve-{method}-{mode}", filtered, (4, 5), (2, 3), both=mode == "same")
for name, (x, w, options) in {
    "plain": ((2, 3, 7), (2, 3, 3), {}),
    "strided": ((2, 2, 8, 6), (3, 2, 3, 2), {"stride": (3, 2), "padding": 1}),
    "dilated": ((1, 2, 9), (2, 2, 3), {"dilation": 3, "stride": 2, "padding": [(0, 2)]}),
    "grouped": ((2, 4, 5, 4), (6, 2, 2, 2), {"groups": 2}),
    "wide-margins": ((1, 1, 4), (2, 1, 2), {"padding": [(4, 3)], "stride": 2}),
    "3d": ((1, 2, 3, 4, 3), (2, 1, 2, 2, 2), {"groups": 2, "stride": (1, 2, 1)}),
}.items():
    case(f"conv-{name}", lambda x, w, b, o=options: nn.conv(x, w, b, **o), x, w, w[:1])
for name, options in {
    "plain": {"kernel_size": 2},
    "overlapping": {"kernel_size": 3, "stride": 2, "padding": 1},
    "dilated": {"kernel_size": (2, 3), "stride": 1, "dilation": 2},
}.items():
    case(f"max_pool-{name}", lambda x, o=options: nn.max_pool(x, **o) ** 2, (1, 2, 5, 6))
    case(f"avg_pool-{name}", lambda x, o=options: nn.avg_pool(x, **o) ** 2, (1, 2, 5, 6))

# Sparse arrays

COORDS = np.array([0, 0, 1, 2, 2, 3, 3, 0]), np.array([0, 2, 1, 0, 2, 1, 3, 2])
for kind in ["coo", "csr", "csc", "row_sparse"]:

    def matrix(values, kind=kind):
        return sp.coo_array((values, COORDS), shape=(4, 4)).asformat(kind)

    fixed = matrix(np.arange(1.0, 9.0))
    # Leaving the row-sparse format drops zeros, so then the entries depend on the values.
    own = {"is_static": kind != "row_sparse"}
    case(
        f"{kind}-dense",
        lambda v, x, m=matrix: (m(v) @ x, x.T @ m(v), m(v) @ x[:, 0]),
        (8,),
        (4, 2),
        both=kind == "csr",
    )
    case(f"{kind}-fixed", lambda x, a=fixed: (a.to_device(x.device) @ x) ** 2, (4, 2))
    case(f"{kind}-sparse", lambda v, m=matrix: (m(v) @ m(v * v).T).todense(), (8,), **own)
    case(f"{kind}-sum", lambda v, m=matrix: (m(v) + m(v * v).T * m(v)).todense(), (8,), **own)
    case(
        f"{kind}-scaled",
        lambda v, x, m=matrix: pa.sin(m(v) * x).todense() + (m(v) + x),
        (8,),
        (4, 4),
    )
    case(
        f"{kind}-folds",
        lambda v, m=matrix: [f(m(v), axis=a) ** 2 for f in (pa.sum, pa.max) for a in (0, 1)],
        (8,),
    )
    case(
        f"{kind}-sampled",
        lambda a, b, p=fixed: sp.sampled_matmul(p.to_device(a.device), a, b).data,
        (4, 3),
        (3, 4),
    )
for lower in [False, True]:

    def solved(v, b, lower=lower):
        a = sp.coo_array((v, COORDS), shape=(4, 4)).tocsr() + 5 * sp.eye_array(4).to_device(
            v.device
        )
        return [sp.solve_triangular(a, b, lower=lower, unit_diagonal=u) for u in (False, True)]

    case(f"sparse-solve-{lower}", solved, (8,), (4, 2))


@pytest.mark.parametrize("name", CASES)
def test_rule(name):
    check_all(*CASES[name])


@pytest.mark.parametrize("name", CASES)
def test_single_precision_arguments_have_single_precision_gradients(name):
    function, make_args, _ = CASES[name]
    wide = make_args(0)
    narrow = [x.astype("complex64" if x.dtype.kind == "c" else "float32") for x in wide]
    gradient = pa.grad(projected(function, wide, seed=1), range(len(wide)))
    want = [g.astype(x.dtype) for g, x in zip(leaves(gradient(*wide)), narrow, strict=True)]
    assert_same(gradient(*narrow), want, 2e-3)


def test_operations_on_integers_are_mapped():
    def function(a, b):
        places = pa.ravel_multi_index((a % 2, b % 3), (2, 3))
        return a << (b % 3), a // b, pa.isin(a, b), pa.count_nonzero(a > b), pa.argsort(a), places

    lanes = [list(np.random.default_rng(seed).integers(1, 9, (2, 5))) for seed in range(3)]
    check_mapped(function, lanes)


@pytest.mark.parametrize(
    ("function", "x", "want"),
    [
        (lambda x: pa.max(x), [2.0, 2.0, 1.0], [0.5, 0.5, 0.0]),
        (lambda x: pa.maximum(x, 0).sum(), [-1.0, 0.0, 1.0], [0.0, 0.5, 1.0]),
        (lambda x: abs(x).sum(), [0.0], [0.0]),
        (lambda x: pa.hypot(*x) + pa.atan2(*x), [0.0, 0.0], [0.0, 0.0]),
        (lambda x: pa.prod(x), [2.0, 0.0, 3.0], [0.0, 6.0, 0.0]),
        (lambda x: pa.cumulative_prod(x).sum(), [2.0, 0.0, 3.0], [1.0, 8.0, 0.0]),
        (lambda x: (x ** pa.arange(3)).sum(), [0.0, 0.0, 0.0], [0.0, 1.0, 0.0]),
        (lambda x: x[0] ** x[1], [0.0, 2.0], [0.0, 0.0]),
        (lambda x: pa.std(x), [1.0, 1.0], [0.0, 0.0]),
        (lambda x: pa.logaddexp(x[0], x[1]), [-np.inf, 1.0], [0.0, 1.0]),
        (lambda x: pa.special.logsumexp(x), [1000.0, 1000.0, -np.inf], [0.5, 0.5, 0.0]),
        (lambda x: x[0] / x[1], [1e200, 1e200], [1e-200, -1e-200]),
        (la.det, [[1.0, 2.0], [2.0, 4.0]], [[4.0, -2.0], [-2.0, 1.0]]),
        (lambda x: la.pinv(x)[0, 1], np.eye(2), [[0.0, -1.0], [0.0, 0.0]]),
        (lambda x: la.eigvalsh(x).sum(), np.eye(2), np.eye(2)),
        (lambda x: nn.max_pool(x, 2).sum(), [[[1.0, 1.0, 0.0, 3.0]]], [[[1.0, 0.0, 0.0, 1.0]]]),
    ],
)
def test_gradients_at_ties_zeros_and_extremes(function, x, want):
    for gradient in [pa.grad(function), pa.jit(pa.grad(function))]:
        np.testing.assert_allclose(
            gradient(pa.asarray(x)), want, rtol=1e-12, atol=1e-15 * np.max(want)
        )


def test_logsumexp_has_its_curvature_where_values_tie():
    assert_same(pa.hessian(pa.special.logsumexp)(pa.zeros(3)), np.eye(3) / 3 - 1 / 9)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_mean_of_many_halves_has_a_gradient(dtype):
    x = pa.ones(70_000, dtype=dtype)
    gradient = pa.grad(lambda x: pa.mean(x) * 4096)(x)
    assert gradient.dtype == x.dtype
    assert float(gradient[0]) == pytest.approx(4096 / 70_000, rel=1e-2)


@pytest.mark.parametrize(
    "function", [lambda a: la.svd(a).U.sum(), lambda a: la.qr(a, "complete").Q.sum()]
)
def test_a_basis_that_is_not_unique_has_no_derivative(function):
    with pytest.raises(ValueError, match="not unique"):
        pa.grad(function)(pa.asarray(drawn((4, 2))(0)[0]))
