"""Shows how time and memory grow with a job's size: `python benchmarks/growth.py`."""

import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import polyad as pa
import programs
from library import Library

Job = Callable[[int], Callable[[], object]]
POLYAD = Library("polyad")


def appends(count: int) -> Callable[[], object]:
    def run() -> object:
        items, item = pa.TensorArray(pa.float64), pa.ones(4)
        for _ in range(count):
            items = items.append(item)
        return items.stack()

    return run


def loop_gradient(wrap: Callable[[Any], Any], steps: int) -> Callable[[], object]:
    def final(x: Any) -> Any:
        def step(state: Any) -> Any:
            return state[0] + 1, pa.sin(state[1]) + x

        return pa.sum(pa.while_loop(lambda state: state[0] < steps, step, (0, x))[1])

    return partial(wrap(pa.grad(final)), pa.ones(4))


def compiling(operations: int) -> Callable[[], object]:
    def chain(x: Any) -> Any:
        for step in range(operations // 4):
            x = pa.tanh(x * (1 + step / 1000) + 0.5) - x
        return x

    return lambda: pa.jit(chain)(pa.ones(16))


def all_pairs(points: int) -> Callable[[], object]:
    return partial(pa.jit(partial(programs.gravity, pa)), POLYAD.normal(points, 3, dtype="float64"))


def on_graph(operation: Callable[[Any], object], entries: int) -> Callable[[], object]:
    return partial(operation, POLYAD.csr(entries // 10, entries))


def row_sparse_sum(rows: int) -> Callable[[], object]:
    two = pa.sparse.row_sparse_array((pa.ones((2, 64)), [1, rows - 1]), shape=(rows, 64))
    return lambda: two + two


def cached_call(length: int) -> Callable[[], object]:
    return partial(pa.jit(lambda x: x + 1), pa.ones(length))


JOBS: list[tuple[str, Job, int]] = [
    ("TensorArray appends", appends, 10_000),
    ("a loop's gradient, steps", partial(loop_gradient, lambda function: function), 10_000),
    ("the same under jit", partial(loop_gradient, pa.jit), 10_000),
    ("tracing and compiling, operations", compiling, 1000),
    ("a cached jit call, elements", cached_call, 1),
    ("all pairs under jit, points", all_pairs, 700),
    (
        "CSR times a vector, entries",
        partial(on_graph, lambda a: a @ pa.ones(a.shape[1])),
        2 * 10**6,
    ),
    ("CSR plus CSR, entries", partial(on_graph, lambda a: a + a), 10**6),
    ("CSR to CSC, entries", partial(on_graph, lambda a: a.tocsc()), 2 * 10**6),
    ("CSR times CSR, entries", partial(on_graph, lambda a: a @ a), 200_000),
    ("row-sparse sum of 2 rows, rows", row_sparse_sum, 10**8),
]


def measure(job: Job, size: int) -> str:
    call = job(size)
    with pa.memory.workspace() as workspace:
        call()
    timer = timeit.Timer(call)
    calls, _ = timer.autorange()
    seconds = min(timer.repeat(3, calls)) / calls
    return f"{size:14,}{seconds * 1e6:13,.1f} µs{workspace.peak_bytes / 1e6:9.2f} MB"


if __name__ == "__main__":
    for title, job, size in JOBS:
        print(f"{title:34}{measure(job, size)}{measure(job, size * 10)}", flush=True)
