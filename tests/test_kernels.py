"""Generated code gives eager code's bits: for each operation, dtype, length and way of running."""

import os
import threading

import numpy as np
import polyad as pa
import pytest
from fusion_programs import Program
from oracle import DTYPES, REAL, sample
from processes import run_alone

UNARY = """abs acos acosh asin asinh atan atanh bitwise_invert cbrt ceil conj cos cosh exp exp2
expm1 floor isfinite isinf isnan log log10 log1p log2 logical_not negative positive reciprocal
round sign signbit sin sinh sqrt square tan tanh trunc"""
BINARY = """add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor
copysign divide equal floor_divide fmax fmin greater greater_equal hypot less less_equal logaddexp
logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow remainder
subtract"""
SPECIAL = [0.0, -0.0, 1, -1, 0.5, 2.5, -3.5, 1e-40, 1e-310, 100, 800, -800, 3e9, 1e19, -1e30, 1e300]
SPECIAL += [np.inf, -np.inf, np.nan]


def awkward(dtype, seed=0):
    """Values at the edges of a dtype, and then ordinary ones."""
    if np.dtype(dtype).kind in "iu":
        ends = np.array([0, 1, 2, 7, np.iinfo(dtype).max], dtype)
        edges = np.concatenate([ends, ~ends])
    else:
        edges = np.array(SPECIAL).astype(dtype)
    return np.concatenate([edges, sample(31 - len(edges), dtype, seed, spread=70)])


def assert_same_bits(got, want, label):
    got, want = np.asarray(got), np.asarray(want)
    np.testing.assert_array_equal(got, want, label, strict=True)
    if want.dtype.kind == "f":
        assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all(), label


def check(function, *arrays, label):
    """Compares the function in a vector loop, and on one element at a time, with eager code."""
    arrays = [pa.asarray(x) for x in arrays]
    try:
        want = function(*arrays)
    except (TypeError, ValueError, OverflowError):
        return
    assert_same_bits(pa.jit(function)(*arrays), want, label)
    in_loop = pa.jit(lambda *whole: pa.scan(lambda n, items: (n, function(*items)), 0, whole)[1])
    assert_same_bits(in_loop(*arrays), want, f"{label} in a loop")


@pytest.fixture(params=[True, False], ids=["emitted", "interpreted"])
def _either_way(request):
    pa.set_machine_code(request.param)
    yield
    pa.set_machine_code(True)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("dtype", DTYPES)
def test_functions_of_one_operand(dtype):
    others = [pa.special.erf, pa.special.erfc, pa.nn.sigmoid, pa.nn.gelu]
    others += [pa.special.digamma, pa.special.erfinv, pa.special.gammaln]
    for function in [*(getattr(pa, name) for name in UNARY.split()), *others]:
        check(function, awkward(dtype), label=function.__name__)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("dtype", DTYPES)
def test_functions_of_two_operands(dtype):
    a, b = (x.ravel() for x in np.meshgrid(awkward(dtype), awkward(dtype, 1)))
    for name in BINARY.split():
        check(getattr(pa, name), a, b, label=name)


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize("name", ["floor_divide", "remainder", "pow", "left_shift", "right_shift"])
def test_a_constant_second_operand(dtype, name):
    function = getattr(pa, name)
    for number in [0, 1, 2, 3, 4, 7, 8, 64, 128, -1, -2, -3, 0.5, -0.5, 1.5, -1.5, -2.5, 2.2]:
        check(lambda x, y=number: function(x, y), awkward(dtype), label=str(number))


@pytest.mark.parametrize("first", ["int8", "uint8", "int16"])
@pytest.mark.parametrize("wider", ["int8", "uint8", "int16", "uint16", "int32", "uint64"])
def test_narrow_integers_wrap_exactly_where_they_overflow(first, wider):
    def blend(x, y):
        x, y = x.astype(wider), y.astype(wider)
        return ((x * 3 + y) >> 2) + (x - y) // 3 + (x * y + x * y) % 7 + (x * 127 + y > x - 1)

    a, b = (x.ravel() for x in np.meshgrid(awkward(first), awkward(first, 1)))
    check(blend, a, b, label=wider)


@pytest.mark.parametrize("first", DTYPES)
def test_mixed_dtypes(first):
    for second in DTYPES:
        a, b = awkward(first), awkward(second, 1)[::-1]
        check(lambda x, dtype=second: x.astype(dtype), a, label=f"to {second}")
        check(lambda x, y: pa.where(x < y, x * y, (x == y) | (y > 0)), a, b, label=second)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint32", "int64", "float32", "float64"])
def test_rows_of_every_length(dtype):
    def work(xp, x, y):
        z = xp.maximum(x, y) * x
        centred = z ^ z.all(1, keepdims=True) if dtype == "bool" else z - z.max(1, keepdims=True)
        costly = ((x * y + x) * y + x) * y
        scaled = costly * costly.max(1, keepdims=True)
        return (
            centred,
            (x * y).sum(1),
            (x + y).sum(0),
            xp.minimum(x, y[0]).min(0),
            (y * y).max(),
            scaled,
        )

    compiled = pa.jit(lambda x, y: work(pa, x, y))
    for length in [*range(1, 70), 127, 129, 4097]:
        x, y = (sample((5, length), "int8", seed, spread=5).astype(dtype) for seed in (0, 1))
        for got, want in zip(compiled(x, y), work(np, x, y), strict=True):
            np.testing.assert_array_equal(np.asarray(got), want, str(length), strict=True)


@pytest.mark.above_kernels
def test_the_interpreter_runs_random_programs():
    pa.set_machine_code(False)
    try:
        for program in map(Program, range(200)):
            pairs = zip(
                pa.jit(program)(*program.arguments), program(*program.arguments), strict=True
            )
            assert all(pa.array_equal(got, want) for got, want in pairs), program.seed
    finally:
        pa.set_machine_code(True)


def decay(x):
    return pa.scan(lambda state, _: (pa.tanh(state * 0.9 + x), None), x, length=300)[0]


def test_the_kernels_can_be_shown():
    x = pa.ones(2)
    assert "kernel loop[300 iterations]" in pa.explain(decay, x)
    assert "kernel loop" in pa.explain(decay, pa.ones(100_000))
    assert "|" not in pa.explain(decay, x)
    text = pa.explain_kernels(decay, x)
    assert all(word in text for word in ["loop from", "multiply", "0.9", "repeat with"])


def test_threads_share_a_compiled_function():
    compiled, inputs, results = pa.jit(decay), [pa.full(3, n / 8) for n in range(8)], {}

    def work(at):
        results[at] = [compiled(inputs[at]).tolist() for _ in range(50)]

    threads = [threading.Thread(target=work, args=(at,)) for at in range(8)]
    for step in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            step(thread)
    assert results == {at: [decay(x).tolist()] * 50 for at, x in enumerate(inputs)}


@pytest.mark.skipif(
    not os.path.exists("/proc/self/maps"), reason="it reads Linux's list of mappings"
)
def test_code_is_never_writable_is_freed_and_survives_a_fork():
    code = """
        # Some builds of Python have such a page for ctypes.
        pythons_own = {line.split()[0] for line in open("/proc/self/maps") if " rwx" in line}

        def generated():
            rows = [line.split() for line in open("/proc/self/maps")]
            assert {row[0] for row in rows if "wx" in row[1]} <= pythons_own
            spans = [row[0].split("-") for row in rows if "x" in row[1] and len(row) == 5]
            return sum(int(end, 16) - int(start, 16) for start, end in spans)

        before, x = generated(), pa.ones(100)
        functions = [pa.jit(lambda x, n=n: pa.sin(x) + n) for n in range(20)]
        results = [function(x) for function in functions]
        is_emitted = pa.show_config("dicts")["simd"] != "scalar"
        assert (generated() > before) == is_emitted
        if os.fork() == 0:
            os._exit(0 if pa.array_equal(functions[3](x), results[3]) else 1)
        assert os.wait()[1] == 0
        del functions
        import gc; gc.collect()
        print(generated() - before)
    """
    assert run_alone(code) == "0\n"
    assert run_alone(code.replace('!= "scalar"', "is None"), POLYAD_MACHINE_CODE="OFF") == "0\n"
