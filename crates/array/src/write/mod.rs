//! Writing into an array.

mod value_view;

use std::borrow::BorrowMut;
use std::fmt;

use polyad_core::layout::IndexMap;
use polyad_core::primitive::Primitive;
use polyad_core::{DType, Dense, Device, Integer, Layout, Result, Target, Tuple, bail};

pub use self::value_view::written_values;
use crate::apply::{Input, Scope, apply_beside, apply_into, check_cast, check_same_kind};
use crate::array::Contents;
use crate::array_mut::{Destination, ValueView};
use crate::{Array, ArrayMut, Index, Operand, raw};

impl Array {
    /// A mutable view of the whole array. If its memory is shared, or its elements repeat as in a
    /// broadcast, the array first becomes a copy of itself.
    ///
    /// # Errors
    /// If there is no memory for that copy.
    #[inline]
    pub fn as_mut(&mut self) -> Result<ArrayMut<'_>> {
        if self.is_traced() || Scope::current() != Scope::Eager {
            return Ok(ArrayMut(Destination::Value(Box::new(ValueView::all_of(self)))));
        }
        self.memory_mut("as_mut")
    }

    /// As [`as_mut`](Self::as_mut), for a write of values that are not traced.
    #[inline]
    pub(crate) fn memory_mut(&mut self, operation: &'static str) -> Result<ArrayMut<'_>> {
        let target = self.unshared(operation)?.target().expect("it is exclusive");
        Ok(ArrayMut(Destination::Memory(target)))
    }

    /// The memory, copied first if anything else can see it.
    #[inline]
    fn unshared(&mut self, operation: &'static str) -> Result<&mut Dense> {
        #[cold]
        fn unshare(dense: &mut Dense) -> Result<()> {
            if !dense.unshare_cheaply() {
                let copy = Array::over(dense.clone()).copy()?;
                dense.unshare_as(raw::into_parts(copy).ok().expect("a copy of memory is memory"));
            }
            Ok(())
        }
        match &mut self.0 {
            Contents::Traced(tracer) => Err(tracer.refusal(operation)),
            Contents::Memory(dense) => {
                if !dense.is_exclusive() {
                    unshare(dense)?;
                }
                Ok(dense)
            }
        }
    }

    /// A mutable view, if that takes no copy.
    pub(crate) fn exclusive(&mut self) -> Option<ArrayMut<'_>> {
        let Contents::Memory(dense) = &mut self.0 else { return None };
        dense.target().map(|target| ArrayMut(Destination::Memory(target)))
    }

    /// A mutable view of the elements that `key` picks.
    ///
    /// Other views keep their values, as with [`as_mut`](Self::as_mut). But a loop that takes a view,
    /// writes through this method and drops the view does not copy the whole array at each step.
    /// After the first two steps, each copies only what the one before it wrote.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut totals = Array::ones(&[4, 2], DType::I32)?;
    /// for i in 1..4 {
    ///     let above = totals.slice(s![i - 1])?;
    ///     totals.slice_mut(s![i])?.try_add_assign(&above)?;
    /// }
    /// assert_eq!(totals.slice(s![.., 0])?, array![1, 2, 3, 4]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[inline]
    pub fn slice_mut(&mut self, key: &[Index]) -> Result<ArrayMut<'_>> {
        if self.is_traced() || Scope::current() != Scope::Eager {
            return self.as_mut()?.slice_mut(key);
        }
        Ok(ArrayMut(Destination::Memory(self.unshared("slice_mut")?.target_at(key)?)))
    }

    /// Drops leading axes of length one while there are more than `rank` axes, as assignment does.
    pub(crate) fn without_spare_axes(&self, rank: usize) -> Result<Array> {
        if self.ndim() <= rank {
            return Ok(self.clone());
        }
        let spare = self.known_shape()[..self.ndim() - rank].iter();
        self.slice(&Vec::from_iter(spare.take_while(|&&len| len == 1).map(|_| Index::At(0))))
    }

    /// Sets every element from `value`. See [`ArrayMut::assign`].
    #[doc(alias = "fill", alias = "assignArray", alias = "copyTo")]
    pub fn assign<'a>(&mut self, value: impl Into<Operand<'a>>) -> Result<()> {
        self.as_mut()?.assign(value)
    }
}

impl<'a> ArrayMut<'a> {
    /// The type of the elements.
    #[inline]
    pub fn dtype(&self) -> DType {
        match &self.0 {
            Destination::Memory(target) => target.operand().dtype(),
            Destination::Value(value_view) => value_view.dtype(),
        }
    }

    /// Where the memory lives.
    pub fn device(&self) -> Device {
        match &self.0 {
            Destination::Memory(target) => target.operand().device(),
            Destination::Value(value_view) => value_view.device(),
        }
    }

    /// Where each element lies in memory.
    #[inline]
    pub fn layout(&self) -> &Layout {
        match &self.0 {
            Destination::Memory(target) => target.operand().layout(),
            Destination::Value(value_view) => value_view.layout(),
        }
    }

    /// The length of each axis.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    #[inline]
    pub(crate) fn ndim(&self) -> usize {
        match &self.0 {
            Destination::Value(value_view) if value_view.view.is_none() => value_view.whole.ndim(),
            _ => self.shape().len(),
        }
    }

    #[inline]
    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(&self.0, Destination::Value(value_view) if value_view.whole.is_dynamic())
    }

    /// The same view for a shorter time, to pass to a method that consumes it.
    pub fn reborrow(&mut self) -> ArrayMut<'_> {
        ArrayMut(match &mut self.0 {
            Destination::Memory(target) => Destination::Memory(target.reborrow()),
            Destination::Value(value_view) => Destination::Value(Box::new(value_view.reborrow())),
        })
    }

    /// Narrows the view to the elements that `key` picks.
    pub fn slice_mut(self, key: &[Index]) -> Result<ArrayMut<'a>> {
        match self.0 {
            Destination::Memory(target) => Ok(Self(Destination::Memory(target.slice(key)?))),
            Destination::Value(_) if key.is_empty() => Ok(self),
            Destination::Value(_) => self.narrowed(|layout| layout.slice(key)),
        }
    }

    /// The same elements, with axis `i` of the result being axis `axes[i]` of this view.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut x = Array::zeros(&[2, 3], DType::I32)?;
    /// x.as_mut()?.permute_dims(&[1, 0])?.assign(array![1, 2])?;
    /// assert_eq!(x, array![[1, 1, 1], [2, 2, 2]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn permute_dims(self, axes: &[impl Integer]) -> Result<ArrayMut<'a>> {
        self.narrowed(|layout| layout.permute_dims(axes))
    }

    /// Narrows the view by applying the function `view` to its layout.
    pub(crate) fn narrowed(self, view: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        let map = IndexMap::of(self.shape(), view)?;
        Ok(self.mapped(&map))
    }

    pub(crate) fn mapped(self, map: &IndexMap) -> Self {
        Self(match self.0 {
            Destination::Memory(target) => Destination::Memory(target.mapped(map)),
            Destination::Value(value_view) => Destination::Value(Box::new(value_view.mapped(map))),
        })
    }

    fn part(self, part: usize) -> Result<Self> {
        Ok(Self(match self.0 {
            Destination::Memory(target) => Destination::Memory(target.part(part)?),
            Destination::Value(value_view) => Destination::Value(Box::new(value_view.part(part))),
        }))
    }

    /// The permission to write the elements in place. If they are traced, an error that names
    /// `operation`.
    pub(crate) fn into_target(self, operation: &'static str) -> Result<Target<'a>> {
        match self.0 {
            Destination::Memory(target) => Ok(target),
            Destination::Value(value_view) => {
                value_view.into_memory(operation)?.into_target(operation)
            }
        }
    }

    /// Narrows the view to the real parts; of a real array, that is all of it.
    pub fn real_mut(self) -> Result<ArrayMut<'a>> {
        if self.dtype().is_complex() { self.part(0) } else { Ok(self) }
    }

    /// Narrows the view to the imaginary parts.
    ///
    /// # Errors
    /// If the dtype is not complex.
    pub fn imag_mut(self) -> Result<ArrayMut<'a>> {
        if !self.dtype().is_complex() {
            bail!(DType, "imag", "{} has no imaginary parts to write", self.dtype(); "use a complex dtype");
        }
        self.part(1)
    }

    /// A new array with the same elements.
    pub fn to_array(&self) -> Result<Array> {
        let dtype = self.dtype();
        apply_beside("copy", Primitive::Copy { dtype, order: None }, &[Input::Target(dtype)], self)
    }

    /// Sets every element from `value`, broadcast to this shape and converted to this dtype.
    ///
    /// # Errors
    /// If `value` does not broadcast, is complex while the dtype is real, or is a number that an
    /// integer dtype cannot hold. Then nothing is written.
    #[inline]
    pub fn assign<'v>(&mut self, value: impl Into<Operand<'v>>) -> Result<()> {
        self.assign_as("assign", &value.into())
    }

    pub(crate) fn assign_as(&mut self, operation: &'static str, value: &Operand) -> Result<()> {
        let rank = self.ndim();
        if let Some(value) = value.array().filter(|x| x.ndim() > rank && x.known_shape()[0] == 1) {
            return self.assign_as(operation, &value.without_spare_axes(rank)?.into());
        }
        if let Some(value) = value.typed().filter(|value| value.dtype() == self.dtype()) {
            let copy = Primitive::Copy { dtype: value.dtype(), order: None };
            return apply_into(operation, copy, &[value.into()], self);
        }
        let value = value.fitted(operation, self.dtype())?;
        let input = value.term().input(operation, self.dtype())?;
        check_cast(operation, input.dtype(), self.dtype())?;
        apply_into(operation, Primitive::Copy { dtype: self.dtype(), order: None }, &[input], self)
    }
}

/// Refuses a target that NumPy's `out=` would refuse: one of another shape, or with a dtype of a
/// lower kind.
pub fn check_target(
    operation: &'static str,
    result: &Array,
    (shape, dtype): (&[usize], DType),
) -> Result<()> {
    if result.shape() != shape {
        let (result, target) = (Tuple(result.shape()), Tuple(shape));
        bail!(Shape, operation, "the result has shape {result} but the target has {target}");
    }
    check_same_kind(operation, result.dtype(), dtype)
}

/// Stores the `result` of `operation` in a target that passes [`check_target`].
pub fn store_result(operation: &'static str, result: &Array, out: &mut ArrayMut) -> Result<()> {
    check_target(operation, result, (out.shape(), out.dtype()))?;
    out.assign_as(operation, &result.into())
}

/// Stores each result in its target. If any target fails [`check_target`], nothing is stored.
pub(crate) fn store_all(
    operation: &'static str,
    results: &[Array],
    targets: &mut [impl BorrowMut<Array>],
) -> Result<()> {
    let mut outs = Vec::new();
    for (result, target) in results.iter().zip(targets) {
        let target = target.borrow_mut();
        check_target(operation, result, (target.shape(), target.dtype()))?;
        outs.push(target.as_mut()?);
    }
    results.iter().zip(&mut outs).try_for_each(|(result, out)| store_result(operation, result, out))
}

impl fmt::Debug for ArrayMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayMut")
            .field("dtype", &self.dtype())
            .field("layout", self.layout())
            .finish()
    }
}
