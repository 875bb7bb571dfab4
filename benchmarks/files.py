"""Times large files beside NumPy: `python benchmarks/files.py [FOLDER] [--only WORD]`.

Each call runs once in a new process, so that no library reuses memory from an earlier one. The
two take turns, and the medians are shown. The files are in the system's cache.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROUNDS = 11
MAKE_ARRAY = "a = xp.arange(50_000_000, dtype='float64')"
# The name, what comes before the clock starts, and the call.
JOBS = [
    ("load a 400 MB .npy", "", "xp.load('large.npy')"),
    ("save a new 400 MB .npy", MAKE_ARRAY, "xp.save('new.npy', a)"),
    ("save over a 400 MB .npy", MAKE_ARRAY, "xp.save('large.npy', a)"),
    ("loadtxt, 18 digits", "", "xp.loadtxt('long.txt')"),
    ("loadtxt, CSV with 3 decimals", "", "xp.loadtxt('short.csv', delimiter=',')"),
    ("loadtxt, CSV of integers", "", "xp.loadtxt('whole.csv', delimiter=',', dtype='int64')"),
]
PROGRAM = """
import time, numpy, {library} as xp
{setup}
start = time.perf_counter()
result = {call}
print(time.perf_counter() - start, open('/proc/self/status').read().split('VmHWM:')[1].split()[0])
"""


def make_files(folder: Path) -> None:
    np.save(folder / "large.npy", np.arange(50_000_000, dtype="float64"))
    table = np.random.default_rng(0).normal(0, 100, (20_000, 10))
    for name, spelling, delimiter in [
        ("long.txt", "%.18e", " "),
        ("short.csv", "%.3f", ","),
        ("whole.csv", "%d", ","),
    ]:
        np.savetxt(folder / name, table, spelling, delimiter)
        (folder / name).write_bytes((folder / name).read_bytes() * 15)


def run(folder: Path, library: str, setup: str, call: str) -> tuple[float, float]:
    """The milliseconds that the call takes, and the most megabytes that the process holds."""
    program = PROGRAM.format(library=library, setup=setup, call=call)
    seconds, kilobytes = subprocess.check_output(
        [sys.executable, "-c", program], cwd=folder
    ).split()
    (folder / "new.npy").unlink(missing_ok=True)
    return float(seconds) * 1000, float(kilobytes) * 1024 / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", help="where to put the files")
    parser.add_argument("--only", default="", help="run the rows whose name holds this")
    arguments = parser.parse_args()
    print(f"{'':30}{'polyad':>19}{'NumPy':>19}{'speed':>8}")
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        make_files(folder := Path(name))
        for title, setup, call in (job for job in JOBS if arguments.only in job[0]):
            rounds = [
                [*run(folder, "polyad", setup, call), *run(folder, "numpy", setup, call)]
                for _ in range(ROUNDS)
            ]
            ours, our_peak, theirs, their_peak = map(statistics.median, zip(*rounds, strict=True))
            print(
                f"{title:30}{ours:8.0f} ms{our_peak:5.0f} MB"
                f"{theirs:8.0f} ms{their_peak:5.0f} MB{theirs / ours:7.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
