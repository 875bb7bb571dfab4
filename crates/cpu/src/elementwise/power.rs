//! The kernels of powers.

use polyad_core::primitive::UnaryOp;
use polyad_core::{Complex, DType, Kind, Number, Operand, with_number, working_dtype};
use polyad_math::{self as math, FixedPower};
use polyad_simd::{SimdLevel, simd_level, vectorized};

use super::kernel::{Kernel, Runs, kernel};
use super::unary;
use crate::arithmetic::{Arithmetic, with_type};

/// The kernel for any exponents, in `float32` or `float64`.
pub(super) fn float_power(dtype: DType) -> Kernel {
    let kernel = match dtype {
        DType::F32 => Kernel::new::<f32, f32, f32>(|out, inputs, len| {
            // SAFETY: the kernel's caller upholds K1 for these dtypes.
            single_power(unsafe { Runs::new(out, inputs, len) })
        }),
        _ => kernel!(approximated |x: f64, y: f64| -> f64 { math::pow(x, y) } else { x.powf(y) }),
    };
    kernel.with_effort(2 * Kernel::POLYNOMIAL)
}

/// [`math::pow`] with a loop for each of its steps. In one loop the chain of steps is too long for
/// the CPU to overlap one vector's work with the next's.
fn single_power(mut runs: Runs<f32, f32, f32>) {
    const BLOCK: usize = 256;
    let exact = |x: f32, y: f32| f64::from(x).powf(y.into()) as f32;
    if simd_level() == SimdLevel::Scalar {
        return runs.plain(exact);
    }
    let Runs { ref mut out, a: bases, b: exponents } = runs;
    let has_gaps = vectorized!(move || {
        let (mut logs, mut magnitudes, mut has_gaps) = ([0.0; BLOCK], [0.0; BLOCK], false);
        let blocks = bases.chunks(BLOCK).zip(exponents.chunks(BLOCK));
        for (out, (bases, exponents)) in out.chunks_mut(BLOCK).zip(blocks) {
            let operands = || bases.iter().zip(exponents);
            for (log, (&x, &y)) in logs.iter_mut().zip(operands()) {
                *log = math::log2_of_single_pow(x, y);
            }
            for (magnitude, &log) in magnitudes.iter_mut().zip(&logs[..out.len()]) {
                *magnitude = math::single_exp2(log);
            }
            for ((out, &magnitude), (&x, &y)) in out.iter_mut().zip(&magnitudes).zip(operands()) {
                has_gaps |= out.write(math::signed_pow(x, y, magnitude)).is_nan();
            }
        }
        has_gaps
    });
    if has_gaps {
        // SAFETY: the last loop wrote every result.
        unsafe { runs.fill_gaps(exact) }
    }
}

/// The kernel for a single exponent that is cheaper to apply by products or a root.
pub(super) fn fixed_power(dtype: DType, exponent: &Operand) -> Option<Kernel> {
    if exponent.layout().size() != 1 {
        return None;
    }
    let exponent: Complex<f64> = with_number!(exponent.dtype(), T => {
        // SAFETY: the operand has one element, and `T` stores its dtype.
        unsafe { exponent.first().cast::<T>().read() }.cast()
    });
    let exponent = (exponent.im == 0.0).then_some(exponent.re)?;
    let dtype = working_dtype(dtype);
    macro_rules! by_products {
        ($($total:literal)+; $($partial:literal)+) => {
            match FixedPower::of(exponent)?.0 {
                $($total => with_type!(float dtype, F => kernel!(vectorized |x: F| -> F { FixedPower($total).apply(x) })),)+
                $($partial => with_type!(float dtype, F => kernel!(approximated |x: F| -> F {
                    FixedPower($partial).apply(x)
                } else {
                    x.cast::<f64>().powf(f64::from($partial) / 2.0).cast()
                }))
                .with_effort(2),)+
                _ => return None,
            }
        };
    }
    Some(match (exponent, dtype.kind()) {
        (1.0, _) => unary(UnaryOp::Positive, dtype),
        (2.0, _) => unary(UnaryOp::Square, dtype),
        (3.0, _) => {
            with_type!(signless dtype, T => kernel!(vectorized |x: T| -> T { x.times(x).times(x) }))
        }
        (-1.0, Kind::Float) => unary(UnaryOp::Reciprocal, dtype),
        (0.5, Kind::Complex) => unary(UnaryOp::Sqrt, dtype),
        (_, Kind::Float) => by_products!(1 8; -6 -5 -4 -3 -1 3),
        _ => return None,
    })
}
