"""Grids, ranges, blocks and the iterators, by NumPy's names."""

from fractions import Fraction

import numpy as np
import polyad as pa
import pytest
from oracle import agree, layouts, sample

ARRAYS = {"v": sample(3, "float32"), "m": sample((2, 3), "int8"), "t": sample((2, 4, 2))}

EXACT = """
r_[1:4, 0, v]; r_[v, 1.5]; r_[m, m]; r_['1', m, m]; r_['0,2', v, v]; r_['0,3,1', v, v]; r_[0:1:3j]
r_['-1,3,-2', v, v]; r_[v[0], 2]; r_[m[0], 300]; r_[v, '1']; c_[v, v]; c_[m, 0:2]; c_[1, 2]
mgrid[:3]; mgrid[0:1:5j]; mgrid[:2, 1:2:0.25]; mgrid[-1:1:3j, :2, 3:0:-1]; ogrid[:2, 0:1:3j]
m[s_[::-1, 1]]; m[index_exp[0]]; ix_([0, 1], [True, False, True], []); ix_(m); m[range(0)]
indices((2, 3)); indices((2, 0, 1), float); indices(()); indices((2, 3), 'int8', sparse=True)
fromfunction(lambda i, j, k: i * k + j, (2, 3), dtype=int, k=10); mask_indices(3, triu, 1)
meshgrid(v, m, sparse=True); meshgrid(v, v[:2], 1, indexing='ij', copy=False); meshgrid()
diag_indices(3, 3); diag_indices_from(m[:, :2]); diag_indices_from(m); diagflat(m, -1)
tril_indices(3); triu_indices(2, 1, 4); tril_indices_from(m, -1); triu_indices_from(t)
vander(m[0]); vander(v, 2, True); vander(v, 0); vander(m); eye(N=2, M=3, k=1); tri(2, M=3)
block([[m, m], [v, v]]); block([1, v]); block([[[1]], [[2]]]); block(v); block([v, [v]]); block([])
block([(1, 2)]); block([t, t]); dstack([v, v]); dstack([m, m]); dstack([t, t]); vstack(tup=[v, m])
hstack([v, m[0]], dtype='float16'); vstack([v, v], dtype=int)
stack([v, v], dtype=int, casting='unsafe')
concatenate([m, m], casting='no'); concatenate([v, m[0]], casting='no')
concatenate([v], out=v, dtype=int)
hsplit(v, 3); hsplit(t, [1]); vsplit(m, 2); vsplit(v, 3); dsplit(t, 2); dsplit(m, 1); split(v, 3.0)
atleast_1d(1); atleast_2d(v, 1); atleast_3d(1, v, m, t); fliplr(m); flipud(m); fliplr(v)
rollaxis(t, 2); rollaxis(t, 0, 3); rollaxis(t, 0, -1); rollaxis(t, 0, 4)
arange(stop=3); arange(start=1, stop=4, like=v); zeros(2, like=v)
ones_like(m, float, 'C', False, (3,))
linspace(0, 1, 5, False, True); linspace(v[0], v[1], 2); linspace([0, 4], 8, 3, axis=-1)
linspace(0, 5e-324, 5)
linspace(0, 1, 1, retstep=True)[0]; logspace(0, 9, 10, dtype=int); logspace(0, 20, 21, base=2)
geomspace(1, 1000, 4, dtype=int); geomspace(-1000, -1, 4); geomspace(0, 1); geomspace(3, 7, 2)
v.astype(int, casting='safe'); m.astype(float, 'F', 'safe', True, False)
array(object=v, ndmin=2, subok=True)
array([[1]], ndmax=1); asanyarray(a=m); asarray_chkfinite(v); asarray_chkfinite([1, inf])
array([v[0], 1, array(2)]); array([range(3), v, (1, m[0, 0], True)]); array(range(5, 0, -2))
array(['1.5', '2', None], float); array([['1'], ['2']], 'uint8'); array(['x'], float)
array([Fraction(1, 4)], float)
fromiter(range(40000), 'int32'); fromiter(iter(v), float, 2); fromiter([], bool)
fromiter(v, float, 4)
pad(m, {-1: (1, 2)}); pad(array=v, pad_width=1, mode='edge'); pad(v, 1, 'edge', stat_length=1)
pad(m, 1, lambda row, widths, axis, options: row.put([0, -1], axis + options['k']), k=5)
list(reversed(m)); list(reversed(v[:0])); list(broadcast(m, v)); [x for _, x in ndenumerate(m.T)]
"""
ROUNDED = """
logspace(v, 2, 4, False); logspace(0, [1, 2], 3, base=[[2], [3]], axis=1); logspace(0, 1j, 3)
geomspace(1j, -8, 5); geomspace([1, 2], 50, 4, False, axis=1); geomspace(2, 9, 5, dtype='float32')
linspace(v, 10, 4, retstep=True)
"""


def cases(text):
    return [case.strip() for case in text.replace("\n", ";").split(";") if case.strip()]


def evaluate(library, *arrays, expression):
    names = {name: getattr(library, name) for name in library.__all__ if name in expression}
    return eval(expression, names | dict(zip(ARRAYS, arrays, strict=True), Fraction=Fraction))


@pytest.mark.parametrize("expression", cases(EXACT))
def test_exact_results(expression):
    agree(evaluate, *ARRAYS.values(), expression=expression)


@pytest.mark.parametrize("expression", cases(ROUNDED))
def test_rounded_results(expression):
    agree(evaluate, *ARRAYS.values(), expression=expression, ulps=32, scale=1.0)


def test_questions_about_any_array():
    for x in [3, [[1, 2, 3]], pa.ones((2, 3)), pa.sparse.csr_array(pa.eye(3))]:
        dense = np.ones(x.shape) if hasattr(x, "shape") else x
        assert (pa.ndim(x), pa.shape(x), pa.size(x)) == (
            np.ndim(dense),
            np.shape(dense),
            np.size(dense),
        )
    assert pa.size(pa.ones((2, 3, 4)), (0, -1)) == 8
    assert [pa.isfortran(x) for x in (pa.ones((2, 3)).T, pa.ones(3))] == [True, False]


def test_results_share_memory_where_numpys_do():
    sharing = "atleast_3d(v); meshgrid(v, copy=False)[0]; ix_(v)[0]; trim_zeros(v)"
    sharing += "; require(v, None, 'CW')"
    fresh = "block(v); r_[v]; resize(v, 2); delete(v, []); meshgrid(v, sparse=True)[0]; v.flat[:]"
    for expression in cases(f"{sharing}; {fresh}; require(v[:], None, 'O'); choose(0, [v])"):

        def shares(library, *arrays, expression=expression):
            return library.shares_memory(
                evaluate(library, *arrays, expression=expression), arrays[0]
            )

        agree(shares, *ARRAYS.values())


def test_another_librarys_like_is_refused():
    with pytest.raises(TypeError, match="leave `like` out"):
        pa.zeros(3, like=np.zeros(1))


@pytest.mark.parametrize("order", "CFAK")
def test_nditer_takes_numpys_route(order):
    for a in layouts(sample((2, 3, 2))):
        routes = []
        for library in (np, pa):
            it = library.nditer(library.asarray(a), ["multi_index", "f_index"], order=order)
            routes.append([(float(x), it.multi_index, it.index) for x in it])
        assert routes[0] == routes[1]


def test_nditer_writes():
    x = pa.zeros((2, 2))
    with pa.nditer([x, [1, 2]], op_flags=[["readwrite"], ["readonly"]]) as it:
        for target, source in it:
            target[...] = source
    it = pa.nditer(x, flags=["multi_index"], op_flags=["readwrite"])
    while not it.finished:
        it[0] += 10 * it.multi_index[0]
        it.iternext()
    assert x.tolist() == [[1, 2], [11, 12]]
    with pytest.raises(ValueError, match="read-only"):
        next(pa.nditer(x))[...] = 0
    with pytest.raises(ValueError, match="external_loop"):
        pa.nditer(x, ["external_loop"])


def test_nditer_allocates_an_output():
    def total(xp):
        iterator = xp.nditer([xp.arange(2).reshape(2, 1), xp.arange(3.0), None])
        for x, y, z in iterator:
            z[...] = x + y
        return iterator.operands[2].tolist()

    assert total(pa) == total(np)
