//! Weighted averages.

use polyad_core::{DType, PerAxis, Result, Tuple, bail};

use crate::{Array, Axes, Reduction};

impl Array {
    /// The mean in which each value counts by its weight. `weights` has the shape of this array, or
    /// that of the reduced axes in the order that they are listed. Integers give `F64`.
    ///
    /// # Errors
    /// If the weights have neither shape, or add up to zero.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let marks = array![[4, 8], [6, 2]];
    /// assert_eq!(marks.average(&array![3, 1], 1)?, array![5.0, 5.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn average(&self, weights: &Array, over: impl Into<Reduction>) -> Result<Array> {
        Ok(self.average_with_total(Some(weights), over)?.0)
    }

    /// The [`average`](Self::average), and the total weight behind each of its elements. Without
    /// `weights`, each value weighs one.
    pub fn average_with_total(
        &self,
        weights: Option<&Array>,
        over: impl Into<Reduction>,
    ) -> Result<(Array, Array)> {
        const NAME: &str = "average";
        let how = over.into();
        let axes = how.resolve_plain(NAME, self.ndim())?;
        let Some(weights) = weights else {
            let count: usize = axes.iter().map(|axis| self.shape()[axis]).product();
            let mean = self.mean(how)?;
            let total = Array::full(&[], count, self.spec_beside(mean.dtype()))?;
            let total = total.broadcast_to(mean.shape())?;
            return Ok((mean, total));
        };
        let weights = aligned_weights(NAME, self, weights, &how.axes)?;
        let least = if self.dtype().is_inexact() { self.dtype() } else { DType::F64 };
        let weights = weights.astype(how.dtype.unwrap_or(least.promote(weights.dtype())))?;
        let total = weights.sum(how.clone())?;
        let total = total.provided(NAME, &total.not_equal(0)?, || {
            "the weights add up to zero; give weights with another total".into()
        })?;
        let average = self.multiply(weights)?.sum(how)?.divide(&total)?;
        let total = total.broadcast_to(average.shape())?;
        Ok((average, total))
    }
}

/// The `weights` for a reduction of `x` over `axes`, shaped to broadcast against `x`.
pub(crate) fn aligned_weights(
    operation: &'static str,
    x: &Array,
    weights: &Array,
    axes: &Axes,
) -> Result<Array> {
    let (given, whole) = (Tuple(weights.shape()), Tuple(x.shape()));
    if weights.shape() == x.shape() {
        return weights.near(x);
    }
    if axes.is_all() {
        bail!(
            DType, operation, "the weights have shape {given} but the values have {whole}";
            "name the axis that the weights run along"
        );
    }
    let listed = axes.listed(x.ndim());
    let len = |&axis: &isize| x.resolve_axis(operation, axis).map(|axis| x.shape()[axis]);
    let reduced: PerAxis<_> = listed.iter().map(len).collect::<Result<_>>()?;
    if weights.shape() != &reduced[..] {
        bail!(
            Shape, operation, "the weights have shape {given}";
            "give them the values' shape {whole} or that of the reduced axes, {}", Tuple(&reduced)
        );
    }
    let last_axes = Vec::from_iter(x.ndim() - listed.len()..x.ndim());
    weights.near(x)?.with_rank(x.ndim())?.moveaxis(last_axes, &listed[..])
}
