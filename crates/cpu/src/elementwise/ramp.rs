//! Evenly spaced values, for `arange` and `linspace`.

use std::mem::MaybeUninit;

use polyad_core::{Operand, with_number};
use polyad_runtime::{for_each_range, grain};
use polyad_simd::vectorized;

use super::stage::Stage;
use crate::arithmetic::Arithmetic;
use crate::block::{Cursor, Extent, Out};

/// # Safety
/// `start` and `step` are 0-d and of one dtype, and `out` is writable, 1-d and packed.
pub(crate) unsafe fn ramp(start: Operand, step: Operand, out: Out) {
    // SAFETY: the caller's promises, and `T` stores the operands' dtype.
    with_number!(start.dtype(), T => unsafe {
        fill(start.first().cast::<T>().read(), step.first().cast::<T>().read(), out);
    }; I64: i64, F32: f32, F64: f64);
}

/// # Safety
/// `out` is writable, 1-d and packed.
unsafe fn fill<T: Arithmetic>(start: T, step: T, out: Out) {
    const CHUNK: usize = 512;
    let stage = Stage::new(T::DTYPE, out.first.dtype);
    for_each_range(out.layout.size(), grain(size_of::<T>()), &|range| {
        let mut room = MaybeUninit::<[T; CHUNK]>::uninit();
        for first in range.clone().step_by(CHUNK) {
            let (len, to) = (CHUNK.min(range.end - first), out.first.offset(first as isize));
            let values = if stage.converts() { room.as_mut_ptr().cast() } else { to.address };
            // SAFETY: this task's range is inside `out`, and the room holds a chunk. Both sides of
            // the transfer are packed, so it needs no spare.
            unsafe {
                vectorized!(move || {
                    for i in 0..len {
                        let value = start.plus(T::from_i64((first + i) as i64).times(step));
                        values.cast::<T>().add(i).write(value);
                    }
                });
                if stage.converts() {
                    let (from, extent) =
                        (Cursor { address: values, dtype: T::DTYPE }, Extent::row(len));
                    stage.transfer(to.block(0, 1), from.block(0, 1), extent, std::ptr::null_mut());
                }
            }
        }
    });
}
