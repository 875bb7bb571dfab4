"""Moving, mixing, memory, profiles and exchange."""

import copy
import os
import pickle
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polyad as pa
import pytest
from differential import GPU, results


def test_names():
    assert pa.devices()[:2] == ["cpu", GPU] == list(pa.__array_namespace_info__().devices()[:2])
    assert {pa.zeros(1, device=name).device for name in ("cuda", "cuda:0", "gpu:0")} == {GPU}
    with pytest.raises(RuntimeError, match="zeros: cuda:99: there is no such GPU"):
        pa.zeros(1, device="cuda:99")


def test_moving_copies_only_between_devices():
    x = pa.arange(6.0, device=GPU)
    assert pa.may_share_memory(x, x.to_device(GPU)) and x.block_until_ready() is x
    near = x[::-2].to_device("cpu")
    near[0] = -1
    assert near.tolist() == [-1, 3, 1] and x.tolist() == [0, 1, 2, 3, 4, 5]
    assert repr(x[:2]) == "array([0., 1.], device='cuda:0')"
    for twin in copy.deepcopy(x), pickle.loads(pickle.dumps(x)):
        assert results(twin, GPU)[0].tolist() == x.tolist()


def test_printing_fetches_only_what_it_shows(driver_calls):
    x = pa.zeros((2000, 2000), device=GPU)
    driver_calls()
    assert str(x) == str(np.zeros((2000, 2000)))
    assert sum(int(call.split()[1]) for call in driver_calls() if "download" in call) == 36 * 8


@pytest.mark.parametrize("mix", [
    "far + near", "near * far", "far @ near", "pa.concat([far, near])",
    "far.__setitem__(..., near)", "near.__iadd__(far)", "near[far.astype(int)]",
    "pa.where(far > 0, near, 0)", "pa.isin(far, near)", "pa.linalg.solve(pa.diag(far), near)",
    "pa.sparse.eye_array(3) @ far", "pa.sparse.eye_array(3).to_device(GPU) @ near",
    "far + [1, 2, 3]", "near + far[0]",
])  # fmt: skip
def test_mixing_is_an_error_that_names_both(mix):
    with pytest.raises(
        ValueError, match=r"on cuda:0 and another on cpu|on cpu and another on cuda:0"
    ):
        eval(mix, globals(), {"far": pa.ones(3, device=GPU), "near": pa.ones(3)})


@pytest.mark.usefixtures("driver_calls")
def test_two_gpus():
    a = pa.arange(3.0, device=GPU)
    b = a.to_device("cuda:1")
    assert results(b + b, "cuda:1")[0].tolist() == [0, 2, 4]
    with pytest.raises(ValueError, match="add: one array is on cuda:0 and another on cuda:1"):
        a + b


def test_single_values_cross_freely():
    far, near = pa.arange(3.0, device=GPU), pa.zeros(2)
    near[0] = (far * pa.asarray(2.0)).sum()
    assert near.tolist() == [6, 0] and (near[0] * far).device == GPU


@pytest.mark.parametrize("lend", [np.asarray, memoryview, np.array])
def test_the_cpu_is_not_lent_a_gpus_memory(lend):
    with pytest.raises((ValueError, BufferError), match="on cuda:0; copy it to the CPU"):
        lend(pa.ones(3, device=GPU))


def test_memory_is_counted_pooled_and_given_back():
    pa.memory.trim()
    before, size = pa.memory.stats(), 64 << 20
    x = pa.empty(size, "uint8", device=GPU)
    held = pa.memory.stats()
    assert (held.live_bytes - before.live_bytes, held.gpu_bytes - before.gpu_bytes) == (size, size)
    x.release()
    assert (
        pa.memory.stats().gpu_bytes == before.gpu_bytes and pa.memory.stats().cached_bytes >= size
    )
    pa.memory.trim()
    assert pa.memory.stats().cached_bytes < size


def test_running_out_of_memory_is_survived():
    x, before = pa.arange(3.0, device=GPU), pa.memory.stats().live_bytes
    with pytest.raises(
        MemoryError, match=r"add: .* 24000000000000 bytes on cuda:0: the GPU is out of memory"
    ):
        pa.broadcast_to(x, (10**12, 3)) + 1
    pa.memory.set_limit(before + 1000)
    try:
        with pytest.raises(MemoryError, match="limit"):
            pa.zeros(1000, device=GPU)
    finally:
        pa.memory.set_limit(None)
    assert pa.memory.stats().live_bytes == before and (x + 1).tolist() == [1, 2, 3]


def test_a_profile_marks_what_went_through_the_host():
    x = pa.eye(3, device=GPU)
    with pa.profile() as profile:
        pa.linalg.inv(x + 1), pa.fft.fft(x), pa.linalg.inv(pa.eye(3))
    timings = {name: t for name, t in profile.operations.items() if name != "assign"}
    assert {name: (t.calls, t.via_host) for name, t in timings.items()} == {
        "add": (1, 0), "inv": (2, 1), "fft": (1, 1)
    }  # fmt: skip
    assert str(profile).count("1 via host") == 2


def test_threads():
    def total(count):
        x = pa.arange(float(count), device=GPU)
        return float((x[None] @ (x[:, None] * pa.ones(2, device=GPU))).sum())

    with ThreadPoolExecutor(4) as pool:
        counts = range(30_000, 30_008)
        assert list(pool.map(total, counts)) == [(n - 1) * n * (2 * n - 1) / 3 for n in counts]


@pytest.mark.skipif(not shutil.which("cargo"), reason="a machine with a card may have no Rust")
def test_the_rust_api(libraries):
    command = "cargo test --workspace --all-features --test devices".split()
    settings = os.environ | {"LD_LIBRARY_PATH": str(libraries)}
    subprocess.run(command, cwd=Path(__file__).parent, env=settings, check=True)


def test_dlpack_shares_the_memory():
    x = pa.arange(6.0, device=GPU).reshape(2, 3).T
    assert x.__dlpack_device__() == (2, 0)
    shared = pa.from_dlpack(x)
    shared[0, 1] = -1
    assert shared.strides == x.strides and results(x, GPU)[0][0].tolist() == [0, -1]
    assert np.from_dlpack(x, device="cpu").tolist() == x.tolist()
    with pytest.raises(BufferError, match="needs a copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(ValueError, match="0 names no stream"):
        x.__dlpack__(stream=0)


@pytest.mark.parametrize("stream", [None, -1, 1, 2, 4096])
def test_a_consumers_stream_waits_and_is_waited_for(stream, driver_calls):
    x = pa.ones(3, device=GPU)
    driver_calls()
    capsule = x.__dlpack__(stream=stream)
    x.release()
    assert driver_calls() == ([f"{stream} waits for 1"] if stream in (2, 4096) else [])
    del capsule
    assert driver_calls() == ["host waits for all", "free"]


@pytest.mark.parametrize("knows_versions", [True, False])
def test_a_producer_is_told_our_stream_and_gets_its_memory_back_after_our_work(
    knows_versions, driver_calls
):
    class Producer:
        def __dlpack_device__(self):
            return 2, 0

        def __dlpack__(self, *, stream, **options):
            if options and not knows_versions:
                raise TypeError
            self.stream = stream
            return pa.ones(3, device=GPU).__dlpack__(**options)

    producer = Producer()
    x = pa.from_dlpack(producer)
    driver_calls()
    x.release()
    # The second wait is the producer's, which is polyad too.
    assert driver_calls() == ["host waits for 1", "host waits for all", "free"]
    assert producer.stream == 1


@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_exchange_with_a_library_on_a_stream_of_its_own(name, request):
    if not request.config.getoption("card"):
        pytest.skip("it needs a card")
    library, size = pytest.importorskip(name), 1 << 26
    stream = library.cuda.Stream(**({"non_blocking": True} if name == "cupy" else {}))
    # Enough work that a consumer which did not wait would read too early.
    ours = pa.zeros(size, "float32", device=GPU)
    for _ in range(200):
        ours += 1
    with stream if name == "cupy" else library.cuda.stream(stream):
        theirs = library.from_dlpack(ours)
        for _ in range(200):
            theirs += 1
        back = pa.from_dlpack(theirs)
    assert pa.may_share_memory(back, ours) and bool((back == 400).all())
