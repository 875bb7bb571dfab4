//! Medians, quantiles and percentiles.

use polyad::{Estimator, QuantileMethod, over};
use polyad_core::bail;
use pyo3::prelude::*;

use crate::Object;
use crate::arguments::{Integers, axes, truth};
use crate::error::Result;
use crate::input::{Input, Value};
use crate::output::{Out, deliver};
use crate::sparse::{Mixed, computed_from};

exports!(median nanmedian quantile nanquantile percentile nanpercentile);

fn method_named(operation: &'static str, name: &str) -> Result<QuantileMethod> {
    use QuantileMethod::*;
    const METHODS: [(&str, QuantileMethod); 13] = [
        ("inverted_cdf", InvertedCdf),
        ("averaged_inverted_cdf", AveragedInvertedCdf),
        ("closest_observation", ClosestObservation),
        ("interpolated_inverted_cdf", InterpolatedInvertedCdf),
        ("hazen", Hazen),
        ("weibull", Weibull),
        ("linear", Linear),
        ("median_unbiased", MedianUnbiased),
        ("normal_unbiased", NormalUnbiased),
        ("lower", Lower),
        ("higher", Higher),
        ("midpoint", Midpoint),
        ("nearest", Nearest),
    ];
    match METHODS.iter().find(|(known, _)| *known == name) {
        Some(&(_, method)) => Ok(method),
        None => bail!(
            Value, operation, "there is no method {name:?}";
            "use one of {}", METHODS.map(|(name, _)| name).join(", ")
        ),
    }
}

macro_rules! medians {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// `overwrite_input` allows `a` to be changed, which it never is.
        #[pyfunction]
        #[pyo3(signature = (a, axis=None, out=None, overwrite_input=false, keepdims=false))]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] overwrite_input: bool,
            #[pyo3(from_py_with = truth)] keepdims: bool,
        ) -> Result<Object<'py>> {
            const NAME: &str = stringify!($name);
            let (how, _) = (over(axes(axis)).keepdims(keepdims), overwrite_input);
            match a {
                Mixed::Dense(a) => deliver(a.py(), NAME, a.compute(|a| a.$name(how))?, out),
                Mixed::Sparse(a) => deliver(a.py(), NAME, computed_from(&a, |a| a.$name(how))?, out),
            }
        }
    )*};
}

medians! {
    median "The middle value, or the mean of the two middle ones; NaN if there is one.";
    nanmedian "The median of the values that are not NaN.";
}

macro_rules! quantiles {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// The axes of `q` come first. Only the method "inverted_cdf" takes `weights`.
        /// `overwrite_input` allows `a` to be changed, which it never is.
        #[pyfunction]
        #[pyo3(signature = (
            a, q, axis=None, out=None, overwrite_input=false, method="linear", keepdims=false, *,
            weights=None
        ))]
        #[allow(clippy::too_many_arguments, reason = "they are NumPy's")]
        fn $name<'py>(
            a: Mixed<'_, 'py>,
            q: Value,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            #[pyo3(from_py_with = truth)] overwrite_input: bool,
            method: &str,
            #[pyo3(from_py_with = truth)] keepdims: bool,
            weights: Option<Input>,
        ) -> Result<Object<'py>> {
            const NAME: &str = stringify!($name);
            let (how, _) = (over(axes(axis)).keepdims(keepdims), overwrite_input);
            let (q, method) = (q.operand(), method_named(NAME, method)?);
            if let (Mixed::Sparse(a), None) = (&a, &weights) {
                return deliver(a.py(), NAME, computed_from(a, |a| a.$name(q, how, method))?, out);
            }
            let (a, method) = (a.into_dense()?, Estimator::new(method));
            let method = weights.as_deref().into_iter().fold(method, Estimator::weights);
            let target = out.as_ref().map(|out| out.array.shape());
            let result = a.compute(|a| match (a.$name(q, how, method)?, target) {
                // NumPy stores a single quantile in a target of one element, whatever its rank.
                (single, Some(shape)) if single.ndim() == 0 => single.with_rank(shape.len()),
                (result, _) => Ok(result),
            });
            deliver(a.py(), NAME, result?, out)
        }
    )*};
}

quantiles! {
    quantile "The value below which each share in `q` of the values lie.";
    nanquantile "The `quantile` of the values that are not NaN.";
    percentile "The value below which each percentage in `q` of the values lie.";
    nanpercentile "The `percentile` of the values that are not NaN.";
}
