//! The sparse primitives: safe code on slices, which checks every index that it follows.

mod align;
mod fold;
mod gustavson;
mod matrix;
mod pointers;
mod product;
mod sample;
mod share;
mod solve;

use polyad_core::primitive::SparseOp;
use polyad_core::{Complex, Dense, Operand, Order, PerAxis, Result, with_number};

use self::matrix::{Failure, Matrix, Outcome, Position, elements, with_bytes};
use crate::arithmetic::{unsigned, with_type};
use crate::execute::{assert_in_main_memory, is_scattered, with_copy_of};

/// Computes each of the results of `op` into new memory. Errors name `operation`.
///
/// # Panics
/// If the primitive does not take such operands at all.
pub fn run_sparse(
    operation: &'static str,
    op: SparseOp,
    operands: &[Operand],
) -> Result<PerAxis<Dense>> {
    assert_in_main_memory(operands);
    if let Some(position) = operands.iter().position(is_scattered) {
        return with_copy_of(operation, operands, position, Some(Order::C), |operands| {
            run_sparse(operation, op, operands)
        });
    }
    let outcome =
        with_number!(operands[0].dtype(), I => launch::<I>(op, operands); I32: i32, I64: i64);
    outcome.map_err(|failure| match failure {
        Failure::Refused(error) => error.during(operation),
        Failure::Malformed => SparseOp::malformed(operation),
    })
}

/// Evaluates `$body` with `$T` naming a type to sum products in. The sign of an integer changes no bit.
macro_rules! with_ring {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_number!(unsigned($dtype), $T => $body;
            U64: u64, F32: f32, F64: f64, Complex64: Complex<f32>, Complex128: Complex<f64>)
    };
}

fn launch<I: Position>(op: SparseOp, operands: &[Operand]) -> Outcome<PerAxis<Dense>> {
    let (first, last) = (elements::<I>(&operands[0]), &operands[operands.len() - 1]);
    let dtype = last.dtype();
    let one = |result| PerAxis::from_iter([result]);
    Ok(match (op, operands) {
        (SparseOp::Expand { len }, [_]) => one(pointers::expand(first, len)?),
        (SparseOp::Compress { rows }, [_]) => one(pointers::compress(first, rows)?),
        (SparseOp::Regroup { rows }, [_, columns, values]) => with_bytes!(dtype, T => {
            pointers::regroup::<I, T>(first, elements(columns), elements(values), dtype, rows)?
        })
        .into_iter()
        .collect(),
        (SparseOp::Align { in_either }, [_, _, _, _, _, _]) => {
            align::align::<I>(&operands[..3], &operands[3..], in_either)?.into()
        }
        (SparseOp::Fold { op, columns }, [_, values]) => one(with_number!(
            dtype, T => fold::fold::<I, T>(op, first, elements(values), columns)?;
            I64: i64, U64: u64, F32: f32, F64: f64, Complex64: Complex<f32>, Complex128: Complex<f64>
        )),
        (SparseOp::Multiply, [a @ .., x]) => {
            one(with_ring!(dtype, T => product::multiply::<I, T>(Matrix::of(a), x)?))
        }
        (SparseOp::MultiplyTransposed { columns }, [a @ .., x]) => one(with_ring!(dtype, T => {
            product::multiply_transposed::<I, T>(Matrix::of(a), columns, x)?
        })),
        (SparseOp::MultiplySparse { columns }, [_, _, _, _, _, _]) => with_ring!(dtype, T => {
            let [a, b] = [&operands[..3], &operands[3..]].map(Matrix::<I, T>::of);
            gustavson::multiply(a, b, columns, dtype)?
        })
        .into_iter()
        .collect(),
        (SparseOp::Sample, [_, columns, a, b]) => {
            one(with_ring!(dtype, T => sample::sample::<I, T>(first, elements(columns), a, b)?))
        }
        (SparseOp::Solve { upper, unit_diagonal }, [a @ .., b]) => {
            one(with_type!(inexact dtype, T => {
                solve::solve::<I, T>(Matrix::of(a), upper, unit_diagonal, b)?
            }))
        }
        _ => panic!("{op:?} gives no results from {operands:?}"),
    })
}
