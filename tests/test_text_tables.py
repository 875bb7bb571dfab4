"""Text tables as other programs write them: no row is dropped, and no column gained, on a guess."""

import io
import tempfile

import numpy as np
import polyad as pa
import pytest
from oracle import assert_same, sample

FROM_R = {
    "write.table": '"height" "age"\n"1" 1.75 31\n"2" 1.5 12\n',
    "a subset": '"height" "age"\n"17" 1.75 31\n"4" 1.5 12\n',
    "with tabs": '"height"\t"age"\r\n"Ann Lee"\t1.75\t31\r\n"Bo"\t1.5\t12\r\n',
    "with tabs and no quotes": "height\tage\nAnn\t1.75\t31\nBo\t1.5\t12\n",
    "write.csv": '"","height","age"\n"1",1.75,31\n"2",1.5,12\n',
    "write.csv2": '"";"height";"age"\n"1";1,75;31\n"2";1,5;12\n',
}


@pytest.mark.parametrize("text", FROM_R.values(), ids=FROM_R)
def test_rs_row_names_are_no_column(text):
    values, names = pa.loadtxt(text.encode(), return_names=True)
    assert (values.tolist(), names) == ([[1.75, 31], [1.5, 12]], ["height", "age"])
    values, names = pa.loadtxt(text.encode(), usecols=2, return_names=True)
    assert (values.tolist(), names) == ([31, 12], ["age"])


def test_row_names_that_may_be_data_are_refused():
    text = b"height age\n1 1.75 31\n2 1.5 12\n"
    with pytest.raises(ValueError, match=r"line 1 .*row names.*`usecols`.*`skiprows`"):
        pa.loadtxt(text)
    assert pa.loadtxt(text, usecols=(1, 2)).tolist() == [[1.75, 31], [1.5, 12]]
    assert pa.loadtxt(text, skiprows=1).shape == (2, 3)


@pytest.mark.parametrize(
    "text",
    [
        '"Title"\n"1","2"\n"3","4"\n',
        '"Title"\n"1,0",2\n"3,0",4\n',
        '"",b\n1,2\n3,4\n',
        "Title\n1 2\n3 4\n",
    ],
)
def test_a_first_column_of_numbers_is_kept(text):
    assert pa.loadtxt(text.encode()).tolist() == [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 2\n3 4 5 6\n7 8 9\n", {"usecols": (1, 0)}),
        ("north,4,by hand\nsouth,5\neast,6\n", {"usecols": 1, "delimiter": ","}),
        ("1 2 3\n4\n5 6 7\n", {"usecols": 0}),
        ("1 2 3\n4 5\n6 7 8 9\n", {"usecols": (0, -1)}),
        ("a,1,x\nb,2\nc,3,y\nd,4,z,late\n", {"usecols": 1, "delimiter": ","}),
        ("Graz 5 6\nNew York 3 4\nLinz 7 8\n", {"usecols": (-2, -1)}),
        ("1 ok # 5 6\n2 ok\n3 ok\n", {"usecols": -2}),
        ("1 2 3 4 5 6 7 8 9\n" * 40 + "1\n" * 100_000, {"usecols": 0}),
        ("; a\n1 2 // b\n// c\n3 4 ; d\n", {"comments": ("//", ";")}),
        ("1 2\n3 4\n", {"comments": []}),
        ("1 2\n3 4\n", {"comments": None}),
    ],
    ids=lambda text: str(text)[:30],
)
def test_ragged_rows_and_comments_are_read_as_by_numpy(text, options):
    assert_same(pa.loadtxt(text.encode(), **options), np.loadtxt(io.StringIO(text), **options))


def test_a_header_may_name_a_column_that_most_rows_lack():
    text = b"t,x,note\n1,2\n3,4,late\n5,6\n"
    values, names = pa.loadtxt(text, usecols=(0, 1), return_names=True)
    assert (values.tolist(), names) == ([[1, 2], [3, 4], [5, 6]], ["t", "x"])


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("Graz 5 6\nNew York 3 4\nLinz 7 8\n", 2, "line 2.*slipped"),
        ("Graz 5\nRoute 66 3\nLinz 7\n", 1, "line 2.*slipped"),
        ("Graz 5 6\n3 4\nLinz 7 8\n", 1, "line 2.*slipped"),
        ("900,1\n1,200,2\n800,3\n", 0, "line 2.*slipped"),
        ("1 2 3\n4 5\n6 7 8\n", 2, "line 2, column 3"),
    ],
)
def test_a_row_whose_cells_slipped_is_refused(text, column, cause):
    with pytest.raises(ValueError, match=cause):
        pa.loadtxt(text.encode(), usecols=column)


@pytest.mark.parametrize(
    "text",
    [
        "north 4 checked twice\nsouth 5\neast 6\n",
        "north 4\nsouth 5 a b\neast 6 c d\n",
        "north 4 new\n\nsouth 5\neast 6\n",
    ],
)
def test_a_first_row_of_another_length_is_not_taken_for_a_title(text):
    with pytest.raises(ValueError, match=r"line 1, column 2: .*`header`.*`skiprows`"):
        pa.loadtxt(text.encode(), usecols=1)
    assert pa.loadtxt(text.encode(), usecols=1, header=False).tolist() == [4, 5, 6]
    assert pa.loadtxt(text.encode(), usecols=1, skiprows=1).tolist() == [5, 6]


@pytest.mark.parametrize(
    "text",
    [
        "Run 7 of 9\nsite mm\nsouth 5\neast 6\n",
        "Run 7 of 9\n\n1 5\n2 6\n",
        "Run 7 of 9\nsouth\t5\neast\t6\n",
        "Rainfall,\n,\nsouth,5\neast,6\n",
        "Rainfall, by site\nsite,mm\nsouth,5\neast,6\n",
        "site,rain\n,mm\nsouth,5\neast,6\n",
    ],
)
def test_a_plain_title_is_skipped_when_columns_are_chosen(text):
    assert pa.loadtxt(text.encode(), usecols=1).tolist() == [5, 6]


@pytest.mark.parametrize("text", ["north NA\nsouth 5\n", "north,\nsouth,5\n"])
def test_a_first_row_with_a_gap_is_no_header(text):
    assert pa.loadtxt(text.encode(), usecols=1, missing=0).tolist() == [0, 5]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("site,mm\nnorth,unknown\nsouth,5\n", "line 2, column 2"),
        ("first new 4\n2 5\n3 6\n", "line 1, column 3"),
        ("2024-05-01 unknown\n2024-05-02 5\n", "line 1, column 2"),
        (".\n5\n", "line 1, column 1"),
        ("******\n5\n", "line 1, column 1"),
        ("3.5-200\n5\n", "line 1, column 1: .*exponent"),
    ],
)
def test_a_first_row_that_may_be_data_is_refused(text, place):
    with pytest.raises(ValueError, match=place):
        pa.loadtxt(text.encode(), usecols=-1)


def test_numbers_as_fortran_and_c_print_them():
    got = pa.loadtxt(b"-nan(ind)\n0.15D+03\n-2.d-2\n0.12345-100\n-1.5000+300\n")
    assert_same(got, np.array([np.nan, 150, -0.02, 0.12345e-100, -1.5e300]))
    assert pa.loadtxt(b"0.15D+03 1.0d0", "int16").tolist() == [150, 1]


def test_a_byte_order_mark_read_in_another_encoding_hides_no_row():
    file = io.TextIOWrapper(io.BytesIO("1.5\n2\n".encode("utf-8-sig")), "cp1252")
    assert pa.loadtxt(file).tolist() == [1.5, 2]


@pytest.mark.parametrize("kind", [tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile])
def test_a_wrapped_text_file_takes_text_in_pieces(kind):
    # The header is cut within a character.
    a, names = sample((30_000, 2)), ["x" + "é" * 600_000, "y"]
    with kind(mode="w+", encoding="utf-8") as file:
        pa.savetxt(file, a, names=names)
        file.seek(0)
        values, found = pa.loadtxt(file, return_names=True)
    assert_same(values, a)
    assert found == names
