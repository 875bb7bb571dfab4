//! Running totals and products.

use polyad_core::primitive::{CumulateOp, Primitive};
use polyad_core::{DType, Integer, Result};

use crate::Array;
use crate::apply::{apply, check_cast};
use crate::reduce::accumulator_dtype;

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
        let initial =
            Array::filled(operation, &shape, &(op == CumulateOp::Prod).into(), &dtype.into())?;
        Array::concat(&[initial, running], how.axis)
    }
}
