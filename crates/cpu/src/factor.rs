//! Presenting stacks of matrices to the factorisations.

use polyad_core::primitive::Factor;
use polyad_core::{Dense, Operand, PerAxis, Result};

/// Computes each of `factor`'s results into new memory. Errors name the operation.
pub fn factorise(_: &'static str, factor: Factor, _: &[Operand]) -> Result<PerAxis<Dense>> {
    match factor {}
}
