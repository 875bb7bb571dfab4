//! Turning scores into probabilities.

use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, Result, bail};

use crate::elementwise::{binary, unary};
use crate::reduce::mean_dtype;
use crate::{Array, Axes, Reduction, keep};

impl Array {
    /// `exp(x)`, scaled to add up to 1 over `axes`, without overflow on the way.
    ///
    /// A score of minus infinity gives zero. If the scores that are normalised together include NaN
    /// or plus infinity, or are all minus infinity, all their results are NaN.
    ///
    /// # Errors
    /// If an axis is out of range, or the array is complex.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let scores = array![[1000.0, 1000.0], [0.0, f64::NEG_INFINITY]];
    /// assert_eq!(scores.softmax(-1)?, array![[0.5, 0.5], [1.0, 0.0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn softmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.below_peak("softmax", axes.into(), |gaps, reduced| {
            let weights = unary(UnaryOp::Exp, gaps.into())?;
            let total = weights.sum(reduced)?;
            binary(BinaryOp::Divide, weights.into(), total.into())
        })
    }

    /// The logarithm of [`softmax`](Self::softmax), which stays finite where that underflows.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![0.0, 1000.0].log_softmax(0)?, array![-1000.0, 0.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn log_softmax(&self, axes: impl Into<Axes>) -> Result<Array> {
        self.below_peak("log_softmax", axes.into(), |gaps, reduced| {
            let excess = gaps.exp()?.sum(reduced)?.log()?;
            binary(BinaryOp::Subtract, gaps.into(), excess.into())
        })
    }

    /// Subtracts the greatest value over `axes` from each element, and calls `finish` on the
    /// differences.
    fn below_peak(
        &self,
        operation: &'static str,
        axes: Axes,
        finish: fn(Array, Reduction) -> Result<Array>,
    ) -> Result<Array> {
        axes.resolve(operation, self.ndim())?;
        let (dtype, reduced) = (mean_dtype(self.dtype()), keep(axes));
        if dtype.is_complex() {
            bail!(DType, operation, "not defined for {dtype}"; "take `real` or `abs` first");
        }
        if self.size() == 0 {
            return self.astype(dtype);
        }
        let compute = || {
            let peaks =
                self.stop_gradient()?.max(reduced.clone())?.astype(dtype.promote(DType::F32))?;
            finish(self.subtract(&peaks)?, reduced)?.astype(dtype)
        };
        compute().map_err(|error| error.during(operation))
    }
}
