"""`polyad.tree`, against JAX's, and dataclasses under the transforms."""

import collections
import dataclasses
import functools

import jax
import numpy as np
import polyad as pa
import pytest

pytestmark = pytest.mark.above_kernels

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True, slots=True)
class Layer:
    weights: object
    bias: object = None
    power: int = dataclasses.field(default=1, metadata={"static": True})

    def __post_init__(self):
        assert (self.weights > 0).all()


TREES = [
    3,
    None,
    (),
    {"b": [1, (2, None)], "a": Pair(3, {"y": 4, "x": 5})},
    collections.OrderedDict(z=1, a=[2]),
    collections.defaultdict(list, z=1, a=2),
]


@pytest.mark.parametrize("tree", TREES)
def test_as_in_jax(tree):
    leaves, structure = pa.tree.flatten(tree)
    assert leaves == pa.tree.leaves(tree) == jax.tree.leaves(tree)
    assert structure == pa.tree.structure(tree) and structure.num_leaves == len(leaves)
    assert repr(pa.tree.unflatten(structure, leaves)) == repr(tree)
    assert pa.tree.map(pow, tree, tree) == jax.tree.map(pow, tree, tree)


def test_map_pairs_leaves_by_key_and_names_a_mismatch():
    assert pa.tree.map(pow, {1: 2, "a": 3}, {"a": 2, 1: 5}) == {1: 32, "a": 9}
    assert pa.tree.map(lambda a, b: b * a, [2, "name"], [[1], "name"]) == [[1, 1], "name"]
    assert pa.tree.map(len, [(1, 2), ()], is_leaf=lambda x: isinstance(x, tuple)) == [2, 0]
    with pytest.raises(ValueError, match=r"at a/0 .* a list of 1, but another has a tuple of 2"):
        pa.tree.map(pow, {"a": [[1]]}, {"a": [(1, 2)]})
    with pytest.raises(ValueError, match="2 leaves for 1 places"):
        pa.tree.unflatten(pa.tree.structure([1]), [1, 2])
    (itself := []).append(itself)
    with pytest.raises(ValueError, match="holds itself"):
        pa.tree.leaves(itself)


def test_dataclasses_under_the_transforms():
    def loss(layer):
        return -(layer.weights**layer.power).sum() + layer.bias["b"]

    compiled = pa.jit(pa.grad(loss))
    for power in (2, 3, 2):
        layer = Layer(pa.asarray([1.0, 2.0]), {"b": 1.0}, power)
        for slope in (pa.grad(loss)(layer), compiled(layer)):
            assert (type(slope), slope.power, slope.bias) == (Layer, power, {"b": 1})
            assert slope.weights.tolist() == [-power, -power * 2 ** (power - 1)]
    stepped = pa.tree.map(lambda x, g: x + g, layer, slope)
    assert stepped.weights.tolist() == [-1, -2]
    axes = pa.tree.map(lambda x: 0 if pa.ndim(x) else None, layer)
    assert pa.vmap(loss, (axes,))(layer).tolist() == [0, -3]
    twice = pa.jit(lambda x: pa.scan(lambda s, _: (pa.tree.map(pa.square, s), None), x, pa.ones(2)))
    assert twice(layer)[0].weights.tolist() == [1, 16]


def test_attributes_that_are_not_fields():
    @dataclasses.dataclass
    class Scaled:
        x: object

        def __post_init__(self):
            self.x, self.y = self.x * 2, self.x * 3

        @functools.cached_property
        def total(self):
            return self.x + self.y

    scaled = Scaled(1.0)
    assert scaled.total == 5 == pa.jit(lambda s: s.total)(scaled)
    assert pa.tree.map(lambda x: -x, scaled).total == -5


@pytest.mark.parametrize("name", ["tree.npz", "tree.safetensors"])
def test_saving_and_loading(tmp_path, name):
    def make(seed):
        rng = pa.random.default_rng(seed)
        layers = [Layer(rng.random((2, 3), "float32") + 1, Pair(pa.sum(rng.random(2)), seed))] * 11
        return {"layers": layers, "rng": rng, "note": "kept", "h.0": rng.integers(9, size=0)}

    tree, path = make(1), tmp_path / name
    pa.tree.save(path, tree)
    loaded = pa.tree.load(path, make(2))
    assert pa.tree.structure(loaded) == pa.tree.structure(tree)
    assert loaded.pop("rng").random() == tree.pop("rng").random()
    for got, want in zip(pa.tree.leaves(loaded), pa.tree.leaves(tree), strict=True):
        assert type(got) is type(want) and np.array_equal(got, want)
    plain = pa.tree.load(path)
    assert plain.keys() == {"layers", "rng", "h.0"}
    assert np.array_equal(plain["layers"][10]["weights"], tree["layers"][10].weights)
    for like, message in [
        ({**make(2), "more": 1}, "no array 'more'"),
        (tree, "no place for the file's 'rng'"),
        ({**make(2), "h.0": pa.ones(2)}, r"'h.0' is int64 of shape \(0,\) in the file"),
    ]:
        with pytest.raises(ValueError, match=message):
            pa.tree.load(path, like)
    with pytest.raises(ValueError, match="two leaves have the path 'a/b'"):
        pa.tree.save(path, {"a/b": 1, "a": {"b": 2}})


def test_a_counter_is_a_dict():
    assert pa.tree.map(lambda x: x + 1, collections.Counter(a=1)) == collections.Counter(a=2)


def test_odd_trees_in_files(tmp_path):
    path = tmp_path / "tree.npz"
    pa.tree.save(path, {"array": 1.5})
    assert pa.tree.load(path) == {"array": 1.5}
    with pytest.raises(ValueError, match="float64"):
        pa.tree.load(path, {"array": True})
    with pytest.raises(TypeError, match="'layer/1' is a"):
        pa.tree.save(path, {"layer": [1.0, print]})
