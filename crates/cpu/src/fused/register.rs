//! The registers that hold a tile's values.

use polyad_core::{Constant, DType};

/// The number of a register.
pub(super) type Register = usize;

/// How much of a tile a value varies over, and so how many elements hold it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Span {
    One,
    /// An element for each row.
    Rows,
    /// Its rows are as far apart as a tile that is not at an edge is wide. Any gaps are computed too.
    Tile,
}

/// Where a register lies.
#[derive(Clone, Copy)]
pub(super) enum Home {
    /// So many bytes into the scratch.
    Scratch(usize),
    /// At the tile of one of the geometry's accesses.
    Access(usize),
    Constant(Constant),
}

/// What is known of a register before it has a place.
#[derive(Clone, Copy)]
pub(super) struct Draft {
    pub dtype: DType,
    pub span: Span,
    /// `None` for scratch.
    pub home: Option<Home>,
    /// Whether it is the same for every tile.
    pub is_stationary: bool,
    pub reads: usize,
}
