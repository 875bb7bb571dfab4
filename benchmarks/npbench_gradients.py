"""Differentiates NPBench's programs: `python benchmarks/npbench_gradients.py FOLDER [KERNEL ...]`.

FOLDER is a checkout of spcl/npbench. The loss is the sum of the squares of all that a program
returns or writes, and the gradient is by all its arrays of floats. It is compared with a finite
difference of the NumPy source. JAX differentiates the suite's own rewrites.
"""

import importlib
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import jax
import numpy as np
import polyad

KERNELS = """adi atax cholesky covariance deriche durbin fdtd_2d gemver go_fast
gramschmidt jacobi_1d jacobi_2d lu ludcmp seidel_2d softmax spmv symm syr2k syrk trisolv trmm
vadv""".split()


def best_time(call: Callable[[], object]) -> float:
    times: list[float] = []
    while len(times) < 3 or (sum(times[1:]) < 0.2 and len(times) < 30):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def load(info: Any, suffix: str) -> ModuleType:
    package = info["relative_path"].replace("/", ".")
    return importlib.import_module(f"npbench.benchmarks.{package}.{info['module_name']}{suffix}")


def arguments_of(info: Any) -> list[Any]:
    """Those of the small preset, with floats in double precision."""
    values, init = dict(info["parameters"]["S"]), info["init"]
    made = getattr(load(info, ""), init["func_name"])(*(values[n] for n in init["input_args"]))
    names = init["output_args"]
    values |= dict(zip(names, made if len(names) > 1 else [made], strict=True))
    given = [values[name] for name in info["input_args"]]
    return [x.astype(float) if is_real(x) else x for x in given]


def is_real(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.dtype.kind == "f"


def loss_of(kernel: Callable[..., Any], written: list[int]) -> Callable[..., Any]:
    def loss(*args: Any) -> Any:
        result = kernel(*args)
        results = result if isinstance(result, tuple) else () if result is None else (result,)
        return sum((x * x).sum() for x in [*results, *[args[at] for at in written]])

    return loss


def jax_time(info: Any, args: list[Any], active: tuple[int, ...]) -> float | None:
    """`None` if the rewrite has a loop that JAX cannot differentiate."""
    loss = loss_of(getattr(load(info, "_jax"), info["func_name"]), [])

    def of_active(*arrays: Any) -> Any:
        given = dict(zip(active, arrays, strict=True))
        return loss(*(given.get(at, x) for at, x in enumerate(args)))

    gradient = jax.jit(jax.grad(of_active, tuple(range(len(active)))))
    arrays = [jax.numpy.asarray(args[at]) for at in active]
    try:
        return best_time(lambda: jax.block_until_ready(gradient(*arrays)))
    except ValueError:
        return None


def compare(name: str, info: Any) -> None:
    kernel, args = getattr(load(info, "_numpy"), info["func_name"]), arguments_of(info)
    active, rng = tuple(at for at, x in enumerate(args) if is_real(x)), np.random.default_rng(0)
    steps = {at: args[at] * rng.normal(0, 1e-7, args[at].shape) for at in active}

    def moved(sign: int) -> list[Any]:
        return [x + sign * steps[at] if at in steps else x for at, x in enumerate(args)]

    kernel(*(after := moved(0)))
    loss = loss_of(kernel, [at for at in active if not np.array_equal(after[at], args[at])])
    scripted = polyad.script(loss)
    gradient = polyad.grad(scripted, active)
    ours = [polyad.array(x) if isinstance(x, np.ndarray) else x for x in args]
    pairs = zip(gradient(*ours), steps.values(), strict=True)
    slope = sum(np.vdot(np.asarray(own), step) for own, step in pairs)
    error = abs(2 * slope / (loss(*moved(1)) - loss(*moved(-1))) - 1)
    forward, backward = (best_time(lambda f=f: f(*ours)) for f in (scripted.on_copies, gradient))  # type: ignore[misc]
    theirs = jax_time(info, args, active)
    peer = f"jax{theirs * 1e3:9.2f} ms{theirs / backward:7.2f}x" if theirs else "jax has none"
    own = f"{backward * 1e3:9.2f} ms{backward / forward:6.1f}x forward"
    print(f"{name:14}error {error:7.0e}{own}  {peer}", flush=True)


def main() -> None:
    folder, *names = sys.argv[1:]
    jax.config.update("jax_enable_x64", True)
    # The suite's own package would import its plotting and database code.
    sys.modules["npbench"] = ModuleType("npbench")
    sys.modules["npbench"].__path__ = [str(Path(folder, "npbench"))]
    for name in names or KERNELS:
        compare(
            name, json.loads(Path(folder, "bench_info", f"{name}.json").read_text())["benchmark"]
        )


if __name__ == "__main__":
    main()
