//! Functions of each element.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LN_2, LN_10, PI};

use polyad_array::{Array, raw};
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{Complex, DType, PerAxis, Result};

use super::{Step, conjugate};

pub(super) fn unary(step: &mut Step, op: UnaryOp, g: Array) -> Result<()> {
    use UnaryOp::*;
    let g = distinct(g)?;
    let term = match op {
        Negative => g.negative(),
        Positive => Ok(g),
        Conj => conjugate(&g),
        _ => slope(op, step.input(0), step.output(0), &g),
    };
    step.give(0, || term)
}

/// `g` times the derivative of `y = op(x)`.
fn slope(op: UnaryOp, x: &Array, y: &Array, g: &Array) -> Result<Array> {
    use UnaryOp::*;
    let is_complex = x.dtype().is_complex();
    // `1 - x²`, without cancellation near 1.
    let complement = |x: &Array| one_minus(x)?.multiply(x.add(1)?);
    let bell = |scale: f64| x.square()?.multiply(-scale)?.exp();
    match op {
        Abs => g.multiply(conjugate(&x.sign()?)?),
        Acos => g.negative()?.divide(complement(x)?.sqrt()?),
        Acosh => g.divide(x.subtract(1)?.sqrt()?.multiply(x.add(1)?.sqrt()?)?),
        Asin => g.divide(complement(x)?.sqrt()?),
        Asinh if is_complex => g.divide(x.square()?.add(1)?.sqrt()?),
        Asinh => g.divide(x.hypot(1)?),
        Atan => g.divide(x.square()?.add(1)?),
        Atanh => g.divide(complement(x)?),
        Cbrt => g.divide(y.square()?.multiply(3)?),
        Cos => g.multiply(x.sin()?.negative()?),
        Cosh => g.multiply(x.sinh()?),
        Digamma => g.multiply(trigamma(x)?),
        Erf => g.multiply(bell(1.0)?.multiply(FRAC_2_SQRT_PI)?),
        Erfc => g.multiply(bell(1.0)?.multiply(-FRAC_2_SQRT_PI)?),
        Erfinv => g.multiply(y.square()?.exp()?.divide(FRAC_2_SQRT_PI)?),
        Exp => g.multiply(y),
        Exp2 => g.multiply(y.multiply(LN_2)?),
        Expm1 => g.multiply(x.exp()?),
        Gammaln => g.multiply(x.digamma()?),
        Gelu => {
            let below = x.multiply(-FRAC_1_SQRT_2)?.erfc()?.multiply(0.5)?;
            let density = bell(0.5)?.multiply(0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2)?;
            g.multiply(below.add(x.multiply(density)?)?)
        }
        Log => g.divide(x),
        Log10 => g.divide(x.multiply(LN_10)?),
        Log1p => g.divide(x.add(1)?),
        Log2 => g.divide(x.multiply(LN_2)?),
        Reciprocal => g.multiply(y)?.multiply(y)?.negative(),
        Sigmoid => g.multiply(y.multiply(one_minus(y)?)?),
        Sign if is_complex => {
            let turning = g.multiply(y)?.imag()?.multiply(Complex::new(0.0, 1.0))?;
            turning.divide(x.equal(0)?.select(1, x)?)
        }
        Sign => g.zeros_like(),
        Sin => g.multiply(x.cos()?),
        Sinh => g.multiply(x.cosh()?),
        Sqrt => g.divide(y.multiply(2)?),
        Square => g.multiply(x.multiply(2)?),
        Tan => g.multiply(y.square()?.add(1)?),
        Tanh => g.multiply(complement(y)?),
        Conj | Negative | Positive => unreachable!("it is linear"),
        BitwiseInvert | Ceil | Floor | IsFinite | IsInf | IsNan | LogicalNot | Round | Signbit
        | Trunc => {
            unreachable!("it has no derivative")
        }
    }
}

/// The derivative of `digamma`: by reflection, ten steps of its recurrence, and the asymptotic series.
fn trigamma(x: &Array) -> Result<Array> {
    const BERNOULLI: [f64; 7] =
        [7.0 / 6.0, -691.0 / 2730.0, 5.0 / 66.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 1.0 / 6.0];
    let (dtype, x) = (x.dtype(), &x.astype(x.dtype().promote(DType::F32))?);
    let is_reflected = x.less(0)?;
    let positive = is_reflected.select(one_minus(x)?, x)?;
    let inverse = positive.add(10)?.reciprocal()?;
    let square = inverse.square()?;
    let series =
        BERNOULLI.iter().try_fold(x.zeros_like()?, |sum, &b| sum.add(b)?.multiply(&square))?;
    let mut sum = series.add(1)?.multiply(&inverse)?.add(square.multiply(0.5)?)?;
    for step in (0..10).rev() {
        sum = sum.add(positive.add(step)?.reciprocal()?.square()?)?;
    }
    let sine = is_reflected.select(x.subtract(x.round()?)?, 0.5)?.multiply(PI)?.sin()?;
    let reflected = sine.square()?.reciprocal()?.multiply(PI * PI)?.subtract(&sum)?;
    is_reflected.select(reflected, sum)?.astype(dtype)
}

fn one_minus(x: &Array) -> Result<Array> {
    raw::binary(BinaryOp::Subtract, 1.into(), x.into())
}

pub(super) fn binary(step: &mut Step, op: BinaryOp, dtype: DType, g: Array) -> Result<()> {
    let shape = PerAxis::from_slice(raw::known_shape(&g));
    let g = distinct(g)?;
    match op {
        BinaryOp::Add => step.give(1, || stretched(g.clone(), &shape))?,
        BinaryOp::Subtract => step.give(1, || stretched(g.negative()?, &shape))?,
        _ => {
            let (a, b, y) =
                (step.input(0).astype(dtype)?, step.input(1).astype(dtype)?, step.output(0));
            step.give(0, || stretched(by_first(op, &a, &b, y, &g)?, &shape))?;
            return step.give(1, || stretched(by_second(op, &a, &b, y, &g)?, &shape));
        }
    }
    step.give(0, || stretched(g, &shape))
}

/// Undoes a broadcast, such as a sum's cotangent, so that each distinct element is scaled once.
fn distinct(g: Array) -> Result<Array> {
    if !g.is_traced() && g.strides().contains(&0) { raw::without_repeats(&g) } else { Ok(g) }
}

/// As `broadcast_to`, but makes no view if the shape fits, so that adding can be in place.
fn stretched(term: Array, shape: &[usize]) -> Result<Array> {
    if raw::is_dynamic(&term) || term.shape() == shape {
        Ok(term)
    } else {
        term.broadcast_to(shape)
    }
}

/// `g` times the derivative of `y = op(a, b)` by `a`.
///
/// Where a formula would divide by zero, its operand is mended first: masking a NaN afterwards
/// would still let it into second derivatives.
fn by_first(op: BinaryOp, a: &Array, b: &Array, y: &Array, g: &Array) -> Result<Array> {
    use BinaryOp::*;
    match op {
        Atan2 => g.multiply(over_squared_length(b, a)?),
        Copysign => g.multiply(a.sign()?.multiply(y.sign()?)?),
        Divide => g.divide(b),
        // A tie is shared evenly.
        Fmax | Fmin | Maximum | Minimum => {
            a.equal(y)?.select(b.equal(y)?.select(g.multiply(0.5)?, g)?, 0)
        }
        Hypot => g.multiply(a.divide(y.equal(0)?.select(1, y)?)?),
        LogAddExp => {
            let are_level = a.isinf()?.logical_and(a.equal(b)?)?;
            g.multiply(are_level.select(0, a.subtract(b)?)?.sigmoid()?)
        }
        Multiply => g.multiply(b),
        NextAfter | Remainder => Ok(g.clone()),
        Pow if b.is_traced() => {
            let base = a.equal(0)?.logical_and(b.equal(0)?)?.select(1, a)?;
            g.multiply(b.multiply(base.pow(b.subtract(1)?)?)?)
        }
        // Changing the exponent, and not the base, keeps a constant exponent constant.
        Pow => g.multiply(b.multiply(a.pow(b.equal(0)?.select(1, b.subtract(1)?)?)?)?),
        Add | Subtract => unreachable!("it is linear"),
        BitwiseAnd | BitwiseLeftShift | BitwiseOr | BitwiseRightShift | BitwiseXor | Equal
        | FloorDivide | Greater | GreaterEqual | Less | LessEqual | LogicalAnd | LogicalOr
        | LogicalXor | NotEqual => {
            unreachable!("it has no derivative")
        }
    }
}

/// As [`by_first`], by `b`.
fn by_second(op: BinaryOp, a: &Array, b: &Array, y: &Array, g: &Array) -> Result<Array> {
    use BinaryOp::*;
    match op {
        Atan2 => g.multiply(over_squared_length(a, b)?.negative()?),
        Copysign | NextAfter => g.zeros_like(),
        Divide => g.divide(b)?.multiply(y)?.negative(),
        Pow => g.multiply(y.multiply(a.equal(0)?.select(1, a)?.log()?)?),
        Remainder => g.multiply(a.floor_divide(b)?.negative()?),
        symmetric => by_first(symmetric, b, a, y, g),
    }
}

/// `a / (a² + b²)`, without overflow; at the origin, zero.
fn over_squared_length(a: &Array, b: &Array) -> Result<Array> {
    let length = a.hypot(b)?;
    let length = length.equal(0)?.select(1, &length)?;
    a.divide(&length)?.divide(&length)
}
