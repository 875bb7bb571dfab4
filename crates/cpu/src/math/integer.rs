//! Integer division, powers and shifts, with NumPy's answers where Rust's would panic.

use num_traits::PrimInt;
use polyad_simd::vectorized;

use crate::arithmetic::Arithmetic;

/// Rounds down. Dividing by zero gives zero, and the minimum over -1 wraps to the minimum.
pub(crate) fn quotient<I: Arithmetic + PrimInt>(a: I, b: I) -> I {
    match a.checked_div(&b) {
        Some(toward_zero) if toward_zero * b != a && (a < I::ZERO) != (b < I::ZERO) => {
            toward_zero - I::ONE
        }
        Some(exact_or_positive) => exact_or_positive,
        None if b == I::ZERO => I::ZERO,
        None => a,
    }
}

/// As [`quotient`], for values that [`all_fit_in_f64`]. A quotient of two integers below `2^p`
/// cannot round up to a whole number in `p` bits, so rounding it down is exact.
#[inline(always)]
pub(crate) fn quotient_through_floats<I: Arithmetic>(a: I, b: I) -> I {
    let quotient = if size_of::<I>() <= 2 {
        I::from_f32((a.cast::<f32>() / b.cast::<f32>()).floor())
    } else {
        I::from_f64((a.cast::<f64>() / b.cast::<f64>()).floor())
    };
    if b.equals(I::ZERO) { I::ZERO } else { quotient }
}

/// [`quotient`] by `b` as a product, for integers of at most 32 bits. Adding a half moves the true
/// quotient further from any whole number than the two roundings can carry it.
#[inline(always)]
pub(crate) fn quotient_by<I: Arithmetic>(b: I) -> impl Fn(I) -> I {
    let half = 0.5_f64.copysign(b.cast());
    let inverse = if b.equals(I::ZERO) { 0.0 } else { b.cast::<f64>().recip() };
    #[inline(always)]
    move |a| match size_of::<I>() {
        ..=2 => I::from_f32(((a.cast::<f32>() + half as f32) * inverse as f32).floor()),
        _ => I::from_f64(((a.cast::<f64>() + half) * inverse).floor()),
    }
}

#[inline(always)]
pub(crate) fn all_fit_in_f64<I: Arithmetic>(values: &[I]) -> bool {
    const LIMIT: u64 = 1 << (f64::MANTISSA_DIGITS - 1);
    // Adding the limit brings the small negative numbers into range as well.
    let bias = if I::LEAST.is_below(I::ZERO) { LIMIT } else { 0 };
    size_of::<I>() < 8
        || vectorized!(|| {
            values.iter().fold(0, |bits, x| bits | x.cast::<u64>().wrapping_add(bias)) < 2 * LIMIT
        })
}

/// `quotient` itself, or if `REMAINDER` what it leaves of `a`, which is zero for a zero divisor.
#[inline(always)]
pub(crate) fn quotient_or_remainder<I: Arithmetic, const REMAINDER: bool>(
    a: I,
    b: I,
    quotient: I,
) -> I {
    match REMAINDER {
        true if b.equals(I::ZERO) => I::ZERO,
        true => a.plus(quotient.times(b).times(I::from_i64(-1))),
        false => quotient,
    }
}

/// By repeated squaring.
#[inline]
pub(crate) fn pow<T: Arithmetic>(mut base: T, mut exponent: u64) -> T {
    let mut power = T::ONE;
    while exponent > 1 {
        if exponent & 1 == 1 {
            power = power.times(base);
        }
        (base, exponent) = (base.times(base), exponent >> 1);
    }
    if exponent == 1 { power.times(base) } else { power }
}

/// A negative count has the same effect as one that is too large.
#[inline(always)]
pub(crate) fn shift_count<I: Arithmetic>(count: I) -> u32 {
    if size_of::<I>() <= 4 {
        count.cast()
    } else {
        count.cast::<u64>().min(u64::BITS.into()) as u32
    }
}
