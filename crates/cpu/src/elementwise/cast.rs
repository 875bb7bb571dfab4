//! Kernels that convert between dtypes.

use std::mem::MaybeUninit;

use half::slice::HalfFloatSliceExt;
use polyad_core::{Bool, DType, Number, bf16, f16, round_to_odd, with_number};
use polyad_simd::vectorized;

use super::kernel::{Kernel, Runs, kernel};
use crate::arithmetic::with_type;

pub(crate) fn cast(from: DType, to: DType) -> Kernel {
    let kernel = match (from, to) {
        (DType::Complex64 | DType::Complex128, DType::Bool) => {
            with_type!(complex from, T => kernel!(vectorized |x: T| -> Bool { x.cast() }))
        }
        _ if from.is_complex() => with_type!(complex from, T => {
            with_number!(to, U => kernel!(plain |x: T| -> U { x.cast() }))
        }),
        _ if to.is_complex() => with_type!(complex to, U => {
            with_number!(from, T => kernel!(plain |x: T| -> U { x.cast() }))
        }),
        (DType::F16, _) => with_number!(to, U => from_f16::<U>()),
        (_, DType::F16) => with_number!(from, T => to_f16::<T>()),
        (DType::BF16, DType::F32) => kernel!(vectorized |x: bf16| -> f32 { x.cast() }),
        (DType::F32, DType::BF16) => kernel!(vectorized |x: f32| -> bf16 { x.cast() }),
        (DType::BF16, _) => with_number!(to, U => kernel!(plain |x: bf16| -> U { x.cast() })),
        (_, DType::BF16) => with_number!(from, T => kernel!(plain |x: T| -> bf16 { x.cast() })),
        _ => with_type!(real from, T => {
            with_type!(real to, U => kernel!(vectorized |x: T| -> U { x.cast() }))
        }),
    };
    Kernel { inputs: [from; 3], output: to, ..kernel }
}

/// The hardware converts halves only to and from `f32`, and `half` uses it only on slices.
const HALVES_AT_ONCE: usize = 256;

fn from_f16<U: Number>() -> Kernel {
    Kernel::new::<f16, f16, U>(|out, inputs, len| {
        // SAFETY: K1.
        let Runs { out, a: halves, .. } = unsafe { Runs::<f16, f16, U>::new(out, inputs, len) };
        let mut singles = [0.0; HALVES_AT_ONCE];
        vectorized!(|| {
            for (out, halves) in out.chunks_mut(HALVES_AT_ONCE).zip(halves.chunks(HALVES_AT_ONCE)) {
                halves.convert_to_f32_slice(&mut singles[..halves.len()]);
                write_all(out, singles.iter().map(|single| single.cast()));
            }
        });
    })
}

fn to_f16<T: Number>() -> Kernel {
    Kernel::new::<T, T, f16>(|out, inputs, len| {
        // SAFETY: K1.
        let Runs { out, a: values, .. } = unsafe { Runs::<T, T, f16>::new(out, inputs, len) };
        let narrow = |x: T| if T::DTYPE == DType::F64 { round_to_odd(x.cast()) } else { x.cast() };
        let (mut singles, mut halves) = ([0.0; HALVES_AT_ONCE], [f16::ZERO; HALVES_AT_ONCE]);
        vectorized!(|| {
            for (out, values) in out.chunks_mut(HALVES_AT_ONCE).zip(values.chunks(HALVES_AT_ONCE)) {
                singles.iter_mut().zip(values).for_each(|(single, &value)| *single = narrow(value));
                halves[..values.len()].convert_from_f32_slice(&singles[..values.len()]);
                write_all(out, halves.iter().copied());
            }
        });
    })
}

#[inline(always)]
fn write_all<U>(out: &mut [MaybeUninit<U>], values: impl Iterator<Item = U>) {
    out.iter_mut().zip(values).for_each(|(out, value)| _ = out.write(value));
}
