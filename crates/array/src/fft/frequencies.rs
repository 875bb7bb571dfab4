//! Which frequency lies where in a spectrum.

use polyad_core::{DType, Device, Kind, PerAxis, Result, bail};

use crate::{Array, Axes, Spec};

/// The frequency at each position of an [`fft`](super::fft) of `len` samples that lie `spacing`
/// apart: zero, the positive ones, and then the negative ones.
///
/// # Errors
/// If the length or the spacing is zero, or the dtype is not a real floating-point type.
///
/// ```
/// # use polyad::{fft, prelude::*};
/// assert_eq!(fft::fftfreq(4, 0.5, DType::F32)?, array![0.0, 0.5, -1.0, -0.5]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn fftfreq(len: usize, spacing: f64, spec: impl Into<Spec>) -> Result<Array> {
    let cycles = |device| {
        let rising = Array::iota("fftfreq", len, device)?;
        rising.less(len.div_ceil(2))?.select(&rising, rising.subtract(len)?)
    };
    frequencies("fftfreq", &cycles, len, spacing, spec.into())
}

/// As [`fftfreq`], for the `len / 2 + 1` positions of an [`rfft`](super::rfft).
pub fn rfftfreq(len: usize, spacing: f64, spec: impl Into<Spec>) -> Result<Array> {
    frequencies(
        "rfftfreq",
        &|device| Array::iota("rfftfreq", len / 2 + 1, device),
        len,
        spacing,
        spec.into(),
    )
}

fn frequencies(
    operation: &'static str,
    cycles: &dyn Fn(Device) -> Result<Array>,
    len: usize,
    spacing: f64,
    spec: Spec,
) -> Result<Array> {
    let (dtype, duration) = (spec.dtype.unwrap_or(DType::F64), len as f64 * spacing);
    if dtype.kind() != Kind::Float {
        bail!(DType, operation, "frequencies cannot be {dtype}"; "use a real floating-point dtype");
    }
    if duration == 0.0 {
        bail!(
            Value, operation, "{len} samples that lie {spacing:?} apart span no time";
            "use a length and a spacing that are not 0"
        );
    }
    cycles(spec.place(1))?.multiply(duration.recip())?.astype(dtype)
}

/// The spectrum rolled along `axes` so that frequency zero is in the middle.
///
/// ```
/// # use polyad::{fft, prelude::*};
/// assert_eq!(fft::fftshift(&array![0, 1, 2, -2, -1], ..)?, array![-2, -1, 0, 1, 2]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn fftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    roll_by_half("fftshift", x, axes.into(), 1)
}

/// The inverse of [`fftshift`], from which it differs on axes of odd length.
pub fn ifftshift(x: &Array, axes: impl Into<Axes>) -> Result<Array> {
    roll_by_half("ifftshift", x, axes.into(), -1)
}

fn roll_by_half(operation: &'static str, x: &Array, axes: Axes, sign: isize) -> Result<Array> {
    let axes = axes.listed(x.ndim());
    let shift =
        |&axis: &isize| Ok(sign * (x.shape()[x.resolve_axis(operation, axis)?] / 2) as isize);
    let shifts = axes.iter().map(shift).collect::<Result<PerAxis<_>>>()?;
    x.roll(&shifts, &axes[..]).map_err(|error| error.during(operation))
}
