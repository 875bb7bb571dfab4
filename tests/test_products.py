"""Products in every dtype and layout, against NumPy."""

import itertools

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, agree, agree_in_every_layout, assert_same, layouts, ours, sample

EQUATIONS = {
    "ij->ji": [(3, 4)],
    "ji": [(3, 4)],
    "ii": [(4, 4)],
    "iji->ij": [(3, 2, 3)],
    "i...i": [(3, 2, 3)],
    "ijk->j": [(2, 3, 4)],
    "i,i": [(40,), (40,)],
    "i,j": [(3,), (4,)],
    ",ij": [(), (2, 2)],
    "ij,ij->i": [(3, 20), (3, 20)],
    "ij,ij->j": [(20, 3), (20, 3)],
    "ij, jk -> ki": [(3, 4), (4, 5)],
    "ij,jk": [(3, 1), (4, 5)],
    "aB,Bc": [(3, 0), (0, 2)],
    "ba,aB": [(2, 3), (3, 4)],
    "...ij,...jk": [(2, 1, 3, 4), (5, 4, 2)],
    "bhqd,bhkd->bqhk": [(2, 3, 4, 5), (2, 3, 6, 5)],
    "ijk,kjl->li": [(2, 3, 4), (4, 3, 5)],
    "bi,oij,bj->bo": [(4, 3), (2, 3, 5), (4, 5)],
    "ab,bc,cd,da": [(2, 3), (3, 2), (2, 4), (4, 2)],
}


def whole(shape, dtype="float64", seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    a = sample(shape, dtype, seed, spread=2)
    return np.asarray(a if a.dtype.kind == "b" else a.round())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ((), (3,)),
        ((7,), (7,)),
        ((7,), (2, 7, 3)),
        ((5, 7), (7,)),
        ((19, 33), (33, 21)),
        ((2, 3, 4), (4, 5)),
        ((2, 1, 3, 4), (5, 4, 2)),
        ((3, 0), (0, 2)),
        ((3, 4), (5, 2)),
    ],
)
def test_products_of_two(left, right, dtype):
    pairs = zip(layouts(whole(left, dtype)), [*layouts(whole(right, dtype, 1))][::-1], strict=False)
    for (a, b), name in itertools.product(pairs, ["matmul", "dot", "outer", "kron"]):
        agree(name, a, b)


def test_dtypes_promote():
    for first, second in itertools.product(DTYPES, repeat=2):
        a, b = whole((3, 3), first), whole((3, 3), second)
        for name in ("matmul", "dot", "kron", "tensordot", "vecdot"):
            agree(name, a, b)
        agree("einsum", "ij,jk", a, b)


@pytest.mark.parametrize("dtype", ["int32", "float32", "float64", "complex64", "complex128"])
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(130, 520, 270), (1, 900, 700), (700, 900, 1), (5, 800, 600), (40, 9000, 30), (600, 3, 500)],
)
def test_large_products_on_threads(m, k, n, dtype):
    a, b = whole((m, k), dtype), whole((k, n), dtype)
    exact = np.result_type(dtype, "float64")
    want = (a.astype(exact) @ b.astype(exact)).astype(dtype)
    for left, right in itertools.product("CF", repeat=2):
        assert_same(pa.matmul(a.copy(left), b.copy(right)), want)
    assert_same(pa.matmul(b.T, b), (b.T.astype(exact) @ b.astype(exact)).astype(dtype))


@pytest.mark.parametrize("dtype", ["int8", "int64", "float32", "float64", "complex64"])
@pytest.mark.parametrize(
    ("m", "k", "n"),
    [(1, 3, 1), (2, 2, 2), (3, 3, 1), (3, 3, 3), (1, 21, 1), (2, 9, 3), (13, 5, 19)],
)
def test_stacks_of_tiny_products(m, k, n, dtype):
    for left, right in [((1001,), (1001,)), ((40, 1), (7,)), ((), (500,)), ((5, 1, 6), (3, 6))]:
        a, b = whole((*left, m, k), dtype), whole((*right, k, n), dtype, 1)
        agree_in_every_layout("matmul", a, b)
        agree("matmul", a, b.mT.copy().mT)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float32", "complex128"])
def test_vecdot_down_columns(dtype):
    agree_in_every_layout("vecdot", whole((70, 50), dtype), whole((70, 50), dtype, 1), axis=0)


def test_integers_wrap():
    for dtype in ("int8", "uint16", "int64"):
        a = sample((20, 20), dtype, spread=2**62)
        agree("matmul", a, a)
        agree("einsum", "ij->i", a)


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
@pytest.mark.parametrize("axes", [0, 1, 2, 3, ([1, 2], [0, 1]), ([2, 1], [1, 0]), (-1, 1), (0, 0)])
def test_tensordot(axes, dtype):
    for b in layouts(whole((3, 4, 5), dtype)):
        agree_in_every_layout("tensordot", whole((2, 3, 4), dtype), b, axes=axes)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_vecdot_and_cross(dtype):
    for left, right, axis in [((3,), (3,), -1), ((5, 1, 3), (4, 3), -1), ((2, 3, 4), (3, 1), -2)]:
        for a in layouts(whole(left, dtype)):
            b = whole(right, dtype, 1)
            agree("vecdot", a, b, axis=axis)
            agree(lambda xp, a, b, axis: xp.linalg.cross(a, b, axis=axis), a, b, axis)
    agree(lambda xp, a: xp.linalg.cross(a, a), whole((4, 2), dtype))
    agree(lambda xp, a: xp.linalg.outer(a, a), whole((4, 2), dtype))


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int64", "float16", "float32", "complex128"])
@pytest.mark.parametrize("equation", EQUATIONS)
def test_einsum(equation, dtype):
    operands = [whole(shape, dtype, seed) for seed, shape in enumerate(EQUATIONS[equation])]
    for views in zip(*(itertools.cycle(layouts(x)) for x in operands), range(5), strict=False):
        agree("einsum", equation, *views[:-1])


def test_einsum_of_random_equations():
    random = np.random.default_rng(0)
    for seed in range(400):
        lengths = dict(zip("abcdeF", random.choice([1, 2, 3, 4], 6), strict=True))
        terms = [random.choice(list(lengths), random.integers(4)) for _ in range(1 + seed % 11)]
        used = sorted(set(np.concatenate(terms)))
        result = random.permutation(used)[: random.integers(len(used) + 1)]
        equation = ",".join(map("".join, terms)) + "->" + "".join(result)
        operands = [whole(tuple(map(lengths.get, term)), "int64", seed) for term in terms]
        agree("einsum", equation, *operands)


def test_einsum_chooses_an_order_that_fits_in_memory():
    # From left to right, the first product would have 10¹² elements.
    v = np.ones(10**6)
    assert float(pa.einsum("i,j,i,j", v, v, v, v)) == 1e12
    assert float(pa.einsum("a,b,c,d,e,a,b,c,d,e", *[v] * 10)) == pytest.approx(1e30)


def test_einsum_takes_lists_of_numbers_and_options():
    a, b = whole((2, 3, 4), "int8"), whole((4, 5), "int8")
    agree("einsum", a, [..., 30], b, [30, 1])
    agree("einsum", a, [51, 0, 1], b, [1, 2], [2, 51])
    agree("einsum", a, [0, 1, 52])
    agree("einsum", "ijk,kl", a, b, dtype="float32", optimize="greedy")
    agree("einsum", "ijk,kl", a, b.astype("float64"), dtype="int32")
    agree(lambda xp, a: xp.einsum("ijk,ijk->i", a, a, out=xp.zeros(2)), 50 * a)


def test_einsum_of_one_operand_is_a_view():
    a = pa.zeros((3, 3))
    pa.einsum("ii->i", a)[...] = 1
    assert_same(a, np.eye(3))
    assert not pa.may_share_memory(pa.einsum("ij,", a, 1.0), a)


@pytest.mark.parametrize(
    "equation",
    [
        *("ij", "i,jk", "ijk,jk", "ij,ij", "ii,jk", "i1,jk", "i.j,jk", "ij,jk->z", "ij,jk->ii"),
        *("ij,jk->i->k", "ij,jk-i", "...,...", "...j,jk->k", "......,jk", "ié,jk", ""),
    ],
)
def test_einsum_refuses(equation):
    with pytest.raises(ValueError, match=r"^einsum: .*; "):
        pa.einsum(equation, np.ones((2, 3)), np.ones((3, 4)))


def test_products_write_to_a_target_that_may_be_an_operand():
    for call in [
        lambda xp, a: xp.matmul(a, a, out=a),
        lambda xp, a: xp.outer(a[0], a[1], out=a),
        lambda xp, a: xp.einsum("ij,kj", a, a, out=a),
    ]:
        a, want = ours(whole((4, 4))), whole((4, 4))
        assert call(pa, a) is a
        assert_same(a, call(np, want))
    a, out = whole((4, 4)), pa.empty((4, 4), dtype="float32").T
    assert pa.tensordot(a, a, 1, out=out) is out
    assert_same(out, (a @ a).astype("float32"))


@pytest.mark.parametrize("dtype", ["int32", "float32", "complex128"])
@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (1, 1), (-2, 3), (0, 2)])
def test_gemm_and_axpy(alpha, beta, dtype):
    a, b = whole((2, 5, 4), dtype), whole((4, 3), dtype)
    assert_same(pa.linalg.gemm(a, b, alpha=alpha), alpha * (a @ b))
    for c in layouts(whole((2, 5, 3), dtype), writable=True):
        want, target = alpha * (a @ b) + beta * c, ours(c)
        assert pa.linalg.gemm(a, b, target, alpha, beta) is target
        assert_same(target, want)
        assert pa.linalg.axpy(alpha, b[0], target) is target
        assert_same(target, want + alpha * b[0])


def test_gemm_reads_its_target_only_as_it_must():
    a = whole((3, 3))
    assert_same(pa.linalg.gemm(a, a, pa.full((3, 3), np.nan)), a @ a)
    c = pa.asarray(a, copy=True)
    assert_same(pa.linalg.gemm(c, c.T, c, beta=2), a @ a.T + 2 * a)


def test_a_refused_update_writes_nothing():
    a, c = np.ones((2, 2), "int32"), pa.ones((2, 2), dtype="int32")
    for error, update in [
        (TypeError, lambda: pa.linalg.gemm(a, a, c, alpha=0.5, beta=3)),
        (TypeError, lambda: pa.linalg.gemm(a, a, c, beta=0.5)),
        (ValueError, lambda: pa.linalg.gemm(a[:1], a, c, beta=3)),
        (TypeError, lambda: pa.linalg.axpy(0.5, a, c)),
        (ValueError, lambda: pa.linalg.axpy(2, np.ones(3, "int32"), c)),
    ]:
        with pytest.raises(error, match=r"^(gemm|axpy): "):
            update()
        assert_same(c, a)


def test_a_sum_over_an_axis_of_one_element_is_no_alias():
    x = pa.ones((3, 1))
    total = pa.einsum("ij->i", x)
    x[0] = 7
    assert total.tolist() == [1, 1, 1]
