//! Presenting stacks of matrices to the factorisations.

use std::slice::IterMut;

use bytemuck::Pod;
use polyad_core::primitive::{Basis, Factor};
use polyad_core::{Dense, Error, ErrorKind, Layout, Operand, Order, PerAxis, Result, Tuple};
use polyad_factor::{self as routines, Diagonal, Element, Fault, Stack, Triangle, Vectors};

use crate::arithmetic::with_type;
use crate::block::{contents, elements};
use crate::execute::{assert_in_main_memory, is_scattered, with_copy_of};

/// Computes each of `factor`'s results into new memory. Errors name `operation`.
pub fn factorise(
    operation: &'static str,
    factor: Factor,
    operands: &[Operand],
) -> Result<PerAxis<Dense>> {
    assert_in_main_memory(operands);
    let wanted = factor.results(operation, operands)?;
    if let Some(position) = operands.iter().position(is_scattered) {
        return with_copy_of(operation, operands, position, Some(Order::C), |operands| {
            factorise(operation, factor, operands)
        });
    }
    let mut results = PerAxis::new();
    for (dtype, layout) in wanted {
        results.push(Dense::initialised(dtype, layout, false).map_err(|e| e.during(operation))?);
    }
    let outcome =
        with_type!(inexact operands[0].dtype(), T => launch::<T>(factor, operands, &mut results));
    outcome.map_err(|failure| explain(operation, failure, &operands[0]))?;
    Ok(results)
}

fn launch<T: Element>(
    factor: Factor,
    operands: &[Operand],
    results: &mut [Dense],
) -> Result<(), routines::Error> {
    let (a, b) = (stack::<T>(&operands[0]), || stack::<T>(&operands[1]));
    let triangle = |upper| if upper { Triangle::Upper } else { Triangle::Lower };
    let vectors = |basis| match basis {
        None => Vectors::None,
        Some(Basis::Thin) => Vectors::Thin,
        Some(Basis::Full) => Vectors::Full,
    };
    let out = &mut results.iter_mut();
    match factor {
        Factor::Lu => routines::lu(a, next(out), next(out), next(out)),
        Factor::Solve => routines::solve(a, b(), next(out)),
        Factor::SolveTriangular { upper, unit_diagonal } => {
            let diagonal = if unit_diagonal { Diagonal::Unit } else { Diagonal::Stored };
            routines::solve_triangular(a, triangle(upper), diagonal, b(), next(out))
        }
        Factor::Inverse => routines::inv(a, next(out)),
        Factor::Determinant => routines::det(a, next(out)),
        Factor::LogDeterminant => routines::slogdet(a, next(out), next(out)),
        Factor::Cholesky { upper } => routines::cholesky(a, triangle(upper), next(out)),
        Factor::Qr(None) => routines::qr(a, Vectors::None, &mut [], next(out)),
        Factor::Qr(basis) => routines::qr(a, vectors(basis), next(out), next(out)),
        Factor::Svd(basis) => {
            let values = next(out);
            routines::svd(a, vectors(basis), next(out), values, next(out))
        }
        Factor::Eigh { upper, vectors } => {
            routines::eigh(a, triangle(upper), next(out), vectors.then(|| next(out)))
        }
        Factor::Eig { vectors } => routines::eig(a, next(out), vectors.then(|| next(out))),
    }
}

/// The elements of an operand that is contiguous in C order and holds matrices of `T`.
fn stack<'a, T: Pod>(x: &Operand<'a>) -> Stack<'a, T> {
    let (stack, &[rows, columns]) = x.shape().split_last_chunk().expect("the shape rule checks");
    Stack::new(elements(x), stack.iter().product(), rows, columns)
}

/// The elements of the next result, or an empty slice after the last.
fn next<'a, T: Pod>(results: &mut IterMut<'a, Dense>) -> &'a mut [T] {
    results.next().map_or(&mut [], contents)
}

#[cold]
fn explain(operation: &'static str, failure: routines::Error, a: &Operand) -> Error {
    let (stack, matrix) = a.shape().split_at(a.shape().len() - 2);
    let place = Layout::contiguous(stack, Order::C)
        .and_then(|stack| stack.unravel_index(failure.index, Order::C));
    let place = match place {
        Ok(place) if !place.is_empty() => format!(" at index {}", Tuple(&place)),
        _ => String::new(),
    };
    let fix = match failure.fault {
        Fault::Singular => "use `lstsq` or `pinv` for a least-squares answer",
        Fault::NotPositiveDefinite => "check its `eigvalsh`, or add a multiple of the identity",
        Fault::NotFinite => "replace those first, as `nan_to_num` does",
        Fault::NoConvergence => "scale its rows and columns to like sizes",
        Fault::OutOfMemory(refusal) => return Error::from(refusal).during(operation),
    };
    let what = format!("the {} matrix{place} {}", Tuple(matrix), failure.fault);
    Error::new(ErrorKind::LinAlg, operation, what).with_fix(fix)
}
