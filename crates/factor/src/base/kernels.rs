//! Vector loops over a few rows.

use bytemuck::cast_slice;
use num_traits::Float;
use polyad_linalg::Number;
use polyad_simd::{Simd, Vector, spans, with_simd};

use super::{Divisor, Real, Rows, RowsMut, Scalar};

/// `y = (y - Σ weight(k) · rows[k]) / divisor`: one step of any substitution.
#[inline(always)]
pub fn eliminate<S: Simd, T: Scalar>(
    simd: S,
    y: &mut [T],
    rows: Rows<T>,
    weight: impl Fn(usize) -> T,
    divisor: Option<Divisor<T>>,
) {
    combine::<S, T, true>(simd, y, rows, weight, divisor);
}

/// `y -= Σ weight(k) · rows[k]`, with each product rounded before it is subtracted.
///
/// That usually undoes the rounding of a multiplier, so repeated rows or columns leave a pivot of
/// exactly zero. A fused operation would keep the error, and the matrix would pass as regular.
#[inline(always)]
pub fn eliminate_rounding<S: Simd, T: Scalar>(
    simd: S,
    y: &mut [T],
    rows: Rows<T>,
    weight: impl Fn(usize) -> T,
) {
    combine::<S, T, false>(simd, y, rows, weight, None);
}

#[inline(always)]
fn combine<S: Simd, T: Scalar, const FUSED: bool>(
    simd: S,
    y: &mut [T],
    rows: Rows<T>,
    weight: impl Fn(usize) -> T,
    divisor: Option<Divisor<T>>,
) {
    let rows = rows.block(.., ..y.len());
    spans!(cover_by_fours(simd, y.len()), |spans| {
        let mut sums = [Vector::zero(simd); 4];
        for i in 0..4 {
            sums[i] = spans[i].load(y);
        }
        for k in 0..rows.height() {
            let (factor, row) = (Vector::splat(simd, -weight(k)), rows.row(k));
            for i in 0..4 {
                let x = spans[i].load(row);
                sums[i] = if FUSED { sums[i].add_product(factor, x) } else { sums[i] + factor * x };
            }
        }
        for i in 0..4 {
            match divisor {
                _ if spans[i].start() >= y.len() => {}
                Some(divisor) => spans[i].store(y, divisor.divide_lanes(sums[i])),
                None => spans[i].store(y, sums[i]),
            }
        }
    });
}

/// `y -= Σ weights[k] · rows[k]`.
pub fn subtract_rows<T: Scalar>(y: &mut [T], rows: Rows<T>, weights: &[T]) {
    with_simd!(|simd| eliminate(simd, y, rows, |k| weights[k], None));
}

/// `x /= divisor`.
#[inline(always)]
pub fn divide<S: Simd, T: Scalar>(simd: S, x: &mut [T], divisor: Divisor<T>) {
    spans!(cover(simd, x.len()), |span| span.store(x, divisor.divide_lanes(span.load(x))));
}

/// `x *= factor`.
#[inline(always)]
pub fn scale<S: Simd, T: Scalar>(simd: S, x: &mut [T], factor: T) {
    let factor = Vector::splat(simd, factor);
    spans!(cover(simd, x.len()), |span| span.store(x, factor * span.load(x)));
}

/// `y += factor · x`.
#[inline(always)]
pub fn axpy<S: Simd, T: Scalar>(simd: S, y: &mut [T], factor: T, x: &[T]) {
    let factor = Vector::splat(simd, factor);
    spans!(cover(simd, y.len()), |span| {
        span.store(y, span.load(y).add_product(factor, span.load(x)));
    });
}

/// `Σ x[j] · y[j]`, with `x` conjugated if asked.
#[inline(always)]
pub fn dot<S: Simd, T: Scalar>(simd: S, conjugate: bool, x: &[T], y: &[T]) -> T {
    let mut sums = [Vector::zero(simd); 4];
    spans!(cover_by_fours(simd, x.len()), |spans| {
        for i in 0..4 {
            let (x, y) = (spans[i].load(x), spans[i].load(y));
            sums[i] =
                if conjugate { sums[i].add_conj_product(x, y) } else { sums[i].add_product(x, y) };
        }
    });
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}

/// `Σ |x[j]|²`, with no care for overflow.
#[inline(always)]
pub fn sum_of_squares<S: Simd, T: Scalar>(simd: S, x: &[T]) -> T::Real {
    dot(simd, false, cast_slice(x), cast_slice(x))
}

/// The Euclidean norm of finite numbers, with no overflow or underflow on the way.
pub fn norm<T: Scalar>(x: &[T]) -> T::Real {
    let squares = with_simd!(|simd| sum_of_squares(simd, x));
    if squares > T::Real::TINY && squares.is_finite() {
        return squares.sqrt();
    }
    let factor = largest_part(Rows::packed(x, 1, x.len())).map_or(T::Real::ONE, Real::unit_scale);
    x.iter().fold(T::Real::ZERO, |sum, x| sum + x.scaled(factor).modulus_squared()).sqrt() / factor
}

/// The largest real or imaginary part by magnitude, or `None` if any is NaN or infinite.
pub fn largest_part<T: Scalar>(a: Rows<T>) -> Option<T::Real> {
    with_simd!(|simd| {
        let zero = Vector::<_, T::Real>::zero(simd);
        let (mut largest, mut poison) = ([zero; 4], [zero; 4]);
        for row in 0..a.height() {
            let parts = cast_slice(a.row(row));
            spans!(cover_by_fours(simd, parts.len()), |spans| {
                for i in 0..4 {
                    let x = spans[i].load(parts);
                    largest[i] = largest[i].max(x.abs());
                    poison[i] = poison[i].add_product(x, zero);
                }
            });
        }
        let is_finite = (poison[0] + poison[1] + poison[2] + poison[3]).reduce_sum().is_finite();
        is_finite.then_some(largest[0].max(largest[1]).max(largest[2].max(largest[3])).reduce_max())
    })
}

/// A plane rotation.
#[derive(Clone, Copy)]
pub struct Rotation {
    pub cos: f64,
    pub sin: f64,
}

impl Rotation {
    /// The rotation with `cos >= 0` that takes `(x, y)` to `(r, 0)`, and `r`.
    #[inline(always)]
    pub fn zeroing(x: f64, y: f64) -> (Self, f64) {
        let squares = x * x + y * y;
        if !(f64::TINY..f64::MAX).contains(&squares) || y == 0.0 {
            return Self::zeroing_carefully(x, y);
        }
        let r = squares.sqrt().copysign(x);
        (Self { cos: x / r, sin: y / r }, r)
    }

    #[cold]
    fn zeroing_carefully(x: f64, y: f64) -> (Self, f64) {
        if y == 0.0 {
            return (Self { cos: 1.0, sin: 0.0 }, x);
        }
        let factor = x.abs().max(y.abs()).unit_scale();
        let (x, y) = (x * factor, y * factor);
        let r = (x * x + y * y).sqrt().copysign(x);
        (Self { cos: x / r, sin: y / r }, r / factor)
    }

    /// Where the rotation takes `(x, y)`.
    #[inline(always)]
    pub fn of(self, x: f64, y: f64) -> (f64, f64) {
        (self.cos * x + self.sin * y, self.cos * y - self.sin * x)
    }

    /// Rotates each column of two rows.
    #[inline]
    pub fn apply<R: Real>(self, matrix: &mut RowsMut<R>, rows: [usize; 2]) {
        if matrix.width() > 0 {
            let [x, y] = matrix.rows(rows);
            rotate(x, y, R::narrow(self.cos), R::narrow(self.sin));
        }
    }
}

fn rotate<R: Real>(x: &mut [R], y: &mut [R], cos: R, sin: R) {
    with_simd!(|simd| {
        let (cos, sin) = (Vector::splat(simd, cos), Vector::splat(simd, sin));
        spans!(cover(simd, x.len()), |span| {
            let (old_x, old_y) = (span.load(x), span.load(y));
            span.store(x, (cos * old_x).add_product(sin, old_y));
            span.store(y, (cos * old_y).add_product(-sin, old_x));
        });
    });
}
