//! The element-wise functions that have no kernel, and are written in other operations.

use std::f64::consts::{LOG2_E, PI};

use polyad_core::primitive::Domain;
use polyad_core::{DType, Kind, Result, bail};

use super::{Form, Ufunc, constants, special};
use crate::{Array, Operand};

/// The results of a function, as a list or as its method returns them.
trait Results: Sized {
    fn into_list(self) -> Vec<Array>;
    fn from_list(list: Vec<Array>) -> Self;
}

impl Results for Array {
    fn into_list(self) -> Vec<Array> {
        vec![self]
    }

    fn from_list(mut list: Vec<Array>) -> Self {
        list.swap_remove(0)
    }
}

impl Results for (Array, Array) {
    fn into_list(self) -> Vec<Array> {
        vec![self.0, self.1]
    }

    fn from_list(mut list: Vec<Array>) -> Self {
        (list.swap_remove(0), list.swap_remove(0))
    }
}

/// A row gives the variant, the method with its operands and results, the [`Domain`], and a formula
/// on arrays of the dtype to compute in.
macro_rules! composites {
    ($(
        $(#[doc = $doc:literal])*
        $op:ident $name:ident($x:ident $(, $other:ident)?) -> $Results:ty, $domain:ident, $formula:expr;
    )*) => {
        /// An element-wise function that is written in other operations.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Composite {
            $($(#[doc = $doc])* $op,)*
        }

        constants!(COMPOSITE Composite Composite: $($(#[doc = $doc])* $op)*);

        impl Composite {
            pub(super) fn name(self) -> &'static str {
                match self { $(Self::$op => stringify!($name),)* }
            }

            pub(super) fn domain(self) -> Domain {
                match self { $(Self::$op => Domain::$domain,)* }
            }

            pub(super) fn operand_count(self) -> usize {
                match self { $(Self::$op => [stringify!($x) $(, stringify!($other))?].len(),)* }
            }

            fn evaluate(self, operands: &[Array]) -> Result<Vec<Array>> {
                match (self, operands) {
                    $((Self::$op, [$x $(, $other)?]) => $formula.map(<$Results>::into_list),)*
                    _ => unreachable!("the operands were counted"),
                }
            }
        }

        /// More functions of each element, with NumPy's broadcasting and promotion.
        ///
        /// ```
        /// # use polyad::prelude::*;
        /// assert_eq!(array![-7, 7].fmod(3)?, array![-1, 1]);
        /// assert_eq!(array![6.0].frexp()?, (array![0.75], array![3]));
        /// # Ok::<(), polyad::Error>(())
        /// ```
        impl Array {$(
            $(#[doc = $doc])*
            #[allow(clippy::extra_unused_lifetimes, reason = "only a second operand has it")]
            pub fn $name<'a>(&self $(, $other: impl Into<Operand<'a>>)?) -> Result<$Results> {
                Composite::$op.call(&[self.into() $(, $other.into())?]).map(Results::from_list)
            }
        )*}
    };
}

composites! {
    /// The logarithm of the absolute value of the beta function.
    Betaln betaln(x, other) -> Array, RealQuotient, special::betaln(x, other);
    /// The number of bits that are set in the absolute value, as `uint8`.
    BitwiseCount bitwise_count(x) -> Array, Integer, bit_count(&magnitude(x)?);
    /// Degrees as radians.
    Deg2Rad deg2rad(x) -> Array, RealInexact, times_ratio(x, PI, 180.0);
    /// The results of `floor_divide` and `remainder`.
    Divmod divmod(x, divisor) -> (Array, Array), RealNumeric,
        x.floor_divide(divisor).and_then(|quotient| Ok((quotient, x.remainder(divisor)?)));
    /// SciPy's name for `sigmoid`.
    Expit expit(x) -> Array, RealQuotient, x.sigmoid();
    /// The absolute value, as a float.
    Fabs fabs(x) -> Array, RealInexact, x.abs();
    /// The first operand to the power of the second, in at least `float64`.
    FloatPower float_power(x, exponent) -> Array, Any, x.pow(exponent);
    /// What is left after a division that rounds towards zero, with the sign of the dividend.
    Fmod fmod(x, divisor) -> Array, RealNumeric, truncated_remainder(x, divisor);
    /// The mantissa, of magnitude from 0.5 up to 1, and the power of two that scales it, as `int32`.
    Frexp frexp(x) -> (Array, Array), RealInexact, split_exponent(x);
    /// The greatest common divisor.
    Gcd gcd(x, other) -> Array, Integer, euclid(magnitude(x)?, magnitude(other)?)?.astype(x.dtype());
    /// 0 below zero, 1 above it, and the second operand at zero.
    Heaviside heaviside(x, at_zero) -> Array, RealInexact,
        x.equal(0)?.select(at_zero, x.sign()?.maximum(0)?);
    /// The least common multiple. It wraps around.
    Lcm lcm(x, other) -> Array, Integer,
        magnitude(x)?.floor_divide(magnitude(&x.gcd(other)?)?)?.multiply(magnitude(other)?)?.astype(x.dtype());
    /// The first operand times 2 to the power of the second, which is an integer.
    Ldexp ldexp(x, exponent) -> Array, RealInexact, add_to_exponent(x, exponent);
    /// `log2(2 ** a + 2 ** b)`, without overflow on the way.
    LogAddExp2 logaddexp2(x, other) -> Array, RealInexact, log2_of_sum(x, other);
    /// The logarithm of `expit`, which stays finite where that underflows.
    LogExpit log_expit(x) -> Array, RealQuotient, x.negative()?.logaddexp(0)?.negative();
    /// The logarithm of `ndtr`, which stays finite where that underflows.
    LogNdtr log_ndtr(x) -> Array, RealQuotient, special::log_ndtr(x);
    /// `log(x / (1 - x))`: the inverse of `expit`.
    Logit logit(x) -> Array, RealQuotient, special::logit(x);
    /// The fractional part and the whole part, both with the sign of the number.
    Modf modf(x) -> (Array, Array), RealInexact, split_fraction(x);
    /// The chance that a standard normal draw is less.
    Ndtr ndtr(x) -> Array, RealQuotient, special::ndtr(x);
    /// Radians as degrees.
    Rad2Deg rad2deg(x) -> Array, RealInexact, times_ratio(x, 180.0, PI);
    /// The nearest whole number, as a float; halves go to the even one.
    Rint rint(x) -> Array, Inexact, x.round();
    /// The step to the next float away from zero; for `float16`, as in NumPy, to the next above.
    Spacing spacing(x) -> Array, RealInexact, step_to_next(x);
    /// `x * log(y)`, which is zero wherever `x` is, unless `y` is NaN.
    Xlogy xlogy(x, y) -> Array, RealQuotient, special::xlogy(x, y);
}

impl Composite {
    pub(super) fn compute_dtype(self, common: DType) -> Result<DType> {
        if matches!(self, Self::Gcd | Self::Lcm) {
            Domain::NotBool.compute_dtype(self.name(), common)?;
        }
        let dtype = self.domain().compute_dtype(self.name(), common)?;
        Ok(if self == Self::FloatPower { dtype.promote(DType::F64) } else { dtype })
    }

    pub(super) fn call(self, operands: &[Operand]) -> Result<Vec<Array>> {
        let name = self.name();
        let dtype = Ufunc(Form::Composite(self)).compute_dtype_for(operands)?;
        // As in the kernels, 16-bit floats are computed in 32 bits and rounded once.
        let widens = matches!(dtype, DType::F16 | DType::BF16) && self != Self::Spacing;
        let convert = |(index, operand): (usize, &Operand)| match (self, index) {
            (Self::Ldexp, 1) => operand.beside(name, DType::I64),
            _ if widens => operand.to_array(name, dtype)?.astype(DType::F32),
            _ => operand.to_array(name, dtype),
        };
        let operands = operands.iter().enumerate().map(convert).collect::<Result<Vec<_>>>()?;
        let results = self.evaluate(&operands).map_err(|error| error.during(name))?;
        let narrow =
            |x: Array| if widens && x.dtype().is_inexact() { x.astype(dtype) } else { Ok(x) };
        results.into_iter().map(narrow).collect()
    }
}

/// As in NumPy, the ratio itself is computed in the precision of `x`.
fn times_ratio(x: &Array, numerator: f64, denominator: f64) -> Result<Array> {
    match x.dtype() {
        DType::F32 => x.multiply(numerator as f32 / denominator as f32),
        _ => x.multiply(numerator / denominator),
    }
}

/// The absolute value of an integer, in the unsigned dtype, which also holds that of the least one.
fn magnitude(x: &Array) -> Result<Array> {
    let unsigned = DType::from_kind(Kind::Unsigned, x.itemsize()).expect("it is an integer");
    x.abs()?.astype(unsigned)
}

/// Adds the bits in pairs, fours and bytes, and then adds the bytes by a multiplication.
fn bit_count(x: &Array) -> Result<Array> {
    let bits = 8 * x.itemsize() as u32;
    let repeated = |byte: u64| (u64::MAX / 255 * byte) >> (64 - bits);
    let field =
        |x: &Array, shift: u32, byte| x.bitwise_right_shift(shift)?.bitwise_and(repeated(byte));
    let pairs = x.subtract(field(x, 1, 0x55)?)?;
    let fours = pairs.bitwise_and(repeated(0x33))?.add(field(&pairs, 2, 0x33)?)?;
    let bytes = fours.add(fours.bitwise_right_shift(4)?)?.bitwise_and(repeated(0x0f))?;
    bytes.multiply(repeated(1))?.bitwise_right_shift(bits - 8)?.astype(DType::U8)
}

/// The greatest common divisor of unsigned integers.
fn euclid(a: Array, b: Array) -> Result<Array> {
    let (mut a, mut b) = (a.maximum(&b)?, a.minimum(&b)?);
    // Neighbours in Fibonacci's sequence take the most steps: about 1.44 for each bit.
    for _ in 0..12 * a.itemsize() {
        if !b.is_traced() && !b.any(..)?.item::<bool>()? {
            break;
        }
        (a, b) = (b.equal(0)?.select(&a, &b)?, a.remainder(&b)?);
    }
    Ok(a)
}

fn truncated_remainder(x: &Array, divisor: &Array) -> Result<Array> {
    if x.dtype().is_inexact() {
        let sign = x.signbit()?.select(-1, 1)?.astype(x.dtype())?;
        return x.multiply(&sign)?.remainder(divisor.abs()?)?.multiply(sign);
    }
    let floored = x.remainder(divisor)?;
    let signs_differ = x.less(0)?.not_equal(divisor.less(0)?)?;
    signs_differ.logical_and(&floored)?.select(floored.subtract(divisor)?, &floored)
}

/// `x` times 2 to the power of `exponent`, in two steps, since that power may itself be out of range.
fn scaled(x: &Array, exponent: &Array) -> Result<Array> {
    let half = exponent.multiply(0.5)?.floor()?;
    x.multiply(half.exp2()?)?.multiply(exponent.subtract(half)?.exp2()?)
}

fn split_exponent(x: &Array) -> Result<(Array, Array)> {
    let has_exponent = x.isfinite()?.logical_and(x)?;
    let size = has_exponent.select(x.stop_gradient()?.abs()?, 0.5)?;
    // The logarithm may round to either side of a whole number, so the guess is corrected.
    let guess = size.log2()?.round()?;
    let exponent = guess.add(scaled(&size, &guess.negative()?)?.greater_equal(1)?)?;
    Ok((scaled(x, &exponent.negative()?)?, exponent.astype(DType::I32)?))
}

fn add_to_exponent(x: &Array, exponent: &Array) -> Result<Array> {
    if exponent.dtype().is_inexact() {
        bail!(DType, "ldexp", "the exponent is {}", exponent.dtype(); "use an integer dtype");
    }
    // Starting from the mantissa, only the last step can round.
    let (mantissa, own) = split_exponent(x)?;
    let limit = if x.dtype() == DType::F32 { 200 } else { 1200 };
    let total = exponent.astype(x.dtype())?.add(own.astype(x.dtype())?)?;
    scaled(&mantissa, &total.clip(-limit, limit)?)
}

fn log2_of_sum(a: &Array, b: &Array) -> Result<Array> {
    // The difference of equal infinities would be NaN.
    let gap = a.equal(b)?.select(0, a.subtract(b)?.abs()?)?;
    a.maximum(b)?.add(gap.negative()?.exp2()?.log1p()?.multiply(LOG2_E)?)
}

fn split_fraction(x: &Array) -> Result<(Array, Array)> {
    let whole = x.trunc()?;
    Ok((x.isinf()?.select(0, x.subtract(&whole)?)?.copysign(x)?, whole))
}

fn step_to_next(x: &Array) -> Result<Array> {
    let x = &x.stop_gradient()?;
    let up = x.nextafter(f64::INFINITY)?;
    let next = match x.dtype() {
        DType::F16 => x.isinf()?.select(x, up)?,
        _ => x.less(0)?.select(x.nextafter(f64::NEG_INFINITY)?, up)?,
    };
    next.subtract(x)
}
