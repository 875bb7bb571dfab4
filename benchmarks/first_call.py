"""Times a compiled function's first call beside JAX's: `python benchmarks/first_call.py`.

That call traces, compiles and runs it. A small function is compiled first, so that starting up
the library is not counted.
"""

import os
import subprocess
import sys
import time

from library import Library
from speed import prepare
from workloads import WORKLOADS

NAMES = [name for name, workload in WORKLOADS.items() if "jax" in workload.peers]


def serve(library: Library) -> None:
    library.jit(lambda x: x + 1)(library.normal(3))
    for name in NAMES:
        call = prepare(library, name)
        start = time.perf_counter()
        call()
        print(time.perf_counter() - start)


def first_calls(library: str) -> list[float]:
    settings = os.environ | {"JAX_ENABLE_X64": "1", "JAX_PLATFORMS": "cpu"}
    output = subprocess.check_output([sys.executable, "-B", __file__, library], env=settings)
    return list(map(float, output.split()))


def main() -> None:
    if len(sys.argv) > 1:
        return serve(Library(sys.argv[1]))
    for name, ours, theirs in zip(NAMES, first_calls("polyad"), first_calls("jax"), strict=True):
        print(
            f"{name:20}{theirs / ours:7.1f}x  jax{theirs * 1e3:8.1f} ms  polyad{ours * 1e3:7.2f} ms"
        )


if __name__ == "__main__":
    main()
