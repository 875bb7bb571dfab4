"""Counting, bounding and releasing memory; threads and profiles."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polyad as pa
import pytest
from polyad import memory

pytestmark = pytest.mark.above_kernels

MIB = 1 << 20


def live_bytes():
    gc.collect()
    return memory.stats().live_bytes


def test_a_long_loop_ends_with_the_bytes_that_it_began_with():
    small, large = pa.ones(16), pa.ones(2 * MIB, "float32")
    before, blocks = live_bytes(), sys.getallocatedblocks()
    for _ in range(250_000):
        pa.sum((small + small)[::2] * 2.0)
    for size in np.random.default_rng(0).integers(MIB // 4, 2 * MIB, 1000).tolist():
        large[:size] + 1
    assert live_bytes() == before
    assert memory.stats().cached_bytes <= 1024 * MIB
    assert sys.getallocatedblocks() - blocks < 1000
    memory.trim()
    assert memory.stats().cached_bytes == 0


def test_release_frees_at_once_and_leaves_views_valid():
    before = live_bytes()
    x = pa.ones(MIB)
    view = x[:3]
    x.release()
    with pytest.raises(ValueError, match="released"):
        x + 1
    assert view.tolist() == [1, 1, 1]
    assert live_bytes() >= before + 8 * MIB
    view.release()
    assert live_bytes() == before


def test_past_the_limit_an_operation_fails_and_the_process_goes_on():
    x = pa.ones(MIB)
    memory.set_limit(live_bytes() + 4 * MIB)
    try:
        for call in [
            pa.exp,
            pa.sort,
            pa.argsort,
            pa.cumsum,
            lambda x: pa.concat([x]),
            lambda x: x[x > 0],
        ]:
            with pytest.raises(MemoryError, match=str(8 * MIB)):
                call(x)
        assert pa.sum(x[:1000] + 1) == 2000
    finally:
        memory.set_limit(None)
    assert memory.get_limit() is None
    assert pa.sum(x + 1) == 2 * MIB


def normal(*shape):
    return pa.asarray(np.random.default_rng(0).standard_normal(shape))


# Each row makes an operand and a function that needs at least 128 KiB of scratch memory for it.
NEEDS_SCRATCH = {
    "matmul": (lambda: normal(400, 400), lambda x: x @ x),
    "det": (lambda: normal(300, 300) / 10, pa.linalg.det),
    "cholesky": (lambda: pa.eye(800), pa.linalg.cholesky),
    "eigvalsh": (lambda: normal(300, 300), pa.linalg.eigvalsh),
    "fft": (lambda: normal(2048, 64) + 0j, lambda x: pa.fft.fft(x, axis=0)),
    "irfft": (lambda: normal(2**17 + 1) + 0j, pa.fft.irfft),
    "sort": (lambda: normal(100_000) + 0j, pa.sort),
    "stable sort": (lambda: normal(100_000) * 0, lambda x: pa.sort(x, stable=True)),
    "choice": (lambda: 10**6, lambda n: pa.random.default_rng(0).choice(n, n // 4, replace=False)),
}


@pytest.mark.parametrize("name", NEEDS_SCRATCH)
def test_scratch_memory_is_counted_while_it_is_in_use(name):
    make, call = NEEDS_SCRATCH[name]
    x = make()
    before = live_bytes()
    with memory.workspace() as space:
        nbytes = call(x).nbytes
        assert memory.stats().cached_bytes >= space.peak_bytes - nbytes >= 128 << 10
    assert live_bytes() == before
    assert memory.stats().cached_bytes == 0


@pytest.mark.parametrize("name", NEEDS_SCRATCH)
def test_the_limit_refuses_scratch_memory(name):
    make, call = NEEDS_SCRATCH[name]
    x = make()
    want = call(x)
    before = live_bytes()
    # There is room for the result, so only the scratch can be refused.
    memory.set_limit(before + want.nbytes + 1000)
    try:
        with pytest.raises(MemoryError, match=f"^{name.split()[-1]}: .* would pass the limit"):
            call(x)
    finally:
        memory.set_limit(None)
    assert live_bytes() == before
    assert pa.all(call(x) == want)


def test_a_workspace_reports_its_peak_and_gives_its_blocks_back():
    memory.trim()
    with memory.workspace() as space:
        kept = pa.ones(MIB)
        for _ in range(3):
            kept + 1
    assert 16 * MIB <= space.peak_bytes < 17 * MIB
    assert memory.stats().cached_bytes == 0
    assert pa.sum(kept) == MIB


def test_profile_counts_the_calls_inside_it():
    x = pa.ones(1000)
    with pa.profile() as profile:
        pa.exp(x + x + x)
    x + x
    assert {name: row.calls for name, row in profile.operations.items()} == {"add": 2, "exp": 1}
    assert profile.operations["exp"].seconds > 0
    assert "exp" in str(profile)


def test_python_threads_can_compute_at_once():
    x = pa.arange(300_000)
    with ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda k: int(pa.sum(pa.sort(x[::-1] * k))), range(40)))
    assert totals == [k * 299_999 * 150_000 for k in range(40)]


def test_the_environment_sets_threads_and_caps_the_vector_level():
    script = "import polyad; c = polyad.show_config('dicts'); print(c['threads'], c['simd'])"
    environment = {**os.environ, "POLYAD_NUM_THREADS": "3", "POLYAD_SIMD": "scalar"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"3 scalar\n"
    with pytest.raises(ValueError, match="set_num_threads"):
        pa.set_num_threads(0)
