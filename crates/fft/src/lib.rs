//! polyad's Fourier transforms, as plain functions on slices.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! Each function transforms every *line* along the middle axis of a packed [`Shape`], and
//! multiplies the result by `scale`. No line affects another, even through a NaN, and no result
//! depends on the thread count. The last bits do depend on the shape and the vector level. A
//! function fails if the shape does not fit its slices, or if memory runs out.
//!
//! When there are many lines, `lanes` transforms one in each lane of a vector. When they are few or
//! long, `line` takes them one by one. It calls rustfft, or views a line as a matrix and passes its
//! columns to `lanes`.

mod batch;
mod cache;
mod float;
mod kind;
mod lanes;
mod line;
mod memory;
mod roots;
mod shape;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use num_complex::Complex;

use crate::kind::Kind;
use crate::memory::Buffers;
pub use crate::roots::Direction;
pub use crate::shape::{Error, Shape};

/// `f32` or `f64`.
pub trait Real: Pod + sealed::Compiled {}

/// Transforms complex lines.
pub fn complex<T: Real>(
    input: &[Complex<T>],
    output: &mut [Complex<T>],
    shape: Shape,
    direction: Direction,
    scale: f64,
) -> Result<(), Error> {
    let buffers = Buffers::OutOfPlace(cast_slice(input), cast_slice_mut(output));
    T::transform(Kind::Complex(direction), buffers, shape, scale)
}

/// As [`complex`], in place.
pub fn complex_in_place<T: Real>(
    data: &mut [Complex<T>],
    shape: Shape,
    direction: Direction,
    scale: f64,
) -> Result<(), Error> {
    T::transform(Kind::Complex(direction), Buffers::InPlace(cast_slice_mut(data)), shape, scale)
}

/// Transforms real lines forward, and writes the frequencies from 0 to `len / 2`.
///
/// ```
/// use num_complex::Complex64;
/// use polyad_fft::{Shape, real_to_complex};
///
/// let mut spectrum = [Complex64::ZERO; 3];
/// let shape = Shape { outer: 1, len: 4, inner: 1 };
/// real_to_complex(&[1.0, 2.0, 1.0, 0.0], &mut spectrum, shape, 1.0)?;
/// assert_eq!(spectrum, [4.0.into(), Complex64::new(0.0, -2.0), 0.0.into()]);
/// # Ok::<(), polyad_fft::Error>(())
/// ```
pub fn real_to_complex<T: Real>(
    input: &[T],
    output: &mut [Complex<T>],
    shape: Shape,
    scale: f64,
) -> Result<(), Error> {
    T::transform(Kind::FromReal, Buffers::OutOfPlace(input, cast_slice_mut(output)), shape, scale)
}

/// The inverse of [`real_to_complex`], times `len`.
///
/// As in NumPy, the imaginary parts that a real line cannot have are ignored: that of frequency 0,
/// and for an even length that of `len / 2`.
pub fn complex_to_real<T: Real>(
    input: &[Complex<T>],
    output: &mut [T],
    shape: Shape,
    scale: f64,
) -> Result<(), Error> {
    T::transform(Kind::ToReal, Buffers::OutOfPlace(cast_slice(input), output), shape, scale)
}

mod sealed {
    use super::{Buffers, Error, Kind, Shape};

    /// The transforms of one precision, compiled in this crate rather than in each caller.
    pub trait Compiled: Sized {
        fn transform(_: Kind, _: Buffers<'_, Self>, _: Shape, scale: f64) -> Result<(), Error>;
    }
}

macro_rules! reals {
    ($($real:ty),+) => {$(
        impl Real for $real {}

        impl sealed::Compiled for $real {
            #[inline(never)]
            fn transform(
                kind: Kind,
                buffers: Buffers<'_, Self>,
                shape: Shape,
                scale: f64,
            ) -> Result<(), Error> {
                batch::transform(kind, buffers, shape, scale as Self)
            }
        }
    )+};
}

reals!(f32, f64);
