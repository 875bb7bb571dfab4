//! Why a factorisation fails.

use std::fmt;

use polyad_runtime::OutOfMemory;

/// What went wrong with one matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// A pivot is exactly zero.
    Singular,
    /// A pivot of the Cholesky factorisation is zero, negative or NaN.
    NotPositiveDefinite,
    /// An iterative method was given NaN or infinity.
    NotFinite,
    /// An iterative method ran out of steps.
    NoConvergence,
    /// Scratch memory was refused.
    OutOfMemory(OutOfMemory),
}

/// The first matrix of a stack that failed. The outputs then hold arbitrary values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Error {
    /// What went wrong.
    pub fault: Fault,
    /// The matrix's position in its stack.
    pub index: usize,
}

/// The result of work on a stack.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// The result of work on one matrix.
pub(crate) type Outcome<T = ()> = Result<T, Fault>;

impl Fault {
    pub(crate) fn at(self, index: usize) -> Error {
        Error { fault: self, index }
    }
}

impl From<OutOfMemory> for Fault {
    fn from(refusal: OutOfMemory) -> Self {
        Self::OutOfMemory(refusal)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Singular => "is singular",
            Self::NotPositiveDefinite => "is not positive definite",
            Self::NotFinite => "holds NaN or infinity",
            Self::NoConvergence => "did not converge",
            Self::OutOfMemory(refusal) => return write!(f, "needs more scratch memory: {refusal}"),
        })
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "matrix {} {}", self.index, self.fault)
    }
}

impl std::error::Error for Error {}
