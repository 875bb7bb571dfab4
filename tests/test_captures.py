"""A compiled function gives what the function would give now, whatever has changed around it."""

import collections
import dataclasses
import functools
import gc
import subprocess
import sys
import types
import weakref

import numpy as np
import polyad as pa
import pytest

RATE = 1.0


def assert_follows(function, *changes):
    compiled, x = pa.jit(function), pa.arange(1.0, 4.0)
    before = compiled(x).tolist()
    for change in changes:
        change()
        assert compiled(x).tolist() == function(x).tolist() != before
        before = compiled(x).tolist()


USES = {
    "directly": lambda x, w: x * w,
    "computed on": lambda x, w: x * (w * 2 + 1),
    "an element": lambda x, w: x * w[1],
    "a view": lambda x, w: x * w[::-1],
    "a total": lambda x, w: x * w.sum(),
    "a number": lambda x, w: x * float(w[1]),
    "a list": lambda x, w: x * w.tolist()[1],
    "in a loop": lambda x, w: pa.scan(lambda c, _: (c + w, None), x, length=2)[0],
    "in a gradient": lambda x, w: pa.grad(lambda x: (x * w).sum())(x),
}


@pytest.mark.parametrize("use", USES.values(), ids=USES)
@pytest.mark.parametrize("make", [pa.ones, np.ones, lambda n: pa.asarray(np.ones(2 * n))[::2]])
def test_writes_to_a_captured_array_show(use, make):
    w = make(3)
    assert_follows(
        lambda x: use(x, w),
        lambda: w.__setitem__(1, 5),
        lambda: w[1:].__iadd__(1),
        lambda: np.asarray(w).fill(2),
        lambda: np.asarray(w).fill(3),
    )


def test_a_write_shows_through_a_compiled_function_inside_another():
    held = iter([pa.ones(3)] * 9)
    w = next(held)
    inner = pa.jit(lambda x: x * next(held))
    inner(pa.ones(3))
    assert_follows(lambda x: inner(x) + 1, lambda: w.fill(2), lambda: w.fill(3))


def test_new_values_of_variables_show(monkeypatch):
    shift, table, layers = 0, {"w": pa.ones(3)}, [pa.ones(3)]

    def helper(x):
        return x * RATE + shift

    def set_shift():
        nonlocal shift
        shift = pa.ones(3)

    assert_follows(
        lambda x: helper(x) * table["w"] + sum(layers),
        set_shift,
        lambda: monkeypatch.setitem(globals(), "RATE", 2.0),
        lambda: table.update(w=pa.full(3, 2.0)),
        lambda: layers.append(pa.ones(3)),
    )


def test_new_values_of_attributes_show():
    @dataclasses.dataclass(slots=True)
    class Layer:
        bias: float = 0.0

    class Model:
        scale = 1

        def __init__(self):
            self.weights, self.layer, self.config = pa.ones(3), Layer(), types.SimpleNamespace(n=1)

        @property
        def gain(self):
            return self.scale * self.config.n

        def __call__(self, x):
            return x * self.weights * self.gain + self.layer.bias

    model = Model()
    assert_follows(
        functools.partial(Model.__call__, model),
        lambda: setattr(model, "weights", pa.zeros(3) + 2),
        lambda: setattr(model.layer, "bias", 1.0),
        lambda: setattr(model.config, "n", 3),
        lambda: setattr(model, "scale", 2),
    )


def test_state_behind_inheritance_and_special_methods_shows():
    class Layer:
        weights = None

        def __call__(self, x):
            if self.weights is None:
                self.weights = pa.ones(3)
            return x * self.weights

    class Stack(Layer, list):
        def __call__(self, x):
            return self.activation(super().__call__(x)) + self @ x + getattr(self, "bias", 0)

        def __matmul__(self, x):
            return x * self.gain

    stack = Stack()
    stack.activation, stack.gain = pa.sin, 1
    assert_follows(
        stack,
        lambda: stack.weights.fill(2),
        lambda: setattr(stack, "activation", pa.cos),
        lambda: setattr(stack, "gain", 2),
        lambda: setattr(stack, "bias", 1),
    )


def test_values_that_other_libraries_hold_or_read_show():
    import scipy.sparse
    import torch

    w, base, tensor, queue = pa.ones(3), np.ones(1), torch.ones(3), collections.deque([1])
    spread, matrix = np.broadcast_to(base, 3), scipy.sparse.eye_array(3, format="csr")
    assert_follows(
        lambda x: x * np.asarray(w) * spread * pa.asarray(tensor) * queue[0] * matrix.sum(),
        lambda: w.fill(2),
        lambda: base.fill(2),
        lambda: tensor.fill_(2),
        lambda: queue.appendleft(2),
        lambda: matrix.data.fill(2),
    )


def test_a_dict_in_which_the_function_counts_its_calls_is_still_followed():
    state = collections.OrderedDict(k=1.0, other=0)
    state.move_to_end("k")

    def function(x):
        state["calls"] = state.get("calls", 0) + 1
        return x * state["k"]

    assert_follows(function, lambda: state.update(k=2.0))


def test_changes_to_sparse_arrays_and_graphs_show():
    s = pa.sparse.eye_array(3, format="csr")
    graph = pa.Graph.trace(lambda x, w: {"y": x * w}, {"x": pa.ones(3)}, {"w": pa.ones(3)})
    assert_follows(
        lambda x: graph.run({"x": s @ x})["y"],
        lambda: s.__setitem__((0, 2), 5),
        lambda: s.data.fill(2),
        lambda: s.__imul__(2),
        lambda: graph.assign({"w": pa.full(3, 3.0)}),
    )


def test_a_function_is_not_traced_again_when_nothing_that_it_reads_has_changed():
    calls, count, w, shared, other, rate = [], 0, pa.ones(3), np.ones((3, 1)), pa.ones(3), 0.5

    rows, options = [0], {"rate": 1, "step": 0}

    @pa.jit
    def function(x):
        nonlocal count
        count += 1
        calls.append((other.shape, len(rows), options["rate"]))
        return x * w * shared * rate

    for _ in range(3):
        function(pa.ones(3))
        other += 1
        rows[0] += 1
        options["step"] += 1
        shared[:] = 1
        rate = float("0.5")
        count += 10
    assert len(calls) == 1


@dataclasses.dataclass(frozen=True)
class Options:
    scale: object


@pytest.mark.parametrize("wrap", [lambda v: v, lambda v: (v,), Options, lambda v: frozenset([v])])
def test_static_values_that_are_equal_but_not_the_same_get_their_own_programs(wrap):
    seen = []
    function = pa.jit(lambda x, static: seen.append(static) or x, static_argnums=1)
    values = [0.0, -0.0, 0, False, 0j, np.float32(0), np.float32(-0.0), pa.zeros(1)[0]]
    for value in values * 2:
        function(1, wrap(value))
    assert repr(seen) == repr([wrap(value) for value in values])


def test_keys_and_classes_of_dicts_are_told_apart():
    @dataclasses.dataclass(frozen=True, repr=False)
    class Key:
        factor: int

        def __repr__(self):
            return "Key"

    calls = []
    function = pa.jit(lambda d: calls.append(1) or {key: key.factor * x for key, x in d.items()})
    assert [function({Key(k): 1})[Key(k)] for k in (1, 2, 1, 2)] == [1, 2, 1, 2]
    assert len(calls) == 2
    identity = pa.jit(lambda d: d)
    for kind in dict, collections.OrderedDict:
        assert type(identity(kind(a=1))) is kind


class Doubler:
    def __init__(self):
        self.op = pa.custom_vjp(self.double)
        self.op.defvjp(lambda x: (self.double(x), None), lambda _, g: (self.double(g) + 1,))
        self.call = pa.jit(self.op)

    def double(self, x):
        return 2 * x


def test_a_cycle_through_compiled_custom_rules_is_collected():
    model = Doubler()
    assert (model.call(1.0), pa.grad(model.call)(1.0)) == (2, 3)
    model.pullback = pa.vjp(model.call, 1.0)[1]
    model.graph = pa.Graph.trace(lambda x: {"y": model.call(x)}, {"x": pa.ones(1)})  # noqa: F821
    alive = weakref.ref(model)
    del model
    gc.collect()
    assert alive() is None


def test_custom_rules_last_as_long_as_anything_can_use_them():
    def once(x):
        y = Doubler().call(x)
        gc.collect()
        return y

    pullback, outer = pa.vjp(once, 1.0)[1], pa.jit(once)
    graph = pa.Graph.trace(lambda x: {"y": once(x)}, {"x": pa.ones(())})
    outer(1.0)
    gc.collect()
    assert pullback(1.0)[0] == pa.grad(once)(1.0) == pa.grad(outer)(1.0) == 3
    assert pa.grad(lambda x: graph.run({"x": x})["y"])(pa.ones(())) == 3


def test_exit_while_daemon_threads_are_in_traced_functions():
    code = """if True:
        import sys, threading, time, polyad as pa
        def f(x):
            time.sleep(0.001)
            return x + 1
        custom = pa.custom_vjp(f)
        custom.defvjp(lambda x: (f(x), None), lambda _, g: (f(g),))
        jobs = [
            lambda: pa.grad(custom)(1.0), lambda: pa.vmap(f)(pa.ones(2)), lambda: pa.jit(f)(1),
            lambda: pa.while_loop(lambda x: x < 9, f, 0), lambda: pa.cond(True, f, f, 1),
            lambda: pa.Graph.trace(lambda x: {"y": f(x)}, {"x": pa.ones(1)}),
        ]
        def repeat(job):
            while True:
                job()
        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)
        sys.slow_exit = SlowExit()
        for job in jobs:
            threading.Thread(target=repeat, args=(job,), daemon=True).start()
        time.sleep(0.1)
    """
    subprocess.run([sys.executable, "-c", code], check=True, timeout=60)
