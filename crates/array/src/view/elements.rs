//! Where a view's elements lie. Whether they may be read or written is for the view to say.

use std::array::from_fn;
use std::ptr::NonNull;

use polyad_core::layout::infer_shape;
use polyad_core::{
    DType, Dense, Element, Integer, Layout, Operand, Order, Result, Tuple, bail, checked_nbytes,
    error, per_axis,
};

use crate::Array;
use crate::convert::layout_for;
use crate::device::check_in_main_memory;

/// Invariant E1: each in-range index maps to an aligned, valid `T`, and all lie in one allocation.
/// What lies between them may belong to someone else, so no slice is made of a layout with gaps.
///
/// An element is found with one check for each axis and none on the offset, which lets a loop over
/// indices vectorise.
pub(super) struct Elements<T> {
    data: NonNull<T>,
    dtype: DType,
    layout: Layout,
    axes: LeadingAxes,
}

/// A copy of the layout's first axes. Read through the layout's pointer, they might change with each
/// write, so the optimiser could not move the reads out of the caller's loop.
#[derive(Clone, Copy)]
struct LeadingAxes {
    rank: usize,
    offset: usize,
    shape: [usize; LEADING],
    strides: [isize; LEADING],
}

const LEADING: usize = 4;

// SAFETY: it is only an address. The views' own bounds decide who may use it.
unsafe impl<T> Send for Elements<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Elements<T> {}

impl<T> Clone for Elements<T> {
    #[inline]
    fn clone(&self) -> Self {
        Self { layout: self.layout.clone(), ..*self }
    }
}

impl<T: Element> Elements<T> {
    /// The caller answers for E1.
    #[inline]
    pub(super) fn new(data: NonNull<T>, layout: Layout) -> Self {
        let axes = LeadingAxes {
            rank: layout.ndim(),
            offset: layout.offset(),
            shape: from_fn(|axis| layout.shape().get(axis).copied().unwrap_or(0)),
            strides: from_fn(|axis| layout.strides().get(axis).copied().unwrap_or(0)),
        };
        Self { data, dtype: T::DTYPE, layout, axes }
    }

    /// All of `data`, in C order.
    pub(super) fn packed(data: NonNull<[T]>, shape: &[usize]) -> Result<Self> {
        Ok(Self::new(data.cast(), layout_for("from_slice", data.len(), shape)?))
    }

    /// Some of `data`, of which the one with the lowest address is its first.
    pub(super) fn strided(data: NonNull<[T]>, shape: &[usize], strides: &[isize]) -> Result<Self> {
        const NAME: &str = "from_strided_slice";
        let layout = from_zero(T::DTYPE, shape, strides).map_err(|error| error.during(NAME))?;
        if layout.span().end > data.len() {
            bail!(
                Shape, NAME, "shape {} with strides {} needs {} values, but there are {}",
                Tuple(shape), Tuple(strides), layout.span().end, data.len();
                "count strides in elements, not bytes"
            );
        }
        Ok(Self::new(data.cast(), layout))
    }

    /// The elements of an array, which holds `T`. Fails if some is no valid `T`.
    pub(super) fn of(operation: &'static str, x: Operand) -> Result<Self> {
        assert_eq!(x.dtype(), T::DTYPE);
        check_in_main_memory(operation, x.device())?;
        let data = x.data().cast::<T>().wrapping_add(x.layout().span().start);
        let data = NonNull::new(data.cast_mut()).expect("it is in an allocation");
        let elements = Self::new(data, x.layout().trimmed());
        if T::DTYPE == DType::Bool && !elements.are_bits() {
            bail!(
                Value, operation, "the array holds bytes other than 0 and 1 as bool";
                "view `not_equal(false)` of it"
            );
        }
        Ok(elements)
    }

    /// Whether the first byte of each element is 0 or 1.
    fn are_bits(&self) -> bool {
        let bytes = Elements::<u8>::new(self.data.cast(), self.layout.without_repeats());
        // SAFETY: the caller has the right to read them, and any byte is a `u8`.
        unsafe { super::Iter::new(&bytes) }.fold(0, |all, &byte| all | byte) <= 1
    }

    /// The same memory through the layout that `view` derives from ours, so that L3 gives E1.
    pub(super) fn derived(&self, view: impl FnOnce(&Layout) -> Result<Layout>) -> Result<Self> {
        let layout = view(&self.layout)?;
        checked_nbytes(T::DTYPE, &layout)?;
        Ok(Self::new(self.data, layout))
    }

    pub(super) fn reshaped(&self, shape: &[impl Integer]) -> Result<Self> {
        let wanted = per_axis(shape.len(), |axis| shape[axis].to_isize());
        let shape = infer_shape(self.layout.shape(), &wanted)?;
        self.derived(|layout| {
            layout.reshape(&shape, Order::C)?.ok_or_else(|| {
                error!(
                    Shape, "reshape", "a view of shape {} with strides {} cannot have shape {}",
                    Tuple(layout.shape()), Tuple(layout.strides()), Tuple(&shape);
                    "reshape a `copy` of it"
                )
            })
        })
    }

    /// The vectors that run along `axis`, one for each index of the other axes.
    pub(super) fn lanes<I: Integer>(
        &self,
        axis: I,
    ) -> Result<impl ExactSizeIterator<Item = Self> + use<T, I>> {
        // Unlike a bare pointer, this may be sent to another thread.
        let base = Self::new(self.data, Layout::scalar());
        Ok(self.layout.lanes(axis)?.map(move |layout| Self::new(base.base(), layout)))
    }
}

/// The layout whose lowest offset is zero.
pub(super) fn from_zero(dtype: DType, shape: &[usize], strides: &[isize]) -> Result<Layout> {
    let backwards = shape.iter().zip(strides).filter(|(_, stride)| **stride < 0);
    let reach =
        backwards.map(|(len, stride)| len.saturating_sub(1).saturating_mul(stride.unsigned_abs()));
    let offset = if shape.contains(&0) { 0 } else { reach.fold(0, usize::saturating_add) };
    let layout = Layout::new(shape, strides, offset)?;
    checked_nbytes(dtype, &layout)?;
    Ok(layout)
}

impl<T> Elements<T> {
    /// The elements as an array.
    ///
    /// # Safety
    /// Nothing writes to them until the array's last use.
    pub(super) unsafe fn as_array(&self) -> Array {
        // SAFETY: E1, and the caller's promise.
        Array::over(unsafe { Dense::borrowed(self.data.cast(), self.dtype, &self.layout) })
    }

    /// Where the layout counts from.
    #[inline]
    pub(super) fn base(&self) -> NonNull<T> {
        self.data
    }

    #[inline]
    pub(super) fn data(&self) -> *mut T {
        self.data.as_ptr()
    }

    #[inline]
    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    #[inline]
    pub(super) fn into_layout(self) -> Layout {
        self.layout
    }

    /// All of them, if they are contiguous in C order.
    #[inline]
    pub(super) fn as_slice(&self) -> Option<NonNull<[T]>> {
        self.layout.is_contiguous(Order::C).then(|| {
            let span = self.layout.span();
            // SAFETY: E1, and an empty span starts at zero.
            NonNull::slice_from_raw_parts(unsafe { self.data.add(span.start) }, span.len())
        })
    }

    #[inline]
    pub(super) fn get(&self, index: &[usize]) -> Option<NonNull<T>> {
        // SAFETY: E1.
        self.layout.offset_of(index).map(|offset| unsafe { self.data.add(offset) })
    }

    /// The element at `index`, which must be in range.
    #[inline]
    #[track_caller]
    pub(super) fn at<const N: usize>(&self, index: [usize; N]) -> NonNull<T> {
        let LeadingAxes { rank, shape, strides, mut offset } = self.axes;
        let data = self.data;
        if rank != N {
            wrong_rank(N, rank);
        }
        if N > LEADING {
            let Some(element) = self.get(&index) else { out_of_range(&index, self.layout.shape()) };
            return element;
        }
        for axis in 0..N {
            if index[axis] >= shape[axis] {
                // Borrowing the originals would force the caller's loop to keep them in memory.
                let copy = |values: &[usize]| from_fn::<_, N, _>(|axis| values[axis]);
                out_of_range(&copy(&index), &copy(&shape));
            }
            offset = offset.wrapping_add_signed(strides[axis].wrapping_mul(index[axis] as isize));
        }
        // SAFETY: E1.
        unsafe { data.add(offset) }
    }
}

#[cold]
#[track_caller]
fn wrong_rank(entries: usize, rank: usize) -> ! {
    panic!("an index of length {entries} does not fit a view with {rank} axes")
}

#[cold]
#[track_caller]
fn out_of_range(index: &[usize], shape: &[usize]) -> ! {
    panic!("index {} is not within shape {}", Tuple(index), Tuple(shape))
}
