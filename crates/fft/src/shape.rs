//! The shape of a batch of transforms, and why one can fail.

use std::fmt;

use polyad_runtime::OutOfMemory;

/// A block of `[outer, len, inner]` in row-major order, where `len` is the transform's length.
///
/// The spectrum of a real line has only `len / 2 + 1` points along the middle axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the type's comment covers them")]
pub struct Shape {
    pub outer: usize,
    pub len: usize,
    pub inner: usize,
}

/// Why a transform was not done. The output may then hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The length is zero, or a slice does not have the size that the shape gives it.
    Shape(Shape),
    /// Scratch memory, or the memory for a plan, was refused.
    OutOfMemory(OutOfMemory),
}

impl From<OutOfMemory> for Error {
    fn from(refusal: OutOfMemory) -> Self {
        Self::OutOfMemory(refusal)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape(Shape { len: 0, .. }) => f.write_str("cannot transform zero points"),
            Self::Shape(shape) => write!(f, "the data does not fit {shape:?}"),
            Self::OutOfMemory(refusal) => refusal.fmt(f),
        }
    }
}

impl std::error::Error for Error {}
