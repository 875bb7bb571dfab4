"""Times polyad beside NumPy with SciPy, PyTorch and JAX: `python benchmarks/speed.py [FAMILY ...]`.

Each library has a process of its own, which is paused while another is timed, so that no thread
pool spins against another. A result must match a peer's before its time counts; if one does not,
the exit status is 1.
"""

import argparse
import json
import os
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from library import Library
from workloads import WORKLOADS

ROUNDS = 3
SECONDS_PER_ROUND = 0.06
SHORTEST_SAMPLE = 1e-3

# The shape, the dtype and some of the values of each array in a result.
Fingerprint = list[tuple[list[int], str, list[Any]]]


def fingerprint(library: Library, result: Any, signed: bool) -> Fingerprint:
    if isinstance(result, tuple | list):
        return [part for array in result for part in fingerprint(library, array, signed)]
    if hasattr(result, "tocsr"):
        result = result @ library.array(np.linspace(1.0, 2.0, result.shape[1]))
    values = np.asarray(result)
    picks = values.reshape(-1)[[0, -1, *np.random.default_rng(0).integers(0, values.size, 300)]]
    if np.iscomplexobj(picks):
        picks = np.concatenate([picks.real, picks.imag])
    return [(list(values.shape), values.dtype.name, (picks if signed else abs(picks)).tolist())]


def agree(ours: Fingerprint, theirs: Fingerprint) -> bool:
    def alike(a: Any, b: Any) -> bool:
        if a[:2] != b[:2] or not b[1].startswith(("float", "complex")):
            return bool(a == b)
        return np.allclose(a[2], b[2], rtol=2e-3, atol=2e-4 * np.abs(b[2]).max())

    return len(ours) == len(theirs) and all(map(alike, ours, theirs))


def seconds_per_call(call: Callable[[], object]) -> float:
    repeats = 1
    samples: list[float] = []
    deadline = time.perf_counter() + SECONDS_PER_ROUND
    while not samples or time.perf_counter() < deadline:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        elapsed = time.perf_counter() - start
        if elapsed < SHORTEST_SAMPLE:
            repeats *= 4
        else:
            samples.append(elapsed / repeats)
    return statistics.median(samples)


def prepare(library: Library, name: str) -> Callable[[], Any]:
    library.seeded = np.random.default_rng(0)
    work = WORKLOADS[name].prepare(library)
    return (lambda: library.root.block_until_ready(work())) if library.name == "jax" else work


def serve(library: Library) -> None:
    """Answers a request a line: a workload's name to prepare it, or an empty line to time it."""
    for name in map(str.strip, sys.stdin):
        if name:
            call = prepare(library, name)
            # The signs of a factorisation's vectors differ between libraries.
            answer: object = fingerprint(library, call(), signed=WORKLOADS[name].family != "linalg")
        else:
            answer = seconds_per_call(call)
        print(json.dumps(answer), flush=True)


class Worker:
    def __init__(self, library: str, scale: float) -> None:
        # This variable would hold NumPy's BLAS to an older CPU's kernels.
        os.environ.pop("OPENBLAS_CORETYPE", None)
        settings = {"JAX_ENABLE_X64": "1", "JAX_PLATFORMS": "cpu", "PYTHONWARNINGS": "ignore"}
        self.process = subprocess.Popen(
            [sys.executable, "-B", __file__, "--serve", library],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | settings | {"WORKLOAD_SCALE": str(scale)},
        )

    def ask(self, request: str) -> Any:
        assert self.process.stdout
        self.process.send_signal(signal.SIGCONT)
        print(request, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline() or sys.exit("a library failed, as shown above")
        self.process.send_signal(signal.SIGSTOP)
        return json.loads(answer)


def measure(name: str, workers: dict[str, Worker]) -> dict[str, float]:
    """Each library's best time for one call, in seconds."""
    libraries = [*WORKLOADS[name].peers, "polyad"]
    results = [workers[library].ask(name) for library in libraries]
    if not agree(results[-1], results[0]):
        sys.exit(f"{name}: polyad and {libraries[0]} give different results")
    rounds = [[workers[library].ask("") for library in libraries] for _ in range(ROUNDS)]
    return dict(zip(libraries, map(min, zip(*rounds, strict=True)), strict=True))


def compare(names: list[str], workers: dict[str, Worker]) -> dict[str, float]:
    """Each workload's speed over the fastest peer's, which it prints with the times."""
    ratios = {}
    for name in names:
        times = measure(name, workers)
        row = "".join(f"{library:>8}{seconds * 1e6:11.2f} µs" for library, seconds in times.items())
        ours = times.pop("polyad")
        ratios[name] = min(times.values()) / ours
        print(f"{name:20}{ratios[name]:6.2f}x{row}", flush=True)
    return ratios


def summary(family: str, ratios: dict[str, float]) -> str:
    mean, worst = statistics.geometric_mean(ratios.values()), min(ratios, key=ratios.__getitem__)
    return f"{family:20}{mean:6.2f}x the fastest peer; worst: {worst} {ratios[worst]:.2f}x"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*")
    parser.add_argument("--only", default="", help="run the workloads whose name holds this")
    parser.add_argument("--scale", type=float, default=1, help="take this many times the elements")
    parser.add_argument("--chart", metavar="FILE", help="draw the speeds, as .svg or .png")
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.serve:
        return serve(Library(options.serve))

    families: dict[str, list[str]] = {}
    for name, workload in WORKLOADS.items():
        if workload.family in (options.families or [workload.family]) and options.only in name:
            families.setdefault(workload.family, []).append(name)
    if not families:
        parser.error("no workload matches")
    peers = {
        peer for names in families.values() for name in names for peer in WORKLOADS[name].peers
    }
    workers = {library: Worker(library, options.scale) for library in {"polyad", *peers}}
    try:
        speeds = {family: compare(names, workers) for family, names in families.items()}
    finally:
        for worker in workers.values():
            worker.process.kill()
    print("", *[summary(*family) for family in speeds.items()], sep="\n")
    if options.chart:
        from chart import draw  # The workers have no use for Matplotlib.

        draw(speeds, options.chart)


if __name__ == "__main__":
    # A paused worker would otherwise be left behind.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    main()
