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
    /// An element for each row and column. Rows are always a whole tile's width apart, so a
    /// narrower tile at an edge has gaps, which are computed too.
    Tile,
}

/// Where a register lies.
#[derive(Clone, Copy)]
pub(super) enum Location {
    /// So many bytes into the scratch.
    Scratch(usize),
    /// At the tile of one of the geometry's accesses.
    Access(usize),
    Constant(Constant),
}

/// A register before allocation gives it a location.
#[derive(Clone, Copy)]
pub(super) struct VirtualRegister {
    pub dtype: DType,
    pub span: Span,
    /// `None` for scratch.
    pub location: Option<Location>,
    /// Whether it is the same for every tile.
    pub is_stationary: bool,
    pub reads: usize,
}
