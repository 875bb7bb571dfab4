"""Gathers, scatters and masks, and the checks of their indices."""

import numpy as np
import polyad as pa
import pytest
from differential import GPU, cases, holds, moved
from oracle import DTYPES, ONE_OF_EACH_SIZE, sample

X, PLACES, ROWS = (
    sample((6, 7, 8), "float32"),
    sample(300, "int64", spread=5),
    sample((4, 1), "int32", spread=6),
)
KEYS = [
    "i", "x > 0", ":, i", "..., j", "j, i", "i, :, j", "2, i", "i[0], ::-2", "x[:, 0, 0] > 0",
    "i[:0]", "[3, -1, 3]", "pa.broadcast_to(i[0], (5,))", "pa.broadcast_to(pa.asarray(2), (5,))",
    "x > 99", "True",
]  # fmt: skip


def picking(key):
    return eval(f"lambda x, i, j: np.s_[{key}]", {"np": np, "pa": pa})


@pytest.mark.parametrize("key", cases(KEYS, 2))
def test_reading(key):
    holds(lambda x, i, j: x[picking(key)(x, i, j)], X, PLACES, ROWS)


@pytest.mark.parametrize("key", cases(KEYS, 2))
def test_of_values_for_one_place_the_last_stays(key):
    def written(x, i, j):
        places = picking(key)(x, i, j)
        picked = x[places]
        x[places] = pa.arange(picked.size, dtype=x.dtype, device=x.device).reshape(picked.shape)
        return x

    holds(written, X, PLACES, ROWS)


@pytest.mark.parametrize(
    "dtype", cases([*DTYPES, "bfloat16"], ["uint8", "float16", "int64", "complex64"])
)
def test_adding_at_repeated_indices(dtype):
    def added(x, i, values):
        pa.add_at(x[:, 1:], i, values, axis=0)
        return x

    x, values = (sample(shape, "int8", spread=1).astype(dtype) for shape in [(6, 4), (300, 3)])
    holds(added, x, PLACES, values)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_adding_subnormal_terms(dtype):
    def added(x, i, values):
        pa.add_at(x, i, values)
        return x

    terms = (np.arange(300) % 3 * 2.0**-145).astype(dtype)
    holds(added, np.zeros(3, dtype), np.arange(300) % 2, terms)


@pytest.mark.parametrize("dtype", cases(ONE_OF_EACH_SIZE, []))
def test_each_item_size(dtype):
    holds(lambda x, i: [x[i], x[x != 0], pa.nonzero(x)], sample((6, 7), dtype), PLACES)


def test_long_lists_and_masks():
    x = sample((300, 500), "float32")
    holds(
        lambda x, i: [x[i, i], pa.nonzero(x > 0), x[x > 8]], x, sample(150_000, "int64", spread=299)
    )


@pytest.mark.parametrize("bad", [6, -7, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("where", [GPU, "cpu"])
def test_a_bad_index_is_an_error_at_once_and_nothing_is_written(bad, where):
    x, indices = moved(X), PLACES.copy()
    indices[200] = bad
    for key in moved(indices, where), moved(indices, where)[200]:
        message = f"index {bad} is out of range for axis 0"
        with pytest.raises(IndexError, match=message):
            x[key]
        with pytest.raises(IndexError, match=message):
            x[key] = 0
        with pytest.raises(IndexError, match=message):
            x[key, :0]
    assert x.tolist() == X.tolist()
