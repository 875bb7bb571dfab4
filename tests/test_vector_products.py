"""NumPy's products of vectors and chains, and the options of `einsum`."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, IS_NUMPY_LATER, agree, agree_in_every_layout, assert_same, ours, sample

pytestmark = pytest.mark.filterwarnings("ignore:Arrays of 2-dimensional vectors")
NEAR = {"ulps": 64, "scale": 100.0}


@pytest.mark.parametrize("dtype", DTYPES)
def test_inner_and_vdot(dtype):
    a = sample((2, 3), dtype, spread=3)
    for shape in [(), (3,), (4, 3), (2, 2, 3), (3, 2), (6,)]:
        for name in ["inner", "vdot"]:
            agree_in_every_layout(name, a, sample(shape, dtype, 1, spread=3), **NEAR)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32", "complex128"])
def test_cross_of_vectors_in_space_and_in_a_plane(dtype):
    for m, n in itertools.product([1, 3, 4] if IS_NUMPY_LATER else [1, 2, 3, 4], repeat=2):
        a, b = sample((m, 5), dtype), sample((n, 5), "int16", 1)
        agree("cross", a[:, 0], b[:, 0], **NEAR)
        agree("cross", a, b, axis=0, **NEAR)
        agree("cross", a, b.T[:, None], axisa=0, axisc=1, **NEAR)
    agree("cross", np.ones(3), np.ones(3), axisb=1)
    agree("cross", np.ones(()), np.ones(3))
    if not IS_NUMPY_LATER:
        agree("cross", np.array([np.inf, 1]), np.array([1.0, 2, 3]))


@pytest.mark.parametrize("name", ["convolve", "correlate"])
@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
def test_convolving_vectors(name, dtype):
    for m, n, mode in itertools.product([0, 1, 2, 5, 8], [1, 4, 5], ["full", "same", "valid"]):
        agree(name, sample(m, dtype), sample(n, dtype, 1), mode, **NEAR)
    agree_in_every_layout(name, sample(7, dtype), sample(3, dtype), **NEAR)
    for a, mode in [(sample((2, 2)), "full"), (sample(1), 1), (sample(3), "f"), (sample(3), None)]:
        agree(name, a, sample(2, dtype), mode, **NEAR)


def test_a_long_convolution_keeps_its_small_elements():
    tail = 0.9 ** np.arange(3000.0)
    agree("convolve", tail, tail, ulps=3000)


@pytest.mark.parametrize(
    "shapes",
    [
        [(2, 3)],
        [(2, 3), (3,)],
        [(3,), (3, 4), (4,)],
        [(30, 35), (35, 15), (15, 5), (5, 10), (10, 20), (20,)],
        [(2, 3), (3,), (3, 2)],
        [(2, 3), (4, 4), (4, 2)],
    ],
)
def test_multi_dot(shapes):
    agree(lambda xp, arrays: xp.linalg.multi_dot(arrays), [sample(s, "int64") for s in shapes])


def test_multi_dot_avoids_a_huge_product():
    column = pa.ones((1_000_000, 1))
    assert pa.linalg.multi_dot([column, column.T, column])[0, 0] == 1_000_000


@pytest.mark.parametrize("search", ["greedy", "optimal", False, ("greedy", 20), ("optimal", 0)])
def test_einsum_path_is_numpys(search):
    random = np.random.default_rng(1)
    lengths = dict(zip("abcdefg", [2, 3, 4, 5, 4, 3, 6], strict=True))
    for _ in range(60):
        terms = [random.choice(list(lengths), random.integers(1, 4)) for _ in range(5)]
        terms = ["".join(term) for term in terms[: random.integers(1, 6)]]
        equation = ",".join(terms)
        operands = [sample(tuple(map(lengths.get, term)), "int64") for term in terms]
        path, table = pa.einsum_path(equation, *ours(operands), optimize=search)
        assert path == np.einsum_path(equation, *operands, optimize=search)[0], equation
        assert len(table.splitlines()) == len(path) + 1
        assert_same(pa.einsum(equation, *operands, optimize=path), np.einsum(equation, *operands))


def test_einsum_follows_a_given_path():
    v = pa.ones(1_000_000)
    assert pa.einsum("i,j,j", v, v, v, optimize=["einsum_path", (1, 2), (0, 1)])[0] == v.size
    with pytest.raises(MemoryError):
        pa.einsum("i,j,j", v, v, v, optimize=["einsum_path", (0, 1), (0, 1)])
    for steps in [[], [(0, 1)], [(0, 0), (0, 1)], [(0, 3), (0, 1)], [(), (0, 1, 2)]]:
        with pytest.raises(RuntimeError, match="path"):
            pa.einsum("i,j,j", v, v, v, optimize=["einsum_path", *steps])
    with pytest.raises(KeyError, match="greedy"):
        pa.einsum("i", v, optimize="quick")
    with pytest.raises(ValueError, match="too many orders"):
        pa.einsum_path(",".join("i" * 10), *[v] * 10, optimize="optimal")


@pytest.mark.parametrize("casting", ["no", "safe", "same_kind", "unsafe", "any"])
def test_einsum_heeds_the_rule_for_casting(casting):
    def into(xp, a, dtype):
        return xp.einsum("i,i->i", a, a, out=xp.zeros(3, dtype), dtype="float64", casting=casting)

    for dtype in ["int32", "float32", "float64"]:
        agree("einsum", "i,i", np.arange(3.0), np.arange(3.0), dtype=dtype, casting=casting)
        agree(into, np.arange(3.0), dtype)


@pytest.mark.parametrize("order", "CFA")
def test_einsum_lays_out_its_result_in_the_order(order):
    for given in "CF":
        a = sample((3, 3)).copy(given)
        got, want = (xp.einsum("ij,jk", a, a, order=order) for xp in (pa, np))
        assert got.flags.f_contiguous == want.flags.f_contiguous


@pytest.mark.parametrize(
    "function",
    [
        lambda xp, v: xp.inner(v, v) + xp.vdot(v, v[::-1]),
        lambda xp, v: (xp.cross(v[:3], v[3 : 6 if IS_NUMPY_LATER else 5]) ** 2).sum(),
        lambda xp, v: (xp.convolve(v[:2], v, "same") * xp.correlate(v[2:], v, "same")).sum(),
        lambda xp, v: xp.linalg.multi_dot([v, xp.outer(v, v), v]),
        lambda xp, v: xp.linalg.cond(v[:4].reshape(2, 2), 1) + xp.linalg.cond(v.reshape(2, 3)),
        lambda xp, v: xp.linalg.pinv(v[:4].reshape(2, 2), hermitian=True).sum(),
        lambda xp, v: xp.linalg.qr(v.reshape(3, 2), "raw")[0].sum(),
        lambda xp, v: xp.polyval(xp.polymul(v[:2], xp.polyder(v)), v[0] / 9),
        lambda xp, v: xp.polyadd(xp.poly(v[:3]), xp.polyint(v, 2, v[0])).sum(),
        lambda xp, v: xp.polyfit(v, v**3, 2, w=v).sum(),
    ],
)
def test_under_jit_and_grad(function):
    v, steps = sample(6), 1e-6 * np.eye(6)
    assert float(pa.jit(lambda v: function(pa, v))(ours(v))) == pytest.approx(function(np, v))
    slopes = [(function(np, v + step) - function(np, v - step)) / 2e-6 for step in steps]
    got = pa.grad(lambda v: function(pa, v))(ours(v))
    np.testing.assert_allclose(np.asarray(got), slopes, rtol=1e-5, atol=1e-5)
