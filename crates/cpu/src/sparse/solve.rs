//! Triangular systems, by substitution.

use std::iter::zip;
use std::ops::Sub;

use polyad_core::{Dense, Operand, error};

use super::matrix::{Failure, Matrix, Outcome, Position, blank, contents, elements};
use crate::arithmetic::Arithmetic;
use crate::math::complex;

pub(super) fn solve<I: Position, T: Arithmetic + Sub<Output = T>>(
    a: Matrix<I, T>,
    upper: bool,
    unit_diagonal: bool,
    b: &Operand,
) -> Outcome<Dense> {
    let &[len, width] = b.shape() else { panic!("{b:?} is not a matrix") };
    let mut result = blank(T::DTYPE, b.shape())?;
    let x = contents::<T>(&mut result);
    x.copy_from_slice(elements(b));
    for row in (0..len).map(|step| if upper { len - 1 - step } else { step }) {
        let (above, rest) = x.split_at_mut(row * width);
        let (own, below) = rest.split_at_mut(width);
        let (solved, rows) = if upper { (below, row + 1..len) } else { (above, 0..row) };
        let (indices, values) = a.row(row).ok_or(Failure::Malformed)?;
        let mut diagonal = T::ZERO;
        for (column, &value) in zip(indices.iter().map(|index| index.get()), values) {
            if rows.contains(&column) {
                let known = &solved[(column - rows.start) * width..];
                match own {
                    [only] => *only = *only - value.times(known[0]),
                    _ => zip(&mut *own, known).for_each(|(x, &known)| *x = *x - value.times(known)),
                }
            } else if column == row {
                diagonal = value;
            }
        }
        if unit_diagonal {
            continue;
        } else if diagonal.equals(T::ZERO) {
            return Err(Failure::Refused(error!(
                LinAlg, "solve_triangular", "the matrix is singular: its diagonal is zero in row {row}";
                "store a value there, or take the diagonal as ones with `unit_diagonal`"
            )));
        }
        own.iter_mut().for_each(|x| *x = divide(*x, diagonal));
    }
    Ok(result)
}

/// Dividing in `f64` and then narrowing still gives the correctly rounded quotient.
#[inline(always)]
fn divide<T: Arithmetic>(a: T, b: T) -> T {
    if T::DTYPE.is_complex() {
        T::from_complex(complex::divide(a.cast(), b.cast()))
    } else {
        T::from_f64(a.cast::<f64>() / b.cast::<f64>())
    }
}
