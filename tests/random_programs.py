"""Random whole programs, as text that both NumPy and polyad can run.

They have views, writes, masks, reductions, Python numbers, branches and loops. To try many:

    python tests/random_programs.py 0 5000
"""

import dataclasses
import random
import re
import sys
import types

import numpy as np
import polyad as pa

DTYPES = ["float64"] * 3 + ["float32"] * 3 + ["int64", "int32", "int8", "uint8", "bool", "float16"]
SHAPES = [(), (1,), (3,), (5,), (19,), (0, 2), (1, 4), (2, 2), (3, 3), (4, 1), (3, 18), (2, 3, 2)]
ARRAYS, NUMBERS = ("a", "b", "c"), ("n", "r")

# A capital stands for a choice: A and B for arrays, W for one that may be written to, N for a
# Python number, I for a position, K for a key, X for an axis, D for a dtype, P for a condition, and
# S for the next state of a loop.
EXPRESSIONS = """
    A + B; A - B; A * B; A + N; N - A; A * N; A / 4; A // 2; A % 3; (A * 1) ** 2; -A; abs(A); A * A
    xp.maximum(A, B); xp.minimum(A, N); xp.clip(A, N, 3); xp.clip(A, 0, N); xp.floor(A); xp.sign(A)
    A > B; A <= N; A == B; (A > 0) & (B < 2); ~(A > N); xp.where(A > 0, A, B); xp.where(A < B, N, A)
    A.astype(D); A.copy(); xp.zeros_like(A); xp.ones(A.shape, D); xp.full(A.shape, N)
    A + xp.zeros(A.shape, D)
    A[K]; A[K]; W[K]; W[K]; A[I]; W[I]; A[..., I]; A[None]; A.T; A.reshape(-1); xp.flip(A, X)
    A[xp.asarray([0, -1, 0])]; xp.take(A, I, X); xp.roll(A, 1, X); xp.concat([A, B], X)
    xp.stack([A, B])
    xp.broadcast_to(A, (2, *A.shape)); xp.tril(A); xp.sort(A, X); xp.diff(A); xp.tile(A, 2)
    A[A > 0]
    A.sum(); A.sum(X); A.sum(X, keepdims=True); A.max(); A.min(X); A.mean(X); A.var(X); A.prod(X)
    A.argmax(); A.argmin(X); A.any(X); A.all(); xp.count_nonzero(A); xp.cumsum(A, X); A @ B.T
    xp.outer(A, B)
    N + N; N * N; N - N; -N; N // 2; N % 3; N / 2; N > N; (N > 0) + (N > 1); abs(N); 2 ** abs(n)
    cond(P, lambda: A + 1, lambda: A * 2); cond(P, lambda x: x * N, lambda x: N - x, A)
    cond(P, lambda: A.sum(), lambda: -A.sum()); cond(P, lambda: put(A.copy(), I, N), lambda: A)
    while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, step(lambda c, x: S, s[1], B)), (0, A))[1]
    while_loop(lambda s: s[0] < n, lambda s: (s[0] + 1, put(s[1], s[0] % len(s[1]), N)), (0, A))[1]
    while_loop(lambda s: s.sum() < 9, lambda s: abs(s) * 2 + 1, A)
    scan(lambda c, x: (S, c), A[0], A)[I]; scan(lambda c, x: (c + x, c), 0, A.reshape(-1))[I]
    scan(lambda c, x: (cond(x.sum() > 0, lambda: S, lambda: c), x * c), A[0], A)[I]
"""
SMOOTH = (
    "xp.sin(A); xp.tanh(A); xp.exp(A / 4); xp.sqrt(A * A + 1); A / (B * B + 1); xp.linalg.norm(A)"
)
WRITES = """
    W[K] = N; W[K] = A; W[...] = A; W[I] = A; W[I] += N; W[K] *= A; W += A; W -= N; W[I][0] = N
    W[W > 0] = N; W[xp.asarray([0, -1])] = N; W[1:] = W[:-1]; xp.add(A, N, out=W); W[...].fill(N)
"""
CHOICES = {
    "I": ["0", "-1", "1", "n", "n - 1", "(A > 0).sum() % 2"],
    "K": ["1:", ":-1", "::-1", "::2", "...", "..., :1", ":, 0", "0, 1:"],
    # NumPy lets a 0-d array have axis 0 in some functions. Asking for its length rules that out.
    "X": ["0 * len(A)", "0 * len(A) - 1"],
    "P": ["A.sum() > 0", "n > 1", "r < 0", "(A > 1).any()"],
    "S": ["c + x", "c * x", "x - c", "xp.maximum(c, x)", "c * N", "x + 0 * c",
          "xp.where(c > x, x, c + 1)"],
}  # fmt: skip


def _listed(text):
    return [form.strip() for form in re.split("[;\n]", text) if form.strip()]


def put(x, position, value):
    x[position] = value
    return x


def step(function, *arguments):
    return function(*arguments)


class Unfit(Exception):
    """The program is not one that every way of running must take."""


def _own(x):
    return x.copy("K") if isinstance(x, np.ndarray) else x


def _own_state(state):
    """As polyad gives a loop its state: in memory of its own, and with a scalar for no axes."""
    if isinstance(state, tuple):
        return tuple(map(_own_state, state))
    return _own(state)[()] if isinstance(state, np.ndarray) else state


def _check_alike(a, b):
    if isinstance(a, tuple):
        for pair in zip(a, b, strict=True):
            _check_alike(*pair)
    elif (np.result_type(a), np.shape(a)) != (np.result_type(b), np.shape(b)):
        raise Unfit


def _cond(condition, yes, no, *operands):
    results = yes(*operands), no(*operands)
    _check_alike(*results)
    return _own(results[not condition])


def _while_loop(goes_on, body, state):
    _check_alike(state, body(_own_state(state)))
    for _ in range(20):
        if not goes_on(state):
            return _own_state(state)
        state = body(_own_state(state))
    raise Unfit


def _scan(body, state, items):
    if not len(items):
        raise Unfit
    if type(state) is int:
        state = np.result_type(body(state, items[0])[0]).type(state)
    results = []
    for item in items:
        before, (state, result) = state, body(_own_state(state), item)
        _check_alike(before, state)
        results.append(_own(result))
    return _own_state(state), np.stack(results)


def _where(condition, *choices):
    """NumPy wraps a number that does not fit, and polyad refuses it."""
    for choice in choices:
        np.array(choice, np.result_type(*choices))
    return np.where(condition, *choices)


def _take(x, position, axis):
    """NumPy does not check a position if the result is empty, and polyad does."""
    np.zeros(np.shape(x)[axis]).take(position)
    return np.take(x, position, axis)


_STRICT = types.SimpleNamespace(**vars(np) | {"where": _where, "take": _take})
NUMPY = types.SimpleNamespace(xp=_STRICT, cond=_cond, while_loop=_while_loop, scan=_scan)
POLYAD = types.SimpleNamespace(xp=pa, cond=pa.cond, while_loop=pa.while_loop, scan=pa.scan)


@dataclasses.dataclass(frozen=True)
class Program:
    """A function of the arrays `a`, `b` and `c`, the integer `n` and the float `r`."""

    lines: tuple[str, ...]
    arguments: tuple
    # If not, every value is a small multiple of 1/4, so that any order of the work is exact.
    is_smooth: bool

    @property
    def names(self):
        return [line.partition(" = ")[0] for line in self.lines if re.match(r"v\d+ = ", line)]

    @property
    def text(self):
        body = [*self.lines, f"return [{', '.join(self.names)}]"]
        return "\n    ".join([f"def program({', '.join(ARRAYS + NUMBERS)}):", *body])

    def __str__(self):
        given = zip(ARRAYS + NUMBERS, self.arguments, strict=True)
        return "\n".join([self.text, *(f"{name} = {value!r}" for name, value in given)])

    def function(self, library):
        namespace = {**vars(library), "put": put, "step": step}
        exec(self.text, namespace)
        return namespace["program"]

    def expected(self, arguments=None):
        """NumPy's results. Raises `Unfit` if it has none, or if rounding could show in them."""
        try:
            with np.errstate(all="raise"):
                results = self.function(NUMPY)(*map(_own, arguments or self.arguments))
        except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError):
            raise Unfit from None
        for result in map(np.asarray, results):
            values = result.astype(float)
            is_exact = self.is_smooth or (values * 4 == np.round(values * 4)).all()
            if result.size > 300 or not is_exact or not (abs(values) <= 300).all():
                raise Unfit
        return results

    def shrunk(self, fails):
        """Without the lines that it `fails` without, too."""
        for at in reversed(range(len(self.lines))):
            shorter = dataclasses.replace(self, lines=self.lines[:at] + self.lines[at + 1 :])
            try:
                shorter.expected()
            except Unfit:
                continue
            if shorter.names and fails(shorter):
                return shorter.shrunk(fails)
        return self


def random_values(rng, shape, dtype, is_smooth):
    draws = np.random.default_rng(rng.randrange(2**32))
    if is_smooth:
        return np.asarray(draws.uniform(-2, 2, shape))
    values = np.asarray(draws.integers(0 if dtype in ("uint8", "bool") else -3, 4, shape)).astype(
        dtype
    )
    return np.asfortranarray(values).reshape(shape) if rng.random() < 0.2 else values


def generate(seed, is_smooth=False, length=9):
    rng = random.Random(seed)
    dtypes, shape = ["float64"] if is_smooth else DTYPES, rng.choice(SHAPES)
    arrays = [
        random_values(rng, s, rng.choice(dtypes), is_smooth) for s in (shape, shape, shape[1:])
    ]
    numbers = rng.choice([0, 1, 2, 2, 3, 200]), rng.choice([0.5, -1.5, 2.0, -0.0])
    program = Program(("v0 = a * 1",), (*arrays, *numbers), is_smooth)
    expressions = _listed(EXPRESSIONS) + _listed(SMOOTH) * 3 * is_smooth
    results = program.expected()
    while len(program.lines) < length:
        values = dict(zip(program.names, results, strict=True))
        plain = [name for name, value in values.items() if type(value) in (bool, int, float)]
        own = [name for name in values if name not in plain]
        choices = CHOICES | {
            "A": [*ARRAYS, *own, *own[-2:] * 2],
            "W": own,
            "N": [*NUMBERS, *NUMBERS, *plain, "2", "-1", "0", "0.5", "True"],
            "D": [repr(dtype) for dtype in dtypes],
        }
        choices["B"] = choices["A"]
        is_write = rng.random() < 0.25
        line = _filled(rng, rng.choice(_listed(WRITES) if is_write else expressions), choices)
        longer = dataclasses.replace(
            program, lines=(*program.lines, line if is_write else f"v{len(program.lines)} = {line}")
        )
        try:
            _check_arguments_are_kept(longer)
            program, results = longer, longer.expected()
        except Unfit:
            continue
    return program


def _filled(rng, form, choices):
    """Within a line, each array stands for one choice, and any other capital for a new one."""
    chosen = {name: rng.choice(choices[name]) for name in "ABW"}

    def choose(match):
        return chosen.get(match[0]) or re.sub(pattern, choose, rng.choice(choices[match[0]]))

    pattern = r"(?<![.\w])[A-Z](?!\w)"
    return re.sub(pattern, choose, form)


def _check_arguments_are_kept(program):
    arguments = [_own(x) for x in program.arguments]
    for x in arguments[: len(ARRAYS)]:
        x.flags.writeable = False
    try:
        with np.errstate(all="ignore"):
            program.function(NUMPY)(*arguments)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        raise Unfit from None


if __name__ == "__main__":
    from ways_of_running import WAYS, failure

    for seed in range(*map(int, sys.argv[1:3])):
        for way in sys.argv[3:] or WAYS:
            if report := failure(way, seed):
                print(f"== {way}, seed {seed}\n{report}\n", flush=True)
