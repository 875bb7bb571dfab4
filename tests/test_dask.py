"""Dask's arrays with polyad's as chunks, in this process and on a cluster of two."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import dask
import dask.array as da
import numpy as np
import polyad as pa
import pytest
from clients import DIGITS, assert_ours
from dask.callbacks import Callback
from distributed import Client, LocalCluster, wait

pytestmark = pytest.mark.above_kernels

EXAMPLE = Path(__file__).parent.parent / "examples/cluster_folder.py"
TABLE = DIGITS + np.random.default_rng(0).random(DIGITS.shape)


def chunked(table):
    return da.from_array(table, (500, -1), asarray=False)


def recomposed(u, s, vh):
    return (u * s) @ vh, s


CALLS = {
    "arithmetic": lambda x: da.where(x > 4, np.exp(-x), 2 * x[::-1] ** 2),
    "with a chunk": lambda x: x._meta.sum() + x * x._meta.__array_namespace__().ones(64),
    "sums": lambda x: (x.sum(), x.sum(0), x[:, :9].prod(1), x.cumsum(0)),
    "moments": lambda x: (x.mean(), x.mean(0), x.std(0, ddof=1), x.var()),
    "extremes": lambda x: (x.max(0), x.min(), x.argmax(0), x.argmin(), (x > 16).any(1)),
    "without nan": lambda x: [
        f(da.where(x > 16, np.nan, x), axis=0)
        for f in (da.nanmean, da.nanstd, da.nanmax, da.nancumsum)
    ],
    "median": lambda x: da.median(x, axis=0),
    "products": lambda x: (
        x.T @ x,
        da.tensordot(x, x, (0, 0)),
        da.einsum("ij,ij->j", x, x),
        x.dot(x[0]),
    ),
    "qr": lambda x: (da.matmul(*da.linalg.qr(x)), abs(da.linalg.qr(x)[1])),
    "svd": lambda x: recomposed(*da.linalg.svd(x)),
    "norm": lambda x: da.linalg.norm(x, axis=0),
    "rechunk": lambda x: x.rechunk((-1, 10)),
    "reshape": lambda x: x.reshape(-1, 8, 8).transpose(2, 0, 1),
    "joins": lambda x: da.concatenate([x, da.stack([x[0], x[1]])]),
    "indexing": lambda x: (x[[5, 1700, 5]], x[x[:, 3] > 15], x[7, 3]),
    "overlap": lambda x: x.map_overlap(
        lambda c: np.roll(c, 1, 0), depth={0: 1}, boundary="reflect"
    ),
    "fft": lambda x: da.fft.rfft(x, axis=1),
    "like": lambda x: da.ones_like(x) + da.full_like(x, 2),
    "top": lambda x: da.topk(x, 3, axis=0),
}


def arrays_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list):
        return [array for part in value for array in arrays_in(part)]
    return [value] if isinstance(value, np.ndarray | pa.Array) else []


@pytest.mark.parametrize("name", CALLS)
def test_every_task_gives_polyads_arrays(name):
    strays = []

    def watch(key, result, *_):
        # Dask keeps counts and positions, which are no part of the data, in NumPy's.
        result = {**result, "n": None} if isinstance(result, dict) else result
        floats = [x for x in arrays_in(result) if x.dtype.kind in "fc"]
        strays.extend(key for x in floats if not isinstance(x, pa.Array))

    with Callback(posttask=watch):
        [got] = dask.compute(CALLS[name](chunked(pa.asarray(TABLE))), scheduler="sync")
    assert_ours(got, *dask.compute(CALLS[name](chunked(TABLE)), scheduler="sync"))
    assert strays == []


def test_the_backend_makes_and_converts_chunks():
    with dask.config.set({"array.backend": "polyad"}):
        made = da.ones(5, chunks=2), da.zeros(5), da.full(5, 7), da.arange(5, chunks=2)
        converted = da.from_array(TABLE, 500).to_backend()
    assert_ours(dask.compute(*made), (np.ones(5), np.zeros(5), np.full(5, 7), np.arange(5)))
    assert_ours(converted.compute(), TABLE)
    assert type(converted.to_backend("numpy").compute()) is np.ndarray


def python(*arguments, **environment):
    command = [sys.executable, *map(str, arguments)]
    environment = {**os.environ, **environment}
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("imports", ["polyad, dask.array", "dask.array, polyad"])
def test_it_is_a_chunk_type_in_either_order_of_imports(imports):
    result = python("-c", f"import {imports}; print(type(polyad.ones(2) + dask.array.ones(2)))")
    assert "dask" in result.stdout, result.stderr


def test_importing_polyad_imports_nothing_heavy():
    result = python("-c", "import polyad, sys; print(*sys.modules)")
    assert {"dask", "ml_dtypes", "scipy", "torch"} & set(result.stdout.split()) == set()
    assert "polyad" in result.stdout


@pytest.mark.parametrize(("own", "threads"), [("", 3), ("5", 5)])
def test_openmps_budget_holds_unless_polyad_has_its_own(own, threads):
    source = "import polyad; print(polyad.get_num_threads())"
    assert (
        int(python("-c", source, OMP_NUM_THREADS="3,1", POLYAD_NUM_THREADS=own).stdout) == threads
    )


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_cluster_gives_numpys_answers(client):
    for name in ["moments", "products", "qr", "svd"]:
        got = client.compute(CALLS[name](chunked(pa.asarray(TABLE))), sync=True)
        assert_ours(got, *dask.compute(CALLS[name](chunked(TABLE)), scheduler="sync"))
    assert list(client.run(lambda: pa.get_num_threads()).values()) == [1, 1]


def test_rechunking_from_peer_to_peer(client):
    with client.as_current():
        columns = client.persist(chunked(pa.asarray(TABLE)).rechunk((-1, 10), method="p2p"))
        kinds = client.map(type, client.futures_of(columns))
    assert set(client.gather(kinds)) == {pa.Array}
    assert_ours(client.compute(columns, sync=True), TABLE)


def test_chunks_are_spilled_by_their_size_and_come_back(client):
    def spill(dask_worker):
        weight = dask_worker.data.fast.total_weight
        while dask_worker.data.fast:
            dask_worker.data.evict()
        return weight

    table = client.persist(chunked(pa.asarray(TABLE))[:, 1:])
    with client.as_current():
        wait(table)
    assert sum(client.run(spill).values()) >= TABLE[:, 1:].nbytes
    assert_ours(client.compute(table.T @ table, sync=True), TABLE[:, 1:].T @ TABLE[:, 1:])


def test_the_example_on_a_given_cluster_and_on_its_own(client, tmp_path):
    for number, part in enumerate(np.array_split(DIGITS.astype(np.uint8), 4)):
        np.save(tmp_path / f"{number}.npy", part)
    centres = DIGITS[:: len(DIGITS) // 4][:4]
    for _ in range(100):
        nearest = ((DIGITS[:, None] - centres) ** 2).sum(2).argmin(1)
        centres = np.stack([DIGITS[nearest == cluster].mean(0) for cluster in range(4)])
    for where in [["--scheduler", client.scheduler.address], []]:
        result = python(EXAMPLE, tmp_path, "-k", 4, "--save", tmp_path / "centres.csv", *where)
        assert f"sizes: {np.bincount(nearest).tolist()}" in result.stdout, result.stderr
        np.testing.assert_allclose(
            np.loadtxt(tmp_path / "centres.csv", delimiter=","), centres, atol=1e-5
        )

    np.save(tmp_path / "vector.npy", DIGITS[0])
    result = python(EXAMPLE, tmp_path, "--scheduler", client.scheduler.address)
    assert result.returncode == 2 and "vector.npy has shape (64,)" in result.stderr


def test_a_worker_may_be_killed_midway(client, tmp_path):
    def held_up(chunk, block_id):
        """The last chunk waits, in a worker that says who it is, until that one has been killed."""
        if block_id == (3, 0) and not (tmp_path / "victim").exists():
            (tmp_path / "new").write_text(str(os.getpid()))
            (tmp_path / "new").rename(tmp_path / "victim")
            time.sleep(60)
        return chunk

    workers = client.run(os.getpid).values()
    table = chunked(pa.asarray(TABLE))
    table = table.map_blocks(held_up, meta=table._meta)
    answer = client.compute(da.linalg.svd(table - table.mean(0))[1])
    deadline = time.monotonic() + 60
    while not (tmp_path / "victim").exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)
    victim = int((tmp_path / "victim").read_text())
    assert victim in workers and not answer.done()
    os.kill(victim, signal.SIGKILL)
    assert_ours(answer.result(60), np.linalg.svdvals(TABLE - TABLE.mean(0)))
