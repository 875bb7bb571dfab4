//! Running along an array's first axis, and adding or multiplying the arrays of an iterator.

use std::borrow::Borrow;
use std::iter::{FusedIterator, Product, Sum};
use std::ops::Range;

use polyad_core::{Integer, Result};

use crate::Array;
use crate::array::or_panic;

/// The views at each position along an axis. See [`Array::sub_arrays`].
#[derive(Clone, Debug)]
pub struct SubArrays {
    whole: Array,
    axis: usize,
    positions: Range<usize>,
}

impl Array {
    /// The views at each position along `axis`, without that axis. A `for` loop over an array runs
    /// along its first; for the elements themselves, iterate over a typed [`view`](Self::view).
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let table = array![[1, 2], [3, 4]];
    /// assert_eq!(table.sub_arrays(1)?.next_back(), Some(array![2, 4]));
    /// assert_eq!(table.into_iter().sum::<Array>(), array![4, 6]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "axis_iter", alias = "outer_iter", alias = "rows")]
    pub fn sub_arrays(&self, axis: impl Integer) -> Result<SubArrays> {
        let axis = self.resolve_axis("sub_arrays", axis.to_isize())?;
        Ok(SubArrays { whole: self.clone(), axis, positions: 0..self.shape()[axis] })
    }
}

impl SubArrays {
    fn at(&self, position: Option<usize>) -> Option<Array> {
        Some(or_panic(self.whole.slice_axis(self.axis, position?)))
    }
}

impl Iterator for SubArrays {
    type Item = Array;

    fn next(&mut self) -> Option<Array> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Array> {
        let position = self.positions.nth(skipped);
        self.at(position)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.positions.size_hint()
    }
}

impl DoubleEndedIterator for SubArrays {
    fn next_back(&mut self) -> Option<Array> {
        let position = self.positions.next_back();
        self.at(position)
    }
}

impl ExactSizeIterator for SubArrays {}

impl FusedIterator for SubArrays {}

macro_rules! along_first_axis {
    ($($Whole:ty),*) => {$(
        impl IntoIterator for $Whole {
            type Item = Array;
            type IntoIter = SubArrays;

            /// # Panics
            /// If the array is 0-d.
            #[track_caller]
            fn into_iter(self) -> SubArrays {
                or_panic(self.sub_arrays(0))
            }
        }
    )*};
}

along_first_axis!(Array, &Array);

macro_rules! totals {
    ($($Trait:ident $method:ident: $operator:tt from $neutral:literal;)*) => {$(
        impl<A: Borrow<Array>> $Trait<A> for Array {
            #[doc = concat!("As `", stringify!($operator), "` between them; of none, a 0-d ", $neutral, ".")]
            fn $method<I: Iterator<Item = A>>(mut arrays: I) -> Array {
                let Some(first) = arrays.next() else { return Array::scalar($neutral) };
                arrays.fold(first.borrow().clone(), |total, array| total $operator array.borrow())
            }
        }
    )*};
}

totals! {
    Sum sum: + from 0.0;
    Product product: * from 1.0;
}
