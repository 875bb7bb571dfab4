"""The PageRank example agrees with the linear system that its ranks solve."""

import numpy as np
from rust_examples import EXAMPLES, run


def solve(edges):
    """Each node's rank, by its number."""
    names, ends = np.unique(edges, return_inverse=True)
    links = np.zeros((len(names), len(names)))
    np.add.at(links, (ends[:, 1], ends[:, 0]), 1)
    links[:, links.sum(0) == 0] = 1
    rank = np.linalg.solve(np.eye(len(names)) - 0.85 * links / links.sum(0), np.ones(len(names)))
    return dict(zip(names.tolist(), rank / rank.sum(), strict=True))


def assert_ranks(result, edges, count):
    assert result.returncode == 0, result.stderr
    got, want = np.loadtxt(result.stdout.splitlines()[1:], ndmin=2), solve(edges)
    np.testing.assert_allclose(got[:, 1], [want[name] for name in got[:, 0]], atol=1e-8)
    np.testing.assert_allclose(got[:, 1], sorted(want.values(), reverse=True)[:count], atol=1e-8)


def test_the_default_graph():
    assert_ranks(run("pagerank"), np.loadtxt(EXAMPLES / "pagerank/web.txt", int), 5)


def test_a_file_with_a_header_repeats_and_gaps(tmp_path):
    edges = 10**12 * np.random.default_rng(0).integers(200, size=(900, 2))
    np.savetxt(tmp_path / "edges.csv", edges, "%d", ",", header="from,to", comments="")
    assert_ranks(run("pagerank", tmp_path / "edges.csv", "-n", 1000), edges, 1000)


def test_a_table_that_is_no_edge_list_is_refused(tmp_path):
    (tmp_path / "edges.txt").write_text("1 2 3\n")
    result = run("pagerank", tmp_path / "edges.txt")
    assert result.returncode == 1 and "source and target" in result.stderr
