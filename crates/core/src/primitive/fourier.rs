//! A discrete Fourier transform.

use crate::{AxisSet, DType, Layout, Operand, PerAxis, Result};

/// A discrete Fourier transform over some axes, none of them empty.
///
/// Each kind is linear. Its transpose is the opposite kind, with a weight on each frequency that
/// also stands for its conjugate.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fourier {
    /// Which way it goes, and which side is real.
    pub kind: FourierKind,
    /// The axes that are complex on both sides.
    pub axes: AxisSet,
    /// The complex dtype to compute in.
    pub dtype: DType,
    /// The factor that multiplies the result. No kind divides by the length unless this says so.
    pub scale: f64,
}

/// The direction of a [`Fourier`] transform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum FourierKind {
    /// With a negative exponent.
    Forward,
    /// With a positive exponent.
    Inverse,
    /// Forward from real values, also along `axis`, where it keeps frequencies 0 to `len / 2`.
    FromReal { axis: usize },
    /// Inverse to real values, also along `axis`, where `len / 2 + 1` frequencies give `len`
    /// values.
    ToReal { axis: usize, len: usize },
}

impl Fourier {
    /// The result has the memory order of `x`.
    pub(super) fn result(self, operation: &'static str, x: &Operand) -> Result<(DType, Layout)> {
        let (mut dtype, mut shape) = (self.dtype, PerAxis::from_slice(x.shape()));
        assert!(dtype.is_complex() && self.axes.iter().all(|axis| shape[axis] > 0));
        match self.kind {
            FourierKind::Forward | FourierKind::Inverse => {}
            FourierKind::FromReal { axis } => {
                assert!(!self.axes.contains(axis) && shape[axis] > 0);
                shape[axis] = shape[axis] / 2 + 1;
            }
            FourierKind::ToReal { axis, len } => {
                assert!(!self.axes.contains(axis) && len > 0 && shape[axis] == len / 2 + 1);
                (dtype, shape[axis]) = (dtype.to_real(), len);
            }
        }
        let layout = Layout::contiguous_like(&shape, &[x.layout()]);
        Ok((dtype, layout.map_err(|error| error.during(operation))?))
    }
}
