//! The kernel of each function of one operand.

use polyad_core::primitive::UnaryOp;
use polyad_core::{Bool, Complex, DType, Kind, Number, working_dtype};

use polyad_math as math;

use super::cast::cast;
use super::kernel::{Kernel, kernel};
use crate::arithmetic::{Arithmetic, with_type};
use crate::math::{complex, exact, special};

pub(crate) fn unary(op: UnaryOp, dtype: DType) -> Kernel {
    use UnaryOp::*;
    let dtype = working_dtype(dtype);
    // A function of floats: its vectorised approximation, its exact form on `f64`, and its complex
    // form, which single precision reaches through double.
    macro_rules! function {
        ($name:ident, $exact:path) => {
            with_type!(float dtype, F => kernel!(approximated |x: F| -> F {
                math::$name(x)
            } else {
                $exact(x.cast::<f64>()).cast()
            }))
            .with_effort(Kernel::POLYNOMIAL)
        };
        ($name:ident, $exact:path, complex) => {
            if dtype.is_complex() { complex_function!($name) } else { function!($name, $exact) }
        };
    }
    macro_rules! complex_function {
        ($name:ident) => {
            kernel!(plain |z: Complex<f64>| -> Complex<f64> { complex::$name(z) })
                .with_effort(Kernel::LIBRARY_CALL)
        };
    }
    macro_rules! special_function {
        ($name:ident) => {
            kernel!(plain |x: f64| -> f64 { special::$name(x) }).with_effort(Kernel::LIBRARY_CALL)
        };
    }
    macro_rules! on_floats {
        (|$x:ident| $body:expr) => {
            on_floats!(vectorized |$x| $body)
        };
        ($how:ident |$x:ident| $body:expr) => {
            with_type!(float dtype, F => kernel!($how |$x: F| -> F { $body }))
        };
    }
    macro_rules! on_complex {
        (|$z:ident| $body:expr) => {
            with_type!(complex dtype, C => kernel!(vectorized |$z: C| -> C { $body }))
        };
    }
    macro_rules! predicate {
        ($family:ident |$x:ident| $body:expr) => {
            with_type!($family dtype, T => kernel!(vectorized |$x: T| -> Bool { Bool::new($body) }))
        };
    }
    let unchanged = || cast(dtype, dtype);
    match (op, dtype.kind()) {
        (Acos, _) => function!(acos, f64::acos, complex),
        (Acosh, _) => function!(acosh, exact::acosh, complex),
        (Asin, _) => function!(asin, f64::asin, complex),
        (Asinh, _) => function!(asinh, libm::asinh, complex),
        (Atan, _) => function!(atan, f64::atan, complex),
        (Atanh, _) => function!(atanh, libm::atanh, complex),
        (Cbrt, _) => function!(cbrt, libm::cbrt),
        (Cos, _) => function!(cos, f64::cos, complex),
        (Cosh, _) => function!(cosh, f64::cosh, complex),
        (Erf, _) => function!(erf, libm::erf).with_effort(2 * Kernel::POLYNOMIAL),
        (Erfc, _) => function!(erfc, libm::erfc).with_effort(2 * Kernel::POLYNOMIAL),
        (Exp, _) => function!(exp, f64::exp, complex),
        (Exp2, _) => function!(exp2, f64::exp2, complex),
        (Expm1, _) => function!(expm1, f64::exp_m1, complex),
        (Gelu, _) => function!(gelu, exact::gelu).with_effort(2 * Kernel::POLYNOMIAL),
        (Log, _) => function!(log, f64::ln, complex),
        (Log10, _) => function!(log10, f64::log10, complex),
        (Log1p, _) => function!(log1p, f64::ln_1p, complex),
        (Log2, _) => function!(log2, f64::log2, complex),
        (Sigmoid, _) => function!(sigmoid, exact::sigmoid),
        (Sin, _) => function!(sin, f64::sin, complex),
        (Sinh, _) => function!(sinh, f64::sinh, complex),
        (Tan, _) => function!(tan, f64::tan, complex),
        (Tanh, _) => function!(tanh, f64::tanh, complex),

        (Digamma, _) => special_function!(digamma),
        (Erfinv, _) => special_function!(erfinv),
        (Gammaln, _) => special_function!(gammaln),

        (Sqrt, Kind::Complex) => complex_function!(sqrt),
        (Sqrt, _) => on_floats!(narrow | x | x.sqrt()).with_effort(2),
        (Square, _) => {
            with_type!(signless dtype, T => kernel!(vectorized |x: T| -> T { x.times(x) }))
        }
        (Reciprocal, Kind::Complex) => complex_function!(reciprocal),
        (Reciprocal, Kind::Float) => on_floats!(|x| x.recip()),
        (Reciprocal, _) => with_type!(integer dtype, I => kernel!(plain |x: I| -> I {
            I::ONE.checked_div(x).unwrap_or(0)
        })),

        (Abs, Kind::Complex) => with_type!(float dtype.to_real(), F => {
            kernel!(approximated |z: Complex<F>| -> F { math::hypot(z.re, z.im) } else { z.re.hypot(z.im) })
        }),
        (Abs, Kind::Float) => on_floats!(|x| x.abs()),
        (Abs, Kind::Bool) => unchanged(),
        (Abs, _) => with_type!(integer dtype, T => kernel!(vectorized |x: T| -> T {
            if x.is_below(T::ZERO) { x.times(T::from_i64(-1)) } else { x }
        })),
        (Negative, Kind::Complex) => on_complex!(|z| -z),
        (Negative, Kind::Float) => on_floats!(|x| -x),
        (Negative, _) => {
            with_type!(unsigned dtype, I => kernel!(vectorized |x: I| -> I { x.wrapping_neg() }))
        }
        (Sign, Kind::Complex) => complex_function!(sign),
        (Sign, Kind::Float) => on_floats!(|x| if x.is_nan() { x } else { sign(x) }),
        (Sign, _) => with_type!(integer dtype, I => kernel!(vectorized |x: I| -> I { sign(x) })),
        (Conj, Kind::Complex) => on_complex!(|z| z.conj()),
        (Conj | Positive, _) => unchanged(),

        (Ceil, Kind::Float) => on_floats!(narrow | x | x.ceil()),
        (Floor, Kind::Float) => on_floats!(narrow | x | x.floor()),
        (Trunc, Kind::Float) => on_floats!(narrow | x | x.trunc()),
        (Round, Kind::Float) => on_floats!(narrow | x | x.round_ties_even()),
        (Round, Kind::Complex) => {
            on_complex!(|z| Complex::new(z.re.round_ties_even(), z.im.round_ties_even()))
        }
        (Ceil | Floor | Trunc | Round, _) => unchanged(),

        (IsNan, Kind::Float | Kind::Complex) => predicate!(inexact | x | x.is_missing()),
        (IsFinite, Kind::Float | Kind::Complex) => predicate!(inexact | x | x.is_finite()),
        (IsInf, Kind::Float) => predicate!(float | x | x.is_infinite()),
        (IsInf, Kind::Complex) => predicate!(complex | z | z.re.is_infinite() | z.im.is_infinite()),
        (IsNan | IsInf, _) => kernel!(plain |_x: Bool| -> Bool { Bool::ZERO }),
        (IsFinite, _) => kernel!(plain |_x: Bool| -> Bool { Bool::ONE }),
        (Signbit, _) => predicate!(float | x | x.is_sign_negative()),

        (LogicalNot, _) | (BitwiseInvert, Kind::Bool) => {
            kernel!(vectorized |x: Bool| -> Bool { Bool::new(!x.get()) })
        }
        (BitwiseInvert, _) => {
            with_type!(unsigned dtype, I => kernel!(vectorized |x: I| -> I { !x }))
        }
    }
}

/// The kernel for a 16-bit float if `op` changes only its sign bit, and so need not widen it.
#[inline]
pub(crate) fn sign_of_halves(op: UnaryOp, dtype: DType) -> Option<Kernel> {
    const SIGN: u16 = 1 << 15;
    let kernel = match (op, dtype) {
        (UnaryOp::Abs, DType::F16 | DType::BF16) => {
            kernel!(vectorized |x: u16| -> u16 { x & !SIGN })
        }
        (UnaryOp::Negative, DType::F16 | DType::BF16) => {
            kernel!(vectorized |x: u16| -> u16 { x ^ SIGN })
        }
        _ => return None,
    };
    Some(Kernel { inputs: [dtype; 3], output: dtype, ..kernel })
}

#[inline(always)]
fn sign<T: Arithmetic>(x: T) -> T {
    let if_not_positive = if x.is_below(T::ZERO) { T::from_i64(-1) } else { T::ZERO };
    if T::ZERO.is_below(x) { T::ONE } else { if_not_positive }
}
