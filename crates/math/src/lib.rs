//! The elementary functions of real numbers.
//!
//! Each is generic over [`Real`], which `f32` and `f64` implement, and so do the values of a kernel
//! that is being built. Eager and compiled code therefore take the same steps, and round alike.
//!
//! None has a branch, so a loop over one vectorises at every level that has fused multiply-add. Each
//! is within 4 ULP wherever it gives a number. It gives NaN for the rare arguments that it leaves to
//! the caller, who then asks the system's library.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]
#![allow(missing_docs, reason = "each function has its usual name")]

mod division;
mod error_function;
mod exponential;
mod inverse_trig;
mod logarithm;
#[allow(clippy::approx_constant)]
mod polynomials;
mod power;
mod precision;
mod real;
mod trig;

pub use division::{floor_divide, remainder};
pub use error_function::{erf, erfc, gelu, quick_gelu};
pub use exponential::{cosh, exp, exp2, expm1, sigmoid, sinh, tanh};
pub use inverse_trig::{acos, asin, atan, atan2};
pub use logarithm::{acosh, asinh, atanh, log, log1p, log2, log10, logaddexp};
pub use power::{FixedPower, cbrt, hypot, log2_of_single_pow, pow, signed_pow, single_exp2};
pub use precision::Precision;
pub use real::Real;
pub use trig::{cos, sin, tan};

/// The polynomials for `erfinv(y) / y`, on the three ranges of `w = -log(1 - y^2)` that Giles (2010)
/// uses: below 6.25, below 16, and beyond.
pub const ERFINV: [&[f64]; 3] =
    [polynomials::ERFINV_0, polynomials::ERFINV_1, polynomials::ERFINV_2];
