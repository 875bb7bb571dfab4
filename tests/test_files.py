"""`.npy` files and text tables, exchanged with NumPy, and what holds for any file."""

import gzip
import io
import subprocess
import sys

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


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", [">i2", ">f4", ">c16", "<u8"])
def test_every_version_and_byte_order_loads(version, dtype, tmp_path):
    a, path = sample((3, 4), dtype[1:]).astype(dtype, order="F"), tmp_path / "a.npy"
    with path.open("wb") as file:
        np.lib.format.write_array(file, a, version)
    for got in [pa.load(path), pa.load(path, mmap_mode="r"), pa.load(path.read_bytes())]:
        assert_same(got, a.astype(a.dtype.newbyteorder("=")))
        assert got.flags.f_contiguous


def test_a_descr_may_be_any_of_numpys_names_for_a_number():
    codes = [order + code for code in np.typecodes["All"] for order in ["", *"<>=|"]]
    own = [name for name, kind in np.sctypeDict.items() if kind.__module__ == "numpy"]
    names = [name for name in own if name != "a"]  # NumPy warns of that one.
    for descr in codes + names:
        dtype, file = np.dtype(descr), io.BytesIO()
        header = {"descr": descr, "fortran_order": False, "shape": (3,)}
        np.lib.format.write_array_header_1_0(file, header)
        if dtype.name in DTYPES:
            want = sample(3, dtype.name)
            got = pa.load(file.getvalue() + want.astype(dtype).tobytes())
            assert_same(got, want, label=descr)
        else:
            with pytest.raises(TypeError, match=r"the array holds (?!an unknown)"):
                pa.load(file.getvalue())


@pytest.mark.parametrize("name", ["a.npy", "a.safetensors"])
def test_a_map_shares_the_file_as_its_mode_says(name, tmp_path):
    def load(mode=None):
        got = pa.load(tmp_path / name, mmap_mode=mode)
        return got["arr_0"] if isinstance(got, dict) else got

    pa.save(tmp_path / name, pa.zeros(3))
    read_only, private, shared = load("r"), load("c"), load("r+")
    private[0] = 1
    shared[1] = 2
    assert load().tolist() == read_only.tolist() == [0, 2, 0]
    assert private[0] == 1
    with pytest.raises(ValueError, match="read-only"):
        read_only[0] = 3
    pa.save(tmp_path / name, read_only[1:] * 2)
    assert (load().tolist(), read_only.tolist()) == ([4, 0], [0, 2, 0])


def test_a_map_whose_writes_would_be_lost_is_refused(tmp_path):
    np.save(tmp_path / "swapped.npy", np.ones(2, ">f8"))
    np.savez(tmp_path / "a.npz", np.ones(2))
    pa.save(tmp_path / "a.npy.gz", np.ones(2))
    for file in [*tmp_path.iterdir(), io.BytesIO()]:
        with pytest.raises(ValueError, match=r"in place|could not reach|with a path"):
            pa.load(file, mmap_mode="r+")


def test_gzip_wraps_any_format(tmp_path):
    a, path = sample((3, 2)), tmp_path / "a.csv.gz"
    pa.savetxt(path, a)
    assert np.array_equal(np.loadtxt(path, delimiter=","), a)
    np.savetxt(path, a)
    assert_same([pa.loadtxt(path), pa.load(path)], [a, a])
    pa.save(wrapped := tmp_path / "a.npy.gz", a)
    assert np.array_equal(np.load(io.BytesIO(gzip.decompress(wrapped.read_bytes()))), a)
    with pytest.raises(ValueError, match="twice"):
        pa.load(gzip.compress(path.read_bytes()))


@pytest.mark.parametrize(
    ("name", "compress"),
    [("a.npz", True), ("a.nd4j", True), ("a.npy.gz", False), ("a.csv.gz", False)],
)
def test_the_decompressed_size_has_a_limit(name, compress, tmp_path):
    pa.save(tmp_path / name, pa.zeros((5000, 2)), compress=compress)
    assert len(pa.load(tmp_path / name, max_decompressed=90_000)) in (1, 5000)
    with pytest.raises(ValueError, match=f"{name}: .*limit of 30000.*max_decompressed"):
        pa.load(tmp_path / name, max_decompressed=30_000)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.csv", "a.npy.gz"])
@pytest.mark.parametrize("signal", ["SIG_IGN", "SIG_DFL"], ids=["full disk", "killed"])
def test_a_save_that_stops_half_way_leaves_the_old_file_and_nothing_else(name, signal, tmp_path):
    path = tmp_path / name
    path.write_text("old")
    program = f"""
import resource, signal, sys, polyad as pa
signal.signal(signal.SIGXFSZ, signal.{signal})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
try:
    pa.save(sys.argv[1], pa.random.rand(100_000))
except OSError as error:
    print(error)
"""
    run = subprocess.run(
        [sys.executable, "-B", "-c", program, path], capture_output=True, text=True
    )
    assert (name in run.stdout, run.returncode < 0) == (signal == "SIG_IGN", signal == "SIG_DFL")
    assert (run.stderr, path.read_text()) == ("", "old")
    # Only Linux has files with no name, which a kill cannot leave behind.
    assert list(tmp_path.iterdir()) == [path] or (run.returncode and sys.platform != "linux")


def test_arguments_that_make_no_sense_are_refused(tmp_path):
    path = tmp_path / "a"
    for call, kind, cause in [
        (lambda: pa.save(path, {1: [1]}), TypeError, "int cannot name"),
        (lambda: pa.save(path, [1], format="hdf5"), ValueError, "safetensors"),
        (lambda: pa.save(b"a.npy", [1]), TypeError, "BytesIO"),
        (lambda: pa.save(io.StringIO(), [1], format="npy"), TypeError, "text mode"),
        (lambda: pa.jit(lambda x: pa.save(path, x))(pa.ones(2)), pa.TraceError, "traced"),
        (lambda: pa.load(3), TypeError, "not a file"),
        (lambda: pa.load(path, mmap_mode="w+"), ValueError, "mmap_mode"),
    ]:
        with pytest.raises(kind, match=cause):
            call()
    assert not path.exists()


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


def test_a_message_names_options_as_python_does():
    with pytest.raises(ValueError, match=r"line 1, column 1: .*`usecols`.*`skiprows`"):
        pa.loadtxt(b"x,1\n2,3\n")


def test_savetxt_loses_no_digit(tmp_path):
    a, path, stream = sample((5, 2)), tmp_path / "a.csv", io.StringIO()
    pa.savetxt(path, a, names=["größe", "a,b"])
    assert np.array_equal(np.loadtxt(path, delimiter=",", skiprows=1), a)
    assert pa.loadtxt(path, return_names=True)[1] == ["größe", "a,b"]
    pa.savetxt(stream, a)
    assert np.array_equal(np.loadtxt(io.StringIO(stream.getvalue())), a)
