//! The element types, each with a table of its kernels.
//!
//! A table is a `static`, so all the code behind it is compiled once, in this crate.

use bytemuck::Pod;
use polyad_runtime::Result;

use crate::rank::SortOrder;
use crate::{argsort, search, top_k};

/// An element type that can be ordered: an integer of up to 64 bits, a float or a complex number.
pub trait Key: Pod + Send + Sync {
    #[doc(hidden)]
    fn kernels() -> &'static Kernels<Self>;
}

#[allow(clippy::type_complexity, reason = "each is the signature of the function that it names")]
pub struct Kernels<T> {
    pub(crate) sort: fn(&mut [T], usize, SortOrder) -> Result,
    pub(crate) argsort: fn(&[T], usize, bool, &mut [i64]) -> Result,
    pub(crate) partition: fn(&mut [T], usize, &[usize]) -> Result,
    pub(crate) top_k: fn(&[T], usize, usize, bool, &mut [i64]) -> Result,
    pub(crate) search: fn(&[T], &[T], bool, &mut [i64]),
}

macro_rules! keys {
    ($module:ident: $($key:ty),+) => {$(
        impl Key for $key {
            #[inline]
            fn kernels() -> &'static Kernels<Self> {
                static KERNELS: Kernels<$key> = Kernels {
                    sort: crate::$module::sort_rows,
                    argsort: argsort::argsort_rows,
                    partition: crate::$module::partition_rows,
                    top_k: top_k::top_k_rows,
                    search: search::search_sorted,
                };
                &KERNELS
            }
        }
    )+};
}

keys!(real: u8, u32, u64, i32, i64, f32, f64);
#[cfg(feature = "short-integers")]
keys!(real: i8, i16, u16);
#[cfg(feature = "half")]
keys!(real: half::f16, half::bf16);
#[cfg(feature = "complex")]
keys!(complex: num_complex::Complex32, num_complex::Complex64);
