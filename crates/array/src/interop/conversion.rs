//! `From`, `TryFrom` and `Default`. A conversion to an array panics only if there is no memory for
//! it.

use polyad_core::{Element, Error, Result};

use crate::Array;
use crate::array::or_panic;

impl Default for Array {
    /// An `F64` vector with no elements.
    fn default() -> Self {
        Vec::<f64>::new().into()
    }
}

impl<T: Element> From<Vec<T>> for Array {
    /// A 1-d array that takes over the values.
    fn from(values: Vec<T>) -> Array {
        let len = values.len();
        or_panic(Array::from_vec(values, &[len]))
    }
}

impl<T: Element> From<&[T]> for Array {
    /// A 1-d array with a copy of the values.
    fn from(values: &[T]) -> Array {
        or_panic(Array::from_slice(values, &[values.len()]))
    }
}

impl<T: Element> FromIterator<T> for Array {
    /// A 1-d array of the values.
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Array {
        Vec::from_iter(values).into()
    }
}

impl<T: Element> TryFrom<&Array> for Vec<T> {
    type Error = Error;

    /// As [`Array::to_vec`].
    fn try_from(array: &Array) -> Result<Self> {
        array.to_vec()
    }
}

macro_rules! elements {
    ($($T:ty),*) => {$(
        impl From<$T> for Array {
            /// As [`Array::scalar`].
            fn from(value: $T) -> Array {
                Array::scalar(value)
            }
        }

        impl TryFrom<&Array> for $T {
            type Error = Error;

            /// As [`Array::item`].
            fn try_from(array: &Array) -> Result<Self> {
                array.item()
            }
        }
    )*};
}

elements!(bool, i32, i64, u8, u32, u64, f32, f64);
#[cfg(feature = "short-integers")]
elements!(i8, i16, u16);
#[cfg(feature = "half")]
elements!(polyad_core::f16, polyad_core::bf16);
#[cfg(feature = "complex")]
elements!(polyad_core::Complex<f32>, polyad_core::Complex<f64>);
