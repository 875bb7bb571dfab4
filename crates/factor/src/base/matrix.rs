//! Matrices in scratch memory.

use bytemuck::Pod;
use polyad_runtime::Scratch;
use polyad_simd::CACHE_LINE;

use super::{Rows, RowsMut};
use crate::error::Outcome;

/// Rows a multiple of this many bytes apart compete for a few of the cache's sets.
const CONFLICT_BYTES: usize = 512;

/// The items in a cache line, which is a whole number of vectors at every level.
pub const fn line<T>() -> usize {
    CACHE_LINE / size_of::<T>()
}

/// A matrix whose rows start on cache lines.
pub struct Matrix<T> {
    elements: Scratch<T>,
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
        Ok(Self { elements: Scratch::new(height.saturating_mul(stride))?, height, width, stride })
    }

    pub fn zeroed(height: usize, width: usize) -> Outcome<Self> {
        let mut matrix = Self::new(height, width)?;
        bytemuck::fill_zeroes(&mut matrix.elements);
        Ok(matrix)
    }

    #[inline(always)]
    pub fn view(&self) -> Rows<'_, T> {
        Rows::within(&self.elements, self.height, self.width, self.stride)
    }

    #[inline(always)]
    pub fn view_mut(&mut self) -> RowsMut<'_, T> {
        RowsMut::within(&mut self.elements, self.height, self.width, self.stride)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Fault;

    #[test]
    fn an_impossible_size_is_refused() {
        assert!(matches!(Matrix::<f32>::new(1 << 40, 1 << 40), Err(Fault::OutOfMemory(_))));
    }
}
