//! The kernel of each function of two operands.

use polyad_core::primitive::BinaryOp;
use polyad_core::{Bool, Complex, DType, Kind, Number, Operand, with_number, working_dtype};
use polyad_math as math;
use polyad_runtime::Result;

use super::kernel::{Kernel, KernelFn, Runs, kernel};
use super::power::{fixed_power, float_power};
use super::{map, map_any};
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::Out;
use crate::math::{complex, exact, integer};

/// # Safety
/// As for [`map`].
#[inline(always)]
pub(crate) unsafe fn map_binary(
    op: BinaryOp,
    dtype: DType,
    operands: &[Operand],
    out: Out,
) -> Result {
    let [a, b] = operands else { unreachable!("it is binary") };
    let (mut kernel, order) = binary(op, dtype, [a.dtype(), b.dtype()], Some(b));
    kernel.label_result(op.output().dtype(dtype));
    // Kernels have quicker loops for a second operand that is broadcast.
    let is_better_swapped = a.layout().size() < b.layout().size()
        && matches!(op, BinaryOp::Add | BinaryOp::Multiply)
        && !dtype.is_complex();
    // SAFETY: the caller's promise.
    unsafe {
        match order {
            [0, _] if !is_better_swapped => map(&kernel, operands, out),
            [_, _] => map_any(&kernel, &[*b, *a], out),
            _ => map_any(&kernel, &operands[..1], out),
        }
    }
}

/// The kernel for operands of `dtypes`, and the numbers of the operands that it takes, in order. If
/// the `second` operand is given and has one element, a faster kernel may be chosen.
#[inline(always)]
pub(crate) fn binary(
    op: BinaryOp,
    dtype: DType,
    dtypes: [DType; 2],
    second: Option<&Operand>,
) -> (Kernel, &'static [usize]) {
    let (op, order) = match op {
        BinaryOp::Greater => (BinaryOp::Less, &[1, 0]),
        BinaryOp::GreaterEqual => (BinaryOp::LessEqual, &[1, 0]),
        _ => (op, &[0, 1]),
    };
    if op == BinaryOp::Pow
        && let Some(kernel) = second.and_then(|b| fixed_power(dtype, b))
    {
        return (kernel, &[0]);
    }
    match op {
        BinaryOp::BitwiseLeftShift | BinaryOp::BitwiseRightShift
            if second.is_some_and(|count| count.layout().size() == 1) =>
        {
            (fixed_shift(op, dtype), order)
        }
        _ if op.is_comparison() && dtype == DType::F64 && dtypes.iter().all(|x| x.is_integer()) => {
            (compare_mixed_signs(op, dtypes[order[0]].kind() == Kind::Signed), order)
        }
        _ => (general(op, dtype), order),
    }
}

/// The loops of one of the four basic operations, if it computes in `dtype` itself: for two runs, and
/// for a run and a single element.
#[inline(always)]
pub(crate) fn basic_arithmetic(op: BinaryOp, dtype: DType) -> Option<[KernelFn; 2]> {
    let is_real_float = matches!(dtype, DType::F32 | DType::F64);
    let suits = match op {
        BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply => {
            is_real_float || dtype.is_integer() || dtype.is_complex()
        }
        _ => op == BinaryOp::Divide && is_real_float,
    };
    let kernel = suits.then(
        #[inline(always)]
        || basic(op, dtype),
    )?;
    Some([kernel.run, kernel.with_single?])
}

#[inline(always)]
fn basic(op: BinaryOp, dtype: DType) -> Kernel {
    macro_rules! updating {
        ($family:ident |$a:ident, $b:ident| $body:expr) => {
            with_type!($family dtype, T => kernel!(updating |$a, $b| -> T { $body }))
        };
    }
    match op {
        BinaryOp::Add => updating!(signless | a, b | a.plus(b)),
        BinaryOp::Multiply => updating!(signless | a, b | a.times(b)),
        BinaryOp::Subtract if dtype.is_inexact() => updating!(inexact | a, b | a - b),
        BinaryOp::Subtract => updating!(unsigned | a, b | a.wrapping_sub(b)),
        _ => updating!(float | a, b | a / b),
    }
}

fn general(op: BinaryOp, exact_dtype: DType) -> Kernel {
    use BinaryOp::*;
    let dtype = working_dtype(exact_dtype);
    macro_rules! on {
        ($family:ident |$a:ident, $b:ident| $body:expr) => {
            with_type!($family dtype, T => kernel!(vectorized |$a: T, $b: T| -> T { $body }))
        };
    }
    macro_rules! predicate {
        ($family:ident |$a:ident, $b:ident| $body:expr) => {
            with_type!($family dtype, T => kernel!(vectorized |$a: T, $b: T| -> Bool { Bool::new($body) }))
        };
    }
    macro_rules! logical {
        ($operator:tt) => {
            kernel!(updating |a, b| -> Bool { Bool::new(a.get() $operator b.get()) })
        };
    }
    macro_rules! function {
        ($fast:path, $exact:path) => {
            with_type!(float dtype, F => kernel!(approximated |a: F, b: F| -> F {
                $fast(a, b)
            } else {
                $exact(a.cast::<f64>(), b.cast::<f64>()).cast()
            }))
            .with_effort(Kernel::POLYNOMIAL)
        };
    }
    macro_rules! complex_function {
        ($name:ident) => {
            kernel!(plain |a: Complex<f64>, b: Complex<f64>| -> Complex<f64> { complex::$name(a, b) })
        };
    }
    match (op, dtype.kind()) {
        (Divide, Kind::Complex) => complex_function!(divide).with_effort(Kernel::POLYNOMIAL),
        (Add | Subtract | Multiply | Divide, _) => basic(op, dtype),
        (FloorDivide, Kind::Float) => with_type!(float dtype, F => kernel!(approximated |a: F, b: F| -> F {
            math::floor_divide(a, b)
        } else {
            exact::floor_divide(a, b)
        }))
        .with_effort(Kernel::POLYNOMIAL),
        (Remainder, Kind::Float) => function!(math::remainder, exact::remainder),
        (FloorDivide, _) => with_type!(integer dtype, I => division::<I, false>()),
        (Remainder, _) => with_type!(integer dtype, I => division::<I, true>()),
        (Pow, Kind::Complex) => complex_function!(pow).with_effort(Kernel::LIBRARY_CALL),
        (Pow, Kind::Float) => float_power(dtype),
        (Pow, _) => with_type!(unsigned dtype, I => kernel!(plain |a: I, b: I| -> I { integer::pow(a, b.cast()) }))
            .with_effort(Kernel::POLYNOMIAL),

        (Atan2, _) => function!(math::atan2, f64::atan2),
        (Hypot, _) => function!(math::hypot, f64::hypot),
        (LogAddExp, _) => function!(math::logaddexp, exact::logaddexp),
        (Copysign, _) => on!(float |a, b| a.copysign(b)),
        (NextAfter, _) => next_after(exact_dtype),

        (Maximum, _) => on!(working |a, b| a.extreme::<true, false>(b)),
        (Minimum, _) => on!(working |a, b| a.extreme::<false, false>(b)),
        (Fmax, Kind::Float | Kind::Complex) => on!(inexact |a, b| a.extreme::<true, true>(b)),
        (Fmin, Kind::Float | Kind::Complex) => on!(inexact |a, b| a.extreme::<false, true>(b)),
        (Fmax, _) => general(Maximum, dtype),
        (Fmin, _) => general(Minimum, dtype),

        (Equal, _) => predicate!(signless |a, b| a.equals(b)),
        (NotEqual, _) => predicate!(signless |a, b| !a.equals(b)),
        // The caller swaps the operands of the other two.
        (Less | Greater, _) => predicate!(working |a, b| a.is_below(b)),
        (LessEqual | GreaterEqual, _) => predicate!(working |a, b| a.is_at_most(b)),

        (LogicalAnd, _) | (BitwiseAnd, Kind::Bool) => logical!(&),
        (LogicalOr, _) | (BitwiseOr, Kind::Bool) => logical!(|),
        (LogicalXor, _) | (BitwiseXor, Kind::Bool) => logical!(^),
        (BitwiseAnd, _) => on!(unsigned |a, b| a & b),
        (BitwiseOr, _) => on!(unsigned |a, b| a | b),
        (BitwiseXor, _) => on!(unsigned |a, b| a ^ b),
        (BitwiseLeftShift, _) => on!(unsigned |a, b| a.unbounded_shl(integer::shift_count(b))),
        (BitwiseRightShift, _) => on!(integer |a, b| a.unbounded_shr(integer::shift_count(b))),
    }
}

/// The kernel that shifts every element by the same count. Vectors of narrow integers have no
/// instruction that shifts each lane by its own count.
fn fixed_shift(op: BinaryOp, dtype: DType) -> Kernel {
    macro_rules! shift {
        ($family:ident $method:ident) => {
            with_type!($family dtype, I => Kernel::new::<I, I, I>(|out, inputs, len| {
                // SAFETY: K1.
                let runs = unsafe { Runs::<I, I, I>::new(out, inputs, len) };
                let count = runs.b.first().map_or(0, |&count| integer::shift_count(count));
                runs.vectorized(#[inline(always)] move |a, _| a.$method(count));
            }))
        };
    }
    match op {
        BinaryOp::BitwiseLeftShift => shift!(unsigned unbounded_shl),
        _ => shift!(integer unbounded_shr),
    }
}

/// Compares `int64` with `uint64` exactly, although they promote to `float64`.
fn compare_mixed_signs(op: BinaryOp, signed_first: bool) -> Kernel {
    macro_rules! compare {
        ($operator:tt) => {
            if signed_first {
                kernel!(plain |a: i64, b: u64| -> Bool { Bool::new(i128::from(a) $operator i128::from(b)) })
            } else {
                kernel!(plain |a: u64, b: i64| -> Bool { Bool::new(i128::from(a) $operator i128::from(b)) })
            }
        };
    }
    match op {
        BinaryOp::Equal => compare!(==),
        BinaryOp::NotEqual => compare!(!=),
        BinaryOp::Less => compare!(<),
        _ => compare!(<=),
    }
}

/// Integer division has no vector instruction, but floating-point division does, and is exact for
/// integers that it can hold.
fn division<I: Arithmetic + num_traits::PrimInt, const REMAINDER: bool>() -> Kernel {
    let by_single: KernelFn = |out, inputs, len| {
        // SAFETY: K1.
        let (runs, b) = unsafe {
            (Runs::<I, I, I>::new(out, &[inputs[0]; 3], len), inputs[1].cast::<I>().read())
        };
        let (result, quotient) =
            (integer::quotient_or_remainder::<I, REMAINDER>, integer::quotient_by(b));
        runs.vectorized(
            #[inline(always)]
            move |a, _| result(a, b, quotient(a)),
        );
    };
    let kernel = Kernel::new::<I, I, I>(|out, inputs, len| {
        // SAFETY: K1.
        let mut runs = unsafe { Runs::<I, I, I>::new(out, inputs, len) };
        let result = integer::quotient_or_remainder::<I, REMAINDER>;
        if integer::all_fit_in_f64(runs.a) && integer::all_fit_in_f64(runs.b) {
            runs.vectorized(
                #[inline(always)]
                |a, b| result(a, b, integer::quotient_through_floats(a, b)),
            );
        } else {
            runs.plain(|a, b| result(a, b, integer::quotient(a, b)));
        }
    });
    let with_single = if size_of::<I>() <= 4 { Some(by_single) } else { None };
    Kernel { with_single, ..kernel.with_effort(Kernel::POLYNOMIAL) }
}

/// Steps through the bits, so the 16-bit floats cannot go through `f32`.
fn next_after(dtype: DType) -> Kernel {
    with_number!(dtype, F => kernel!(plain |from: F, to: F| -> F {
        match from.partial_cmp(&to) {
            None => from + to,
            Some(std::cmp::Ordering::Equal) => to,
            _ if from == F::ZERO => F::from_bits(1).copysign(to),
            _ if (from < to) == from.is_sign_positive() => F::from_bits(from.to_bits() + 1),
            _ => F::from_bits(from.to_bits() - 1),
        }
    }); F16: polyad_core::f16, BF16: polyad_core::bf16, F32: f32, F64: f64)
}
