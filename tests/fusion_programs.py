"""Random programs of views, broadcasts, casts, reductions and shared values."""

import random

import numpy as np
import polyad as pa

DTYPES = (
    ["float64"] * 4 + ["float32"] * 4 + ["int64", "int32", "uint8", "bool", "complex128", "float16"]
)
# Empty, unit, short, and on both sides of a vector, a tile and a thread's share.
SHAPES = [
    (), (1,), (7,), (3000,), (40_000,), (0, 3), (5, 0), (3, 3), (9, 17), (100, 3), (3, 700),
    (70, 130), (40, 1100), (1500, 9), (2, 5, 3), (20, 30, 3), (6, 4, 300), (3, 40, 50),
    (5, 1, 6, 2),
]  # fmt: skip


class Program:
    """Calling it repeats the same choices, for arguments of the same shapes.

    Every value stays a small whole number, which each dtype holds and adds exactly. So however a
    compiler orders the work, the results must be equal.
    """

    def __init__(self, seed, steps=14):
        self.seed, self.steps = seed, steps
        rng = random.Random(seed)
        shape = rng.choice(SHAPES)
        partial = [
            tuple(n if rng.random() < 0.6 else 1 for n in shape)[rng.randrange(2) :] for _ in "ab"
        ]
        self.arguments = [self.argument(rng, own) for own in [shape, shape, *partial]]

    @staticmethod
    def argument(rng, shape):
        values = (
            np.random.default_rng(rng.randrange(99))
            .integers(0, 4, shape)
            .astype(rng.choice(DTYPES))
        )
        arrangements = [
            values,
            values,
            np.asfortranarray(values).reshape(shape),
            np.flip(np.flip(values).copy()),
        ]
        return pa.asarray(rng.choice(arrangements))

    def __call__(self, *values):
        self.rng, values = random.Random(self.seed + 1), list(values)
        kinds = [
            self.unary,
            self.binary,
            self.binary,
            self.binary,
            self.view,
            self.fold,
            self.centre,
            self.pieces,
            self.other,
        ]
        for _ in range(self.steps):
            x = self.rng.choice(values[-3:] if self.rng.random() < 0.8 else values)
            values.append(self.rng.choice(kinds)(x, values))
        return [values[-1], *self.rng.sample(values, self.rng.randrange(3))]

    def partner(self, x, values):
        def fits(y):
            pairs = list(zip(x.shape[::-1], y.shape[::-1], strict=False))
            size = np.prod([max(pair) for pair in pairs]) * max(x.size, y.size)
            return all(a == b or 1 in (a, b) for a, b in pairs) and (size < 2e10) and y.ndim < 5

        return self.rng.choice(
            [y for y in values if fits(y) and np.prod(np.broadcast_shapes(x.shape, y.shape)) < 3e5]
            or [x]
        )

    def axis(self, x):
        return self.rng.choice([x.ndim - 1, self.rng.randrange(x.ndim)])

    @staticmethod
    def small(x):
        """Back within 0 to 6."""
        return pa.real(x) % 7 if x.dtype != "bool" else x

    def unary(self, x, _):
        dtype, number = self.rng.choice(DTYPES), x * 1 if x.dtype == "bool" else x
        return self.rng.choice([
            lambda: pa.real(x).astype(dtype),
            lambda: self.small(pa.square(number) + 1),
            lambda: abs(-number if number.dtype.kind != "u" else number),
            lambda: pa.round(pa.sqrt(pa.real(number) * 4.0) / 2),
            lambda: pa.floor(pa.exp(pa.real(number).astype("float64") / 4)),
            lambda: pa.real(number) > 1,
            lambda: self.small(pa.real(number) ** 2 * 1 + 0),
        ])()  # fmt: skip

    def binary(self, x, values):
        y, z = self.partner(x, values), self.rng.randrange(4)
        return self.rng.choice([
            lambda: self.small(x + y),
            lambda: self.small(x * y + z),
            lambda: self.small(z + (x * 1 + 6) - y * 1),
            lambda: pa.maximum(pa.real(x), pa.real(y)),
            lambda: pa.where(pa.real(x) < pa.real(y), x, z),
            lambda: pa.where(x, y, x),
            lambda: pa.floor(pa.real(x) / (pa.real(y) + 1.0)),
        ])()  # fmt: skip

    def view(self, x, _):
        if x.ndim == 0:
            return pa.broadcast_to(x, (3, 50))
        axis, order = self.axis(x), self.rng.sample(range(x.ndim), x.ndim)
        entry = self.rng.choice(
            [slice(1, None), slice(None, -1), slice(None, None, -1), slice(1, None, 2), None, -1]
        )
        key = (slice(None),) * axis + (entry if x.size and x.ndim < 4 else slice(None), ...)
        return self.rng.choice([
            lambda: x[key],
            lambda: pa.permute_dims(x, order),
            lambda: x.T.reshape(x.shape),
            lambda: pa.diagonal(x) if x.ndim > 1 else x,
            lambda: self.small(x[..., 1:] + x[..., :-1]),
        ])()  # fmt: skip

    def folded(self, x, axes, keep):
        wide = (
            "float64" if x.dtype.kind in "fc" and (x.size > 1e5 or x.dtype != "float32") else None
        )
        picks = [pa.max, pa.min, pa.argmax if isinstance(axes, int) else pa.max] if x.size else []
        fold = self.rng.choice([pa.sum, pa.sum, pa.count_nonzero, pa.any, pa.all, *picks])
        options = {"dtype": wide} if fold is pa.sum else {}
        return self.small(fold(pa.real(x), axis=axes, keepdims=keep, **options))

    def fold(self, x, _):
        some = tuple(axis for axis in range(x.ndim) if self.rng.random() < 0.5)
        axes = self.rng.choice([None, some, self.axis(x) if x.ndim else None])
        return self.folded(x, axes, self.rng.random() < 0.5)

    def centre(self, x, _):
        return self.small(x + self.folded(x, self.axis(x), True)) if x.ndim else x

    def pieces(self, x, _):
        if x.ndim == 0 or x.size > 1e5:
            return x
        axis = self.axis(x)
        widths = [(self.rng.randrange(3), self.rng.randrange(2)) for _ in x.shape]
        modes = ["edge", "maximum", "reflect"] if x.size else ["constant"]
        return self.rng.choice([
            lambda: pa.pad(x, widths, constant_values=1),
            lambda: pa.pad(x, widths, mode=self.rng.choice(modes)),
            lambda: pa.concat([x, self.small(x + 1)], axis=axis),
            lambda: pa.stack([x, pa.real(x) > 1], axis=axis) if x.ndim < 4 else x,
            lambda: self.small(x + pa.roll(x, 1, axis) + pa.roll(x, -2, 0)),
        ])()  # fmt: skip

    def other(self, x, _):
        if x.ndim == 0 or x.size == 0:
            return x
        written, axis = x.copy(), self.axis(x)
        written[..., ::2] = x[..., -1:]
        return self.rng.choice([
            lambda: written,
            lambda: pa.sort(x, axis=axis),
            lambda: pa.take(x, pa.asarray([0, -1, 0]), axis=axis),
            lambda: self.small(x.astype("complex128") @ pa.ones((x.shape[-1], 2))),
        ])()  # fmt: skip
