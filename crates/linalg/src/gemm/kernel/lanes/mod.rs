//! The vector arithmetic that the kernels are written in.

mod complex;
mod native;
mod portable;

use bytemuck::Pod;
pub use complex::Interleaved;
pub use native::Native;
pub use portable::Portable;

use super::level::Level;
use crate::gemm::Field;

/// Vectors of one element type at one vector level. A value proves that the CPU has the level.
pub trait Lanes: Copy {
    type Level: Level;
    type Item: Field;
    /// `WIDTH` items, as they lie in memory.
    type Vector: Pod;
    /// One item, ready to multiply a vector.
    type Factor: Copy;
    /// A running sum of products, which starts as all zero bits.
    type Sum: Pod;
    /// A choice of the first few lanes.
    type Mask: Copy;

    const WIDTH: usize = size_of::<Self::Vector>() / size_of::<Self::Item>();
    /// Whether a masked load is cheap enough for an inner loop.
    const FAST_MASKS: bool;

    fn new(level: Self::Level) -> Self;
    fn add(self, x: Self::Vector, y: Self::Vector) -> Self::Vector;

    fn splat(self, item: Self::Item) -> Self::Factor;
    fn add_multiple(self, sum: Self::Sum, x: Self::Factor, y: Self::Vector) -> Self::Sum;
    /// The value of a sum that `add_multiple` built.
    fn settle(self, sum: Self::Sum) -> Self::Vector;

    fn add_products(self, sum: Self::Sum, x: Self::Vector, y: Self::Vector) -> Self::Sum;
    /// The total over the lanes of a sum that `add_products` built.
    fn total(self, sum: Self::Sum) -> Self::Item;

    /// The first `len <= WIDTH` lanes.
    fn mask(self, len: usize) -> Self::Mask;

    /// Reads the chosen lanes and zeroes the rest.
    ///
    /// # Safety
    /// The chosen items must be readable.
    unsafe fn load_masked(self, mask: Self::Mask, from: *const Self::Item) -> Self::Vector;

    /// # Safety
    /// The chosen items must be writable.
    unsafe fn store_masked(self, mask: Self::Mask, to: *mut Self::Item, vector: Self::Vector);

    /// # Safety
    /// `WIDTH` items must be readable.
    #[inline(always)]
    unsafe fn load(self, from: *const Self::Item) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }

    /// Reads the chosen lanes, or all if there is no choice.
    ///
    /// # Safety
    /// Those items must be readable.
    #[inline(always)]
    unsafe fn load_some(self, mask: Option<Self::Mask>, from: *const Self::Item) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe {
            match mask {
                Some(mask) => self.load_masked(mask, from),
                None => self.load(from),
            }
        }
    }

    /// # Safety
    /// `WIDTH` items must be writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Item, vector: Self::Vector) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self::Vector>().write_unaligned(vector) }
    }
}
