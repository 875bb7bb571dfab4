"""Times scikit-learn and Dask on polyad and on NumPy: `python benchmarks/clients.py`.

The same code runs on both, by turns, and the best times are shown. Each turn has a pause before
it, in which the other library's threads stop spinning.
"""

import os
import runpy
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np
import polyad as pa
import sklearn
from distributed import Client, wait
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge

ROOT = Path(__file__).parent.parent
ROUNDS = 5
MODELS = {
    "PCA by SVD": PCA(10, svd_solver="full"),
    "PCA by covariance": PCA(10, svd_solver="covariance_eigh"),
    "PCA, randomized": PCA(10, svd_solver="randomized", power_iteration_normalizer="QR"),
    "ridge regression": Ridge(solver="svd"),
}


def seconds(call: Callable[[], object]) -> float:
    time.sleep(0.2)
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare(title: str, *calls: Callable[[], object]) -> None:
    rounds = [[seconds(call) for call in calls] for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    print(f"{title:48}{ours * 1e3:9.1f} ms{theirs * 1e3:9.1f} ms{theirs / ours:7.2f}x", flush=True)


def tables() -> Iterator[Any]:
    yield np.loadtxt(ROOT / "crates/polyad/examples/digits/digits.csv", delimiter=",")
    yield np.random.default_rng(0).standard_normal((20_000, 200))
    yield np.random.default_rng(0).standard_normal((3_000, 800), np.float32)


def time_scikit_learn() -> None:
    sklearn.set_config(array_api_dispatch=True)
    for x in tables():
        y = x.sum(axis=1)
        for name, model in MODELS.items():
            fits = partial(model.fit, pa.asarray(x), pa.asarray(y)), partial(model.fit, x, y)
            compare(f"{name}, {x.shape[0]} x {x.shape[1]} {x.dtype}", *fits)


def time_dask(folder: Path) -> None:
    example = runpy.run_path(str(ROOT / "examples/cluster_folder.py"))
    paths = [folder / f"{number}.npy" for number in range(8)]
    for seed, path in enumerate(paths):
        np.save(path, np.random.default_rng(seed).standard_normal((250_000, 32), np.float32))

    def cluster(load: Callable[[Path], Any]) -> None:
        table = example["read_tables"](paths, load).persist()
        wait(table)
        example["k_means"](table, k=16, rounds=5)

    for workers in (1, 2):
        with Client(n_workers=workers, threads_per_worker=1, dashboard_address=None):
            title = f"k-means on Dask, 2,000,000 x 32, workers: {workers}"
            compare(title, partial(cluster, pa.load), partial(cluster, np.load))


if __name__ == "__main__":
    print(f"{'':48}{'polyad':>12}{'NumPy':>12}{'speed':>8}")
    time_scikit_learn()
    with tempfile.TemporaryDirectory() as name:
        time_dask(Path(name))
