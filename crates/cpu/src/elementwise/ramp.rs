//! Evenly spaced values, for `arange` and `linspace`.

use polyad_core::{Operand, with_number};
use polyad_runtime::{for_each_range, grain};
use polyad_simd::vectorized;

use super::stage::Stage;
use crate::arithmetic::Arithmetic;
use crate::block::{Block, Extent, Out};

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
        let mut values = [T::ZERO; CHUNK];
        for first in range.clone().step_by(CHUNK) {
            let values = &mut values[..CHUNK.min(range.end - first)];
            vectorized!(|| {
                for (i, value) in values.iter_mut().enumerate() {
                    *value = start.plus(T::from_i64((first + i) as i64).times(step));
                }
            });
            let extent = Extent::row(values.len());
            let from = Block::packed(values.as_mut_ptr().cast(), T::DTYPE, extent);
            let to = out.first.offset(first as isize).block(0, 1);
            // SAFETY: this task's range is inside `out`. Both sides are packed, so need no spare.
            unsafe { stage.transfer(to, from, extent, std::ptr::null_mut()) };
        }
    });
}
