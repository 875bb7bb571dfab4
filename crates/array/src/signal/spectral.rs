//! Convolution as a product of spectra.

use std::iter::successors;

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, PerAxis, Result};

use super::problem::Problem;
use crate::elementwise::binary;
use crate::fft::{self, Transform};
use crate::{Array, Index};

pub(super) struct Spectral<'a> {
    problem: &'a Problem<'a>,
    /// The axes that are transformed. On the others one operand has length one, and broadcasts.
    axes: PerAxis<usize>,
    lengths: PerAxis<usize>,
    /// The dtype in which the transforms are computed.
    dtype: DType,
}

impl<'a> Spectral<'a> {
    pub(super) fn new(problem: &'a Problem) -> Self {
        let [a, b] = [problem.signal, problem.kernel].map(Array::shape);
        let axes = PerAxis::from_iter((0..a.len()).filter(|&axis| a[axis].min(b[axis]) > 1));
        // The convolution is circular, but the transform can be shorter than the full result, as
        // long as the tail wraps only onto indices that are not kept.
        let length = |&axis: &usize| {
            let (kept, full) = (&problem.kept[axis], a[axis] + b[axis] - 1);
            fast_length(kept.end.max(full - kept.start))
        };
        let least = if problem.dtype.is_inexact() { DType::F32 } else { DType::F64 };
        let (lengths, dtype) = (axes.iter().map(length).collect(), problem.dtype.promote(least));
        Self { problem, axes, lengths, dtype }
    }

    /// The points in one transform.
    fn points(&self) -> f64 {
        self.lengths.iter().map(|&len| len as f64).product()
    }

    /// Roughly the nanoseconds that [`run`](Self::run) takes on one thread.
    pub(super) fn cost(&self) -> f64 {
        const START: f64 = 5000.0;
        const PER_BYTE_AND_STAGE: f64 = 0.09;
        let kept = self.problem.kept.iter().enumerate();
        let others = kept.filter(|(axis, _)| !self.axes.contains(axis));
        let transforms: f64 = others.map(|(_, kept)| kept.len() as f64).product();
        let bytes = transforms * self.points() * self.dtype.itemsize() as f64;
        START + bytes * (self.points().log2() + 4.0) * PER_BYTE_AND_STAGE
    }

    /// Whether transforms would give what the direct method gives. Integers must come out exactly.
    /// Floats may differ by rounding, but no intermediate sum may be infinite or NaN. For traced
    /// values, which are not yet known, the answer is no.
    pub(super) fn is_faithful(&self) -> Result<bool> {
        let Problem { signal, kernel, dtype, .. } = *self.problem;
        let (signal, kernel) = (&signal.stop_gradient()?, &kernel.stop_gradient()?);
        if signal.is_traced() || kernel.is_traced() {
            return Ok(false);
        }
        let limits = self.dtype.float_info().expect("it is inexact");
        let peak = |x: &Array| x.astype(self.dtype)?.abs()?.max(..)?.astype(DType::F64)?.item();
        let peaks: [f64; 2] = [peak(signal)?, peak(kernel)?];
        let sizes = signal.size() as f64 * kernel.size() as f64;
        Ok(if dtype.is_inexact() {
            let finite = peaks.iter().all(|peak| peak.is_finite());
            finite && peaks[0].max(1.0) * peaks[1].max(1.0) * sizes * 4.0 < limits.max
        } else {
            // The error is within the product of the 2-norms, times a few roundings for each stage
            // (Percival, 2003).
            let roundings = 16.0 * (self.points().log2() + 1.0);
            peaks[0] * peaks[1] * sizes.sqrt() * roundings * limits.eps < 0.5
        })
    }

    pub(super) fn run(&self) -> Result<Array> {
        let Problem { signal, kernel, ref kept, dtype, .. } = *self.problem;
        let (a, b) = (signal.astype(self.dtype)?, kernel.astype(self.dtype)?);
        let circular = if self.axes.is_empty() { a.multiply(b)? } else { self.circular(&a, &b)? };
        let sums = circular.slice(&PerAxis::from_iter(kept.iter().cloned().map(Index::from)))?;
        // A copy frees the part that is not kept. Integers go through `I64`, so that the final cast
        // wraps them around.
        if dtype.is_inexact() { sums.copy() } else { sums.round()?.astype(DType::I64) }
    }

    fn circular(&self, a: &Array, b: &Array) -> Result<Array> {
        type Function = fn(&Array, Transform) -> Result<Array>;
        let [forward, inverse]: [Function; 2] =
            if self.dtype.is_complex() { [fft::fft, fft::ifft] } else { [fft::rfft, fft::irfft] };
        let along = Transform::along(&self.axes[..]).lengths(&self.lengths);
        let [a, b] = [forward(a, along.clone())?, forward(b, along.clone())?];
        inverse(&binary(BinaryOp::Multiply, a.into(), b.into())?, along)
    }
}

/// The least even length from `least` up that has no prime factor above 5. A large length also has
/// enough factors of two to fill SIMD vectors when the transform splits it.
fn fast_length(least: usize) -> usize {
    let twos = 1 << (least.ilog2() / 2).clamp(1, 8);
    let multiples = |start: usize, factor: usize| {
        successors(Some(start), move |&len| len.checked_mul(factor).filter(|_| len < least))
    };
    let lengths = multiples(twos, 5).flat_map(|len| multiples(len, 3));
    lengths.filter_map(|len| multiples(len, 2).find(|&len| len >= least)).min().unwrap_or(least)
}
