"""The example finds the heaters."""

import runpy
from pathlib import Path

import pytest

pytestmark = pytest.mark.above_kernels


def test_the_source_is_recovered():
    example = runpy.run_path(str(Path(__file__).parents[1] / "examples/recover_source.py"))
    _, error = example["recover"](24, 150, 300)
    assert error < 0.15
