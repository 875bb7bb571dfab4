"""The optimisers and schedules, against PyTorch's."""

import pickle

import numpy as np
import polyad as pa
import pytest
import torch
from polyad import optim
from torch.optim import SGD, Adam, AdamW, lr_scheduler

pytestmark = pytest.mark.above_kernels

RNG = np.random.default_rng(0)
START = {"w": RNG.normal(size=(3, 2)), "b": [RNG.normal(size=2)]}
DATA = RNG.normal(size=(5, 3))


def loss(params, xp=pa):
    x = xp.asarray(DATA, dtype=params["w"].dtype)
    return (xp.sin(x @ params["w"] + params["b"][0]) ** 2).sum()


def undecayed_bias(both):
    return AdamW(
        [{"params": both[:1]}, {"params": both[1:], "weight_decay": 0}], 0.1, weight_decay=0.3
    )


CASES = [
    (optim.sgd(0.05), lambda both: SGD(both, 0.05)),
    (optim.sgd(0.05, 0.9), lambda both: SGD(both, 0.05, 0.9)),
    (optim.sgd(0.05, 0.9, nesterov=True), lambda both: SGD(both, 0.05, 0.9, nesterov=True)),
    (optim.adam(0.1), lambda both: Adam(both, 0.1)),
    (optim.adam(0.1, 0.5, 0.9, 1e-2), lambda both: Adam(both, 0.1, (0.5, 0.9), 1e-2)),
    (optim.adamw(0.1, weight_decay=0.3), lambda both: AdamW(both, 0.1, weight_decay=0.3)),
    (optim.adamw(0.1, weight_decay=0.3, mask={"b": False, "w": True}), undecayed_bias),
    (
        optim.adamw(0.1, weight_decay=0.3, mask=lambda p: pa.tree.map(lambda x: x.ndim > 1, p)),
        undecayed_bias,
    ),
]


def trained(optimizer, way, dtype="float64", steps=12):
    @way
    def step(params, state):
        updates, state = optimizer.update(pa.grad(loss)(params), state, params)
        return optim.apply_updates(params, updates), state

    params = pa.tree.map(lambda x: pa.asarray(x, dtype), START)
    state = optimizer.init(params)
    for _ in range(steps):
        params, state = step(params, state)
    assert state.count == steps
    return [params["w"], params["b"][0]]


def trained_by_torch(make, dtype="float64", clip=None, factor=None):
    both = [torch.tensor(x.astype(dtype), requires_grad=True) for x in (START["w"], START["b"][0])]
    optimizer = make(both)
    schedule = lr_scheduler.LambdaLR(optimizer, factor or (lambda _: 1))
    for _ in range(12):
        optimizer.zero_grad()
        loss({"w": both[0], "b": both[1:]}, torch).backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(both, clip)
        optimizer.step()
        schedule.step()
    return [x.detach().numpy() for x in both]


def assert_close(got, want, tolerance):
    for own, other in zip(got, want, strict=True):
        np.testing.assert_allclose(np.asarray(own), other, atol=tolerance, rtol=0, strict=True)


@pytest.mark.parametrize("way", [lambda f: f, pa.jit])
@pytest.mark.parametrize(("ours", "theirs"), CASES)
def test_steps_agree_with_pytorch(ours, theirs, way):
    for dtype, tolerance in [("float64", 1e-12), ("float32", 1e-4)]:
        assert_close(trained(ours, way, dtype), trained_by_torch(theirs, dtype), tolerance)


@pytest.mark.parametrize("way", [lambda f: f, pa.jit])
def test_clipping_and_a_schedule(way):
    for rate in (optim.exponential_decay(0.1, 2, 0.5), lambda count: 0.1 * 0.5 ** (count / 2)):
        ours = optim.chain(optim.clip_by_global_norm(2.0), optim.sgd(rate, 0.5))
        want = trained_by_torch(
            lambda x: SGD(x, 0.1, 0.5), clip=2.0, factor=lambda t: 0.5 ** (t / 2)
        )
        # PyTorch adds 1e-6 to the norm.
        assert_close(trained(ours, way), want, 1e-5)


def test_schedules():
    t = np.arange(14)
    cosine = (1 + np.cos(np.pi * np.clip(t - 4, 0, 6) / 6)) / 2
    for schedule, want in [
        (optim.constant_schedule(0.5), np.full(14, 0.5)),
        (optim.linear_schedule(1, 3, 8), np.interp(t, [0, 8], [1, 3])),
        (optim.cosine_decay_schedule(2, 13, 0.25), 1.25 + 0.75 * np.cos(np.pi * t / 13)),
        (optim.warmup_cosine_decay_schedule(0, 2, 4, 10, 1), np.where(t < 4, t / 2, 1 + cosine)),
        (
            optim.join_schedules([1, lambda t: t, 9], [3, 7]),
            np.select([t < 3, t < 7], [1, t - 3], 9),
        ),
    ]:
        np.testing.assert_allclose(schedule(t), want, atol=1e-15)
        assert pa.jit(schedule)(5) == pytest.approx(want[5])


def test_a_changed_rate_reaches_a_compiled_step():
    rate = 1.0
    optimizer = optim.sgd(lambda _: rate)
    update = pa.jit(lambda x: optimizer.update(x, optimizer.init(x))[0])
    assert update(2.0) == -2
    rate = 3.0
    assert update(2.0) == -6
    assert pa.grad(lambda rate: optim.sgd(rate).update(2.0, optimizer.init(2.0))[0])(1.0) == -2


def test_half_precision_keeps_its_moments_in_single():
    optimizer, x = optim.adam(0.5), pa.ones(2, "float16")
    updates, state = optimizer.update(x * pa.asarray([1e-4, 0], "float16"), optimizer.init(x), x)
    stepped = optim.apply_updates(x, updates)
    assert (stepped.dtype, state.moments[1].dtype) == ("float16", "float32")
    assert stepped.tolist() == [0.5, 1]


def test_a_graphs_variables_train():
    graph = pa.Graph.trace(lambda x, w: {"y": x * w}, {"x": pa.ones(2)}, {"w": pa.zeros(2)})
    optimizer, target = optim.sgd(0.25, 0.1), pa.asarray([3.0, -1.0])

    @pa.jit
    def step(variables, state):
        slopes = pa.grad(lambda v: ((graph.run({"x": pa.ones(2), **v})["y"] - target) ** 2).sum())
        updates, state = optimizer.update(slopes(variables), state, variables)
        return optim.apply_updates(variables, updates), state

    now = graph.variables, optimizer.init(graph.variables)
    for _ in range(40):
        now = step(*now)
    graph.assign(now[0])
    np.testing.assert_allclose(graph.run({"x": pa.ones(2)})["y"], target)


def test_bad_arguments():
    x, adam = {"w": pa.ones(2)}, optim.adam(0.1)
    state = adam.init(x)
    for call, error, message in [
        (lambda: adam.update({"w": pa.ones(1)}, state), ValueError, r"shape \(1,\) in the param"),
        (lambda: adam.update({"v": pa.ones(2)}, state, x), TypeError, "nested"),
        (lambda: adam.update(state, x), TypeError, "the state is a dict"),
        (lambda: optim.sgd(1).update(x, state), ValueError, "2 moments"),
        (lambda: optim.adamw(1).update(x, state), TypeError, "needs the parameters"),
        (lambda: optim.adam(1, b1=1).init(x), ValueError, "betas"),
        (lambda: optim.clip_by_global_norm(0).init(x), ValueError, "positive"),
        (lambda: optim.adam(pa.ones(2)).update(x, state), ValueError, "one number"),
        (lambda: adam.init([1]), TypeError, "floating-point"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_clipping_gradients_that_are_huge_or_zero():
    clip, huge = optim.clip_by_global_norm(1.0), pa.full(4, 1e20, "float32")

    def clipped(x):
        return clip.update(x, clip.init(x))[0]

    np.testing.assert_allclose(optim.global_norm(huge), np.float32(2e20), rtol=1e-6, strict=True)
    np.testing.assert_allclose(clipped(huge), 0.5, rtol=1e-6)
    assert pa.grad(lambda x: clipped(x).sum())(pa.zeros(2)).tolist() == [1, 1]


def test_the_steps_of_a_schedule():
    assert optim.linear_schedule(1, 0, 0)(5) == 1
    assert pickle.loads(pickle.dumps(optim.linear_schedule(1, 0, 4e0)))(1) == 0.75
    with pytest.raises(ValueError, match="linear_schedule: `transition_steps` is -1"):
        optim.linear_schedule(1, 0, -1)
