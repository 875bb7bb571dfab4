//! Element-wise operations.

use polyad_array::{Array, ArrayMut, Index, Operand, Selector, raw, s};
use polyad_core::primitive::BinaryOp;
use polyad_core::{Result, Tuple, bail};

use crate::convert::dense_zeros;
use crate::entries::key_of;
use crate::partner::PartnerRef;
use crate::reshape::common_shape;
use crate::{Partner, SparseArray, during};

/// Element-wise operations, with NumPy's broadcasting and promotion. Two sparse arrays of one
/// format give that format. Otherwise the result is CSR or CSC if either operand is, and else COO.
impl SparseArray {
    /// The sum. With a sparse array, the result has an entry wherever either operand has one, even
    /// where the values cancel.
    pub fn add<P: Partner>(&self, other: P) -> Result<P::Output> {
        self.combine(BinaryOp::Add, other)
    }

    /// The difference, as for [`add`](Self::add).
    pub fn subtract<P: Partner>(&self, other: P) -> Result<P::Output> {
        self.combine(BinaryOp::Subtract, other)
    }

    /// The product, which is always sparse.
    ///
    /// A dense array or a number is read only where this array has entries, so an infinity or NaN
    /// elsewhere has no effect. Between two sparse arrays, an infinity or NaN times a zero that is
    /// not stored gives NaN, as it does between dense ones.
    pub fn multiply(&self, other: impl Partner) -> Result<Self> {
        let product = other.visit(|other| match other {
            PartnerRef::Dense(factor) => self.scale(BinaryOp::Multiply, factor),
            PartnerRef::Sparse(other) if is_finite(&self.data)? && is_finite(&other.data)? => {
                self.zip_entries(other, false, |a, b| a.multiply(b))
            }
            PartnerRef::Sparse(other) => {
                let product = self.zip_entries(other, true, |a, b| a.multiply(b))?;
                if product.data.is_traced() { Ok(product) } else { product.without_zeros() }
            }
        });
        product.map_err(|error| error.during("multiply"))
    }

    /// The stored values divided by a dense array or a number. The other elements stay zero, even
    /// where the divisor is zero.
    pub fn divide<'a>(&self, divisor: impl Into<Operand<'a>>) -> Result<Self> {
        during("divide", || self.scale(BinaryOp::Divide, divisor.into()))
    }

    /// An element-wise function of the array, which is applied to the stored values alone.
    ///
    /// # Errors
    /// If `f` fails, or does not map zero to zero.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![0.0, 4.0, 9.0], Format::Coo)?;
    /// assert_eq!(a.map(Array::sqrt)?.to_dense()?, array![0.0, 2.0, 3.0]);
    /// assert_eq!(a.map(|x| x.greater(5))?.to_dense()?, array![false, false, true]);
    /// assert!(a.map(Array::exp).is_err());
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn map(&self, f: impl Fn(&Array) -> Result<Array>) -> Result<Self> {
        check_zero("map", &f(&self.zero()?)?)?;
        self.with_data(&f(&self.data)?)
    }

    /// An element-wise function of two sparse arrays, which is applied where either has an entry.
    ///
    /// # Errors
    /// If the shapes do not broadcast, or `f` fails or does not give zero for two zeros.
    pub fn zip(&self, other: &Self, f: impl Fn(&Array, &Array) -> Result<Array>) -> Result<Self> {
        check_zero("zip", &f(&self.zero()?, &other.zero()?)?)?;
        during("zip", || self.zip_entries(other, true, |a, b| f(&a, &b)))
    }

    /// `*target += self`, returning its error. Only the elements with an entry are touched.
    pub fn add_to(&self, target: &mut ArrayMut) -> Result<()> {
        self.update(BinaryOp::Add, target)
    }

    /// `*target -= self`, as for [`add_to`](Self::add_to).
    pub fn subtract_from(&self, target: &mut ArrayMut) -> Result<()> {
        self.update(BinaryOp::Subtract, target)
    }

    /// A vector of one zero, to see what a function makes of the elements that are not stored.
    pub(crate) fn zero(&self) -> Result<Array> {
        Array::zeros(&[1], self.dtype())
    }

    fn combine<P: Partner>(&self, op: BinaryOp, other: P) -> Result<P::Output> {
        during(op.name(), || {
            other.meet(
                |other| self.zip_entries(other, true, |a, b| raw::binary(op, a.into(), b.into())),
                |other| self.beside_dense(other, |own, other| raw::binary(op, own, other)),
            )
        })
    }

    fn update(&self, op: BinaryOp, target: &mut ArrayMut) -> Result<()> {
        during(op.name(), || {
            if self.ndim() == 0 {
                return raw::binary_into(op, None, self.to_dense()?.into(), target);
            }
            let own = self.broadcast_to(target.shape())?;
            raw::update_at(op, target, &own.coords()?, &own.data)
        })
    }

    /// `op` of the stored values and the same elements of `other`.
    fn scale(&self, op: BinaryOp, other: Operand) -> Result<Self> {
        let Some(dense) = raw::operand_array(&other) else {
            return self.with_data(&raw::binary(op, (&self.data).into(), other)?);
        };
        let own = self.broadcast_to(&common_shape(&self.shape, dense.shape())?)?;
        own.with_data(&raw::binary(op, (&own.data).into(), own.sample(dense)?.into())?)
    }

    /// The elements of `x` at this array's entries, in a shape that broadcasts against the stored
    /// values. `x` must broadcast to this array's shape.
    fn sample(&self, x: &Array) -> Result<Array> {
        let (x, coords) = (x.with_rank(self.ndim())?, self.coords()?);
        let selector =
            |(coord, &len)| if len == 1 { Index::At(0).into() } else { Selector::from(coord) };
        x.index(&coords.iter().zip(x.shape()).map(selector).collect::<Vec<_>>())
    }

    /// The dense `f(self, other)`, without a dense copy of this array on the way.
    pub(crate) fn beside_dense(
        &self,
        other: Operand,
        f: impl Fn(Operand, Operand) -> Result<Array>,
    ) -> Result<Array> {
        let dense = raw::operand_array(&other);
        if self.ndim() == 0
            || common_shape(&self.shape, dense.map_or(&[], Array::shape))? != self.shape
        {
            return f(self.to_dense()?.into(), other);
        }
        let at_zeros = f(self.zero()?.into(), (&other).into())?;
        let mut result = match at_zeros.shape() == self.shape {
            true => at_zeros,
            false => {
                let mut whole = dense_zeros(&self.shape, at_zeros.dtype(), &self.data)?;
                whole.assign(at_zeros)?;
                whole
            }
        };
        let others = dense.map(|dense| self.sample(dense)).transpose()?;
        let at_entries = f((&self.data).into(), others.map_or((&other).into(), Operand::from))?;
        result.assign_at(&key_of(&self.coords()?), at_entries)?;
        Ok(result)
    }

    /// `f` of the two arrays' values: at the entries in either of them if `in_either`, and
    /// otherwise at those in both.
    pub(crate) fn zip_entries(
        &self,
        other: &Self,
        in_either: bool,
        f: impl Fn(Array, Array) -> Result<Array>,
    ) -> Result<Self> {
        let (a, b) = self.align(other, in_either)?;
        let Self { format, shape, data, indices, pointers } = a;
        let (wanted, data) = (data.shape().to_vec(), f(data, b)?);
        if data.shape() != wanted {
            let (given, wanted) = (Tuple(data.shape()), Tuple(&wanted));
            bail!(Shape, "zip", "the function gave shape {given} for {wanted}"; "use an element-wise one");
        }
        Self::from_parts(format, &shape, data, &indices, pointers)
    }
}

/// Whether all the values are known to be finite. Traced values are not known.
fn is_finite(values: &Array) -> Result<bool> {
    if !values.dtype().is_inexact() {
        return Ok(true);
    }
    let is_finite = values.isfinite()?.all(..)?;
    Ok(!is_finite.is_traced() && is_finite.item()?)
}

fn check_zero(operation: &'static str, image: &Array) -> Result<()> {
    if image.any(..)?.item()? {
        bail!(
            Value, operation, "the function turns zero into {}, so the result is not sparse",
            image.reshape(&[-1])?.slice(s![0])?; "apply it to `to_dense()`, or to `data()` alone"
        );
    }
    Ok(())
}
