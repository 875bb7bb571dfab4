//! Per-thread working memory.

use std::cell::RefCell;

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([u8; 64]);

thread_local! {
    /// A stack, so that a kernel that holds scratch can call another that needs some.
    static IDLE: RefCell<Vec<Vec<CacheLine>>> = const { RefCell::new(Vec::new()) };
}

/// Lends `work` this thread's scratch: `len` elements of arbitrary value, 64-byte aligned.
///
/// The memory stays with the thread for its next kernel, so `len` must have a small fixed bound
/// and never follow the size of an array.
pub fn with_scratch<T: Pod, R>(len: usize, work: impl FnOnce(&mut [T]) -> R) -> R {
    let bytes = len * size_of::<T>();
    let mut lines = borrow(bytes.div_ceil(size_of::<CacheLine>()));
    let memory: &mut [u8] = bytemuck::cast_slice_mut(&mut lines);
    let result = work(bytemuck::cast_slice_mut(&mut memory[..bytes]));
    // This fails only while the thread is ending, when freeing the memory is right.
    let _ = IDLE.try_with(|idle| idle.borrow_mut().push(lines));
    result
}

fn borrow(count: usize) -> Vec<CacheLine> {
    match IDLE.try_with(|idle| idle.borrow_mut().pop()) {
        Ok(Some(lines)) if lines.len() >= count => lines,
        _ => vec![CacheLine::zeroed(); count],
    }
}
