"""Trains a small transformer to predict the next byte of a text, and goes on from a saved state.

python examples/train_transformer.py [TEXT] [--steps 300] [--state FILE.npz] [--dropout 0.1]

Without a text it reads polyad's manual.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polyad as pa
from polyad import optim

BYTES, REPORT_EVERY = 256, 20
Params = dict[str, Any]


@dataclass(frozen=True)
class Sizes:
    layers: int = 2
    width: int = 128
    heads: int = 4
    length: int = 64
    batch: int = 16


def initial(sizes: Sizes, rng: pa.random.Generator) -> Params:
    def weights(*shape: int) -> Any:
        return 0.02 * rng.standard_normal(shape, "float32")

    def dense(inputs: int, outputs: int) -> Params:
        return {"weights": weights(inputs, outputs), "bias": pa.zeros(outputs, "float32")}

    def norm() -> Params:
        return {"weights": pa.ones(width, "float32"), "bias": pa.zeros(width, "float32")}

    def block() -> Params:
        attention = {"norm1": norm(), "qkv": dense(width, 3 * width), "mix": dense(width, width)}
        network = {"norm2": norm(), "up": dense(width, 4 * width), "down": dense(4 * width, width)}
        return attention | network

    width = sizes.width
    return {
        "tokens": weights(BYTES, width),
        "places": weights(sizes.length, width),
        "blocks": [block() for _ in range(sizes.layers)],
        "norm": norm(),
        "head": dense(width, BYTES),
    }


def dense(layer: Params, x: Any) -> Any:
    return x @ layer["weights"] + layer["bias"]


def normalized(layer: Params, x: Any) -> Any:
    x = x - x.mean(-1, keepdims=True)
    return x / pa.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * layer["weights"] + layer["bias"]


def attended(block: Params, x: Any, heads: int) -> Any:
    batch, length, width = x.shape
    parts = dense(block["qkv"], x).reshape(batch, length, 3, heads, width // heads)
    queries, keys, values = pa.unstack(parts.transpose(2, 0, 3, 1, 4))
    scores = queries @ keys.mT * (width // heads) ** -0.5
    shares = pa.nn.softmax(pa.where(pa.tri(length, dtype=bool), scores, -pa.inf))
    return dense(block["mix"], (shares @ values).swapaxes(1, 2).reshape(x.shape))


def loss(params: Params, windows: Any, heads: int, drop: Callable[[Any], Any]) -> Any:
    """The mean cross-entropy of each byte of the `windows`, given those before it."""
    x = drop(params["tokens"][windows[:, :-1]] + params["places"])
    for block in params["blocks"]:
        x = x + drop(attended(block, normalized(block["norm1"], x), heads))
        hidden = pa.nn.gelu(dense(block["up"], normalized(block["norm2"], x)))
        x = x + drop(dense(block["down"], hidden))
    logs = pa.nn.log_softmax(dense(params["head"], normalized(params["norm"], x)))
    return -pa.take_along_axis(logs, windows[:, 1:, None], -1).mean()


OPTIMIZER = optim.chain(
    optim.clip_by_global_norm(1.0),
    optim.adamw(optim.linear_schedule(3e-4, 3e-3, 20), weight_decay=0.01),
)


def stepper(text: Any, sizes: Sizes, dropout: float) -> Callable[..., Any]:
    """The compiled step. It draws its batch and dropout, and gives the next run and the loss."""

    @pa.jit
    def step(run: Params) -> tuple[Params, Any]:
        rng, params = run["rng"], run["params"]

        def drop(x: Any) -> Any:
            return x * (rng.random(x.shape, "float32") >= dropout) / (1 - dropout) if dropout else x

        starts = rng.integers(len(text) - sizes.length, size=(sizes.batch, 1))
        windows = text[starts + pa.arange(sizes.length + 1)]
        value, slopes = pa.value_and_grad(loss)(params, windows, sizes.heads, drop)
        updates, state = OPTIMIZER.update(slopes, run["state"], params)
        return {"params": optim.apply_updates(params, updates), "state": state, "rng": rng}, value

    return step


def started(sizes: Sizes) -> Params:
    """All that a run needs to go on."""
    rng = pa.random.default_rng(0)
    params = initial(sizes, rng)
    return {"params": params, "state": OPTIMIZER.init(params), "rng": rng}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", type=Path)
    parser.add_argument("--steps", type=int, default=300, help="in all, with those already saved")
    parser.add_argument("--state", type=Path, help="is saved as it goes, and resumed if it exists")
    parser.add_argument("--dropout", type=float, default=0.1)
    options, sizes = parser.parse_args(), Sizes()
    paths = [options.text] if options.text else sorted(Path(__file__).parents[1].glob("docs/*.md"))
    try:
        text = pa.frombuffer(b"".join(path.read_bytes() for path in paths), "uint8")
        if len(text) <= sizes.length or not 0 <= options.dropout < 1:
            raise ValueError(
                f"need more than {sizes.length} bytes, and a dropout from 0 to below 1"
            )
        run = started(sizes)
        if options.state and options.state.exists():
            run = pa.tree.load(options.state, run)
            print(f"resuming after step {run['state'].count}")
        step, start = stepper(text, sizes, options.dropout), time.perf_counter()
        for count in range(run["state"].count + 1, options.steps + 1):
            run, value = step(run)
            if count % REPORT_EVERY == 0 or count == options.steps:
                seconds = time.perf_counter() - start
                print(
                    f"step {count}/{options.steps}  loss {value:.4f}  {seconds:.1f} s", flush=True
                )
                if options.state:
                    pa.tree.save(options.state, run)
    except (OSError, ValueError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
