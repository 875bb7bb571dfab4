//! Kernels that convert between dtypes.

use polyad_core::{Bool, DType, Number, bf16, with_number};

use super::halves::{from_f16, to_f16};
use super::kernel::{Kernel, kernel};
use crate::arithmetic::with_type;

pub(crate) fn cast(from: DType, to: DType) -> Kernel {
    let kernel = match (from, to) {
        _ if from.is_complex() && to != DType::Bool => with_type!(complex from, T => {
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
        (_, DType::Bool) => with_type!(signless from, T => wide::<T, Bool>()),
        (DType::F32 | DType::F64, _) => {
            with_type!(float from, T => with_type!(real to, U => wide::<T, U>()))
        }
        (_, DType::F32 | DType::F64) => with_type!(real from, T => with_type!(float to, U => {
            // Only AVX-512 has instructions that convert these integers.
            if const { size_of::<T>() == 8 || matches!(T::DTYPE, DType::U32) } { wide::<T, U>() } else { narrow::<T, U>() }
        })),
        // The sign of the result never changes its bits, and that of the source only if it is widened.
        _ if from.is_integer() && to.itemsize() <= from.itemsize() => {
            with_type!(unsigned from, T => with_type!(unsigned to, U => {
                if const { size_of::<U>() <= size_of::<T>() } { wide::<T, U>() } else { unreachable!() }
            }))
        }
        _ => with_type!(real from, T => with_type!(unsigned to, U => {
            const WIDENS: bool = T::DTYPE.is_integer() && size_of::<U>() > size_of::<T>();
            if const { WIDENS || matches!(T::DTYPE, DType::Bool) } { narrow::<T, U>() } else { unreachable!() }
        })),
    };
    Kernel { inputs: [from; 3], output: to, ..kernel }
}

fn wide<T: Number, U: Number>() -> Kernel {
    kernel!(vectorized |x: T| -> U { x.cast() })
}

fn narrow<T: Number, U: Number>() -> Kernel {
    kernel!(narrow |x: T| -> U { x.cast() })
}
