//! Storing the first few lanes of a vector.

use bytemuck::Pod;

/// Whether [`store_front`] is quicker than a masked store of a `V`.
///
/// Only AVX-512 has a masked store that is quick on every CPU. AMD's take up to 12 cycles for AVX2's.
pub const fn stores_in_pieces<V>() -> bool {
    size_of::<V>() <= 32
}

/// Writes the first `len` items of `vector`, or all that it has, in pieces of falling size.
///
/// # Safety
/// Those items must be writable at `to`, and `vector` must be a whole number of items.
#[inline(always)]
pub unsafe fn store_front<T: Pod, V: Pod>(to: *mut T, vector: V, len: usize) {
    let (to, from) = (to.cast::<u8>(), std::ptr::from_ref(&vector).cast::<u8>());
    let bytes = len.min(size_of::<V>() / size_of::<T>()) * size_of::<T>();
    for piece in [64, 32, 16, 8, 4, 2, 1] {
        if (size_of::<T>()..=size_of::<V>()).contains(&piece) && bytes & piece != 0 {
            let done = bytes & !(2 * piece - 1);
            // SAFETY: the piece ends within `bytes`, which both sides have.
            unsafe { to.add(done).copy_from_nonoverlapping(from.add(done), piece) }
        }
    }
}
