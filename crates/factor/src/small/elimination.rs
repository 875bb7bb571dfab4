//! Gaussian elimination, substitution and Cholesky's method, on a group of matrices.

use polyad_linalg::Number;
use polyad_simd::{Simd, Span, Vector, with_simd};

use super::group::{Group, LaneMatrices, PerLane};
use super::split_vector::{Divisors, Reals, SplitVector};
use crate::base::stack::{Diagonal, Triangle};
use crate::base::{Real, Scalar};

/// Calls `work` for each vector of members, and gathers the numbers that it returns.
#[inline(always)]
fn each_vector<S: Simd, T: Scalar>(
    simd: S,
    vectors: usize,
    mut work: impl FnMut(usize) -> Reals<S, T>,
) -> PerLane<T> {
    let mut results = [T::Real::ZERO; _];
    for vector in 0..vectors {
        let span = Span::whole(simd, vector * Reals::<S, T>::LANES, results.len());
        span.store(&mut results, work(vector));
    }
    results
}

/// Eliminates with partial pivoting, on `a` and `b` alike, until the upper triangle of `a` is `U`.
/// Returns the sign of each permutation.
pub fn reduce_to_upper<T: Scalar>(a: &mut Group<T>, b: &mut Group<T>) -> PerLane<T> {
    let (n, cols) = (a.rows, b.cols);
    with_simd!(|simd| each_vector::<_, T>(
        simd,
        a.vectors(simd),
        #[inline(always)]
        |vector| reduce_lanes(
            simd,
            a.lane_matrices(simd, vector),
            b.lane_matrices(simd, vector),
            n,
            cols
        ),
    ))
}

#[inline(always)]
fn reduce_lanes<S: Simd, T: Scalar>(
    simd: S,
    mut a: LaneMatrices<S, T>,
    mut b: LaneMatrices<S, T>,
    n: usize,
    cols: usize,
) -> Reals<S, T> {
    let (zero, one) = (Vector::zero(simd), Vector::splat(simd, T::Real::ONE));
    let mut sign = one;
    for step in 0..n.saturating_sub(1) {
        // How far below the diagonal each pivot lies.
        let (mut depth, mut pivot_depth, mut largest) = (zero, zero, a.get(step, step).abs1());
        for row in step + 1..n {
            depth = depth + one;
            let size = a.get(row, step).abs1();
            let wins = size.greater(largest);
            (pivot_depth, largest) =
                (depth.if_else(wins, pivot_depth), size.if_else(wins, largest));
        }
        sign = sign.if_else(pivot_depth.equal(zero), -sign);
        for row in step + 1..n {
            let depth = Vector::splat(simd, T::Real::narrow((row - step) as f64));
            let chosen = pivot_depth.equal(depth);
            if one.if_else(chosen, zero).reduce_max() > T::Real::ZERO {
                exchange(&mut a, chosen, [step, row], step..n);
                exchange(&mut b, chosen, [step, row], 0..cols);
            }
        }
        let pivot = Divisors::new(a.get(step, step));
        for row in step + 1..n {
            let multiplier = pivot.divide(a.get(row, step));
            for col in step + 1..n {
                a.set(row, col, a.get(row, col).sub_rounded_product(multiplier, a.get(step, col)));
            }
            for col in 0..cols {
                b.set(row, col, b.get(row, col).sub_product(multiplier, b.get(step, col)));
            }
        }
    }
    sign
}

#[inline(always)]
fn exchange<S: Simd, T: Scalar>(
    matrices: &mut LaneMatrices<S, T>,
    chosen: S::Mask,
    [first, second]: [usize; 2],
    cols: std::ops::Range<usize>,
) {
    for col in cols {
        let (x, y) = (matrices.get(first, col), matrices.get(second, col));
        matrices.set(first, col, y.if_else(chosen, x));
        matrices.set(second, col, x.if_else(chosen, y));
    }
}

/// `b = t⁻¹ b`. Returns zero for each member that is singular, and one for the rest.
pub fn substitute<T: Scalar>(
    t: &mut Group<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: &mut Group<T>,
) -> PerLane<T> {
    let (n, cols) = (t.rows, b.cols);
    with_simd!(|simd| each_vector::<_, T>(
        simd,
        t.vectors(simd),
        #[inline(always)]
        |vector| {
            let (t, mut b) = (t.lane_matrices(simd, vector), b.lane_matrices(simd, vector));
            let mut flags = Vector::splat(simd, T::Real::ONE);
            for step in 0..n {
                let (row, unsolved) = match triangle {
                    Triangle::Lower => (step, step + 1..n),
                    Triangle::Upper => (n - 1 - step, 0..n - 1 - step),
                };
                if diagonal == Diagonal::Stored {
                    flags = Vector::zero(simd).if_else(t.get(row, row).is_zero(), flags);
                    let pivot = Divisors::new(t.get(row, row));
                    for col in 0..cols {
                        b.set(row, col, pivot.divide(b.get(row, col)));
                    }
                }
                for col in 0..cols {
                    let known = b.get(row, col);
                    for other in unsolved.clone() {
                        b.set(other, col, b.get(other, col).sub_product(t.get(other, row), known));
                    }
                }
            }
            flags
        },
    ))
}

/// Replaces each member by its factor. Returns one for each that is positive definite, else zero.
pub fn cholesky<T: Scalar>(a: &mut Group<T>, triangle: Triangle) -> PerLane<T> {
    let n = a.rows;
    // The upper factor is the transpose of the lower factor of the transpose.
    let at = move |row, col| if triangle == Triangle::Lower { (row, col) } else { (col, row) };
    with_simd!(|simd| each_vector::<_, T>(
        simd,
        a.vectors(simd),
        #[inline(always)]
        |vector| {
            let mut a = a.lane_matrices(simd, vector);
            let (zero, mut flags) = (Vector::zero(simd), Vector::splat(simd, T::Real::ONE));
            for col in 0..n {
                let mut root = zero;
                for row in col..n {
                    let (i, j) = at(row, col);
                    let mut sum = a.get(i, j);
                    for k in 0..col {
                        let (x, y) = (at(row, k), at(col, k));
                        sum = sum.sub_product(a.get(x.0, x.1), a.get(y.0, y.1).conj());
                    }
                    if row == col {
                        (flags, root) = (flags.if_else(sum.re.greater(zero), zero), sum.re.sqrt());
                        a.set(i, j, SplitVector::from_real(root));
                    } else {
                        a.set(i, j, sum.divided(root));
                        a.set(j, i, SplitVector::zero(simd));
                    }
                }
            }
            flags
        },
    ))
}
