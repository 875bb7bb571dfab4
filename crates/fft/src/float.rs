//! The two precisions, and the vectors that transforms use for them.

use num_traits::NumAssign;
use polyad_simd::{RealLane, Simd, Vector};
use rustfft::FftNum;

pub(crate) trait Float: FftNum + NumAssign + RealLane {
    #[inline(always)]
    fn rounded(value: f64) -> Self {
        Self::from_f64(value).expect("a float can hold any float, rounded")
    }
}

impl Float for f32 {}
impl Float for f64 {}

/// [`polyad_simd::dispatch!`], with vectors of 16 bytes at the scalar level.
macro_rules! dispatch {
    (|$simd:ident| $body:expr) => {
        polyad_simd::dispatch!(|$simd| $body, scalar: polyad_simd::Portable::<_, 16>(polyad_simd::Scalar))
    };
}
pub(crate) use dispatch;

/// The lanes in a vector of the level in use.
pub(crate) fn width<T: Float>() -> usize {
    fn lanes<S: Simd, T: Float>(_: S) -> usize {
        Vector::<S, T>::LANES
    }
    dispatch!(|simd| lanes::<_, T>(simd))
}
