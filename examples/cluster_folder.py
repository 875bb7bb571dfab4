"""Clusters the rows of a folder of .npy tables with k-means, on a Dask cluster.

python examples/cluster_folder.py FOLDER [-k 10] [--scheduler ADDRESS] [--save CENTRES.npy]
"""

import argparse
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import dask
import dask.array as da
import numpy as np
import polyad as pa
from distributed import Client

MOST_ROUNDS = 100


def read_tables(paths: Sequence[Path], load: Callable[[Path], Any] = pa.load) -> Any:
    """The tables end to end, a chunk for each. Only the workers read their elements."""
    headers = [pa.load(path, mmap_mode="r") for path in paths]
    for path, header in zip(paths, headers, strict=True):
        if header.ndim != 2 or header.shape[1:] != headers[0].shape[1:]:
            raise ValueError(f"{path} has shape {header.shape}; need tables of equal width")
    meta = load(paths[0])[:0, :0].copy()
    chunks = [
        da.from_delayed(dask.delayed(load)(path), header.shape, header.dtype, meta)
        for path, header in zip(paths, headers, strict=True)
    ]
    table = da.concatenate(chunks)
    return table.astype(np.result_type(table.dtype, np.float32))


def totals(rows: Any, centres: Any) -> Any:
    """For each centre, the sum of the rows that are nearest to it, and then their number."""
    xp = rows.__array_namespace__()
    # |x - c|² without |x|², which is the same for every centre.
    distances = xp.sum(centres * centres, axis=1, keepdims=True) - 2 * centres @ rows.T
    members = xp.argmin(distances, axis=0) == xp.arange(len(centres))[:, None]
    sums, sizes = xp.astype(members, rows.dtype) @ rows, xp.sum(members, axis=1, keepdims=True)
    return xp.concat([sums, sizes], axis=1)[None]


def k_means(table: Any, k: int, rounds: int = MOST_ROUNDS) -> tuple[Any, Any]:
    """Lloyd's algorithm from evenly spaced rows. Gives the centres and how many rows each has."""
    if not 0 < k <= len(table) or not da.isfinite(table).all().compute():
        raise ValueError(f"need {k} or more rows of finite numbers; the shape is {table.shape}")
    centres = table[:: len(table) // k][:k].compute()
    xp, meta = centres.__array_namespace__(), centres[None, :0, :0].astype(np.float64)
    for _ in range(rounds):
        each = table.map_blocks(
            totals, centres, new_axis=1, chunks=(1, k, table.shape[1] + 1), meta=meta
        )
        whole = each.sum(axis=0).compute()
        sums, sizes = whole[:, :-1], whole[:, -1:]
        # An empty cluster stays where it is.
        moved = xp.astype(xp.where(sizes > 0, sums / xp.maximum(sizes, 1), centres), table.dtype)
        if xp.all(moved == centres):
            break
        centres = moved
    return centres, xp.astype(sizes[:, 0], xp.int64)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="every worker must see it at this path")
    parser.add_argument("-k", type=int, default=10, help="the number of clusters")
    parser.add_argument("--scheduler", help="its address; by default, two local processes work")
    parser.add_argument("--save", type=Path, help="a file for the centres")
    options = parser.parse_args()
    paths = sorted(
        path for path in options.folder.resolve().glob("*") if path.suffix.lower() == ".npy"
    )
    if not paths:
        parser.error(f"there are no .npy files in {options.folder}")

    local = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(options.scheduler, **({} if options.scheduler else local)):
        start = time.perf_counter()
        try:
            table = read_tables(paths).persist()
            centres, sizes = k_means(table, options.k)
        except ValueError as error:
            parser.error(str(error))
    print(f"table: {table.shape[0]} rows, {table.shape[1]} columns, {len(paths)} files")
    print(f"sizes: {sizes.tolist()}")
    print(f"time:  {time.perf_counter() - start:.2f} s")
    if options.save:
        pa.save(options.save, centres)


if __name__ == "__main__":
    main()
