//! Quantiles and histograms.

use polyad::{Array, Bins, QuantileMethod, over};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyString, PyTuple};

use crate::arguments::{Integers, axes, length};
use crate::class::{PyArray, index_array};
use crate::error::Result;
use crate::input::{Input, Value, fresh_tuple};
use crate::output::{Out, deliver};

exports!(quantile nanquantile bincount histogram);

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

macro_rules! quantiles {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (x, /, q, axis=None, out=None, *, method="linear", keepdims=false))]
        fn $name<'py>(
            x: Input<'_, 'py>,
            q: Value,
            axis: Option<Integers>,
            out: Option<Out<'py>>,
            method: &str,
            keepdims: bool,
        ) -> Result<Bound<'py, PyAny>> {
            let (q, method) = (q.operand(), method_named(stringify!($name), method)?);
            let result = x.compute(|x| x.$name(q, over(axes(axis)).keepdims(keepdims), method));
            deliver(x.py(), stringify!($name), result?, out)
        }
    )*};
}

quantiles! {
    quantile "The value below which each share in `q` of the values lie. The axes of `q` come first.";
    nanquantile "The `quantile` of the values that are not NaN.";
}

/// How often each of 0, 1, 2, ... occurs in a vector; with `weights`, their totals instead.
#[pyfunction]
#[pyo3(signature = (x, /, weights=None, minlength=0))]
fn bincount(x: &Bound<PyAny>, weights: Option<Input>, minlength: isize) -> Result<PyArray> {
    let (values, min_len) = (index_array(x)?, length("bincount", minlength)?);
    let weights: Option<&Array> = weights.as_deref();
    crate::input::create(x.py(), || values.bincount(weights, min_len))
}

/// The count in each bin, and the bins' edges. `bins` is a number of equal bins, which cover `range`
/// or all the values, or a vector of edges.
#[pyfunction]
#[pyo3(signature = (x, /, bins=None, range=None, density=None, weights=None))]
#[pyo3(text_signature = "(x, /, bins=10, range=None, density=None, weights=None)")]
fn histogram<'py>(
    x: Input<'_, 'py>,
    bins: Option<&Bound<PyAny>>,
    range: Option<[f64; 2]>,
    density: Option<bool>,
    weights: Option<Input>,
) -> Result<Bound<'py, PyTuple>> {
    if let Some(rule) = bins.filter(|bins| bins.is_instance_of::<PyString>()) {
        bail!(Value, "histogram", "there is no rule {rule:?} for choosing bins"; "give their number, or their edges");
    }
    let bins = match bins.map(Input::of).transpose()? {
        None => Bins::from(10),
        Some(count) if count.ndim() == 0 && count.dtype().is_integer() => {
            length("histogram", count.to_scalar()?.to_f64() as isize)?.into()
        }
        Some(edges) => Bins::from(&*edges),
    };
    let bins = range.into_iter().fold(bins, |bins, [low, high]| bins.range(low, high));
    let bins = weights.as_deref().into_iter().fold(bins, Bins::weights);
    let histogram = x.run(|x| x.histogram(bins.density(density.unwrap_or(false))))?;
    fresh_tuple(x.py(), [histogram.counts, histogram.edges])
}
