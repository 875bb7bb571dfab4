//! Convolution and correlation of N-dimensional arrays, with SciPy's meaning.
//!
//! ```
//! use polyad::prelude::*;
//! use polyad::signal::{self, Mode};
//!
//! let (steps, smoothing) = (array![0.0, 4.0, 4.0, 0.0], array![0.25, 0.5, 0.25]);
//! assert_eq!(signal::convolve(&steps, &smoothing, Mode::Same)?, array![1.0, 3.0, 3.0, 1.0]);
//! # Ok::<(), polyad::Error>(())
//! ```

mod convolution;
mod direct;
mod options;
mod problem;
mod spectral;
mod vectors;
mod window;

pub use convolution::{convolve, correlate};
pub use options::{Filtering, Method, Mode};
pub use window::{Window, window};
