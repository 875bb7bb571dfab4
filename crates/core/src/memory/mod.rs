//! Array memory: shared buffers, the pool that recycles large ones, and the books kept on both.

mod accounts;
mod buffer;
mod pool;
mod room;
mod spares;
mod unnested;

pub use accounts::{Stats, Workspace, limit, set_limit, stats, trim, workspace};
pub use buffer::{Buffer, Contents};
pub use room::{BYTES_PER_ARRAY, check_growth, check_room, try_push};
pub use spares::Spares;
pub use unnested::Unnested;

/// The alignment of every buffer that polyad allocates: a cache line, and the widest vector.
const ALIGNMENT: usize = 64;

/// The alignment asked of the allocator. Larger ones take its slow path and cannot get lazily
/// zeroed pages, so blocks are over-allocated and aligned by hand.
const NATURAL_ALIGNMENT: usize = 16;

/// Memory from the global allocator, with room for `len` bytes aligned to `alignment` after a
/// header of `header` bytes.
fn padded(header: usize, len: usize, alignment: usize) -> Option<std::alloc::Layout> {
    std::alloc::Layout::from_size_align(len.checked_add(header + alignment)?, NATURAL_ALIGNMENT)
        .ok()
}
