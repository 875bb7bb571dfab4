//! Copying and rescaling whole matrices.

use num_traits::{Float, Zero};
use polyad_linalg::Number;
use polyad_runtime::{for_each_item, threads_for};

use super::stack::Triangle;
use super::{Real, Rows, RowsMut, Scalar, batch, kernels, line};
use crate::error::{Fault, Outcome};

/// Up to this many elements, a plain loop is done before a vector kernel has started.
const FEW: usize = 36;

/// The rows that are copied at a time when only a triangle is wanted.
const BAND: usize = 32;

/// Calls `work` with the index of a first row and a band of `to`, on several threads if it is
/// large.
pub fn by_bands<T: Scalar>(to: RowsMut<T>, work: impl Fn(usize, RowsMut<T>) + Sync) {
    let threads = threads_for(to.height() * to.width() * size_of::<T>());
    if threads == 1 {
        return work(0, to);
    }
    let height = batch::part_len(to.height(), 4 * threads, line::<T>());
    for_each_item(to.bands(height), |(start, band)| work(start, band));
}

pub fn copy<T: Scalar>(to: RowsMut<T>, from: Rows<T>) {
    by_bands(to, |start, band| {
        let from = from.block(start..start + band.height(), ..);
        polyad_linalg::copy(band.strided(), from.strided());
    });
}

/// `to = fromᵀ`, on this thread.
pub fn transpose<T: Scalar>(to: RowsMut<T>, from: Rows<T>) {
    polyad_linalg::copy(to.strided(), from.strided().transposed());
}

/// `to = fromᴴ`.
pub fn adjoint<T: Scalar>(mut to: RowsMut<T>, from: Rows<T>) {
    if to.height() * to.width() <= FEW {
        for row in 0..to.height() {
            to.row(row).iter_mut().enumerate().for_each(|(col, x)| *x = from[(col, row)].conj());
        }
        return;
    }
    by_bands(to, |start, mut band| {
        let cols = start..start + band.height();
        transpose(band.reborrow(), from.block(.., cols));
        if T::IS_COMPLEX {
            (0..band.height()).for_each(|row| band.row(row).iter_mut().for_each(|x| *x = x.conj()));
        }
    });
}

/// Fills the upper triangle of `to` from a Hermitian matrix, which is stored in one `triangle` of
/// `from`. Some elements below the diagonal are overwritten too.
pub fn upper_of_hermitian<T: Scalar>(to: RowsMut<T>, from: Rows<T>, triangle: Triangle) {
    by_bands(to, |first, part| {
        for (start, band) in part.bands(BAND) {
            let rows = first + start..first + start + band.height();
            let band = band.into_block(.., rows.start..);
            match triangle {
                Triangle::Upper => copy(band, from.block(rows.clone(), rows.start..)),
                Triangle::Lower => adjoint(band, from.block(rows.start.., rows)),
            }
        }
    });
}

/// Multiplies `a` by a power of two, which it returns, to bring its largest entry between about one
/// and [`Real::LARGE`]. Scaling down any further could make its smallest entries underflow.
pub fn normalise<T: Scalar>(mut a: RowsMut<T>) -> Outcome<T::Real> {
    let largest = kernels::largest_part(a.view()).ok_or(Fault::NotFinite)?;
    let factor = if largest > T::Real::LARGE {
        (largest / T::Real::LARGE).unit_scale()
    } else if largest < T::Real::EPSILON.sqrt() && !largest.is_zero() {
        largest.unit_scale()
    } else {
        return Ok(T::Real::ONE);
    };
    (0..a.height()).for_each(|row| a.row(row).iter_mut().for_each(|x| *x = x.scaled(factor)));
    Ok(factor)
}
