//! Convolution and pooling.
//!
//! A window's *taps* are the elements that it reads, and its *places* are where it stops. Both are
//! cut into regions, so that the scratch for a pair of regions has a fixed bound. Where many filters
//! read the same windows, these are `unfolded` into a matrix for a product; otherwise they are
//! folded `direct`ly.

mod copy;
mod cuts;
mod direct;
mod fold;
mod patch;
mod source;
mod unfolded;

use polyad_core::Operand;
use polyad_core::primitive::{WindowOp, Windowed};
use polyad_linalg::Field;
use polyad_runtime::OutOfMemory;

use self::fold::{Greatest, Total};
use self::source::{Filters, Source};
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{Out, elements};

/// Up to this many filters in a group, unfolding a window costs more than a product saves.
const FEW_FILTERS: usize = 8;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. Any weights are in C order.
pub(crate) unsafe fn slide(
    how: Windowed,
    operands: &[Operand],
    out: Out,
) -> Result<(), OutOfMemory> {
    let (source, dtype) = (Source::new(how, operands[0], out.layout), out.first.dtype);
    // SAFETY: the caller's promise, and `T` has the bits of the operands' dtype.
    unsafe {
        match how.op {
            WindowOp::Correlate { groups } => {
                with_type!(gemm dtype, T => correlate::<T>(&source, operands[1], groups, out))
            }
            WindowOp::Sum => with_type!(
                float dtype, T => direct::run::<T, Total<false>>(&source, Filters::UNWEIGHTED, out)
            ),
            WindowOp::Max => with_type!(
                real dtype, T => direct::run::<T, Greatest>(&source, Filters::UNWEIGHTED, out)
            ),
        }
    }
}

/// # Safety
/// As for [`slide`]. The operands hold `T`.
unsafe fn correlate<T: Field + Arithmetic>(
    source: &Source,
    weights: Operand,
    groups: usize,
    out: Out,
) -> Result<(), OutOfMemory> {
    let (count, size) = (weights.shape()[0], weights.layout().size());
    // SAFETY: the caller's promises. Zero is all zero bits in every dtype.
    unsafe {
        if size == 0 {
            out.first.address.cast::<T>().write_bytes(0, out.layout.size());
            return Ok(());
        }
        let weights = elements::<T>(&weights);
        let filters = Filters { weights, taps: size / count, per_group: count / groups };
        if filters.per_group <= FEW_FILTERS {
            direct::run::<T, Total<true>>(source, filters, out)
        } else {
            unfolded::run(source, filters, out)
        }
    }
}
