"""Masks, initial values, known means and the other options that NumPy's reductions take."""

import numpy as np
import polyad as pa
import pytest
from oracle import agree, agree_in_every_layout, assert_same, sample, with_gaps

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

DTYPES = ["bool", "int8", "uint64", "float16", "float32", "complex128"]
AXES = [None, 0, (0, 2), ()]
TOTALS = ["sum", "prod", "nansum", "nanprod"]
EXTREMES = ["min", "max", "amin", "amax", "nanmin", "nanmax"]
SPREADS = ["var", "std", "nanvar", "nanstd"]
SHAPE = (3, 4, 2)
MASKS = [sample(SHAPE, "bool"), sample((4, 1), "bool"), False]


def values(name, dtype):
    x = sample(SHAPE, dtype, spread=2)
    return with_gaps(x) if name.startswith("nan") else x


@pytest.mark.parametrize("name", [*TOTALS, *EXTREMES, *SPREADS, "mean", "nanmean", "all", "any"])
def test_a_mask(name):
    options = {"initial": 1} if name in TOTALS + EXTREMES else {}
    for dtype in DTYPES:
        x = values(name, dtype)
        for axis, mask in zip(AXES * 3, MASKS * 4, strict=True):
            agree(name, x, axis, where=mask, **options, ulps=16, scale=8)
    x = values(name, "float64")
    agree_in_every_layout(name, x, 1, keepdims=1, where=MASKS[0], **options, ulps=16, scale=8)


@pytest.mark.parametrize("name", TOTALS + EXTREMES)
def test_an_initial_value(name):
    for dtype in DTYPES:
        for initial in (1, 1.5, np.int8(2), np.asarray(0)):
            agree(name, values(name, dtype), 1, initial=initial, ulps=16, scale=8)
        agree(name, np.ones((0, 3), dtype), 0, keepdims=True, initial=1)
    agree(name, np.ones(2, "uint8"), initial=-1)
    agree(name, np.ones(2), initial=[1, 2])
    agree(name, np.ones(2), where=True)


@pytest.mark.parametrize("name", SPREADS)
def test_a_known_mean(name):
    for dtype in ("int8", "float32", "complex128"):
        x = values(name, dtype)
        for mean in (np.nanmean(x, 1, keepdims=True), np.ones((), x.dtype)):
            agree(name, x, 1, mean=mean, ulps=16, scale=8)
            agree(name, x, (0, 1), ddof=1, mean=mean, where=MASKS[0], ulps=16, scale=8)


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64"])
def test_an_average_in_integers(dtype):
    for source in ("int8", "float64"):
        x = sample((5, 40), source, spread=90)
        agree("mean", x, 1, dtype)
        agree("nanmean", x, 1, dtype)
    agree("var", sample((5, 6), "int64"), 1, "int64")


@pytest.mark.parametrize(
    "name", [*TOTALS, *EXTREMES, "all", "argmin", "count_nonzero", "ptp", "cumsum", "mean", "var"]
)
def test_an_axis_of_a_single_value(name):
    for axis in (0, -1, 1):
        agree(name, a=np.asarray(2.5), axis=axis)


def test_ptp():
    for dtype in DTYPES:
        for axis in AXES:
            agree("ptp", sample(SHAPE, dtype, spread=120), axis, keepdims=True)
    agree("ptp", np.ones((0, 2)), 0)


def test_bad_options_are_refused():
    x = pa.ones((2, 3))
    with pytest.raises(ValueError, match=r"max: .*pass `initial`"):
        x.max(where=x > 0)
    with pytest.raises(ValueError, match=r"sum: the mask has shape \(4, 2, 3\)"):
        x.sum(where=pa.ones((4, 2, 3), bool))
    with pytest.raises(ValueError, match=r"var: the mean has shape \(2,\)"):
        x.var(1, mean=x.mean(1))
    with pytest.raises(TypeError, match="mask has dtype float64"):
        x.sum(where=x)


def test_a_sparse_array_with_options_is_made_dense():
    with pytest.warns(Warning, match="dense"):
        assert pa.max(pa.sparse.csr_array(-pa.eye(2)), initial=4) == 4


@pytest.mark.parametrize("name", ["sum", "max", "mean", "std", "nanvar"])
def test_a_mask_under_transforms(name):
    def masked(x):
        options = {"initial": x[0, 0]} if name in ("sum", "max") else {}
        return getattr(pa, name)(x, 1, where=x == x, **options).sum()

    def plain(x):
        extra = [x[0, :1]] * (name in ("sum", "max"))
        return sum(getattr(pa, name)(pa.concat([row[:3], *extra])) for row in x)

    x = pa.asarray([[1.0, 4.0, 2.0, pa.nan], [7.0, 3.0, 5.0, pa.nan]])
    assert_same(pa.jit(masked)(x), np.asarray(plain(x)), ulps=8)
    assert_same(pa.grad(masked)(x), np.asarray(pa.grad(plain)(x)), ulps=8, scale=1)
    assert_same(pa.vmap(masked)(x[None]), np.asarray(plain(x))[None], ulps=8)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16", "int32", "uint32"])
def test_narrow_integers_wrap_in_a_sum_of_their_own_dtype(dtype):
    info = np.iinfo(dtype)
    for shape in [(3, 5), (700, 3), (40, 1100)]:
        a = np.random.default_rng(0).integers(info.min, info.max, shape, dtype)
        for axis in (None, 0, 1):
            agree_in_every_layout("sum", a, axis, dtype)
