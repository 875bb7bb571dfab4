//! Presenting arrays to the Fourier kernels.

use polyad_core::primitive::Fourier;
use polyad_core::{Operand, Result};

use crate::block::Out;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says for these operands.
pub(crate) unsafe fn transform(_: &'static str, how: Fourier, _: Operand, _: Out) -> Result<()> {
    unreachable!("{how:?} has no values")
}
