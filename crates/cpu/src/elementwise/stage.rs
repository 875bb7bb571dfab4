//! Staging a tile through scratch, where it is packed and has the dtype that a kernel takes.

use polyad_core::DType;

use super::cast::cast;
use super::kernel::KernelFn;
use crate::arithmetic::has_same_bits;
use crate::block::{Block, Extent, LONG_ROW};
use crate::tile_copy::copy_tile;

/// Moves tiles from one dtype to another, where at least one side is packed scratch.
#[derive(Clone, Copy)]
pub(crate) struct Stage(Option<KernelFn>);

impl Stage {
    #[inline]
    pub(crate) fn new(from: DType, to: DType) -> Self {
        Self((!has_same_bits(from, to)).then(|| cast(from, to).run))
    }

    #[inline]
    pub(crate) fn converts(self) -> bool {
        self.0.is_some()
    }

    /// Copies `from` into `to`, converting.
    ///
    /// # Safety
    /// Both are valid over `extent`, apart, and of the stage's dtypes, and one is packed. `spare`
    /// has room for a packed copy of the other, aligned.
    #[inline(always)]
    pub(crate) unsafe fn transfer(self, to: Block, from: Block, extent: Extent, spare: *mut u8) {
        // SAFETY: the caller's promise.
        unsafe {
            match self.0 {
                None => copy_tile(to, from, extent),
                Some(cast) => Self::convert(cast, to, from, extent, spare),
            }
        }
    }

    /// # Safety
    /// As for [`transfer`](Self::transfer).
    unsafe fn convert(cast: KernelFn, to: Block, from: Block, extent: Extent, spare: *mut u8) {
        // SAFETY: every access is within `extent` of `to`, `from` or `spare`.
        unsafe {
            let convert = |to: *mut u8, from: *mut u8, len| cast(to, &[from.cast_const(); 3], len);
            if to.is_packed(extent) && from.is_packed(extent) {
                convert(to.first.address, from.first.address, extent.size());
            } else if to.column == 1 && from.column == 1 && extent.columns >= LONG_ROW {
                for row in 0..extent.rows {
                    convert(to.row_address(row), from.row_address(row), extent.columns);
                }
            } else if to.is_packed(extent) {
                copy_tile(Block::packed(spare, from.first.dtype, extent), from, extent);
                convert(to.first.address, spare, extent.size());
            } else {
                convert(spare, from.first.address, extent.size());
                copy_tile(to, Block::packed(spare, to.first.dtype, extent), extent);
            }
        }
    }
}
