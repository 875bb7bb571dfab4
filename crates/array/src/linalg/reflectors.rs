//! The QR factorisation in the packed form that LAPACK takes.

use polyad_core::{Result, Tuple, bail};

use super::least_squares::adjoint;
use super::precision::Precision;
use super::vector_norm;
use crate::{Array, Index, keep};

/// The result of [`qr_reflectors`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reflectors {
    /// `r` on and above the diagonal. Below it, each column holds a reflector's vector `v` without
    /// its leading one.
    pub packed: Array,
    /// For each reflector `I - tau · v · vᴴ`, its `tau`.
    pub scales: Array,
}

/// The Householder reflections whose product is the `q` of [`qr`](super::qr): NumPy's mode `"raw"`,
/// but not transposed. It works a column at a time, so `qr` is much quicker.
///
/// # Errors
/// If there are fewer than two axes.
pub fn qr_reflectors(a: &Array) -> Result<Reflectors> {
    let [ref stack @ .., rows, columns] = *a.shape() else {
        bail!(LinAlg, "qr", "shape {} holds no matrix", Tuple(a.shape()); "pass two axes or more");
    };
    let (precision, count) = (Precision::of(&[a]), rows.min(columns));
    let mut packed = precision.widen(a)?;
    let mut scales = Array::zeros(&[stack, &[1, count]].concat(), a.spec_beside(packed.dtype()))?;
    for at in 0..count {
        let [this, onward, later] = [at..at + 1, at..rows, at + 1..rows].map(Index::from);
        let key = |rows: Index, columns: Index| [Index::Ellipsis, rows, columns];
        let (beta, tau, v) = reflector(&packed.slice(&key(onward, this))?)?;
        let right = key(onward, (at + 1..).into());
        let along = adjoint(&v)?.matmul(&packed.slice(&right)?)?.multiply(tau.conj()?)?;
        packed.slice_mut(&right)?.try_sub_assign(v.multiply(along)?)?;
        packed.slice_mut(&key(this, this))?.assign(beta)?;
        packed.slice_mut(&key(later, this))?.assign(v.slice_axis(v.ndim() - 2, 1..)?)?;
        scales.slice_mut(&[Index::Ellipsis, this])?.assign(tau)?;
    }
    let scales = scales.squeeze(-2)?;
    Ok(Reflectors { packed: precision.narrow(packed)?, scales: precision.narrow(scales)? })
}

/// The real `beta`, and the `tau` and `v` of the reflection that takes `column` to `(beta, 0, ...)`.
fn reflector(column: &Array) -> Result<(Array, Array, Array)> {
    let axis = column.ndim() - 2;
    let (head, tail) = (column.slice_axis(axis, ..1)?, column.slice_axis(axis, 1..)?);
    let is_done = tail.equal(0)?.all(keep(-2))?.logical_and(head.equal(head.real()?)?)?;
    // Scaled, so that no square overflows.
    let size = is_done.select(1, vector_norm(column, f64::INFINITY, keep(-2))?)?;
    let norm = vector_norm(&column.divide(&size)?, 2.0, keep(-2))?.multiply(size)?;
    let beta = is_done.select(head.real()?, norm.copysign(head.real()?)?.negative()?)?;
    let change = head.subtract(&beta)?;
    let tau = is_done.select(0, change.divide(is_done.select(1, &beta)?)?.negative()?)?;
    let v = Array::concat(&[head.ones_like()?, tail.divide(is_done.select(1, change)?)?], -2)?;
    Ok((beta, tau, v))
}
