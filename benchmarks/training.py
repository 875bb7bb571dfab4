"""Times a transformer's training step on polyad, PyTorch and JAX: `python benchmarks/training.py`.

The model is that of `examples/train_transformer.py`, with dropout, clipping and AdamW. PyTorch has
its fused attention and optimiser, and JAX compiles the whole step. Each measurement has a new
process, and the libraries take turns. The best times are shown.
"""

import multiprocessing
import sys
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import polyad as pa

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from train_transformer import Sizes, started, stepper

Step = Callable[[], float]
TEXT = np.random.default_rng(0).integers(256, size=10_000, dtype=np.uint8)
MODELS = [Sizes(2, 64, 4, 32, 8), Sizes(), Sizes(4, 256, 8, 128, 8)]


def on_polyad(sizes: Sizes, dropout: float) -> Step:
    run, compiled = started(sizes), stepper(pa.asarray(TEXT, copy=True), sizes, dropout)

    def step() -> float:
        nonlocal run
        run, value = compiled(run)
        return float(value)

    return step


def start_and_batches(sizes: Sizes) -> tuple[Any, Callable[[], Any]]:
    """The example's first parameters, and a function that gives its batches in turn."""
    run = started(sizes)

    def batch() -> Any:
        starts = np.asarray(run["rng"].integers(len(TEXT) - sizes.length, size=(sizes.batch, 1)))
        return TEXT[starts + np.arange(sizes.length + 1)].astype(np.int64)

    return pa.tree.map(np.array, run["params"]), batch


def rate(count: Any) -> Any:
    return 3e-3 - 2.7e-3 * (1 - count / 20) * (count < 20)


def on_torch(sizes: Sizes, dropout: float) -> Step:
    import torch
    from torch.nn import functional

    start, batch = start_and_batches(sizes)
    params = pa.tree.map(lambda x: torch.tensor(x, requires_grad=True), start)
    leaves = pa.tree.leaves(params)
    optimizer = torch.optim.AdamW(leaves, 1, weight_decay=0.01, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, rate)

    def dense(layer: Any, x: Any) -> Any:
        return functional.linear(x, layer["weights"].T, layer["bias"])

    def normalized(layer: Any, x: Any) -> Any:
        return functional.layer_norm(x, x.shape[-1:], layer["weights"], layer["bias"])

    def step() -> float:
        windows = torch.from_numpy(batch())
        x = functional.embedding(windows[:, :-1], params["tokens"]) + params["places"]
        x = functional.dropout(x, dropout)
        for block in params["blocks"]:
            parts = dense(block["qkv"], normalized(block["norm1"], x))
            queries, keys, values = parts.unflatten(-1, (3, sizes.heads, -1)).permute(2, 0, 3, 1, 4)
            mixed = functional.scaled_dot_product_attention(queries, keys, values, is_causal=True)
            x = x + functional.dropout(
                dense(block["mix"], mixed.transpose(1, 2).flatten(2)), dropout
            )
            hidden = functional.gelu(dense(block["up"], normalized(block["norm2"], x)))
            x = x + functional.dropout(dense(block["down"], hidden), dropout)
        scores = dense(params["head"], normalized(params["norm"], x))
        loss = functional.cross_entropy(scores.flatten(0, 1), windows[:, 1:].flatten())
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(leaves, 1.0)
        optimizer.step()
        schedule.step()
        return float(loss.detach())

    return step


def on_jax(sizes: Sizes, dropout: float) -> Step:
    import jax
    import jax.numpy as jnp

    def dense(layer: Any, x: Any) -> Any:
        return x @ layer["weights"] + layer["bias"]

    def normalized(layer: Any, x: Any) -> Any:
        return jax.nn.standardize(x) * layer["weights"] + layer["bias"]

    def loss(params: Any, windows: Any, key: Any) -> Any:
        keys = iter(jax.random.split(key, 1 + 2 * sizes.layers))

        def drop(x: Any) -> Any:
            return x * jax.random.bernoulli(next(keys), 1 - dropout, x.shape) / (1 - dropout)

        x = drop(params["tokens"][windows[:, :-1]] + params["places"])
        for block in params["blocks"]:
            parts = dense(block["qkv"], normalized(block["norm1"], x))
            q, k, v = jnp.unstack(parts.reshape(*x.shape[:2], 3, sizes.heads, -1), axis=2)
            mixed = jax.nn.dot_product_attention(q, k, v, is_causal=True)
            x = x + drop(dense(block["mix"], mixed.reshape(x.shape)))
            hidden = jax.nn.gelu(dense(block["up"], normalized(block["norm2"], x)), False)
            x = x + drop(dense(block["down"], hidden))
        logs = jax.nn.log_softmax(dense(params["head"], normalized(params["norm"], x)))
        return -jnp.take_along_axis(logs, windows[:, 1:, None], -1).mean()

    def update(run: Any, windows: Any) -> Any:
        params, means, squares, count = run
        key = jax.random.fold_in(jax.random.key(0), count)
        value, slopes = jax.value_and_grad(loss)(params, windows, key)
        norm = jnp.maximum(jnp.sqrt(sum((g * g).sum() for g in jax.tree.leaves(slopes))), 1)
        means = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g / norm, means, slopes)
        squares = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * (g / norm) ** 2, squares, slopes)

        def moved(x: Any, m: Any, v: Any) -> Any:
            size = jnp.sqrt(v / (1 - 0.999 ** (count + 1))) + 1e-8
            return x - rate(count) * (m / (1 - 0.9 ** (count + 1)) / size + 0.01 * x)

        return (jax.tree.map(moved, params, means, squares), means, squares, count + 1), value

    start, batch = start_and_batches(sizes)
    run = (start, jax.tree.map(jnp.zeros_like, start), jax.tree.map(jnp.zeros_like, start), 0)
    compiled = jax.jit(update, donate_argnums=0)

    def step() -> float:
        nonlocal run
        run, value = jax.block_until_ready(compiled(run, batch()))
        return float(value)

    return step


def measure(library: Callable[[Sizes, float], Step], sizes: Sizes) -> float:
    return min(timeit.repeat(library(sizes, 0.1), number=1, repeat=20))


def main() -> None:
    print("| Layers, width, tokens | polyad | PyTorch | JAX | Speed |\n|---|---|---|---|---|")
    for sizes in MODELS:
        times = []
        for library in [on_polyad, on_torch, on_jax] * 2:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                times.append(process.submit(measure, library, sizes).result())
        best = np.reshape(times, (2, 3)).min(0)
        name = f"{sizes.layers}, {sizes.width}, {sizes.batch * sizes.length}"
        cells = [name, *(f"{seconds * 1e3:.1f} ms" for seconds in best)]
        print("|", " | ".join(cells), f"| {best[1:].min() / best[0]:.2f} |")


if __name__ == "__main__":
    main()
