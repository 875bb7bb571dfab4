//! Hiding from the compiler where an address came from, at no cost.
//!
//! Otherwise the compiler works out the addresses and loads of an unrolled loop far in advance,
//! runs out of registers and spills to the stack.

/// The same pointer.
#[inline(always)]
#[allow(unused_mut, reason = "on other targets")]
pub fn opaque<T>(mut pointer: *const T) -> *const T {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    #[allow(clippy::pointers_in_nomem_asm_block, reason = "the pointer is not followed")]
    // SAFETY: there is no instruction, so the pointer comes back as it went in.
    unsafe {
        std::arch::asm!(
            "/* {} */",
            inout(reg) pointer,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    pointer
}

/// An offset of `elements`, in bytes.
#[inline(always)]
pub fn opaque_offset<T>(elements: isize) -> isize {
    opaque(std::ptr::null::<T>().wrapping_offset(elements)).addr() as isize
}
