//! Windows that taper a signal towards its ends.

use std::f64::consts::PI;

use polyad_core::{DType, Result, bail};

use crate::{Array, Spec};

/// The shape of a [`window`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// A triangle with zero at both ends.
    Bartlett,
    /// A sum of three cosines, with small side lobes.
    Blackman,
    /// A raised cosine that ends at 0.08.
    Hamming,
    /// A raised cosine that ends at zero.
    #[doc(alias = "hanning")]
    Hann,
    /// A Bessel function that is flat for a parameter of zero, and narrows as that grows.
    Kaiser(f64),
}

/// A symmetric window of `len` samples, which is 1 at its centre. It is `F64` unless `spec` says
/// otherwise.
///
/// ```
/// # use polyad::{prelude::*, signal::{Window, window}};
/// assert_eq!(window(Window::Bartlett, 5, DType::F32)?, array![0.0_f32, 0.5, 1.0, 0.5, 0.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(
    alias = "bartlett",
    alias = "blackman",
    alias = "hamming",
    alias = "hanning",
    alias = "kaiser"
)]
pub fn window(shape: Window, len: usize, spec: impl Into<Spec>) -> Result<Array> {
    let spec = spec.into();
    let dtype = spec.dtype.unwrap_or(DType::F64);
    if !dtype.is_inexact() {
        bail!(DType, "window", "{dtype} cannot hold fractions"; "use a floating-point dtype");
    }
    if len < 2 {
        return Array::ones(&[len], spec.dtype(dtype));
    }
    // Twice each sample's distance from the centre is a whole number, so both halves round alike.
    let offsets =
        Array::iota("window", len, spec.place(1))?.multiply(2)?.subtract(len - 1)?.abs()?;
    let distances = || offsets.divide(len - 1);
    let cosine = |harmonic: f64, amplitude: f64| {
        offsets.multiply(harmonic * PI)?.divide(len - 1)?.cos()?.multiply(amplitude)
    };
    let samples = match shape {
        Window::Bartlett => distances()?.negative()?.add(1)?,
        Window::Blackman => cosine(1.0, 0.5)?.add(0.42)?.add(cosine(2.0, 0.08)?)?,
        Window::Hamming => cosine(1.0, 0.46)?.add(0.54)?,
        Window::Hann => cosine(1.0, 0.5)?.add(0.5)?,
        Window::Kaiser(beta) => {
            let arc = distances()?.square()?.negative()?.add(1)?.sqrt()?;
            arc.multiply(beta)?.i0()?.divide(Array::scalar(beta).i0()?)?
        }
    };
    samples.astype(dtype)
}
