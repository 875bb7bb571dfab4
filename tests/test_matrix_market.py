"""Matrix Market files, exchanged with SciPy."""

import io
import textwrap

import numpy as np
import polyad as pa
import pytest
import scipy.io
import scipy.sparse
from oracle import DTYPES, assert_same, sample
from sparse_samples import FORMATS, check_either


def read_by_scipy(file):
    matrix = scipy.io.mmread(file, spmatrix=False)
    return matrix.toarray() if scipy.sparse.issparse(matrix) else matrix


@pytest.mark.parametrize("is_sparse", [False, True])
@pytest.mark.parametrize("dtype", ["int64", "float64", "complex128"])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric", "hermitian"])
def test_what_scipy_writes_loads(symmetry, dtype, is_sparse, tmp_path):
    a = sample((5, 5), dtype) * (sample((5, 5)) > 0)
    forms = {"symmetric": a + a.T, "skew-symmetric": a - a.T, "hermitian": a + a.T.conj()}
    a, path = forms.get(symmetry, a[:, :3]), tmp_path / "a.mtx"
    scipy.io.mmwrite(path, scipy.sparse.coo_array(a) if is_sparse else a, symmetry=symmetry)
    got = pa.load(path)
    assert pa.sparse.issparse(got) == is_sparse
    check_either(got, a)


@pytest.mark.parametrize("dtype", DTYPES)
def test_scipy_reads_the_same_values(dtype, tmp_path):
    a, path = sample((4, 3), dtype) * (sample((4, 3)) > 0), tmp_path / "a.mtx.gz"
    for matrix in [a, *(pa.sparse.coo_array(a).asformat(format) for format in FORMATS)]:
        pa.save(path, matrix)
        want = read_by_scipy(path)
        assert np.array_equal(want, a)
        check_either(pa.load(path), want)


def test_extreme_values_read_back_the_same():
    floats = np.array([[np.nan, -np.inf, -0.0, 5e-324, np.finfo(float).max]])
    for a in [floats, np.array([[2**64 - 1]], "uint64"), np.array([[-(2**63)]]), np.ones((0, 3))]:
        text = io.StringIO()
        pa.save(text, a, format="mtx")
        back = np.asarray(pa.load(text.getvalue().encode()))
        assert (back.dtype, back.shape, back.tobytes()) == (a.dtype, a.shape, a.tobytes())


def test_a_pattern_with_comments_and_repeats_loads_as_in_scipy():
    banner = "%%MatrixMarket MATRIX Coordinate Pattern Symmetric"
    text = f"{banner}\r\n% note\r\n\r\n 3 3 3\r\n2 1\r\n2\t1\r\n3 3".encode()
    assert_same(pa.load(b"\xef\xbb\xbf" + text).todense(), read_by_scipy(io.BytesIO(text)))


CLEAN = "%%MatrixMarket matrix coordinate real general\n2 3 2\n1 3 150\n2 1 -4\n"
FORMS = {
    "indented": textwrap.indent(CLEAN, " " * 20 + "\t").encode(),
    "below empty lines": b"\n\r\n" + CLEAN.encode(),
    "below a note": b"% from run 7\nexported by hand\n" + CLEAN.encode(),
    "spaced": CLEAN.replace("%%", "%% ").encode(),
    "with more words": CLEAN.replace("general", "general v2").replace("150", "150 % x").encode(),
    "UTF-16": CLEAN.encode("utf-16"),
    "carriage returns": CLEAN.replace("\n", "\r").encode(),
    "Fortran": CLEAN.replace("150", "0.15D+03").encode(),
}


@pytest.mark.parametrize("data", FORMS.values(), ids=FORMS)
def test_an_untidy_file_reads_like_a_clean_one(data):
    for format in None, "mtx":
        assert_same(
            pa.load(data, format=format).todense(), read_by_scipy(io.BytesIO(CLEAN.encode()))
        )
    with pytest.raises(ValueError, match="mtx, not text"):
        pa.loadtxt(data, comments="%")


def test_a_file_without_its_banner_is_not_taken_for_a_table(tmp_path):
    (path := tmp_path / "a.mtx").write_text(CLEAN.split("\n", 1)[1])
    with pytest.raises(ValueError, match=r"a\.mtx: .*no banner"):
        pa.load(path)
    assert pa.load(path, format="text").shape == (3, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("coordinate real general\n2 2 1\n3 1 5\n", "line 3: expected a row up to 2"),
        ("coordinate real general\n2 2 1\n0 1 5\n", "line 3"),
        ("coordinate real general\n2 2 1\n1 1 5 6\n", "line 3"),
        ("coordinate real general\n2 2 1\n1 1 5\n2 2 6\n", "line 4: expected no more than 1"),
        ("coordinate real general\n2 2 2\n1 1 5\n", "cut short after line 3"),
        ("coordinate real general\n2 2 999999999999\n1 1 5\n", "cannot hold 999999999999"),
        ("coordinate real symmetric\n2 3 0\n", "cannot be symmetric"),
        ("array real general\n9999999 9999999\n1\n", "cannot hold"),
        ("array integer general\n1 1\n1.5\n", "line 3: expected one integer value"),
        ("array unsigned-integer skew-symmetric\n2 2\n1\n", "negated"),
        ("array pattern general\n1 1\n", "banner"),
    ],
)
def test_a_fault_is_refused_with_its_line(text, cause):
    with pytest.raises(ValueError, match=cause):
        pa.load(f"%%MatrixMarket matrix {text}".encode())
