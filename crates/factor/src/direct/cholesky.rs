//! The Cholesky factorisation, by halving (Gustavson, 1997).
//!
//! Both `U` and `L = Uᴴ` are built, each in its own triangle. The updates are then plain products
//! `L U` of contiguous rows, with nothing to transpose or conjugate.

use num_traits::Float;
use polyad_linalg::Number;
use polyad_runtime::try_for_each_item;
use polyad_simd::{Simd, with_simd};

use super::{midpoint, triangular};
use crate::base::stack::{Diagonal, Triangle};
use crate::base::{Divisor, Rows, RowsMut, Scalar, kernels, product, transfer};
use crate::error::{Fault, Outcome};

/// The most rows that are factorised one by one.
const LEAF: usize = 48;

/// Reads one triangle of `a` and writes the factor that has that shape.
pub fn cholesky<T: Scalar>(a: Rows<T>, triangle: Triangle, mut factor: RowsMut<T>) -> Outcome {
    transfer::upper_of_hermitian(factor.reborrow(), a, triangle);
    factor_by_halves(factor.reborrow())?;
    transfer::by_bands(factor, |start, mut band| {
        for row in 0..band.height() {
            match triangle {
                Triangle::Lower => band.row(row)[start + row + 1..].fill(T::ZERO),
                Triangle::Upper => band.row(row)[..start + row].fill(T::ZERO),
            }
        }
    });
    Ok(())
}

fn factor_by_halves<T: Scalar>(a: RowsMut<T>) -> Outcome {
    if a.height() <= LEAF {
        return with_simd!(|simd| factor_by_rows(simd, a));
    }
    let half = midpoint(a.height(), 16);
    let (top, bottom) = a.split_rows(half);
    let ((mut first, mut upper), (mut lower, mut second)) =
        (top.split_cols(half), bottom.split_cols(half));
    factor_by_halves(first.reborrow())?;
    let width = triangular::strip_width::<T>(half, upper.width());
    let parts = upper.reborrow().strips(width).zip(lower.reborrow().bands(width));
    try_for_each_item(parts, &|((_, mut strip), (_, band))| {
        triangular::solve_strip(first.view(), Triangle::Lower, Diagonal::Stored, strip.reborrow())?;
        transfer::adjoint(band, strip.view());
        Outcome::Ok(())
    })?;
    product::subtract_upper(second.reborrow(), lower.view(), upper.view())?;
    factor_by_halves(second)
}

#[inline(always)]
fn factor_by_rows<S: Simd, T: Scalar>(simd: S, mut a: RowsMut<T>) -> Outcome {
    for step in 0..a.height() {
        let (done, mut rest) = a.reborrow().split_rows(step);
        let done = done.view().block(.., step..);
        let (lower, upper) = rest.row(0).split_at_mut(step);
        lower.iter_mut().enumerate().for_each(|(k, item)| *item = done[(k, 0)].conj());
        upper[0] = T::from_real(upper[0].re());
        kernels::eliminate(simd, upper, done, |k| lower[k], None);
        let pivot = upper[0].re();
        if pivot <= T::Real::ZERO || pivot.is_nan() {
            return Err(Fault::NotPositiveDefinite);
        }
        let root = T::from_real(pivot.sqrt());
        kernels::divide(simd, upper, Divisor::new(root));
        upper[0] = root;
    }
    Ok(())
}
