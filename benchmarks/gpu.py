"""Times polyad on a GPU beside PyTorch, and CuPy if any: `python benchmarks/gpu.py [FAMILY ...]`.

A result must match PyTorch's before its time counts. The exit status is 1 if a family misses its
target: a share of the card's memory bandwidth, or a multiple of eager PyTorch's speed.
"""

import argparse
import ctypes
import importlib.util
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polyad as pa
from programs import gelu, heat_step, layer_norm

TARGETS = {"elementwise": 0.8, "reduce": 0.8, "matmul": 0.95, "fused": 2.0}
BY_BANDWIDTH = ("elementwise", "reduce")
NAMESPACES = {
    "torch": "array_api_compat.torch",
    "cupy": "array_api_compat.cupy",
    "polyad": "polyad",
}
if not importlib.util.find_spec("cupy"):
    del NAMESPACES["cupy"]


class Workload(NamedTuple):
    family: str
    name: str
    function: Callable[..., Any]
    shapes: list[tuple[int, ...]]
    dtype: str = "float32"


def workloads(side: int) -> list[Workload]:
    square, row, half = (side, side), (side,), (side // 2, side // 2)
    stack, narrow = (side // 16, side // 32, side // 32), (side * side // 64, 64)
    return [
        Workload("elementwise", "add", lambda xp, a, b: a + b, [square] * 2),
        Workload("elementwise", "add halves", lambda xp, a, b: a + b, [square] * 2, "float16"),
        Workload("elementwise", "add a row", lambda xp, a, b: a + b, [square, row]),
        Workload("elementwise", "add a transpose", lambda xp, a, b: a + b.T, [square] * 2),
        Workload("elementwise", "exp", lambda xp, a: xp.exp(a), [square]),
        Workload("elementwise", "compare", lambda xp, a: a > 0, [square]),
        Workload("reduce", "sum", lambda xp, a: xp.sum(a), [square]),
        Workload("reduce", "sum of rows", lambda xp, a: xp.sum(a, axis=1), [square]),
        Workload("reduce", "sum of columns", lambda xp, a: xp.sum(a, axis=0), [square]),
        Workload("reduce", "max of short rows", lambda xp, a: xp.max(a, axis=1), [narrow]),
        Workload("reduce", "variance", lambda xp, a: xp.var(a, axis=1), [square]),
        Workload("matmul", "singles", lambda xp, a, b: a @ b, [half] * 2),
        Workload("matmul", "halves", lambda xp, a, b: a @ b.T, [square] * 2, "float16"),
        Workload("matmul", "doubles", lambda xp, a, b: a.T @ b, [half] * 2, "float64"),
        Workload("matmul", "a stack", lambda xp, a, b: a @ b, [stack] * 2),
        Workload("fused", "polynomial", lambda xp, a, b: (a * b + 2 * a - b) * a, [square] * 2),
        Workload("fused", "gelu", gelu, [square]),
        Workload("fused", "layer norm", layer_norm, [square, row]),
        Workload("fused", "stencil", heat_step, [square]),
        Workload("fused", "distance", lambda xp, a, b: xp.sum((a - b) ** 2, axis=1), [square] * 2),
    ]


def prepare(workload: Workload, library: str, device: str | None) -> Callable[[], Any]:
    xp, seeded = importlib.import_module(NAMESPACES[library]), np.random.default_rng(0)
    values = [
        seeded.random(shape, "float32").astype(workload.dtype) - 0.25 for shape in workload.shapes
    ]
    function: Callable[..., Any] = partial(workload.function, xp)
    if library == "polyad" and workload.family == "fused":
        function = pa.jit(function)
    return partial(function, *(xp.asarray(x, device=device) for x in values))


def check(workload: Workload, ours: Any, theirs: Any) -> None:
    got, want = np.asarray(ours.to_device("cpu")).astype(float), theirs.cpu().numpy().astype(float)
    bound = (2e-3 if workload.dtype == "float16" else 1e-4) * abs(want).max()
    np.testing.assert_allclose(got, want, atol=bound, err_msg=workload.name, strict=True)


def seconds_per_call(call: Callable[[], object], wait: Callable[[], object]) -> float:
    def sample(repeats: int = 20) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        wait()
        return (time.perf_counter() - start) / repeats

    # The first warms the pools and compiles.
    return statistics.median([sample() for _ in range(8)][1:])


def bandwidth() -> float:
    """The first card's bytes a second, from its memory's clock and width."""
    driver, kilohertz, bits = ctypes.CDLL("libcuda.so.1"), ctypes.c_int(), ctypes.c_int()
    # The numbers are those of `CUdevice_attribute`.
    for answer, attribute in (kilohertz, 36), (bits, 37):
        if driver.cuDeviceGetAttribute(ctypes.byref(answer), attribute, 0):
            sys.exit("the driver does not give the memory's bandwidth")
    return 2 * kilohertz.value * 1e3 * bits.value / 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=TARGETS)
    parser.add_argument("--side", type=int, default=8192, help="of the square arrays")
    options = parser.parse_args()
    pa.zeros(1, device="cuda")
    torch, peak = importlib.import_module("torch"), bandwidth()
    print(f"{torch.cuda.get_device_name()}, {peak / 1e9:.0f} GB/s")

    scores: dict[str, list[float]] = {family: [] for family in options.families}
    for workload in [each for each in workloads(options.side) if each.family in scores]:
        calls = {
            name: prepare(workload, name, None if name == "cupy" else "cuda:0")
            for name in NAMESPACES
        }
        result = calls["polyad"]()
        check(workload, result, calls["torch"]())
        # It waits for every stream, and so for each library.
        times = {
            name: seconds_per_call(call, torch.cuda.synchronize) for name, call in calls.items()
        }
        moved = result.nbytes + np.dtype(workload.dtype).itemsize * sum(
            map(np.prod, workload.shapes)
        )
        ideal = moved / peak if workload.family in BY_BANDWIDTH else times["torch"]
        scores[workload.family].append(float(ideal / times["polyad"]))
        row = "".join(f"{name:>8}{seconds * 1e6:10.0f} µs" for name, seconds in times.items())
        print(f"{workload.name:20}{scores[workload.family][-1]:6.2f}{row}", flush=True)

    means = {family: statistics.geometric_mean(each) for family, each in scores.items()}
    for family, mean in means.items():
        unit = "the bandwidth" if family in BY_BANDWIDTH else "PyTorch's speed"
        print(f"{family:20}{mean:6.2f} of {unit}; the target is {TARGETS[family]}")
    sys.exit(any(mean < TARGETS[family] for family, mean in means.items()))


if __name__ == "__main__":
    main()
