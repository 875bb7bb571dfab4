//! Convolution and pooling.

use polyad_core::primitive::Windowed;
use polyad_core::{Operand, Result};

use crate::block::Out;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says for these operands.
pub(crate) unsafe fn slide(_: &'static str, how: Windowed, _: &[Operand], _: Out) -> Result<()> {
    unreachable!("{how:?} has no values")
}
