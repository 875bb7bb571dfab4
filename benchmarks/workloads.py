"""The work that speed.py times, by family."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import programs
from library import Function, Library
from programs import flat

# How many times the usual number of elements to take. speed.py sets it for its workers.
SCALE = float(os.environ.get("WORKLOAD_SCALE", "1"))
EAGER, COMPILED, NUMPY = ("numpy", "torch"), ("numpy", "torch", "jax"), ("numpy",)
DIFFERENTIATING = ("torch", "jax")

Inputs = Callable[[Library], list[Any]]


class Workload(NamedTuple):
    family: str
    peers: tuple[str, ...]
    prepare: Callable[[Library], Callable[[], Any]]


WORKLOADS: dict[str, Workload] = {}


def add(
    family: str,
    name: str,
    function: Function,
    inputs: Inputs,
    peers: tuple[str, ...] = EAGER,
    wrap: Callable[[Library, Function], Function] = lambda _, function: function,
) -> None:
    def prepare(library: Library) -> Callable[[], Any]:
        return partial(wrap(library, partial(function, library.xp)), *inputs(library))

    WORKLOADS[name] = Workload(family, peers, prepare)


def n(length: int) -> int:
    """The length of the one axis that grows with the scale."""
    return round(length * SCALE)


def square(length: int) -> tuple[int, int]:
    side = round(length * SCALE**0.5)
    return side, side


def normal(*shapes: tuple[int, ...], dtype: str = "float32") -> Inputs:
    return lambda library: [library.normal(*shape, dtype=dtype) for shape in shapes]


def positive(*shapes: tuple[int, ...], dtype: str = "float32") -> Inputs:
    return lambda library: [library.positive(*shape, dtype=dtype) for shape in shapes]


def integers(high: int, *shapes: tuple[int, ...], dtype: str = "int64") -> Inputs:
    return lambda library: [library.integers(high, *shape, dtype=dtype) for shape in shapes]


def definite(side: int) -> Inputs:
    return lambda library: [library.definite(square(side)[0])]


def graphs(side: int, entries: int, count: int = 1) -> Inputs:
    return lambda library: [library.csr(n(side), n(entries)) for _ in range(count)]


def both(first: Inputs, second: Inputs) -> Inputs:
    return lambda library: first(library) + second(library)


normal64, positive64 = partial(normal, dtype="float64"), partial(positive, dtype="float64")
octets = partial(integers, 256, dtype="uint8")
MILLION, SQUARE, PICTURE = (n(1_000_000),), square(2000), (n(1080), 1920, 3)
ROW, IMAGES = SQUARE[:1], (n(32), 224, 224, 3)

case = partial(add, "small", peers=NUMPY)
case("add_16", lambda xp, a, b: a + b, normal64((n(16),), (n(16),)))
case("times_scalar_16", lambda xp, a: a * 2.5, normal64((n(16),)))
case("slice", lambda xp, a: a[1:-1, ::2], normal64((n(8), 8)))
case("reshape", lambda xp, a: xp.reshape(a, (-1, 16)), normal64((n(8), 8)))
case("sum_100", lambda xp, a: xp.sum(a), normal64((n(100),)))
case("matmul_4x4", lambda xp, a, b: a @ b, normal64(square(4), square(4)))
case("concat_small", lambda xp, a, b: xp.concat((a, b)), normal64((n(8),), (n(8),)))
case("sqrt_12", lambda xp, a: xp.sqrt(a), positive64((n(12),)))
case("elements", lambda xp, a: a[1, 2] * a[2, 1] + 0.5, normal64((n(8), 8)))
case("dot_3", lambda xp, a, b: xp.dot(a, b), normal64((n(3),), (n(3),)))
case("update_row", programs.update_row, normal64((n(8), 8)))

case = partial(add, "elementwise")
case("add_10k", lambda xp, a, b: a + b, normal(*[(n(10_000),)] * 2))
case("add_1m", lambda xp, a, b: a + b, normal(MILLION, MILLION))
case("add_16m", lambda xp, a, b: a + b, normal(*[(n(16_000_000),)] * 2))
case("add_row", lambda xp, a, b: a + b, normal(SQUARE, ROW))
case("times_rgb", lambda xp, a, b: a * b, normal(PICTURE, (3,)))
case("add_transposed", lambda xp, a, b: a + b.T, normal(SQUARE, SQUARE))
case("exp_f32", lambda xp, a: xp.exp(a), normal(MILLION))
case("tanh_f32", lambda xp, a: xp.tanh(a), normal(MILLION))
case("log_f64", lambda xp, a: xp.log(a), positive64(MILLION))
case("sin_f64", lambda xp, a: xp.sin(a), normal64(MILLION))
case("pow_f32", lambda xp, a, b: a**b, positive(MILLION, MILLION))
case("where", lambda xp, a, b: xp.where(a > 0, a, b), normal(MILLION, MILLION))
case("cast_u8_f32", lambda xp, a: xp.astype(a, xp.float32), octets((n(6_000_000),)))
mixed = both(integers(99, MILLION, dtype="int32"), normal64(MILLION))
case("mixed_i32_f64", lambda xp, a, b: a * b, mixed)

case = partial(add, "reduce")
case("sum_all", lambda xp, a: xp.sum(a), positive(SQUARE))
case("sum_axis0", lambda xp, a: xp.sum(a, axis=0), positive(SQUARE))
case("sum_axis1", lambda xp, a: xp.sum(a, axis=1), positive(SQUARE))
case("sum_short_axis", lambda xp, a: xp.sum(a, axis=1), positive64((*MILLION, 3)))
case("mean_channels", lambda xp, a: xp.mean(a, axis=(0, 1)), positive64(PICTURE))
case("max_axis1", lambda xp, a: xp.max(a, axis=1), normal(SQUARE))
case("argmax_all", lambda xp, a: xp.argmax(a), normal(SQUARE))
case("argmin_axis0", lambda xp, a: xp.argmin(a, axis=0), normal(SQUARE))
case("std_axis0", lambda xp, a: xp.std(a, axis=0), normal64(SQUARE))
case("cumulative_sum", lambda xp, a: xp.cumulative_sum(a), positive64(MILLION))

case = partial(add, "move")
case("transpose_copy", lambda xp, a: flat(xp, a.T), normal(square(2048)))
case("nhwc_to_nchw", lambda xp, a: flat(xp, xp.permute_dims(a, (0, 3, 1, 2))), normal(IMAGES))
case("concat_axis1", lambda xp, a, b: xp.concat((a, b), axis=1), normal(SQUARE, SQUARE))
case("stack_last", lambda xp, *a: xp.stack(a, axis=-1), normal(*[MILLION] * 3))
rows = both(normal((n(100_000), 64)), integers(n(100_000), (n(50_000),)))
case("take_rows", lambda xp, a, i: xp.take(a, i, axis=0), rows)
case("mask_select", lambda xp, a: a[a > 0], normal(MILLION))
case("nonzero", lambda xp, a: xp.nonzero(a > 0), normal(square(1000)))
case("tile", lambda xp, a: xp.tile(a, (8, 8)), normal(square(256)))


def haystack(library: Library) -> list[Any]:
    return [library.xp.sort(library.normal(n(100_000))), library.normal(n(300_000))]


case = partial(add, "sort")
case("sort_f32", lambda xp, a: xp.sort(a, stable=False), normal(MILLION))
case("sort_i64", lambda xp, a: xp.sort(a, stable=False), integers(2**62, MILLION))
case("sort_rows", lambda xp, a: xp.sort(a, axis=1, stable=False), normal((n(2000), 500)))
case("argsort_stable", lambda xp, a: xp.argsort(a, stable=True), normal64((n(300_000),)))
case("unique_counts", lambda xp, a: xp.unique_counts(a), integers(5000, MILLION))
case("searchsorted", lambda xp, a, b: xp.searchsorted(a, b), haystack)

case = partial(add, "routines", peers=NUMPY)
knots = both(positive64(MILLION), normal64((1000,)))
case("interp", lambda xp, x, y: xp.interp(x, xp.linspace(0, 2, len(y)), y), knots)
case("bincount", lambda xp, a: xp.bincount(a), integers(5000, MILLION))
case("histogram", lambda xp, a: xp.histogram(a, 100), normal64(MILLION))
case("histogram2d", lambda xp, a, b: xp.histogram2d(a, b, 50), normal64(*[(n(300_000),)] * 2))
case("digitize", lambda xp, a: xp.digitize(a, xp.linspace(-3, 3, 20)), normal64(MILLION))
case("percentile", lambda xp, a: xp.percentile(a, [5, 50, 95], axis=1), normal64((n(1000), 1000)))
case("argpartition", lambda xp, a: a[xp.argpartition(a, 100)[100]], normal64(MILLION))
case("isin", lambda xp, a, b: xp.isin(a, b), integers(100_000, MILLION, (1000,)))
case("gradient", lambda xp, a: xp.gradient(a), normal64(square(1000)))
case("running_maximum", lambda xp, a: xp.maximum.accumulate(a), normal64(MILLION))
case("polyval", lambda xp, p, x: xp.polyval(p, x), normal64((6,), MILLION))
case("packbits", lambda xp, a: xp.packbits(a > 127), octets((n(8_000_000),)))
case("cov", lambda xp, a: xp.cov(a), normal64((50, n(20_000))))

case = partial(add, "matmul")
for side in (64, 256, 1024):
    case(f"matmul_f32_{side}", lambda xp, a, b: a @ b, normal(*[square(side)] * 2))
case("matmul_f64_1024", lambda xp, a, b: a @ b, normal64(*[square(1024)] * 2))
case("matmul_c128_384", lambda xp, a, b: a @ b, normal(*[square(384)] * 2, dtype="complex128"))
case("gram_tall", lambda xp, a: a.T @ a, normal64((n(50_000), 64)))
case("dense_layer", lambda xp, a, w: a @ w.T, normal((32, 768), (n(3072), 768)))
case("matrix_vector", lambda xp, a, v: a @ v, normal(SQUARE, ROW))
case("batched_16", lambda xp, a, b: a @ b, normal(*[(n(2000), 16, 16)] * 2))
blocks = normal((n(200), 40, 50), (50, 40, 200))
case("tensordot", lambda xp, a, b: xp.tensordot(a, b, axes=((1, 2), (1, 0))), blocks)

case = partial(add, "linalg")
case("solve_1000", lambda xp, a: xp.linalg.solve(a, a[:, :8] + 1.0), definite(1000))
case("cholesky_1000", lambda xp, a: xp.linalg.cholesky(a), definite(1000))
case("qr_2000x200", lambda xp, a: xp.linalg.qr(a), normal64((n(2000), 200)))
case("svd_400", lambda xp, a: xp.linalg.svd(a, full_matrices=False), normal64(square(400)))
case("eigh_400", lambda xp, a: xp.linalg.eigh(a), definite(400))
case("solve_3x3", lambda xp, a, b: xp.linalg.solve(a, b), normal64(square(3), square(3)[:1]))
case("inv_batched_4", lambda xp, a: xp.linalg.inv(a), normal64((n(20_000), 4, 4)))

case = partial(add, "fft")
case("fft_64k", lambda xp, a: xp.fft.fft(a), normal((n(65_536),), dtype="complex128"))
case("fft_prime", lambda xp, a: xp.fft.fft(a), normal((n(10_007),), dtype="complex128"))
case("rfft_frames", lambda xp, a: xp.fft.rfft(a), normal((n(3000), 400)))
case("fftn_512", lambda xp, a: xp.fft.fftn(a), normal(square(512), dtype="complex64"))

case = partial(add, "random", inputs=normal(), peers=NUMPY)
case("uniform", lambda xp: xp.random.default_rng(1).random(n(2_000_000)))
case("normal", lambda xp: xp.random.default_rng(1).standard_normal(MILLION))
case("integers", lambda xp: xp.random.default_rng(1).integers(0, 1000, MILLION))
case("permutation", lambda xp: xp.random.default_rng(1).permutation(n(500_000)))


def unsorted_entries(library: Library) -> list[Any]:
    values, *where = map(library.array, library.power_law(n(200_000), n(2_000_000)))
    return [partial(library.sparse.coo_array, (values, tuple(where)), shape=(n(200_000),) * 2)]


case = partial(add, "sparse")
graph_and_vector = both(graphs(200_000, 2_000_000), normal64((n(200_000),)))
case("csr_vector", lambda xp, a, v: a @ v, graph_and_vector)
case("csr_dense", lambda xp, a, b: a @ b, both(graphs(50_000, 500_000), normal64((n(50_000), 32))))
case("csr_csr", lambda xp, a: a @ a, graphs(30_000, 200_000), NUMPY)
case("csr_add", lambda xp, a, b: a + b, graphs(100_000, 1_000_000, count=2), NUMPY)
# polyad sorts as it builds a COO array and SciPy as it converts one, so both steps are timed.
case("entries_to_csr", lambda xp, build: build().tocsr(), unsorted_entries, NUMPY)

bodies, plate, places = normal64((square(700)[0], 3)), normal64(square(1500)), [MILLION] * 2
images = both(octets(IMAGES), positive((3,), (3,)))

case = partial(add, "programs")
case("kmeans_step", programs.kmeans_step, normal64((n(100_000), 16), (10, 16)))
case("gravity", programs.gravity, bodies)
case("attention", programs.attention, normal(*[(n(12), 256, 64)] * 3))
case("heat_step", programs.heat_step, plate)
case("haversine", programs.haversine, positive64(*places))
case("prepare_images", programs.prepare_images, images)

case = partial(add, "fused", peers=COMPILED, wrap=Library.jit)
case("jit_gelu", programs.gelu, normal(SQUARE))
case("jit_softmax", programs.softmax, normal((n(4000), 1000)))
case("jit_layer_norm", programs.layer_norm, normal((n(4096), 768), (768,)))
case("jit_heat_step", programs.heat_step, plate)
case("jit_haversine", programs.haversine, positive64(*places))
case("jit_gravity", programs.gravity, bodies)
case("jit_prepare_images", programs.prepare_images, images)
case("jit_blend_bytes", programs.blend_bytes, octets(PICTURE, PICTURE))
case("jit_twelve_inputs", programs.weighted_sum, normal(*[(n(500_000),)] * 12))


def add_recurrence(name: str, batch: int, width: int, steps: int) -> None:
    def prepare(library: Library) -> Callable[[], Any]:
        inputs = normal((width, width), (batch, width), (n(steps), batch, width))(library)
        return partial(library.grad(partial(programs.recurrent_loss, library)), *inputs)

    WORKLOADS[name] = Workload("grad", DIFFERENTIATING, prepare)


case = partial(add, "grad", peers=DIFFERENTIATING, wrap=Library.grad)
case("grad_perceptron", programs.perceptron_loss, normal((784, 256), (256, 10), (n(128), 784)))
case("grad_logistic", programs.logistic_loss, normal64((20,), (n(200_000), 20)))
case("grad_attention", programs.attention_loss, normal(*[(n(12), 128, 64)] * 3))
case("grad_roughness", programs.roughness, normal(square(1500)))
case("grad_rosenbrock", programs.rosenbrock, normal64(MILLION))
add_recurrence("grad_rnn_tiny", 1, 16, 500)
add_recurrence("grad_rnn", 32, 128, 100)


def add_loop(name: str, step: Function, inputs: Inputs, is_gradient: bool = False) -> None:
    def prepare(library: Library) -> Callable[[], Any]:
        last = partial(programs.iterate, library, step, n(2000))
        gradient = library.grad(lambda state: library.xp.sum(last(state)))
        return partial(gradient if is_gradient else library.jit(last), *inputs(library))

    WORKLOADS[name] = Workload("loops", ("jax",), prepare)


add_loop("leapfrog", programs.leapfrog, positive64((2, 2)))
add_loop("runge_kutta", programs.runge_kutta, positive64((3,)))
add_loop("runge_kutta_grad", programs.runge_kutta, positive64((3,)), is_gradient=True)
add_loop("pendulum", programs.pendulums, positive64((2,)))
add_loop("pendulums_50", programs.pendulums, positive((2, 50)))
add_loop("pendulums_50_grad", programs.pendulums, positive64((2, 50)), is_gradient=True)
add_loop("power_method_12", programs.power_step, positive64((12,)))
add_loop("matrix_steps_4", programs.matrix_step, normal64((4, 4)))
add_loop("matrix_steps_8", programs.matrix_step, normal((8, 8)))
add_loop("orbits_5", programs.orbits, normal64((2, 5, 3)))
add_loop("diffusion_100", programs.diffusion, normal64((100,)))
