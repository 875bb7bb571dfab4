"""Fills `corpus` with a few valid files for each target. It needs the test packages."""

import gzip
import io
import shutil
from pathlib import Path

import numpy as np
import polyad as pa
import scipy.io
import scipy.sparse
from onnx.backend.test.case.node import collect_testcases

CORPUS = Path(__file__).parent / "corpus"
SAMPLES = Path(__file__).parent.parent / "tests/samples"
FORMATS = {
    "npy": "npy",
    "npz": "npz",
    "safetensors": "safetensors",
    "matrix_market": "mtx",
    "nd4j": "nd4j",
    "nd4j_text": "nd4j-text",
    "flatarray": "flatarray",
    "mxnet": "mxnet",
    "table": "csv",
}
TARGETS = {".params": "mxnet", ".bin": "nd4j", ".txt": "nd4j_text", ".fb": "flatarray"}


def add(target, data):
    folder = CORPUS / target
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"seed-{len(list(folder.iterdir()))}").write_bytes(data)


def written(write, *arguments, **options):
    stream = io.BytesIO()
    write(stream, *arguments, **options)
    return stream.getvalue()


matrix = np.array([[0, 1.5, 0, 2], [1.5, 0, 0, 0], [0, 0, 3, 0], [2, 0, 0, 0]])
for target, format in FORMATS.items():
    for array in [matrix, matrix[:2].T.astype("int16"), matrix[:1] > 0]:
        add(target, written(pa.save, array, format))
    add(target, gzip.compress(written(pa.save, matrix, format)))
for format in ["npz", "nd4j"]:
    add(format, written(pa.save, matrix, format, compress=True))
for format in ["csr", "csc", "coo", "bsr", "dia"]:
    sparse = scipy.sparse.coo_array(matrix).asformat(format)
    add("npz", written(scipy.sparse.save_npz, sparse, compressed=False))
add("npz", written(pa.save, pa.sparse.coo_array(matrix.reshape(2, 2, 4))))
for array in [matrix, matrix * 1j, np.triu(matrix, 1) - np.tril(matrix, -1)]:
    add("matrix_market", written(scipy.io.mmwrite, array))
    add("matrix_market", written(scipy.io.mmwrite, scipy.sparse.coo_array(array)))
for codec in ["gzip", "zstd", "float16", "int8"]:
    add("codecs", pa.codecs.encode(np.tile(matrix, 9), codec)[:-4])
add("table", 'Title\r\n\r\n"a, b";c\r\n1.234,5;-2e3 # note\r\n;NaN\r\n'.encode("utf-16"))
add("table", b"x\t'=y\n(1+2j)\t1,000.5\nTRUE\tNA\n")
add("nd4j", b"\0r\0\0\0\1\0c\0\0\0\1\0\0\0\1\0\0\0\0\0\x031.5\0\1\n")
add("nd4j", b"\0\0\0\1\0\0\0\1\0\0\0\1\0\5float\0\4real\0\4HEAP\0\0\0\1\0\5FLOAT1234")
for path in SAMPLES.glob("*/*"):
    if path.suffix in TARGETS:
        shutil.copy(path, CORPUS / TARGETS[path.suffix])
# The targets for models supply the first byte, which tells the formats apart.
for path in SAMPLES.glob("tensorflow/*.pb"):
    add("tensorflow", path.read_bytes()[1:])
for case in collect_testcases(None):
    if case.model.ByteSize() < 4096:
        add("onnx", case.model.SerializeToString()[1:])
