//! Running totals and products, and the differences that undo them.

use polyad_core::primitive::{CumulateOp, Primitive};
use polyad_core::{AxisSet, DType, Integer, Result};

use crate::apply::{apply, check_cast};
use crate::reduce::accumulator_dtype;
use crate::view::lending;
use crate::{Array, Operand};

/// The axis of a running total or product, with its options. A plain axis converts to one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Accumulation {
    axis: isize,
    dtype: Option<DType>,
    include_initial: bool,
}

impl Accumulation {
    /// Runs along `axis`; a negative one counts from the end.
    pub fn along(axis: impl Integer) -> Self {
        Self { axis: axis.to_isize(), dtype: None, include_initial: false }
    }

    /// Takes the values as `dtype`, and gives that dtype.
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// Whether to start with the total or product of no values, making the axis one longer.
    pub fn include_initial(self, include_initial: bool) -> Self {
        Self { include_initial, ..self }
    }
}

impl<I: Integer> From<I> for Accumulation {
    fn from(axis: I) -> Self {
        Self::along(axis)
    }
}

/// Running totals and products. Booleans and narrow integers are widened to 64 bits, and floats are
/// taken in plain sequence, as in NumPy. They fail for an axis that is out of range.
impl Array {
    /// Running totals along an axis.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let rain = array![200_u8, 100, 5];
    /// assert_eq!(rain.cumulative_sum(-1)?.to_vec::<u64>()?, [200, 300, 305]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "cumsum")]
    pub fn cumulative_sum(&self, along: impl Into<Accumulation>) -> Result<Array> {
        self.cumulate("cumulative_sum", CumulateOp::Sum, along.into())
    }

    /// Running products along an axis.
    #[doc(alias = "cumprod")]
    pub fn cumulative_prod(&self, along: impl Into<Accumulation>) -> Result<Array> {
        self.cumulate("cumulative_prod", CumulateOp::Prod, along.into())
    }

    /// Running totals in which NaN counts as zero.
    pub fn nancumsum(&self, along: impl Into<Accumulation>) -> Result<Array> {
        self.isnan()?.select(false, self)?.cumulate("nancumsum", CumulateOp::Sum, along.into())
    }

    /// Running products in which NaN counts as one.
    pub fn nancumprod(&self, along: impl Into<Accumulation>) -> Result<Array> {
        self.isnan()?.select(true, self)?.cumulate("nancumprod", CumulateOp::Prod, along.into())
    }

    /// The differences between neighbours along `axis`, taken `n` times over. For booleans, it
    /// tells whether the neighbours differ.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 4, 9, 16].diff(2, 0)?, array![2, 2]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn diff(&self, n: usize, axis: impl Integer) -> Result<Array> {
        let axis = self.resolve_axis("diff", axis.to_isize())?;
        lending([self], |[whole]| {
            (0..n.min(whole.known_shape()[axis])).try_fold(whole.clone(), |x, _| {
                let (later, earlier) = (x.slice_axis(axis, 1..)?, x.slice_axis(axis, ..-1)?);
                if x.dtype() == DType::Bool {
                    later.not_equal(earlier)
                } else {
                    later.subtract(earlier)
                }
            })
        })
    }

    /// [`diff`](Self::diff) after joining `before` and `after`, where given, to the ends of `axis`.
    /// If one of them is 0-d, it is broadcast along the other axes.
    #[doc(alias = "prepend")]
    pub fn diff_between(
        &self,
        n: usize,
        axis: impl Integer,
        before: Option<Operand>,
        after: Option<Operand>,
    ) -> Result<Array> {
        let axis = axis.to_isize();
        let along = AxisSet::resolve("diff", &[axis], self.ndim())?;
        let end = |end: Operand| match end.beside("diff", self.dtype())? {
            single if single.ndim() == 0 => single.broadcast_to(&self.reduced_shape(along, true)),
            block => Ok(block),
        };
        let parts = [before.map(end), Some(Ok(self.clone())), after.map(end)];
        match parts.into_iter().flatten().collect::<Result<Vec<_>>>()? {
            parts if parts.len() == 1 || n == 0 => self.diff(n, axis),
            parts => Array::concat(&parts, axis).map_err(|e| e.during("diff"))?.diff(n, axis),
        }
    }

    fn cumulate(
        &self,
        operation: &'static str,
        op: CumulateOp,
        how: Accumulation,
    ) -> Result<Array> {
        let axis = self.resolve_axis(operation, how.axis)?;
        let dtype = how.dtype.unwrap_or(accumulator_dtype(self.dtype()));
        check_cast(operation, self.dtype(), dtype)?;
        let running = apply(operation, Primitive::Cumulate { op, dtype, axis }, &[self.into()])?;
        if !how.include_initial {
            return Ok(running);
        }
        let shape = self.reduced_shape([axis].into_iter().collect(), true);
        let initial = Array::filled(
            operation,
            &shape,
            &(op == CumulateOp::Prod).into(),
            &self.spec_beside(dtype),
        )?;
        Array::concat(&[initial, running], how.axis)
    }
}
