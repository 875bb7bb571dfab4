//! Presenting arrays to the Fourier kernels, which take one axis of a packed block at a time.

use std::slice;

use bytemuck::{cast_slice, cast_slice_mut};
use polyad_core::primitive::{Fourier, FourierKind, Primitive};
use polyad_core::{Complex, Layout, Operand, PerAxis, Result, sort_axes_by_key};
use polyad_fft::{Direction, Error, Real, Shape};

use crate::arithmetic::with_type;
use crate::block::Out;
use crate::movement::copy;

/// # Safety
/// `out` is new, initialised, not empty, and laid out as the shape rule says for these operands.
/// `x` has been through its [`preparation`].
pub(crate) unsafe fn transform(how: Fourier, x: Operand, out: Out) -> Result<()> {
    let is_complex = matches!(how.kind, FourierKind::Forward | FourierKind::Inverse);
    let is_in_place =
        is_complex && (x.dtype() != how.dtype || !is_packed(x)? || how.axes == Default::default());
    // SAFETY: `out` is the caller's to write, and where `x` is not copied there, it is packed.
    let (input, output) = unsafe {
        if is_in_place {
            copy(x, out)?;
        }
        let bytes = |layout: &Layout, itemsize| layout.size() * itemsize;
        let output = bytes(out.layout, out.first.dtype.itemsize());
        let input = || slice::from_raw_parts(x.first(), bytes(x.layout(), x.dtype().itemsize()));
        ((!is_in_place).then(input), slice::from_raw_parts_mut(out.first.address, output))
    };
    let done = with_type!(float how.dtype.to_real(), T => {
        run_passes::<T>(how, x.shape(), input.map(cast_slice), cast_slice_mut(output), out.layout)
    });
    done.map_err(|error| match error {
        Error::OutOfMemory(refusal) => refusal.into(),
        Error::Shape(_) => unreachable!("{error}, although the shape rule passed"),
    })
}

/// Whether the elements lie without gaps, in the order that the result's axes have.
fn is_packed(x: Operand) -> Result<bool> {
    let (own, packed) = (x.layout(), Layout::contiguous_like(x.shape(), &[x.layout()])?);
    Ok(own.non_unit_axes().all(|axis| own.strides()[axis] == packed.strides()[axis]))
}

/// The primitive, if any, that must first turn `x` into the packed array that a real transform reads.
pub(crate) fn preparation(how: Fourier, x: Operand) -> Result<Option<Primitive<'static>>> {
    let dtype = match how.kind {
        FourierKind::Forward | FourierKind::Inverse => return Ok(None),
        FourierKind::ToReal { .. } if !how.axes.is_empty() => {
            let inverse = Fourier { kind: FourierKind::Inverse, scale: 1.0, ..how };
            return Ok(Some(Primitive::Fourier(inverse)));
        }
        FourierKind::ToReal { .. } => how.dtype,
        FourierKind::FromReal { .. } => how.dtype.to_real(),
    };
    Ok((x.dtype() != dtype || !is_packed(x)?).then_some(Primitive::Copy { dtype, order: None }))
}

/// Runs one pass for each axis. The first scales, and reads `input` unless the data are already in
/// `output`. The others work in place.
fn run_passes<T: Real>(
    how: Fourier,
    input_shape: &[usize],
    mut input: Option<&[T]>,
    output: &mut [T],
    layout: &Layout,
) -> Result<(), Error>
where
    Complex<T>: bytemuck::Pod,
{
    let along = |axis: usize, len| {
        let inner = layout.strides()[axis] as usize;
        Shape { outer: layout.size() / (layout.shape()[axis] * inner), len, inner }
    };
    let mut scale = Some(how.scale);
    let mut take_scale = || scale.take().unwrap_or(1.0);
    let direction = match how.kind {
        FourierKind::Forward => Direction::Forward,
        FourierKind::Inverse => Direction::Inverse,
        FourierKind::FromReal { axis } => {
            let (input, shape) = (input.take().unwrap_or_default(), along(axis, input_shape[axis]));
            polyad_fft::real_to_complex(input, cast_slice_mut(output), shape, take_scale())?;
            Direction::Forward
        }
        FourierKind::ToReal { axis, len } => {
            let input = cast_slice(input.unwrap_or_default());
            return polyad_fft::complex_to_real(input, output, along(axis, len), take_scale());
        }
    };
    let output = cast_slice_mut::<T, Complex<T>>(output);
    let mut axes = PerAxis::from_iter(how.axes.iter());
    sort_axes_by_key(&mut axes, |&axis| layout.strides()[axis]);
    axes.into_iter().try_for_each(|axis| {
        let (shape, scale) = (along(axis, input_shape[axis]), take_scale());
        match input.take() {
            Some(input) => polyad_fft::complex(cast_slice(input), output, shape, direction, scale),
            None => polyad_fft::complex_in_place(output, shape, direction, scale),
        }
    })
}
