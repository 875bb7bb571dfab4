//! The kernel of `clip`.

use polyad_core::{DType, working_dtype};
use polyad_simd::vectorized;

use super::kernel::{Kernel, KernelFn};
use crate::arithmetic::{Arithmetic, with_type};

/// It gives the bits that `maximum` and then `minimum` would. `dtype` must not be complex.
pub(crate) fn clip(dtype: DType) -> Kernel {
    let dtype = working_dtype(dtype);
    let run = with_type!(real dtype, T => between::<T> as KernelFn);
    Kernel {
        run,
        inputs: [dtype; 3],
        output: dtype,
        effort: 1,
        updates_first: false,
        with_single: None,
    }
}

/// # Safety
/// K1.
unsafe fn between<T: Arithmetic>(out: *mut u8, inputs: &[*const u8; 3], len: usize) {
    let (out, [x, min, max]) = (out.cast::<T>(), inputs.map(<*const u8>::cast::<T>));
    vectorized!(move || {
        for i in 0..len {
            // SAFETY: K1.
            unsafe {
                let raised = x.add(i).read().extreme::<true, false>(*min.add(i));
                out.add(i).write(raised.extreme::<false, false>(*max.add(i)));
            }
        }
    });
}
