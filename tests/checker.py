"""One checker for every rule: derivatives against finite differences, mapping against a plain
loop, and compiled results against eager ones."""

import numpy as np
import polyad as pa


def leaves(tree):
    """The arrays in a result or a gradient, as NumPy's."""
    return [np.asarray(leaf) for leaf in flat(tree)]


def flat(tree):
    if isinstance(tree, dict):
        tree = list(tree.values())
    if isinstance(tree, tuple | list):
        return [leaf for branch in tree for leaf in flat(branch)]
    return [] if tree is None else [tree]


def assert_same(got, want, tolerance=1e-10):
    """Equal dtypes and shapes, and values that are close beside the largest of them."""
    for a, b in zip(leaves(got), leaves(want), strict=True):
        assert (a.dtype, a.shape) == (b.dtype, b.shape)
        scale = np.abs(b[np.isfinite(b)]).max(initial=1) if b.dtype.kind in "fc" else 0
        np.testing.assert_allclose(a, b, rtol=0, atol=tolerance * scale)


def directions(like, seed):
    random = np.random.default_rng(seed)

    def one(x):
        real, imaginary = random.standard_normal((2, *x.shape))
        return np.asarray(real + 1j * imaginary if x.dtype.kind == "c" else real).astype(x.dtype)

    return [one(x) for x in like]


def projected(function, args, seed):
    """A real function of the same arguments: a random combination of all that `function` gives."""
    weights = directions(leaves(function(*map(pa.asarray, args))), seed)

    def combined(*args):
        results = zip(flat(function(*args)), weights, strict=True)
        return sum(pa.sum(pa.real(y * w)) for y, w in results)

    return combined


def difference(function, args, along, step=2e-4):
    """The central difference of fourth order."""

    def at(t):
        return leaves(function(*(pa.asarray(x + t * v) for x, v in zip(args, along, strict=True))))

    samples = zip(at(2 * step), at(step), at(-step), at(-2 * step), strict=True)
    return [np.asarray((8 * (b - c) - (a - d)) / (12 * step)) for a, b, c, d in samples]


def check_derivatives(function, args, order=2):
    """Both modes against finite differences, and then the gradient itself in the same way."""
    along = directions(args, seed=order)
    want = difference(function, args, along)
    assert_same(pa.jvp(function, args, along)[1], want, 1e-6)

    scalar = projected(function, args, seed=10 + order)
    gradient = pa.grad(scalar, argnums=range(len(args)))
    got = leaves(gradient(*args))
    assert [(g.dtype, g.shape) for g in got] == [(x.dtype, x.shape) for x in args]
    rate = sum(np.sum(g * v).real for g, v in zip(got, along, strict=True))
    assert_same(rate, difference(scalar, args, along)[0], 1e-6)
    if order > 1:
        check_derivatives(gradient, args, order - 1)


def check_compiled(function, args):
    """Values and gradients, with `jit` outside and inside."""
    assert_same(pa.jit(function)(*args), function(*map(pa.asarray, args)))
    scalar, every = projected(function, args, seed=3), range(len(args))
    want = pa.grad(scalar, every)(*args)
    assert_same(pa.jit(pa.grad(scalar, every))(*args), want)
    assert_same(pa.grad(pa.jit(scalar), every)(*args), want)


def check_mapped(function, lanes):
    """With every argument mapped, and with each alone. `lanes` holds the arguments of each."""
    count = len(lanes[0])
    for mapped in {tuple(range(count)), *((at,) for at in range(count))}:
        each = [[(own if at in mapped else lanes[0])[at] for at in range(count)] for own in lanes]
        results = [leaves(function(*map(pa.asarray, args))) for args in each]
        want = [np.stack(column) for column in zip(*results, strict=True)]
        # The lanes go last, so that no rule can count on their memory order.
        axes = tuple(-1 if at in mapped else None for at in range(count))
        columns = zip(*each, strict=True)
        args = [
            pa.asarray(np.stack(c, -1) if a else c[0]) for c, a in zip(columns, axes, strict=True)
        ]
        assert_same(pa.vmap(function, axes)(*args), want)
        assert_same(pa.jit(pa.vmap(function, axes))(*args), want)


def check_all(function, make_args, is_static=True):
    """`make_args(seed)` gives float64 or complex128 arguments. Unless `is_static`, the result's
    shape depends on their values."""
    args = make_args(0)
    check_derivatives(function, args)
    if not is_static:
        return
    check_compiled(function, args)
    lanes = [make_args(seed) for seed in range(3)]
    check_mapped(function, lanes)
    check_mapped(pa.grad(projected(function, args, seed=4), range(len(args))), lanes)
    check_derivatives(pa.vmap(function), [np.stack(c) for c in zip(*lanes, strict=True)], order=1)
