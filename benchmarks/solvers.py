"""Sparse solvers and spectra beside SciPy's. Each run has a process of its own.

The memory is that of the matrix and the right side, plus the most that the call adds.
Reading it needs Linux and glibc.

    python benchmarks/solvers.py [WORD ...]
"""

import ctypes
import multiprocessing
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polyad as pa
import scipy.sparse as sp
import scipy.sparse.linalg

# The method, the matrix, its unknowns and the options.
CASES: list[tuple[str, str, int, dict[str, Any]]] = [
    ("cg", "Poisson 2D", 250_000, {}),
    ("cg", "Poisson 3D", 1_000_000, {}),
    ("cg", "graph", 500_000, {"rtol": 1e-8}),
    ("minres", "Poisson 3D", 512_000, {"rtol": 1e-9}),
    ("bicgstab", "Poisson 2D", 160_000, {}),
    ("bicgstab", "Poisson 3D", 1_000_000, {}),
    ("gmres", "Poisson 3D", 125_000, {}),
    ("gmres", "graph", 500_000, {"rtol": 1e-8}),
    ("lsqr", "graph", 100_000, {}),
    ("spsolve", "Poisson 2D", 490_000, {}),
    ("spsolve", "Poisson 3D", 27_000, {}),
    ("spsolve", "convection 2D", 250_000, {}),
    ("eigsh", "Poisson 2D", 160_000, {"sigma": 0}),
    ("eigsh", "graph", 200_000, {}),
    ("svds", "graph", 200_000, {}),
]


def matrix(kind: str, size: int) -> Any:
    if kind == "graph":
        # A Laplacian with uneven degrees, and a leak at each node that makes it definite.
        rng = np.random.default_rng(0)
        ends = rng.integers(size, size=5 * size), (size * rng.random(5 * size) ** 1.2).astype(int)
        links = sp.coo_array((np.ones(5 * size), np.array(ends, "int32")), shape=(size, size))
        links = links + links.T
        return (sp.diags_array(links.sum(1) + 0.1) - links).tocsr()
    rank, drift = int(kind[-2]), 0.3 * kind.startswith("convection")
    side = round(size ** (1 / rank))
    line = sp.diags_array([-1.0 - drift, 2.0, drift - 1.0], offsets=[-1, 0, 1], shape=(side, side))
    plane = sp.kronsum(line, line)
    return (plane if rank == 2 else sp.kronsum(plane, line)).tocsr()


def resident(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1e3


def measure(is_own: bool, case: int) -> tuple[float, float]:
    """The seconds, and the megabytes."""
    method, kind, size, options = CASES[case]
    a, b = matrix(kind, size), np.random.default_rng(1).normal(size=size)
    home: Any = pa.sparse.linalg if is_own else scipy.sparse.linalg
    given = [pa.sparse.csr_array(a) if is_own else a] + [b] * (method not in ("eigsh", "svds"))
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before, start = resident("VmRSS"), time.perf_counter()
    found = getattr(home, method)(*given, **options)
    took, peak = time.perf_counter() - start, resident("VmHWM")
    if len(given) == 2:
        x = np.asarray(found if method == "spsolve" else found[0])
        assert np.linalg.norm(a @ x - b) < 1e-2 * np.linalg.norm(b)
    return took, peak - before + sum(x.nbytes for x in (a.data, a.indices, a.indptr, b)) / 1e6


def main() -> None:
    print(
        "| Method | Matrix | Unknowns | polyad | SciPy | Speed | Memory, MB |\n" + "|---" * 7 + "|"
    )
    for case, (method, kind, size, options) in enumerate(CASES):
        if not all(word in f"{method} {kind}" for word in sys.argv[1:]):
            continue
        runs = []
        for is_own in (True, False):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                runs.append(process.submit(measure, is_own, case).result())
        (own, own_memory), (theirs, their_memory) = runs
        name = f"`{method}`" + ", shifted" * ("sigma" in options)
        print(
            f"| {name} | {kind} | {size:,} | {own:.2f} s | {theirs:.2f} s | {theirs / own:.1f} | "
            f"{own_memory:.0f} against {their_memory:.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
