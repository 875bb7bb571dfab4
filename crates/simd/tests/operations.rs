//! Every operation, at each level that the CPU has, against scalar arithmetic.

use std::fmt::Debug;

use num_complex::Complex;
use num_traits::{Num, NumCast};
use polyad_simd::{
    Lane, MAX_LANES, Portable, Prefix, RealLane, Scalar, Simd, Span, Vector, available_levels,
    block_side, cap_simd_level, dispatch,
};

/// A lane whose oracle is the arithmetic of `num_traits`.
trait Sample: Lane + Num + Debug {
    /// The number with these parts. A real type drops `im`.
    fn from_parts(re: i32, im: i32) -> Self;

    fn conjugate(self) -> Self {
        self
    }
}

macro_rules! samples {
    ($($T:ty),+) => {$(
        impl Sample for $T {
            fn from_parts(re: i32, _: i32) -> Self {
                re as Self
            }
        }
    )+};
}

samples!(f32, f64, i32, i64);

impl<R: Sample + std::ops::Neg<Output = R>> Sample for Complex<R>
where
    Self: Lane,
{
    fn from_parts(re: i32, im: i32) -> Self {
        Self::new(R::from_parts(re, 0), R::from_parts(im, 0))
    }

    fn conjugate(self) -> Self {
        self.conj()
    }
}

/// Small integers of both signs, so that sums and products are exact. None repeats within 257.
fn numbers<T: Sample>(seed: usize, len: usize) -> Vec<T> {
    let number = |index: usize| ((index + seed) * (2 * seed + 37) % 257) as i32 - 128;
    (0..len).map(|index| T::from_parts(number(index), number(index + 99))).collect()
}

fn vector<S: Simd, T: Lane>(simd: S, items: &[T]) -> Vector<S, T> {
    Vector::new(simd, bytemuck::pod_read_unaligned(bytemuck::cast_slice(items)))
}

fn items<S: Simd, T: Lane>(vectors: &[Vector<S, T>]) -> Vec<T> {
    vectors
        .iter()
        .flat_map(|vector| {
            let bytes = bytemuck::bytes_of(&vector.raw);
            bytes.chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned)
        })
        .collect()
}

/// Asserts that the lanes of some vectors, in order, are `want` of each index.
#[track_caller]
fn check<S: Simd, T: Sample>(got: &[Vector<S, T>], want: impl Fn(usize) -> T) {
    let got = items(got);
    let want: Vec<T> = (0..got.len()).map(want).collect();
    assert_eq!(got, want, "{}", std::any::type_name::<Vector<S, T>>());
}

/// Defines a test for each function, which calls it for each type on each kind of vector.
macro_rules! tests {
    ($($name:ident: $($T:ty),+;)+) => {
        mod at_every_level {
            use super::*;

            /// The level is shared by the tests' threads.
            static LEVEL: std::sync::Mutex<()> = std::sync::Mutex::new(());

            $(#[test]
            fn $name() {
                let _guard = LEVEL.lock();
                for level in available_levels() {
                    assert_eq!(cap_simd_level(level), level);
                    $(dispatch!(|simd| super::$name::<_, $T>(simd));)+
                }
                $(super::$name::<_, $T>(Portable::<_, 16>(Scalar));)+
                $(super::$name::<_, $T>(Portable::<_, 64>(Scalar));)+
            })+
        }
    };
}

tests! {
    arithmetic: f32, f64, Complex<f32>, Complex<f64>, i32, i64;
    real_arithmetic: f32, f64;
    partial_vectors: f32, f64, Complex<f32>, Complex<f64>, i32, i64;
    block_transposes: f32, f64, Complex<f64>;
    shuffles: f32, f64, i32, i64;
    sorting_steps: i32, i64;
}

fn arithmetic<S: Simd, T: Sample>(simd: S) {
    let [a, b, c] = [1, 2, 3].map(|seed| numbers::<T>(seed, Vector::<S, T>::LANES));
    let [x, y, z] = [&a, &b, &c].map(|items| vector(simd, items));
    check(&[Vector::splat(simd, a[0])], |_| a[0]);
    check(&[Vector::zero(simd)], |_| T::zero());
    check(&[x + y], |i| a[i] + b[i]);
    check(&[x - y], |i| a[i] - b[i]);
    check(&[x * y], |i| a[i] * b[i]);
    check(&[x.add_product(y, z)], |i| a[i] + b[i] * c[i]);
    check(&[x.add_conj_product(y, z)], |i| a[i] + b[i].conjugate() * c[i]);
    assert_eq!(x.reduce_sum(), a.iter().fold(T::zero(), |sum, &item| sum + item));
}

fn real_arithmetic<S: Simd, T: Sample + RealLane>(simd: S) {
    let lanes = Vector::<S, T>::LANES;
    for seed in 1..40 {
        let [a, mut b] = [seed, seed + 1].map(|seed| numbers::<T>(seed, lanes));
        b[seed % lanes] = a[seed % lanes];
        let (x, y, half) = (vector(simd, &a), vector(simd, &b), NumCast::from(0.5).unwrap());
        check(&[x.sub_product(y, y)], |i| a[i] - b[i] * b[i]);
        check(&[x / (y + Vector::splat(simd, half))], |i| a[i] / (b[i] + half));
        check(&[-x], |i| -a[i]);
        check(&[x.abs().sqrt()], |i| a[i].abs().sqrt());
        check(&[x.max(y)], |i| a[i].max(b[i]));
        check(&[x.if_else(x.greater(y), -x)], |i| if a[i] > b[i] { a[i] } else { -a[i] });
        check(&[x.if_else(x.equal(y), -x)], |i| if a[i] == b[i] { a[i] } else { -a[i] });
        assert_eq!(x.reduce_max(), a.iter().copied().fold(T::neg_infinity(), T::max));
    }
    // `(1 + ε)(1 - ε)` rounds to one, unless it is fused with the sum.
    let (one, epsilon) = (T::one(), T::epsilon());
    let [sum, x, y] = [one, one + epsilon, one - epsilon].map(|item| Vector::splat(simd, item));
    let error = if S::IS_NATIVE { epsilon * epsilon } else { T::zero() };
    check(&[sum.sub_product(x, y), sum.add_product(-x, y)], |_| error);
}

fn partial_vectors<S: Simd, T: Sample>(simd: S) {
    let (lanes, fill) = (Vector::<S, T>::LANES, T::from_parts(1000, 1000));
    let a = numbers::<T>(1, 5 * lanes);
    let x = vector(simd, &a[..lanes]);
    for len in 0..=lanes + 1 {
        let padded = |i: usize, fill| if i < len.min(lanes) { a[i] } else { fill };
        let want: Vec<T> = (0..=lanes).map(|i| padded(i, fill)).collect();
        let [mut truncated, mut prefixed] = [(); 2].map(|()| vec![fill; lanes + 1]);
        check(&[Vector::load_padded(simd, &a[..len], fill)], |i| padded(i, fill));
        x.store_truncated(&mut truncated[..len]);
        let prefix = Prefix::new(simd, len);
        // SAFETY: both slices hold more than a vector.
        unsafe {
            check(&[Vector::load_prefix(simd, prefix, a.as_ptr())], |i| padded(i, T::zero()));
            x.store_prefix(prefix, prefixed.as_mut_ptr());
        }
        assert_eq!([&truncated, &prefixed], [&want; 2], "{len} of {lanes} lanes");
    }
    for len in 0..a.len() {
        let [mut singly, mut by_fours] = [(); 2].map(|()| vec![fill; a.len()]);
        let add_to = |to: &mut [T], span: Span<S, T>| span.store(to, span.load(to) + span.load(&a));
        Span::cover(simd, len, |span| add_to(&mut singly, span));
        Span::cover_by_fours(simd, len, |spans| {
            spans.into_iter().for_each(|span| add_to(&mut by_fours, span));
        });
        let want: Vec<T> = (0..a.len()).map(|i| if i < len { fill + a[i] } else { fill }).collect();
        assert_eq!([&singly, &by_fours], [&want; 2], "{len} items in vectors of {lanes}");
    }
}

fn block_transposes<S: Simd, T: Sample>(simd: S) {
    let side = block_side::<T>();
    let (from, mut to) = (numbers::<T>(1, 11 * side), vec![T::zero(); 9 * side]);
    // SAFETY: each side has `side` rows, and its stride is at least `side`.
    unsafe { simd.transpose_block((to.as_mut_ptr(), 9), (from.as_ptr(), 11)) };
    for (index, &item) in to.iter().enumerate() {
        let (row, col) = (index / 9, index % 9);
        assert_eq!(item, if col < side { from[col * 11 + row] } else { T::zero() });
    }
}

fn shuffles<S: Simd, T: Sample>(simd: S) {
    let lanes = Vector::<S, T>::LANES;
    if lanes == 1 {
        return;
    }
    let a = numbers::<T>(1, MAX_LANES * lanes);
    let mut square: [_; MAX_LANES] =
        std::array::from_fn(|row| vector(simd, &a[row * lanes..][..lanes]));
    let [x, y, ..] = square;
    let halves: Vec<_> = a.chunks(lanes / 2).collect();
    check(&x.pair_halves(y), |i| [halves[0], halves[2], halves[1], halves[3]].concat()[i]);
    check(&x.zip(y), |i| a[i % 2 * lanes + i / 2]);
    check(&x.unzip(y), |i| a[i % lanes * 2 + i / lanes]);
    check(&[x.swap_pairs()], |i| a[if i % 2 == 0 { i + 1 } else { i - 1 }]);
    groups::<S, T, 2>(x, y);
    groups::<S, T, 4>(x, y);
    groups::<S, T, 8>(x, y);
    groups::<S, T, 16>(x, y);
    Vector::transpose(&mut square);
    check(&square[..lanes], |i| a[i % lanes * lanes + i / lanes]);
}

fn groups<S: Simd, T: Sample, const GROUP: usize>(x: Vector<S, T>, y: Vector<S, T>) {
    let (a, b) = (items(&[x]), items(&[y]));
    if GROUP <= a.len() {
        let want: Vec<_> = a.chunks(GROUP).flat_map(|group| group.iter().rev()).collect();
        check(&[x.reverse_groups::<GROUP>()], |i| *want[i]);
    }
    let group = GROUP.min(if S::ZIPS_HALVES_APART { a.len() / 2 } else { a.len() });
    let zipped: Vec<T> = a.iter().zip(&b).flat_map(|(&a, &b)| [a, b]).collect();
    let half = |half: usize| zipped.chunks(group).skip(half).step_by(2).flatten();
    let want: Vec<_> = half(0).chain(half(1)).collect();
    check(&x.zip_groups::<GROUP>(y), |i| *want[i]);
}

fn sorting_steps<S: Simd, T: Sample + Ord + num_traits::Bounded>(simd: S) {
    let lanes = Vector::<S, T>::LANES;
    for seed in 1..40 {
        let [mut a, mut b] = [seed, seed + 1].map(|seed| numbers::<T>(seed, lanes));
        a[seed / 3 % lanes] = [T::min_value(), T::max_value(), b[seed / 3 % lanes]][seed % 3];
        b[seed % lanes] = [T::min_value(), T::max_value(), b[0], b[0], b[0]][seed % 5];
        let (x, y) = (vector(simd, &a), vector(simd, &b));
        let [least, greatest] = x.min_max(y);
        check(&[least], |i| a[i].min(b[i]));
        check(&[greatest], |i| a[i].max(b[i]));
        assert_eq!(
            x.less_bits(y),
            (0..lanes).filter(|&i| a[i] < b[i]).map(|i| 1 << i).sum::<u32>()
        );
    }
    let a = numbers::<T>(1, lanes);
    // Every mask of up to 8 lanes, and a spread of those of 16.
    for bits in (0..1_u32 << lanes).step_by(if lanes > 8 { 85 } else { 1 }) {
        let side =
            |bit| (0..lanes).filter(|i| bits >> i & 1 == bit).map(|i| a[i]).collect::<Vec<_>>();
        for room in [lanes, 2 * lanes] {
            let mut to = vec![T::zero(); room];
            let ends = to.as_mut_ptr_range();
            // SAFETY: the two ends have the same vector of room, or one each.
            unsafe { simd.store_split(vector(simd, &a).raw, bits, ends.start, ends.end) };
            assert!(to.starts_with(&side(1)) && to.ends_with(&side(0)), "{bits:b}: {to:?}");
        }
    }
}
