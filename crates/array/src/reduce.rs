//! Reductions over axes.

use polyad_core::primitive::{Primitive, ReduceOp};
use polyad_core::{AxisSet, DType, Kind, PerAxis, Result, Scalar, bail};

use crate::apply::{Driver, apply_by, check_cast};
use crate::masked::Masked;
use crate::{Array, Reduction};

/// The dtype in which NumPy sums and multiplies: narrow integers are widened to 64 bits.
pub(crate) fn accumulator_dtype(dtype: DType) -> DType {
    match dtype.kind() {
        Kind::Bool | Kind::Signed => DType::I64,
        Kind::Unsigned => DType::U64,
        _ => dtype,
    }
}

/// The dtype in which NumPy averages: integers become `F64`.
pub(crate) fn mean_dtype(dtype: DType) -> DType {
    if dtype.is_inexact() { dtype } else { DType::F64 }
}

macro_rules! reductions {
    ($($(#[$doc:meta])* $name:ident: |$how:ident| $op:expr, $skip_nan:literal;)*) => {
        /// Reductions. `over` is an axis, several, `..` for all, or a [`Reduction`] with options.
        ///
        /// Floats are added pairwise along every axis, and 16-bit floats in `f32`. Reductions fail
        /// for an axis that is out of range or repeated; those that pick a value also fail on an
        /// empty axis.
        ///
        /// ```
        /// # use polyad::prelude::*;
        /// let x = array![[1, 5], [7, 3]];
        /// assert_eq!(x.sum(0)?, array![8, 8]);
        /// assert_eq!(x.max(keep(-1))?, array![[5], [7]]);
        /// assert_eq!(x.argmax(..)?.item::<i64>()?, 2);
        /// assert_eq!(x.var(over(1).correction(1.0))?, array![8.0, 8.0]);
        /// # Ok::<(), polyad::Error>(())
        /// ```
        impl Array {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self, over: impl Into<Reduction>) -> Result<Array> {
                let $how = over.into();
                self.reduce(stringify!($name), $op, $skip_nan, &$how)
            }
        )*}
    };
}

reductions! {
    /// The total. Booleans and narrow integers are widened to 64 bits.
    sum: |how| ReduceOp::Sum, false;
    /// The product. Booleans and narrow integers are widened to 64 bits.
    prod: |how| ReduceOp::Prod, false;
    /// The average. It is `F64` for integers, and NaN if there are no values.
    mean: |how| ReduceOp::Mean, false;
    /// The mean squared deviation from the mean. See [`Reduction::correction`].
    var: |how| ReduceOp::Var(how.correction), false;
    /// The square root of the variance. Unlike ND4J's, it divides by the full count by default.
    std: |how| ReduceOp::Std(how.correction), false;
    /// The least value, or NaN if there is one.
    min: |how| ReduceOp::Min, false;
    /// The greatest value, or NaN if there is one.
    max: |how| ReduceOp::Max, false;
    /// The first position of the least value or of a NaN, as `I64`. Over several axes, positions
    /// are counted through them in C order.
    #[doc(alias = "argMin")]
    argmin: |how| ReduceOp::ArgMin, false;
    /// The first position of the greatest value or of a NaN, as for [`argmin`](Self::argmin).
    #[doc(alias = "argMax")]
    argmax: |how| ReduceOp::ArgMax, false;
    /// How many values are not zero, as `I64`.
    count_nonzero: |how| ReduceOp::Count, false;
    /// The total of the values that are not NaN.
    nansum: |how| ReduceOp::Sum, true;
    /// The product of the values that are not NaN.
    nanprod: |how| ReduceOp::Prod, true;
    /// The average of the values that are not NaN.
    nanmean: |how| ReduceOp::Mean, true;
    /// The variance of the values that are not NaN.
    nanvar: |how| ReduceOp::Var(how.correction), true;
    /// The standard deviation of the values that are not NaN.
    nanstd: |how| ReduceOp::Std(how.correction), true;
    /// The least value that is not NaN, or NaN if all are.
    nanmin: |how| ReduceOp::Min, true;
    /// The greatest value that is not NaN, or NaN if all are.
    nanmax: |how| ReduceOp::Max, true;
    /// The first position of the least value that is not NaN. It is an error if all are.
    nanargmin: |how| ReduceOp::ArgMin, true;
    /// The first position of the greatest value that is not NaN. It is an error if all are.
    nanargmax: |how| ReduceOp::ArgMax, true;
}

impl Array {
    /// Whether every value is true or not zero.
    pub fn all(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("all", ReduceOp::Prod, false, &over.into().dtype(DType::Bool))
    }

    /// Whether any value is true or not zero.
    pub fn any(&self, over: impl Into<Reduction>) -> Result<Array> {
        self.reduce("any", ReduceOp::Sum, false, &over.into().dtype(DType::Bool))
    }

    /// The greatest value minus the least, in the array's dtype, so that integers may wrap around.
    #[doc(alias = "range")]
    pub fn ptp(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = over.into();
        how.resolve_plain("ptp", self.ndim())?;
        let compute = || self.max(how.clone())?.subtract(self.min(how.clone())?);
        compute().map_err(|error| error.during("ptp"))
    }

    pub(crate) fn reduce(
        &self,
        operation: &'static str,
        op: ReduceOp,
        skip_nan: bool,
        how: &Reduction,
    ) -> Result<Array> {
        use ReduceOp::*;
        let axes = match op {
            Var(_) | Std(_) => how.axes.resolve(operation, self.ndim())?,
            _ => how.resolve_uncorrected(operation, self.ndim())?,
        };
        let dtype = match op {
            Count => DType::Bool,
            Sum | Prod => how.dtype.unwrap_or(accumulator_dtype(self.dtype())),
            Min | Max | ArgMin | ArgMax => how.dtype.unwrap_or(self.dtype()),
            Mean | Var(_) | Std(_) => how.dtype.unwrap_or(mean_dtype(self.dtype())),
        };
        check_cast(operation, self.dtype(), dtype)?;
        let is_whole_average = matches!(op, Mean | Var(_) | Std(_)) && !dtype.is_inexact();
        if is_whole_average && skip_nan && self.dtype().is_inexact() {
            bail!(DType, operation, "cannot average floats in {dtype}"; "use a floating-point dtype");
        }
        if how.extras.is_some() || is_whole_average {
            return Masked { operation, x: self, how, axes, dtype, skip_nan }.reduce(op);
        }
        let (op, dtype) = match (op, self.dtype(), dtype) {
            (Sum, DType::Bool, DType::I64) => (Count, DType::Bool),
            _ => (op, dtype),
        };
        let result = self.reduce_by(
            operation,
            Primitive::Reduce { op, dtype, axes, keep: how.keep, skip_nan },
        )?;
        if skip_nan && matches!(op, ArgMin | ArgMax) && result.size() > 0 {
            let message = "some row holds nothing but NaN; drop it, or fill it with `nan_to_num`";
            return result.requiring(operation, &result.min(..)?.greater_equal(0)?, message.into());
        }
        Ok(result)
    }

    /// Applies a [`Primitive::Reduce`], whose axes may be empty.
    #[inline(always)]
    pub(crate) fn reduce_by(&self, operation: &'static str, reduce: Primitive) -> Result<Array> {
        if let Primitive::Reduce { op, dtype, axes, keep, .. } = reduce
            && let Some(of_nothing) = result_of_nothing(op)
            && !self.is_dynamic()
            && self.size() == 0
            && axes.iter().any(|axis| self.shape()[axis] == 0)
        {
            let spec = self.spec_beside(op.result_dtype(dtype));
            return Array::filled(
                operation,
                &self.reduced_shape(axes, keep),
                &of_nothing.into(),
                &spec,
            );
        }
        apply_by(Driver::REDUCTION, operation, &reduce, &[self.into()])
    }

    pub(crate) fn reduced_shape(&self, axes: AxisSet, keep: bool) -> PerAxis<usize> {
        let len = |axis: usize| {
            if axes.contains(axis) { keep.then_some(1) } else { Some(self.shape()[axis]) }
        };
        (0..self.ndim()).filter_map(len).collect()
    }
}

fn result_of_nothing(op: ReduceOp) -> Option<Scalar> {
    use ReduceOp::*;
    match op {
        Sum | Count => Some(0.into()),
        Prod => Some(1.into()),
        Mean | Var(_) | Std(_) => Some(f64::NAN.into()),
        Min | Max | ArgMin | ArgMax => None,
    }
}
