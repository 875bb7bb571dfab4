"""`grad`, `vmap`, `jit`, loops and graphs, unchanged on the GPU."""

import numpy as np
import polyad as pa
import pytest
import test_fusion
import test_onnx_operators as onnx_tests
import test_rules
import test_tensorflow_models as tensorflow_tests
from checker import flat
from differential import GPU, NAMESPACE, cases, holds, moved, results
from fusion_programs import Program
from oracle import sample
from test_onnx_operators import cases as onnx_cases  # noqa: F401


@pytest.mark.parametrize("seed", cases(range(400), 40))
def test_random_programs(seed):
    program = Program(seed)
    holds(lambda *arguments: pa.jit(program)(*arguments), *program.arguments)


@pytest.mark.parametrize("function", test_fusion.ONE_PASS)
@pytest.mark.parametrize("shape", cases([(33, 100), (1, 5), (9, 1700), (400, 300)], 4), ids=str)
def test_fused_passes(function, shape):
    holds(pa.jit(function), abs(sample(shape, "float32")), ulps=200)


@pytest.mark.parametrize("function", cases(test_fusion.ONE_PASS, 10))
def test_fused_gradients(function):
    holds(
        pa.jit(pa.grad(lambda x: pa.sum(function(x.T) ** 2 + 0 * x[0, 0]))),
        abs(sample((50, 40))),
        ulps=10_000,
    )


def test_a_chain_is_one_launch_and_waits_for_nothing(driver_calls):
    x, chain = (
        moved(sample(1000, "float32")),
        pa.jit(lambda x, a: pa.tanh(x * a + 1) * x - pa.arange(1000)),
    )
    chain(x, 2.0)
    driver_calls()
    result = chain(x, 3.0)
    assert driver_calls() == ["launch"] and result.device == GPU


def test_more_arguments_than_a_kernel_has_room_for():
    def total(xs):
        return sum(x[::2, ::3, ::2, ::2, ::2] for x in xs)

    holds(pa.jit(total), [sample((3, 4, 3, 3, 3), "int32", seed) for seed in range(100)])


@pytest.mark.parametrize("name", cases(test_rules.CASES, 25))
def test_derivatives_and_lanes(name):
    function, make_arguments, is_static = test_rules.CASES[name]

    def total(*arguments):
        return sum(pa.sum(pa.real(y) ** 2) for y in flat(function(*arguments)))

    arguments = make_arguments(0)
    gradient = pa.grad(total, tuple(range(len(arguments))))
    if is_static:
        holds(lambda *xs: pa.jit(gradient)(*xs), *arguments, ulps=10**7, scale=1)
    holds(gradient, *arguments, ulps=10**7, scale=1)
    if is_static:
        holds(pa.vmap(gradient), *(pa.stack([x, x]) for x in arguments), ulps=10**7, scale=1)


def recurrent(weights, inputs):
    def step(state, x):
        state = pa.tanh(weights @ state + x)
        return state, state.sum()

    last, sums = pa.scan(step, pa.zeros_like(inputs[0]), inputs)
    return last.sum() + sums.sum()


def halving(x):
    def body(state):
        count, x, kept = state
        return count + 1, pa.cond(x[0] > 0, lambda: x / 2, lambda: x / -3), kept.append(x)

    start = 0, x, pa.TensorArray(x.dtype, element_shape=x.shape)
    count, x, kept = pa.while_loop(lambda state: pa.max(abs(state[1])) > 0.01, body, start)
    return (x * count + kept.read(1)).sum()


@pytest.mark.parametrize(
    "transform", cases(["jit(grad(f))", "grad(f)", "jit(f)", "grad(jit(f))", "f"], 5)
)
def test_loops(transform):
    holds(
        eval(transform, NAMESPACE | {"f": recurrent}),
        sample((5, 5), spread=1),
        sample((12, 5)),
        ulps=1000,
    )
    holds(eval(transform, NAMESPACE | {"f": halving}), sample(5), ulps=1000)


@pytest.mark.parametrize(
    "transform",
    cases(
        [
            "hessian(f)(x)",
            "jvp(f, (x,), (x,))",
            "vmap(grad(halving))(stack([x, x / 9]))",
            "jacobian(sin)(x)",
        ],
        4,
    ),
)
def test_transforms_compose(transform):
    names = {"f": lambda x: pa.sum(pa.sin(x) * x[::-1]), "halving": halving}
    holds(lambda x: eval(transform, NAMESPACE | names, {"x": x}), sample(5), ulps=1000)


def test_each_gradient_is_where_its_argument_is():
    def total(far, near, number, unused):
        return (far * number).sum() + (near.to_device(GPU) ** 2).sum()

    arguments = moved(np.arange(3.0)), pa.arange(3.0), pa.asarray(2.0), moved(np.ones(2))
    gradients = pa.grad(total, (0, 1, 2, 3))(*arguments)
    assert [g.device for g in gradients] == [GPU, "cpu", "cpu", GPU]
    assert [g.tolist() for g in gradients] == [[2, 2, 2], [0, 2, 4], 3, [0, 0]]


def test_a_compiled_function_runs_on_one_device():
    weights, seen = pa.arange(3.0), []
    scaled = pa.jit(lambda x: seen.append(x.device) or (x * weights + pa.ones(3), 7))
    for device in GPU, "cpu", GPU:
        assert results(scaled(pa.ones(3, device=device))[0], device)[0].tolist() == [1, 2, 3]
    assert seen == [GPU, "cpu"] and pa.ones(3).device == "cpu"
    with pytest.raises(ValueError, match="jit: one array is on cuda:0 and another on cpu"):
        pa.jit(pa.add)(moved(weights), weights)
    with pytest.raises(pa.TraceError, match="compiled for cuda:0 cannot move an array to cpu"):
        pa.jit(lambda x: x.to_device("cpu"))(moved(weights))
    captured = moved(weights)
    assert results(pa.jit(lambda a: captured * a + weights)(2.0), GPU)[0].tolist() == [0, 3, 6]


@pytest.mark.parametrize("name", cases(tensorflow_tests.SAMPLES, ["tf1_cond_in_loop"]))
def test_tensorflow_models(name):
    graph, feeds, outputs, gradients = tensorflow_tests.load(name)
    feeds, first = moved(feeds), next(iter(outputs))
    got = graph.run(feeds, outputs)
    tensorflow_tests.assert_close(dict(zip(got, results(got, GPU), strict=True)), outputs)
    got = pa.grad(lambda varied: graph.run(feeds | varied, [first])[first].sum())(
        {key: feeds[key] for key in gradients}
    )
    tensorflow_tests.assert_close(dict(zip(got, results(got, GPU), strict=True)), gradients)


@pytest.mark.parametrize("part", cases(range(200), 200))
def test_onnx_operators(part, onnx_cases):  # noqa: F811
    for case in onnx_cases[part::200]:
        inputs, wanted = map(onnx_tests.plain, map(list, case.data_sets[0]))
        feeds = dict(zip((port.name for port in case.model.graph.input), inputs, strict=False))
        try:
            graph = pa.Graph.load(case.model.SerializeToString())
            graph.run(feeds)
        except ValueError as error:
            assert onnx_tests.KNOWN_LACKS.search(str(error)), case.name
            continue
        got = [
            list(y) if isinstance(y, pa.TensorArray) else y
            for y in graph.run(moved(feeds)).values()
        ]
        print(case.name)
        onnx_tests.assert_matches(moved(got, "cpu"), wanted, case)


def test_a_traced_graph_takes_its_variables_to_its_feeds(tmp_path):
    graph = pa.Graph.trace(
        lambda x, w: {"y": x @ w}, {"x": pa.ones((2, 3))}, {"w": pa.ones((3, 2))}
    )
    x = moved(np.arange(6.0).reshape(2, 3))
    assert results(graph.run({"x": x}), GPU)[0].tolist() == [[3, 3], [12, 12]]
    graph.assign({"w": moved(np.full((3, 2), 2.0))})
    assert results(graph.run({"x": x}), GPU)[0].tolist() == [[6, 6], [24, 24]]
    with pytest.raises(ValueError, match="run: one array is on cuda:0 and another on cpu"):
        graph.run({"x": pa.ones((2, 3))})
    graph.save(tmp_path / "model.onnx")
    assert (
        pa.Graph.load(tmp_path / "model.onnx").run({"x": pa.ones((2, 3))})["y"].tolist()
        == [[6, 6]] * 2
    )
