//! Adding numbers that are held as their logarithms.

use polyad_core::{DType, Result, bail};

use crate::reduce::mean_dtype;
use crate::view::lending;
use crate::{Array, Reduction, keep};

impl Array {
    /// `log(sum(exp(x)))`, without overflow on the way. With no values, it is minus infinity.
    ///
    /// ```
    /// let total = polyad::array![1000.0, 1000.0].logsumexp(..)?;
    /// assert_eq!(total.item::<f64>()?, 1000.0 + 2_f64.ln());
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn logsumexp(&self, over: impl Into<Reduction>) -> Result<Array> {
        let how = over.into();
        lending([self], |[x]| logsumexp(x, &how)).map_err(|error| error.during("logsumexp"))
    }
}

fn logsumexp(x: &Array, how: &Reduction) -> Result<Array> {
    let axes = how.resolve_plain("logsumexp", x.ndim())?;
    let dtype = mean_dtype(how.dtype.unwrap_or(x.dtype()));
    if dtype.is_complex() {
        bail!(DType, "logsumexp", "not defined for {dtype}"; "use `exp`, `sum` and `log`");
    }
    let shape = x.reduced_shape(axes, how.keep);
    if x.size() == 0 {
        return Array::full(&shape, f64::NEG_INFINITY, x.spec_beside(dtype));
    }
    let (x, reduced) = (x.astype(dtype.promote(DType::F32))?, keep(how.axes.clone()));
    let peak = x.stop_gradient()?.max(reduced.clone())?;
    // The greatest value's own term is exactly one. It is left out of the sum, so that the small
    // terms are not rounded away, and `log1p` adds it back.
    let is_peak = x.equal(&peak)?;
    let ties = is_peak.count_nonzero(reduced.clone())?.subtract(1)?.astype(x.dtype())?;
    let gaps = x.subtract(&peak)?;
    let rest = if x.is_traced() {
        // The term that is left out adds zero to the sum, but its derivatives must be kept.
        let gaps = is_peak.logical_and(peak.isinf()?)?.select(0, gaps)?;
        is_peak.select(gaps.expm1()?, gaps.exp()?)?
    } else {
        is_peak.select(0, gaps.exp()?)?
    };
    let rest = rest.sum(reduced)?;
    rest.add(ties)?.log1p()?.add(peak)?.reshape(&shape[..])?.astype(dtype)
}
