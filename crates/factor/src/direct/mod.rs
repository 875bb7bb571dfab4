//! Factorisations by elimination, one matrix at a time, blocked on the matrix product.

pub mod cholesky;
pub mod determinant;
pub mod lu;
pub mod solve;
pub mod triangular;

/// Where to halve `len > unit` items, so that the first part is a whole number of `unit`s.
fn midpoint(len: usize, unit: usize) -> usize {
    (len / 2).next_multiple_of(unit)
}
