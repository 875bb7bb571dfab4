//! Lengths that may be traced, and the shapes that are made of them.

use polyad_core::primitive::{BinaryOp, DynamicOp, Number, UNKNOWN};
use polyad_core::{DType, Integer, PerAxis, Result, bail};

use super::apply;
use crate::Array;

/// A length or a position: a plain integer, or a 0-d integer array that may be traced.
///
/// Inside [`jit`](fn.jit.html), picking by a mask or by a traced [`Span`](crate::Span) gives an array
/// whose length is known only when the program runs.
///
/// ```
/// # use polyad::{jit, prelude::*};
/// let count = jit(|x: &Array| x.index(s![x.greater(0)?])?.sizes()?[0].to_array());
/// assert_eq!(count(&array![1, -2, 3])?.item::<i64>()?, 2);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Size(Value);

#[derive(Clone, Debug)]
enum Value {
    Known(isize),
    Array(Array),
}

impl<I: Integer> From<I> for Size {
    fn from(known: I) -> Self {
        Self(Value::Known(known.to_isize()))
    }
}

impl From<Array> for Size {
    fn from(array: Array) -> Self {
        Self(Value::Array(array))
    }
}

impl From<&Array> for Size {
    fn from(array: &Array) -> Self {
        array.clone().into()
    }
}

impl Size {
    /// Its value, if it was made from a plain integer.
    pub fn known(&self) -> Option<isize> {
        if let Value::Known(known) = self.0 { Some(known) } else { None }
    }

    /// It as a 0-d `I64` array.
    ///
    /// # Errors
    /// If it was made from an array that is not a single integer.
    pub fn to_array(&self) -> Result<Array> {
        self.checked("to_array")
    }

    fn checked(&self, operation: &'static str) -> Result<Array> {
        match &self.0 {
            Value::Known(known) => Ok(Array::scalar(*known as i64)),
            Value::Array(x) if x.ndim() == 0 && x.dtype().is_integer() => x.to_indices(operation),
            Value::Array(x) => bail!(
                DType, operation, "an array of {} with {} axes is not a length or a position", x.dtype(), x.ndim();
                "pass one integer"
            ),
        }
    }

    /// It as a parameter of an operation. If it is traced, it joins that operation's `operands`.
    pub(super) fn number(
        &self,
        operation: &'static str,
        operands: &mut Vec<Array>,
    ) -> Result<Number> {
        let array = self.checked(operation)?;
        if !array.is_traced() {
            return Ok(Number::Known(array.item::<i64>()?.to_isize()));
        }
        operands.push(array);
        Ok(Number::Operand)
    }

    /// The product of `sizes`.
    ///
    /// # Errors
    /// If it does not fit in 64 bits.
    pub fn product<'a>(sizes: impl IntoIterator<Item = &'a Size>) -> Result<Size> {
        sizes.into_iter().try_fold(Size::from(1), |product, size| {
            let known = product.known().zip(size.known()).and_then(|(a, b)| a.checked_mul(b));
            Ok(match (product.known(), known) {
                (Some(1), _) => size.clone(),
                (_, Some(known)) => known.into(),
                _ => apply(
                    "size",
                    DynamicOp::Exact(BinaryOp::Multiply),
                    vec![product.to_array()?, size.to_array()?],
                )?
                .into(),
            })
        })
    }
}

/// Applies to `x` the operation that `op` makes from a shape.
fn with_shape(
    operation: &'static str,
    x: &Array,
    sizes: &[Size],
    op: fn(PerAxis<usize>) -> DynamicOp,
) -> Result<Array> {
    let (mut inputs, mut shape) = (vec![x.clone()], PerAxis::new());
    for size in sizes {
        shape.push(match size.number(operation, &mut inputs)? {
            Number::Known(len @ 0..) => len as usize,
            // The operation infers this length, or refuses it.
            Number::Known(negative) => {
                inputs.push(Array::scalar(negative as i64));
                UNKNOWN
            }
            Number::Operand => UNKNOWN,
        });
    }
    apply(operation, op(shape), inputs)
}

/// See [`DynamicOp::SumTo`].
pub fn sum_to(x: &Array, sizes: &[Size]) -> Result<Array> {
    with_shape("sum", x, sizes, DynamicOp::SumTo)
}

impl Array {
    /// The length of each axis, also where that is known only when a compiled function runs.
    pub fn sizes(&self) -> Result<Vec<Size>> {
        (0..self.ndim()).map(|axis| self.size_of(axis)).collect()
    }

    pub(crate) fn size_of(&self, axis: usize) -> Result<Size> {
        Ok(match self.known_shape()[axis] {
            UNKNOWN => apply("shape", DynamicOp::Length(axis), vec![self.clone()])?.into(),
            known => known.into(),
        })
    }

    /// As [`broadcast_to`](Self::broadcast_to), for lengths that may be traced.
    ///
    /// ```
    /// # use polyad::{jit, prelude::*};
    /// let ones = jit(|n: &Array| Array::scalar(1.0).broadcast_to_sizes(&[n.into(), 2.into()]));
    /// assert_eq!(ones(&Array::scalar(3))?.shape(), [3, 2]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn broadcast_to_sizes(&self, sizes: &[Size]) -> Result<Array> {
        match sizes.iter().map(|size| size.known()?.try_into().ok()).collect::<Option<PerAxis<_>>>()
        {
            Some(shape) if !self.is_dynamic() => self.broadcast_to(&shape),
            _ => with_shape("broadcast_to", self, sizes, DynamicOp::Broadcast),
        }
    }

    /// As [`reshape`](Self::reshape), for lengths that may be traced.
    pub fn reshape_to_sizes(&self, sizes: &[Size]) -> Result<Array> {
        match sizes.iter().map(Size::known).collect::<Option<PerAxis<_>>>() {
            Some(shape) if !self.is_dynamic() => self.reshape(&shape),
            Some(shape) if shape[..] == [-1] && self.ndim() == 1 => Ok(self.clone()),
            _ => with_shape("reshape", self, sizes, DynamicOp::Reshape),
        }
    }

    /// The integers from zero up to a length that may be traced, as `I64`.
    pub fn iota_to(len: impl Into<Size>) -> Result<Array> {
        let ones = Array::ones(&[], DType::I64)?.broadcast_to_sizes(&[len.into()])?;
        ones.cumulative_sum(0)?.subtract(1)
    }
}
