//! The error function and its complement.

use super::exponential::exp_of_sum;
use super::real::{Real, at_most, pick, polynomial, real};

/// `erfc(x)` for `x >= 0`. With its decay divided out, it is nearly flat in a variable that maps the
/// half-line to an interval (Shepherd and Laframboise, 1981).
#[inline(always)]
fn tail<F: Real>(x: F) -> F {
    // Beyond this, the result is zero in either precision.
    let x = at_most(x, real(28.0));
    let flat = polynomial(F::ERFC, (x - real(4.0)) / (x + real(4.0)));
    let square = x * x;
    let decay = exp_of_sum(-square, (-x).mul_add(x, square));
    flat.mul_add(decay, decay) / x.mul_add(real(2.0), F::one())
}

#[inline(always)]
pub(crate) fn erf<F: Real>(x: F) -> F {
    // Keeps the side that is not picked clear of overflow and of subnormals, which are slow.
    let (near, far) = (at_most(x.abs(), F::one()), at_most(x.abs(), real(6.0)));
    let small = near.mul_add(polynomial(F::ERF, near * near), near);
    pick(near < F::one(), small, F::one() - tail(far)).copysign(x)
}

#[inline(always)]
pub(crate) fn erfc<F: Real>(x: F) -> F {
    let tail = tail(x.abs());
    pick(x < F::zero(), real::<F>(2.0) - tail, tail)
}
