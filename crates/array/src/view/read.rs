//! The view that reads.

use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::OnceLock;
use std::{fmt, ops};

use polyad_core::memory::SmallBox;
use polyad_core::{Element, Integer, Layout, Result};

use super::elements::Elements;
use super::{Iter, Zip};
use crate::{Array, Index, Operand};

/// Borrowed elements of type `T`: those of a slice, or of an [`Array`].
///
/// Index it, iterate over it, `map` it or [`Zip`] it. It also dereferences to an `Array`, so `&view`
/// is an operand of every operation, and is read where it lies. Rust does not dereference through
/// a `?`, so there write `&*view.slice(key)?`.
///
/// An `Array` has no lifetime, so none can share borrowed memory. `slice`, `t`, `permute_dims`,
/// `reshape` and `broadcast_to` give another `View`. Whatever else keeps its operand or takes views of
/// it, as `flip`, `tile` and `jit` do, may work on a copy. That is made at most once for each view.
///
/// ```
/// # use polyad::{View, prelude::*};
/// let samples = [1.0_f32, -2.0, 3.0, 4.0];
/// let view = View::from_slice(&samples, &[2, 2])?;
/// assert_eq!(view[[0, 1]], -2.0);
/// assert_eq!(view.iter().filter(|&&x| x > 0.0).count(), 3);
/// assert_eq!(view.map(|x| x as i8 * 2)?, array![[2, -4], [6, 8]]);
/// assert_eq!(view.t().matmul(&view)?, array![[10.0, 10.0], [10.0, 20.0]]);
/// assert_eq!(&view * 2 - view.max(..)?, array![[-2.0, -8.0], [2.0, 4.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
///
/// The compiler checks the borrow:
///
/// ```compile_fail,E0505
/// let samples = vec![1, 2];
/// let view = polyad::View::from_slice(&samples, &[2]).unwrap();
/// drop(samples);
/// view.sum(..).unwrap();
/// ```
//
// Invariant V1: nothing writes to the elements during `'a`.
pub struct View<'a, T> {
    pub(super) elements: Elements<T>,
    /// Boxed, because a cell among the fields would have loops read them all again after each write.
    operand: SmallBox<OnceLock<Array>>,
    _borrow: PhantomData<&'a [T]>,
}

impl Array {
    /// The elements as `T`. For `bool` this reads them all once, to be sure that each is 0 or 1.
    ///
    /// # Errors
    /// If `T` is not the array's dtype.
    pub fn view<T: Element>(&self) -> Result<View<'_, T>> {
        self.check_element::<T>("view")?;
        let elements = Elements::of("view", self.memory("view")?.operand())?;
        // SAFETY: an array's memory is written only through a handle that nothing shares or borrows.
        Ok(unsafe { View::new(elements) })
    }
}

impl<T> View<'_, T> {
    /// # Safety
    /// V1.
    #[inline]
    pub(super) unsafe fn new(elements: Elements<T>) -> Self {
        Self { elements, operand: SmallBox::new(OnceLock::new()), _borrow: PhantomData }
    }
}

impl<'a, T: Element> View<'a, T> {
    /// Borrows `values` as an array of `shape`, in C order.
    ///
    /// # Errors
    /// If the shape does not have as many elements as there are values.
    pub fn from_slice(values: &'a [T], shape: &[usize]) -> Result<Self> {
        // SAFETY: the slice is borrowed for `'a`.
        Elements::packed(values.into(), shape).map(|elements| unsafe { Self::new(elements) })
    }

    /// Borrows some of `values`, whose neighbours along each axis lie `strides` elements apart. The
    /// element with the lowest address is `values[0]`, so an axis with a negative stride ends there.
    ///
    /// # Errors
    /// If there is not a stride for each axis, or some element lies past the slice's end.
    ///
    /// ```
    /// # use polyad::{View, prelude::*};
    /// let padded_rows = [1_u8, 2, 0, 3, 4, 0];
    /// let upside_down = View::from_strided_slice(&padded_rows, &[2, 2], &[-3, 1])?;
    /// assert_eq!(*upside_down, array![[3, 4], [1, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn from_strided_slice(values: &'a [T], shape: &[usize], strides: &[isize]) -> Result<Self> {
        let elements = Elements::strided(values.into(), shape, strides)?;
        // SAFETY: the slice is borrowed for `'a`.
        Ok(unsafe { Self::new(elements) })
    }

    /// A view of `elements`, which are some of this view's.
    #[inline]
    fn narrowed(elements: Elements<T>) -> Self {
        // SAFETY: V1 of the whole.
        unsafe { Self::new(elements) }
    }

    /// The elements that `key` picks, as for [`Array::slice`].
    pub fn slice(&self, key: &[Index]) -> Result<Self> {
        self.elements.derived(|layout| layout.slice(key)).map(Self::narrowed)
    }

    /// The same elements with the axes reversed.
    #[must_use]
    pub fn t(&self) -> Self {
        Self::narrowed(Elements::new(self.elements.base(), self.layout().t()))
    }

    /// The same elements, with axis `i` of the result being axis `axes[i]` of this view.
    pub fn permute_dims(&self, axes: &[impl Integer]) -> Result<Self> {
        self.elements.derived(|layout| layout.permute_dims(axes)).map(Self::narrowed)
    }

    /// The same elements, read in C order, in another shape; one length may be -1 for "the rest".
    ///
    /// # Errors
    /// If the shape has a different number of elements, or no strides can express it.
    pub fn reshape(&self, shape: &[impl Integer]) -> Result<Self> {
        self.elements.reshaped(shape).map(Self::narrowed)
    }

    /// The same elements, repeated to fill `shape`.
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        self.elements.derived(|layout| layout.broadcast_to(shape)).map(Self::narrowed)
    }

    /// Where each element lies.
    #[inline]
    pub fn layout(&self) -> &Layout {
        self.elements.layout()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// The element at `index`; `None` unless there is an in-range entry for each axis.
    #[inline]
    pub fn get(&self, index: &[usize]) -> Option<&'a T> {
        // SAFETY: E1 and V1.
        self.elements.get(index).map(|element| unsafe { element.as_ref() })
    }

    /// The elements as a slice, if they are contiguous in C order.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        // SAFETY: E1 and V1.
        self.elements.as_slice().map(|slice| unsafe { slice.as_ref() })
    }

    /// The elements in C order, as fast as a slice's if they are contiguous.
    ///
    /// To walk views together use [`Zip`]: `Iterator::zip` vectorises only for std's own types.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        // SAFETY: V1.
        unsafe { Iter::new(&self.elements) }
    }

    /// The vectors that run along `axis`, one for each index of the other axes.
    pub fn lanes<I: Integer>(
        &self,
        axis: I,
    ) -> Result<impl ExactSizeIterator<Item = View<'a, T>> + use<'a, T, I>> {
        Ok(self.elements.lanes(axis)?.map(Self::narrowed))
    }

    /// A new array of `f` of each element. The elements are visited in the order of memory.
    #[inline]
    pub fn map<U: Element>(&self, mut f: impl FnMut(T) -> U) -> Result<Array> {
        Zip::from(self).map_collect(|&x| f(x)).map_err(|error| error.during("map"))
    }

    /// A new array of `f` of each pair of elements, broadcasting the two views.
    #[inline]
    pub fn zip<S: Element, U: Element>(
        &self,
        other: &View<'_, S>,
        mut f: impl FnMut(T, S) -> U,
    ) -> Result<Array> {
        Zip::from(self).and(other).map_collect(|&x, &y| f(x, y))
    }
}

impl<T> ops::Deref for View<'_, T> {
    type Target = Array;

    #[inline]
    fn deref(&self) -> &Array {
        // SAFETY: V1. The array is lent only by reference, so its last use is within `'a`.
        self.operand.get_or_init(|| unsafe { self.elements.as_array() })
    }
}

impl<T> AsRef<Array> for View<'_, T> {
    #[inline]
    fn as_ref(&self) -> &Array {
        self
    }
}

impl<'a, T> From<&'a View<'_, T>> for Operand<'a> {
    #[inline]
    fn from(view: &'a View<'_, T>) -> Self {
        Self::from(&**view)
    }
}

impl<'a, T> From<View<'a, T>> for Operand<'a> {
    #[inline]
    fn from(view: View<'a, T>) -> Self {
        // SAFETY: V1. The operand lives no longer than `'a`, and lends this array only by reference.
        Self::lent(unsafe { view.elements.as_array() })
    }
}

/// As for [`Array`].
impl<T, S> PartialEq<View<'_, S>> for View<'_, T> {
    #[track_caller]
    fn eq(&self, other: &View<'_, S>) -> bool {
        **self == **other
    }
}

// A panic leaves the cell either empty or filled, and a view works with both.
impl<T: RefUnwindSafe> UnwindSafe for View<'_, T> {}
impl<T: RefUnwindSafe> RefUnwindSafe for View<'_, T> {}

impl<'a, T: Element> From<&'a [T]> for View<'a, T> {
    /// The values as a vector.
    fn from(values: &'a [T]) -> Self {
        Self::from_slice(values, &[values.len()]).expect("a slice has a length that fits")
    }
}

impl<T> Clone for View<'_, T> {
    #[inline]
    fn clone(&self) -> Self {
        // SAFETY: V1.
        unsafe { Self::new(self.elements.clone()) }
    }
}

macro_rules! formats {
    ($($Trait:ident),*) => {$(
        impl<T> fmt::$Trait for View<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::$Trait::fmt(&**self, f)
            }
        }
    )*};
}
formats!(Debug, Display, LowerExp, UpperExp);

impl<T, const N: usize> ops::Index<[usize; N]> for View<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        // SAFETY: E1 and V1.
        unsafe { self.elements.at(index).as_ref() }
    }
}

impl<'a, T: Element> IntoIterator for &View<'a, T> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}
