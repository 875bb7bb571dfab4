//! Covariance and correlation matrices.

use polyad_core::{DType, ErrorKind, Result, Tuple, bail};

use crate::traced::require;
use crate::{Array, keep};

/// The options of [`Array::cov`] and [`Array::corrcoef`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Covariance {
    variables_in_rows: bool,
    more_variables: Option<Array>,
    correction: f64,
    frequencies: Option<Array>,
    reliabilities: Option<Array>,
    dtype: Option<DType>,
}

impl Covariance {
    /// Each row is a variable, and each column an observation.
    #[doc(alias = "rowvar")]
    pub fn of_rows() -> Self {
        Self {
            variables_in_rows: true,
            more_variables: None,
            correction: 1.0,
            frequencies: None,
            reliabilities: None,
            dtype: None,
        }
    }

    /// Each column is a variable, and each row an observation.
    pub fn of_columns() -> Self {
        Self { variables_in_rows: false, ..Self::of_rows() }
    }

    /// More variables, laid out in the same way, which follow the array's own.
    pub fn with(self, variables: &Array) -> Self {
        Self { more_variables: Some(variables.clone()), ..self }
    }

    /// What to subtract from the number of observations: by default 1, for an unbiased estimate.
    #[doc(alias = "ddof", alias = "bias")]
    pub fn correction(self, correction: f64) -> Self {
        Self { correction, ..self }
    }

    /// How many times each observation was made.
    #[doc(alias = "fweights")]
    pub fn frequencies(self, frequencies: &Array) -> Self {
        Self { frequencies: Some(frequencies.clone()), ..self }
    }

    /// The relative weight of each observation.
    #[doc(alias = "aweights")]
    pub fn reliabilities(self, reliabilities: &Array) -> Self {
        Self { reliabilities: Some(reliabilities.clone()), ..self }
    }

    /// The dtype to compute in; by default `F64`, or `Complex128` for complex values.
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// All the variables, as the rows of a matrix.
    fn variables(&self, operation: &'static str, x: &Array) -> Result<Array> {
        let more = self.more_variables.as_ref();
        let natural = more.map_or(x.dtype(), |y| y.dtype().promote(x.dtype())).promote(DType::F64);
        let dtype = self.dtype.unwrap_or(natural);
        if !dtype.is_inexact() {
            bail!(DType, operation, "cannot average in {dtype}"; "use a floating-point dtype");
        }
        let as_rows = |x: &Array, is_one_variable: bool| -> Result<Array> {
            if x.ndim() > 2 {
                bail!(Value, operation, "shape {} is not a matrix", Tuple(x.shape()); "reshape it");
            }
            let x = x.with_rank(2)?.astype(dtype).map_err(|error| error.during(operation))?;
            Ok(if self.variables_in_rows || is_one_variable { x } else { x.t() })
        };
        let x = as_rows(x, x.ndim() < 2)?;
        let Some(y) = more else { return Ok(x) };
        let y = as_rows(y, y.ndim() < 2 || y.shape()[0] == 1)?;
        let (own, other) = (x.shape()[1], y.shape()[1]);
        if own != other {
            bail!(
                Value, operation, "the variables have {own} and {other} observations";
                "give all of them the same number"
            );
        }
        x.append(&y, 0)
    }

    fn matrix(&self, operation: &'static str, x: &Array) -> Result<Array> {
        let x = self.variables(operation, x)?;
        let checked = |weights: &Option<Array>| {
            weights.as_ref().map(|weights| checked_weights(operation, weights, &x)).transpose()
        };
        let (frequencies, reliabilities) =
            (checked(&self.frequencies)?, checked(&self.reliabilities)?);
        let frequencies = frequencies.map(|counts| {
            let message = "a frequency is not a whole number; pass such weights as reliabilities";
            let is_whole = counts.equal(counts.round()?)?.all(..)?;
            require(operation, ErrorKind::DType, message, &counts, is_whole)
        });
        let weights = match (frequencies.transpose()?, &reliabilities) {
            (Some(frequencies), Some(reliabilities)) => Some(frequencies.multiply(reliabilities)?),
            (frequencies, _) => frequencies.or(reliabilities.clone()),
        };
        let Some(weights) = weights else {
            let deviations = x.subtract(x.mean(keep(1))?)?;
            let freedom = (x.shape()[1] as f64 - self.correction).max(0.0);
            return products(&deviations, &deviations)?.multiply(freedom.recip());
        };
        let mean = x.average(&weights, keep(1)).map_err(|error| error.during(operation))?;
        let (deviations, total) = (x.subtract(mean)?.astype(x.dtype())?, weights.sum(..)?);
        let lost = match reliabilities {
            Some(reliabilities) => weights.dot(&reliabilities)?.divide(&total)?,
            None => total.ones_like()?,
        };
        let freedom = total.subtract(lost.multiply(self.correction)?)?.maximum(0)?;
        products(&deviations, &deviations.multiply(weights)?)?.divide(freedom)
    }
}

/// The inner product of each row of `a` with each row of `b`.
fn products(a: &Array, b: &Array) -> Result<Array> {
    a.matmul(&if b.dtype().is_complex() { b.conj()?.t() } else { b.t() })
}

/// `weights` as `F64`, if there is one for each column of `x` and none is negative.
fn checked_weights(operation: &'static str, weights: &Array, x: &Array) -> Result<Array> {
    let count = x.shape()[1];
    if weights.shape() != [count] {
        bail!(
            Shape, operation, "the weights have shape {} for {count} observations",
            Tuple(weights.shape()); "give a weight for each"
        );
    }
    let weights = weights.near(x)?.astype(DType::F64).map_err(|error| error.during(operation))?;
    let message = || "a weight is negative; give weights of zero or more".into();
    weights.provided(operation, &weights.less(0)?.logical_not()?, message)
}

/// How variables vary together. A vector is one variable, and the result for one variable is 0-d.
impl Array {
    /// The covariance of each pair of variables.
    ///
    /// # Errors
    /// If there are more than two axes, or weights are negative or not one for each observation.
    ///
    /// ```
    /// # use polyad::{Covariance, prelude::*};
    /// let points = array![[0, 4], [1, 2], [2, 0]];
    /// assert_eq!(points.cov(Covariance::of_columns())?, array![[1.0, -2.0], [-2.0, 4.0]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn cov(&self, how: Covariance) -> Result<Array> {
        let matrix = how.matrix("cov", self)?;
        if matrix.size() == 1 { matrix.squeeze([0, 1]) } else { Ok(matrix) }
    }

    /// Pearson's correlation coefficient of each pair of variables, from -1 to 1.
    pub fn corrcoef(&self, how: Covariance) -> Result<Array> {
        let matrix = how.matrix("corrcoef", self)?;
        if matrix.size() == 1 {
            return matrix.divide(&matrix)?.squeeze([0, 1]);
        }
        let spreads = matrix.diagonal(0)?.real()?.sqrt()?;
        let ratios = matrix.divide(spreads.expand_dims(1)?)?.divide(spreads)?;
        // Rounding may carry a ratio just past the bounds.
        let bounded = |part: Array| part.clip(-1, 1);
        if ratios.dtype().is_complex() { ratios.by_parts(bounded) } else { bounded(ratios) }
    }
}
