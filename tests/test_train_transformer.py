"""The transformer example learns as PyTorch does, and resumes where it stopped."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import polyad as pa
import pytest
from rust_examples import run

pytestmark = pytest.mark.above_kernels

ROOT = Path(__file__).parents[1]


def test_the_loss_follows_pytorchs(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    import training

    monkeypatch.setattr(training, "TEXT", np.fromfile(ROOT / "LICENSE-APACHE", np.uint8))
    steps = [way(training.MODELS[0], 0.0) for way in (training.on_polyad, training.on_torch)]
    ours, theirs = np.transpose([[step() for step in steps] for _ in range(30)])
    np.testing.assert_allclose(ours, theirs, rtol=1e-4)
    assert ours[-1] < 0.7 * ours[0]


def train(*arguments):
    command = [sys.executable, ROOT / "examples/train_transformer.py", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_resumed_run_is_the_same_run(tmp_path):
    whole, parts = tmp_path / "whole.npz", tmp_path / "parts.npz"
    assert "step 5/5  loss" in train("--steps", 5, "--state", whole).stdout
    train("--steps", 2, "--state", parts)
    assert "resuming after step 2" in train("--steps", 5, "--state", parts).stdout
    assert all(pa.tree.leaves(pa.tree.map(pa.array_equal, *map(pa.tree.load, (whole, parts)))))
    assert "No such file" in train(tmp_path / "absent.txt").stderr


def test_the_rust_example_goes_on_from_pythons_state_and_back(tmp_path):
    text, whole, parts = ROOT / "LICENSE-APACHE", tmp_path / "whole.npz", tmp_path / "parts.npz"
    train(text, "--steps", 4, "--state", whole)
    assert run("transformer", text, "--steps", 1, "--state", parts).returncode == 0
    assert "resuming after step 1" in train(text, "--steps", 2, "--state", parts).stdout
    assert (
        "resuming after step 2" in run("transformer", text, "--steps", 4, "--state", parts).stdout
    )
    got, want = map(pa.tree.load, (parts, whole))
    assert pa.array_equal(got["rng"], want["rng"])
    np.testing.assert_allclose(got["params"]["tokens"], want["params"]["tokens"], atol=1e-4)
