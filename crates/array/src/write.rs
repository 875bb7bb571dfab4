//! Writing into an array.

use std::borrow::BorrowMut;
use std::fmt;

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Layout, Result, Target, Tuple, bail};

use crate::apply::{Input, apply, apply_into, check_cast};
use crate::elementwise::check_same_kind;
use crate::{Array, Index, Operand};

/// A borrowed part of an array; writes to it go through to that array.
///
/// ```
/// # use polyad::prelude::*;
/// let mut a = Array::zeros(&[2, 3], DType::I32)?;
/// a.slice_mut(s![.., 1..])?.assign(array![7, 8])?;
/// let mut last_row = a.slice_mut(s![-1])?;
/// last_row += 1;
/// assert_eq!(a, array![[0, 7, 8], [1, 8, 9]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub struct ArrayMut<'a>(pub(crate) Target<'a>);

impl Array {
    /// A mutable view of the whole array. If its memory is shared, or its elements repeat as in a
    /// broadcast, the array first becomes a copy of itself.
    ///
    /// # Errors
    /// If there is no memory for that copy.
    pub fn as_mut(&mut self) -> Result<ArrayMut<'_>> {
        if !self.0.is_exclusive() {
            *self = self.copy()?;
        }
        Ok(ArrayMut(self.0.target().expect("a new copy is exclusive")))
    }

    /// A mutable view of the elements that `key` picks. See [`as_mut`](Self::as_mut).
    pub fn slice_mut(&mut self, key: &[Index]) -> Result<ArrayMut<'_>> {
        self.as_mut()?.slice_mut(key)
    }

    /// Without the leading axes of length one that take it past `rank`, which assignment ignores.
    pub(crate) fn without_spare_axes(&self, rank: usize) -> Result<Array> {
        let spare = self.shape()[..self.ndim().saturating_sub(rank)].iter();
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
    pub fn dtype(&self) -> DType {
        self.0.operand().dtype()
    }

    /// Where each element lies in memory.
    pub fn layout(&self) -> &Layout {
        self.0.operand().layout()
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        self.layout().shape()
    }

    /// The same view for a shorter time, to pass to a method that consumes it.
    pub fn reborrow(&mut self) -> ArrayMut<'_> {
        ArrayMut(self.0.reborrow())
    }

    /// Narrows the view to the elements that `key` picks.
    pub fn slice_mut(self, key: &[Index]) -> Result<ArrayMut<'a>> {
        self.0.slice(key).map(ArrayMut)
    }

    /// Narrows the view to the real parts; of a real array, that is all of it.
    pub fn real_mut(self) -> Result<ArrayMut<'a>> {
        if self.dtype().is_complex() { self.0.part(0).map(ArrayMut) } else { Ok(self) }
    }

    /// Narrows the view to the imaginary parts.
    ///
    /// # Errors
    /// If the dtype is not complex.
    pub fn imag_mut(self) -> Result<ArrayMut<'a>> {
        if !self.dtype().is_complex() {
            bail!(DType, "imag", "{} has no imaginary parts to write", self.dtype(); "use a complex dtype");
        }
        self.0.part(1).map(ArrayMut)
    }

    /// A new array with the same elements.
    pub fn to_array(&self) -> Result<Array> {
        apply("copy", Primitive::Copy { dtype: self.dtype(), order: None }, &[Input::Target(self)])
    }

    /// Sets every element from `value`, broadcast to this shape and converted to this dtype.
    ///
    /// # Errors
    /// If `value` does not broadcast, is complex while the dtype is real, or is a number that an
    /// integer dtype cannot hold. Then nothing is written.
    pub fn assign<'v>(&mut self, value: impl Into<Operand<'v>>) -> Result<()> {
        self.assign_as("assign", &value.into())
    }

    pub(crate) fn assign_as(&self, operation: &'static str, value: &Operand) -> Result<()> {
        if let Some(value) = value.array()
            && value.ndim() > self.shape().len()
            && value.shape()[0] == 1
        {
            return self
                .assign_as(operation, &value.without_spare_axes(self.shape().len())?.into());
        }
        let input = value.term().input(operation, self.dtype())?;
        check_cast(operation, input.dtype(), self.dtype())?;
        apply_into(operation, Primitive::Copy { dtype: self.dtype(), order: None }, &[input], self)
    }
}

/// Refuses a target that NumPy's `out=` would: one of another shape, or of a lower kind.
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
pub fn store_result(operation: &'static str, result: &Array, out: &ArrayMut) -> Result<()> {
    check_target(operation, result, (out.shape(), out.dtype()))?;
    out.assign_as(operation, &result.into())
}

/// Stores each result in its target, or none if any does not pass [`check_target`].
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
    results.iter().zip(&outs).try_for_each(|(result, out)| store_result(operation, result, out))
}

impl fmt::Debug for ArrayMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayMut")
            .field("dtype", &self.dtype())
            .field("layout", self.layout())
            .finish()
    }
}
