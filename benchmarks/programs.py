"""Whole computations, each written once for every library. `xp` is the library's namespace."""

from typing import Any

from library import Library


def flat(xp: Any, a: Any) -> Any:
    return xp.reshape(a, (-1,))


def update_row(xp: Any, a: Any) -> Any:
    """Leaves `a` as it was, but for rounding."""
    a[1] += a[0]
    a[1] -= a[0]
    return a


def kmeans_step(xp: Any, points: Any, centres: Any) -> Any:
    distances = xp.sum(centres * centres, axis=1) - 2.0 * (points @ centres.T)
    is_nearest = xp.argmin(distances, axis=1)[:, None] == xp.arange(centres.shape[0])
    member = xp.astype(is_nearest, points.dtype)
    return (member.T @ points) / xp.sum(member, axis=0)[:, None]


def gravity(xp: Any, position: Any) -> Any:
    offset = position[None, :, :] - position[:, None, :]
    squared = xp.sum(offset * offset, axis=-1, keepdims=True)
    return xp.sum(offset * (squared + 0.01) ** -1.5, axis=1)


def softmax(xp: Any, a: Any) -> Any:
    weights = xp.exp(a - xp.max(a, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def attention(xp: Any, queries: Any, keys: Any, values: Any) -> Any:
    return softmax(xp, queries @ keys.mT * 0.125) @ values


def gelu(xp: Any, a: Any) -> Any:
    return 0.5 * a * (1.0 + xp.tanh(0.7978845608 * (a + 0.044715 * a * a * a)))


def layer_norm(xp: Any, a: Any, gain: Any) -> Any:
    centred = a - xp.mean(a, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5) * gain


def heat_step(xp: Any, u: Any) -> Any:
    middle = u[1:-1, 1:-1]
    return middle + 0.1 * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4.0 * middle)


def haversine(xp: Any, latitude: Any, longitude: Any) -> Any:
    along = xp.sin((latitude - 0.7) / 2) ** 2
    across = xp.cos(latitude) * 0.76 * xp.sin((longitude - 0.2) / 2) ** 2
    return 12742.0 * xp.asin(xp.sqrt(along + across))


def prepare_images(xp: Any, images: Any, mean: Any, spread: Any) -> Any:
    scaled = (xp.astype(images, xp.float32) / 255.0 - mean) / spread
    return flat(xp, xp.permute_dims(scaled, (0, 3, 1, 2)))


def blend_bytes(xp: Any, a: Any, b: Any) -> Any:
    a, b = xp.astype(a, xp.int16), xp.astype(b, xp.int16)
    return xp.astype(xp.where(a > b, (a * 3 + b) >> 2, a ^ b), xp.uint8)


def weighted_sum(xp: Any, *terms: Any) -> Any:
    return sum(term * (0.5 + place) for place, term in enumerate(terms))


def perceptron_loss(xp: Any, first: Any, second: Any, x: Any) -> Any:
    return xp.mean((xp.tanh(x @ first * 0.03) @ second) ** 2)


def logistic_loss(xp: Any, weights: Any, x: Any) -> Any:
    return xp.mean(xp.log1p(xp.exp(-(x @ weights))))


def attention_loss(xp: Any, *parts: Any) -> Any:
    return xp.sum(attention(xp, *parts) ** 2)


def roughness(xp: Any, u: Any) -> Any:
    return xp.sum((u[1:, :] - u[:-1, :]) ** 2) + xp.sum((u[:, 1:] - u[:, :-1]) ** 2)


def rosenbrock(xp: Any, x: Any) -> Any:
    return xp.sum(100.0 * (x[1:] - x[:-1] ** 2) ** 2 + (1.0 - x[:-1]) ** 2)


def recurrent_loss(library: Library, weights: Any, state: Any, xs: Any) -> Any:
    def step(state: Any, x: Any) -> tuple[Any, Any]:
        state = library.xp.tanh(state @ weights * 0.05 + x)
        return state, state

    return library.xp.sum(library.scan(step, state, xs)[1] ** 2)


def leapfrog(xp: Any, state: Any) -> Any:
    position = state[0] + 0.01 * state[1]
    return xp.stack([position, state[1] - 0.01 * position * (1.0 + xp.sum(position * position))])


def runge_kutta(xp: Any, y: Any) -> Any:
    """One step of Lorenz's system."""

    def rates(y: Any) -> Any:
        return xp.stack([10 * (y[1] - y[0]), y[0] * (8 - y[2]) - y[1], y[0] * y[1] - 2.5 * y[2]])

    a = rates(y)
    b = rates(y + 0.005 * a)
    c = rates(y + 0.005 * b)
    return y + 0.01 / 6 * (a + 2 * b + 2 * c + rates(y + 0.01 * c))


def pendulums(xp: Any, state: Any) -> Any:
    speed = 0.999 * state[1] - 0.01 * xp.sin(state[0])
    return xp.stack([state[0] + 0.01 * speed, speed])


def power_step(xp: Any, v: Any) -> Any:
    places = xp.arange(len(v), dtype=v.dtype)
    v = (1 / (1 + places + places[:, None])) @ v
    return v / xp.sqrt(xp.sum(v * v))


def matrix_step(xp: Any, m: Any) -> Any:
    return xp.tanh(m @ m.T * 0.3 + 0.2)


def orbits(xp: Any, state: Any) -> Any:
    speed = state[1] + 1e-5 * gravity(xp, state[0])
    return xp.stack([state[0] + 1e-3 * speed, speed])


def diffusion(xp: Any, u: Any) -> Any:
    return u + 0.1 * (xp.roll(u, 1) + xp.roll(u, -1) - 2 * u)


def iterate(library: Library, step: Any, count: int, state: Any) -> Any:
    steps = library.xp.arange(count)
    return library.scan(lambda state, _: (step(library.xp, state), None), state, steps)[0]
