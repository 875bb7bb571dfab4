//! Writing into an array.

use std::fmt;

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Layout, Result, Target};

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
            return self.assign_as(operation, &value.slice(&[Index::At(0)])?.into());
        }
        let input = value.term().input(operation, self.dtype())?;
        check_cast(operation, input.dtype(), self.dtype())?;
        apply_into(operation, Primitive::Copy { dtype: self.dtype(), order: None }, &[input], self)
    }
}

/// Stores the `result` of `operation` as Python's `out=` does: same shape, same kind.
pub fn store_result(operation: &'static str, result: &Array, out: &ArrayMut) -> Result<()> {
    if result.shape() != out.shape() {
        let [result, out] = [result.shape(), out.shape()].map(polyad_core::Tuple);
        polyad_core::bail!(
            Shape,
            operation,
            "the result has shape {result} but the target has {out}"
        );
    }
    check_same_kind(operation, result.dtype(), out.dtype())?;
    out.assign_as(operation, &result.into())
}

impl fmt::Debug for ArrayMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ArrayMut")
            .field("dtype", &self.dtype())
            .field("layout", self.layout())
            .finish()
    }
}
