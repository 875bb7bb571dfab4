//! Systems whose equations and unknowns each span several axes.

use polyad_core::{Result, Tuple, bail};

use super::{inv, solve};
use crate::{Array, Axes};

/// The `x` whose [`tensordot`](Array::tensordot) with the last axes of `a` is `b`. First, the axes
/// `to_end` of `a` are moved to its end.
///
/// # Errors
/// If there are not as many unknowns as `b` has elements, or the system is singular.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let a = Array::identity(4, DType::F64)?.reshape(&[4, 2, 2])?;
/// let x = linalg::tensorsolve(&a, &array![1.0, 2.0, 3.0, 4.0], [0_isize; 0])?;
/// assert_eq!(x, array![[1.0, 2.0], [3.0, 4.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn tensorsolve(a: &Array, b: &Array, to_end: impl Into<Axes>) -> Result<Array> {
    let moved = to_end.into().listed(a.ndim());
    let compute = || {
        let a = a.moveaxis(&moved[..], Vec::from_iter(-(moved.len() as isize)..0))?;
        let matrix = as_square("tensorsolve", &a, b.ndim())?;
        solve(&matrix, &b.reshape(&[b.size()])?)?.reshape(&a.shape()[b.ndim()..])
    };
    compute().map_err(|error| error.during("tensorsolve"))
}

/// The inverse of `a` as a matrix whose rows run through its first `leading` axes. The result has the
/// other axes, and then those.
///
/// # Errors
/// If `leading` is zero, or that matrix is not square or is singular.
pub fn tensorinv(a: &Array, leading: usize) -> Result<Array> {
    if leading == 0 {
        bail!(Value, "tensorinv", "no axis is left for the rows"; "count at least one");
    }
    let inverse = inv(&as_square("tensorinv", a, leading)?).map_err(|e| e.during("tensorinv"))?;
    let (rows, columns) = a.shape().split_at(leading);
    inverse.reshape(&[columns, rows].concat())
}

fn as_square(operation: &'static str, a: &Array, leading: usize) -> Result<Array> {
    let count = |lengths: &[usize]| lengths.iter().product::<usize>();
    match a.shape().split_at_checked(leading) {
        Some((rows, columns)) if count(rows) == count(columns) => a.reshape(&[count(rows); 2]),
        _ => bail!(
            LinAlg, operation, "shape {} is not square when cut after {leading} axes",
            Tuple(a.shape()); "give both parts the same number of elements"
        ),
    }
}
