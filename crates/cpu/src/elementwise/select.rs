//! The kernel of `where`.

use polyad_core::DType;
use polyad_simd::vectorized;

use super::kernel::Kernel;
use crate::arithmetic::with_type;

pub(crate) fn select(dtype: DType) -> Kernel {
    let run = with_type!(bits dtype, T => choose::<T> as super::KernelFn);
    Kernel {
        run,
        inputs: [DType::Bool, dtype, dtype],
        output: dtype,
        effort: 1,
        updates_first: false,
        with_single: None,
    }
}

/// # Safety
/// K1, except that the values need not be aligned.
unsafe fn choose<T>(out: *mut u8, &[condition, yes, no]: &[*const u8; 3], len: usize) {
    let (out, yes, no) = (out.cast::<T>(), yes.cast::<T>(), no.cast::<T>());
    vectorized!(move || {
        for i in 0..len {
            // SAFETY: K1. Loading both sides first is what keeps the choice free of branches.
            unsafe {
                let (yes, no) = (yes.add(i).read_unaligned(), no.add(i).read_unaligned());
                let chosen = std::hint::select_unpredictable(*condition.add(i) != 0, yes, no);
                out.add(i).write_unaligned(chosen);
            }
        }
    });
}
