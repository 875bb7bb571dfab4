//! A solve as one operation, whose derivative is one more solve.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Result};
use polyad_trace::raw::{arrays_within, eagerly_as, with_arrays_within};
use polyad_trace::{custom_vjp, impl_tree, leafwise};

use crate::operator::{Form, LinearOperator, conjugate};

/// `a @ x = b`, with all in one dtype.
#[derive(Clone)]
pub(crate) struct System {
    pub a: Form,
    pub b: Array,
    /// These change how the solution is found, and not what it is.
    pub guess: Option<Array>,
    pub preconditioner: Option<Form>,
}
impl_tree!(System { a, b, guess, preconditioner });

/// The solution, the number of iterations, and SciPy's `info`.
pub(crate) type Solved = [Array; 3];

/// Which system a method is asked to solve.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Request {
    /// Whether it is that of the conjugate transpose.
    pub is_adjoint: bool,
    /// Whether a derivative asks, and not the caller.
    pub is_derivative: bool,
}

/// Solves a system whose arrays are not traced.
pub(crate) type Method = Arc<dyn Fn(&System, Request) -> Result<Solved> + Send + Sync>;

/// What `method` gives, under any transform.
pub(crate) fn solved(method: &Method, system: &System, request: Request) -> Result<Solved> {
    if !arrays_within(system).iter().any(Array::is_traced) {
        return method(system, request);
    }
    let (plain, forward, backward) = (method.clone(), method.clone(), method.clone());
    custom_vjp(
        move |system| at_run_time(plain.clone(), system, request),
        move |system| {
            let solution = solved(&forward, system, request)?;
            Ok((solution.clone(), (system.clone(), solution[0].clone())))
        },
        move |(system, x): &(System, Array), [cotangent, ..]: &Solved| {
            pulled(&backward, system, request, x, cotangent)
        },
    )(system)
}

fn at_run_time(method: Method, system: &System, request: Request) -> Result<Solved> {
    let count = ArrayType::new(DType::I64, &[]);
    let results = vec![ArrayType::new(system.b.dtype(), system.b.shape()), count.clone(), count];
    let template = system.clone();
    let run = move |arrays: &[Array]| {
        Ok(method(&with_arrays_within(&template, arrays)?, request)?.into())
    };
    Ok(eagerly_as(run, &arrays_within(system), results)?.try_into().expect("it has three results"))
}

/// The system's cotangent. With `y` the solution of the transposed system for that of `x`, it is `y` for
/// the right side, and `-y x'` for the matrix.
fn pulled(
    method: &Method,
    system: &System,
    request: Request,
    x: &Array,
    cotangent: &Array,
) -> Result<System> {
    let other = System { b: conjugate(cotangent)?, guess: None, ..system.clone() };
    let [y, ..] =
        solved(method, &other, Request { is_adjoint: !request.is_adjoint, is_derivative: true })?;
    let y = conjugate(&y)?;
    let columns = |x: &Array| if x.ndim() == 1 { x.expand_dims(1) } else { Ok(x.clone()) };
    let (left, right) = match request.is_adjoint {
        false => (columns(&y)?, columns(x)?),
        true => (columns(&conjugate(x)?)?, columns(&conjugate(&y)?)?),
    };
    let (left, right) = (left.negative()?, right.t());
    let a = match &system.a {
        Form::Dense(_) => Form::Dense(left.matmul(&right)?),
        Form::Sparse(pattern) => Form::Sparse(pattern.sampled_matmul(&left, &right)?),
        functions => functions.clone(),
    };
    let (guess, preconditioner) =
        leafwise::map(&(system.guess.clone(), system.preconditioner.clone()), Array::zeros_like)?;
    Ok(System { a, b: y, guess, preconditioner })
}

impl System {
    pub(crate) fn operator(&self) -> LinearOperator {
        LinearOperator(self.a.clone())
    }
}
