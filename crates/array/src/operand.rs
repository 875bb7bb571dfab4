//! Arrays and plain numbers as arguments.

use polyad_core::{Constant, DType, Result, Scalar};

use crate::Array;
use crate::apply::{Input, check_cast};

/// An array, a reference to one, or a plain number.
///
/// A number is *weak*, like a Python literal: it takes the array's precision, so `x * 0.1` is `F32`
/// if `x` is, and `x + 300` is an error if `x` is `U8`. For a number with a dtype of its own, pass
/// [`Array::scalar`].
#[derive(Clone, Debug)]
pub struct Operand<'a>(Source<'a>);

#[derive(Clone, Debug)]
enum Source<'a> {
    Borrowed(&'a Array),
    Owned(Array),
    Number(Scalar),
}

impl<'a> From<&'a Array> for Operand<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self(Source::Borrowed(array))
    }
}

impl<'a> From<&'a Operand<'_>> for Operand<'a> {
    #[inline]
    fn from(operand: &'a Operand<'_>) -> Self {
        Self(match &operand.0 {
            Source::Borrowed(array) => Source::Borrowed(array),
            Source::Owned(array) => Source::Borrowed(array),
            Source::Number(number) => Source::Number(*number),
        })
    }
}

impl From<Array> for Operand<'_> {
    #[inline]
    fn from(array: Array) -> Self {
        Self(Source::Owned(array))
    }
}

impl<T: Into<Scalar>> From<T> for Operand<'_> {
    #[inline]
    fn from(number: T) -> Self {
        Self(Source::Number(number.into()))
    }
}

impl Operand<'_> {
    #[inline]
    pub(crate) fn term(&self) -> Term<'_> {
        match &self.0 {
            Source::Borrowed(array) => Term::Typed(Input::Array(array)),
            Source::Owned(array) => Term::Typed(Input::Array(array)),
            Source::Number(number) => Term::Weak(*number),
        }
    }

    /// The array, if the operand is one.
    pub(crate) fn array(&self) -> Option<&Array> {
        match &self.0 {
            Source::Borrowed(array) => Some(array),
            Source::Owned(array) => Some(array),
            Source::Number(_) => None,
        }
    }

    /// The value as an array of `dtype`, converted as assignment converts.
    pub(crate) fn to_array(&self, operation: &'static str, dtype: DType) -> Result<Array> {
        let Some(array) = self.array() else {
            return Array::filled(operation, &[], self, &dtype.into());
        };
        check_cast(operation, array.dtype(), dtype)?;
        array.converted_once(dtype)
    }

    /// The array, or else the number as one that promotes with `dtype` as the number would.
    pub(crate) fn beside(&self, operation: &'static str, dtype: DType) -> Result<Array> {
        match self.0 {
            Source::Number(number) => self.to_array(operation, number.promote(dtype)),
            _ => Ok(self.array().expect("it is not a number").clone()),
        }
    }

    #[inline]
    pub(crate) fn is_owned(&self) -> bool {
        matches!(self.0, Source::Owned(_))
    }

    /// The array, if it was passed by value.
    #[inline]
    pub(crate) fn owned(&mut self) -> Option<&mut Array> {
        if let Source::Owned(array) = &mut self.0 { Some(array) } else { None }
    }
}

/// An operand before promotion.
#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    Typed(Input<'a>),
    Weak(Scalar),
}

impl<'a> Term<'a> {
    /// The input for a primitive that computes in `dtype`.
    #[inline]
    pub(crate) fn input(self, operation: &'static str, dtype: DType) -> Result<Input<'a>> {
        match self {
            Self::Typed(input) => Ok(input),
            Self::Weak(number) => Constant::new(operation, number, dtype).map(Input::Constant),
        }
    }
}

/// The dtype that `terms` promote to, where `meet` combines the dtypes of two typed ones.
#[inline]
pub(crate) fn common_dtype(terms: &[Term], meet: impl Fn(DType, DType) -> DType) -> DType {
    let typed = terms.iter().filter_map(|term| match term {
        Term::Typed(input) => Some(input.dtype()),
        Term::Weak(_) => None,
    });
    terms.iter().fold(typed.reduce(meet).unwrap_or(DType::Bool), |dtype, term| match term {
        Term::Weak(number) => number.promote(dtype),
        Term::Typed(_) => dtype,
    })
}
