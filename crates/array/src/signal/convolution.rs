//! Which part of a convolution is wanted, and the choice of a method to compute it.

use std::ops::Range;

use polyad_core::{PerAxis, Result, Tuple, bail};

use super::problem::Problem;
use super::spectral::Spectral;
use super::{Filtering, Method, Mode, direct};
use crate::Array;
use crate::view::lending;

/// The convolution of two arrays of one rank: element `k` is the sum of `a[i] * b[k - i]`.
///
/// The dtypes promote. Integers wrap around, booleans tell whether any product is true, and 16-bit
/// floats are summed in `F32`.
///
/// # Errors
/// If the ranks differ or an array is empty; for [`Mode::Valid`], if neither fits inside the other.
///
/// ```
/// # use polyad::{prelude::*, signal::{self, Filtering, Method, Mode}};
/// let (a, b) = (array![1, 2, 1], array![1, 1]);
/// assert_eq!(signal::convolve(&a, &b, Mode::Full)?, array![1, 3, 3, 1]);
/// let how = Filtering::new(Mode::Valid).method(Method::Fft);
/// assert_eq!(signal::convolve(&a, &b, how)?, array![3, 3]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "fftconvolve", alias = "oaconvolve", alias = "convolve2d", alias = "convn")]
pub fn convolve(a: &Array, b: &Array, how: impl Into<Filtering>) -> Result<Array> {
    let how = how.into();
    lending([a, b], |[a, b]| convolved("convolve", a, b, how))
        .map_err(|error| error.during("convolve"))
}

/// The cross-correlation: [`convolve`] with `b` reversed and conjugated.
///
/// # Errors
/// As for [`convolve`].
///
/// ```
/// # use polyad::{prelude::*, signal::{self, Mode}};
/// let likeness = signal::correlate(&array![0, 0, 1, 2, 0], &array![1, 2], Mode::Valid)?;
/// assert_eq!(likeness, array![0, 2, 5, 2]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "correlate2d", alias = "xcorr")]
pub fn correlate(a: &Array, b: &Array, how: impl Into<Filtering>) -> Result<Array> {
    let how = how.into();
    let compute = |[a, b]: [&Array; 2]| {
        let conjugate = if b.dtype().is_complex() { b.conj()? } else { b.clone() };
        convolved("correlate", a, &conjugate.flip(..)?, how)
    };
    lending([a, b], compute).map_err(|error| error.during("correlate"))
}

fn convolved(operation: &'static str, a: &Array, b: &Array, how: Filtering) -> Result<Array> {
    let kept = kept(operation, a, b, how.mode)?;
    if kept.is_empty() {
        return a.multiply(b);
    }
    let (signal, kernel) = if a.size() < b.size() { (b, a) } else { (a, b) };
    let problem = Problem { operation, signal, kernel, kept, dtype: a.dtype().promote(b.dtype()) };
    let spectral = Spectral::new(&problem);
    let is_spectral = match how.method {
        Method::Auto => spectral.cost() < direct::cost(&problem) && spectral.is_faithful()?,
        Method::Direct => false,
        Method::Fft if problem.dtype.is_inexact() || spectral.is_faithful()? => true,
        Method::Fft => bail!(
            Value, operation, "these integers are too large for transforms to give exact sums";
            "use the direct method, or convert them to float64"
        ),
    };
    let sums = if is_spectral { spectral.run()? } else { direct::run(&problem)? };
    sums.astype(problem.dtype)
}

fn kept(
    operation: &'static str,
    a: &Array,
    b: &Array,
    mode: Mode,
) -> Result<PerAxis<Range<usize>>> {
    let shapes = || format!("shapes {} and {}", Tuple(a.shape()), Tuple(b.shape()));
    if a.ndim() != b.ndim() {
        bail!(Shape, operation, "{} differ in rank", shapes(); "add axes with `expand_dims`");
    }
    if a.size() == 0 || b.size() == 0 {
        bail!(Value, operation, "one of {} is empty", shapes(); "check the sizes first");
    }
    let pairs = || a.shape().iter().copied().zip(b.shape().iter().copied());
    if mode == Mode::Valid && pairs().any(|(a, b)| a < b) && pairs().any(|(a, b)| a > b) {
        bail!(
            Shape, operation, "neither of {} fits inside the other", shapes();
            "use the full or the same mode"
        );
    }
    let range = |(a, b): (usize, usize)| match mode {
        Mode::Full => 0..a + b - 1,
        Mode::Same => (b - 1) / 2..(b - 1) / 2 + a,
        Mode::Valid => a.min(b) - 1..a.max(b),
    };
    Ok(pairs().map(range).collect())
}
