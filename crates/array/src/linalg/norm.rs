//! Norms of vectors.

use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Order, Result};
use polyad_cpu::direct;

use crate::apply::{apply_direct, arrange};
use crate::reduce::mean_dtype;
use crate::view::lending;
use crate::{Array, Reduction};

/// The fewest elements that are summed as dot products. With fewer, making the views costs more
/// than the dot product saves.
const FEWEST_DOTTED: usize = 2048;

/// `sum(abs(x) ** order) ** (1 / order)` over the axes; of integers, as `F64`.
///
/// The order may be infinite, for the greatest or least magnitude; 0 counts the non-zero values.
///
/// # Errors
/// If an axis is out of range or repeated.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::vector_norm(&array![[3, -4], [0, 1]], 2.0, -1)?, array![5.0, 1.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "norm1", alias = "norm2", alias = "normmax")]
pub fn vector_norm(x: &Array, order: f64, over: impl Into<Reduction>) -> Result<Array> {
    norms(x, order, over.into())
}

fn norms(x: &Array, order: f64, how: Reduction) -> Result<Array> {
    let is_plain = how.axes.is_all() && !how.keep && how.dtype.is_none() && order == 2.0;
    if is_plain
        && matches!(x.dtype(), DType::F32 | DType::F64)
        && !x.is_traced()
        && x.size() > 0
        && (x.is_contiguous(Order::C) || x.is_contiguous(Order::F))
        && how.resolve_plain("vector_norm", x.ndim()).is_ok()
        && let Some(norm) =
            apply_direct("vector_norm", &[x.into()], |[x]| direct::euclidean_norm(x))
    {
        return norm;
    }
    let dtype = mean_dtype(how.dtype.unwrap_or(x.dtype()));
    let measure = |[x]: [&Array; 1]| {
        // The squares of 16-bit floats overflow long before their norm does.
        let (x, how) = (x.astype(dtype.promote(DType::F32))?, how.dtype(None));
        let axes = how.resolve_plain("vector_norm", x.ndim())?;
        let norms = match order {
            0.0 => return x.count_nonzero(how),
            1.0 => return x.abs()?.sum(how),
            f64::INFINITY => return greatest(&x.abs()?, how),
            f64::NEG_INFINITY => return x.abs()?.min(how),
            2.0 => sum_of_squares(&x, how)?.sqrt()?,
            _ => x.abs()?.pow(order)?.sum(how)?.pow(1.0 / order)?,
        };
        match x.is_traced() {
            true => arrange("vector_norm", ArrayOp::AsNorm { order, axes }, vec![norms, x]),
            false => Ok(norms),
        }
    };
    lending([x], measure).map_err(|error| error.during("vector_norm"))?.astype(dtype.to_real())
}

/// The sums of the squared magnitudes. If each sum is over one run of memory, it is computed as a
/// dot product, which needs no array of squares.
fn sum_of_squares(x: &Array, how: Reduction) -> Result<Array> {
    let axes = how.resolve_plain("vector_norm", x.ndim())?;
    let kept = x.ndim() - axes.iter().count();
    let is_long = !x.is_traced() && x.size() >= FEWEST_DOTTED;
    let ordered = if is_long && kept == 0 && x.is_contiguous(Order::F) { &x.t() } else { x };
    if is_long && ordered.is_contiguous(Order::C) && axes.iter().all(|axis| axis >= kept) {
        let count = x.shape()[..kept].iter().product();
        let len = x.size() / count;
        let runs = match x.dtype().is_complex() {
            true => x.real()?.as_strided(&[count, 2 * len], &[2 * len as isize, 1], 0)?,
            false => ordered.reshape(&[count, len])?,
        };
        return runs.vecdot(&runs, -1)?.reshape(&x.reduced_shape(axes, how.keep));
    }
    match x.dtype().is_complex() {
        true => x.real()?.square()?.add(x.imag()?.square()?)?.sum(how),
        false => x.square()?.sum(how),
    }
}

/// The Euclidean norm of all the elements: NumPy's `norm` without options.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::norm(&array![3, 4])?.item::<f64>()?, 5.0);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn norm(x: &Array) -> Result<Array> {
    vector_norm(x, 2.0, ..)
}

/// The greatest of the magnitudes, or zero if there are none.
pub(super) fn greatest(magnitudes: &Array, how: Reduction) -> Result<Array> {
    if magnitudes.size() == 0 { magnitudes.sum(how) } else { magnitudes.max(how) }
}
