//! The element types, each with a table of its routines.
//!
//! A table is a `static`, so all the code behind it is compiled once, in this crate.

use bytemuck::Pod;
use num_complex::{Complex32, Complex64};

use crate::base::stack::{Diagonal, Stack, Triangle, Vectors};
use crate::error::Result;
use crate::stacked;

/// `f32`, `f64`, or a complex number of either. The trait is sealed.
pub trait Element: Pod + Send + Sync {
    /// The type of its real part.
    type Real: Element;
    /// The complex type of the same precision.
    type Complex: Element;

    #[doc(hidden)]
    fn routines() -> &'static Routines<Self, Self::Real, Self::Complex>;
}

#[allow(clippy::type_complexity, reason = "each is the signature of the function that it names")]
pub struct Routines<T, R, C> {
    pub(crate) lu: fn(Stack<T>, &mut [i64], &mut [T], &mut [T]) -> Result,
    pub(crate) solve: fn(Stack<T>, Stack<T>, &mut [T]) -> Result,
    pub(crate) inv: fn(Stack<T>, &mut [T]) -> Result,
    pub(crate) solve_triangular: fn(Stack<T>, Triangle, Diagonal, Stack<T>, &mut [T]) -> Result,
    pub(crate) det: fn(Stack<T>, &mut [T], Option<&mut [R]>) -> Result,
    pub(crate) cholesky: fn(Stack<T>, Triangle, &mut [T]) -> Result,
    pub(crate) qr: fn(Stack<T>, Vectors, &mut [T], &mut [T]) -> Result,
    pub(crate) svd: fn(Stack<T>, Vectors, &mut [T], &mut [R], &mut [T]) -> Result,
    pub(crate) eigh: fn(Stack<T>, Triangle, &mut [R], Option<&mut [T]>) -> Result,
    pub(crate) eig: fn(Stack<T>, &mut [C], Option<&mut [C]>) -> Result,
}

macro_rules! element {
    ($T:ty, real: $Real:ty, complex: $Complex:ty, double: $Double:ty) => {
        impl Element for $T {
            type Real = $Real;
            type Complex = $Complex;

            #[inline]
            fn routines() -> &'static Routines<$T, $Real, $Complex> {
                static ROUTINES: Routines<$T, $Real, $Complex> = Routines {
                    lu: stacked::lu,
                    solve: stacked::solve,
                    inv: stacked::inv,
                    solve_triangular: stacked::solve_triangular,
                    det: stacked::det,
                    cholesky: stacked::cholesky,
                    qr: stacked::qr,
                    svd: stacked::svd,
                    eigh: stacked::eigh,
                    eig: stacked::eig::<$T, $Double, $Complex>,
                };
                &ROUTINES
            }
        }
    };
}

element!(f32, real: f32, complex: Complex32, double: f64);
element!(f64, real: f64, complex: Complex64, double: f64);
element!(Complex32, real: f32, complex: Complex32, double: Complex64);
element!(Complex64, real: f64, complex: Complex64, double: Complex64);
