//! The view that writes.

use std::marker::PhantomData;
use std::{fmt, ops};

use polyad_core::{Element, Integer, Layout, Result, Target, Tuple, bail};

use super::elements::Elements;
use super::{IterMut, View, Zip};
use crate::array_mut::Destination;
use crate::convert::check_element;
use crate::{Array, ArrayMut, Index, Operand};

/// Mutably borrowed elements of type `T`: those of a slice, or of an [`Array`].
///
/// Index it, iterate over it or [`Zip`] it. It is the destination of [`assign`](Self::assign) and of
/// `+=` and its like, and through [`as_mut`](Self::as_mut) of whatever writes to an [`ArrayMut`].
///
/// ```
/// # use polyad::{ViewMut, prelude::*};
/// let mut cells = [1, 2, 3, 4];
/// let mut view = ViewMut::from_slice(&mut cells, &[2, 2])?;
/// view[[1, 0]] = 0;
/// view *= array![10, 100];
/// view.slice_mut(s![0])?.iter_mut().for_each(|x| *x += 1);
/// assert_eq!(cells, [11, 201, 0, 400]);
/// # Ok::<(), polyad::Error>(())
/// ```
///
/// The compiler refuses a destination that is also an operand:
///
/// ```compile_fail,E0502
/// # use polyad::{View, ViewMut};
/// let mut cells = [1, 2];
/// let operand = View::from_slice(&cells, &[2]).unwrap();
/// ViewMut::from_slice(&mut cells, &[2]).unwrap().assign(&operand).unwrap();
/// ```
//
// Invariant V2: nothing else uses the elements during `'a`, and no two indices share one.
pub struct ViewMut<'a, T> {
    pub(super) elements: Elements<T>,
    _borrow: PhantomData<&'a mut [T]>,
}

impl Array {
    /// The elements as mutable `T`. If the memory is shared, the array first becomes a copy.
    pub fn view_mut<T: Element>(&mut self) -> Result<ViewMut<'_, T>> {
        self.check_element::<T>("view_mut")?;
        self.memory_mut("view_mut")?.view_mut()
    }
}

impl<'a> ArrayMut<'a> {
    /// The elements as mutable `T`.
    pub fn view_mut<T: Element>(self) -> Result<ViewMut<'a, T>> {
        check_element("view_mut", self.dtype(), T::DTYPE)?;
        let elements = Elements::of("view_mut", self.into_target("view_mut")?.operand())?;
        // SAFETY: T1, of a target that is consumed.
        Ok(unsafe { ViewMut::new(elements) })
    }
}

impl<'a, T: Element> From<ViewMut<'a, T>> for ArrayMut<'a> {
    #[inline]
    fn from(view: ViewMut<'a, T>) -> Self {
        let (data, layout) = (view.elements.data().cast(), view.elements.into_layout());
        // SAFETY: E1 and V2 amount to T1, and `apply_into` restores booleans.
        Self(Destination::Memory(unsafe { Target::borrowed(data, T::DTYPE, layout) }))
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// # Safety
    /// V2.
    #[inline]
    unsafe fn new(elements: Elements<T>) -> Self {
        Self { elements, _borrow: PhantomData }
    }

    /// Fails if two indices may share an element.
    ///
    /// # Safety
    /// Nothing else uses the elements during `'a`.
    pub(super) unsafe fn checked(operation: &'static str, elements: Elements<T>) -> Result<Self> {
        let layout = elements.layout();
        if layout.may_overlap_itself() {
            bail!(
                Shape, operation, "shape {} with strides {} may reach an element twice",
                Tuple(layout.shape()), Tuple(layout.strides());
                "make each stride longer than the axes with shorter ones reach, or use a `View`"
            );
        }
        // SAFETY: the caller's promise, and the check.
        Ok(unsafe { Self::new(elements) })
    }

    /// Borrows `values` as an array of `shape`, in C order.
    ///
    /// # Errors
    /// If the shape does not have as many elements as there are values.
    pub fn from_slice(values: &'a mut [T], shape: &[usize]) -> Result<Self> {
        // SAFETY: the slice is borrowed for `'a`, and the layout is packed.
        Elements::packed(values.into(), shape).map(|elements| unsafe { Self::new(elements) })
    }

    /// As [`View::from_strided_slice`].
    ///
    /// # Errors
    /// Also if two indices may share an element.
    pub fn from_strided_slice(
        values: &'a mut [T],
        shape: &[usize],
        strides: &[isize],
    ) -> Result<Self> {
        let elements = Elements::strided(values.into(), shape, strides)?;
        // SAFETY: the slice is borrowed for `'a`.
        unsafe { Self::checked("from_strided_slice", elements) }
    }

    /// The same elements, read-only.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        // SAFETY: V2, and this view is borrowed meanwhile.
        unsafe { View::new(self.elements.clone()) }
    }

    /// The same view for a shorter time, to pass to a function that consumes it.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T> {
        // SAFETY: V2, and this view is borrowed meanwhile.
        unsafe { ViewMut::new(self.elements.clone()) }
    }

    /// The elements as the destination of an operation.
    ///
    /// ```
    /// # use polyad::{View, ViewMut, linalg};
    /// fn multiply(a: &[f64], b: &[f64], c: &mut [f64], n: usize) -> polyad::Result<()> {
    ///     let (a, b) = (View::from_slice(a, &[n, n])?, View::from_slice(b, &[n, n])?);
    ///     linalg::gemm(1, &a, &b, 0, ViewMut::from_slice(c, &[n, n])?.as_mut())
    /// }
    /// let mut square = [0.0; 4];
    /// multiply(&[1.0, 2.0, 3.0, 4.0], &[1.0, 2.0, 3.0, 4.0], &mut square, 2)?;
    /// assert_eq!(square, [7.0, 10.0, 15.0, 22.0]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[inline]
    #[allow(clippy::should_implement_trait, reason = "it is `Array::as_mut` for a view")]
    pub fn as_mut(&mut self) -> ArrayMut<'_> {
        self.reborrow().into()
    }

    /// Sets every element from `value`. See [`ArrayMut::assign`].
    pub fn assign<'v>(&mut self, value: impl Into<Operand<'v>>) -> Result<()> {
        self.as_mut().assign(value)
    }

    /// The elements that `key` picks, as for [`Array::slice`].
    pub fn slice_mut(&mut self, key: &[Index]) -> Result<ViewMut<'_, T>> {
        let elements = self.elements.derived(|layout| layout.slice(key))?;
        // SAFETY: V2, a slice repeats no element, and this view is borrowed meanwhile.
        Ok(unsafe { ViewMut::new(elements) })
    }

    /// The same elements, with axis `i` of the result being axis `axes[i]` of this view.
    pub fn permute_dims(self, axes: &[impl Integer]) -> Result<Self> {
        let elements = self.elements.derived(|layout| layout.permute_dims(axes))?;
        // SAFETY: V2, of a view that is consumed.
        Ok(unsafe { Self::new(elements) })
    }

    /// As [`View::reshape`].
    pub fn reshape(self, shape: &[impl Integer]) -> Result<Self> {
        // SAFETY: V2, of a view that is consumed.
        self.elements.reshaped(shape).map(|elements| unsafe { Self::new(elements) })
    }

    /// The vectors that run along `axis`, one for each index of the other axes. They share no element,
    /// so each may go to another thread.
    pub fn lanes_mut<'b, I: Integer>(
        &'b mut self,
        axis: I,
    ) -> Result<impl ExactSizeIterator<Item = ViewMut<'b, T>> + use<'b, T, I>> {
        // SAFETY: V2, each index is in one lane, and this view is borrowed meanwhile.
        Ok(self.elements.lanes(axis)?.map(|elements| unsafe { ViewMut::new(elements) }))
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
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T> {
        // SAFETY: E1 and V2.
        self.elements.get(index).map(|mut element| unsafe { element.as_mut() })
    }

    /// The elements as a slice, if they are contiguous in C order.
    #[inline]
    pub fn as_slice_mut(&mut self) -> Option<&mut [T]> {
        // SAFETY: E1 and V2.
        self.elements.as_slice().map(|mut slice| unsafe { slice.as_mut() })
    }

    /// The elements in C order.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        // SAFETY: V2.
        unsafe { IterMut::new(&self.elements) }
    }

    /// Replaces each element with `f` of it.
    #[inline]
    pub fn map_in_place(&mut self, mut f: impl FnMut(T) -> T) {
        self.iter_mut().for_each(|x| *x = f(*x));
    }

    /// Replaces each element with `f` of it and the element of `other` at the same index.
    ///
    /// # Errors
    /// If `other` does not broadcast to this shape.
    #[inline]
    pub fn zip_in_place<S: Element>(
        &mut self,
        other: &View<'_, S>,
        mut f: impl FnMut(T, S) -> T,
    ) -> Result<()> {
        let done = Zip::from(self).and(other).for_each(|x, &y| *x = f(*x, y));
        done.map_err(|error| error.during("zip_in_place"))
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ViewMut<'a, T> {
    /// The values as a vector.
    fn from(values: &'a mut [T]) -> Self {
        let len = values.len();
        Self::from_slice(values, &[len]).expect("a slice has a length that fits")
    }
}

impl<T> fmt::Debug for ViewMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: V2, and this view is borrowed meanwhile.
        fmt::Debug::fmt(&unsafe { self.elements.as_array() }, f)
    }
}

impl<T, const N: usize> ops::Index<[usize; N]> for ViewMut<'_, T> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        // SAFETY: E1 and V2.
        unsafe { self.elements.at(index).as_ref() }
    }
}

impl<T, const N: usize> ops::IndexMut<[usize; N]> for ViewMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        // SAFETY: E1 and V2.
        unsafe { self.elements.at(index).as_mut() }
    }
}

impl<'a, T: Element> IntoIterator for &'a mut ViewMut<'_, T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}
