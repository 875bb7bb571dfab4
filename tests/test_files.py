"""`.npy` files and text tables, exchanged with NumPy."""

import io

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, assert_same, layouts, sample


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_files_pass_both_ways(dtype, tmp_path):
    path = tmp_path / "a.npy"
    for a in [*layouts(sample((3, 4), dtype)), sample((), dtype), sample((0, 2), dtype)]:
        np.save(path, a)
        assert_same(pa.load(path), a)
        pa.save(str(path), a)
        assert_same(pa.asarray(np.load(path)), a)


def test_arrays_can_follow_one_another_in_a_stream():
    arrays, stream = [sample(300_000), sample((2, 2), "int8")], io.BytesIO()
    for a in arrays:
        pa.save(stream, a)
    stream.seek(0)
    assert_same([pa.load(stream), pa.asarray(np.load(stream))], arrays)


def test_failures_name_the_file_or_come_from_it(tmp_path):
    class Full(io.BytesIO):
        def write(self, _):
            raise InterruptedError("no room")

    with pytest.raises(InterruptedError, match="no room"):
        pa.save(Full(), pa.ones(2))
    with pytest.raises(FileNotFoundError, match=r"absent\.npy"):
        pa.load(tmp_path / "absent.npy")
    with pytest.raises(TypeError, match="text mode"):
        pa.load(io.StringIO())


def test_loadtxt_takes_numpys_options():
    text = "# note\n1 2 3\n4 5 6\n7 8 9\n"
    for options in [
        {},
        {"dtype": "int16"},
        {"usecols": 1},
        {"usecols": (2, 0), "unpack": True},
        {"skiprows": 2},
        {"skiprows": 1, "max_rows": 1, "ndmin": 2},
        {"skiprows": 3, "usecols": 0},
    ]:
        want = np.loadtxt(io.StringIO(text), **options)
        assert_same(pa.loadtxt(io.StringIO(text), **options), want)
        assert_same(pa.loadtxt(io.BytesIO(text.encode()), **options), want)


def test_a_table_as_a_spreadsheet_saves_it():
    text = "Rainfall\r\n\r\nday;mm\r\n1;0,5\r\n2;\r\n"
    values, names = pa.loadtxt(io.StringIO(text), missing=np.nan, return_names=True)
    assert_same(values, np.array([[1, 0.5], [2, np.nan]]))
    assert names == ["day", "mm"]
    with pytest.raises(ValueError, match="line 5"):
        pa.loadtxt(io.StringIO(text))


def test_savetxt_loses_no_digit(tmp_path):
    a, path, stream = sample((5, 2)), tmp_path / "a.csv", io.StringIO()
    pa.savetxt(path, a, names=["größe", "a,b"])
    assert np.array_equal(np.loadtxt(path, delimiter=",", skiprows=1), a)
    assert pa.loadtxt(path, return_names=True)[1] == ["größe", "a,b"]
    pa.savetxt(stream, a)
    assert np.array_equal(np.loadtxt(io.StringIO(stream.getvalue())), a)
