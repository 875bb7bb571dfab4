//! `polyad.emath`: functions that give a complex result where the real one would be NaN.

use polyad::emath;
use pyo3::prelude::*;

use crate::error::Result;
use crate::input::Input;
use crate::scalar::Computed;

exports!("emath" => sqrt log log2 log10 arccos arcsin arctanh logn power);

macro_rules! functions {
    ($($name:ident $function:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        fn $name(x: Input) -> Result<Computed> {
            x.compute(emath::$function).map(Computed)
        }
    )*};
}

functions! {
    sqrt sqrt "The square root, which is complex if any value is negative.";
    log log "The natural logarithm, which is complex if any value is negative.";
    log2 log2 "The logarithm to base 2, which is complex if any value is negative.";
    log10 log10 "The logarithm to base 10, which is complex if any value is negative.";
    arccos acos "The inverse cosine, which is complex if any value is outside -1 to 1.";
    arcsin asin "The inverse sine, which is complex if any value is outside -1 to 1.";
    arctanh atanh "The inverse hyperbolic tangent, which is complex if any value is outside -1 to 1.";
}

/// The logarithm of `x` to base `n`, which is complex if any value of either is negative.
#[pyfunction]
fn logn(n: Input, x: Input) -> Result<Computed> {
    let base = &*n;
    x.compute(|x| emath::logn(base, x)).map(Computed)
}

/// `x` to the power `p`, which is complex if any value of `x` is negative.
#[pyfunction]
fn power(x: Input, p: Input) -> Result<Computed> {
    let exponent = &*p;
    x.compute(|x| emath::pow(x, exponent)).map(Computed)
}
