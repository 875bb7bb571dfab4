//! The transforms and their options.

use std::str::FromStr;

use polyad_core::primitive::{Fourier, FourierKind, Primitive};
use polyad_core::{DType, Error, PerAxis, Result, Tuple, bail};

use crate::apply::apply;
use crate::reduce::mean_dtype;
use crate::view::lending;
use crate::{Array, Axes, PadMode};

/// Which direction divides by the number of points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Norm {
    /// The inverse transform.
    #[default]
    Backward,
    /// Both directions divide by its square root, which preserves the sum of the squared
    /// magnitudes.
    Ortho,
    /// The forward transform.
    Forward,
}

impl FromStr for Norm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match name {
            "backward" => Self::Backward,
            "ortho" => Self::Ortho,
            "forward" => Self::Forward,
            _ => bail!(Value, "fft", "there is no norm {name:?}"; "use backward, ortho or forward"),
        })
    }
}

/// The [`Axes`] of a transform, with its options. Plain axes convert to one.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
pub struct Transform {
    axes: Axes,
    lengths: Option<PerAxis<usize>>,
    norm: Norm,
}

impl Transform {
    /// Transforms along `axes`. If the input or the result is real, the spectrum has only its first
    /// half along the last of them.
    pub fn along(axes: impl Into<Axes>) -> Self {
        Self { axes: axes.into(), lengths: None, norm: Norm::Backward }
    }

    /// The number of points on each of the axes. The input is cut, or padded with zeros, to fit.
    #[doc(alias = "n", alias = "s")]
    pub fn lengths(self, lengths: &[usize]) -> Self {
        Self { lengths: Some(lengths.into()), ..self }
    }

    /// Sets the scaling.
    pub fn norm(self, norm: Norm) -> Self {
        Self { norm, ..self }
    }

    /// The same scaling, for a transform that is computed as one in the other direction.
    fn reversed(self) -> Self {
        let norm = match self.norm {
            Norm::Backward => Norm::Forward,
            Norm::Ortho => Norm::Ortho,
            Norm::Forward => Norm::Backward,
        };
        self.norm(norm)
    }
}

impl<A: Into<Axes>> From<A> for Transform {
    fn from(axes: A) -> Self {
        Self::along(axes)
    }
}

/// The discrete Fourier transform. An axis that is named twice is transformed twice.
///
/// # Errors
/// If an axis is out of range or has no points. The same holds for each transform
/// here.
#[doc(alias = "fft2", alias = "fftn")]
pub fn fft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    transform("fft", Direction::Forward, x, along.into())
}

/// The inverse of [`fft`].
#[doc(alias = "ifft2", alias = "ifftn")]
pub fn ifft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    transform("ifft", Direction::Inverse, x, along.into())
}

/// The transform of real values. The last of the axes keeps only the frequencies from 0 to
/// `len / 2`, since the others are their conjugates.
///
/// # Errors
/// As for [`fft`], and if `x` is complex.
///
/// ```
/// # use polyad::{fft, prelude::*};
/// let wave = array![1.0, 0.0, -1.0, 0.0];
/// let spectrum = fft::rfft(&wave, -1)?;
/// assert_eq!(spectrum.abs()?, array![0.0, 2.0, 0.0]);
/// assert_eq!(fft::irfft(&spectrum, -1)?, wave);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "rfft2", alias = "rfftn")]
pub fn rfft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    transform("rfft", Direction::FromReal, x, along.into())
}

/// The inverse of [`rfft`]. Half a spectrum does not tell whether the length was odd: it is taken to
/// be even unless [`Transform::lengths`] gives it.
#[doc(alias = "irfft2", alias = "irfftn")]
pub fn irfft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    transform("irfft", Direction::ToReal, x, along.into())
}

/// The real spectrum of a signal with Hermitian symmetry, given the signal's first half. Lengths are
/// as for [`irfft`].
#[doc(alias = "hfft2", alias = "hfftn")]
pub fn hfft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    let conjugate = if x.dtype().is_complex() { x.conj()? } else { x.clone() };
    transform("hfft", Direction::ToReal, &conjugate, along.into().reversed())
}

/// The inverse of [`hfft`].
///
/// # Errors
/// As for [`fft`], and if `x` is complex.
#[doc(alias = "ihfft2", alias = "ihfftn")]
pub fn ihfft(x: &Array, along: impl Into<Transform>) -> Result<Array> {
    transform("ihfft", Direction::FromReal, x, along.into().reversed())?.conj()
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Inverse,
    FromReal,
    ToReal,
}

fn transform(
    operation: &'static str,
    direction: Direction,
    x: &Array,
    how: Transform,
) -> Result<Array> {
    lending([x], |[x]| transformed(operation, direction, x, how))
}

fn transformed(
    operation: &'static str,
    direction: Direction,
    x: &Array,
    Transform { axes, lengths, norm }: Transform,
) -> Result<Array> {
    use Direction::*;
    if direction == FromReal && x.dtype().is_complex() {
        bail!(DType, operation, "{} is not real", x.dtype(); "use `fft`, or take `real` first");
    }
    let resolve = |axis| x.resolve_axis(operation, axis);
    let mut axes =
        axes.listed(x.ndim()).into_iter().map(resolve).collect::<Result<PerAxis<_>>>()?;
    let lengths = lengths.unwrap_or_else(|| {
        let mut lengths = PerAxis::from_iter(axes.iter().map(|&axis| x.shape()[axis]));
        if let (ToReal, Some(last)) = (direction, lengths.last_mut()) {
            *last = 2 * last.saturating_sub(1);
        }
        lengths
    });
    check_lengths(operation, x, &axes, &lengths)?;
    if (1..axes.len()).any(|at| axes[..at].contains(&axes[at])) {
        return axis_by_axis(operation, direction, x, &axes, &lengths, norm);
    }

    let mut shape = PerAxis::from_slice(x.shape());
    axes.iter().zip(&lengths).for_each(|(&axis, &len)| shape[axis] = len);
    let real_axis = if matches!(direction, FromReal | ToReal) { axes.pop() } else { None };
    let kind = match (direction, real_axis) {
        (Forward, _) => FourierKind::Forward,
        (Inverse, _) => FourierKind::Inverse,
        (FromReal, Some(axis)) => FourierKind::FromReal { axis },
        (ToReal, Some(axis)) => {
            let len = shape[axis];
            shape[axis] = len / 2 + 1;
            FourierKind::ToReal { axis, len }
        }
        (_, None) => bail!(
            Axis, operation, "no axis of shape {} is to be transformed", Tuple(x.shape());
            "name at least one"
        ),
    };
    let points: f64 = lengths.iter().map(|&len| len as f64).product();
    let scale = match (norm, direction) {
        (Norm::Ortho, _) => points.sqrt().recip(),
        (Norm::Forward, Forward | FromReal) | (Norm::Backward, Inverse | ToReal) => points.recip(),
        _ => 1.0,
    };
    let precision = mean_dtype(x.dtype());
    let dtype = precision.promote(DType::Complex64);
    let x = fitted(x, &shape).map_err(|error| error.during(operation))?;
    let fourier = Fourier { kind, axes: axes.into_iter().collect(), dtype, scale };
    let result = apply(operation, Primitive::Fourier(fourier), &[(&x).into()])?;
    if direction == ToReal { result.astype(precision.to_real()) } else { Ok(result) }
}

/// The transform as one along each axis in turn, in NumPy's order.
fn axis_by_axis(
    operation: &'static str,
    direction: Direction,
    x: &Array,
    axes: &[usize],
    lengths: &[usize],
    norm: Norm,
) -> Result<Array> {
    let last = axes.len() - 1;
    (0..=last).try_fold(x.clone(), |x, step| {
        let at = if direction == Direction::ToReal { step } else { last - step };
        let direction = match direction {
            Direction::FromReal if at < last => Direction::Forward,
            Direction::ToReal if at < last => Direction::Inverse,
            same => same,
        };
        transform(
            operation,
            direction,
            &x,
            Transform::along(axes[at]).lengths(&[lengths[at]]).norm(norm),
        )
    })
}

fn check_lengths(
    operation: &'static str,
    x: &Array,
    axes: &[usize],
    lengths: &[usize],
) -> Result<()> {
    if lengths.len() != axes.len() {
        bail!(
            Value, operation, "lengths {} do not go with axes {}", Tuple(lengths), Tuple(axes);
            "give one length for each axis"
        );
    }
    if let Some(position) = lengths.iter().position(|&len| len == 0) {
        bail!(
            Value, operation, "axis {} of shape {} would have 0 points", axes[position],
            Tuple(x.shape()); "give a length of 1 or more"
        );
    }
    Ok(())
}

/// `x` with the end of each axis cut off or padded with zeros, so as to have `shape`.
fn fitted(x: &Array, shape: &[usize]) -> Result<Array> {
    if x.shape() == shape {
        return Ok(x.clone());
    }
    let cut = x.slice(&PerAxis::from_iter(shape.iter().map(|&len| (..len).into())))?;
    if cut.shape() == shape {
        return Ok(cut);
    }
    let margins = shape.iter().zip(cut.shape()).map(|(wanted, len)| [0, wanted - len]);
    cut.pad(&PerAxis::from_iter(margins), PadMode::Constant)
}
