//! The entry points of kernels whose features are off. No operation that calls them is compiled either,
//! but a recorded program may name any primitive.

use polyad_core::{Error, error};

pub(crate) fn feature(operation: &'static str, name: &str) -> Error {
    error!(Value, operation, "this build has no kernel for it"; "turn on polyad's `{name}` feature")
}

/// Fails.
#[cfg(not(feature = "linalg"))]
pub fn factorise(
    operation: &'static str,
    _: polyad_core::primitive::Factor,
    _: &[polyad_core::Operand],
) -> polyad_core::Result<polyad_core::PerAxis<polyad_core::Dense>> {
    Err(feature(operation, "linalg"))
}

/// Fails.
#[cfg(not(feature = "sparse"))]
pub fn run_sparse(
    operation: &'static str,
    _: polyad_core::primitive::SparseOp,
    _: &[polyad_core::Operand],
) -> polyad_core::Result<polyad_core::PerAxis<polyad_core::Dense>> {
    Err(feature(operation, "sparse"))
}
