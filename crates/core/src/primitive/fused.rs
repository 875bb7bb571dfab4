//! Several primitives as one pass over memory.

use smallvec::SmallVec;

use super::{ArrayType, Primitive, ReduceOp};
use crate::layout::IndexMap;
use crate::{Constant, DType, Kind, PerAxis};

/// Formulas for the elements of some outputs, in terms of those of some inputs.
#[derive(Clone, Debug, Default)]
pub struct Fused {
    /// What it reads.
    pub inputs: Vec<ArrayType>,
    /// What it writes, in C order.
    pub outputs: Vec<ArrayType>,
    /// Together they write each element of the outputs. If a store folds, there is one region.
    pub regions: Vec<Region>,
}

/// A box of indices, at each of which the same formulas are computed.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The box. It is not empty.
    pub shape: PerAxis<usize>,
    /// The axis that [`Formula::Fold`] runs along. It has at most [`Fused::LONGEST_ROW`] elements.
    pub row_axis: Option<usize>,
    /// Each refers only to earlier ones.
    pub nodes: Vec<RegionNode>,
    /// All the stores that fold go to the same output, with the same operation.
    pub stores: Vec<Store>,
}

/// A value at each index of a region.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct RegionNode {
    pub dtype: DType,
    pub formula: Formula,
}

/// How a [`RegionNode`] is computed.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Formula {
    /// The element of an input that the index maps to.
    Load { input: usize, at: IndexMap },
    /// The same everywhere.
    Constant(Constant),
    /// An element-wise primitive of other nodes.
    Map(Primitive<'static>, SmallVec<[usize; 3]>),
    /// Another node of the same dtype, folded along the whole row.
    Fold(ReduceOp, usize),
}

/// The writing of a node to an output of the same dtype.
#[derive(Clone, Debug)]
pub struct Store {
    /// The node.
    pub node: usize,
    /// The output.
    pub output: usize,
    /// The element that each index goes to.
    pub at: IndexMap,
    /// How to combine the values that go to one element. If `None`, an element gets one value, or
    /// the same value from each index along the row.
    pub fold: Option<ReduceOp>,
}

impl Fused {
    /// A row is held in memory whole. At this length, a few rows fit in the second-level cache.
    pub const LONGEST_ROW: usize = 1 << 14;

    /// Whether a fold can have this operation and dtype: its running value must have that dtype too.
    pub fn can_fold(op: ReduceOp, dtype: DType) -> bool {
        let is_half = dtype.kind() == Kind::Float && dtype.itemsize() == 2;
        match op {
            ReduceOp::Sum | ReduceOp::Prod => {
                !is_half && (!dtype.is_integer() || dtype.itemsize() == 8)
            }
            ReduceOp::Min | ReduceOp::Max => !is_half,
            _ => false,
        }
    }
}
