"""Times whole ONNX models on polyad and on onnxruntime: `python benchmarks/models.py`.

Each measurement has a new process, and the libraries take turns. The best times are shown.
"""

import multiprocessing
import tempfile
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Feeds = dict[str, Any]
rng = np.random.default_rng(0)


def write_residual_network(path: Path) -> None:
    """ResNet-18's stem and one block of each of its four stages, with random weights."""
    import onnx.parser

    lines: list[str] = []
    weights: list[Any] = []

    def node(call: str) -> str:
        lines.append(f"v{len(lines)} = {call}")
        return f"v{len(lines) - 1}"

    def sliding(side: int, stride: int) -> str:
        return f"<kernel_shape={[side] * 2}, strides={[stride] * 2}, pads={[side // 2] * 4}>"

    def conv(x: str, channels: int, filters: int, side: int, stride: int) -> str:
        values = rng.normal(0, 1 / side / channels**0.5, (filters, channels, side, side))
        weights.append(onnx.numpy_helper.from_array(values.astype("f4"), f"w{len(weights)}"))
        return node(f"Conv {sliding(side, stride)} ({x}, {weights[-1].name})")

    x, channels = node(f"Relu ({conv('x', 3, 64, 7, 2)})"), 64
    x = node(f"MaxPool {sliding(3, 2)} ({x})")
    for filters, stride in (64, 1), (128, 2), (256, 2), (512, 2):
        long = conv(node(f"Relu ({conv(x, channels, filters, 3, stride)})"), filters, filters, 3, 1)
        both = node(f"Add ({long}, {conv(x, channels, filters, 1, stride)})")
        x, channels = node(f"Relu ({both})"), filters
    model = onnx.parser.parse_model(f"""<ir_version: 8, opset_import: ["": 17]>
        residual (float[n, 3, 224, 224] x) => (float[n, 512, 1, 1] y) {{
            {" ".join(lines)} y = GlobalAveragePool ({x})
        }}""")
    model.graph.initializer.extend(weights)
    onnx.save(model, path)


def on_polyad(path: Path, feeds: Feeds) -> Callable[[], Any]:
    import polyad

    graph = polyad.Graph.load(path)
    return lambda: next(iter(graph.run(feeds).values()))


def on_onnxruntime(path: Path, feeds: Feeds) -> Callable[[], Any]:
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    return lambda: session.run(None, feeds)[0]


def measure(prepare: Callable[[], Callable[[], Any]]) -> tuple[Any, float]:
    run = prepare()
    return np.asarray(run()), min(timeit.repeat(run, number=1, repeat=10))


def compare(title: str, path: Path, feeds: Feeds, tolerance: float = 1e-4) -> None:
    turns = [partial(library, path, feeds) for library in (on_polyad, on_onnxruntime) * 3]
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        results, times = zip(*pool.map(measure, turns), strict=True)
    assert np.linalg.norm(results[0] - results[1]) < tolerance * np.linalg.norm(results[1])
    ours, theirs = min(times[::2]), min(times[1::2])
    print(f"{title:36}{ours * 1e3:9.2f} ms{theirs * 1e3:9.2f} ms{theirs / ours:7.2f}x", flush=True)


def main() -> None:
    from huggingface_hub import hf_hub_download

    print(f"{'':36}{'polyad':>12}{'onnxruntime':>12}{'speed':>8}")
    # In 8 bits, a difference in the last place moves a value by a whole step.
    for title, name, tolerance in (
        ("MiniLM", "model", 1e-4),
        ("8-bit MiniLM", "model_quantized", 0.15),
    ):
        encoder = Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{name}.onnx"))
        for shape in (1, 32), (8, 128):
            ids = rng.integers(1000, 20000, shape)
            feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            compare(f"{title}, {shape[0]} x {shape[1]} tokens", encoder, feeds, tolerance)
    name = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    # The first and the last scale are those of its noise.
    feeds = {"input": rng.integers(3, 60, (1, 50)), "input_lengths": np.array([50])}
    feeds["scales"] = np.array([0, 1, 0], "f4")
    compare("Piper, 50 phonemes", Path(hf_hub_download("rhasspy/piper-voices", name)), feeds, 1e-2)
    with tempfile.TemporaryDirectory() as folder:
        write_residual_network(path := Path(folder, "residual.onnx"))
        compare("residual network, 2 images", path, {"x": rng.random((2, 3, 224, 224), "f4")})


if __name__ == "__main__":
    main()
