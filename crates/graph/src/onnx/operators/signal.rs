//! Fourier transforms and their windows.

use std::f64::consts::TAU;

use polyad_array::fft::{self, Transform};
use polyad_array::{Array, raw};
use polyad_core::primitive::{ArrayOp, Window};
use polyad_core::{DType, Result, Tuple, bail, resolve_axis};

use super::dtype;
use crate::layers::indexing::{iota, slice_along};
use crate::layers::numeric::precisely;
use crate::layers::windows::window_positions;
use crate::nodes::{Call, Operator, one};

pub(super) const OPERATORS: &[Operator] = &[
    one("BlackmanWindow", 1, "output_datatype periodic", |c| cosine_window(c, [0.42, 0.5, 0.08])),
    one("DFT", 3, "axis inverse onesided", dft),
    one("HammingWindow", 1, "alpha beta output_datatype periodic", |c| {
        let alpha = if c.node.version < 29 { 25.0 / 46.0 } else { 0.54 };
        cosine_window(c, [c.float("alpha", alpha)?, c.float("beta", 1.0 - alpha)?, 0.0])
    }),
    one("HannWindow", 1, "output_datatype periodic", |c| cosine_window(c, [0.5, 0.5, 0.0])),
    one("MelWeightMatrix", 5, "output_datatype", mel_weights),
    one("STFT", 4, "onesided", stft),
];

fn cosine_window(c: &Call, [level, first, second]: [f64; 3]) -> Result<Array> {
    let len = c.count(0)?;
    let period = if c.flag("periodic", true)? { len } else { len.saturating_sub(1) };
    let angles = iota(len)?.multiply(TAU / period as f64)?;
    let waves =
        angles.multiply(2)?.cos()?.multiply(second)?.subtract(angles.cos()?.multiply(first)?)?;
    waves.add(level)?.astype(dtype(c, "output_datatype", DType::F32)?)
}

/// The numbers whose parts lie along the last axis: the real part alone, or the real and the
/// imaginary.
fn from_parts(x: &Array) -> Result<Array> {
    match x.shape() {
        [_, .., 1] => x.squeeze(-1),
        [_, .., 2] => raw::perform_one("run", ArrayOp::Complex, x.unstack(-1)?),
        shape => bail!(Shape, "run", "shape {} does not end in 1 or 2 parts", Tuple(shape)),
    }
}

fn into_parts(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() {
        Array::stack(&[x.real()?, x.imag()?], -1)
    } else {
        x.expand_dims(-1)
    }
}

fn dft(c: &Call) -> Result<Array> {
    let axis = if c.node.version < 20 { c.int("axis", 1)? } else { c.number_or(2, -2)? };
    let mut along = Transform::along(resolve_axis("run", axis as isize, c.array(0)?.ndim())?);
    if c.optional(1)?.is_some() {
        along = along.lengths(&[c.count(1)?]);
    }
    let transform = match (c.flag("inverse", false)?, c.flag("onesided", false)?) {
        (false, false) => fft::fft,
        (false, true) => fft::rfft,
        (true, false) => fft::ifft,
        (true, true) => fft::irfft,
    };
    precisely(c.array(0)?, |x| into_parts(&transform(&from_parts(x)?, along)?))
}

fn stft(c: &Call) -> Result<Array> {
    let (signal, [_, len, _]) = c.ranked(0)?;
    let frame_len = if c.optional(3)?.is_some() {
        c.count(3)?
    } else {
        c.optional(2)?.map_or(len, Array::size)
    };
    let positions = window_positions(
        &Window { kernel_len: frame_len, stride: c.count(1)?, dilation: 1, padding: [0; 2] },
        len,
    )?;
    precisely(signal, |signal| {
        let frames = from_parts(signal)?.take(&positions, 1)?;
        let frames =
            c.optional(2)?.iter().try_fold(frames, |frames, window| frames.multiply(*window))?;
        let transform = if c.flag("onesided", true)? { fft::rfft } else { fft::fft };
        into_parts(&transform(&frames, Transform::along(-1))?)
    })
}

/// Triangles whose corners are evenly spaced on the mel scale, and rounded down to whole frequencies.
fn mel_weights(c: &Call) -> Result<Array> {
    let (bands, len, rate) = (c.count(0)?, c.count(1)?, c.count(2)?);
    let mel = |at| c.scalar(at)?.astype(DType::F64)?.divide(700)?.add(1)?.log10();
    let (low, high) = (mel(3)?, mel(4)?);
    let mels = iota(bands + 2)?.multiply(high.subtract(&low)?.divide(bands + 2)?)?.add(low)?;
    let hertz = Array::scalar(10.0).pow(mels)?.subtract(1)?.multiply(700)?;
    let corners = hertz.multiply(len + 1)?.divide(rate)?.floor()?;
    let [start, top, end] = [0, 1, 2].map(|first| slice_along(&corners, 0, first..first + bands));
    let (start, top, end, bins) = (start?, top?, end?, iota(len / 2 + 1)?.expand_dims(1)?);
    let rising = bins.subtract(&start)?.divide(top.subtract(&start)?.maximum(1)?)?;
    let falling = end.subtract(&bins)?.divide(end.subtract(&top)?.maximum(1)?)?;
    let weights = bins.equal(&top)?.select(1, rising.minimum(falling)?.maximum(0)?)?;
    weights.astype(dtype(c, "output_datatype", DType::F32)?)
}
