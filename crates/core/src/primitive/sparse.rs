//! The primitives of sparse arrays.

use super::ReduceOp;
use crate::{Error, error};

/// An operation on the dense vectors that make up sparse arrays.
///
/// A *matrix* is three operands in compressed sparse row form: `pointers` to the start of each row
/// and the end of the last, the column `indices`, which rise within a row, and the `values`. The
/// pointers and indices of one call are all `I32` or all `I64`. Values that enter arithmetic share
/// one dtype: `F32`, `F64`, a complex dtype or a 64-bit integer.
///
/// Kernels check each index as they use it, so a broken structure is an error or a wrong answer.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum SparseOp {
    /// Takes `pointers`, and gives the row of each of the `len` entries.
    Expand { len: usize },
    /// Takes each entry's row, in ascending order, and gives the `pointers` of `rows` rows.
    Compress { rows: usize },
    /// Takes each entry's row, column and value, and gives a matrix. Entries keep their order
    /// within a row.
    Regroup { rows: usize },
    /// Takes two matrices, and gives the `I64` pointers and the indices of the union of their
    /// entries if `in_either`, or else of the intersection. It also gives each matrix's values at
    /// those entries, with zero where it has none.
    Align { in_either: bool },
    /// Takes `pointers` and `values`, and gives the sum, minimum or maximum of each row. A row with
    /// fewer than `columns` entries also holds a zero.
    Fold { op: ReduceOp, columns: usize },
    /// A matrix times a dense one.
    Multiply,
    /// The transpose of a matrix with so many `columns`, times a dense one.
    MultiplyTransposed { columns: usize },
    /// A matrix times another with so many `columns`, as a matrix with `I64` pointers.
    MultiplySparse { columns: usize },
    /// Takes `rows`, `columns` and dense `a` and `b`, and gives those elements of `a @ b.T`.
    Sample,
    /// Solves `a x = b` for a dense `x` and `b`, where `a` is one triangle of a square matrix.
    Solve { upper: bool, unit_diagonal: bool },
}

impl SparseOp {
    /// The error for an index that a kernel found out of range or out of order.
    pub fn malformed(operation: &'static str) -> Error {
        error!(
            Value, operation, "the sparse array's indices were changed after it was built";
            "build it from copies of arrays that you mean to change"
        )
    }
}
