//! Literals for arrays and for index keys.

use crate::Array;
use crate::array::or_panic;

/// An element, or Rust arrays of them nested to any depth.
pub trait Nested: sealed::Nested {}

impl<T: sealed::Nested> Nested for T {}

mod sealed {
    pub trait Nested {
        /// The innermost type.
        type Element: polyad_core::Element;

        fn push_shape(shape: &mut Vec<usize>);
        fn push_values(self, values: &mut Vec<Self::Element>);
    }
}

macro_rules! innermost {
    ($($t:ty),*) => {$(
        impl sealed::Nested for $t {
            type Element = Self;

            fn push_shape(_: &mut Vec<usize>) {}

            fn push_values(self, values: &mut Vec<Self>) {
                values.push(self);
            }
        }
    )*};
}
innermost!(bool, i32, i64, u8, u32, u64, f32, f64);
#[cfg(feature = "short-integers")]
innermost!(i8, i16, u16);
#[cfg(feature = "half")]
innermost!(polyad_core::f16, polyad_core::bf16);
#[cfg(feature = "complex")]
innermost!(polyad_core::Complex<f32>, polyad_core::Complex<f64>);

impl<T: Nested, const N: usize> sealed::Nested for [T; N] {
    type Element = T::Element;

    fn push_shape(shape: &mut Vec<usize>) {
        shape.push(N);
        T::push_shape(shape);
    }

    fn push_values(self, values: &mut Vec<T::Element>) {
        self.into_iter().for_each(|inner| inner.push_values(values));
    }
}

impl<T: Nested, const N: usize> From<[T; N]> for Array {
    /// An array with an axis for each level of nesting.
    fn from(nested: [T; N]) -> Array {
        let (mut shape, mut values) = (Vec::new(), Vec::new());
        <[T; N] as sealed::Nested>::push_shape(&mut shape);
        sealed::Nested::push_values(nested, &mut values);
        or_panic(Array::from_vec(values, &shape))
    }
}

/// An [`Array`] from its values, nested for more axes. Rows of unequal length do not compile.
///
/// The dtype is that of the values: `I32` and `F64` for bare literals, as always in Rust.
///
/// ```
/// # use polyad::prelude::*;
/// let a = array![[1_u8, 2, 3], [4, 5, 6]];
/// assert_eq!((a.dtype(), a.shape()), (DType::U8, &[2, 3][..]));
/// ```
#[macro_export]
macro_rules! array {
    ($($values:tt)*) => {
        $crate::Array::from([$($values)*])
    };
}

/// An index key, with an entry for each axis as between Python's square brackets.
///
/// | Python | `s!` |
/// |---|---|
/// | `2`, `-1` | `2`, `-1` |
/// | `:`, `1:-1`, `:3` | `..`, `1..-1` or `1..=-2`, `..3` |
/// | `::2`, `5:1:-2` | `..;2`, `5..1;-2` |
/// | `None`, `...` | `NewAxis`, `...` |
/// | an index array or a mask | `&array`, for [`Array::index`] and [`Array::assign_at`] |
///
/// ```
/// # use polyad::prelude::*;
/// let a = array![[1, 2, 3], [4, 5, 6]];
/// assert_eq!(a.slice(s![-1, ..;-2])?, array![6, 4]);
/// assert_eq!(a.slice(s![..., NewAxis, 0])?, array![[1], [4]]);
/// assert_eq!(a.index(s![&a.greater(4)?])?, a.slice(s![1, 1..=-1])?);
/// # Ok::<(), polyad::Error>(())
/// ```
#[macro_export]
macro_rules! s {
    (@[$($done:expr,)*]) => {
        &[$($done),*]
    };
    (@[$($done:expr,)*] ... $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* $crate::Index::Ellipsis.into(),] $($($rest)*)?)
    };
    (@[$($done:expr,)*] $range:expr; $step:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)*] $crate::Slice::from($range).step_by($step) $(, $($rest)*)?)
    };
    (@[$($done:expr,)*] $entry:expr $(, $($rest:tt)*)?) => {
        $crate::s!(@[$($done,)* ::core::convert::Into::into(
            // `1..-1` is not an empty range here.
            #[allow(clippy::reversed_empty_ranges)]
            $entry
        ),] $($($rest)*)?)
    };
    (@$($unknown:tt)*) => {
        compile_error!("each entry must be a position, a range, `range;step`, `NewAxis` or `...`")
    };
    ($($entries:tt)*) => {
        $crate::s!(@[] $($entries)*)
    };
}
