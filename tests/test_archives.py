"""`.npz` and safetensors files, exchanged with NumPy, SciPy and safetensors."""

import io
import json
import pickle
import re
import struct
import zipfile

import numpy as np
import polyad as pa
import pytest
import safetensors.numpy
import safetensors.torch
import scipy.sparse
import torch
from oracle import DTYPES, assert_same, layouts, sample
from sparse_samples import check


def every_kind(dtypes):
    arrays = {dtype: sample((2, 3), dtype) for dtype in dtypes}
    arrays |= {f"layout/{n}": a for n, a in enumerate(layouts(sample((3, 4))))}
    return arrays | {"größe": sample(()), 'say "x"\n': sample((0, 2), "int8")}


def assert_same_arrays(got, want):
    assert sorted(got) == sorted(want)
    for name in want:
        assert_same(pa.asarray(got[name]), want[name], label=name)


@pytest.mark.parametrize("compress", [False, True])
def test_npz_files_pass_both_ways(compress, tmp_path):
    arrays, path, stream = every_kind(DTYPES), tmp_path / "a.npz", io.BytesIO()
    (np.savez_compressed if compress else np.savez)(path, **arrays)
    for got in [pa.load(path), pa.load(path.read_bytes())]:
        assert list(got) == list(arrays)
        assert_same_arrays(got, arrays)
    pa.save(path, arrays, compress=compress)
    pa.save(stream, arrays, compress=compress)
    for file in [path, io.BytesIO(stream.getvalue())]:
        assert_same_arrays(np.load(file), arrays)
        assert {m.compress_type for m in zipfile.ZipFile(file).infolist()} == {8 * compress}


def test_an_archive_may_be_empty_or_hold_what_scipy_would(tmp_path):
    for arrays in [{}, {"format": sample(2), "shape": sample(2), "data": sample(2)}]:
        pa.save(tmp_path / "a.npz", arrays)
        assert_same_arrays(np.load(tmp_path / "a.npz"), arrays)
        assert_same_arrays(pa.load(tmp_path / "a.npz"), arrays)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_strings_and_dates_beside_the_numbers_come_as_numpys_arrays(save, tmp_path):
    members = {
        "names": np.asfortranarray([["ant", "bée"], ["", "wasp"]], ">U4"),
        "x": sample(2),
        "format": np.array("csr"),
        "codes": np.array([b"a", b"bc"]),
        "data": sample(3),
        "days": np.array(["2020-02-29", "NaT"], "M8[D]"),
        "none": np.array([], "U1"),
        "y": sample(()),
    }
    save(tmp_path / "a.npz", **members)
    got = pa.load(tmp_path / "a.npz")
    assert list(got) == list(members)
    for name, want in members.items():
        assert isinstance(got[name], pa.Array) == (want.dtype == float)
        np.testing.assert_array_equal(np.asarray(got[name]), want, strict=True)


def test_any_other_member_is_left_out_with_a_warning(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, settings={"rate": 1}, x=sample(2), rows=np.zeros(2, "i4,f4"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("notes.txt", "by hand")
        archive.writestr("__MACOSX/._x.npy", "attributes")
    with pytest.warns(UserWarning) as warnings:
        assert_same_arrays(pa.load(path), {"x": sample(2)})
    causes = ['"settings": .*pickled', '"rows": .*structured', '"notes.txt"']
    for warning, cause in zip(warnings, causes, strict=True):
        assert re.search(cause, str(warning.message))


def test_an_archive_with_no_numbers_is_refused_by_name(tmp_path):
    for name in ["format", "label"]:
        np.savez(tmp_path / "a.npz", **{name: "png"})
        with pytest.raises(TypeError, match=f'"{name}".*string'):
            pa.load(tmp_path / "a.npz")


def test_unlike_arrays_in_a_list_are_not_cast_to_fit():
    floats, integers = pa.ones(2, "float32"), np.array([2**60 + 1, 0])
    for unlike in [floats, integers], ([floats], [floats[:1]]), [pa.sparse.eye_array(2)]:
        for contents in unlike, {"x": unlike}:
            with pytest.raises(TypeError, match=r"a list holds .*a name of its own"):
                pa.save(io.BytesIO(), contents)
    pa.save(file := io.BytesIO(), {"x": [floats, floats], "y": [[1, 2.5]]})
    want = {"x": np.ones((2, 2), "float32"), "y": np.array([[1, 2.5]])}
    assert_same_arrays(pa.load(file.getvalue()), want)


def scattered(shape, dtype="float64"):
    return sample(shape, dtype) * (sample(shape) > 3)


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia"])
@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "complex128"])
def test_scipys_sparse_archives_load(format, dtype, tmp_path):
    for a in [scattered((4, 6), dtype), scattered((6, 3), dtype), np.zeros((2, 3), dtype)]:
        listed = scipy.sparse.coo_array(a)
        matrix = listed.tobsr((2, 3)) if format == "bsr" else listed.asformat(format)
        scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
        got = pa.load(tmp_path / "a.npz")
        assert got.format == (format if format in ("csr", "csc") else "coo")
        check(got, a)


@pytest.mark.parametrize("format", ["csr", "coo"])
def test_scipys_vectors_load(format, tmp_path):
    for a in scattered(9), np.zeros(2):
        scipy.sparse.save_npz(tmp_path / "a.npz", scipy.sparse.coo_array(a).asformat(format))
        check(pa.load(tmp_path / "a.npz"), a)


def test_blocks_need_not_be_in_order(tmp_path):
    matrix = scipy.sparse.bsr_array((sample((3, 2, 2)), [1, 0, 1], [0, 3, 3]), shape=(4, 4))
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix)
    check(pa.load(tmp_path / "a.npz"), matrix.toarray())


@pytest.mark.parametrize(
    ("format", "shape"),
    [("csr", (4, 5)), ("csc", (4, 5)), ("row_sparse", (4, 5))]
    + [("coo", shape) for shape in [(7,), (4, 5), (2, 3, 4)]],
)
def test_scipy_loads_sparse_archives(format, shape, tmp_path):
    a, path = scattered(shape), tmp_path / "a.npz"
    pa.save(path, pa.sparse.coo_array(a).asformat(format))
    theirs = scipy.sparse.load_npz(path)
    assert isinstance(theirs, scipy.sparse.sparray)
    assert theirs.format == format.replace("row_sparse", "coo")
    assert np.array_equal(theirs.toarray(), a)
    pa.save(path, theirs, compress=True)
    check(pa.load(path), a)


def test_safetensors_files_pass_both_ways(tmp_path):
    arrays, path = every_kind(DTYPES[:-1]), tmp_path / "a.safetensors"
    pa.save(path, arrays)
    assert_same_arrays(safetensors.numpy.load_file(path), arrays)
    packed = {name: a.copy() for name, a in arrays.items()}
    safetensors.numpy.save_file(packed, path, metadata={"note": "ignored"})
    for got in [pa.load(path), pa.load(path.read_bytes()), pa.load(path, mmap_mode="r")]:
        assert_same_arrays(got, arrays)


def test_bfloat16_and_any_true_byte_reach_pytorch(tmp_path):
    path, halves = tmp_path / "a.safetensors", torch.tensor([1.5, -3e30], dtype=torch.bfloat16)
    safetensors.torch.save_file({"x": halves}, path)
    truths = pa.asarray(np.array([0, 7], "uint8").view("bool"))
    pa.save(path, pa.load(path) | {"truths": truths})
    back = safetensors.torch.load_file(path)
    assert back["x"].dtype == torch.bfloat16 and torch.equal(back["x"], halves)
    assert back["truths"].view(torch.uint8).tolist() == [0, 1]


def with_header(header, data=b""):
    text = header.encode() if isinstance(header, str) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def test_a_safetensors_header_is_not_believed(tmp_path):
    def entry(dtype, count, start, end):
        return {"x": {"dtype": dtype, "shape": [count], "data_offsets": [start, end]}}

    for data, kind, cause in [
        (with_header(entry("U8", 2**50, 0, 2**50), b"12"), ValueError, "but 2 follow"),
        (with_header(entry("U8", 1, 1, 2), b"12"), ValueError, "offset"),
        (with_header(entry("U8", 1, 0, 1), b"12"), ValueError, "goes on after"),
        (with_header(entry("F8_E4M3", 1, 0, 1), b"1"), TypeError, "F8_E4M3"),
        (with_header('{"x":' + "[" * 100_000), ValueError, "recursion limit"),
        (struct.pack("<Q", 2**31) + b"{}", ValueError, "limit is 100000000"),
    ]:
        (tmp_path / "liar").write_bytes(data)
        with pytest.raises(kind, match=f"liar: .*{cause}"):
            pa.load(tmp_path / "liar")


def test_pickles_are_refused(tmp_path):
    objects = np.array([{}], object)
    np.save(tmp_path / "a.npy", objects)
    np.savez(tmp_path / "a.npz", x=objects)
    torch.save({"x": torch.ones(1)}, tmp_path / "a.pt")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(np.ones(2)))
    for path in tmp_path.iterdir():
        with pytest.raises((TypeError, ValueError), match=f"{path.name}: .*pickle"):
            pa.load(path)


def test_a_changed_member_is_refused(tmp_path):
    path = tmp_path / "a.npz"
    np.savez(path, x=np.frombuffer(b"intact", "uint8"))
    path.write_bytes(path.read_bytes().replace(b"intact", b"broken"))
    with pytest.raises(ValueError, match=r'a\.npz: array "x": the file is corrupt'):
        pa.load(path)


def test_two_members_of_one_name_are_refused():
    stream, member = io.BytesIO(), io.BytesIO()
    np.save(member, np.ones(1))
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("x.npy", member.getvalue())
        archive.writestr("x", member.getvalue())
    with pytest.raises(ValueError, match='two arrays are named "x"'):
        pa.load(stream.getvalue())
