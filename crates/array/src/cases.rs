//! Choosing each element by a list of conditions.

use polyad_core::{DType, Result, bail};

use crate::operand::common_dtype;
use crate::{Array, Operand};

impl Array {
    /// For each element, the choice of the first of `cases` whose condition is true, or `default` if
    /// none is. This is NumPy's `select`. All conditions and choices broadcast together.
    ///
    /// # Errors
    /// If there are no cases, or a condition is not boolean.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![-5, 3, 40];
    /// let (is_low, is_high) = (x.less(0)?, x.greater(9)?);
    /// let cases = [(&is_low, 0.into()), (&is_high, 9.into())];
    /// assert_eq!(Array::select_first(&cases, &x)?, array![0, 3, 9]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "case_when")]
    pub fn select_first<'a>(
        cases: &[(&Array, Operand)],
        default: impl Into<Operand<'a>>,
    ) -> Result<Array> {
        const NAME: &str = "select";
        if cases.is_empty() {
            bail!(Value, NAME, "there are no conditions"; "pass at least one");
        }
        if let Some(odd) = cases.iter().position(|case| case.0.dtype() != DType::Bool) {
            bail!(
                DType, NAME, "condition {odd} has dtype {}", cases[odd].0.dtype();
                "pass booleans, such as the result of a comparison"
            );
        }
        let default = default.into();
        let terms = Vec::from_iter(cases.iter().map(|case| case.1.term()).chain([default.term()]));
        let last = default.to_array(NAME, common_dtype(&terms, DType::promote))?;
        let chosen = cases.iter().rev().try_fold(last, |later, case| case.0.select(&case.1, later));
        chosen.map_err(|error| error.during(NAME))
    }
}
