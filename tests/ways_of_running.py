"""Running a random program in each of polyad's ways, and comparing that with NumPy."""

import functools
import io
import random
import warnings

import numpy as np
import polyad as pa
from random_programs import ARRAYS, POLYAD, Unfit, generate, random_values


def ours(arguments):
    return [pa.array(x) if isinstance(x, np.ndarray) else x for x in arguments]


def assert_equal(program, got, want, zeros_too=False):
    for name, x, y in zip(program.names, map(np.asarray, got), map(np.asarray, want), strict=True):
        assert (x.dtype, x.shape) == (y.dtype, y.shape), f"{name} is {x!r}, not {y!r}"
        assert np.array_equal(x, y), f"{name} is {x!r}, not {y!r}"
        if zeros_too and x.dtype.kind == "f":
            assert (np.signbit(x) == np.signbit(y)).all(), f"{name} is {x!r}, not {y!r}"


def eager(program):
    got, want = program.function(POLYAD)(*ours(program.arguments)), program.expected()
    assert_equal(program, got, want)
    for name, x, y in zip(program.names, got, want, strict=True):
        assert isinstance(x, pa.Array) == isinstance(y, np.ndarray), f"{name} is {x!r}, not {y!r}"


def compiled(program):
    function = program.function(POLYAD)
    got = pa.jit(function)(*ours(program.arguments))
    assert_equal(program, got, program.expected())
    # Of two equal zeros, a maximum or a sort may give either.
    if not any(word in program.text for word in ("max", "min", "clip", "sort")):
        assert_equal(program, got, function(*ours(program.arguments)), zeros_too=True)


def mapped(program):
    a, b, *others = program.arguments
    rng, rows, results = random.Random(len(program.text)), [], []
    for row in [
        (a, b),
        *([random_values(rng, x.shape, x.dtype.name, False) for x in (a, b)] for _ in "12"),
    ]:
        try:
            # With no axes, a batch element is a scalar, as an element is.
            results.append(program.expected((*(x[()] for x in row), *others)))
            rows.append(row)
        except Unfit:
            continue
    if not rows:
        raise Unfit
    stacks = [np.stack(column) for column in zip(*rows, strict=True)]
    got = pa.vmap(program.function(POLYAD), (0, 0, None, None, None))(*ours([*stacks, *others]))
    assert_equal(program, got, [np.stack(column) for column in zip(*results, strict=True)])


def saved(program):
    import onnxruntime

    function, file = program.function(POLYAD), io.BytesIO()
    feeds, numbers = dict(zip(ARRAYS, program.arguments, strict=False)), program.arguments[3:]

    def named(a, b, c):
        return dict(zip(program.names, function(a, b, c, *numbers), strict=True))

    pa.Graph.trace(named, feeds).save(file)
    loaded = pa.Graph.load(file.getvalue()).run(feeds)
    assert_equal(program, [loaded[name] for name in program.names], program.expected())
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    session = onnxruntime.InferenceSession(file.getvalue(), options)
    assert_equal(program, session.run(program.names, feeds), program.expected())


def differentiated(program):
    arrays, numbers = program.arguments[:3], program.arguments[3:]
    draws = np.random.default_rng(0)
    # Finite differences need double precision, and `sin` of a boolean is a float16.
    if any(np.result_type(y) in (np.float16, np.float32) for y in program.expected()):
        raise Unfit
    weights = [draws.normal(size=np.shape(y)) for y in program.expected()]
    directions = [draws.normal(size=x.shape) for x in arrays]

    def total(xp, results):
        return sum(xp.sum(y * xp.asarray(w)) for y, w in zip(results, weights, strict=True))

    def along(distance):
        moved = [np.asarray(x + distance * d) for x, d in zip(arrays, directions, strict=True)]
        return total(np, program.expected((*moved, *numbers)))

    function = program.function(POLYAD)
    gradient = pa.grad(lambda *given: total(pa, function(*given)), argnums=(0, 1, 2))
    slopes = gradient(*ours(arrays), *numbers)
    before, here, after = along(-1e-6), along(0.0), along(1e-6)
    # At a kink or a jump, the two sides differ and say nothing.
    if abs(after - 2 * here + before) < 1e-9:
        rate = sum(
            float(pa.sum(g * pa.asarray(d))) for g, d in zip(slopes, directions, strict=True)
        )
        np.testing.assert_allclose(rate, (after - before) / 2e-6, 1e-5, 1e-5)
    for got, want in zip(pa.jit(gradient)(*ours(arrays), *numbers), slopes, strict=True):
        np.testing.assert_allclose(np.asarray(got), np.asarray(want), 1e-9, 1e-9)


WAYS = {"eager": eager, "jit": compiled, "vmap": mapped, "saved": saved, "grad": differentiated}


class Refused(Exception):
    """It cannot be traced, and the error says what to do instead."""


@functools.lru_cache(2)
def program_for(seed, is_smooth):
    with warnings.catch_warnings(action="ignore"):
        return generate(seed, is_smooth)


def mismatch(way, program):
    """What is wrong with running it that way, if anything is."""
    try:
        with warnings.catch_warnings(action="ignore"):
            WAYS[way](program)
    except pa.TraceError as error:
        return Refused(error)
    except Unfit:
        return None
    except Exception as error:
        return error
    return None


def failure(way, seed, refusals=None):
    """A report of the shortest part of this seed's program that goes wrong, if any does."""

    def fails(program):
        return not isinstance(mismatch(way, program), Refused | None)

    program = program_for(seed, way == "grad")
    found = mismatch(way, program)
    if isinstance(found, Refused) and refusals is not None:
        refusals.append(seed)
    if isinstance(found, Refused | None):
        return None
    with warnings.catch_warnings(action="ignore"):
        program = program.shrunk(fails)
    return f"{program}\n{mismatch(way, program)!r}"
