//! Working memory whose size follows the input, so that asking for it can fail.
//!
//! Each thread keeps what it last used: faulting in fresh pages would take a third of the time of
//! a large factorisation, and the allocator most of that of a tiny one.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

use super::{Rows, RowsMut};
use crate::error::{Fault, Outcome};

/// The most that a thread keeps.
const KEPT_BYTES: usize = 64 << 20;
const KEPT_BLOCKS: usize = 32;

/// Rows a multiple of this many bytes apart compete for a few of the cache's sets.
const CONFLICT_BYTES: usize = 512;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

/// The items in a cache line, which is a whole number of vectors at every level.
pub const fn line<T>() -> usize {
    size_of::<Line>() / size_of::<T>()
}

/// Free blocks, oldest first, and the sum of their lengths.
struct Idle {
    blocks: Vec<Vec<Line>>,
    lines: usize,
}

thread_local! {
    static IDLE: RefCell<Idle> = const { RefCell::new(Idle { blocks: Vec::new(), lines: 0 }) };
}

impl Idle {
    fn take(&mut self, lines: usize) -> Option<Vec<Line>> {
        let fits = |block: &Vec<Line>| (lines..=2 * lines + 64).contains(&block.len());
        let block = self.blocks.remove(self.blocks.iter().rposition(fits)?);
        self.lines -= block.len();
        Some(block)
    }

    fn keep(&mut self, block: Vec<Line>) {
        const KEPT_LINES: usize = KEPT_BYTES / size_of::<Line>();
        if block.len() <= KEPT_LINES {
            self.lines += block.len();
            self.blocks.push(block);
        }
        while self.lines > KEPT_LINES || self.blocks.len() > KEPT_BLOCKS {
            self.lines -= self.blocks.remove(0).len();
        }
    }
}

#[cold]
fn allocate(lines: usize) -> Outcome<Vec<Line>> {
    // Small blocks are all alike, so that any of them serves any small request.
    let lines = lines.max(64);
    let mut block = Vec::new();
    block.try_reserve_exact(lines).map_err(|_| Fault::OutOfMemory)?;
    #[cfg(target_os = "linux")]
    advise_huge_pages(block.spare_capacity_mut());
    block.resize(lines, Line::zeroed());
    Ok(block)
}

#[cfg(target_os = "linux")]
fn advise_huge_pages<T>(memory: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let bytes = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if bytes > 0 {
        // SAFETY: the range lies inside `memory`, and the advice does not change its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}

/// A slice that starts on a cache line.
pub struct Buffer<T> {
    block: Vec<Line>,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Items of arbitrary value.
    pub fn new(len: usize) -> Outcome<Self> {
        Ok(Self { block: obtain(len.div_ceil(line::<T>()))?, len, item: PhantomData })
    }

    pub fn zeroed(len: usize) -> Outcome<Self> {
        let mut buffer = Self::new(len)?;
        bytemuck::fill_zeroes(&mut buffer);
        Ok(buffer)
    }
}

fn obtain(lines: usize) -> Outcome<Vec<Line>> {
    match IDLE.try_with(|idle| idle.borrow_mut().take(lines)) {
        Ok(Some(block)) => Ok(block),
        _ => allocate(lines),
    }
}

fn release(block: Vec<Line>) {
    // This fails only while the thread is ending, when freeing the memory is right.
    let _ = IDLE.try_with(|idle| idle.borrow_mut().keep(block));
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        release(std::mem::take(&mut self.block));
    }
}

impl<T: Pod> Deref for Buffer<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.block)[..self.len]
    }
}

impl<T: Pod> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.block)[..self.len]
    }
}

/// A matrix whose rows start on cache lines.
pub struct Matrix<T> {
    buffer: Buffer<T>,
    height: usize,
    width: usize,
    stride: usize,
}

impl<T: Pod> Matrix<T> {
    /// Elements of arbitrary value.
    pub fn new(height: usize, width: usize) -> Outcome<Self> {
        let mut stride = width.next_multiple_of(line::<T>());
        if stride > 0 && stride.is_multiple_of(CONFLICT_BYTES / size_of::<T>()) {
            stride += line::<T>();
        }
        let len = height.checked_mul(stride).ok_or(Fault::OutOfMemory)?;
        Ok(Self { buffer: Buffer::new(len)?, height, width, stride })
    }

    pub fn zeroed(height: usize, width: usize) -> Outcome<Self> {
        let mut matrix = Self::new(height, width)?;
        bytemuck::fill_zeroes(&mut matrix.buffer);
        Ok(matrix)
    }

    #[inline(always)]
    pub fn view(&self) -> Rows<'_, T> {
        Rows::within(&self.buffer, self.height, self.width, self.stride)
    }

    #[inline(always)]
    pub fn view_mut(&mut self) -> RowsMut<'_, T> {
        RowsMut::within(&mut self.buffer, self.height, self.width, self.stride)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn impossible_sizes_are_refused() {
        assert_eq!(Buffer::<f64>::new(1 << 57).err(), Some(Fault::OutOfMemory));
        assert_eq!(Buffer::<f64>::new(usize::MAX).err(), Some(Fault::OutOfMemory));
        assert_eq!(Matrix::<f32>::new(1 << 40, 1 << 40).err(), Some(Fault::OutOfMemory));
    }

    #[test]
    fn a_thread_keeps_a_bounded_amount() -> Outcome {
        let many = (0..100).map(|_| Buffer::<u8>::new(10)).collect::<Outcome<Vec<_>>>()?;
        let large = (0..3).map(|_| Buffer::<u8>::new(KEPT_BYTES / 2));
        let large = large.collect::<Outcome<Vec<_>>>()?;
        drop(many);
        assert_eq!(IDLE.with_borrow(|idle| idle.blocks.len()), KEPT_BLOCKS);
        drop(large);
        assert_eq!(IDLE.with_borrow(|idle| idle.lines * size_of::<Line>()), KEPT_BYTES);
        Ok(())
    }
}
