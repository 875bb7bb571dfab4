//! The matrix product against its definition.
//!
//! The values are small whole numbers, so every order of summation gives the same exact answer.

use std::fmt::Debug;
use std::sync::{Mutex, PoisonError};

use num_complex::{Complex32, Complex64};
use polyad_linalg::{Field, MatMut, MatRef, gemm, gemm_batched};
use polyad_runtime::set_num_threads;
use polyad_simd::{available_levels, cap_simd_level};

/// The reference computes every element type as a Gaussian integer.
type Exact = num_complex::Complex<i64>;

trait Sample: Field + Debug {
    const IS_COMPLEX: bool;
    /// Fills what must be neither read nor written. NaN, where the type has one.
    const POISON: Self;
    fn from_exact(value: Exact) -> Self;
}

macro_rules! samples {
    ($($T:ty),+: $is_complex:expr, $poison:expr, |$value:ident| $convert:expr) => {$(
        impl Sample for $T {
            const IS_COMPLEX: bool = $is_complex;
            const POISON: Self = $poison;
            fn from_exact($value: Exact) -> Self {
                $convert
            }
        }
    )+};
}

samples!(f32, f64: false, Self::NAN, |z| z.re as Self);
samples!(u8, u16, u32, u64: false, 0xa5, |z| z.re as Self);
samples! {
    Complex32, Complex64: true, Self::new(f32::NAN as _, 0.0), |z| Self::new(z.re as _, z.im as _)
}

/// Marsaglia's xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 >> 16) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn values<T: Sample>(&mut self, count: usize) -> Vec<Exact> {
        let mut part = || self.below(7) as i64 - 3;
        (0..count).map(|_| Exact::new(part(), if T::IS_COMPLEX { part() } else { 0 })).collect()
    }
}

#[derive(Clone, Copy, Debug)]
enum Layout {
    C,
    F,
    /// Contiguous rows or columns, far apart.
    WideC,
    WideF,
    Stepped,
    ReversedRows,
    Reversed,
    SameRows,
    SameCols,
}
use Layout::*;

const OUTPUTS: &[Layout] = &[C, C, F, WideC, WideF, Stepped, ReversedRows, Reversed];
const INPUTS: &[Layout] =
    &[C, C, F, F, WideC, WideF, Stepped, ReversedRows, Reversed, SameRows, SameCols];

/// A stack of matrices in one buffer, with poison wherever the layout leaves gaps.
#[derive(Clone)]
struct Stack<T> {
    memory: Vec<T>,
    /// What `memory` holds, for the reference.
    exact: Vec<Exact>,
    shape: [usize; 3],
    strides: [isize; 3],
    start: isize,
}

impl<T: Sample> Stack<T> {
    fn new(random: &mut Random, shape: [usize; 3], layout: Layout) -> Self {
        let [count, rows, cols] = shape.map(|len| len as isize);
        let wide = |len: isize| len + if rows * cols < 20_000 { 530 } else { 3 };
        let (row_stride, col_stride) = match layout {
            C => (cols, 1),
            F => (1, rows),
            WideC => (wide(cols), 1),
            WideF => (1, wide(rows)),
            Stepped => (2 * cols + 1, 2),
            ReversedRows => (-cols, 1),
            Reversed => (-1, -rows),
            SameRows => (0, 1),
            SameCols => (1, 0),
        };
        let reach = [(rows - 1).max(0) * row_stride, (cols - 1).max(0) * col_stride];
        let each = reach[0].abs() + reach[1].abs() + 2;
        let start = 1 - reach[0].min(0) - reach[1].min(0);
        let len = (count * each + 1) as usize;
        let (memory, exact) = (vec![T::POISON; len], random.values::<T>(len));
        let mut stack =
            Self { memory, exact, shape, strides: [each, row_stride, col_stride], start };
        for index in stack.indices() {
            let at = stack.offset(index);
            stack.memory[at] = T::from_exact(stack.exact[at]);
        }
        stack
    }

    fn indices(&self) -> impl Iterator<Item = [usize; 3]> + use<T> {
        let [count, rows, cols] = self.shape;
        (0..count * rows * cols).map(move |i| [i / cols / rows, i / cols % rows, i % cols])
    }

    fn offset(&self, index: [usize; 3]) -> usize {
        (0..3).fold(self.start, |at, axis| at + index[axis] as isize * self.strides[axis]) as usize
    }

    fn value(&self, index: [usize; 3]) -> Exact {
        self.exact[self.offset(index)]
    }

    fn transposed(&self) -> Self {
        let (mut shape, mut strides) = (self.shape, self.strides);
        shape.swap(1, 2);
        strides.swap(1, 2);
        Self { shape, strides, ..self.clone() }
    }
}

/// Runs the product; `b` is read from the memory of `a` if `b_is_in_a`.
fn multiply<T: Sample>(
    c: &mut Stack<T>,
    [a, b]: [&Stack<T>; 2],
    b_is_in_a: bool,
    [alpha, beta]: [T; 2],
) {
    let steps = [c.strides[0], a.strides[0], b.strides[0]];
    // Nested loops, where the count allows.
    let outer = [3, 2].into_iter().find(|&len| c.shape[0].is_multiple_of(len)).unwrap_or(1);
    let inner = c.shape[0] / outer;
    let loops = [(outer, steps.map(|step| step * inner as isize)), (inner, steps)];
    // SAFETY: `Stack::new` sized each buffer for its strides, and outputs never repeat an element,
    // so V1 and V2 hold for every matrix of the stacks.
    unsafe {
        let input = |x: &Stack<T>, memory: &[T]| {
            let ptr = memory.as_ptr().wrapping_offset(x.start);
            MatRef::from_raw_parts(ptr, x.shape[1], x.shape[2], x.strides[1], x.strides[2])
        };
        let (a, b) = (input(a, &a.memory), input(b, if b_is_in_a { &a.memory } else { &b.memory }));
        let ptr = c.memory.as_mut_ptr().wrapping_offset(c.start);
        let out = MatMut::from_raw_parts(ptr, c.shape[1], c.shape[2], c.strides[1], c.strides[2]);
        gemm_batched(out, a, b, alpha, beta, &loops).unwrap();
    }
}

/// Runs `check` at every vector level, on one thread and on several.
fn on_every_machine(mut check: impl FnMut(&str)) {
    static SETTINGS: Mutex<()> = Mutex::new(());
    let _ours = SETTINGS.lock().unwrap_or_else(PoisonError::into_inner);
    let uneven = available_levels().max().map(|widest| (widest, 3));
    for (level, threads) in
        available_levels().flat_map(|level| [(level, 1), (level, 2)]).chain(uneven)
    {
        cap_simd_level(level);
        set_num_threads(threads);
        check(&format!("{level}, {threads} threads"));
    }
}

/// Checks one size in random layouts; with `gram`, `b` is `a` transposed.
fn check<T: Sample>(random: &mut Random, [count, m, n, k]: [usize; 4], gram: bool) {
    let layouts = [random.pick(OUTPUTS), random.pick(INPUTS), random.pick(INPUTS)];
    let mut before = Stack::<T>::new(random, [count, m, n], layouts[0]);
    let a = Stack::<T>::new(random, [count, m, k], layouts[1]);
    let b = if gram { a.transposed() } else { Stack::new(random, [count, k, n], layouts[2]) };
    let any = random.values::<T>(2);
    let alpha = random.pick(&[Exact::ONE, any[0]]);
    let beta = random.pick(&[Exact::ZERO, Exact::ZERO, Exact::ONE, any[1]]);

    let rows: Vec<_> = a.indices().map(|index| a.value(index)).collect();
    let by_cols = b.transposed();
    let cols: Vec<_> = by_cols.indices().map(|index| by_cols.value(index)).collect();
    let mut want = before.memory.clone();
    for index @ [item, i, j] in before.indices() {
        let (row, col) = (&rows[(item * m + i) * k..][..k], &cols[(item * n + j) * k..][..k]);
        let (sum, at) = (dot(row, col), before.offset(index));
        want[at] = T::from_exact(alpha * sum + beta * before.exact[at]);
        if beta == Exact::ZERO {
            before.memory[at] = T::POISON;
        }
    }

    on_every_machine(|machine| {
        let mut c = Stack { exact: Vec::new(), memory: before.memory.clone(), ..before };
        multiply(&mut c, [&a, &b], gram, [alpha, beta].map(T::from_exact));
        let differs = |(x, y): (&T, &T)| x != y && bytemuck::bytes_of(x) != bytemuck::bytes_of(y);
        if let Some(at) = c.memory.iter().zip(&want).position(differs) {
            panic!(
                "{} {count} of {m}x{k}x{n}, {layouts:?}, alpha {alpha}, beta {beta}, {machine}: \
                 {:?} for {:?} at {at}",
                std::any::type_name::<T>(),
                c.memory[at],
                want[at]
            );
        }
    });
}

fn dot(x: &[Exact], y: &[Exact]) -> Exact {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// Checks `rounds` sizes for each element type, and more for the two that have the most kernels.
fn check_sizes(rounds: usize, gram: bool, size: impl Fn(&mut Random) -> [usize; 4]) {
    let checks = [
        check::<f32>,
        check::<f32>,
        check::<f64>,
        check::<f64>,
        check::<Complex32>,
        check::<Complex64>,
        check::<u8>,
        check::<u16>,
        check::<u32>,
        check::<u64>,
    ];
    // An emulator's arithmetic is a hundred times slower.
    let rounds =
        if std::env::var_os("POLYAD_EMULATED").is_some() { rounds.div_ceil(10) } else { rounds };
    let mut random = Random(0x9e37_79b9_7f4a_7c15);
    for check in (0..rounds).flat_map(|_| checks) {
        let size = size(&mut random);
        check(&mut random, size, gram);
    }
}

/// One of `edges`, or a neighbour.
fn near(random: &mut Random, edges: &[usize]) -> usize {
    random.pick(edges) + random.below(3) - 1
}

#[test]
fn empty_and_tiny_products() {
    check_sizes(150, false, |r| [r.pick(&[0, 1, 1, 3]), r.below(6), r.below(6), r.below(6)]);
}

#[test]
fn every_shape_of_tile() {
    check_sizes(150, false, |r| [1, 1 + r.below(18), 1 + r.below(70), 1 + r.below(40)]);
}

#[test]
fn sizes_around_the_blocks() {
    check_sizes(10, false, |r| {
        let mut size = [
            near(r, &[16, 48, 96, 128, 192]),
            near(r, &[8, 32, 64]),
            near(r, &[16, 128, 256, 512, 1024]),
        ];
        size.rotate_left(r.below(3));
        size.swap(0, r.below(3));
        [1, size[0], size[1], size[2]]
    });
}

#[test]
fn thin_products() {
    check_sizes(10, false, |r| {
        let mut size =
            [1 + r.below(5), near(r, &[2, 8, 16, 40]), near(r, &[1024, 2048, 4096, 8200])];
        size.rotate_left(r.below(3));
        size.swap(0, r.below(3));
        [1, size[0], size[1], size[2]]
    });
}

#[test]
fn a_vector_times_a_matrix() {
    check_sizes(20, false, |r| [1, 1, 30 + r.below(600), 1 + r.below(40)]);
    check_sizes(20, false, |r| [1, 30 + r.below(600), 1, 1 + r.below(40)]);
    check_sizes(4, false, |r| [1, 1, near(r, &[20_000, 70_000]), near(r, &[9])]);
}

#[test]
fn large_outputs_and_long_sums() {
    check_sizes(1, false, |r| [1, near(r, &[200]), near(r, &[600]), near(r, &[40])]);
    check_sizes(1, false, |r| [1, near(r, &[140]), near(r, &[270]), near(r, &[530])]);
    check_sizes(3, false, |r| [1, 1 + r.below(3), 1 + r.below(3), near(r, &[70_000])]);
}

#[test]
fn stacks() {
    check_sizes(8, false, |r| [1 + r.below(200), 1 + r.below(9), 1 + r.below(17), 1 + r.below(9)]);
    check_sizes(30, false, |r| [2 + r.below(60), 1 + r.below(4), 1 + r.below(4), 1 + r.below(40)]);
    check_sizes(2, false, |r| {
        [1000 + r.below(2000), 1 + r.below(4), 1 + r.below(4), near(r, &[3, 8])]
    });
    check_sizes(2, false, |r| [2 + r.below(4), near(r, &[64]), near(r, &[64]), near(r, &[100])]);
}

#[test]
fn a_matrix_times_its_own_transpose() {
    check_sizes(6, true, |r| {
        let (n, k) = r.pick(&[(3, 9), (20, 4200), (64, 600), (100, 130), (280, 70)]);
        let n = near(r, &[n]);
        [1 + r.below(2), n, n, k]
    });
}

fn product<T: Field>(a: &[T], b: &[T], [m, n, k]: [usize; 3]) -> Vec<T> {
    let mut c = vec![T::ZERO; m * n];
    let (a, b) = (MatRef::row_major(a, m, k), MatRef::row_major(b, k, n));
    gemm(MatMut::row_major(&mut c, m, n), a, b, T::ONE, T::ZERO).unwrap();
    c
}

#[test]
fn infinities_and_nans_reach_exactly_their_own_sums() {
    for size @ [m, n, k] in [[3, 3, 3], [7, 1, 37], [1, 37, 21], [13, 19, 11], [150, 70, 301]] {
        let (mut a, mut b) = (vec![1.0_f64; m * k], vec![2.0; k * n]);
        (a[k - 1], a[m / 2 * k], b[k / 2 * n + n / 2]) = (f64::INFINITY, 0.0, f64::NEG_INFINITY);
        (a[m * k - 2], b[k * n - 1]) = (f64::NAN, if n > 1 { 0.0 } else { 2.0 });
        let complex = |x: &[f64]| x.iter().map(|&x| Complex64::new(x, x.min(1.0))).collect();
        let (za, zb): (Vec<_>, Vec<_>) = (complex(&a), complex(&b));
        let same = |x: f64, y: f64| x == y || x.is_nan() && y.is_nan();
        on_every_machine(|machine| {
            let (c, zc) = (product(&a, &b, size), product(&za, &zb, size));
            for (at, i, j) in (0..m * n).map(|at| (at, at / n, at % n)) {
                let want: f64 = (0..k).map(|p| a[i * k + p] * b[p * n + j]).sum();
                let z: Complex64 = (0..k).map(|p| za[i * k + p] * zb[p * n + j]).sum();
                assert!(same(c[at], want), "{size:?} at {at}, {machine}");
                assert!(
                    same(zc[at].re, z.re) && same(zc[at].im, z.im),
                    "{size:?} at {at}, {machine}"
                );
            }
        });
    }
}

#[test]
fn long_float32_sums_stay_accurate() {
    let (tenths, ones) = (vec![0.1_f32; 10_000_000], vec![1.0; 10_000_000]);
    for [m, n] in [[1, 1], [1, 4], [4, 4]] {
        let k = tenths.len() / n;
        let want = f64::from(0.1_f32) * k as f64;
        on_every_machine(|machine| {
            for sum in product(&tenths[..m * k], &ones, [m, n, k]) {
                assert!((f64::from(sum) / want - 1.0).abs() < 2e-5, "{sum} for {want}, {machine}");
            }
        });
    }
}

#[test]
#[should_panic(expected = "gemm: cannot multiply (2, 3) by (2, 3) into (2, 3)")]
fn shapes_must_agree() {
    let a = MatRef::row_major(&[0.0; 6], 2, 3);
    gemm(MatMut::row_major(&mut [0.0; 6], 2, 3), a, a, 1.0, 0.0).unwrap();
}
