//! The ways to store a sparse array.

use std::fmt;
use std::str::FromStr;

use polyad_core::{DType, Error, Result, Tuple, bail, error};

/// How a [`SparseArray`](crate::SparseArray) says where its values lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// An index on each axis for each value. It allows any rank, and its memory does not depend on
    /// the shape.
    Coo,
    /// A matrix in compressed rows: each value's column, and a pointer to each row's first value.
    Csr,
    /// A matrix in compressed columns, which is the transpose of one in compressed rows.
    Csc,
    /// Whole sub-arrays along the first axis, and the index of each.
    RowSparse,
}

impl Format {
    const ALL: [Self; 4] = [Self::Coo, Self::Csr, Self::Csc, Self::RowSparse];

    /// `"coo"`, `"csr"`, `"csc"` or `"row_sparse"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Coo => "coo",
            Self::Csr => "csr",
            Self::Csc => "csc",
            Self::RowSparse => "row_sparse",
        }
    }

    pub(crate) fn is_compressed(self) -> bool {
        matches!(self, Self::Csr | Self::Csc)
    }

    /// The format itself, or COO if it cannot hold an array of this rank.
    pub(crate) fn or_coo(self, rank: usize) -> Self {
        if self.is_compressed() && rank != 2 || rank == 0 { Self::Coo } else { self }
    }

    /// Refuses a shape that the format cannot hold.
    pub(crate) fn check(self, operation: &'static str, shape: &[usize]) -> Result<()> {
        polyad_core::layout::checked_size(operation, &vec![1; shape.len()])?;
        if self.or_coo(shape.len()) != self {
            bail!(Shape, operation, "the {self} format cannot hold shape {}", Tuple(shape); "use coo");
        }
        if let Some(len) = shape.iter().find(|&&len| len >= isize::MAX as usize) {
            bail!(Shape, operation, "an axis of length {len} is too long to index");
        }
        Ok(())
    }

    /// The dtype of the indices and pointers for this many `entries`: `I32` if that is enough, and
    /// otherwise `I64`.
    pub(crate) fn index_dtype(self, shape: &[usize], entries: usize) -> DType {
        let indexed = if self == Self::RowSparse { &shape[..1] } else { shape };
        let fits = indexed.iter().chain([&entries]).all(|&len| i32::try_from(len).is_ok());
        if fits { DType::I32 } else { DType::I64 }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL.into_iter().find(|format| format.name().eq_ignore_ascii_case(name)).ok_or_else(
            || error!(Value, "format", "there is no sparse format {name:?}"; "use coo, csr, csc or row_sparse"),
        )
    }
}
