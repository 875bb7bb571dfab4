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
    /// Together they write each element of the outputs. If a store folds, there is only one.
    pub regions: Vec<Region>,
}

/// A box of indices, at each of which the same formulas are computed.
#[derive(Clone, Debug, Default)]
pub struct Region {
    /// The box. It is not empty.
    pub shape: PerAxis<usize>,
    /// The axis that [`Formula::Fold`] runs along, of at most [`Fused::LONGEST_LANE`] elements.
    pub lane: Option<usize>,
    /// Each refers only to earlier ones.
    pub nodes: Vec<Node>,
    /// Those that fold all go to one output, with one operation.
    pub stores: Vec<Store>,
}

/// A value at each index of a region.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct Node {
    pub dtype: DType,
    pub formula: Formula,
}

/// How a [`Node`] is computed.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Formula {
    /// The element of an input that the index maps to.
    Load { input: usize, at: IndexMap },
    /// The same everywhere.
    Constant(Constant),
    /// An element-wise primitive of other nodes.
    Map(Primitive<'static>, SmallVec<[usize; 3]>),
    /// Another node of the same dtype, folded along the whole lane.
    Fold(ReduceOp, usize),
}

/// A node on its way to an output of its dtype.
#[derive(Clone, Debug)]
pub struct Store {
    /// The node.
    pub node: usize,
    /// The output.
    pub output: usize,
    /// The element that each index goes to.
    pub at: IndexMap,
    /// What to make of the values that go to one element. Without this there is only one, or else
    /// one for each index along the lane, all the same.
    pub fold: Option<ReduceOp>,
}

impl Fused {
    /// Lanes are held whole, and this keeps a few of them within the second-level cache.
    pub const LONGEST_LANE: usize = 1 << 14;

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
