"""Random programs of loops, branches and writes: `python tests/random_loops.py FROM TO`.

Each runs on NumPy's arrays as plain Python, and scripted. Its arguments may share memory, and its
indices may be out of range.
"""

import linecache
import math
import random
import sys

import numpy as np
import polyad as pa

VECTORS, MATRICES = ["a", "b", "c"], ["m", "w"]


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.counters, self.vectors = [], [], [*VECTORS]
        self.is_wild = self.random.random() < 0.3

    def pick(self, *choices):
        chosen = self.random.choice(choices)
        return chosen() if callable(chosen) else chosen

    def index(self):
        if not self.counters or self.random.random() < 0.1:
            return self.pick("0", "1", "-1", "n // 2", "k % n")
        last, any_ = self.counters[-1], self.pick(*self.counters)
        wild = [f"{last} + 1", f"2 * {any_}", f"{last} + {any_}", "k"] if self.is_wild else []
        return self.pick(
            last, last, last, any_, f"{last} - 1", f"n - 1 - {any_}", f"p[{any_}]", *wild
        )

    def element(self):
        if self.random.random() < 0.6:
            return f"{self.pick(*self.vectors)}[{self.index()}]"
        row = self.pick(self.index, self.index, *self.counters[:1], *self.counters[:1])
        return f"{self.pick(*MATRICES)}[{row}, {self.index()}]"

    def part(self, span):
        matrix, index = self.pick(*MATRICES), self.index()
        return self.pick(
            f"{self.pick(*self.vectors)}[{span}]",
            f"{matrix}[{index}, {span}]",
            f"{matrix}[{span}, {index}]",
        )

    def spans(self):
        """Slices that have one length."""
        i = self.pick("2", "n // 2", *self.counters, *self.counters)
        return self.pick(
            [f":{i}", f"n - {i}:"],
            [f"{i}:", f":n - {i}", f"{i}:"],
            ["1:", ":-1"],
            [":", "::-1"],
            [f"{i}::2"],
        )

    def vector(self, spans, depth=2):
        if depth == 0 or self.random.random() < 0.3:
            return self.part(self.pick(*spans))
        x, y = self.vector(spans, depth - 1), self.vector(spans, depth - 1)
        return self.pick(
            f"({x} - {y}) / 2",
            f"np.sin({x} * {y})",
            f"np.maximum({x}, {self.number(0)})",
            f"np.where({x} > {y}, {x}, 0.25)",
            f"np.cumsum({x}) / n",
        )

    def number(self, depth=2):
        if depth == 0:
            return self.pick(
                self.element, self.element, self.element, self.element, "s", "t", "0.5"
            )
        x, y = self.number(depth - 1), self.number(self.random.randrange(depth))
        if self.random.random() < 0.6:
            return self.pick(
                f"({x} + {y}) / 2", f"({x} - {y}) * 0.5", f"max({x}, {y})", f"np.tanh({x} * {y})"
            )
        spans = self.spans()
        return self.pick(
            f"math.cos({x})",
            f"helper({x}, {y})",
            lambda: f"({x} if {self.condition(0)} else {y})",
            lambda: f"np.sum({self.vector(spans, 1)}) / n",
            lambda: f"np.tanh({self.vector(spans, 0)} @ ({self.vector(spans, 0)}))",
            lambda: f"np.sum(a[a > {self.threshold()}]) / n",
        )

    def threshold(self):
        # Rounding must not decide a branch, so no value is compared with another.
        return f"{self.random.uniform(-0.5, 0.5):.7f}"

    def condition(self, depth=1):
        if depth and self.random.random() < 0.4:
            x, y = self.condition(0), self.condition(0)
            return self.pick(f"{x} and {y}", f"{x} or not {y}")
        return self.pick(
            f"{self.number(0)} > {self.threshold()}",
            f"-0.7123 < {self.element()} < {self.threshold()}",
            f"({self.index()}) % 3 == k % 2",
        )

    def add(self, depth, line):
        self.lines.append("    " * depth + line)

    def simple(self, depth):
        spans, x, y = self.spans(), self.element(), self.element()
        writes = [lambda: f"{x} = {self.number()}"] * 4
        line = self.pick(
            *writes,
            f"{x} {self.pick('+=', '-=')} {self.number(0)} / 64",
            f"{x}, {y} = {y}, {x}",
            f"{self.pick('s', 't')} = {self.number()}",
            f"k += {self.pick('1', '2', f'int({self.condition(0)})')}",
            f"{self.part(self.pick(*spans))} = {self.pick(self.vector(spans), self.number(1))}",
            f"{self.part(self.pick(*spans))} *= np.cos({self.vector(spans, 1)})",
        )
        self.add(depth, line)

    def loop(self, depth):
        name = f"i{len(self.lines)}"
        outer = self.pick("1", *self.counters)
        if self.random.random() < 0.15:
            self.add(depth, f"{name} = -1")
            self.add(depth, f"while {name} < n - 1 and ({name} < 2 or {self.condition(0)}):")
            self.add(depth + 1, f"{name} += 1")
        else:
            header = self.pick(
                "range(n)",
                "range(n)",
                "range(1, n - 1)",
                f"range({outer})",
                f"range({outer}, n)",
                "reversed(range(n))",
                "range(0, n, 3)",
                "",
            )
            self.add(
                depth, f"for {name} in {header}:" if header else f"for {name}, t in enumerate(b):"
            )
        self.counters.append(name)
        self.block(depth + 1)
        self.counters.pop()

    def block(self, depth):
        vectors = [*self.vectors]
        for _ in range(self.pick(1, 1, 2, 3) + (depth == 1)):
            draw = self.random.random() if depth < 5 else 1
            if draw < (0.7, 0.35, 0.0)[len(self.counters)]:
                self.loop(depth)
            elif self.random.random() < 0.2 and depth < 5:
                self.add(depth, f"if {self.condition()}:")
                if self.random.random() < 0.3:
                    self.add(
                        depth + 1,
                        self.pick("return s + 0.0, k", *["break", "continue"] * len(self.counters)),
                    )
                    continue
                self.block(depth + 1)
                if self.random.random() < 0.5:
                    self.add(depth, "else:")
                    self.block(depth + 1)
            elif self.random.random() < 0.08:
                name = f"v{len(self.lines)}"
                self.add(
                    depth,
                    f"{name} = {self.part(self.pick(':', '::-1'))}{self.pick('', '', '.copy()')}",
                )
                self.vectors.append(name)
            else:
                self.simple(depth)
        self.vectors = vectors


def helper(x, y):
    if x > 0.31234:
        return y
    return x / 2


def program(seed):
    writer = Writer(seed)
    writer.block(1)
    lines = ["def run(a, b, c, m, w, p, t):", "    n, s, k = len(a), 0.0, 0", *writer.lines]
    source, name = "\n".join([*lines, "    return s + t, k\n"]), f"<loops {seed}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    names = {"np": np, "math": math, "helper": helper}
    exec(compile(source, name, "exec"), names)
    return source, names["run"]


def arguments(seed, may_share=True):
    rng = np.random.default_rng(seed)
    n = rng.choice([3, 7, 20, 45])
    a, b, c, long = (rng.uniform(-1, 1, length) for length in (n, n, n, 2 * n))
    m, w = rng.uniform(-1, 1, (2, n, n))
    sharing = [
        (a, a, c, m, w),
        (long[:n], long[1 : n + 1], long[::-2], m, w),
        (m[1], b, m[:, 0], m, w),
        (a, b, a[::-1], m, m.T),
    ]
    arrays = sharing[seed // 2 % 4] if may_share and seed % 2 else (a, b, c, m, w)
    return *arrays, rng.permutation(n), 0.25


def outcome(function, args):
    try:
        return [*function(*args), *args]
    except (IndexError, ValueError) as error:
        return IndexError if isinstance(error, IndexError) else ValueError


def check(seed):
    source, function = program(seed)
    wanted, got = (outcome(own, arguments(seed)) for own in (function, pa.script(function)))
    if isinstance(wanted, type) or isinstance(got, type):
        assert got is wanted, source
        return
    for own, other in zip(got, wanted, strict=True):
        np.testing.assert_allclose(own, other, 1e-7, 1e-9, err_msg=source)


def check_gradient(seed):
    source, function = program(seed)
    *arrays, p, t = arguments(seed, may_share=False)
    if len(p) > 20 or isinstance(outcome(function, arguments(seed, may_share=False)), type):
        return

    def loss(a, b, c, m, w):
        return function(a, b, c, m, w, p, t)[0] + np.sum(a * b) + np.sum(np.sin(c)) + np.sum(m * w)

    gradients = pa.grad(pa.script(loss), argnums=(0, 1, 2, 3, 4))(*arrays)
    steps = [np.random.default_rng(0).normal(size=x.shape) for x in arrays]
    ends = [
        loss(*(x + size * step for x, step in zip(arrays, steps, strict=True)))
        for size in (1e-7, -1e-7)
    ]
    slope = sum(np.vdot(own, step) for own, step in zip(gradients, steps, strict=True))
    np.testing.assert_allclose(slope, (ends[0] - ends[1]) / 2e-7, 1e-4, 1e-5, err_msg=source)


if __name__ == "__main__":
    for seed in range(int(sys.argv[1]), int(sys.argv[2])):
        check(seed)
        check_gradient(seed)
