//! An operation on sliding windows.

use crate::{DType, Layout, Operand, Result};

/// An operation on sliding windows.
#[derive(Clone, Copy, Debug)]
pub struct Windowed<'a>(&'a std::convert::Infallible);

impl Windowed<'_> {
    pub(super) fn result(self, _: &'static str, _: &[Operand]) -> Result<(DType, Layout)> {
        match *self.0 {}
    }
}
