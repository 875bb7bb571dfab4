//! Presenting stacks of matrices to the factorisations.

use bytemuck::Pod;
use polyad_core::primitive::{Basis, Factor};
use polyad_core::{
    Complex, Dense, Error, ErrorKind, Layout, Operand, Order, PerAxis, Result, Tuple, with_number,
};
use polyad_factor::{self as routines, Diagonal, Element, Fault, Stack, Triangle, Vectors};

use crate::execute::{assert_in_main_memory, with_copy_of};

/// Computes each of `factor`'s results into new memory. Errors name `operation`.
pub fn factorise(
    operation: &'static str,
    factor: Factor,
    operands: &[Operand],
) -> Result<PerAxis<Dense>> {
    assert_in_main_memory(operands);
    let wanted = factor.results(operation, operands)?;
    if let Some(position) = operands.iter().position(|x| !x.layout().is_contiguous(Order::C)) {
        return with_copy_of(operation, operands, position, Some(Order::C), |operands| {
            factorise(operation, factor, operands)
        });
    }
    let mut results = PerAxis::new();
    for (dtype, layout) in wanted {
        results.push(Dense::initialised(dtype, layout, false).map_err(|e| e.during(operation))?);
    }
    let outcome = with_number!(operands[0].dtype(), T => launch::<T>(factor, operands, &mut results);
        F32: f32, F64: f64, Complex64: Complex<f32>, Complex128: Complex<f64>);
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
    let mut out = Outputs(results.iter_mut());
    match factor {
        Factor::Lu => routines::lu(a, out.take(), out.take(), out.take()),
        Factor::Solve => routines::solve(a, b(), out.take()),
        Factor::SolveTriangular { upper, unit_diagonal } => {
            let diagonal = if unit_diagonal { Diagonal::Unit } else { Diagonal::Stored };
            routines::solve_triangular(a, triangle(upper), diagonal, b(), out.take())
        }
        Factor::Inverse => routines::inv(a, out.take()),
        Factor::Determinant => routines::det(a, out.take()),
        Factor::LogDeterminant => routines::slogdet(a, out.take(), out.take()),
        Factor::Cholesky { upper } => routines::cholesky(a, triangle(upper), out.take()),
        Factor::Qr(None) => routines::qr(a, Vectors::None, &mut [], out.take()),
        Factor::Qr(basis) => routines::qr(a, vectors(basis), out.take(), out.take()),
        Factor::Svd(basis) => {
            let values = out.take();
            routines::svd(a, vectors(basis), out.take(), values, out.take())
        }
        Factor::Eigh { upper, vectors } => {
            routines::eigh(a, triangle(upper), out.take(), vectors.then(|| out.take()))
        }
        Factor::Eig { vectors } => routines::eig(a, out.take(), vectors.then(|| out.take())),
    }
}

/// The elements of an operand that is contiguous in C order and holds matrices of `T`.
fn stack<'a, T: Pod>(x: &Operand<'a>) -> Stack<'a, T> {
    let (stack, &[rows, columns]) = x.shape().split_last_chunk().expect("the shape rule checks");
    assert!(x.layout().is_contiguous(Order::C) && x.dtype().itemsize() == size_of::<T>());
    let elements = match x.layout().size() {
        0 => &[],
        // SAFETY: by D1 and D2 the elements are aligned and initialised, and they have no gaps.
        size => unsafe { std::slice::from_raw_parts(x.first().cast(), size) },
    };
    Stack::new(elements, stack.iter().product(), rows, columns)
}

/// New results, to be filled in order.
struct Outputs<'a>(std::slice::IterMut<'a, Dense>);

impl<'a> Outputs<'a> {
    /// The elements of the next result; past the last, none.
    fn take<T: Pod>(&mut self) -> &'a mut [T] {
        let result = self.0.next().filter(|result| result.layout().size() > 0);
        result.map_or(&mut [], |result| {
            bytemuck::cast_slice_mut(result.target().expect("it is new").into_bytes().0)
        })
    }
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
    let (kind, fix) = match failure.fault {
        Fault::Singular => (ErrorKind::LinAlg, "use `lstsq` or `pinv` for a least-squares answer"),
        Fault::NotPositiveDefinite => {
            (ErrorKind::LinAlg, "check its `eigvalsh`, or add a multiple of the identity")
        }
        Fault::NotFinite => (ErrorKind::LinAlg, "replace those first, as `nan_to_num` does"),
        Fault::NoConvergence => (ErrorKind::LinAlg, "scale its rows and columns to like sizes"),
        Fault::OutOfMemory(refusal) => return Error::from(refusal).during(operation),
    };
    let what = format!("the {} matrix{place} {}", Tuple(matrix), failure.fault);
    Error::new(kind, operation, what).with_fix(fix)
}
