//! To and from the `ndarray` crate's views, without a copy.

use std::ptr::NonNull;

use ndarray::{
    ArrayBase, ArrayView, ArrayViewMut, Axis, Data, DataMut, Dimension, IxDyn, RawData,
    ShapeBuilder, StrideShape,
};
use polyad_core::{Element, Error, Result};

use super::elements::{Elements, from_zero};
use super::{View, ViewMut};
use crate::interop::ndarray::{NAME, misfit};

/// The elements of a view of ndarray's, whose own invariants give E1.
fn ours<T: Element>(first: *mut T, shape: &[usize], strides: &[isize]) -> Result<Elements<T>> {
    let layout = from_zero(T::DTYPE, shape, strides).map_err(|error| error.during(NAME))?;
    let data = NonNull::new(first.wrapping_sub(layout.offset())).expect("it is in an allocation");
    Ok(Elements::new(data, layout))
}

/// ndarray's view of the `elements`. `build` makes one from forward strides and the lowest address.
fn theirs<S: RawData, D: Dimension>(
    elements: &Elements<S::Elem>,
    build: impl FnOnce(StrideShape<IxDyn>, *mut S::Elem) -> ArrayBase<S, IxDyn>,
) -> Result<ArrayBase<S, D>> {
    let layout = elements.layout();
    let (shape, lowest) =
        (IxDyn(layout.shape()), elements.data().wrapping_add(layout.span().start));
    let view = if layout.size() == 0 {
        // ndarray may step along the axes of an empty view, so it gets its own strides of zero.
        build(shape.into(), lowest)
    } else {
        let axes = || layout.shape().iter().zip(layout.strides());
        let forwards = axes().map(|(&len, stride)| if len > 1 { stride.unsigned_abs() } else { 0 });
        let mut view = build(shape.strides(IxDyn(&Vec::from_iter(forwards))), lowest);
        for (axis, _) in axes().enumerate().filter(|(_, (_, stride))| **stride < 0) {
            view.invert_axis(Axis(axis));
        }
        view
    };
    view.into_dimensionality().map_err(|why| misfit::<D>(layout.shape(), why))
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayView<'a, T, D>> for View<'a, T> {
    type Error = Error;

    /// The same memory.
    fn try_from(view: ArrayView<'a, T, D>) -> Result<Self> {
        let elements = ours(view.as_ptr().cast_mut(), view.shape(), view.strides())?;
        // SAFETY: ndarray's view has borrowed them for `'a`.
        Ok(unsafe { Self::new(elements) })
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    type Error = Error;

    /// The same memory.
    fn try_from(mut view: ArrayViewMut<'a, T, D>) -> Result<Self> {
        let elements = ours(view.as_mut_ptr(), view.shape(), view.strides())?;
        // SAFETY: ndarray's view has borrowed them for `'a`, and is consumed.
        unsafe { Self::checked(NAME, elements) }
    }
}

impl<'a, S: Data<Elem: Element>, D: Dimension> TryFrom<&'a ArrayBase<S, D>> for View<'a, S::Elem> {
    type Error = Error;

    /// The same memory.
    fn try_from(array: &'a ArrayBase<S, D>) -> Result<Self> {
        array.view().try_into()
    }
}

impl<'a, S, D> TryFrom<&'a mut ArrayBase<S, D>> for ViewMut<'a, S::Elem>
where
    S: DataMut<Elem: Element>,
    D: Dimension,
{
    type Error = Error;

    /// The same memory.
    fn try_from(array: &'a mut ArrayBase<S, D>) -> Result<Self> {
        array.view_mut().try_into()
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<View<'a, T>> for ArrayView<'a, T, D> {
    type Error = Error;

    /// The same memory, if `D` allows the rank.
    fn try_from(view: View<'a, T>) -> Result<Self> {
        // SAFETY: E1 and V1.
        theirs(&view.elements, |shape, lowest| unsafe { ArrayView::from_shape_ptr(shape, lowest) })
    }
}

impl<'a, T: Element, D: Dimension> TryFrom<ViewMut<'a, T>> for ArrayViewMut<'a, T, D> {
    type Error = Error;

    /// The same memory, if `D` allows the rank.
    fn try_from(view: ViewMut<'a, T>) -> Result<Self> {
        // SAFETY: E1 and V2, of a view that is consumed.
        theirs(&view.elements, |shape, lowest| unsafe {
            ArrayViewMut::from_shape_ptr(shape, lowest)
        })
    }
}
