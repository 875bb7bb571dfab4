"""The digits example gives what the same steps give in NumPy."""

import json

import numpy as np
import pytest
from rust_examples import EXAMPLES, run

pytestmark = pytest.mark.above_kernels

DIGITS = EXAMPLES / "digits/digits.csv"


def report(*arguments, **environment):
    """The example's output, by the label of each line."""
    result = run("digits", *arguments, **environment)
    assert result.returncode == 0, result.stderr
    lines = (line.split(":", 1) for line in result.stdout.splitlines())
    return {label: value.strip() for label, value in lines}


def standardise(table):
    mean, spread = table.mean(0), np.where(np.ptp(table, axis=0) > 0, table.std(0), 1)
    return (table - mean) / spread, mean, spread


def explained(table):
    """The percentage of the variance along each of the five leading principal components."""
    variances = np.linalg.svdvals(standardise(table)[0]) ** 2
    return 100 * variances[:5] / variances.sum()


def k_means(table, k):
    """The centres, in the table's units, and the clusters' sizes."""
    x, mean, spread = standardise(table)
    centres = x[:: len(x) // k][:k]
    for _ in range(300):
        labels = ((x[:, None] - centres) ** 2).sum(2).argmin(1)
        members = [x[labels == cluster] for cluster in range(k)]
        moved = np.array(
            [m.mean(0) if len(m) else c for m, c in zip(members, centres, strict=True)]
        )
        if np.array_equal(moved, centres):
            break
        centres = moved
    return centres * spread + mean, [len(m) for m in members]


def assert_matches_numpy(output, centres, table, k):
    expected_centres, expected_sizes = k_means(table.astype(np.float64), k)
    assert json.loads(output["sizes"]) == expected_sizes
    np.testing.assert_allclose(centres, expected_centres, rtol=1e-12, atol=1e-12, strict=True)
    percentages = json.loads(output["pca"].split("%")[0])
    np.testing.assert_allclose(percentages, explained(table.astype(np.float64)), atol=0.00501)


def blobs(rows=300):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 4)) + 6 * random.integers(2, size=(rows, 4))


@pytest.mark.parametrize("cap", ["scalar", "avx2", "avx512"])
def test_the_default_table_is_clustered_at_any_vector_level(cap, tmp_path):
    output = report("--save", tmp_path / "centres.npy", POLYAD_SIMD=cap)
    table = np.loadtxt(DIGITS, delimiter=",")
    assert_matches_numpy(output, np.load(tmp_path / "centres.npy"), table, 10)
    assert output["table"] == "1797 rows, 64 columns"
    assert output["time"].endswith("s")
    assert cap != "scalar" or output["vectors"] == "scalar"


def test_a_npy_table_of_any_dtype_and_order_is_read(tmp_path):
    table = np.asfortranarray(blobs(), dtype=">f4")
    np.save(tmp_path / "table.npy", table)
    output = report(tmp_path / "table.npy", "-k", 3, "--save", tmp_path / "centres.csv")
    assert_matches_numpy(output, np.loadtxt(tmp_path / "centres.csv", delimiter=","), table, 3)


def test_a_csv_table_may_have_a_constant_column(tmp_path):
    table = np.column_stack([blobs(), np.full(300, 0.1)])
    np.savetxt(tmp_path / "table.csv", table, delimiter=";", header="a;b;c;d;e", comments="")
    output = report(tmp_path / "table.csv", "-k", 5, "--save", tmp_path / "centres.npy")
    assert_matches_numpy(output, np.load(tmp_path / "centres.npy"), table, 5)


def test_an_empty_cluster_keeps_its_centre(tmp_path):
    # The first two centres start alike, and the first takes all their rows.
    table = np.array([[-1, 1]] * 4 + [[1, -1]] * 4)
    np.save(tmp_path / "table.npy", table)
    output = report(tmp_path / "table.npy", "-k", 3, "--save", tmp_path / "centres.npy")
    assert output["sizes"] == "[4, 0, 4]"
    assert_matches_numpy(output, np.load(tmp_path / "centres.npy"), table, 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1,2\n3,four\n", "table.csv: line 2, column 2"),
        ("1,2\n3,4\n", "need 3 or more rows"),
        ("1,2\n3,4\n5,nan\n", "finite"),
    ],
)
def test_an_unusable_table_is_refused(text, message, tmp_path):
    (tmp_path / "table.csv").write_text(text)
    result = run("digits", tmp_path / "table.csv", "-k", 3)
    assert result.returncode == 1
    assert message in result.stderr
