//! Hermitian eigenproblems and singular value decompositions.
//!
//! Both reduce the matrix to a real band of two diagonals, solve that by divide and conquer with QR
//! iteration at the leaves, and undo the reduction on the vectors. The band is held in `f64` for
//! every element type. Vectors are rows.

mod bidiagonal_qr;
mod divide;
pub mod eigh;
mod merge;
mod secular;
pub mod svd;
mod tridiagonal_ql;

use polyad_runtime::Scratch;

use crate::base::{Rows, RowsMut, Scalar, transfer};
use crate::error::Outcome;

/// The indices of `values`, in the order that sorts their `key`s. Equal ones keep their order, so
/// that the vectors of an identity are an identity.
fn sorted(values: &[f64], key: fn(f64) -> f64) -> Outcome<Scratch<usize>> {
    let mut order = Scratch::collect(0..values.len())?;
    order.sort_by(|&x, &y| key(values[x]).total_cmp(&key(values[y])));
    Ok(order)
}

/// Fills `to` with the rows of the square `from` in the given order, continued by an identity.
fn embed<T: Scalar>(to: RowsMut<T>, from: Rows<T::Real>, order: &[usize]) {
    transfer::by_bands(to, |start, mut band| {
        for (index, offset) in (start..).zip(0..band.height()) {
            let row = band.row(offset);
            if let Some(&source) = order.get(index) {
                row.iter_mut().zip(from.row(source)).for_each(|(to, &x)| *to = T::from_real(x));
                row[order.len()..].fill(T::ZERO);
            } else {
                row.fill(T::ZERO);
                row[index] = T::ONE;
            }
        }
    });
}
