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

use std::slice;

use polyad_core::primitive::{WindowOp, Windowed};
use polyad_core::{Bool, Complex, Operand, with_number};
use polyad_linalg::Field;
use polyad_runtime::OutOfMemory;

use self::fold::{Greatest, Total};
use self::source::Source;
use crate::arithmetic::{Arithmetic, unsigned, with_type};
use crate::block::Out;

/// Up to this many filters in a group, unfolding a window costs more than a product saves.
const FEW_FILTERS: usize = 8;

/// The weights of a correlation: one filter after another, group by group.
#[derive(Clone, Copy)]
struct Filters<'a, T> {
    weights: &'a [T],
    /// The weights in one filter.
    taps: usize,
    per_group: usize,
}

impl<'a, T> Filters<'a, T> {
    /// What a pooling has: one result for each channel, and no weights.
    const UNWEIGHTED: Self = Self { weights: &[], taps: 0, per_group: 1 };

    /// The weights from one tap of one filter onwards.
    #[inline(always)]
    fn starting_at(&self, group: usize, filter: usize, tap: usize) -> &'a [T] {
        &self.weights[(group * self.per_group + filter) * self.taps + tap..]
    }
}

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
            WindowOp::Correlate { groups } => with_number!(
                unsigned(dtype), T => correlate::<T>(&source, operands[1], groups, out);
                U8: u8, U16: u16, U32: u32, U64: u64, F32: f32, F64: f64,
                Complex64: Complex<f32>, Complex128: Complex<f64>
            ),
            WindowOp::Sum => with_type!(
                float dtype, T => direct::run::<T, Total<false>>(&source, Filters::UNWEIGHTED, out)
            ),
            WindowOp::Max => with_number!(
                            dtype, T => direct::run::<T, Greatest>(&source, Filters::UNWEIGHTED, out);
                            Bool: Bool, I8: i8, I16: i16, I32: i32, I64: i64,
                            U8: u8, U16: u16, U32: u32, U64: u64, F32: f32, F64: f64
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
        let weights = slice::from_raw_parts(weights.first().cast::<T>(), size);
        let filters = Filters { weights, taps: size / count, per_group: count / groups };
        if filters.per_group <= FEW_FILTERS {
            direct::run::<T, Total<true>>(source, filters, out)
        } else {
            unfolded::run(source, filters, out)
        }
    }
}
