//! The matrix product.

use num_complex::{Complex32, Complex64};

use crate::matrix::{MatMut, MatRef};

/// An element type that [`gemm`] multiplies. Integers wrap.
pub trait Field: bytemuck::Pod + PartialEq + Send + Sync {
    /// The sum of no terms.
    const ZERO: Self;
    /// The product of no factors.
    const ONE: Self;
    /// `self * factor + addend`.
    fn times_plus(self, factor: Self, addend: Self) -> Self;
}

macro_rules! fields {
    ($($T:ty: $zero:expr, $one:expr, $times_plus:expr;)*) => {$(
        impl Field for $T {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
            fn times_plus(self, factor: Self, addend: Self) -> Self {
                let op: fn(Self, Self, Self) -> Self = $times_plus;
                op(self, factor, addend)
            }
        }
    )*};
}

fields! {
    f32: 0.0, 1.0, |a, b, c| a * b + c;
    f64: 0.0, 1.0, |a, b, c| a * b + c;
    Complex32: Self::ZERO, Self::ONE, |a, b, c| a * b + c;
    Complex64: Self::ZERO, Self::ONE, |a, b, c| a * b + c;
    u8: 0, 1, |a, b, c| a.wrapping_mul(b).wrapping_add(c);
    u16: 0, 1, |a, b, c| a.wrapping_mul(b).wrapping_add(c);
    u32: 0, 1, |a, b, c| a.wrapping_mul(b).wrapping_add(c);
    u64: 0, 1, |a, b, c| a.wrapping_mul(b).wrapping_add(c);
}

/// `c = alpha * a * b + beta * c`. If `beta` is zero, `c` is not read.
///
/// # Panics
/// If the shapes disagree.
pub fn gemm<T: Field>(c: MatMut<T>, a: MatRef<T>, b: MatRef<T>, alpha: T, beta: T) {
    // SAFETY: the one product is that of the views themselves.
    unsafe { gemm_batched(c, a, b, alpha, beta, 1, &|_| [0; 3]) }
}

/// [`gemm`] for `count` products; `offsets(i)` moves `[c, a, b]` to product `i`.
///
/// # Safety
/// The moved views must keep V1 and V2, and no two products may share an element of `c`.
pub unsafe fn gemm_batched<T: Field>(
    c: MatMut<T>,
    a: MatRef<T>,
    b: MatRef<T>,
    alpha: T,
    beta: T,
    count: usize,
    offsets: &(dyn Fn(usize) -> [isize; 3] + Sync),
) {
    assert!((c.raw.rows, c.raw.cols, a.raw.cols) == (a.raw.rows, b.raw.cols, b.raw.rows));
    for [to_c, to_a, to_b] in (0..count).map(offsets) {
        let (c, a, b) = (c.raw.shifted(to_c), a.raw.shifted(to_a), b.raw.shifted(to_b));
        for (i, j) in (0..c.rows).flat_map(|i| (0..c.cols).map(move |j| (i, j))) {
            let (row, col) = (a.block(i..i + 1, 0..a.cols), b.block(0..b.rows, j..j + 1));
            // SAFETY: every index is in range, so V1 and V2 apply.
            unsafe {
                let add = |sum, p| (*row.at(0, p)).times_plus(*col.at(p, 0), sum);
                let sum = (0..a.cols).fold(T::ZERO, add);
                let old =
                    if beta == T::ZERO { beta } else { beta.times_plus(*c.at(i, j), T::ZERO) };
                c.at(i, j).write(alpha.times_plus(sum, old));
            }
        }
    }
}
