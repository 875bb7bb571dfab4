"""The examples that take gradients agree with PyTorch and with SciPy."""

import re

import numpy as np
import pytest
import torch
from rust_examples import EXAMPLES, run
from scipy.integrate import solve_ivp

pytestmark = pytest.mark.above_kernels


def numbers(name, *arguments):
    """The numbers in each line of an example's output."""
    result = run(name, *arguments)
    assert result.returncode == 0, result.stderr
    return [list(map(float, re.findall(r"-?[\d.]+", line))) for line in result.stdout.splitlines()]


def test_the_network_learns_as_in_pytorch():
    images = torch.tensor(
        np.loadtxt(EXAMPLES / "digits/digits.csv", np.float32, delimiter=",") / 16
    )
    labels = torch.tensor(np.loadtxt(EXAMPLES / "digits/labels.csv", np.int64))
    random = np.random.default_rng(0)
    layers = [torch.nn.Linear(64, 64), torch.nn.Tanh(), torch.nn.Linear(64, 10)]
    for layer in layers[::2]:
        weights = random.standard_normal((64, layer.out_features), np.float32) / 8
        layer.load_state_dict({"weight": torch.tensor(weights.T), "bias": 0 * layer.bias})
    network = torch.nn.Sequential(*layers)
    descent = torch.optim.SGD(network.parameters(), 0.3)

    def step(rows):
        descent.zero_grad()
        loss = torch.nn.functional.cross_entropy(network(images[rows]), labels[rows])
        loss.backward()
        descent.step()
        return loss.item()

    losses = [np.mean([*map(step, random.permutation(1500).reshape(50, 30))]) for _ in range(5)]
    accuracy = (network(images[1500:]).argmax(1) == labels[1500:]).double().mean().item()

    *epochs, [got], _ = numbers("network", "--epochs", 5)
    np.testing.assert_allclose([loss for _, loss in epochs], losses, atol=1e-4)
    assert got == pytest.approx(accuracy, abs=0.004) and got > 0.85


def angles(damping):
    def rates(_, state):
        return state[1], -np.sin(state[0]) - damping * state[1]

    times = np.arange(0.5, 5.5, 0.5)
    return solve_ivp(rates, (0, 5), [2, 0], "DOP853", times, rtol=1e-13, atol=1e-13).y[0]


@pytest.mark.parametrize("truth", [0.0, 0.3, 1.0])
def test_the_pendulums_damping_is_found(truth):
    _, (start, slope, curvature), *_, (found, _, _) = numbers("pendulum", truth)
    below, at, above = (np.sum((angles(start + h) - angles(truth)) ** 2) for h in (-1e-4, 0, 1e-4))
    assert slope == pytest.approx((above - below) / 2e-4, rel=1e-5)
    assert curvature == pytest.approx((above - 2 * at + below) / 1e-8, rel=1e-4)
    assert found == pytest.approx(truth, abs=1e-6)
