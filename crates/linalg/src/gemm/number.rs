//! What the kernels need of an element type.

use num_complex::{Complex32, Complex64};
use polyad_simd::Lane;

/// A lane type with a zero and a one.
pub trait Number: Lane + PartialEq {
    /// The additive identity.
    const ZERO: Self;
    /// The multiplicative identity.
    const ONE: Self;
}

macro_rules! numbers {
    ($($T:ty),+: $zero:expr, $one:expr) => {$(
        impl Number for $T {
            const ZERO: Self = $zero;
            const ONE: Self = $one;
        }
    )+};
}

numbers!(f32, f64: 0.0, 1.0);
numbers!(Complex32, Complex64: Self::ZERO, Self::ONE);
numbers!(u8, u16, u32, u64: 0, 1);
