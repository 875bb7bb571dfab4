//! One Householder reflector: finding it and applying it.

use num_traits::{Float, Zero};
use polyad_simd::{Simd, Vector, spans, with_simd};

use crate::base::{Real, Rows, RowsMut, Scalar, kernels};

/// `H = I - tau uᴴ u`, which takes some row to `(beta, 0, ..., 0)`.
#[derive(Clone, Copy)]
pub struct Reflector<T: Scalar> {
    pub tau: T,
    pub beta: T::Real,
}

impl<T: Scalar> Reflector<T> {
    /// Replaces the row `x` by its `u`, which starts with one.
    ///
    /// As in LAPACK, `beta` has the opposite sign to the first entry, unless there is nothing to
    /// do.
    pub fn new(x: &mut [T]) -> Self {
        let row = &mut *x;
        with_simd!(|simd| {
            let tail = kernels::sum_of_squares(simd, &row[1..]);
            let squares = tail + row[0].modulus_squared();
            let is_safe = tail > T::Real::TINY && squares.is_finite();
            if is_safe { Some(Self::from_norm(simd, row, squares.sqrt())) } else { None }
        })
        .unwrap_or_else(|| Self::rescaled(x))
    }

    #[inline(always)]
    fn from_norm<S: Simd>(simd: S, x: &mut [T], norm: T::Real) -> Self {
        let beta = -norm.copysign(x[0].re());
        let head = x[0] - T::from_real(beta);
        kernels::scale(simd, &mut x[1..], T::ONE.div_by(head));
        x[0] = T::ONE;
        Self { tau: -head.conj().divided(beta), beta }
    }

    /// For a row whose squares are out of range or zero.
    fn rescaled(x: &mut [T]) -> Self {
        if x[0].im().is_zero() && x[1..].iter().all(|&item| item == T::ZERO) {
            return Self { tau: T::ZERO, beta: std::mem::replace(&mut x[0], T::ONE).re() };
        }
        let largest = kernels::largest_part(Rows::packed(x, 1, x.len()));
        let factor = largest.map_or(T::Real::nan(), Real::unit_scale);
        x.iter_mut().for_each(|item| *item = item.scaled(factor));
        let Self { tau, beta } = Self::from_norm(polyad_simd::Scalar, x, kernels::norm(x));
        Self { tau, beta: beta / factor }
    }
}

/// `x = x (I - tau uᴴ u)`.
pub fn reflect<T: Scalar>(mut x: RowsMut<T>, u: &[T], tau: T) {
    if tau == T::ZERO || x.height() == 0 {
        return;
    }
    with_simd!(|simd| {
        let fours = x.height() / 4 * 4;
        for row in (0..fours).step_by(4) {
            reflect_rows(simd, x.rows([row, row + 1, row + 2, row + 3]), u, tau);
        }
        for row in fours..x.height() {
            let row = x.row(row);
            let along = kernels::dot(simd, true, u, row);
            kernels::axpy(simd, row, -tau * along, u);
        }
    });
}

#[inline(always)]
fn reflect_rows<S: Simd, T: Scalar>(simd: S, rows: [&mut [T]; 4], u: &[T], tau: T) {
    let mut sums = [Vector::zero(simd); 4];
    spans!(cover(simd, u.len()), |span| {
        let u = span.load(u);
        for i in 0..4 {
            sums[i] = sums[i].add_conj_product(u, span.load(rows[i]));
        }
    });
    for i in 0..4 {
        sums[i] = Vector::splat(simd, -tau * sums[i].reduce_sum());
    }
    spans!(cover(simd, u.len()), |span| {
        let (u, mut new) = (span.load(u), sums);
        for i in 0..4 {
            new[i] = span.load(rows[i]).add_product(sums[i], u);
        }
        for i in 0..4 {
            span.store(rows[i], new[i]);
        }
    });
}
