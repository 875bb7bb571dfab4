//! Functions of single numbers.
//!
//! The real functions here have no branches, so that a loop over one vectorises at every level that
//! has fused multiply-add. Each is within 4 ULP wherever it gives a number, and gives NaN for the
//! rare arguments that it leaves to the maths library: see `Runs::approximated`.

pub(crate) mod complex;
mod division;
mod error_function;
mod exponential;
pub(crate) mod integer;
mod inverse_trig;
mod logarithm;
#[allow(clippy::approx_constant)]
mod polynomials;
mod power;
mod real;
mod trig;

pub(crate) use division::{exact_floor_divide, exact_remainder, floor_divide, remainder};
pub(crate) use error_function::{erf, erfc, exact_gelu, gelu};
pub(crate) use exponential::{cosh, exact_sigmoid, exp, exp2, expm1, sigmoid, sinh, tanh};
pub(crate) use inverse_trig::{acos, asin, atan, atan2};
pub(crate) use logarithm::{
    acosh, asinh, atanh, exact_acosh, exact_logaddexp, log, log1p, log2, log10, logaddexp,
};
pub(crate) use power::{cbrt, hypot, pow};
pub(crate) use trig::{cos, sin, tan};
