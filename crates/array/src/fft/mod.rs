//! Discrete Fourier transforms of any length, over any axes.
//!
//! Each function takes one axis, several, `..` for all, or a [`Transform`] with options; so [`fft`]
//! is also NumPy's `fft2` and `fftn`. `F32`, `Complex64` and the 16-bit floats are transformed in
//! single precision, and every other dtype in double.
//!
//! ```
//! use polyad::fft::{self, Norm, Transform};
//! use polyad::prelude::*;
//!
//! let wave = array![0.0, 1.0, 0.0, -1.0];
//! let spectrum = fft::rfft(&wave, -1)?;
//! assert_eq!(spectrum.abs()?, array![0.0, 2.0, 0.0]);
//! assert_eq!(fft::irfft(&spectrum, -1)?, wave);
//!
//! let padded = fft::fft(&wave, Transform::along(0).lengths(&[16]).norm(Norm::Ortho))?;
//! assert_eq!(padded.shape(), [16]);
//! # Ok::<(), polyad::Error>(())
//! ```

mod frequencies;
mod transform;

pub use frequencies::{fftfreq, fftshift, ifftshift, rfftfreq};
pub use transform::{Norm, Transform, fft, hfft, ifft, ihfft, irfft, rfft};
