//! Convolution and correlation of vectors, with NumPy's meaning.

use polyad_core::{Order, Result, Tuple, bail};

use super::{Filtering, Method, Mode, convolve};
use crate::Array;

impl Array {
    /// The convolution of two vectors, as in NumPy.
    ///
    /// Unlike with [`signal::convolve`](super::convolve), [`Mode::Same`] gives the length of the
    /// longer one, and floats are always summed directly, so small elements keep their accuracy.
    ///
    /// # Errors
    /// If either is empty or has more than one axis.
    ///
    /// ```
    /// # use polyad::{prelude::*, signal::Mode};
    /// assert_eq!(array![1, 1].convolve(&array![1, 2, 1], Mode::Same)?, array![1, 3, 3]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn convolve(&self, other: &Array, mode: Mode) -> Result<Array> {
        let (a, b) = (vector("convolve", self)?, vector("convolve", other)?);
        let is_inexact = a.dtype().promote(b.dtype()).is_inexact();
        let how =
            Filtering::new(mode).method(if is_inexact { Method::Direct } else { Method::Auto });
        if a.size() < b.size() { convolve(&b, &a, how) } else { convolve(&a, &b, how) }
    }

    /// The cross-correlation of two vectors, as in NumPy: element `k` is the sum of
    /// `self[i + k] * conj(other[i])`. The rest is as for [`convolve`](Self::convolve).
    pub fn correlate(&self, other: &Array, mode: Mode) -> Result<Array> {
        let (a, b) = (vector("correlate", self)?, vector("correlate", other)?);
        let b = if b.dtype().is_complex() { b.conj()? } else { b };
        let compute = || match a.size() < b.size() {
            // This puts the middle of a result of even length where NumPy has it.
            true => a.flip(0)?.convolve(&b, mode)?.flip(0)?.contiguous(Order::C),
            false => a.convolve(&b.flip(0)?, mode),
        };
        compute().map_err(|error| error.during("correlate"))
    }
}

fn vector(operation: &'static str, x: &Array) -> Result<Array> {
    if x.ndim() > 1 || x.size() == 0 {
        bail!(
            Shape, operation, "shape {} is not that of a vector with elements", Tuple(x.shape());
            "for more axes, use `signal.{operation}`"
        );
    }
    x.with_rank(1)
}
