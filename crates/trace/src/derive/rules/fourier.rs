//! Fourier transforms. The matrix of each is symmetric, so it is its own transpose.

use polyad_array::{Array, PadMode, raw};
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, Fourier, FourierKind, Primitive};

use super::{Step, perform};

pub(super) fn fourier(step: &mut Step, transform: Fourier, g: Array) -> Result<()> {
    let shape = &step.ty(0).shape;
    let apply = |transform, x| perform(ArrayOp::Kernel(Primitive::Fourier(transform)), vec![x]);
    step.give(0, || match transform.kind {
        FourierKind::Forward | FourierKind::Inverse => apply(transform, g),
        FourierKind::FromReal { axis } => {
            let margins =
                Vec::from_iter(shape.iter().zip(g.shape()).map(|(len, kept)| [0, len - kept]));
            let axes = transform.axes.iter().chain([axis]).collect();
            apply(
                Fourier { kind: FourierKind::Forward, axes, ..transform },
                g.pad(&margins, PadMode::Constant)?,
            )
        }
        FourierKind::ToReal { axis, len } => {
            // Each frequency but zero and the highest also stands for its mirror image.
            let frequency = raw::iota_along(shape[axis], axis, shape.len())?;
            let is_paired = frequency.multiply(2)?.remainder(len)?.not_equal(0)?;
            let spectrum =
                apply(Fourier { kind: FourierKind::FromReal { axis }, ..transform }, g)?.conj()?;
            spectrum.multiply(is_paired.select(2, 1)?.astype(transform.dtype.to_real())?)
        }
    })
}
