//! The instructions that compute one tile.

use polyad_core::DType;

use super::chain::{Chain, Link};
use super::register::{Home, Register, Span};
use crate::elementwise::KernelFn;
use crate::reduce::Erased;

/// A register as one side of a copy, with its strides in elements.
#[derive(Clone, Copy)]
pub(super) struct Side {
    pub register: Register,
    pub row: isize,
    pub column: isize,
}

pub(super) enum Instruction {
    /// Over the tile's rows, its columns or both, or else one element.
    Copy {
        to: Side,
        from: Side,
        dtype: DType,
        rows: bool,
        columns: bool,
    },
    Call {
        kernel: KernelFn,
        out: Register,
        inputs: [Register; 3],
        span: Span,
    },
    Chain(Chain),
    /// Each row of a tile into one element.
    FoldRows {
        reducer: Erased,
        out: Register,
        input: Register,
    },
    /// Each column of a tile into `sums`, which run through the strip.
    FoldColumns {
        reducer: Erased,
        sums: Register,
        spare: Register,
        input: Register,
    },
}

/// Invariant F1: each register is aligned, and large enough for every instruction that names it at
/// any tile; only scratch and the accesses of stores are written; and no instruction but a chain
/// writes where it reads.
#[derive(Default)]
pub(super) struct Code {
    pub homes: Vec<Home>,
    /// The registers whose homes are accesses, with those.
    pub moving: Vec<(Register, usize)>,
    pub scratch: usize,
    /// What is the same for every tile, and is run once on each thread.
    pub setup: Vec<Instruction>,
    pub each_tile: Vec<Instruction>,
    pub each_strip: Vec<Instruction>,
    /// The work for one element, in bytes moved or their equivalent.
    pub cost: usize,
}

impl Instruction {
    /// Each register that it reads or writes.
    pub(super) fn registers(&self) -> Vec<Register> {
        match *self {
            Self::Copy { to, from, .. } => vec![to.register, from.register],
            Self::Call { out, inputs: [a, b, c], .. } => vec![out, a, b, c],
            Self::Chain(ref chain) => chain.links.iter().flat_map(Link::registers).collect(),
            Self::FoldRows { out, input, .. } => vec![out, input],
            Self::FoldColumns { sums, spare, input, .. } => vec![sums, spare, input],
        }
    }
}
