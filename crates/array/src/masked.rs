//! Reductions with a mask, an initial value or a known mean, written in plain reductions.

use polyad_core::primitive::ReduceOp;
use polyad_core::{AxisSet, DType, Result, Scalar, Tuple, bail};

use crate::apply::Input;
use crate::operand::Term;
use crate::{Array, Operand, Reduction, over};

/// The options of a [`Reduction`] that the primitive does not have.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Extras {
    pub(crate) mask: Option<Array>,
    initial: Option<Initial>,
    mean: Option<Array>,
}

#[derive(Clone, Debug, PartialEq)]
enum Initial {
    Number(Scalar),
    Array(Array),
}

impl Reduction {
    /// Takes only the values where `mask` is true. It must broadcast to the array's shape, and `min`
    /// and `max` then need an [`initial`](Self::initial) value.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![[1.0, -2.0, 5.0], [-3.0, -4.0, -1.0]];
    /// let positive = over(1).mask(&x.greater(0)?);
    /// assert_eq!(x.sum(positive.clone())?, array![6.0, 0.0]);
    /// assert_eq!(x.min(positive.initial(9))?, array![1.0, 9.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "where")]
    pub fn mask(mut self, mask: &Array) -> Self {
        self.extras.get_or_insert_default().mask = Some(mask.clone());
        self
    }

    /// One more value for each sum, product, minimum or maximum. It is converted to the result's
    /// dtype, and is the result where there are no other values.
    pub fn initial<'a>(mut self, initial: impl Into<Operand<'a>>) -> Self {
        let initial = initial.into();
        self.extras.get_or_insert_default().initial = Some(match initial.term() {
            Term::Weak(number) => Initial::Number(number),
            Term::Typed(Input::Constant(value)) => Initial::Number(value.to_scalar()),
            _ => Initial::Array(initial.array().expect("any other operand is an array").clone()),
        });
        self
    }

    /// The mean from which a variance or standard deviation measures. It must broadcast against the
    /// array, as a mean with kept axes does.
    pub fn mean(mut self, mean: &Array) -> Self {
        self.extras.get_or_insert_default().mean = Some(mean.clone());
        self
    }
}

impl Extras {
    pub(crate) fn initial(&self) -> Option<Operand<'_>> {
        self.initial.as_ref().map(|initial| match initial {
            Initial::Number(number) => (*number).into(),
            Initial::Array(array) => array.into(),
        })
    }

    /// Fails for an option that `op` does not take. `None` takes none of them.
    pub(crate) fn check_for(&self, operation: &'static str, op: Option<ReduceOp>) -> Result<()> {
        use ReduceOp::*;
        if self.mask.is_some() && matches!(op, None | Some(ArgMin | ArgMax)) {
            bail!(Value, operation, "it takes no mask"; "pick the values with `index` first");
        }
        if self.initial.is_some() && !matches!(op, Some(Sum | Prod | Min | Max)) {
            bail!(
                Value, operation, "it takes no initial value";
                "use one with `sum`, `prod`, `min` or `max` of a dense array"
            );
        }
        if self.mean.is_some() && !matches!(op, Some(Var(_) | Std(_))) {
            bail!(Value, operation, "it takes no mean"; "use one with `var` or `std`");
        }
        Ok(())
    }
}

/// A reduction whose axes and dtype have been resolved.
pub(crate) struct Masked<'a> {
    pub(crate) operation: &'static str,
    pub(crate) x: &'a Array,
    pub(crate) how: &'a Reduction,
    pub(crate) axes: AxisSet,
    pub(crate) dtype: DType,
    pub(crate) skip_nan: bool,
}

impl Masked<'_> {
    #[cold]
    pub(crate) fn reduce(&self, op: ReduceOp) -> Result<Array> {
        use ReduceOp::*;
        let extras = self.how.extras.as_deref().cloned().unwrap_or_default();
        extras.check_for(self.operation, Some(op))?;
        let compute = || {
            let mask = extras.mask.as_ref().map(|mask| self.fitted("mask", mask)).transpose()?;
            let initial = extras.initial().map(|one| self.initial(&one)).transpose()?;
            match op {
                Mean => self.mean(self.counted(mask)?.as_ref(), self.how.keep)?.astype(self.dtype),
                Var(_) | Std(_) => {
                    let variance = self.variance(self.counted(mask)?.as_ref(), extras.mean)?;
                    let spread = if matches!(op, Std(_)) { variance.sqrt()? } else { variance };
                    spread.astype(self.dtype.to_real())
                }
                _ => self.fold(op, mask.as_ref(), initial),
            }
        };
        compute().map_err(|error| error.during(self.operation))
    }

    /// `option`, broadcast to the array's shape.
    fn fitted(&self, name: &str, option: &Array) -> Result<Array> {
        if !option.layout().broadcasts_to(self.x.shape()) {
            bail!(
                Shape, self.operation, "the {name} has shape {} but the array has {}",
                Tuple(option.shape()), Tuple(self.x.shape()); "give it a shape that broadcasts to the array's"
            );
        }
        option.broadcast_to(self.x.shape())
    }

    fn initial(&self, operand: &Operand) -> Result<Array> {
        if let Some(array) = operand.array().filter(|array| array.ndim() > 0) {
            bail!(
                Value, self.operation, "the initial value has shape {}", Tuple(array.shape());
                "pass one number"
            );
        }
        operand.to_array(self.operation, self.dtype)
    }

    fn plain(&self, keep: bool) -> Reduction {
        over(self.how.axes.clone()).keepdims(keep)
    }

    fn fold(&self, op: ReduceOp, mask: Option<&Array>, initial: Option<Array>) -> Result<Array> {
        use ReduceOp::*;
        let x = match (mask, op, &initial) {
            (None, ..) => self.x.clone(),
            (Some(mask), Sum | Prod | Count, _) => mask.select(self.x, op == Prod)?,
            (Some(mask), _, Some(initial)) => mask.select(self.x.astype(self.dtype)?, initial)?,
            (Some(_), _, None) => bail!(
                Value, self.operation, "a mask may leave no value to choose"; "pass `initial` too"
            ),
        };
        let is_empty = self.axes.iter().any(|axis| x.shape()[axis] == 0);
        if let (true, Some(initial)) = (is_empty, &initial) {
            let shape = x.reduced_shape(self.axes, self.how.keep);
            return initial.broadcast_to(&shape)?.copy_as(x.spec_beside(self.dtype));
        }
        let how = self.plain(self.how.keep).dtype(self.dtype);
        let folded = x.reduce(self.operation, op, self.skip_nan, &how)?;
        let Some(initial) = initial else { return Ok(folded) };
        match (op, self.skip_nan) {
            (Sum, _) => folded.add(initial),
            (Prod, _) => folded.multiply(initial),
            (Min, false) => folded.minimum(initial),
            (Min, true) => folded.fmin(initial),
            (_, false) => folded.maximum(initial),
            (_, true) => folded.fmax(initial),
        }
    }

    /// Where the values count towards an average; `None` if they all do.
    fn counted(&self, mask: Option<Array>) -> Result<Option<Array>> {
        if !self.skip_nan || !self.x.dtype().is_inexact() {
            return Ok(mask);
        }
        let is_number = self.x.equal(self.x)?;
        Ok(Some(mask.into_iter().try_fold(is_number, |all, mask| all.logical_and(mask))?))
    }

    fn count(&self, mask: Option<&Array>, keep: bool) -> Result<Array> {
        match mask {
            Some(mask) => mask.count_nonzero(self.plain(keep))?.astype(DType::F64),
            None => {
                let count: f64 = self.axes.iter().map(|axis| self.x.shape()[axis] as f64).product();
                Ok(Array::scalar(count))
            }
        }
    }

    /// The dtype of the totals. An integer dtype is kept, so that they wrap and round as NumPy's do.
    fn working_dtype(&self) -> DType {
        if self.dtype.is_inexact() { self.dtype.promote(DType::F32) } else { self.dtype }
    }

    fn mean(&self, mask: Option<&Array>, keep: bool) -> Result<Array> {
        let dtype = self.working_dtype();
        let total = or_zero(mask, self.x.clone())?.sum(self.plain(keep).dtype(dtype))?;
        total.divide(self.count(mask, keep)?)?.astype(dtype)
    }

    fn variance(&self, mask: Option<&Array>, mean: Option<Array>) -> Result<Array> {
        let dtype = self.working_dtype();
        let mean = match mean {
            Some(mean) => {
                let wide = dtype.promote(mean.dtype());
                self.fitted("mean", &mean.astype(wide)?)?
            }
            None => self.mean(mask, true)?,
        };
        // Masking before squaring keeps a NaN that is left out from reaching the gradient.
        let deviations = or_zero(mask, self.x.subtract(mean)?)?;
        let squares = match deviations.dtype().is_complex() {
            true => deviations.real()?.square()?.add(deviations.imag()?.square()?)?,
            false => deviations.square()?,
        };
        let total = squares.sum(self.plain(self.how.keep).dtype(dtype.to_real()))?;
        let freedom = self.count(mask, self.how.keep)?.subtract(self.how.correction)?;
        total.divide(freedom.greater(0)?.select(&freedom, f64::NAN)?)?.astype(dtype.to_real())
    }
}

fn or_zero(mask: Option<&Array>, values: Array) -> Result<Array> {
    match mask {
        Some(mask) => mask.select(values, false),
        None => Ok(values),
    }
}
