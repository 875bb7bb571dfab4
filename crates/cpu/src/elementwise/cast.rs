//! Kernels that convert between dtypes.

use polyad_core::{Bool, DType, Number, bf16, with_number};

use super::halves::{from_f16, to_f16};
use super::kernel::{Kernel, kernel};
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
