"""Times `script` beside Numba on loops that branch: `python benchmarks/scripted.py [NAME ...]`.

Both compile the same source. Each figure is the best of several calls on fresh arguments.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
import polyad
from numpy.typing import NDArray

Array = NDArray[Any]
Arguments = Callable[[np.random.Generator], tuple[Any, ...]]
PROGRAMS: dict[str, tuple[Callable[..., Any], Arguments]] = {}


def program(arguments: Arguments) -> Callable[[Callable[..., Any]], None]:
    return lambda function: PROGRAMS.update({function.__name__: (function, arguments)})


@program(lambda r: (r.integers(0, 4, 1000), r.integers(0, 4, 1000)))
def edit_distance(a: Array, b: Array) -> Any:
    table = np.zeros((len(a) + 1, len(b) + 1), np.int64)
    for i in range(len(a) + 1):
        for j in range(len(b) + 1):
            if i == 0 or j == 0:
                table[i, j] = i + j
            elif a[i - 1] == b[j - 1]:
                table[i, j] = table[i - 1, j - 1]
            else:
                table[i, j] = 1 + min(table[i - 1, j], table[i, j - 1], table[i - 1, j - 1])
    return table[-1, -1]


@program(lambda r: (r.integers(1, 90, 200), r.random(200), 5000))
def knapsack(weights: Array, values: Array, room: int) -> Any:
    best = np.zeros(room + 1)
    for i in range(len(weights)):
        for used in range(room, weights[i] - 1, -1):
            if best[used - weights[i]] + values[i] > best[used]:
                best[used] = best[used - weights[i]] + values[i]
    return best[room]


@program(lambda r: (r.normal(size=700), r.normal(size=700)))
def time_warping(a: Array, b: Array) -> Any:
    cost = np.full((len(a) + 1, len(b) + 1), np.inf)
    cost[0, 0] = 0
    for i in range(len(a)):
        for j in range(len(b)):
            cost[i + 1, j + 1] = abs(a[i] - b[j]) + min(cost[i, j], cost[i + 1, j], cost[i, j + 1])
    return cost[-1, -1]


@program(lambda r: (r.random((24, 24)), r.random((24, 8)), r.integers(0, 8, 2000)))
def viterbi(moves: Array, emissions: Array, seen: Array) -> Any:
    count = len(moves)
    scores, came_from = np.zeros(count), np.zeros((len(seen), count), np.int64)
    for t, symbol in enumerate(seen):
        following = np.empty(count)
        for j in range(count):
            best, where = -np.inf, 0
            for i in range(count):
                if scores[i] + moves[i, j] > best:
                    best, where = scores[i] + moves[i, j], i
            following[j], came_from[t, j] = best + emissions[j, symbol], where
        scores = following
    return came_from


@program(lambda r: (np.sort(r.random(50_000)), r.random(50_000)))
def binary_search(haystack: Array, needles: Array) -> Any:
    found = np.empty(len(needles), np.int64)
    for k, needle in enumerate(needles):
        low, high = 0, len(haystack)
        while low < high:
            middle = (low + high) // 2
            if haystack[middle] < needle:
                low = middle + 1
            else:
                high = middle
        found[k] = low
    return found


@program(
    lambda r: (r.integers(0, 3, 400_000).astype(np.uint8), np.array([0, 1, 2, 1, 0], np.uint8))
)
def text_search(text: Array, word: Array) -> Any:
    count = 0
    for i in range(len(text) - len(word) + 1):
        for j in range(len(word)):
            if text[i + j] != word[j]:
                break
        else:
            count += 1
    return count


@program(lambda r: (r.random((300, 300)) < 0.25,))
def breadth_first(walls: Array) -> Any:
    rows, columns = walls.shape
    distance, queue = np.full(walls.shape, -1), np.zeros(rows * columns, np.int64)
    distance[0, 0], head, tail = 0, 0, 1
    while head < tail:
        i, j = divmod(queue[head], columns)
        head += 1
        for down, right in ((1, 0), (0, 1), (-1, 0), (0, -1)):
            y, x = i + down, j + right
            if 0 <= y < rows and 0 <= x < columns and not walls[y, x] and distance[y, x] < 0:
                distance[y, x], queue[tail] = distance[i, j] + 1, y * columns + x
                tail += 1
    return distance


@program(lambda r: (r.random(2000),))
def insertion_sort(x: Array) -> Any:
    for i in range(1, len(x)):
        value, j = x[i], i - 1
        while j >= 0 and x[j] > value:
            x[j + 1] = x[j]
            j -= 1
        x[j + 1] = value
    return x


@program(lambda r: (r.random(40_000),))
def heap_sort(x: Array) -> Any:
    start, end = len(x) // 2, len(x)
    while end > 1:
        if start > 0:
            start -= 1
        else:
            end -= 1
            x[0], x[end] = x[end], x[0]
        root = start
        while 2 * root + 1 < end:
            child = 2 * root + 1
            if child + 1 < end and x[child] < x[child + 1]:
                child += 1
            if x[root] >= x[child]:
                break
            x[root], x[child] = x[child], x[root]
            root = child
    return x


@program(lambda r: (r.integers(0, 100_000, (100_000, 2)), 100_000))
def union_find(edges: Array, count: int) -> Any:
    parents = np.arange(count)
    for k in range(len(edges)):
        a, b = edges[k, 0], edges[k, 1]
        while parents[a] != a:
            parents[a] = parents[parents[a]]
            a = parents[a]
        while parents[b] != b:
            parents[b] = parents[parents[b]]
            b = parents[b]
        parents[max(a, b)] = min(a, b)
    return parents


@program(lambda r: (r.normal(size=(200, 200)),))
def pivoting(a: Array) -> Any:
    n = len(a)
    for k in range(n):
        pivot = k
        for i in range(k + 1, n):
            if abs(a[i, k]) > abs(a[pivot, k]):
                pivot = i
        for j in range(n):
            a[k, j], a[pivot, j] = a[pivot, j], a[k, j]
        for i in range(k + 1, n):
            a[i, k] /= a[k, k]
            for j in range(k + 1, n):
                a[i, j] -= a[i, k] * a[k, j]
    return a


@program(lambda r: (r.normal(size=(150, 150)),))
def pivoting_by_rows(a: Array) -> Any:
    for k in range(len(a)):
        pivot = k + np.argmax(np.abs(a[k:, k]))
        if pivot != k:
            row = a[k].copy()
            a[k] = a[pivot]
            a[pivot] = row
        for i in range(k + 1, len(a)):
            a[i, k:] -= a[i, k] / a[k, k] * a[k, k:]
    return a


@program(lambda r: (r.normal(size=300_000), 0.1, 1.5))
def clipped_filter(x: Array, rate: float, limit: float) -> Any:
    y, state = np.empty_like(x), 0.0
    for i, value in enumerate(x):
        if abs(value - state) < limit:
            state += rate * (value - state)
        y[i] = state
    return y


@program(lambda r: (r.random(20_000), 3))
def median_filter(x: Array, reach: int) -> Any:
    y = x.copy()
    for i in range(reach, len(x) - reach):
        y[i] = np.sort(x[i - reach : i + reach + 1])[reach]
    return y


@program(lambda r: (r.random((300, 300)), r.random((5, 5))))
def convolution(image: Array, weights: Array) -> Any:
    out = np.zeros_like(image)
    for i in range(image.shape[0]):
        for j in range(image.shape[1]):
            total = 0.0
            for u in range(-2, 3):
                for v in range(-2, 3):
                    if 0 <= i + u < image.shape[0] and 0 <= j + v < image.shape[1]:
                        total += image[i + u, j + v] * weights[u + 2, v + 2]
            out[i, j] = total
    return out


@program(lambda r: (r.random((200, 200)), 40))
def heat(u: Array, steps: int) -> Any:
    v = u.copy()
    for _ in range(steps):
        for i in range(1, u.shape[0] - 1):
            for j in range(1, u.shape[1] - 1):
                v[i, j] = 0.25 * (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1])
        u, v = v, u
    return u


@program(lambda _: (200, 100))
def escape_times(size: int, most: int) -> Any:
    times = np.zeros((size, size), np.int32)
    for i in range(size):
        for j in range(size):
            c, z, n = complex(3 * j / size - 2, 2 * i / size - 1), 0j, 0
            while n < most and z.real * z.real + z.imag * z.imag < 4:
                z, n = z * z + c, n + 1
            times[i, j] = n
    return times


@program(lambda _: (1_000_000,))
def sieve(limit: int) -> Any:
    is_prime = np.ones(limit, np.bool_)
    for n in range(2, int(math.sqrt(limit)) + 1):
        if is_prime[n]:
            for multiple in range(n * n, limit, n):
                is_prime[multiple] = False
    return is_prime


@program(lambda _: (20_000,))
def collatz(limit: int) -> Any:
    longest = 0
    for start in range(1, limit):
        n, steps = start, 0
        while n != 1:
            n = n // 2 if n % 2 == 0 else 3 * n + 1
            steps += 1
        longest = max(longest, steps)
    return longest


@program(lambda r: (r.normal(size=(3000, 3)), r.normal(size=(12, 3))))
def nearest_centres(points: Array, centres: Array) -> Any:
    labels = np.zeros(len(points), np.int64)
    for i, point in enumerate(points):
        least = np.inf
        for k, centre in enumerate(centres):
            distance = np.sum((point - centre) ** 2)
            if distance < least:
                least, labels[i] = distance, k
    return labels


def measure(function: Callable[..., Any], arguments: Arguments) -> tuple[Any, float, float]:
    """Its result, and the times of its first call and of its best."""
    times: list[float] = []
    while len(times) < 5 or (sum(times[1:]) < 0.2 and len(times) < 50):
        fresh = arguments(np.random.default_rng(0))
        start = time.perf_counter()
        result = function(*fresh)
        times.append(time.perf_counter() - start)
    return result, times[0], min(times[1:])


def main() -> None:
    ratios, first_ratios = [], []
    for name in sys.argv[1:] or PROGRAMS:
        function, arguments = PROGRAMS[name]
        got, first, best = measure(polyad.script(function), arguments)
        wanted, their_first, theirs = measure(numba.njit(function), arguments)
        np.testing.assert_allclose(got, wanted, atol=1e-9)
        ratios.append(theirs / best)
        first_ratios.append(their_first / first)
        print(
            f"{name:18}{theirs / best:6.2f}x  numba{theirs * 1e3:8.3f} ms"
            f"  polyad{best * 1e3:8.3f} ms"
            f"  first call{their_first * 1e3:6.0f} ms and{first * 1e3:5.0f} ms"
        )
    print(
        f"{statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x; "
        f"the median first call is {statistics.median(first_ratios):.0f}x quicker"
    )


if __name__ == "__main__":
    main()
