//! The few operations that have kernels. Everything else is written in terms of them.

mod dynamic;
mod elementwise;
mod factor;
mod fourier;
mod fused;
mod indexing;
mod path;
mod recorded;
mod shape_rules;
mod sparse;
mod table;
mod view;
mod window;

pub use dynamic::{DynamicOp, UNKNOWN};
pub use elementwise::{BinaryOp, Domain, Output, UnaryOp};
pub use factor::*;
pub use fourier::*;
pub use fused::{Formula, Fused, Region, RegionNode, Store};
pub use indexing::Indexing;
pub use path::{Entry, Number, Path, Step};
pub use recorded::{ArrayOp, ArrayType};
pub use sparse::SparseOp;
pub use view::ViewOp;
pub use window::*;

use crate::{AxisSet, DType, Layout, Order};

/// An operation that computes new elements.
///
/// Operands arrive uncast and unbroadcast: `dtype` is what to compute in, and the kernel converts
/// block by block. The caller has checked that the operation is defined for it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Primitive<'a> {
    /// `op(x)`.
    Unary { op: UnaryOp, dtype: DType },
    /// `op(a, b)`, broadcasting.
    Binary { op: BinaryOp, dtype: DType },
    /// `if condition { a } else { b }`, broadcasting.
    Select { dtype: DType },
    /// `x` converted to `dtype`, packed in `order` or else in its own memory order.
    Copy { dtype: DType, order: Option<Order> },
    /// `x` converted to `dtype` and broadcast to the shape of `like`, in its memory order.
    Fill { dtype: DType, like: &'a Layout },
    /// `start + i * step` for each `i` below `len`, computed in the dtype of those two 0-d operands
    /// (`I64`, `F32` or `F64`) and converted to `dtype`.
    Ramp { dtype: DType, len: usize },
    /// `x` folded over `axes`, none of which has length zero. With `keep`, those axes stay with
    /// length one. With `skip_nan`, NaN counts as missing.
    Reduce { op: ReduceOp, dtype: DType, axes: AxisSet, keep: bool, skip_nan: bool },
    /// Running totals or products of `x`, in index order along `axis`.
    Cumulate { op: CumulateOp, dtype: DType, axis: usize },
    /// Any number of operands joined along `axis`.
    Concat { dtype: DType, axis: usize },
    /// Products of two stacks of matrices, broadcasting the stacks.
    Matmul { dtype: DType },
    /// The elements of `x` that the other operands point at.
    Gather(Indexing),
    /// The reverse of `Gather`, into a target. The first operand has the shape that gathering from
    /// the target would give. If several values go to one element, the last is kept; with `add`,
    /// all are added to it.
    Scatter { indexing: Indexing, add: bool },
    /// The `len` elements of `x`, in C order, at which a boolean mask of its shape is true.
    Compress { len: usize },
    /// The indices of the `len` true elements of a boolean mask, as a row for each axis.
    Nonzero { len: usize },
    /// `x` sorted along its last axis. None of the sorts takes booleans.
    Sort { descending: bool, stable: bool },
    /// `x` with each row rearranged so that the positions in `ranks`, which rise, hold the values
    /// that a sort would put there.
    Partition { ranks: &'a [usize] },
    /// The first `count` of the positions that would sort each row, stably.
    ArgSort { descending: bool, count: usize },
    /// Where each element of the second operand would go in the first, a sorted vector.
    SearchSorted { right: bool },
    /// A discrete Fourier transform of `x`.
    Fourier(Fourier),
    /// A convolution or a pooling: something done to each window that slides over `x`.
    Windowed(Windowed<'a>),
}

/// A way to fold many values into one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReduceOp {
    /// The total.
    Sum,
    /// The product.
    Prod,
    /// How many are true.
    Count,
    /// The average.
    Mean,
    /// The least value; of booleans, whether all are true.
    Min,
    /// The greatest value; of booleans, whether any is true.
    Max,
    /// The first position of the least value, counted in C order; -1 if all are missing.
    ArgMin,
    /// The first position of the greatest value, likewise.
    ArgMax,
    /// The sum of the squared deviations, divided by the count minus this correction.
    Var(f64),
    /// The square root of `Var`.
    Std(f64),
}

/// A way to carry a running value along an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CumulateOp {
    /// Running totals.
    Sum,
    /// Running products.
    Prod,
}

impl Primitive<'_> {
    /// Whether each element of the result depends only on the operands' elements at its own index,
    /// so that the result can take an operand's place.
    #[inline]
    pub fn is_elementwise(&self) -> bool {
        matches!(
            self,
            Self::Unary { .. } | Self::Binary { .. } | Self::Select { .. } | Self::Copy { .. }
        )
    }
}
