"""MatxScript's NDArray. Its rules for dtypes and for copying are those of its source."""

import pickle

import numpy as np
import polyad as pa
import pytest
import torch
from polyad import matx


def table(dtype="int32"):
    return matx.NDArray([1, 2, 3, 4, 5, 6], [2, 3], dtype)


def test_the_ways_to_make_one():
    nested = matx.NDArray([[1, 2, 3], [4, 5, 6]], [], "int32")
    assert nested == table() == pickle.loads(pickle.dumps(nested)) != table().transpose()
    assert (nested.shape(), nested.dim(), nested.dtype(), nested.device()) == (
        [2, 3],
        2,
        "int32",
        "cpu",
    )
    assert matx.NDArray([], [1, 2], "float32").to_list() == [[0, 0]]
    assert matx.NDArray(7, [2], "int64").tolist() == [7, 7]
    with pytest.raises(ValueError, match=r"\(2, 2\)"):
        matx.NDArray([1, 2, 3], [2, 2], "int32")


def test_views_share_memory():
    x = table()
    turned = x.transpose()
    assert (turned.stride(), turned.is_contiguous(), turned.contiguous().stride()) == (
        [1, 3],
        False,
        [2, 1],
    )
    turned[2][1] = 60
    x.reshape([-1])[:2] = matx.NDArray([10, 20], [], "int64")
    x.unsqueeze(0).squeeze()[0][2] = 30
    assert x.to_list() == [[10, 20, 30], [4, 5, 60]]
    assert (len(x), x[-1][0], type(x[0][0]), x[1:].squeeze((0,)).shape()) == (2, 4, int, [3])
    assert [row.tolist() for row in x.as_type("float32")] == x.tolist()


def test_numpy_is_copied_and_dlpack_is_shared():
    source = np.arange(3.0)
    x = matx.array.from_numpy(source)
    copies = [source, x.numpy(), x.asnumpy(), x.torch()]
    shared = [
        x.torch(copy=False),
        torch.from_dlpack(x.to_dlpack()),
        matx.array.from_dlpack(x.to_dlpack()),
        pa.asarray(x),
    ]
    assert x.from_numpy(np.array([7, 8, 9])) is x
    assert [one.tolist() for one in copies] == [[0, 1, 2]] * 4
    assert [one.tolist() for one in shared] == [[7, 8, 9]] * 4
    with pytest.raises(ValueError, match=r"shape \(1,\) is not \(3,\)"):
        x.from_numpy(np.ones(1))
    x.release()
    with pytest.raises(ValueError, match="released"):
        x.shape()


@pytest.mark.parametrize(
    ("name", "oracle"),
    [("add", np.add), ("sub", np.subtract), ("mul", np.multiply), ("div", np.divide)],
)
@pytest.mark.parametrize(
    ("left", "right", "dtype"),
    [
        ("int32", "int64", "int64"),
        ("int64", "float32", "float32"),
        ("float64", "float32", "float64"),
        ("int32", 2, "int32"),
        (0.5, "int64", "float32"),
        ("float64", 0.1, "float64"),
    ],
)
def test_arithmetic(name, oracle, left, right, dtype):
    left = table(left) if isinstance(left, str) else left
    right = table(right)[1] if isinstance(right, str) else right
    dtype = "float32" if name == "div" and "int" in dtype else dtype
    want = oracle(np.asarray(left, dtype), np.asarray(right, dtype))
    np.testing.assert_array_equal(getattr(matx.array, name)(left, right).numpy(), want, strict=True)


def test_joining_and_drawing():
    joined = matx.array.concatenate([table(), table("float64")], 1)
    assert (joined.dtype(), joined[0].tolist()) == ("int32", [1, 2, 3, 1, 2, 3])
    assert matx.array.stack((table(), table()), axes=-1).shape() == [2, 3, 2]
    drawn = matx.array.rand([50, 2]).numpy()
    assert drawn.dtype == np.float32 and 0 <= drawn.min() < drawn.max() < 1
