"""Every distribution gives NumPy's numbers, by both sets of algorithms on both bit generators."""

import numpy as np
import polyad as pa
import pytest
from oracle import INTEGERS, IS_NUMPY_LATER, assert_same, layouts, sample

KINDS = {
    "Generator(PCG64)": lambda random: random.default_rng(5),
    "Generator(MT19937)": lambda random: random.Generator(random.MT19937(5)),
    "RandomState(MT19937)": lambda random: random.RandomState(5),
    "RandomState(PCG64)": lambda random: random.RandomState(random.PCG64(5)),
}
# Short draws, and one long enough to be shared among threads.
SIZES = [None, (), 0, 1, (3, 5), 9_001]
NAN = np.nan
# Parameters that reach each branch of each algorithm.
PARAMETERS = {
    "random": [()],
    "standard_normal": [()],
    "standard_exponential": [()],
    "standard_cauchy": [()],
    "standard_gamma": [(0,), (0.3,), (1,), (4.5,)],
    "uniform": [(-2.5, 7)],
    "normal": [(3, 0.1)],
    "lognormal": [(0.5, 2)],
    "exponential": [(3,)],
    "gamma": [(0.7, 2), (9, 0.1)],
    "beta": [(0.5, 0.5), (1e-3, 1e-3), (1e-200, 1e-200), (0.5, 3)],
    "chisquare": [(0.4,), (2,), (7,)],
    "noncentral_chisquare": [(3, 0), (3, 2), (0.5, 3), (1, 50), (0.5, NAN), (3, NAN)],
    "f": [(1, 3), (8, 5)],
    "noncentral_f": [(5, 2, 1), (0.5, 9, 4)],
    "standard_t": [(0.8,), (10,)],
    "vonmises": [(0, 0), (1, 1e-6), (-7, 2), (3, 1e3), (3.1415, 1e7), (0, NAN)],
    "pareto": [(0.5,), (30,)],
    "weibull": [(0,), (1.7,)],
    "power": [(0.2,), (5,)],
    "laplace": [(1, 2), (0, 0)],
    "gumbel": [(1, 2)],
    "logistic": [(1, 2)],
    "rayleigh": [(3,)],
    "wald": [(1.2, 3), (1e3, 2)],
    "triangular": [(1, 2, 7), (0, 0, 1), (0, 1, 1)],
    "poisson": [(0,), (3,), (40,)],
    "binomial": [(0, 0.5), (9, 0), (9, 1), (20, 0.3), (500, 0.9), (10**12, 1e-11)],
    "negative_binomial": [(0.5, 0.5), (40, 0.1), (3, 1)],
    "geometric": [(1,), (0.5,), (1 / 3,), (0.01,)],
    "zipf": [(1.05,), (2,), (60,)],
    "logseries": [(0,), (0.5,), (0.999,)],
    "hypergeometric": [
        *[(5, 9, 4), (9, 5, 10), (0, 7, 3), (7, 0, 3), (6, 6, 12), (15, 15, 25)],
        *[(20, 20, 10), (90, 30, 70), (10**8, 3 * 10**8, 10**6)],
    ],
}


class Twins:
    """Our generator and NumPy's, which must agree call after call."""

    def __init__(self, kind):
        self.ours, self.numpy = KINDS[kind](pa.random), KINDS[kind](np.random)
        self.is_legacy = kind.startswith("RandomState")
        self.integers = "randint" if self.is_legacy else "integers"

    def check(self, method, *arguments, **options):
        got = getattr(self.ours, method)(*arguments, **options)
        want = getattr(self.numpy, method)(*arguments, **options)
        label = f"{method}{arguments} {options}"
        if isinstance(want, np.ndarray | np.generic):
            assert_same(got, want, label=label)
            assert isinstance(got, np.generic) == isinstance(want, np.generic), label
        else:
            assert (type(got), repr(got)) == (type(want), repr(want)), label

    def check_position(self):
        """Also takes half of a 64-bit draw, and leaves the other half for later."""
        self.check(self.integers, 1000)


@pytest.fixture(params=KINDS)
def twins(request):
    before = pa.get_num_threads()
    pa.set_num_threads(2)
    yield Twins(request.param)
    pa.set_num_threads(before)


@pytest.mark.parametrize("method", PARAMETERS)
def test_distributions(method, twins):
    for parameters in PARAMETERS[method]:
        for size in SIZES:
            twins.check(method, *parameters, size=size)
            twins.check_position()
    # Each element has parameters of its own.
    columns = [np.array(column) for column in zip(*PARAMETERS[method], strict=True)]
    twins.check(method, *columns)
    twins.check(method, *columns, size=(4, len(PARAMETERS[method])))
    twins.check(method, *[column[0] for column in columns])
    twins.check_position()


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers(dtype, twins):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    highs = {1, 2, 7, 64, most // 2 + 2, 2**32 - 1, 2**32, 2**32 + 1}
    for low, high in [(least, most + 1), *((0, high) for high in sorted(highs) if high <= most)]:
        for size in SIZES:
            twins.check(twins.integers, low, high, size, dtype)
        twins.check(twins.integers, [low] * 9, [high], dtype=dtype)


def test_single_integers_have_numpys_types(twins):
    for dtype in [int, bool, np.int64, np.uint8, np.bool]:
        twins.check(twins.integers, 2, dtype=dtype)
    twins.check(twins.integers, np.int8(3), 1e3)
    for length in [0, 1, 4, 7, 5001]:
        twins.check("bytes", length)
        twins.check_position()


def test_samples_and_shuffles(twins):
    for count, size in [(1, 1), (9, None), (9, ()), (9, (2, 3)), (9, 9), (20_000, 500)]:
        weights = np.abs(sample(count))
        for replace in [True, 0]:
            twins.check("choice", count, size, replace)
            twins.check("choice", weights, size, replace, weights / weights.sum())
    for count in [0, 1, 2, 8, 9, 257, 20_000]:
        twins.check("permutation", count)
    twins.check("permutation", sample((6, 5)))
    for make in [list, bytearray, lambda values: np.array(values).reshape(10, 3)]:
        got, want = make(range(30)), make(range(30))
        twins.ours.shuffle(got), twins.numpy.shuffle(want)
        assert np.array_equal(got, want)
    words = ["rock", "paper", "scissors"]
    assert [twins.ours.choice(words) for _ in range(9)] == list(twins.numpy.choice(words, 9))
    with pytest.raises(TypeError, match="cannot hold strings"):
        twins.ours.choice(words, 2)


def test_vectors(twins):
    for size in [None, 0, 3, (2, 50)]:
        for n, pvals in [(0, [0.5, 0.5]), (9, [1]), (20, [0.2, 0, 0.8, 0]), (999, [1 / 6] * 6)]:
            if not (IS_NUMPY_LATER and twins.is_legacy and 0 in [n, *pvals]):
                twins.check("multinomial", n, pvals, size)
        for alpha in [[], [2], [0.5, 1, 7], [0.01, 0.05, 0.02]]:
            twins.check("dirichlet", alpha, size)
        twins.check_position()


@pytest.mark.parametrize("size", [None, 4, (2, 3)])
def test_multivariate_normal(size, twins):
    mean, cov = [1, 2, 3], [[2, -1, 0.5], [-1, 3, 1], [0.5, 1, 1]]
    got, want = (rng.multivariate_normal(mean, cov, size) for rng in (twins.ours, twins.numpy))
    assert_same(got, want, ulps=64, scale=10)
    twins.check_position()


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal_has_the_covariance(method):
    rng, cov = pa.random.default_rng(0), np.array([[2, -1, 0.5], [-1, 3, 1], [0.5, 1, 1]])
    draws = np.asarray(rng.multivariate_normal([1, 2, 3], cov, 50_000, method=method))
    np.testing.assert_allclose(draws.mean(axis=0), [1, 2, 3], atol=0.05)
    np.testing.assert_allclose(np.cov(draws.T), cov, atol=0.08)
    indefinite = [0, 0], [[1, 2], [2, 1]]
    with pytest.raises(ValueError, match="positive"):
        rng.multivariate_normal(*indefinite, check_valid="raise", method=method)
    if method != "cholesky":
        with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
            rng.multivariate_normal(*indefinite, method=method)
        rng.multivariate_normal(*indefinite, check_valid="ignore", method=method)


@pytest.mark.parametrize("kind", list(KINDS)[:2])
def test_what_only_generator_has(kind):
    twins = Twins(kind)
    for size in SIZES:
        for dtype in ["float32", "float64"]:
            twins.check("standard_exponential", size, dtype, "inv")
            twins.check("standard_exponential", size, dtype)
            twins.check("standard_normal", size, dtype)
            twins.check("random", size, dtype)
            for shape in [0.3, 1, 4.5]:
                twins.check("standard_gamma", shape, size, dtype)
        for method in ["marginals", "count"]:
            for nsample in [0, 8, 25, 45, 60]:
                twins.check("multivariate_hypergeometric", [10, 5, 20, 25], nsample, size, method)
    twins.check("multinomial", [[3], [50]], [[0.2, 0.8], [0.5, 0.5], [1, 0]])
    twins.check("multinomial", [3, 50], [0.2, 0.8], (4, 2))
    for alpha in [[0, 0], [0.05, 0, 0], [0, 0.05, 0.01], [0, 2]]:
        twins.check("dirichlet", alpha, 5)
    got, want = pa.empty((2, 3)), np.empty((2, 3))
    assert twins.ours.standard_gamma([1, 2, 3], out=got) is got
    assert_same(got, twins.numpy.standard_gamma([1, 2, 3], out=want))
    for x in layouts(sample((4, 3, 11), "int16"), writable=True):
        for axis in [None, 0, 1, -1]:
            twins.check("permuted", x, axis=axis)
            ours = pa.asarray(x.copy("K"))
            assert twins.ours.permuted(x, axis=axis, out=ours) is ours
            assert_same(ours, twins.numpy.permuted(x, axis=axis, out=x.copy("K")))


@pytest.mark.parametrize("kind", list(KINDS)[2:])
def test_what_only_random_state_has(kind):
    twins = Twins(kind)
    for shape in [(), (3,), (2, 3), (513,), (512,)]:
        twins.check("rand", *shape)
        twins.check("randn", *shape)
        twins.check("tomaxint", shape or None)
    twins.check("uniform", 5, 1, 3)
    with pytest.warns(DeprecationWarning, match="deprecated"):
        twins.check("random_integers", 6)
        twins.check("random_integers", -2, 2, 9)


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        *((method, (-1,)) for method in ["standard_gamma", "weibull", "rayleigh", "logseries"]),
        *((method, (0,)) for method in ["chisquare", "standard_t", "pareto", "power", "geometric"]),
        *((method, (1, -1)) for method in ["laplace", "gumbel", "logistic", "vonmises", "wald"]),
        *((method, ([0.5, NAN],)) for method in ["geometric", "zipf", "logseries"]),
        ("f", (1, 0)),
        ("noncentral_f", (1, 1, -1)),
        ("noncentral_chisquare", (0, 1)),
        ("triangular", (2, 1, 3)),
        ("triangular", (1, 1, [2, 1])),
        ("negative_binomial", (0, 0.5)),
        ("negative_binomial", (1, NAN)),
        ("hypergeometric", (-1, 5, 2)),
        ("hypergeometric", (2, 2, 5)),
        ("hypergeometric", (np.array([2.5]), 2, 1)),
        ("multinomial", (-1, [1])),
        ("multinomial", (5, [0.7, 0.7, 0])),
        ("dirichlet", ([1, -1],)),
        ("dirichlet", ([[1, 1]],)),
        ("multivariate_normal", ([0, 0], [[1]])),
        ("laplace", (1j,)),
        ("gumbel", ([1, 2], 1, 3)),
        ("shuffle", (3,)),
        ("shuffle", (np.array(3),)),
        ("permutation", (1.5,)),
    ],
)
def test_refusals_are_numpys_and_draw_nothing(method, arguments, twins):
    untouched = KINDS[repr(twins.ours)](np.random)
    with pytest.raises((ValueError, TypeError, IndexError)) as refusal:
        getattr(twins.numpy, method)(*arguments)
    with pytest.raises(refusal.type):
        getattr(twins.ours, method)(*arguments)
    assert twins.ours.random() == untouched.random()


@pytest.mark.parametrize("method", [name for name, rows in PARAMETERS.items() if rows != [()]])
def test_extreme_parameters_never_hang(method, twins):
    """NumPy's own loops never end for some of these."""
    extremes = [NAN, np.inf, 1e308, 1e30, 1e17, 5e17, 2000, 1 + 3e-16, 1 - 2e-16, 6e-17, 5e-324, 0]
    usual = PARAMETERS[method][-1]
    cases = [(*usual[:at], x, *usual[at + 1 :]) for at in range(len(usual)) for x in extremes]
    cases += [(x, y, *usual[2:]) for x in extremes for y in extremes if len(usual) > 1]
    for case in cases:
        try:
            assert getattr(twins.ours, method)(*case, size=3).shape == (3,)
        except (ValueError, OverflowError) as error:
            assert str(error).startswith(method)
