//! A discrete Fourier transform.

use crate::{DType, Layout, Operand, Result};

/// A discrete Fourier transform.
#[derive(Clone, Copy, Debug)]
pub struct Fourier<'a>(&'a std::convert::Infallible);

impl Fourier<'_> {
    pub(super) fn result(self, _: &'static str, _: &Operand) -> Result<(DType, Layout)> {
        match *self.0 {}
    }
}
