"""Finds where a plate is heated, from a few thermometers, by gradient descent through a solve.

The temperature `u` of a square plate with cold edges solves Poisson's equation, `laplacian @ u =
source`. The gradient of the misfit by the source costs one more solve with the same factors.

    python examples/recover_source.py [--side 48] [--sensors 300] [--steps 400]
"""

import argparse
from typing import Any

import polyad as pa
from polyad import optim, sparse

HEATERS = [(0.3, 0.25), (0.65, 0.7)]


def heat(side: int) -> pa.Array:
    """The true source: a bump at each heater."""
    y, x = pa.meshgrid(*[pa.arange(1, side + 1) / (side + 1)] * 2, indexing="ij")
    bumps = [pa.exp(-((y - row) ** 2 + (x - column) ** 2) / 0.02) for row, column in HEATERS]
    return pa.stack(bumps).sum(0).ravel()


def recover(side: int, sensors: int, steps: int) -> tuple[pa.Array, float]:
    """The estimate of the source, and its relative error."""
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    laplacian = sparse.kronsum(line, line) * (side + 1) ** 2
    solve, truth = sparse.linalg.factorized(laplacian), heat(side)
    rng = pa.random.default_rng(0)
    places = rng.choice(side * side, sensors, replace=False)
    measured = solve(truth)[places] * (1 + 0.001 * rng.standard_normal(sensors))

    # Many sources fit the readings. Blurring the unknowns keeps the search to the smooth ones.
    blur = sparse.linalg.factorized(sparse.eye_array(side * side) + laplacian / 300)

    def loss(unknowns: pa.Array) -> Any:
        return pa.mean((solve(blur(unknowns))[places] - measured) ** 2) / pa.mean(measured**2)

    optimizer = optim.sgd(0.015 * side * side, momentum=0.98, nesterov=True)
    unknowns = pa.zeros(side * side)
    state = optimizer.init(unknowns)
    for step in range(steps):
        value, slope = pa.value_and_grad(loss)(unknowns)
        updates, state = optimizer.update(slope, state)
        unknowns = optim.apply_updates(unknowns, updates)
        if step % 50 == 0:
            print(f"step {step:4}  loss {value:.2e}")
    source = blur(unknowns)
    return source.reshape(side, side), float(pa.linalg.norm(source - truth) / pa.linalg.norm(truth))


def main() -> None:
    parser = argparse.ArgumentParser(description="Recovers a heat source from thermometers.")
    for name, default in [("--side", 48), ("--sensors", 300), ("--steps", 400)]:
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    if not 0 < options.sensors <= max(options.side, 0) ** 2 or options.steps < 1:
        parser.error("give 1 or more steps, and from 1 sensor up to one for each cell")
    source, error = recover(options.side, options.sensors, options.steps)
    for row in (source[::2] * 9).round().clip(0, 9).astype(int).tolist():
        print("".join(" .:-=+*#%@"[level] for level in row))
    print(f"relative error of the source: {error:.3f}")


if __name__ == "__main__":
    main()
