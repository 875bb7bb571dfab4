"""Indexing, assigning and rearranging sparse arrays, against the dense results."""

import itertools

import numpy as np
import polyad as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from oracle import assert_same, sample
from polyad import sparse
from sparse_samples import (
    FORMATS,
    check,
    check_either,
    check_like_scipy,
    formats_for,
    masked,
    seeded,
    shapes,
    skewed,
    stored,
)

pytestmark = pytest.mark.above_kernels

thorough = settings(seeded, max_examples=400)
cases = shapes().flatmap(lambda shape: masked(shape, st.sampled_from(["int16", "float64"])))


@st.composite
def keys(draw, shape):
    """Any of NumPy's kinds of key."""
    if draw(st.booleans()):
        return draw(arrays.basic_indices(shape, allow_newaxis=True))
    if draw(st.integers(0, 7)) == 0:
        return draw(arrays.arrays(bool, shape[: draw(st.integers(1, len(shape)))]))
    listed, key = draw(st.sampled_from([(), (0,), (3,), (3,), (2, 2)])), []
    for n in shape[: draw(st.integers(1, len(shape)))]:
        positions = st.integers(-n, n - 1) if n else st.nothing()
        lists = arrays.arrays(np.int64, listed, elements=positions) if n else st.nothing()
        key += [None] * (draw(st.integers(0, 7)) == 0) + [draw(lists | st.slices(n) | positions)]
    return tuple(key)


@thorough
@given(cases, st.data())
def test_indexing(case, data):
    a, mask = case
    key = data.draw(keys(a.shape))
    for format in formats_for(a.shape):
        check_either(stored(a, mask, format)[key], a[key])


@thorough
@given(cases, st.data())
def test_assignment(case, data):
    a, mask = case
    key = data.draw(keys(a.shape))
    shape = a[key].shape
    stretched = tuple(data.draw(st.sampled_from([n, n, 1])) for n in shape)
    block, block_mask = data.draw(masked(stretched, st.just("int16")))
    values = [(0, 0), (5, 5), (block, block)]
    values += [(stored(block, block_mask, f), block) for f in formats_for(shape) if shape]
    for format, (value, dense) in itertools.product(formats_for(a.shape), values):
        ours, want = stored(a, mask, format), a.copy()
        ours[key], want[key] = value, dense
        assert ours.format == format
        check(ours, want)


@pytest.mark.parametrize("format", FORMATS)
def test_what_a_key_gives(format):
    dense = np.array([[0, 1, 0], [2, 0, 3]])
    a = sparse.coo_array(dense).asformat(format)
    assert_same([a[1, 2], a[0, 0], a[[0, 1], [1, 1]]], [dense[1, 2], dense[0, 0], np.array([1, 0])])
    assert_same(a[a > 1], np.array([2, 3]))
    assert [a[:1].format, a[:, 1:].format, a[[1, 1]].format, a[0].format] == [*[format] * 3, "coo"]
    for key in [2, (0, -4), [0, 5], (0, 0, 0), np.ones(3, bool), (..., ...), 0.5]:
        with pytest.raises(IndexError):
            a[key]
        with pytest.raises(IndexError):
            a[key] = 1
    with pytest.raises(ValueError, match="cannot broadcast"):
        a[0] = [1, 2]
    check(a, dense)
    a[a > 2] = 0
    a[...] = a * 2
    check(a, np.array([[0, 2, 0], [4, 0, 0]]))


def test_a_row_slice_and_a_transpose_share_memory():
    theirs = skewed(50, 40, 500)
    a = sparse.csr_array(theirs)
    for view, want in [(a[3:20], theirs[3:20]), (a.T, theirs.T), (a.T[:, 3:20], theirs[3:20].T)]:
        check_like_scipy(view, want)
        assert pa.may_share_memory(view.data, a.data) and pa.may_share_memory(
            view.indices, a.indices
        )


@seeded
@given(cases, st.data())
def test_rearranging(case, data):
    a, mask = case
    axes = data.draw(st.permutations(range(a.ndim)))
    rows = data.draw(st.lists(st.integers(-len(a), len(a) - 1), max_size=4)) if len(a) else []
    kept = np.zeros_like(a)
    kept[rows] = a[rows]
    for format in formats_for(a.shape):
        ours = stored(a, mask, format)
        check(ours.T, a.T)
        check(pa.permute_dims(ours, axes), a.transpose(axes))
        for shape in [
            (a.size,),
            a.shape[::-1],
            (len(a), 1, *a.shape[1:]),
            *[(1, -1)] * (a.size > 0),
        ]:
            check(pa.reshape(ours, shape), a.reshape(shape))
        check(ours.retain(rows), kept)
        assert_same([x.astype(int) for x in ours.nonzero()], a.nonzero())
        for k in range(-3, 4) if a.ndim == 2 else []:
            assert_same(ours.diagonal(k), a.diagonal(k))
        ours.eliminate_zeros()
        check(ours, a)
        assert format == "row_sparse" or ours.nnz == np.count_nonzero(a)


@seeded
@given(shapes().flatmap(masked), st.data())
def test_joining(case, data):
    a, mask = case
    axis = data.draw(st.integers(0, a.ndim - 1))
    b, b_mask = data.draw(
        masked((*a.shape[:axis], data.draw(st.integers(0, 3)), *a.shape[axis + 1 :]))
    )
    for first, second in itertools.product(formats_for(a.shape), repeat=2):
        ours = stored(a, mask, first)
        joined = pa.concat([ours, stored(b, b_mask, second)], axis=axis)
        check(joined, np.concat([a, b], axis=axis))
        assert joined.format == (first if first == second else "coo")
        for name, module in itertools.product(["hstack", "vstack"], [pa, sparse]):
            check(getattr(module, name)([ours, ours.asformat(second)]), getattr(np, name)([a, a]))


def test_a_stack_takes_dense_blocks_and_refuses_misfits():
    a, dense = sparse.eye_array(2), sample((2, 2))
    check(sparse.hstack([a, dense], "csc", pa.float32), np.hstack([np.eye(2), dense], dtype="f4"))
    with pytest.raises(ValueError, match=r"vstack: array 1 has shape \(3, 3\)"):
        sparse.vstack([a, sparse.eye_array(3)])
    with pytest.raises(ValueError, match="no arrays"):
        sparse.hstack([])


@pytest.mark.parametrize("format", FORMATS)
def test_few_and_many_elements_of_a_large_matrix(format):
    theirs = skewed(300, 200, 20_000)
    ours, dense = sparse.csr_array(theirs).asformat(format), theirs.toarray()
    for shape in [(0,), (), (200,), (9, 9), (50_000,)]:
        rows, columns = sample(shape, int, spread=199), sample(shape, int, seed=1, spread=199)
        for key in (rows, columns), (rows // 50, columns):
            (check if len(shape) == 2 else assert_same)(ours[key], dense[key])
    check(ours[:, [5, -1, 5]], dense[:, [5, -1, 5]])
