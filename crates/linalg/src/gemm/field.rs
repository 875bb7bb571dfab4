//! The element types, each with its entry point to the compiled product.

use polyad_runtime::Result;

use super::batch::Batch;
use super::kernel::HasKernels;
use super::number::Number;
use super::schedule;
use crate::matrix::RawMat;

/// An element type that [`gemm`](super::gemm) multiplies. The trait is sealed.
///
/// Integers wrap, so signed ones give the right bits when they are passed as unsigned.
pub trait Field: Number + Sealed {}

/// The part of [`Field`] that other crates cannot name.
pub trait Sealed: Sized {
    /// Not generic, so that all the code behind it is compiled once, in this crate.
    ///
    /// # Safety
    /// As for [`schedule::run`].
    unsafe fn multiply(batch: &Batch<Self>) -> Result;

    /// # Safety
    /// The shapes must be equal, `from` must keep V1 and `to` must keep V2.
    unsafe fn copy(to: &RawMat<Self>, from: &RawMat<Self>);
}

macro_rules! fields {
    ($($T:ty),+) => {$(
        impl Field for $T {}

        impl Sealed for $T {
            #[inline(never)]
            unsafe fn multiply(batch: &Batch<Self>) -> Result {
                // SAFETY: the caller upholds P2.
                unsafe { schedule::run(Self::kernels(), batch) }
            }

            #[inline(never)]
            unsafe fn copy(to: &RawMat<Self>, from: &RawMat<Self>) {
                // SAFETY: the table keeps K1, and the caller promises the rest.
                unsafe { (Self::kernels().copy)(to, from) }
            }
        }
    )+};
}

fields!(f32, f64, u8, u32, u64);
#[cfg(feature = "short-integers")]
fields!(u16);
#[cfg(feature = "complex")]
fields!(num_complex::Complex32, num_complex::Complex64);
