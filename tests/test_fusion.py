"""What `jit` makes of a program: the same results, in few passes and little memory."""

import numpy as np
import polyad as pa
import pytest
from checker import assert_same
from fusion_programs import Program
from oracle import DTYPES, layouts, sample


@pytest.mark.parametrize("seeds", np.arange(1200).reshape(12, -1).tolist())
def test_random_programs_of_whole_numbers_give_equal_results(seeds):
    for seed in seeds:
        program = Program(seed)
        pairs = zip(pa.jit(program)(*program.arguments), program(*program.arguments), strict=True)
        for got, want in pairs:
            assert (got.dtype, got.shape) == (want.dtype, want.shape), seed
            assert pa.array_equal(got, want), seed


def softmax(a, axis=-1):
    e = pa.exp(a - pa.max(a, axis=axis, keepdims=True))
    return e / pa.sum(e, axis=axis, keepdims=True)


def layer_norm(a):
    return (a - pa.mean(a, -1, keepdims=True)) / pa.sqrt(pa.var(a, -1, keepdims=True) + 1e-5) * a[0]


def stencil(u):
    p = pa.pad(u, 1)
    return u + 0.1 * (p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * u)


def periodic(u):
    return pa.roll(u, 1, 0) + pa.roll(u, -1, 1) - 2 * u


def all_pairs(x):
    offset = x[None, :, :3] - x[:, None, :3]
    return pa.sum(offset * (pa.sum(offset * offset, axis=-1, keepdims=True) + 0.01) ** -1.5, axis=1)


def images(x):
    return pa.permute_dims((x.astype("uint8") / 255 - x[0]) / 3, (1, 0)).reshape(-1)


ONE_PASS = [
    softmax,
    layer_norm,
    stencil,
    periodic,
    all_pairs,
    images,
    lambda x: pa.sum(pa.tanh(x) * x[0], axis=0),
    lambda x: pa.max(abs(x[::-1] - x)),
    lambda x: pa.count_nonzero(x > x.T[:, :1].T),
    lambda x: x[:, :3] / pa.sqrt(pa.sum(x[:, :3] ** 2, axis=1, keepdims=True)),
    pa.nn.log_softmax,
]


@pytest.mark.parametrize("function", ONE_PASS)
def test_one_pass(function):
    text = pa.explain(function, pa.ones((300, 200)))
    steps = [line.split(" = ")[1] for line in text.splitlines() if " = " in line]
    assert [step[:5] for step in steps if not step.startswith("reshape")] == ["fused"], text


@pytest.mark.parametrize("function", ONE_PASS)
@pytest.mark.parametrize(("dtype", "bound"), [("float32", 2e-5), ("float64", 1e-13)])
@pytest.mark.parametrize("shape", [(1, 5), (200, 6), (33, 100), (9, 1700), (400, 300)])
def test_results_and_gradients_are_within_rounding_at_any_strides(function, dtype, bound, shape):
    """The bound is relative to the largest result: only the order of sums may differ."""
    compiled = pa.jit(function)
    for x in layouts(abs(sample(shape, dtype))):
        assert_same(compiled(x), function(pa.asarray(x)), bound)
    gradient = pa.grad(lambda x: pa.sum(pa.sin(function(x).astype(dtype))))
    x = abs(sample(shape, dtype))
    assert_same(pa.jit(gradient)(x), gradient(x), 100 * bound)


SPECIAL = [0.0, -0.0, 1.0, -1.5, np.inf, -np.inf, np.nan, 1e-310, 1e300]
REWRITES = [
    lambda x: (x + 0.0, x - 0.0, x + -0.0, 0.0 - x, x * 1, x * 0, x - x, x / x),
    lambda x: (x / 4, x / 3, x / 1, pa.negative(-x), x**1, x**2, x**0, x**0.5),
    lambda x: (x**-0.5, x**1.5, x**-1.5, x**-2, x**-3, x**4, x**-2.5),
]


@pytest.mark.parametrize("function", REWRITES)
def test_simplifying_keeps_nan_infinity_and_the_sign_of_zero(function):
    x = pa.asarray(SPECIAL * 30)
    for got, want in zip(pa.jit(function)(x), function(x), strict=True):
        assert np.array_equal(got, want, equal_nan=True)
        assert np.array_equal(*(np.signbit(np.nan_to_num(np.asarray(y))) for y in (got, want)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("power", [-0.5, 1.5, -1.5, -2, -3, 4, -2.5])
def test_constant_powers_are_within_four_ulp(dtype, power):
    info = np.finfo(dtype)
    x = np.concatenate(
        [np.geomspace(info.smallest_subnormal, info.max / 2, 5000), SPECIAL, [-3.0]]
    ).astype(dtype)
    want = np.power(x.astype(np.longdouble), power).astype(dtype)
    np.testing.assert_allclose(
        pa.asarray(x) ** power, want, rtol=4 * info.eps, atol=4 * info.smallest_subnormal
    )


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_every_dtype_gives_the_eager_bits(dtype):
    def function(a, b):
        c = pa.where(a == b, a, pa.maximum(a, b) * b + a)
        return c, pa.exp(c / 50), c.astype("complex64"), c > b, pa.min(c, axis=0), pa.any(c, axis=1)

    a, b = (
        pa.asarray(sample(shape, "float64" if dtype == "bfloat16" else dtype)).astype(dtype)
        for shape in [(70, 90), (90,)]
    )
    for got, want in zip(pa.jit(function)(a, b), function(a, b), strict=True):
        assert got.dtype == want.dtype
        assert pa.array_equal(got, want)


def test_the_bits_do_not_depend_on_the_threads():
    x, usual = pa.asarray(sample((900, 700), "float32")), pa.get_num_threads()
    compiled, results = pa.jit(lambda x: [pa.sum(x * x, axis=a) for a in (None, 0, 1)]), []
    for threads in [1, 2, 5]:
        pa.set_num_threads(threads)
        results.append([y.tobytes() for y in compiled(x)])
    pa.set_num_threads(usual)
    assert results[0] == results[1] == results[2]


def test_dead_repeated_and_constant_work_is_gone():
    def function(x):
        pa.linalg.inv(x)
        _, kept = pa.scan(lambda s, _: ((s[0] @ x, s[1] + 1), None), (x, x), length=3)[0]
        return (x @ x) + (x @ x) + pa.sum(pa.ones(5) ** 2) + kept

    text = pa.explain(function, pa.eye(3))
    assert [text.count(word) for word in ("inv", "matmul", "sum", "pow")] == [0, 1, 0, 0]


def peak_of(function, *args):
    before = pa.memory.stats().live_bytes
    with pa.memory.workspace() as workspace:
        function(*args)
    return workspace.peak_bytes - before


@pytest.mark.parametrize("function", [all_pairs, pa.grad(lambda x: pa.sum(all_pairs(x) ** 2))])
def test_all_pairs_never_holds_a_square(function):
    x = pa.asarray(sample((7000, 3), "float32"))
    assert peak_of(pa.jit(function), x) < 7000 * 7000 // 4


def test_values_go_at_their_last_use():
    def chain(x):
        for _ in range(20):
            x = pa.sort(x, axis=0) + 1
        return x

    x = pa.ones((500, 500))
    assert peak_of(pa.jit(chain), x) <= 3.1 * x.nbytes


def test_a_loop_allocates_nothing_in_the_steady_state():
    def run(w, xs, n):
        def body(state):
            i, h, out = state
            h = pa.cond(i % 2 == 0, lambda: pa.tanh(h @ w + xs[i % 5]), lambda: softmax(h))
            out[i % 5] = pa.sum(h, axis=0)
            return i + 1, h, out

        return pa.while_loop(lambda state: state[0] < n, body, (0, xs, pa.zeros((5, 64))))

    compiled, args, counts = pa.jit(run), (pa.eye(64), pa.ones((5, 64))), []
    for n in [1, 100, 1000]:
        before = pa.memory.stats().allocations
        compiled(*args, n)
        counts.append(pa.memory.stats().allocations - before)
    assert counts[1] == counts[2]


def test_a_profile_times_the_fused_groups():
    compiled, x = pa.jit(lambda x: softmax(x @ x)), pa.eye(20)
    with pa.profile() as profile:
        compiled(x)
    assert {name: row.calls for name, row in profile.operations.items()} == {
        "matmul": 1,
        "fused divide": 1,
    }


def test_a_long_program_is_compiled_without_recursing():
    def long(x):
        for step in range(5000):
            x = pa.sin(x) * 0.5 + x[::-1] / (2 + step % 3)
        return x

    x = pa.linspace(0, 1, 100)
    assert_same(pa.jit(long)(x), long(x))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("length", [3, 50, 1001])
def test_weighted_sums_round_as_numpys_do(dtype, length):
    def weighted(x, y, z):
        kept = 0.7 - x
        return kept, kept + 0.3 * y - z * 1.1 + 0.9 * x, 0.1 * y + (3 / z - 0.2 * x)

    arrays = np.random.default_rng(length).standard_normal((3, length)).astype(dtype)
    for got, want in zip(pa.jit(weighted)(*pa.asarray(arrays)), weighted(*arrays), strict=True):
        np.testing.assert_array_equal(np.asarray(got), want, strict=True)


def test_cheap_work_on_a_large_array_is_repeated_rather_than_held():
    def differences(x):
        y = (x * x - x) * 3 + 1
        return y[1:] - y[:-1]

    x = np.random.default_rng(0).standard_normal(40_000)
    assert pa.explain(differences, pa.asarray(x)).count("fused") == 1
    assert np.array_equal(pa.jit(differences)(pa.asarray(x)), differences(x))
