"""Seeds, bit generators, saved states and the module's functions are NumPy's."""

import copy
import inspect
import pickle

import numpy as np
import polyad as pa
import pytest
from oracle import agree, assert_same

BIT_GENERATORS = ["PCG64", "MT19937"]
CLONES = [copy.deepcopy, lambda rng: pickle.loads(pickle.dumps(rng))]


def plain(state):
    """A state with lists in place of arrays, so that `==` compares it."""
    if isinstance(state, dict):
        return {name: plain(value) for name, value in state.items()}
    if isinstance(state, tuple):
        return tuple(map(plain, state))
    return state.tolist() if hasattr(state, "tolist") else state


def same(script):
    assert plain(script(pa.random)) == plain(script(np.random))


@pytest.fixture(autouse=True)
def _leave_the_shared_generators_unseeded():
    before = [(random, random.get_bit_generator()) for random in (pa.random, np.random)]
    yield
    for random, bits in before:
        random.set_bit_generator(bits)
        random.seed()


@pytest.mark.parametrize(
    "seed", [0, True, 2**32 - 1, np.uint8(7), [7], np.array([7]), range(700), np.ones((1, 3), int)]
)
def test_legacy_seeds(seed):
    same(lambda random: random.RandomState(seed).get_state())
    same(lambda random: (random.seed(seed), random.rand(3), random.randn(), random.get_state()))


@pytest.mark.parametrize("seed", [-1, 2**32, 1.5, [], [1, -1], [2**32], [0.5], [[1, 2]], "seed"])
def test_bad_legacy_seeds(seed):
    agree(lambda xp: xp.random.RandomState(seed))


def test_the_module_has_numpys_functions_and_parameters():
    def names(function):
        # What is spread over `*args` has no name that a caller could use.
        parameters = inspect.signature(function).parameters.values()
        return [one.name for one in parameters if one.kind is not one.VAR_POSITIONAL]

    assert set(np.random.__all__) - set(pa.random.__all__) == {"PCG64DXSM", "Philox", "SFC64"}
    for kind in ["Generator", "RandomState"]:
        theirs, ours = getattr(np.random, kind), getattr(pa.random, kind)
        for name in dir(theirs):
            if not name.startswith("_") and callable(getattr(theirs, name)):
                assert names(getattr(ours, name)) == names(getattr(theirs, name)), name


def test_the_modules_functions_share_one_stream():
    def script(random):
        random.seed(42)
        items = list(range(9))
        random.shuffle(items)
        draws = random.randn(), random.randint(9), random.normal(1, 2, 3), random.choice(5, 2)
        return items, *draws, random.ranf(), random.sample(2), random.bytes(3), random.get_state()

    same(script)


def test_the_shared_bit_generator_can_be_replaced():
    def script(random):
        bits, draw = random.PCG64(1), random.randn
        random.seed(0), draw()
        random.set_bit_generator(bits)
        assert random.get_bit_generator() is bits
        return draw(4), random.seed(2), draw(3), bits.state

    same(script)


@pytest.mark.parametrize("legacy", [True, False])
def test_states_pass_between_the_libraries(legacy):
    for source, target in [(pa.random, np.random), (np.random, pa.random)]:
        first, second = source.RandomState(3), target.RandomState()
        first.randn(701)
        second.set_state(first.get_state(legacy))
        assert plain(second.randn(3)) == plain(first.randn(3))


@pytest.mark.parametrize(
    "state",
    [
        ("PCG64", np.ones(624, "uint32"), 0),
        ("MT19937", np.zeros(624, "uint32"), 0),
        ("MT19937", np.ones(624, "uint32"), 625),
        ("MT19937", np.ones(623, "uint32"), 0),
        ("MT19937", -np.ones(624, int), 0),
        ("MT19937",),
        (),
        {"bit_generator": "MT19937"},
    ],
)
def test_a_bad_state_is_refused_and_changes_nothing(state):
    rng = pa.random.RandomState(1)
    with pytest.raises(ValueError, match="set_state"):
        rng.set_state(state)
    assert rng.rand() == np.random.RandomState(1).rand()


@pytest.mark.parametrize("kind", BIT_GENERATORS)
def test_bit_generators(kind):
    def script(random):
        bits = getattr(random, kind)([1, 2**70])
        rng, legacy = random.default_rng(bits), random.RandomState(bits)
        assert rng.bit_generator is bits is random.default_rng(legacy).bit_generator
        assert isinstance(bits, random.BitGenerator)
        start = bits.state
        draws = bits.random_raw(), bits.random_raw(700), rng.integers(9), legacy.randn(3)
        jumps = tuple(bits.jumped(count).state for count in (0, 1, 2))
        children = tuple(child.state for child in bits.spawn(2))
        grandchild = rng.spawn(1)[0].spawn(1)[0].bit_generator
        bits.state = start
        return draws, jumps, children, grandchild.state, repr(grandchild.seed_seq), rng.random()

    same(script)


@pytest.mark.parametrize("delta", [0, 5, -1, 2**100, 2**130 + 1])
def test_advance(delta):
    same(lambda random: random.PCG64(1).advance(delta).state)


@pytest.mark.parametrize("entropy", [0, 2**200 + 5, [1, 0], []])
@pytest.mark.parametrize(
    "options", [{}, {"spawn_key": (1, 2**40)}, {"pool_size": 8, "n_children_spawned": 3}]
)
def test_seed_sequences(entropy, options):
    def script(random):
        root = random.SeedSequence(entropy, **options)
        rng = random.default_rng(root)
        assert rng.bit_generator.seed_seq is root
        child, _ = root.spawn(1)[0], rng.spawn(2)
        words = root.generate_state(5), child.generate_state(3, np.uint64)
        return root.pool, words, root.state, repr(root), copy.copy(child).state, rng.random()

    same(script)


@pytest.mark.parametrize("kind", BIT_GENERATORS)
def test_the_systems_entropy_can_be_logged_and_used_again(kind):
    bits = getattr(pa.random, kind)()
    assert bits.seed_seq is bits.seed_seq
    assert plain(getattr(np.random, kind)(bits.seed_seq.entropy).state) == plain(bits.state)
    assert pa.random.SeedSequence().entropy != pa.random.SeedSequence().entropy


@pytest.mark.parametrize("clone", CLONES)
@pytest.mark.parametrize("kind", BIT_GENERATORS)
def test_copies_go_on_where_the_originals_stood(kind, clone):
    def script(random):
        bits = getattr(random, kind)(9)
        rng, legacy = random.Generator(bits), random.RandomState(bits)
        rng.spawn(2), rng.integers(9), legacy.randn()
        rng, legacy = clone((rng, legacy))
        return legacy.randn(2), rng.integers(9, size=3), rng.spawn(1)[0].random(), bits.state

    same(script)


def test_a_shallow_copy_of_a_generator_has_its_own_state():
    rng = pa.random.default_rng(1)
    assert copy.copy(rng).random() == rng.random()


def test_a_generator_stored_as_bytes_still_loads():
    twin = np.random.default_rng(7).spawn(2)[1]
    twin.integers(9), twin.spawn(3)
    state = twin.bit_generator.state
    wide = [half for x in state["state"].values() for half in (x % 2**64, x >> 64)]
    numbers = [1, *wide, state["has_uint32"], state["uinteger"], 3, 1, 1, 7]
    rng = pa.random.Generator._from_bytes(np.array(numbers, "<u8").tobytes())
    assert_same(rng.integers(99, size=5), twin.integers(99, size=5))
    assert rng.spawn(1)[0].random() == twin.spawn(1)[0].random()


@pytest.mark.parametrize("draw", ["rand", "normal", "poisson", "standard_cauchy"])
def test_single_draws_are_refused_under_vmap_but_not_under_grad(draw):
    def scaled(x):
        return x * getattr(pa.random, draw)()

    with pytest.raises(pa.TraceError, match="same draws"):
        pa.vmap(scaled)(pa.ones(2))
    pa.random.seed(4)
    assert pa.grad(scaled)(1.0) == getattr(np.random.RandomState(4), draw)()
