//! The instructions that compute one tile.

use polyad_core::DType;

use super::chain::{Chain, Link};
use super::register::{Location, Register, Span};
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
    /// Copies along the tile's rows, its columns or both. With neither, it copies one element.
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
    /// Reduces each row of a tile to one element.
    FoldRows {
        reducer: Erased,
        out: Register,
        input: Register,
    },
    /// Reduces each column of a tile into `sums`, which accumulate over the whole strip.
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
    pub locations: Vec<Location>,
    /// Each register that lies in an array, with the number of its access.
    pub moving: Vec<(Register, usize)>,
    pub scratch: usize,
    /// The instructions whose results are the same for every tile. Each thread runs them once.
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
