"""At the end of the stack, of memory or of the axes there is an exception, never a crash."""

import contextlib
import sys

import polyad as pa
import pytest
from processes import run_alone

pytestmark = pytest.mark.above_kernels


@pytest.mark.parametrize(
    ("start", "link"),
    [
        ("pa.ones(2)", "pa.asarray(np.asarray(x)[::-1]).T"),
        ("pa.ones(2)", "pa.from_dlpack(x)"),
        ("pa.ones(2)", "pa.from_dlpack(x.__dlpack__(max_version=(1, 0)))"),
        ("pa.ones(2)", "pa.frombuffer(memoryview(x))"),
        ("pa.ones(0)", "pa.asarray(np.from_dlpack(x))"),
    ],
)
def test_a_long_chain_of_borrowers_is_dropped_on_a_small_stack(start, link):
    run_alone(f"""
        def chain():
            x = {start}
            for _ in range(20_000):
                x = {link}

        threading.stack_size(1 << 18)
        thread = threading.Thread(target=chain)
        thread.start(), thread.join()
        assert pa.memory.stats().live_bytes == 0
    """)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
@pytest.mark.parametrize(
    "call",
    [
        "pa.TensorArray('float64').scatter(pa.arange(x.size), x)",
        "pa.TensorArray('float64').split(x, ones)",
        "pa.scan(lambda state, item: (state, item), 0.0, x)",
        "pa.grad(lambda x: pa.scan(lambda a, b: (a * b, None), 1.0, x)[0])(x)",
        "pa.split(x, ones)",
        "pa.stack(x[:, None])",
        "pa.asarray(rows)",
        "pa.sparse.vstack(rows)",
        "x[:, None].tolist()",
        "pa.random.default_rng(0).spawn(x.size)",
    ],
)
def test_bookkeeping_that_the_system_has_no_room_for_is_a_memory_error(call):
    printed = run_alone(f"""
        import resource

        pa.set_num_threads(1)
        x = pa.ones(1_000_000)
        ones, rows = [1] * x.size, [x[:1]] * x.size
        with open("/proc/self/statm") as file:
            size = int(file.read().split()[0]) * resource.getpagesize() + 40_000_000
        resource.setrlimit(resource.RLIMIT_AS, (size, size))
        try:
            {call}
        except MemoryError:
            print("refused")
        assert x[:10].sum() == 10
    """)
    assert printed == "refused\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda x, s: pa.linalg.matrix_rank(x),
        lambda x, s: pa.linalg.lstsq(x, x),
        lambda x, s: pa.jit(lambda x: pa.scan(lambda a, b: (a + b, a), x[0], x))(x),
        lambda x, s: pa.sparse.hstack([s, s]).reshape(2, -1),
    ],
)
def test_the_limit_may_be_reached_at_any_step(call):
    x, s = pa.eye(3), pa.sparse.eye_array(2)
    for room in range(0, 500, 8):
        pa.memory.set_limit(pa.memory.stats().live_bytes + room)
        try:
            with contextlib.suppress(MemoryError):
                call(x, s)
        finally:
            pa.memory.set_limit(None)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x[(None,) * 64],
        lambda x: pa.broadcast_to(x, (1,) * 64),
        lambda x: x + pa.ones((1,) * 64),
        lambda x: pa.broadcast_to(x > 0, (2**62,)),
    ],
)
def test_the_lanes_of_vmap_count_towards_the_limits_of_a_shape(function):
    function(pa.ones(()))
    for mapped in pa.vmap(function), pa.jit(pa.vmap(function)), pa.vmap(pa.jit(function)):
        with pytest.raises(ValueError, match=r"limit of 64|too many elements"):
            mapped(pa.ones(2))
