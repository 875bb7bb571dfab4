//! What polyad's own trace and Python layers need, and its users do not.

use polyad_array::{Array, Operand, raw};
use polyad_core::primitive::{BinaryOp, UnaryOp};
use polyad_core::{DType, Dense, Result};

pub use crate::write_buffer::WriteBuffer;
use crate::{SparseArray, during};

/// A result whose kind depends on its operands.
pub enum Either {
    /// The zeros stayed zero, so it is sparse.
    Sparse(SparseArray),
    /// It is dense, as an operand was.
    Dense(Array),
}

/// `op(x)`, or `None` if that would turn zeros into something else.
pub fn unary(op: UnaryOp, x: &SparseArray) -> Result<Option<SparseArray>> {
    map(x, |values| raw::unary(op, values.into()))
}

/// An element-wise `f` of `x`, or `None` if that would turn zeros into something else.
pub fn map(x: &SparseArray, f: impl Fn(&Array) -> Result<Array>) -> Result<Option<SparseArray>> {
    is_zero(f(&x.zero()?))?.then(|| x.map(f).and_then(only_true)).transpose()
}

/// `op(a, b)`, or `None` if that would turn zeros into something else.
pub fn binary(op: BinaryOp, a: &SparseArray, b: &SparseArray) -> Result<Option<SparseArray>> {
    let f = |a: Array, b: Array| raw::binary(op, a.into(), b.into());
    if op == BinaryOp::Multiply {
        return a.multiply(b).map(Some);
    }
    let keeps_zeros = is_zero(f(a.zero()?, b.zero()?))?;
    let in_either = !matches!(op, BinaryOp::BitwiseAnd | BinaryOp::LogicalAnd);
    keeps_zeros
        .then(|| during(op.name(), || only_true(a.zip_entries(b, in_either, f)?)))
        .transpose()
}

/// `op(x, other)`, or `op(other, x)` if `reflected`. `None` if that would need the dense form of
/// `x`.
pub fn mixed(
    op: BinaryOp,
    x: &SparseArray,
    other: Operand,
    reflected: bool,
) -> Result<Option<Either>> {
    let f = |own: Operand, other: Operand| match reflected {
        true => raw::binary(op, other, own),
        false => raw::binary(op, own, other),
    };
    let is_one_value = raw::operand_array(&other).is_none_or(|other| other.ndim() == 0);
    Ok(Some(match op {
        BinaryOp::Multiply => Either::Sparse(x.multiply(other)?),
        BinaryOp::Divide if !reflected => Either::Sparse(x.divide(other)?),
        _ if is_one_value && is_zero(f(x.zero()?.into(), (&other).into()))? => {
            Either::Sparse(only_true(x.with_data(&f(x.data().into(), other)?)?)?)
        }
        BinaryOp::Add | BinaryOp::Subtract if !is_one_value => {
            Either::Dense(during(op.name(), || x.beside_dense(other, f))?)
        }
        _ => return Ok(None),
    }))
}

/// The array with each of its dense parts replaced by `f` of that part.
pub fn map_parts(x: SparseArray, f: impl Fn(Array) -> Result<Array>) -> Result<SparseArray> {
    let SparseArray { format, shape, data, indices, pointers } = x;
    let indices = indices.into_iter().map(&f).collect::<Result<_>>()?;
    Ok(SparseArray {
        format,
        shape,
        data: f(data)?,
        indices,
        pointers: pointers.map(&f).transpose()?,
    })
}

/// Whether nothing else can see the memory of any part.
pub fn is_exclusive(x: &SparseArray) -> bool {
    x.parts().all(|part| raw::as_dense(part).is_some_and(Dense::is_exclusive))
}

/// The values, and the arrays that say where they lie. Each must keep its shape.
pub fn parts_mut(x: &mut SparseArray) -> (&mut Array, impl Iterator<Item = &mut Array>) {
    (&mut x.data, x.indices.iter_mut().chain(&mut x.pointers))
}

/// For booleans, drops the entries that are false, so that `nnz` counts the true ones as in SciPy.
fn only_true(x: SparseArray) -> Result<SparseArray> {
    if x.dtype() == DType::Bool && !x.data.is_traced() { x.without_zeros() } else { Ok(x) }
}

fn is_zero(image: Result<Array>) -> Result<bool> {
    Ok(!image?.any(..)?.item::<bool>()?)
}
