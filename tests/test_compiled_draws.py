"""Draws within compiled functions give what NumPy gives for the same calls."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.above_kernels

X = np.array([0.2, 0.3, 0.5])


def twins(seed=5):
    return pa.random.default_rng(seed), np.random.default_rng(seed)


def assert_same(got, want):
    np.testing.assert_allclose(np.asarray(got), want, rtol=1e-12, strict=True)


def shuffled(rng, x):
    y = x * 2
    rng.shuffle(y)
    return y


def into_out(rng, x):
    out = (x * 2)[:, None] * x
    rng.random(out=out)
    return out


DRAWS = [
    lambda rng, x: x * rng.random(),
    lambda rng, x: x.astype("float32") * rng.normal(),
    lambda rng, x: rng.random(3, "float32"),
    lambda rng, x: rng.standard_normal((2, 3)) + x,
    lambda rng, x: rng.normal(x, x[0]),
    lambda rng, x: rng.uniform(x[0], x[1], 4),
    lambda rng, x: rng.uniform(5, 100 * x),
    lambda rng, x: rng.standard_gamma(x),
    lambda rng, x: rng.poisson(100 * x),
    lambda rng, x: rng.zipf(1 + x),
    lambda rng, x: rng.integers(10),
    lambda rng, x: rng.integers(2**64, size=2, dtype="uint64"),
    lambda rng, x: rng.integers(7, (x * 100).astype(int), dtype="int32"),
    lambda rng, x: rng.choice(3, 5, p=x),
    lambda rng, x: rng.choice(x),
    lambda rng, x: rng.choice(x, 2, replace=False),
    lambda rng, x: rng.permutation(x),
    lambda rng, x: rng.permutation(6),
    lambda rng, x: rng.permuted(x[:, None] + x, axis=1),
    lambda rng, x: rng.dirichlet(x, 2),
    lambda rng, x: rng.multinomial(9, x),
    lambda rng, x: rng.multivariate_normal(x, np.eye(3) * x, method="cholesky"),
    lambda rng, x: rng.multivariate_normal([0, 1], np.eye(2), method="cholesky"),
    lambda rng, x: rng.bit_generator.random_raw(2),
    lambda rng, x: (rng.random(5), rng.random(2), rng.random(2))[2],
    shuffled,
    into_out,
]


@pytest.mark.parametrize("draw", DRAWS)
def test_each_call_advances_the_generator(draw):
    rng, twin = twins()
    captured, passed = pa.jit(lambda x: draw(rng, x)), pa.jit(draw)
    for _ in range(3):
        assert_same(captured(X), draw(twin, X))
        assert_same(passed(rng, X), draw(twin, X))
        assert rng.random() == twin.random()


def test_it_is_traced_once_and_follows_a_new_state():
    (rng, twin), traces = twins(), []

    @pa.jit
    def draw():
        traces.append(1)
        return rng.random(2)

    start = rng.bit_generator.state
    first = [draw() for _ in range(3)]
    rng.bit_generator.state = start
    assert_same(pa.stack([*first, draw()]), twin.random((3, 2))[[0, 1, 2, 0]])
    assert len(traces) <= 2


def test_the_modules_own_generator_and_seeding():
    def seeded(random):
        random.seed(3)
        return random.randn(3) + random.rand()

    draw, reseed = pa.jit(lambda: pa.random.randn()), pa.jit(lambda: seeded(pa.random))
    twin = np.random.RandomState()
    for _ in range(2):
        assert_same(reseed(), seeded(twin))
        assert [draw(), draw(), pa.random.randn()] == list(twin.randn(3))


def walk(rng, x, loops=pa):
    def step(x, scale):
        x = x + scale * rng.standard_normal(3)
        return loops.cond(x[0] > 0, lambda: x * rng.random(), lambda: -x), rng.integers(9)

    def body(state):
        return state[0] * 0.9, state[1] + rng.normal()

    x, counts = loops.scan(step, x, np.arange(1.0, 6.0))
    x, total = loops.while_loop(lambda _: rng.random() < 0.8, body, (x, 0.0))
    return (x * total).sum() + counts.sum()


class Loops:
    """polyad's control flow in plain Python."""

    @staticmethod
    def cond(condition, yes, no):
        return yes() if condition else no()

    @staticmethod
    def scan(step, state, items):
        results = []
        for item in items:
            state, result = step(state, item)
            results.append(result)
        return state, np.stack(results)

    @staticmethod
    def while_loop(test, body, state):
        while test(state):
            state = body(state)
        return state


def test_loops_and_branches_draw_only_where_they_run():
    rng, twin = twins()
    compiled = pa.jit(lambda x: walk(rng, x))
    for _ in range(6):
        assert_same(compiled(X), walk(twin, X, Loops))
    assert rng.random() == twin.random()


@pytest.mark.parametrize("way", [lambda f: pa.jit(pa.grad(f)), lambda f: pa.grad(pa.jit(f))])
def test_a_gradient_sees_the_draws_of_its_own_call(way):
    rng, twin = twins()
    slope = way(lambda x: walk(rng, x))
    for seed in range(4):
        start = np.random.default_rng(seed).bit_generator.state

        def at(x, start=start):
            twin.bit_generator.state = start
            return walk(twin, x, Loops)

        want = [(at(X + h) - at(X - h)) / 2e-6 for h in 1e-6 * np.eye(3)]
        rng.bit_generator.state = start
        np.testing.assert_allclose(slope(X), want, atol=1e-6)
        at(X)
        assert rng.random() == twin.random()


def test_draws_that_nothing_reads_are_still_made():
    rng, twin = twins()

    @pa.jit
    def idle(x):
        pa.scan(lambda state, _: (state, rng.random()), 0, x)
        pa.while_loop(lambda i: i < 2, lambda i: (rng.random(), i + 1)[1], 0)
        pa.cond(x[0] > 0, lambda: (rng.random(), 1)[1], lambda: 1)
        pa.jit(lambda: rng.random())()

    for _ in range(2):
        idle(X)
        assert rng.random() == twin.random(8)[7]


def test_scripted_loops():
    def hits(rng, count, out):
        total = 0
        for i in range(count):
            out[i] = rng.random()
            if out[i] ** 2 + rng.uniform(-1, 1) ** 2 < 1:
                total += 1
        for i in range(count):
            out[i] += rng.normal()
        return total

    (rng, twin), scripted = twins(), pa.script(hits)
    for count in (50, 5000):
        got, want = np.zeros((2, count))
        assert scripted(rng, count, got) == hits(twin, count, want)
        assert_same(got, want)


def test_a_generator_made_inside_starts_again_at_each_call():
    def noise(random, x):
        rng = random.default_rng(1)
        return sum(rng.random(20_000) for _ in range(8))[:3] + x

    compiled = pa.jit(lambda x: noise(pa.random, x))
    with ThreadPoolExecutor(3) as pool:
        for result in pool.map(compiled, [X] * 12):
            assert_same(result, noise(np.random, X))
    unseeded = pa.jit(lambda: pa.random.default_rng().random())
    assert unseeded() != unseeded()


def test_a_program_keeps_its_generator_alive():
    compiled = pa.jit(lambda rng: rng.random())
    for seed in range(3):
        assert compiled(pa.random.default_rng(seed)) == np.random.default_rng(seed).random()
        gc.collect()


def test_what_would_repeat_or_mislead_is_refused():
    rng, holder = pa.random.default_rng(0), {}
    draw = pa.jit(lambda: rng.random())

    def lazily():
        if not holder:
            holder["rng"] = pa.random.default_rng(0)
        return holder["rng"].random()

    for call, message in [
        (lambda: pa.vmap(lambda x: x + draw())(X), "same draws"),
        (lambda: pa.jit(pa.vmap(lambda x: x + rng.random()))(X), "same draws"),
        (lambda: pa.jit(pa.grad(lambda x: rng.normal(x).sum()))(X), "being differentiated"),
        (lambda: pa.grad(pa.checkpoint(lambda x: rng.normal(x).sum()))(X), "being differentiated"),
        (lambda: pa.jit(lambda: rng.spawn(1)[0].random())(), "outside"),
        (lambda: pa.jit(lambda: len(rng.bytes(3)))(), "outside"),
        (pa.jit(lazily), "make the generator outside"),
        (lambda: holder["rng"].random(), "make the generator outside"),
        (lambda: pa.Graph.trace(lambda x: {"y": x + draw()}, {"x": X}), "draws random"),
    ]:
        draw()
        with pytest.raises(pa.TraceError, match=message):
            call()
    with pytest.raises(ValueError, match="normal"):
        pa.jit(lambda x: rng.normal(0, x))(-X)


@pytest.mark.parametrize("transform", [lambda f: f, pa.jit])
def test_a_jacobian_and_its_aux_come_from_one_draw(transform):
    own, twin = twins()

    def masked(x):
        mask = own.random(3)
        return x * mask, mask

    slopes, mask = transform(pa.jacobian(masked, has_aux=True))(pa.ones(3))
    assert_same(mask, twin.random(3))
    assert_same(slopes, np.diag(np.asarray(mask)))
    assert own.random() == twin.random()


def test_spawning_and_traced_seeds_are_refused():
    seeds = pa.random.SeedSequence(1)
    with pytest.raises(pa.TraceError, match="same children"):
        pa.jit(lambda: pa.random.default_rng(seeds.spawn(1)[0]).random())()
    with pytest.raises(pa.TraceError, match="seed is traced"):
        pa.jit(lambda seed: pa.random.default_rng(seed).random())(pa.asarray(3))
