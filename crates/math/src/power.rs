//! Powers and roots.

use std::f64::consts::{LN_2, LOG2_E};

use crate::exponential::{exp, exp_of_sum, small_expm1};
use crate::logarithm::{is_positive_normal, log, log_near_one};
use crate::polynomials::{POW_EXP_F32, POW_LOG_F32, POW_LOG_F64};
use crate::real::{
    Real, at_least, at_most, is_finite, is_negative, only_if, pick, polynomial, power_of_two, real,
    rounder, split,
};

/// `exp(y log x)`, where the logarithm needs about ten more bits than the result, because the
/// exponential turns the product's absolute error into a relative one.
#[inline(always)]
pub fn pow<F: Real>(x: F, y: F) -> F {
    let magnitude = match F::PRECISION.bits {
        32 => single_exp2(log2_of_single_pow(x, y)),
        _ => double_pow(x.abs(), y),
    };
    signed_pow(x, y, magnitude)
}

/// The first step of [`pow`] in single precision: `y log2 |x|`, worked out in double.
#[inline(always)]
pub fn log2_of_single_pow<F: Real>(x: F, y: F) -> F::Double {
    let (k, m) = split(x.abs().to_double());
    y.to_double() * log_near_one(POW_LOG_F32, m).mul_add(real(LOG2_E), k)
}

/// The second step: `2^exponent`, accurate to single precision.
#[inline(always)]
pub fn single_exp2<F: Real>(exponent: F::Double) -> F {
    /// An exponent that overflows `f32`, but is well within the range of `f64`.
    const LIMIT: f64 = 200.0;
    let exponent = at_least(at_most(exponent, LIMIT), -LIMIT);
    let shifted = exponent + rounder();
    let (scale, r) = (power_of_two(shifted), (exponent - (shifted - rounder())) * real(LN_2));
    F::from_double(small_expm1(POW_EXP_F32, r).mul_add(scale, scale))
}

/// The last step in either precision: the power's sign, or NaN if it is left to the library.
#[inline(always)]
pub fn signed_pow<F: Real>(x: F, y: F, magnitude: F) -> F {
    let (base, half) = (x.abs(), y * real(0.5));
    let is_ordinary = match F::PRECISION.bits {
        32 => real::<F>(0.0).less(base) & is_finite(base),
        _ => is_positive_normal(base),
    };
    let (is_whole, is_odd) = (y.floor().equal(y), !half.floor().equal(half));
    let is_good = is_ordinary & is_finite(y) & (is_whole | !is_negative(x));
    only_if(is_good, pick(is_negative(x) & is_odd, -magnitude, magnitude))
}

/// Accurate to double precision, by carrying the logarithm as a sum of two doubles (Dekker).
#[inline(always)]
fn double_pow<D: Real>(x: D, y: D) -> D {
    let two_thirds: (D, D) = (real(2.0 / 3.0), real(3.700743415417188e-17));
    let ((k, m), one, two) = (split(x), real::<D>(1.0), real::<D>(2.0));

    // s = (m - 1) / (m + 1), corrected by the residual of f - s (2 + f).
    let (f, inverse) = (m - one, one / (m + one));
    let s = f * inverse;
    let s_tail = (-s).mul_add(f, s.mul_add(real(-2.0), f)) * inverse;

    // log(m) = 2s + (2/3) s^3 + s^5 P(s^2), in which the last term is small enough for one double.
    let (square, square_tail) = product((s, real(0.0)), s);
    let (cube, cube_tail) = product((square, square_tail), s);
    let (cubic, cubic_tail) = product(two_thirds, cube);
    let rest = cube * square * polynomial(POW_LOG_F64, square);
    let slope = square.mul_add(square.mul_add(two, two), two);
    let tails = cube_tail.mul_add(two_thirds.0, cubic_tail) + s_tail * slope;

    let [high, low] = D::PRECISION.ln_2;
    let (whole, whole_tail) = product((real(high), real(low)), k);
    let logarithm = add(add((whole, whole_tail + tails), s + s), cubic);
    let (head, tail) = add(logarithm, rest);
    let (exponent, exponent_tail) = product((head, tail), y);
    exp_of_sum(exponent, exponent_tail)
}

/// `(head + tail) * factor` as a head and a tail.
#[inline(always)]
fn product<D: Real>((head, tail): (D, D), factor: D) -> (D, D) {
    let rounded = head * factor;
    (rounded, tail.mul_add(factor, head.mul_add(factor, -rounded)))
}

/// `head + tail + term` as a head and a tail, for a `head` that is zero or larger than `term`.
#[inline(always)]
fn add<D: Real>((head, tail): (D, D), term: D) -> (D, D) {
    let rounded = head + term;
    (rounded, tail + (term - (rounded - head)))
}

/// An exponent that is cheaper to apply by products and a root. It is held as twice its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FixedPower(pub i8);

impl FixedPower {
    pub fn of(exponent: f64) -> Option<Self> {
        let known = [-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 6, 8];
        known.into_iter().find(|&halves| f64::from(halves) == 2.0 * exponent).map(Self)
    }

    /// Whether [`apply`](Self::apply) leaves no argument to the library.
    pub const fn is_total(self) -> bool {
        matches!(self.0, -2 | 1 | 2 | 4 | 6 | 8)
    }

    #[inline(always)]
    pub fn apply<F: Real>(self, x: F) -> F {
        let one = real::<F>(1.0);
        let power = match self.0 {
            -6 => one / (x * x * x),
            -5 => one / (x * x * x.sqrt()),
            -4 => one / (x * x),
            -3 => one / (x * x.sqrt()),
            -2 => one / x,
            -1 => one / x.sqrt(),
            // Unlike a root, a power of -0 or of -infinity is positive.
            1 => {
                pick(x.equal(real(f64::NEG_INFINITY)), real(f64::INFINITY), (x + real(0.0)).sqrt())
            }
            2 => x,
            3 => x * x.sqrt(),
            4 => x * x,
            6 => x * x * x,
            _ => (x * x) * (x * x),
        };
        if self.is_total() {
            return power;
        }
        // It is within 4 ULP as long as nothing on the way has left the normal range.
        let (least, most) =
            (real::<F>(F::PRECISION.least_normal * 4.0), real(F::PRECISION.greatest / 4.0));
        only_if(least.less_equal(power.abs()) & power.abs().less_equal(most), power)
    }
}

#[inline(always)]
fn is_clear_of_underflow<F: Real>(x: F) -> F::Truth {
    real::<F>(F::PRECISION.least_normal / F::PRECISION.epsilon).less(x)
}

/// One step of Newton's method mends the error that the logarithm leaves.
#[inline(always)]
pub fn cbrt<F: Real>(x: F) -> F {
    let third = real::<F>(1.0 / 3.0);
    let root = exp(log(x.abs()) * third);
    let square = root * root;
    // The residual keeps the square's rounding error, so that a perfect cube gets its exact root.
    let residual = root.mul_add(-root.mul_add(root, -square), (-square).mul_add(root, x.abs()));
    only_if(is_clear_of_underflow(x.abs()), (residual / square).mul_add(third, root).copysign(x))
}

#[inline(always)]
pub fn hypot<F: Real>(a: F, b: F) -> F {
    let (square, zero) = (a.mul_add(a, b * b), real::<F>(0.0));
    let is_in_range = is_clear_of_underflow(square) & is_finite(square);
    only_if(is_in_range | (a.equal(zero) & b.equal(zero)), square.sqrt())
}
