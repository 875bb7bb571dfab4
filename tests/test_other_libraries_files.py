"""Files that ND4J and MXNet wrote, and files put together from their formats' descriptions."""

import gzip
import io
import struct
from pathlib import Path

import flatbuffers
import numpy as np
import polyad as pa
import pytest
from oracle import assert_same, sample

FOLDER = Path(__file__).parent / "samples"
SAMPLES = sorted(
    path.relative_to(FOLDER).as_posix()
    for path in FOLDER.glob("*/*")
    if path.suffix != ".npz" and path.parent.name != "tensorflow"
)


def saved(contents, format, **options):
    stream = io.BytesIO()
    pa.save(stream, contents, format=format, **options)
    return stream.getvalue()


def dense(array):
    array = array.todense() if pa.sparse.issparse(array) else array
    return array.astype("float32") if array.dtype == pa.bfloat16 else array


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_loads_from_a_path_a_stream_and_bytes(name):
    path, format = FOLDER / name, "flatarray" if name.endswith(".fb") else None
    expected, data = np.load(path.with_suffix(".expected.npz")), path.read_bytes()
    sources = [io.BytesIO(data), data, memoryview(data), gzip.compress(data)]
    for got in [
        pa.load(path),
        pa.load(path, mmap_mode="r"),
        *(pa.load(s, format=format) for s in sources),
    ]:
        arrays = got if isinstance(got, dict) else {"arr_0": got}
        assert sorted(arrays) == sorted(expected.files)
        for key, array in arrays.items():
            assert_same(dense(array), expected[key])


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_cut_anywhere_is_refused(name):
    data = (FOLDER / name).read_bytes()
    # A FlatArray may end in padding, and text in a line end.
    needed = {"fb": len(data) - 7, "txt": len(data) - 1}.get(name.split(".")[-1], len(data))
    for length in range(needed):
        with pytest.raises(ValueError, match=r"^load: "):
            pa.load(data[:length], format="flatarray" if name.endswith(".fb") else None)


@pytest.mark.parametrize(
    "name",
    "csr row_sparse sparse_all_zero dense_float16 dense_int8 dense_bfloat16 dict_checkpoint "
    "list_empty list_mixed v3_empty v3_scalar".split(),
)
def test_polyad_writes_the_bytes_that_mxnet_does(name):
    data = (FOLDER / f"mxnet/{name}.params").read_bytes()
    assert saved(pa.load(data), "mxnet") == data


@pytest.mark.parametrize("name", ["float_c", "float_f_rank3", "float_scalar", "double_rank1"])
def test_polyad_writes_the_bytes_that_nd4j_does(name):
    data = (FOLDER / f"nd4j/beta3_{name}.bin").read_bytes()
    assert saved(pa.load(data), "nd4j-beta3") == data


def string(text):
    return struct.pack(">H", len(text)) + text.encode()


def buffer(mode, kind, values, code):
    count = struct.pack(">i" if mode in ("HEAP", "DIRECT", "JAVACPP") else ">q", len(values))
    return string(mode) + count + string(kind) + np.asarray(values, f">{code}").tobytes()


def current(record, elements=b""):
    return buffer("MIXED_DATA_TYPES", "LONG", record, "i8") + elements


def test_the_current_nd4j_stream_is_written_as_described():
    elements = buffer("MIXED_DATA_TYPES", "UINT16", [1, 2, 3, 4, 5, 6], "u2")
    want = current([2, 3, 2, 1, 3, 2**16 + 2**23, 1, ord("f")], elements)
    assert saved(np.array([[1, 2, 3], [4, 5, 6]], "uint16").T, "nd4j") == want


def test_every_older_nd4j_stream_loads():
    want, values = np.array([[1.0, 3, 5], [2, 4, 6]]), [1, 2, 3, 4, 5, 6]
    elements, layout = buffer("HEAP", "DOUBLE", values, "f8"), struct.pack(">4i", 2, 3, 1, 2)
    spelled = b"".join(string(f"{value}.0") + string("\n") for value in [9, *values, 9])
    for data in [
        buffer("DIRECT", "INT", [2, 2, 3, 1, 2, 0, 1, ord("f")], "i4") + elements,
        struct.pack(">i", 2) + layout + string("double") + string("real") + elements,
        b"\0r" + struct.pack(">i", 2) + b"\0f" + layout + struct.pack(">i", 1) + spelled,
    ]:
        assert_same(pa.load(data), want)


def test_an_empty_nd4j_array_may_lack_its_elements():
    assert_same(pa.load(current([2, 0, 3, 3, 1, 2**17 + 8, 1, 99])), np.zeros((0, 3), "int32"))


def test_a_record_of_no_axes_may_have_room_for_one():
    elements = buffer("MIXED_DATA_TYPES", "INT", [7], "i4")
    assert_same(pa.load(current([0, 0, 1, 2**17, 1, 99], elements)), np.array(7, "int32"))
    assert_same(pa.load(current([0, 0, 1, 2**17 + 8, 1, 99])), np.zeros(0, "int32"))


def test_nd4j_text_may_be_indented_or_in_utf_16():
    text = saved(sample((2, 2)), "nd4j-text").decode()
    for data in ("\n" + text).replace("\n", "\r\n" + " " * 16).encode(), text.encode("utf-16"):
        assert_same(pa.load(data), sample((2, 2)))


def test_a_compressed_buffer_of_the_current_kind_names_its_type():
    sizes, long = struct.pack(">3q", 2, 16, 2), struct.pack(">i", 3)
    header = string("MIXED_DATA_TYPES") + struct.pack(">q", 2) + string("COMPRESSED")
    elements = header + string("INT8") + sizes + long + b"\x01\xff"
    assert_same(pa.load(current([1, 2, 1, 2**18, 1, 99], elements)), np.array([1, -1]))


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ([1, 2, 1, 0, 1, 99], "4 elements for shape"),
        ([2, 2, 2, 0, 1, 0, 1, 99], "strides"),
        ([2, 2, 2, 3, 1, 0, 1, 99], "strides"),
        ([2, 2, 2, -2, 1, 0, 1, 99], "strides"),
        ([1, -4, 1, 0, 1, 99], "is -4"),
        ([65, 4, 1, 0, 1, 99], "65 axes"),
        ([2, 4, 1, 0, 1, 99], "rank of 2"),
    ],
)
def test_a_shape_record_that_does_not_fit_is_refused(record, cause):
    with pytest.raises(ValueError, match=cause):
        pa.load(current(record, buffer("MIXED_DATA_TYPES", "FLOAT", [1, 2, 3, 4], "f4")))


def test_nd4j_text_has_a_line_for_each_run_of_the_last_axis():
    a = np.array([[[1.5, -0.0]], [[np.inf, 1e-20]]])
    header = '{\n"filefrom": "dl4j",\n"ordering": "c",\n"shape":\t[2, 1, 2],\n"data":\n'
    stream = io.StringIO()
    pa.save(stream, a, format="nd4j-text")
    assert stream.getvalue() == header + "[[[1.5E0, -0E0]],\n [[∞, 1E-20]]]\n}\n"
    back = pa.load(io.StringIO(stream.getvalue()), format="nd4j-text")
    assert np.asarray(back).tobytes() == a.tobytes()
    for data, cause in [("1,50 , 2,00 , 3,00 , 4,00", "line 6"), ("1, 2, 3", "3 numbers")]:
        with pytest.raises(ValueError, match=cause):
            pa.load(f"{header}[{data}]\n}}\n".encode())


def test_the_flatbuffers_library_reads_a_flatarray():
    a = sample((2, 3), "int16")
    data = saved(a.T, "flatarray")
    table = flatbuffers.Table(data, struct.unpack_from("<I", data)[0])
    kinds, (shape, elements) = flatbuffers.number_types, (table.Offset(4), table.Offset(6))
    assert table.GetVectorAsNumpy(kinds.Int64Flags, shape).tolist() == [2, 3, 2, 2, 1, 2**16, 1, 99]
    assert table.GetVectorAsNumpy(kinds.Uint8Flags, elements).tobytes() == a.T.tobytes()
    assert [table.GetSlot(slot, 0, kinds.Int8Flags) for slot in (8, 10)] == [8, 0]
    assert table.Vector(shape) % 8 == table.Vector(elements) % 8 == 0
