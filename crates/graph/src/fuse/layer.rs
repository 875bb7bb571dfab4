//! Running a product or a convolution whose weights are packed.

use std::sync::Arc;

use polyad_array::{Array, Index, raw};
use polyad_core::primitive::Window;
use polyad_core::{DType, Layout, Order, Result};
use polyad_infer::{Activation, Epilogue, Patches, WinogradFilters};

use super::activation::activated;
use super::packed::Packed;
use super::pooling::by_windows;
use super::source::{BYTES, Geometry, by_channel};
use crate::layers::quantization::quantized;
use crate::layers::slices::{bytes, elements, filled, is_plain};
use crate::layers::transposed::{interleaved, phase_windows};
use crate::nodes::{Call, Kernel};
use crate::{onnx, tensorflow};

/// Its inputs are the values, their zero point, a further scale and a residual. Only the first must be there.
pub(super) struct Layer {
    pub packed: Arc<Packed>,
    pub geometry: Geometry,
    pub groups: usize,
    /// `(filters, channels / groups, kernel...)`.
    pub shape: Vec<usize>,
    /// One for each filter, as is the bias.
    pub scale: Array,
    pub bias: Array,
    pub least_rank: usize,
    /// Whether the result is the sums themselves, as `I32`.
    pub is_integer: bool,
    pub activation: Activation,
    pub output_zero: Option<Array>,
}

impl Kernel for Layer {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        let (x, zero, residual) = (c.array(0)?, c.optional(1)?, c.optional(3)?);
        let is_channels_first = matches!(self.geometry, Geometry::Conv | Geometry::Transposed(_));
        let (rank, filters) = (x.ndim(), self.shape[0]);
        if !self.takes(x, zero)
            || residual.is_some_and(|residual| !is_plain(residual, &[DType::F32]))
        {
            return Ok(None);
        }
        let axis = if is_channels_first { 1 } else { rank - 1 };
        let x = x.moveaxis(axis, -1)?;
        let scale = match c.optional(2)? {
            None => Some(self.scale.clone()),
            Some(own) if is_plain(own, &[DType::F32]) && own.ndim() <= rank => {
                by_channel(own, filters, rank - 1 - axis)
                    .map(|own| self.scale.multiply(own))
                    .transpose()?
            }
            Some(_) => None,
        };
        let Some(scale) = scale.filter(|_| x.shape()[rank - 1] == self.groups * self.shape[1])
        else {
            return Ok(None);
        };

        let (space, kernel, mut transposed) =
            (&x.shape()[1.min(rank - 1)..rank - 1], &self.shape[2..], None);
        let windows = match &self.geometry {
            Geometry::Product(_) => Vec::new(),
            Geometry::Conv => onnx::windows(c, kernel, space)?,
            Geometry::ChannelsLast => tensorflow::windows(c, kernel, space)?,
            Geometry::Transposed(kernel) => {
                let (windows, lengths) =
                    transposed.insert(onnx::transposed_windows(c, kernel, space)?);
                phase_windows(windows, space, lengths)
            }
        };
        let mut shape = [&x.shape()[..rank - 1], &[filters]].concat();
        for (len, window) in shape[1..].iter_mut().zip(&windows) {
            *len = window.output_len("run", *len)?;
        }

        // A residual of another shape is added afterwards, and the activation must then wait.
        let aligned = residual.filter(|own| own.ndim() == rank && transposed.is_none());
        let aligned = aligned
            .map(|own| own.moveaxis(axis, -1))
            .transpose()?
            .filter(|own| own.shape() == shape);
        let aligned = aligned.map(|own| own.contiguous(Order::C)).transpose()?;
        let late = residual.filter(|_| aligned.is_none());
        let epilogue = Epilogue {
            scale: elements(&scale),
            bias: elements(&self.bias),
            residual: aligned.as_ref().map(elements),
            activation: if late.is_some() { Activation::Identity } else { self.activation },
        };
        let mut y = self.results((&x, zero), &windows, epilogue, &shape)?.moveaxis(-1, axis)?;
        if let Some((windows, lengths)) = transposed {
            y = interleaved(&y, self.groups, &windows, &lengths)?;
        }
        match (late, &self.output_zero) {
            (Some(residual), _) => activated(&y.add(residual)?, self.activation),
            (_, Some(zero)) => quantized(&y, &Array::scalar(1.0_f32), zero),
            _ => Ok(y),
        }
        .map(Some)
    }
}

impl Layer {
    fn takes(&self, x: &Array, zero: Option<&Array>) -> bool {
        let rank = match self.geometry {
            Geometry::Product(rank) => rank.unwrap_or(x.ndim()),
            _ => self.shape.len(),
        };
        let dtypes = if let Packed::Bytes(_) = *self.packed { &BYTES[..] } else { &[DType::F32] };
        let is_single =
            |zero: &Array| is_plain(zero, &[x.dtype()]) && zero.size() == 1 && zero.ndim() <= 1;
        is_plain(x, dtypes)
            && x.ndim() == rank
            && rank >= self.least_rank
            && zero.is_none_or(is_single)
    }

    /// The results of this `shape`. Here and in `x`, the channels are last.
    fn results(
        &self,
        (x, zero): (&Array, Option<&Array>),
        windows: &[Window],
        epilogue: Epilogue,
        shape: &[usize],
    ) -> Result<Array> {
        let name = if windows.is_empty() { "packed product" } else { "packed conv" };
        match (&*self.packed, &self.shape[..]) {
            (Packed::Depthwise(weights), _) => {
                return by_windows(name, x, windows, self.shape[0], |images, out| {
                    polyad_infer::depthwise(images, elements(weights), epilogue, out);
                    Ok(())
                });
            }
            (Packed::Floats(floats), &[filters, channels, 3, 3])
                if self.groups == 1
                    && WinogradFilters::pays([filters, channels], windows, shape[1] * shape[2]) =>
            {
                let (filters, mut is_finite) = (floats.winograd()?, true);
                let y = by_windows(name, x, windows, self.shape[0], |images, out| {
                    is_finite = filters.apply(images, epilogue, out)?;
                    Ok(())
                })?;
                // Its differences make NaN of an infinity, which the plain sum keeps.
                if is_finite {
                    return Ok(y);
                }
            }
            _ => {}
        }
        let zero = zero.map_or(Ok(0), Array::item::<i32>)?;
        let x = padded(x, windows, zero)?;
        let (axes, taps) = patches(x.shape(), windows, shape);
        let patches = Patches { axes: &axes, taps: &taps };
        filled(
            name,
            shape,
            if self.is_integer { DType::I32 } else { DType::F32 },
            |out: &mut [u32]| {
                Ok(match &*self.packed {
                    Packed::Floats(floats) => floats.direct()?.apply(
                        elements(&x),
                        patches,
                        epilogue,
                        bytemuck::cast_slice_mut(out),
                    ),
                    Packed::Bytes(filters) => filters.apply(
                        (bytes(&x), zero),
                        patches,
                        (!self.is_integer).then_some(epilogue),
                        out,
                    ),
                    Packed::Depthwise(_) => unreachable!("it has no patches"),
                }?)
            },
        )
    }
}

/// `x` in C order, with margins of `filler` along its axes of space.
fn padded(x: &Array, windows: &[Window], filler: i32) -> Result<Array> {
    if windows.iter().all(|window| window.padding == [0; 2]) {
        return x.contiguous(Order::C);
    }
    let (mut shape, mut inside) = (x.shape().to_vec(), vec![Index::from(..)]);
    shape[1..].iter_mut().zip(windows).for_each(|(len, window)| *len = window.padded(*len));
    let mut padded =
        raw::with_bytes("run", x.dtype(), Layout::contiguous(&shape, Order::C)?, |_| Ok(()))?;
    for (window, len) in windows.iter().zip(&x.shape()[1..]) {
        let (start, end) = (window.padding[0], window.padding[0] + len);
        for margin in [Index::from(..start), Index::from(end..)] {
            padded.slice_mut(&[&inside[..], &[margin]].concat())?.assign(filler)?;
        }
        inside.push((start..end).into());
    }
    padded.slice_mut(&inside)?.assign(x)?;
    Ok(padded)
}

/// The axes and the taps of [`Patches`], for a padded `input` in C order and results of shape `output`.
fn patches(
    input: &[usize],
    windows: &[Window],
    output: &[usize],
) -> (Vec<(usize, usize)>, Vec<usize>) {
    let last = input.len() - 1;
    if windows.is_empty() {
        return (vec![(input[..last].iter().product(), input[last])], vec![0]);
    }
    let stride = |axis: usize| input[axis + 1..].iter().product::<usize>();
    let (mut axes, mut taps) = (vec![(input[0], stride(0))], vec![0]);
    for (axis, window) in (1..).zip(windows) {
        axes.push((output[axis], stride(axis).saturating_mul(window.stride)));
        let offsets = (0..window.kernel_len).map(|offset| offset * window.dilation * stride(axis));
        taps =
            taps.iter().flat_map(|tap| offsets.clone().map(move |offset| tap + offset)).collect();
    }
    (axes, taps)
}
