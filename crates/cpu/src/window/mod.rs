//! Convolution and pooling.
//!
//! A window reads one element for each *kernel offset*, and stops once for each *output position*.
//! Both sets are cut into regions, called `kernel` and `outputs`, so that the scratch for a pair of
//! regions has a fixed bound. If many filters read the same windows, `unfolded` copies them into a
//! matrix for a product. Otherwise `direct` folds them.

mod copy;
mod cuts;
mod direct;
mod fold;
mod input;
mod patch;
mod unfolded;

use polyad_core::Operand;
use polyad_core::primitive::{WindowOp, Windowed};
use polyad_linalg::Field;
use polyad_runtime::Result;

use self::fold::{Greatest, Total};
use self::input::{Filters, WindowedInput};
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{Out, elements};

/// Up to this many filters in a group, unfolding a window costs more than a product saves.
const FEW_FILTERS: usize = 8;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. Any weights are in C order.
pub(crate) unsafe fn slide(how: Windowed, operands: &[Operand], out: Out) -> Result {
    let (input, dtype) = (WindowedInput::new(how, operands[0], out.layout), out.first.dtype);
    // SAFETY: the caller's promise, and `T` has the bits of the operands' dtype.
    unsafe {
        match how.op {
            WindowOp::Correlate { groups } => {
                with_type!(gemm dtype, T => correlate::<T>(&input, operands[1], groups, out))
            }
            WindowOp::Sum => with_type!(
                float dtype, T => direct::run::<T, Total<false>>(&input, Filters::UNWEIGHTED, out)
            ),
            WindowOp::Max => with_type!(
                real dtype, T => direct::run::<T, Greatest>(&input, Filters::UNWEIGHTED, out)
            ),
        }
    }
}

/// # Safety
/// As for [`slide`]. The operands hold `T`.
unsafe fn correlate<T: Field + Arithmetic>(
    input: &WindowedInput,
    weights: Operand,
    groups: usize,
    out: Out,
) -> Result {
    let (count, size) = (weights.shape()[0], weights.layout().size());
    // SAFETY: the caller's promises. Zero is all zero bits in every dtype.
    unsafe {
        if size == 0 {
            out.first.address.cast::<T>().write_bytes(0, out.layout.size());
            return Ok(());
        }
        let weights = elements::<T>(&weights);
        let filters = Filters { weights, len: size / count, per_group: count / groups };
        if filters.per_group <= FEW_FILTERS {
            direct::run::<T, Total<true>>(input, filters, out)
        } else {
            unfolded::run(input, filters, out)
        }
    }
}
