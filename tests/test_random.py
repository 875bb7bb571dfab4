"""`random` gives NumPy's numbers, at any thread count; what NumPy lacks is tested by its law."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polyad as pa
import pytest
import scipy.stats
from oracle import INTEGERS, agree, assert_same, layouts, sample

# Short draws, and one long enough to be shared among threads.
SIZES = [None, (), 0, 1, 7, (3, 11), 150_001]
DISTRIBUTIONS = [
    ("random", ()),
    ("standard_normal", ()),
    ("standard_exponential", ()),
    ("uniform", (-2.5, 7)),
    ("normal", (3, 0.1)),
    ("lognormal", (0.5, 2)),
    ("exponential", (3,)),
    *(("gamma", (shape, 2)) for shape in (0, 0.01, 0.7, 1, 2.5, 1e6)),
    *(("beta", pair) for pair in [(0.5, 0.5), (1e-3, 1e-3), (1e-200, 1e-200), (0.5, 3), (40, 2)]),
    *(
        ("binomial", pair)
        for pair in [(0, 0.5), (9, 0), (9, 1), (20, 0.3), (500, 0.9), (10**9, 0.4)]
    ),
    *(("poisson", (mean,)) for mean in (0, 0.3, 9.9, 10, 1e7)),
]


@pytest.fixture(params=[1, 2])
def threads(request):
    before = pa.get_num_threads()
    pa.set_num_threads(request.param)
    yield
    pa.set_num_threads(before)


class Twins:
    """Our generator and NumPy's, which must agree call after call."""

    def __init__(self, seed=12345):
        self.ours, self.numpy = pa.random.default_rng(seed), np.random.default_rng(seed)

    def check(self, method, *arguments, **options):
        got = getattr(self.ours, method)(*arguments, **options)
        want = getattr(self.numpy, method)(*arguments, **options)
        label = f"{method}{arguments} {options}"
        if isinstance(want, np.ndarray | np.generic):
            assert_same(got, want, label=label)
        else:
            assert (type(got), got) == (type(want), want), label


@pytest.mark.parametrize(("method", "parameters"), DISTRIBUTIONS)
def test_distributions(method, parameters, threads):
    twins = Twins()
    for size in SIZES:
        twins.check(method, *parameters, size=size)
        # Takes half of a 64-bit draw, and leaves the other half for later.
        twins.check("random", 1, "float32")


@pytest.mark.parametrize("method", ["random", "standard_normal", "standard_exponential"])
def test_single_precision_and_out(method, threads):
    twins = Twins()
    for size in SIZES:
        twins.check(method, size, "float32")
    for order in "CF":
        got, want = pa.empty((4, 5), order=order), np.empty((4, 5), order=order)
        assert getattr(twins.ours, method)(out=got) is got
        assert_same(got, getattr(twins.numpy, method)(out=want))


def test_parameters_broadcast(threads):
    twins = Twins()
    for row in layouts(np.linspace(0.1, 30, 40)):
        column = np.array([[0.2], [0.9]])
        for size in [None, (500, 2, 40)]:
            for method in ["normal", "lognormal", "gamma", "beta"]:
                twins.check(method, row, column, size)
            twins.check("uniform", -row, column, size)
            twins.check("exponential", row, size)
            twins.check("poisson", row, size)
            twins.check("binomial", (10 * row).astype(int), column, size)
            twins.check("integers", [[-5], [0]], (10 * row).astype(int), size)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integers(dtype, threads):
    least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    highs = {0, 1, 6, 100, most // 2 + 2, 2**32 - 2, 2**32 - 1, 2**32, most}
    twins = Twins()
    for low, high in [(least, most), *((0, high) for high in sorted(highs) if high <= most)]:
        for size in SIZES:
            twins.check("integers", low, high, size, dtype, endpoint=True)
        twins.check("integers", low, high + 1, 9, dtype)
        twins.check("integers", [low] * 9, np.array(high, dtype), dtype=dtype, endpoint=True)
    twins.check("integers", 2, size=9, dtype=dtype)


def test_choice(threads):
    twins = Twins()
    for count, size in [(1, 1), (9, None), (9, (2, 3)), (9, 9), (20_000, 50), (20_000, 5000)]:
        weights = np.abs(sample(count))
        for replace in [True, False]:
            twins.check("choice", count, size, replace)
            twins.check("choice", count, size, replace, shuffle=False)
            twins.check("choice", count, size, replace, weights / weights.sum())
    twins.check("choice", 10**15, 5, replace=False)
    twins.check("choice", [4, 5, 6], 100_000, p=[0.5, 0, 0.5])
    for axis in [0, 1, -1]:
        for size in [None, 2, (2, 1)]:
            twins.check("choice", sample((3, 4, 5), "int8"), size, axis=axis)


def test_permutations_and_shuffles(threads):
    twins = Twins()
    for count in [0, 1, 2, 9, 257, 200_000]:
        twins.check("permutation", count)
    for shape, axis in [((9,), 0), ((6, 5), 0), ((6, 5), 1), ((2, 7, 3), -2), ((0, 3), 1)]:
        for x in layouts(sample(shape, "float32"), writable=True):
            twins.check("permutation", x, axis)
            want = x.copy()
            twins.numpy.shuffle(want, axis)
            twins.ours.shuffle(pa.asarray(x), axis)
            assert np.array_equal(x, want)
    got, want = list("polyad"), list("polyad")
    twins.ours.shuffle(got)
    twins.numpy.shuffle(want)
    assert got == want


@pytest.mark.parametrize("seed", [0, 1, 2**32, 2**200 + 5, [], [1, 2**40, 3], np.arange(9), True])
def test_seeds_and_children(seed):
    twins = Twins(seed)
    twins.check("random", 5)
    for count in [2, 1, 3]:
        for got, want in zip(twins.ours.spawn(count), twins.numpy.spawn(count), strict=True):
            assert_same(got.random(3), want.random(3))
            assert_same(got.spawn(1)[0].random(3), want.spawn(1)[0].random(3))


def test_unseeded_generators_differ_and_a_generator_is_passed_through():
    first, second = pa.random.default_rng(), pa.random.default_rng()
    assert first.random() != second.random()
    assert pa.random.default_rng(first) is first


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))])
def test_a_copy_goes_on_where_the_original_stood(clone):
    twins = Twins()
    twins.check("random", 3, "float32")
    twins.ours.spawn(2), twins.numpy.spawn(2)
    twins.ours = clone(twins.ours)
    twins.check("random", 3, "float32")
    assert twins.ours.spawn(1)[0].random() == twins.numpy.spawn(1)[0].random()


def test_threads_that_share_a_generator_take_turns():
    rng = pa.random.default_rng(3)
    with ThreadPoolExecutor(4) as pool:
        draws = np.concatenate(list(pool.map(rng.random, [50_000] * 8)))
    assert np.array_equal(np.sort(draws), np.sort(np.random.default_rng(3).random(400_000)))


def test_bernoulli_is_a_uniform_draw_below_p():
    p = np.array([0, 0.3, 1])
    want = np.random.default_rng(4).random((50_000, 3)) < p
    assert_same(pa.random.default_rng(4).bernoulli(p, (50_000, 3)), want)


@pytest.mark.parametrize("bounds", [(-2, 2), (-0.1, 0.2), (0, np.inf), (8, 9), (-np.inf, -30)])
def test_truncated_normal(bounds):
    low, high = 5 + 2 * np.array(bounds)
    draws = np.asarray(pa.random.default_rng(5).truncated_normal(5, 2, low, high, 20_000))
    assert low <= draws.min() and draws.max() <= high
    assert scipy.stats.kstest(draws, scipy.stats.truncnorm(*bounds, 5, 2).cdf).pvalue > 1e-3


def test_orthogonal_matrices_favour_no_direction():
    rng = pa.random.default_rng(6)
    q = np.asarray(rng.orthogonal(3, 5000))
    np.testing.assert_allclose(q.mT @ q, np.broadcast_to(np.eye(3), q.shape), atol=1e-14)
    # A coordinate of a point on the sphere is uniform, as Archimedes found.
    for entries in q.reshape(-1, 9).T:
        assert scipy.stats.kstest(entries, scipy.stats.uniform(-1, 2).cdf).pvalue > 1e-3
    wide = rng.orthogonal(2, dtype="float32", m=5)
    assert_same(wide @ wide.T, np.eye(2, dtype="float32"), ulps=8, scale=1)


def test_arrays_shuffled_together_stay_in_step():
    rows, labels = pa.asarray(sample((30, 4))), np.arange(30)
    before = np.array(rows)
    pa.random.default_rng(7).shuffle_together([rows, labels])
    assert np.array_equal(labels, np.random.default_rng(7).permutation(30))
    assert_same(rows, before[labels])
    with pytest.raises(ValueError, match=r"shuffle_together: .* lengths \(30, 29\)"):
        pa.random.default_rng(7).shuffle_together([rows, labels[1:]])
    assert_same(rows, before[labels])


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("random", (-1,)),
        ("random", (3, "int32")),
        ("normal", (0, -1)),
        ("normal", ([1, 2], 1, 3)),
        ("uniform", (0, np.inf)),
        ("uniform", (1, 0)),
        ("exponential", (-1,)),
        ("gamma", (-1,)),
        ("beta", (0, 1)),
        ("binomial", (-1, 0.5)),
        ("binomial", (3, np.nan)),
        ("poisson", (1e19,)),
        ("poisson", (np.nan,)),
        ("integers", (0,)),
        ("integers", (0, 257, 3, "uint8")),
        ("integers", (-1, 5, 3, "uint32")),
        ("integers", (0, 5, 3, "float32")),
        ("choice", (0, 1)),
        ("choice", (3, 4, False)),
        ("choice", (2, 1, True, [0.5, 0.6])),
        ("choice", (2, 1, True, [1.5, -0.5])),
        ("choice", (3, 1, True, [0.5, 0.5])),
        ("choice", (2, 2, False, [1, 0])),
        ("permutation", ([1, 2], 1)),
    ],
)
def test_refusals_are_numpys_and_draw_nothing(method, arguments):
    twins = Twins()
    agree(lambda xp: getattr(twins.ours if xp is pa else twins.numpy, method)(*arguments))
    assert twins.ours.random() == Twins().numpy.random()


@pytest.mark.parametrize("seed", [-1, [1, -1], 1.5, "seed"])
def test_bad_seeds(seed):
    agree(lambda xp: xp.random.default_rng(seed))
