//! Arrays and plain numbers as arguments.

use std::borrow::Cow;

use polyad_core::{Constant, DType, Dense, ErrorKind, Result, Scalar};

use crate::Array;
use crate::apply::{Input, check_cast};
use crate::elementwise::cast_single;
use crate::traced::require;

/// An array or a [`View`](crate::View), a reference to one, or a plain number.
///
/// A number is *weak*, like a Python literal: it takes the array's precision, so `x * 0.1` is `F32`
/// if `x` is, and `x + 300` is an error if `x` is `U8`. For a number with a dtype of its own, pass
/// [`Array::scalar`].
#[derive(Clone, Debug)]
pub struct Operand<'a>(OperandKind<'a>);

#[derive(Clone, Debug)]
enum OperandKind<'a> {
    Borrowed(&'a Array),
    Owned(Array),
    /// An array over memory that is borrowed for `'a`. It must not be moved out.
    Lent(Array),
    Number(Scalar),
    /// A single value that has a dtype of its own.
    Constant(Constant),
    /// A 0-d array that stands for a number, and promotes as that would.
    WeakArray(&'a Array),
}

impl<'a> From<&'a Array> for Operand<'a> {
    #[inline]
    fn from(array: &'a Array) -> Self {
        Self(OperandKind::Borrowed(array))
    }
}

impl<'a> From<&&'a Array> for Operand<'a> {
    #[inline]
    fn from(array: &&'a Array) -> Self {
        (*array).into()
    }
}

impl<'a> From<&'a Operand<'_>> for Operand<'a> {
    #[inline]
    fn from(operand: &'a Operand<'_>) -> Self {
        Self(match &operand.0 {
            OperandKind::Borrowed(array) => OperandKind::Borrowed(array),
            OperandKind::Owned(array) | OperandKind::Lent(array) => OperandKind::Borrowed(array),
            OperandKind::Number(number) => OperandKind::Number(*number),
            OperandKind::Constant(constant) => OperandKind::Constant(*constant),
            OperandKind::WeakArray(array) => OperandKind::WeakArray(array),
        })
    }
}

impl From<Array> for Operand<'_> {
    #[inline]
    fn from(array: Array) -> Self {
        Self(OperandKind::Owned(array))
    }
}

impl<T: Into<Scalar>> From<T> for Operand<'_> {
    #[inline]
    fn from(number: T) -> Self {
        Self(OperandKind::Number(number.into()))
    }
}

impl<'a> Operand<'a> {
    #[inline]
    pub(crate) fn lent(array: Array) -> Self {
        Self(OperandKind::Lent(array))
    }

    pub(crate) fn weak(array: &'a Array) -> Self {
        Self(OperandKind::WeakArray(array))
    }

    #[inline]
    pub(crate) fn constant(constant: Constant) -> Self {
        Self(OperandKind::Constant(constant))
    }

    #[inline]
    pub(crate) fn is_weak_array(&self) -> bool {
        matches!(self.0, OperandKind::WeakArray(_))
    }

    /// Prepares the operand for an operation in `dtype`. A weak array is converted to that dtype,
    /// and is refused if its value does not fit, as a plain number would be.
    #[inline]
    pub(crate) fn fitted(&self, operation: &'static str, dtype: DType) -> Result<Cow<'_, Self>> {
        Ok(match self.0 {
            OperandKind::WeakArray(array) => {
                Cow::Owned(checked_cast(operation, array, dtype)?.into())
            }
            _ => Cow::Borrowed(self),
        })
    }

    #[inline]
    pub(crate) fn term(&self) -> Term<'_> {
        match &self.0 {
            OperandKind::Borrowed(array) => Term::Typed(Input::Array(array)),
            OperandKind::Owned(array) | OperandKind::Lent(array) => {
                Term::Typed(Input::Array(array))
            }
            OperandKind::Number(number) => Term::Weak(*number),
            OperandKind::Constant(constant) => Term::Typed(Input::Constant(*constant)),
            OperandKind::WeakArray(array) => Term::WeakArray(array),
        }
    }

    /// The array, if the operand is one.
    #[inline]
    pub(crate) fn array(&self) -> Option<&Array> {
        match &self.0 {
            OperandKind::Borrowed(array) | OperandKind::WeakArray(array) => Some(array),
            OperandKind::Owned(array) | OperandKind::Lent(array) => Some(array),
            OperandKind::Number(_) | OperandKind::Constant(_) => None,
        }
    }

    /// The value as an array of `dtype`, converted as assignment converts.
    pub(crate) fn to_array(&self, operation: &'static str, dtype: DType) -> Result<Array> {
        let Some(array) = self.array() else {
            let Input::Constant(value) = self.term().input(operation, dtype)? else {
                unreachable!("it is not an array")
            };
            return Ok(Array::over(Dense::scalar(&cast_single(operation, value, dtype)?)));
        };
        check_cast(operation, array.dtype(), dtype)?;
        match self.is_weak_array() {
            true => checked_cast(operation, array, dtype),
            false => array.converted_once(dtype),
        }
    }

    /// The operand as an array. A plain number gets the dtype in which it would combine with an
    /// array of `dtype`.
    pub(crate) fn beside(&self, operation: &'static str, dtype: DType) -> Result<Array> {
        self.to_array(operation, self.term().dtype_beside(dtype))
    }

    /// The array, or `None` for a number or a weak array.
    #[inline]
    pub(crate) fn typed(&self) -> Option<&Array> {
        self.array().filter(|_| !self.is_weak_array())
    }

    /// The array, if it has a dtype of its own and is not worth reusing.
    #[inline]
    pub(crate) fn plain_array(&self) -> Option<&Array> {
        self.typed().filter(|_| !self.is_worth_reusing())
    }

    /// The operand as an element of `dtype`, if it is one value that fits and promotes to that.
    #[inline(always)]
    pub(crate) fn as_element_of(&self, dtype: DType) -> Option<Constant> {
        match self.0 {
            OperandKind::Number(number) if number.promote(dtype) == dtype => {
                // Moved whole, its padding would be copied too, and stall on the stores just made.
                let element = Constant::new("promote", number, dtype).ok()?;
                Some(Constant::from_words(dtype, element.words()))
            }
            OperandKind::Constant(constant) if constant.dtype() == dtype => Some(constant),
            _ => None,
        }
    }

    /// The value of a plain number.
    #[inline]
    pub(crate) fn number(&self) -> Option<Scalar> {
        if let OperandKind::Number(number) = self.0 { Some(number) } else { None }
    }

    /// Whether it was passed by value, and is large enough that working in place is faster than
    /// allocating.
    #[inline]
    pub(crate) fn is_worth_reusing(&self) -> bool {
        const SMALLEST_REUSED: usize = 64 << 10;
        matches!(&self.0, OperandKind::Owned(array) if !array.is_traced() && array.nbytes() >= SMALLEST_REUSED)
    }

    /// The array, if it was passed by value.
    #[inline]
    pub(crate) fn owned(&mut self) -> Option<&mut Array> {
        if let OperandKind::Owned(array) = &mut self.0 { Some(array) } else { None }
    }

    #[inline]
    pub(crate) fn into_owned(self) -> Option<Array> {
        if let OperandKind::Owned(array) = self.0 { Some(array) } else { None }
    }

    /// The array, if it is worth reusing.
    #[inline]
    pub(crate) fn donor(&mut self) -> Option<&mut Array> {
        let is_worth_it = self.is_worth_reusing();
        match &mut self.0 {
            OperandKind::Owned(array) if is_worth_it => Some(array),
            _ => None,
        }
    }
}

/// An operand before promotion.
#[derive(Clone, Copy)]
pub(crate) enum Term<'a> {
    Typed(Input<'a>),
    Weak(Scalar),
    /// A weak number whose value is in an array.
    WeakArray(&'a Array),
}

impl<'a> Term<'a> {
    /// The input for a primitive that computes in `dtype`. The operand must already be
    /// [fitted](Operand::fitted).
    #[inline(always)]
    pub(crate) fn input(self, operation: &'static str, dtype: DType) -> Result<Input<'a>> {
        match self {
            Self::Typed(input) => Ok(input),
            Self::Weak(number) => Constant::new(operation, number, dtype).map(Input::Constant),
            Self::WeakArray(array) => Ok(array.into()),
        }
    }

    /// The term's own dtype. For a weak term, the dtype in which it combines with an array of
    /// `dtype`.
    #[inline]
    pub(crate) fn dtype_beside(self, dtype: DType) -> DType {
        match self {
            Self::Typed(input) => input.dtype(),
            Self::Weak(number) => number.promote(dtype),
            Self::WeakArray(array) => Scalar::zero(array.dtype()).promote(dtype),
        }
    }
}

/// The dtype that `terms` promote to, where `meet` combines the dtypes of two typed ones.
#[inline]
pub(crate) fn common_dtype(terms: &[Term], meet: impl Fn(DType, DType) -> DType) -> DType {
    let typed = terms.iter().filter_map(|term| match term {
        Term::Typed(input) => Some(input.dtype()),
        Term::Weak(_) | Term::WeakArray(_) => None,
    });
    terms.iter().fold(typed.reduce(meet).unwrap_or(DType::Bool), |dtype, term| match term {
        Term::Typed(_) => dtype,
        weak => weak.dtype_beside(dtype),
    })
}

/// Converts the weak 0-d array `number` to `dtype`. Fails if its value does not fit.
#[cold]
fn checked_cast(operation: &'static str, number: &Array, dtype: DType) -> Result<Array> {
    check_cast(operation, number.dtype(), dtype)?;
    let Some(range) = dtype.integer_range().filter(|_| !number.dtype().can_cast(dtype)) else {
        return number.astype(dtype);
    };
    if !number.is_traced() {
        return Array::filled(operation, &[], &number.to_scalar()?.into(), &dtype.into());
    }
    let (min, max) = range.into_inner();
    // A fraction is cut off, so a float fits up to the next integer on either side.
    let fits = number.greater(min - 1)?.logical_or(number.equal(min)?)?;
    let fits = fits.logical_and(number.less(max + 1)?)?;
    let message =
        format!("a number does not fit in {dtype}, which holds {min} to {max}; use a wider dtype");
    require(operation, ErrorKind::Overflow, message, number, fits)?.astype(dtype)
}
