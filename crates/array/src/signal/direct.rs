//! Convolution as sums of products.

use std::ops::Range;

use polyad_core::primitive::Window;
use polyad_core::{DType, PerAxis, Result};

use super::problem::Problem;
use crate::nn::correlated;
use crate::{Array, Index};

/// Roughly the nanoseconds that [`run`] takes on one thread.
pub(super) fn cost(problem: &Problem) -> f64 {
    /// The kernel computes this many results at once, even if fewer are wanted.
    const FEWEST: f64 = 32.0;
    let results: f64 = problem.kept.iter().map(|kept| kept.len() as f64).product();
    let per_product = match problem.dtype {
        DType::Complex128 => 0.45,
        DType::Complex64 | DType::I64 | DType::U64 => 0.22,
        DType::F64 => 0.09,
        _ => 0.04,
    };
    results.max(FEWEST) * problem.kernel.size() as f64 * per_product
}

pub(super) fn run(problem: &Problem) -> Result<Array> {
    let &Problem { operation, signal, kernel, ref kept, dtype } = problem;
    let (mut read, mut windows) = (PerAxis::<Index>::new(), PerAxis::new());
    for ((kept, &len), &kernel_len) in kept.iter().zip(signal.shape()).zip(kernel.shape()) {
        read.push((kept.start.saturating_sub(kernel_len - 1)..kept.end.min(len)).into());
        let padding = [(kernel_len - 1).saturating_sub(kept.start), kept.end.saturating_sub(len)];
        windows.push(Window { kernel_len, dilation: 1, stride: 1, padding });
    }
    // The padding stands for absent terms. But zero times an infinity or a NaN is NaN, so a kernel
    // that holds one cannot be used with padding.
    let is_padded = windows.iter().any(|window| window.padding != [0; 2]);
    let mut weights = kernel.flip(..)?.expand_dims([0, 1])?;
    if is_padded && kernel.dtype().is_inexact() {
        let is_finite = kernel.isfinite()?.all(..)?;
        if is_finite.is_traced() {
            let message =
                "a traced kernel holds NaN or infinity; convolve outside `jit` and `vmap`";
            weights = weights.requiring(operation, &is_finite, message.into())?;
        } else if !is_finite.item::<bool>()? {
            return offset_by_offset(problem);
        }
    }
    let x = signal.slice(&read)?.expand_dims([0, 1])?;
    correlated(operation, [&x, &weights], dtype, 1, &windows)?.squeeze([0, 1])
}

/// Adds up shifted multiples of the signal, which needs no padding.
fn offset_by_offset(&Problem { signal, kernel, ref kept, dtype, .. }: &Problem) -> Result<Array> {
    let dtype = dtype.promote(DType::F32);
    let (signal, kernel) = (signal.astype(dtype)?, kernel.astype(dtype)?);
    let mut sums =
        Array::zeros(&PerAxis::from_iter(kept.iter().map(Range::len)), signal.spec_beside(dtype))?;
    for offset in kernel.layout().indices() {
        let (mut from, mut to) = (PerAxis::<Index>::new(), PerAxis::<Index>::new());
        for ((kept, &len), &shift) in kept.iter().zip(signal.shape()).zip(&offset) {
            let start = kept.start.max(shift);
            let end = kept.end.min(shift + len).max(start);
            from.push((start - shift..end - shift).into());
            to.push((start - kept.start..end - kept.start).into());
        }
        let weight = kernel.slice(&PerAxis::from_iter(offset.into_iter().map(Index::from)))?;
        sums.slice_mut(&to)?.try_add_assign(signal.slice(&from)?.multiply(weight)?)?;
    }
    Ok(sums)
}
