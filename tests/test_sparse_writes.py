"""Setting the elements of a sparse array one by one, and from several threads."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polyad as pa
import pytest
import scipy.sparse
from oracle import assert_same
from polyad import sparse

pytestmark = pytest.mark.above_kernels

every_format = pytest.mark.parametrize("format", ["coo", "csr", "csc", "row_sparse"])


@every_format
@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "complex128"])
def test_writes_and_reads_in_any_order_agree_with_a_dense_array(format, dtype):
    random, want = np.random.default_rng(0), np.eye(5, 6, dtype=dtype)
    a = sparse.coo_array(want).asformat(format)
    for step in range(400):
        place, other = map(tuple, random.integers([-5, -6], [5, 6], (2, 2)).tolist())
        value = int(random.integers(3))
        a[place] = want[place] = [value, np.float32(value), np.asarray(value)][step % 3]
        assert a[place] == want[place] and a[other] == want[other]
        if step % 37 == 0:
            a[place[0]] = want[place[0]] = value
        if step % 23 == 0:
            assert_same(pickle.loads(pickle.dumps(a)).todense(), want)
    assert_same(a.todense(), want)
    assert a.format == format and (format == "row_sparse" or a.nnz == np.count_nonzero(want))


@every_format
def test_a_write_of_one_element_does_not_rebuild_the_array(format):
    a = sparse.eye_array(300, format=format)
    with pa.profile() as profile:
        for i in range(a.shape[0]):
            a[i, a.shape[1] - 1 - i] = i
            a[i, a.shape[1] - 1 - i] += 1
    assert "concat" not in profile.operations
    assert a.sum() == 300 + 300 * 301 / 2


def test_more_writes_than_may_wait():
    a = sparse.coo_array((10**12,) * 3)
    for i in range(40_000):
        a[i, -i, 7] = i + 1
    assert a.data.tolist() == list(range(1, 40_001))


def test_a_write_is_checked_at_once():
    a = sparse.csr_array((2, 2), dtype="uint8")
    for key, value, error in ((2, 0), 1, IndexError), ((0, 0), 256, OverflowError):
        with pytest.raises(error):
            a[key] = value
    assert a.nnz == 0


def test_a_write_parts_the_array_from_its_source_at_once():
    data, value = pa.ones(2), pa.asarray(5.0)
    a = sparse.csr_array((data, [0, 1], [0, 1, 2]))
    transposed = a.T
    a[0, 1] = value
    data *= 2
    value *= 2
    assert a.todense().tolist() == [[1, 5], [0, 1]]
    assert transposed.todense().tolist() == [[2, 0], [0, 2]]


@every_format
def test_threads_lose_no_write_of_any_kind(format):
    a = sparse.coo_array((120, 50)).asformat(format)

    def write(row):
        nonlocal a
        if row % 4 == 0:
            for column in range(50):
                a[row, column] = 1
        elif row % 4 == 1:
            a[row] = 1
        elif row % 4 == 2:
            a[[row] * 50, list(range(50))] = 1
        else:
            a += sparse.row_sparse_array((pa.ones((1, 50)), [row]), shape=a.shape)
        a.eliminate_zeros()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(120)))
    assert_same(a.todense(), np.ones((120, 50)))


@pytest.mark.parametrize(
    "make", [sparse.csr_array, lambda x, dtype: sparse.vstack([x], dtype=dtype)]
)
def test_scipys_repeated_entries_are_summed_in_the_dtype_asked_for(make):
    values = np.int8([100, 100, 100])
    listed = scipy.sparse.coo_array((values, ([0, 0, 0], [1, 1, 1])))
    for source in listed, scipy.sparse.csr_array((values, [1, 1, 1], [0, 3])):
        assert make(source, dtype="int32").data.tolist() == [300]


def test_blocks_and_diagonals_go_straight_to_the_dtype_asked_for():
    large, small = np.array([[2**60 + 1]]), np.array([[1.0]])
    assert sparse.hstack([large, small], dtype="int64").data.tolist() == [2**60 + 1, 1]
    banded = sparse.diags_array([large[0], small[0]], offsets=[0, 1], shape=(1, 2), dtype="int64")
    assert banded.data.tolist() == [2**60 + 1, 1]
