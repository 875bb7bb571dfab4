"""NumPy's functions and options for files."""

import gzip
import io

import numpy as np
import polyad as pa
import pytest
from oracle import DTYPES, agree, assert_same, layouts, sample
from polyad import _native


def test_save_adds_an_extension_only_where_the_name_has_none(tmp_path):
    (tmp_path / "folder").mkdir()
    for name in ["a", "b.v2", "c.csv", "d.npy", "folder"]:
        pa.save(tmp_path / name, [1], allow_pickle=False)
    pa.save(tmp_path / "e", [1], format="npy")
    pa.savez(tmp_path / "f.npy", [1])
    names = "a.npy b.v2.npy c.csv d.npy e f.npy.npz folder folder.npy".split()
    assert sorted(path.name for path in tmp_path.iterdir()) == names


def test_load_takes_its_arguments_in_numpys_order(tmp_path):
    pa.save(path := tmp_path / "a.npy", [1])
    for arguments in [("r",), ("r", True)]:
        assert not pa.load(path, *arguments).flags.writeable
    np.save(path, np.array([{}]))
    with pytest.raises(TypeError, match="pickle"):
        pa.load(path, allow_pickle=True)


@pytest.mark.parametrize("name", ["savez", "savez_compressed"])
def test_archives_pass_both_ways(name, tmp_path):
    a, b, path = sample((2, 3)), sample(4, "int8"), tmp_path / "a.npz"
    for writer, reader in [(pa, np), (np, pa)]:
        getattr(writer, name)(path, a, bias=b)
        with reader.load(path) as archive:
            assert archive.files == ["bias", "arr_0"]
            assert_same([pa.asarray(archive["arr_0.npy"]), pa.asarray(archive.f.bias)], [a, b])
    assert pa.jit(lambda arrays: arrays["bias"])(pa.load(path)).tolist() == b.tolist()
    with pytest.raises(ValueError, match="arr_0"):
        getattr(pa, name)(path, a, arr_0=b)


def reading(name, text):
    return lambda xp, **options: getattr(xp, name)(io.StringIO(text), **options)


GAPS = "x,y,z\n1, 2,3 # note\n\n4,,NA\n,,\n7,8,9\n"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (GAPS, {}),
        (GAPS, {"skip_header": 1, "skip_footer": 1, "filling_values": 0, "unpack": True}),
        (GAPS, {"dtype": "int64", "usecols": (2, 0), "filling_values": (5, 6)}),
        (GAPS, {"usecols": -1, "max_rows": 3, "filling_values": {2: 1.5}}),
        (GAPS, {"skip_header": 1, "loose": False}),
        (GAPS, {"skip_header": 1, "loose": False, "missing_values": "?,NA"}),
        (GAPS, {"skip_header": 1, "dtype": None, "missing_values": {2: ["NA"]}}),
        (GAPS, {"converters": {1: lambda cell: float(len(cell))}}),
        (GAPS, {"converters": {1: lambda cell: float(len(cell))}, "autostrip": True}),
        ("1,2\n3\n4,5\n", {}),
        ("1,2\n3\n4,5\n", {"usecols": 0}),
        ("1,2j\n,4\n", {"dtype": "complex64"}),
        ("True,false\n", {"dtype": None, "ndmin": 2}),
        ("1.5,2\n3,4e1\n", {"dtype": None}),
        ("1 \t2\r\n 3 x\r\n", {"delimiter": None}),
        ("1\t\t3\n\t\t\n", {"delimiter": "\t"}),
        ("1::2\n3::4", {"delimiter": "::"}),
        ("123456\n 1   2\n", {"delimiter": 2}),
        ("123456\n 1\n", {"delimiter": (1, 3)}),
        ("5", {}),
    ],
    ids=lambda case: str(case)[:40],
)
def test_genfromtxt(text, options):
    agree(reading("genfromtxt", text), **{"delimiter": ",", **options})


def test_genfromtxt_warns_and_refuses():
    with pytest.warns(UserWarning, match="1 rows .* line 2"):
        assert pa.genfromtxt(["1 2", "3", "4 5"], invalid_raise=False).tolist() == [[1, 2], [4, 5]]
    with pytest.warns(UserWarning, match="no cell .*`delimiter`"):
        assert pa.isnan(pa.genfromtxt(["1;2", "3;4"])).all()
    with pytest.warns(UserWarning, match="no rows"):
        assert pa.genfromtxt(["# nothing"]).shape == (0,)
    for lines, options in [(["a b", "1 2"], {"names": True}), (["1 2.5"], {"dtype": None})]:
        with pytest.raises(TypeError, match="records"):
            pa.genfromtxt(lines, **options)
    with pytest.raises(ValueError, match="line 2, column 1"):
        pa.genfromtxt(["1", "x"], loose=False)
    assert pa.genfromtxt(["1", "x"], converters=float, filling_values=7).tolist() == [1, 7]
    for read in pa.genfromtxt, pa.loadtxt:
        with pytest.raises(ZeroDivisionError):
            read(["1"], converters={0: lambda _: 1 / 0})


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("a,1\nbc,2\n", {"converters": {0: len}, "dtype": int}),
        (
            "x\n1 a 0x10\n",
            {"converters": {2: lambda s: int(s, 0)}, "usecols": (2, 0), "skiprows": 1},
        ),
        ("1,2\n3,4\n", {"converters": lambda cell: -float(cell), "max_rows": 1}),
        ("1_5,2\n", {"converters": lambda cell: cell.replace("_", ".")}),
        ("a,b\n", {"converters": {0: len}}),
        ("'a,#''b',1\n'c','2'\n", {"quotechar": "'", "converters": {0: len}}),
        ('"1",2\n', {"quotechar": '"'}),
    ],
    ids=lambda case: str(case)[:40],
)
def test_loadtxt_with_converters_and_quotes(text, options):
    agree(reading("loadtxt", text), delimiter="," if "," in text else None, **options)


@pytest.mark.parametrize("name", ["loadtxt", "genfromtxt"])
def test_tables_come_from_lines_and_in_any_encoding(name, tmp_path):
    read, text = getattr(pa, name), "# größe\n1 2\n3 4\n"
    (tmp_path / "a").write_text(text, "utf-32")
    (tmp_path / "b.gz").write_bytes(gzip.compress(text.encode("utf-16")))
    for got in [
        read(text.splitlines()),
        read(line.encode() for line in text.splitlines(True)),
        read(tmp_path / "a", encoding="utf-32"),
        read(tmp_path / "b.gz"),
        read(tmp_path / "b.gz", encoding="utf-16"),
    ]:
        assert got.tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "float64", "complex128"])
@pytest.mark.parametrize(
    "options",
    [
        {"fmt": "%.18e"},
        {"fmt": "%6.2f", "delimiter": ", ", "header": "a\nb", "footer": "é", "comments": "% "},
        {"fmt": "%s", "newline": "\r\n", "encoding": "latin1", "header": "é"},
        {"fmt": ["%d", "%g"]},
        {"fmt": "%g%% and %g"},
    ],
    ids=str,
)
def test_savetxt_writes_numpys_text(options, dtype, tmp_path):
    a = sample((3, 2), dtype)
    if a.dtype.kind == "c" and len(options) == 1 and options["fmt"] != "%.18e":
        with pytest.raises(ValueError, match="a row has 4"):
            pa.savetxt(io.StringIO(), a, **options)
    elif "%%" in options["fmt"]:
        pa.savetxt(text := io.StringIO(), a[:1], **options)
        assert text.getvalue() == options["fmt"] % tuple(a[0]) + "\n"
    else:
        np.savetxt(tmp_path / "want", a, **options)
        pa.savetxt(tmp_path / "got.gz", a, **options)
        assert (
            gzip.decompress((tmp_path / "got.gz").read_bytes()) == (tmp_path / "want").read_bytes()
        )


def test_savetxt_with_a_header_loses_no_digit_and_no_old_file(tmp_path):
    a, path = sample((20_000, 2), "float32"), tmp_path / "a.csv"
    pa.savetxt(path, a, header="x,y")
    with pytest.raises(TypeError, match="integer is required"):
        pa.savetxt(path, a, "%x")
    assert np.array_equal(np.loadtxt(path, "float32", delimiter=","), a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_flat_files_pass_both_ways(dtype, tmp_path):
    got, want = tmp_path / "got", tmp_path / "want"
    for a, separator in zip(layouts(sample((3, 4), dtype)), ["", "", ", ", "\n", ""], strict=True):
        a.tofile(want, separator)
        _native._tofile(pa.asarray(a), got, separator, "%s")
        assert got.read_bytes() == want.read_bytes()
        assert_same(pa.fromfile(got, dtype, sep=separator), a.ravel())


def test_fromfile_leaves_an_open_file_after_what_it_read(tmp_path):
    np.arange(9, dtype=">u4").tofile(path := tmp_path / "a")
    with path.open("rb") as file:
        assert pa.fromfile(file, ">u4", 2, offset=4).tolist() == [1, 2]
        assert pa.fromfile(file, ">u4", 10**15).tolist() == [3, 4, 5, 6, 7, 8]
    path.write_text("sizes\n" + " , ".join(map(str, range(5000))))
    with path.open() as file:
        file.readline()
        parts = [pa.fromfile(file, int, count, ",").tolist() for count in [3, 2000, -1]]
    assert parts == [[0, 1, 2], list(range(3, 2003)), list(range(2003, 5000))]


def test_fromstring():
    for text, separator in [
        ("1 2\n 3 ", " "),
        ("1, 2 ,3,", ","),
        ("", ","),
        ("1, x", ","),
        ("1", ""),
    ]:
        for dtype in ["int8", "float64"]:
            agree("fromstring", text, dtype, sep=separator)
    agree("fromstring", "1e3;nan;-inf", count=2, sep=";")
    with pytest.raises(ValueError, match="not 3"):
        pa.fromstring("1 2", count=3, sep=" ")


def test_an_option_in_the_place_of_another_is_refused(tmp_path):
    pa.save(path := tmp_path / "a.npy", [1])
    for call in [
        lambda: pa.save(path, [2], "npz"),
        lambda: pa.load(path, "npy"),
        lambda: pa.load(path, None, "r+"),
    ]:
        with pytest.raises((TypeError, ValueError), match="by name"):
            call()
    assert np.load(path).tolist() == [1]
