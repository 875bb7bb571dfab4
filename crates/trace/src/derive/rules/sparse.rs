//! Sparse primitives, by their stored values and their dense operands.

use polyad_array::Array;
use polyad_array::raw::{apply_sparse, iota_along};
use polyad_core::Result;
use polyad_core::primitive::{ReduceOp, SparseOp};

use super::Step;
use super::movement::zeros;

fn apply(op: SparseOp, inputs: &[&Array]) -> Result<Array> {
    apply_sparse("grad", op, inputs).map(|[result]| result)
}

/// The row of each of `len` entries.
fn rows_of(pointers: &Array, len: usize) -> Result<Array> {
    apply(SparseOp::Expand { len }, &[pointers])
}

/// For each of `len` positions, the sum of the `terms` whose index it is.
fn totals(indices: &Array, terms: &Array, len: usize) -> Result<Array> {
    let mut sums = zeros(terms.dtype(), &[&[len], &terms.shape()[1..]].concat())?;
    sums.add_at(indices, terms, 0)?;
    Ok(sums)
}

pub(super) fn sparse(step: &mut Step, op: SparseOp, g: &Array) -> Result<()> {
    match (op, &step.inputs_from(0)[..]) {
        (SparseOp::Regroup { .. }, [rows, columns, values]) => step.give(2, || {
            let [_, _, order] =
                apply_sparse("grad", op, &[rows, columns, &iota_along(values.size(), 0, 1)?])?;
            totals(&order, g, values.size())
        }),
        (SparseOp::Fold { op: ReduceOp::Sum, .. }, [pointers, values]) => {
            step.give(1, || g.take(&rows_of(pointers, values.size())?, 0))
        }
        (SparseOp::Fold { .. }, [pointers, values]) => {
            let rows = rows_of(pointers, values.size())?;
            let is_extreme = values.equal(step.output(0).take(&rows, 0)?)?;
            let ties =
                totals(&rows, &is_extreme.astype(g.dtype().to_real())?, g.size())?.maximum(1)?;
            step.give(1, || is_extreme.select(g.divide(ties)?.take(&rows, 0)?, 0))
        }
        (SparseOp::Multiply, [pointers, indices, values, x]) => {
            step.give(2, || {
                apply(SparseOp::Sample, &[&rows_of(pointers, values.size())?, indices, g, x])
            })?;
            let transposed = SparseOp::MultiplyTransposed { columns: x.shape()[0] };
            step.give(3, || apply(transposed, &[pointers, indices, values, g]))
        }
        (SparseOp::MultiplyTransposed { .. }, [pointers, indices, values, x]) => {
            step.give(2, || {
                apply(SparseOp::Sample, &[&rows_of(pointers, values.size())?, indices, x, g])
            })?;
            step.give(3, || apply(SparseOp::Multiply, &[pointers, indices, values, g]))
        }
        (SparseOp::Sample, [rows, columns, a, b]) => {
            let product = |own: &Array, len: usize, others: &Array, x: &Array| {
                let [pointers, indices, values] =
                    apply_sparse("grad", SparseOp::Regroup { rows: len }, &[own, others, g])?;
                apply(SparseOp::Multiply, &[&pointers, &indices, &values, x])
            };
            step.give(2, || product(rows, a.shape()[0], columns, b))?;
            step.give(3, || product(columns, b.shape()[0], rows, a))
        }
        (SparseOp::Solve { upper, unit_diagonal }, [pointers, columns, values, b]) => {
            let (rows, x) = (rows_of(pointers, values.size())?, step.output(0));
            let transposed: [_; 3] = apply_sparse(
                "grad",
                SparseOp::Regroup { rows: b.shape()[0] },
                &[columns, &rows, values],
            )?;
            let [pointers, indices, values] = transposed.each_ref();
            let by_b = apply(
                SparseOp::Solve { upper: !upper, unit_diagonal },
                &[pointers, indices, values, g],
            )?;
            step.give(2, || {
                let inwards =
                    if upper { columns.subtract(&rows)? } else { rows.subtract(columns)? };
                let is_read = inwards.greater_equal(i32::from(unit_diagonal))?;
                is_read.select(apply(SparseOp::Sample, &[&rows, columns, &by_b, x])?.negative()?, 0)
            })?;
            step.give(3, || Ok(by_b))
        }
        _ => unreachable!("{op:?} is applied only to indices and to values that are not traced"),
    }
}
