//! Views of a known element type, for loops written in Rust.

use std::ops;

use polyad_core::layout::{LoopPlan, broadcast_shapes};
use polyad_core::{Element, Integer, Iter, IterMut, Layout, Order, Result, StridedSlice, error};

use crate::convert::check_element;
use crate::device::check_in_main_memory;
use crate::{Array, ArrayMut};

/// A borrowed array whose elements are `T`: index it, iterate over it, `map` and `zip` it.
///
/// ```
/// # use polyad::prelude::*;
/// let a = array![[1.0_f32, -2.0], [3.0, 4.0]];
/// let view = a.view::<f32>()?;
/// assert_eq!(view[[0, 1]], -2.0);
/// assert_eq!(view.iter().filter(|&&x| x > 0.0).count(), 3);
/// assert_eq!(view.map(|x| x as i8 * 2)?, array![[2, -4], [6, 8]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct View<'a, T>(StridedSlice<&'a [T]>);

/// A mutably borrowed array whose elements are `T`.
///
/// ```
/// # use polyad::prelude::*;
/// let mut a = array![[1, 2], [3, 4]];
/// let mut view = a.view_mut::<i32>()?;
/// view[[1, 0]] = 0;
/// view.iter_mut().for_each(|x| *x *= 10);
/// assert_eq!(a, array![[10, 20], [0, 40]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Debug)]
pub struct ViewMut<'a, T>(StridedSlice<&'a mut [T]>);

/// The bytes that `layout` spans, and the layout within just those.
fn trimmed<T>(layout: &Layout) -> Result<(ops::Range<usize>, Layout)> {
    let span = layout.span();
    let offset = if span.is_empty() { 0 } else { layout.offset() - span.start };
    Ok((
        span.start * size_of::<T>()..span.end * size_of::<T>(),
        Layout::new(layout.shape(), layout.strides(), offset)?,
    ))
}

fn invalid_bools(_: bytemuck::checked::CheckedCastError) -> polyad_core::Error {
    error!(Value, "view", "the array holds bytes other than 0 and 1 as bool"; "view `not_equal(false)` of it")
}

impl Array {
    /// The elements as `T`. For `bool` this reads them all once, to be sure that each is 0 or 1.
    ///
    /// # Errors
    /// If `T` is not the array's dtype.
    pub fn view<T: Element>(&self) -> Result<View<'_, T>> {
        self.check_element::<T>("view")?;
        let (span, layout) = trimmed::<T>(self.layout())?;
        let dense = self.memory("view")?;
        check_in_main_memory("view", dense.device())?;
        let data = bytemuck::checked::try_cast_slice(&dense.bytes()[span]);
        Ok(View(StridedSlice::new(data.map_err(invalid_bools)?, layout)))
    }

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
        let target = self.into_target("view_mut")?;
        check_in_main_memory("view_mut", target.operand().device())?;
        let (bytes, layout) = target.into_bytes();
        let (span, layout) = trimmed::<T>(&layout)?;
        let data = bytemuck::checked::try_cast_slice_mut(&mut bytes[span]);
        Ok(ViewMut(StridedSlice::new_mut(data.map_err(invalid_bools)?, layout)))
    }
}

impl<'a, T: Element> View<'a, T> {
    /// The memory from the view's element with the lowest address to that with the highest.
    #[cfg(feature = "ndarray")]
    pub(crate) fn memory(&self) -> &'a [T] {
        self.0.data()
    }

    /// Where each element lies.
    #[inline]
    pub fn layout(&self) -> &Layout {
        self.0.layout()
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// The element at `index`; `None` unless there is an in-range entry for each axis.
    #[inline]
    pub fn get(&self, index: &[usize]) -> Option<&'a T> {
        self.0.data().get(self.layout().offset_of(index)?)
    }

    /// The elements as a slice, if they are contiguous in C order.
    #[inline]
    pub fn as_slice(&self) -> Option<&'a [T]> {
        self.0.packed()
    }

    /// The elements in C order, as fast as a slice's if they are contiguous.
    ///
    /// To pair two views use [`zip`](Self::zip): `Iterator::zip` vectorises only for std's own types.
    #[inline]
    pub fn iter(&self) -> Iter<'a, T> {
        self.0.iter()
    }

    /// The vectors that run along `axis`, one for each index of the other axes.
    pub fn lanes<I: Integer>(
        &self,
        axis: I,
    ) -> Result<impl ExactSizeIterator<Item = View<'a, T>> + use<'a, T, I>> {
        let data = self.0.data();
        Ok(self.layout().lanes(axis)?.map(move |layout| View(StridedSlice::new(data, layout))))
    }

    /// A new array of `f` of each element. The elements are visited in the order of memory.
    #[inline]
    pub fn map<U: Element>(&self, mut f: impl FnMut(T) -> U) -> Result<Array> {
        self.zip(self, |x, _| f(x)).map_err(|error| error.during("map"))
    }

    /// A new array of `f` of each pair of elements, broadcasting the two views.
    #[inline]
    pub fn zip<S: Element, U: Element>(
        &self,
        other: &View<'_, S>,
        mut f: impl FnMut(T, S) -> U,
    ) -> Result<Array> {
        if let (Some(a), Some(b)) = (self.as_slice(), other.as_slice())
            && self.shape().iter().eq(other.shape())
        {
            let layout = Layout::contiguous(self.shape(), Order::C)?;
            return Array::with_bytes("zip", U::DTYPE, layout, |bytes| {
                zip_run(bytemuck::cast_slice_mut(bytes), a, b, &mut f);
                Ok(())
            });
        }
        let shape = broadcast_shapes("zip", [self.shape(), other.shape()].into_iter())?;
        let layout = Layout::contiguous_like(&shape, &[self.layout(), other.layout()])?;
        let mut plan = LoopPlan::in_memory_order([&layout, self.layout(), other.layout()])?;
        let (len, [_, a_step, b_step]) = plan.pop_innermost();
        let (a, b) = (self.0.data(), other.0.data());
        Array::with_bytes("zip", U::DTYPE, layout, |bytes| {
            let runs =
                bytemuck::cast_slice_mut::<u8, U::Stored>(bytes).chunks_exact_mut(len.max(1));
            for (run, [_, a_start, b_start]) in runs.zip(plan.offsets()) {
                if (a_step, b_step) == (1, 1) {
                    zip_run(run, &a[a_start..][..len], &b[b_start..][..len], &mut f);
                } else {
                    for (i, out) in run.iter_mut().enumerate() {
                        let value = f(a[step(a_start, a_step, i)], b[step(b_start, b_step, i)]);
                        *out = bytemuck::cast(value);
                    }
                }
            }
            Ok(())
        })
    }
}

#[inline]
fn zip_run<T: Copy, S: Copy, U: Element>(
    run: &mut [U::Stored],
    a: &[T],
    b: &[S],
    f: &mut impl FnMut(T, S) -> U,
) {
    for (out, (&a, &b)) in run.iter_mut().zip(a.iter().zip(b)) {
        *out = bytemuck::cast(f(a, b));
    }
}

#[inline]
fn step(start: usize, stride: isize, steps: usize) -> usize {
    start.wrapping_add_signed(stride * steps as isize)
}

impl<T: Element> ViewMut<'_, T> {
    /// The same elements, read-only.
    #[inline]
    pub fn view(&self) -> View<'_, T> {
        View(self.0.shared())
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.0.layout().shape()
    }

    /// The element at `index`; `None` unless there is an in-range entry for each axis.
    #[inline]
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T> {
        let (data, layout) = self.0.parts_mut();
        data.get_mut(layout.offset_of(index)?)
    }

    /// The elements as a slice, if they are contiguous in C order.
    #[inline]
    pub fn as_slice_mut(&mut self) -> Option<&mut [T]> {
        let (data, layout) = self.0.parts_mut();
        layout.is_contiguous(Order::C).then(|| &mut data[layout.span()])
    }

    /// The elements in C order.
    #[inline]
    pub fn iter_mut(&mut self) -> IterMut<'_, T> {
        self.0.iter_mut()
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
        let ((data, layout), other_data) = (self.0.parts_mut(), other.0.data());
        let mut plan = LoopPlan::in_memory_order([layout, other.layout()])
            .map_err(|error| error.during("zip_in_place"))?;
        let (len, [own_step, other_step]) = plan.pop_innermost();
        for [own, theirs] in plan.offsets().take_while(|_| len > 0) {
            if (own_step, other_step) == (1, 1) {
                let pairs = data[own..][..len].iter_mut().zip(&other_data[theirs..][..len]);
                pairs.for_each(|(x, &y)| *x = f(*x, y));
            } else {
                for i in 0..len {
                    let x = &mut data[step(own, own_step, i)];
                    *x = f(*x, other_data[step(theirs, other_step, i)]);
                }
            }
        }
        Ok(())
    }
}

macro_rules! index {
    ($($View:ident),*) => {$(
        impl<T, const N: usize> ops::Index<[usize; N]> for $View<'_, T> {
            type Output = T;

            #[inline]
            #[track_caller]
            fn index(&self, index: [usize; N]) -> &T {
                self.0.at(index)
            }
        }
    )*};
}
index!(View, ViewMut);

impl<T, const N: usize> ops::IndexMut<[usize; N]> for ViewMut<'_, T> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        self.0.at_mut(index)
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

impl<'a, T: Element> IntoIterator for &'a mut ViewMut<'_, T> {
    type Item = &'a mut T;
    type IntoIter = IterMut<'a, T>;

    #[inline]
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}
