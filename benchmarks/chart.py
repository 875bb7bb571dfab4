"""Draws each workload's speed, and each family's mean."""

import statistics

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

TITLES = {
    "small": "Small arrays",
    "elementwise": "Element-wise",
    "reduce": "Reductions",
    "move": "Moving data",
    "sort": "Sorting",
    "routines": "Statistics and sets",
    "matmul": "Matrix products",
    "linalg": "Factorisations",
    "fft": "Fourier transforms",
    "random": "Random numbers",
    "sparse": "Sparse arrays",
    "programs": "Whole programs",
    "fused": "Compiled with jit",
    "grad": "Gradients",
    "loops": "Compiled loops",
}
TICKS = [0.5, 1, 2, 4, 8, 16]


def draw(families: dict[str, dict[str, float]], path: str) -> None:
    figure = Figure(figsize=(7, 1.2 + 0.24 * len(families)), layout="constrained")
    axes = figure.subplots()
    for row, ratios in enumerate(list(family.values()) for family in families.values()):
        mean = statistics.geometric_mean(ratios)
        bars = axes.barh(row, mean - 1, left=1, height=0.7, color="#9ecae1")
        (dots,) = axes.plot(ratios, [row] * len(ratios), ".", color="#08306b", markersize=5)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}\N{MULTIPLICATION SIGN}" for tick in TICKS])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_yticks(range(len(families)), [TITLES[family] for family in families])
    axes.invert_yaxis()
    axes.set_xlabel("polyad's speed over that of the fastest peer")
    labels = ["geometric mean", "one workload"]
    figure.legend([bars, dots], labels, loc="outside upper right", ncols=2, frameon=False)
    axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "polyad"}):
        figure.savefig(path, metadata={"Date": None})
