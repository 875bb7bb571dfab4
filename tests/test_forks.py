"""A forked child works, whatever its parent's other threads were doing."""

import sys

import pytest
from processes import run_alone

pytestmark = [
    pytest.mark.above_kernels,
    pytest.mark.skipif(sys.platform != "linux", reason="the tests fork, and read /proc"),
]

IN_CHILD = """
        import signal

        def in_child(function):
            reader, writer = os.pipe()
            if not (child := os.fork()):
                signal.alarm(10)
                os.write(writer, repr(function()).encode())
                os._exit(0)
            os.close(writer)
            assert os.waitpid(child, 0)[1] == 0, "the child hung or failed"
            with open(reader) as answer:
                return eval(answer.read())
"""


@pytest.mark.parametrize(
    "work",
    [
        "pa.random.rand(400_000)",
        "rng.normal(size=400_000)",
        "pa.exp(x)",
        "with pa.profile(), pa.memory.workspace(): x + x",
    ],
)
def test_a_child_can_do_what_another_thread_was_doing(work):
    run_alone(f"""{IN_CHILD}
        pa.set_num_threads(2)
        rng, x, has_begun = pa.random.default_rng(0), pa.ones(1_000_000), threading.Event()

        def work():
            {work}

        def for_ever():
            while True:
                has_begun.set()
                work()

        def work_and_count_threads():
            work(), pa.exp(x)
            return len(os.listdir("/proc/self/task"))

        threading.Thread(target=for_ever, daemon=True).start()
        for _ in range(10):
            has_begun.clear(), has_begun.wait()
            assert in_child(work_and_count_threads) == 2
    """)


@pytest.mark.parametrize(
    "setup",
    [
        "draw = pa.random.rand",
        "pa.random.seed(1); pa.random.seed(); draw = pa.random.randn",
        "draw = pa.random.default_rng().random",
        "draw = pa.random.RandomState().randn",
        "draw = pa.random.Generator(pa.random.MT19937()).random",
        "rng = pa.random.default_rng(); draw = lambda n: rng.spawn(1)[0].random(n)",
    ],
)
def test_without_a_seed_each_process_has_numbers_of_its_own(setup):
    run_alone(f"""{IN_CHILD}
        {setup}
        draw(1)
        draws = [in_child(lambda: draw(2).tolist()) for _ in range(3)] + [draw(2).tolist()]
        assert len(np.unique(draws)) == 8, draws
    """)


def test_with_a_seed_a_child_goes_on_with_its_numbers():
    run_alone(f"""{IN_CHILD}
        pa.random.seed(5)
        restored = pa.random.RandomState()
        restored.set_state(pa.random.get_state())
        for draw, twin in [
            (pa.random.rand, np.random.RandomState(5)),
            (restored.rand, np.random.RandomState(5)),
            (pa.random.default_rng(5).random, np.random.default_rng(5)),
        ]:
            both = draw(2).tolist() + in_child(lambda: draw(2).tolist())
            assert both == twin.random(4).tolist()
    """)


def test_threads_that_share_a_generator_get_each_number_once():
    run_alone("""
        from concurrent.futures import ThreadPoolExecutor

        sizes, shared = [1, 50_000, 7, 100_000] * 10, pa.random.default_rng(2)
        with ThreadPoolExecutor(4) as pool:
            drawn = np.asarray(pa.concat(list(pool.map(shared.random, sizes))))
        assert (np.sort(drawn) == np.sort(np.random.default_rng(2).random(sum(sizes)))).all()
    """)
