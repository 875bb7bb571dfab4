"""Print what NumPy's `default_rng` draws, for the tests of the random number kernels.

    python scripts/random_answers.py > crates/random/tests/draws/numpy_answers.txt

A row is a call, its first three values for seed 0, and a checksum of a run of such calls: of every
value, and of the state after each call. An argument with commas is repeated to give each element
of the output its own value.
"""

import zlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The test has the same list. It covers tails of vectors, whole blocks, and fills on threads.
LENGTHS = [3, 0, 1, 2, 47, 48, 97, 131, 2049, 9001, 8192, 70_001, 5, 300_000]

CALLS = """
random; random_f32; uniform -3 7.5; uniform 0,1,-1e300 2; uniform 5 5
standard_normal; standard_normal_f32; normal 10 0.1; normal 1,2,3 0,7; lognormal 1 0.5,2
standard_exponential; standard_exponential_f32; exponential 3; exponential 0,0.1,7
standard_gamma 0; standard_gamma 0.01; standard_gamma 0.6; standard_gamma 1; standard_gamma 1.01
standard_gamma 900; standard_gamma inf; standard_gamma 0,0.3,1,2.5,40
gamma 2.5 3; gamma 0.7 1,2,3; gamma 4,0.5 0.1
beta 2 3; beta 0.5 0.5; beta 1 1; beta 0.3 4; beta 1 9; beta 500 800; beta 0.001 0.002
beta 1e-200 3e-200; beta 0.5,1,7 0.2,30
poisson 0; poisson 1e-9; poisson 4; poisson 9.99; poisson 10; poisson 137.5; poisson 1e9
poisson 9.2e18; poisson 0,2,11,1e4
binomial 0 0.4; binomial 9 0; binomial 9 1; binomial 1 0.5; binomial 20 0.3; binomial 60 0.5
binomial 61 0.5; binomial 100 0.9; binomial 1000 0.3; binomial 300 0.7; binomial 100000 0.999
binomial 1000000000000 1e-11; binomial 4000000000 0.25; binomial 9223372036854775807 0.5
binomial 0,7,200,5000,90 0.01,0.4,0.8
integers bool 0 2; integers bool 1 2; closed bool 0,1,0 1; closed bool 0 0,1
integers uint8 0 256; integers uint8 3 132; closed int8 -128 126; integers int8 -5,0,9 10,100
integers uint16 0 1000; closed int16 -32768 32767; integers uint16 7 40000; closed int16 -9,3 3,999
integers int32 -50 50; integers uint32 0 3000000000; closed uint32 0 4294967295
closed int32 -2147483648,0,5 5,2147483647
integers int64 0 1000; integers int64 -4 -3; integers int64 0 1000000; integers int64 0 4294967296
closed int64 0 4294967296; integers int64 -9223372036854775808 9223372036854775808
integers uint64 0 10000000000000000000; closed uint64 1 18446744073709551615
integers int64 -7,0,1 2,99999999999,4294967296,5000; closed uint64 0,9 9,18446744073709551615,77
permutation; shuffle 1; shuffle 2; shuffle 4; shuffle 8; shuffle 12; shuffle 16
choice 77; choice 10000000000
distinct 1 shuffled; distinct 1 unshuffled; distinct 3 shuffled; distinct 30 shuffled
distinct 30 unshuffled; distinct 20 unshuffled; distinct 50 shuffled; distinct 1000000007 shuffled
weighted 1; weighted 1000; weighted_distinct 2; weighted_distinct 5
"""


def argument(text: str, length: int, dtype: type) -> Any:
    """One number, or an array that cycles through several."""
    values = [int(part) if dtype in (int, object) else float(part) for part in text.split(",")]
    return values[0] if len(values) == 1 else np.resize(np.array(values, dtype), length)


def probabilities(count: int) -> NDArray[np.float64]:
    """Uneven, and with zeros among them."""
    weights = (np.arange(count) + 1) % 7
    return np.asarray(weights / weights.sum())


def draw(rng: np.random.Generator, call: str, length: int) -> NDArray[Any]:
    match call.split():
        case ["integers" | "closed" as method, dtype, *bounds]:
            low, high = (argument(text, length, object) for text in bounds)
            return rng.integers(low, high, length, np.dtype(dtype), endpoint=method == "closed")
        case ["binomial", n, p]:
            return rng.binomial(argument(n, length, int), argument(p, length, float), length)
        case ["permutation"]:
            return rng.permutation(length)
        case ["shuffle", size]:
            items = (np.arange(length * int(size)) % 251).astype(np.uint8).reshape(-1, int(size))
            rng.shuffle(items)
            return items.reshape(-1)
        case ["choice", population]:
            return rng.choice(int(population), length)
        case ["distinct", ratio, order]:
            return rng.choice(int(ratio) * length, length, False, shuffle=order == "shuffled")
        case ["weighted", population]:
            return rng.choice(int(population), length, p=probabilities(int(population)))
        case ["weighted_distinct", ratio]:
            count = int(ratio) * length + 1
            return rng.choice(count, length, False, probabilities(count))
        case [method, *texts] if method.endswith("_f32"):
            arguments = (argument(text, length, np.float32) for text in texts)
            method = method.removesuffix("_f32")
            return np.asarray(getattr(rng, method)(*arguments, length, np.float32))
        case [method, *texts]:
            arguments = (argument(text, length, float) for text in texts)
            return np.asarray(getattr(rng, method)(*arguments, length))
    raise ValueError(call)


def state_bytes(rng: np.random.Generator) -> bytes:
    state = rng.bit_generator.state
    fields = [*state["state"].values(), state["has_uint32"], state["uinteger"]]
    return b"".join(field.to_bytes(16, "little") for field in fields)


def run(call: str) -> Iterator[bytes]:
    """Once as it is, and once with an `f32` before each call, which flips the spare half."""
    rng = np.random.default_rng(0)
    for flips in (False, True):
        for length in LENGTHS:
            if flips:
                rng.random(dtype=np.float32)
            yield draw(rng, call, length).tobytes()
            yield state_bytes(rng)


def main() -> None:
    print(f"# Generated by scripts/random_answers.py with NumPy {np.__version__}.")
    for call in CALLS.strip().replace("\n", "; ").split("; "):
        first = draw(np.random.default_rng(0), call, 3)[:3]
        values = " ".join(str(value) for value in first * 1)
        print(f"{call} | {values} | {zlib.crc32(b''.join(run(call))):08x}")


if __name__ == "__main__":
    main()
