"""Every way of running a whole program gives NumPy's results, or says why it cannot run."""

import dataclasses

import pytest
from random_programs import generate
from ways_of_running import WAYS, failure

pytestmark = pytest.mark.above_kernels
SEEDS = range(150)


@pytest.mark.parametrize("way", WAYS)
def test_a_way_of_running_agrees_with_numpy(way):
    refusals = []
    for seed in SEEDS:
        report = failure(way, seed, refusals)
        assert report is None, f"seed {seed}:\n{report}"
    assert len(refusals) <= (0 if way == "eager" else len(SEEDS) // 4)


def test_shrinking_keeps_only_the_lines_that_a_failure_needs():
    lines = ("v0 = a * 1", "v1 = b + 1", "v2 = v0 + 2", "v3 = v1 * 2")
    program = dataclasses.replace(generate(0, is_smooth=True), lines=lines)
    assert program.shrunk(lambda p: "+ 2" in p.text).lines == ("v0 = a * 1", "v2 = v0 + 2")
