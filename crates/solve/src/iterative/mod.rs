//! What the iterative solvers of square systems have in common.

mod bicgstab;
mod cg;
mod gmres;
mod minres;

use std::fmt;
use std::sync::Arc;

use polyad_array::Array;
use polyad_core::{DType, Integer, Result, Tuple, bail};
use polyad_trace::raw::Interrupts;

use crate::implicit::{Method, Request, Solved, System, solved};
use crate::operator::{LinearOperator, working_dtype};
use crate::vectors::{Vectors, check_finite, norm, vector};

type Callback<T> = Option<Arc<dyn Fn(T) -> Result<()> + Send + Sync>>;

/// The options of an iterative solver. By default it starts from zero, and stops at a residual of 1e-5 of
/// the right side's norm.
#[derive(Clone)]
#[must_use]
pub struct Iteration {
    guess: Option<Array>,
    rtol: f64,
    atol: f64,
    limit: Option<usize>,
    preconditioner: Option<LinearOperator>,
    restart: usize,
    keep_unconverged: bool,
    on_iterate: Callback<Array>,
    on_residual: Callback<f64>,
}

impl Default for Iteration {
    fn default() -> Self {
        Self {
            guess: None,
            rtol: 1e-5,
            atol: 0.0,
            limit: None,
            preconditioner: None,
            restart: 20,
            keep_unconverged: false,
            on_iterate: None,
            on_residual: None,
        }
    }
}

impl Iteration {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The vector to start from.
    #[doc(alias = "x0")]
    pub fn guess(self, guess: &Array) -> Self {
        Self { guess: Some(guess.clone()), ..self }
    }

    /// The norm of the residual that is small enough, as a share of that of the right side.
    pub fn rtol(self, rtol: f64) -> Self {
        Self { rtol, ..self }
    }

    /// A norm of the residual that is small enough in any case.
    pub fn atol(self, atol: f64) -> Self {
        Self { atol, ..self }
    }

    /// The most iterations; by default ten for each unknown. Those of [`gmres`] count each step of a cycle.
    #[doc(alias = "maxiter")]
    pub fn max_iterations(self, limit: impl Integer) -> Self {
        Self { limit: Some(limit.to_isize().max(0) as usize), ..self }
    }

    /// An approximation to the inverse of the matrix.
    #[doc(alias = "M")]
    pub fn preconditioner(self, inverse: impl Into<LinearOperator>) -> Self {
        Self { preconditioner: Some(inverse.into()), ..self }
    }

    /// The steps in a cycle of [`gmres`]; by default 20.
    pub fn restart(self, steps: usize) -> Self {
        Self { restart: steps, ..self }
    }

    /// Whether a solver that does not converge gives its last iterate, and not an error.
    pub fn keep_unconverged(self, keep_unconverged: bool) -> Self {
        Self { keep_unconverged, ..self }
    }

    /// What to call with each iterate. [`gmres`] has one at the end of each cycle. An error stops the solver.
    #[doc(alias = "callback")]
    pub fn on_iterate(self, call: impl Fn(Array) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { on_iterate: Some(Arc::new(call)), ..self }
    }

    /// What to call after each iteration, with the residual's norm as a share of the right side's.
    pub fn on_residual(self, call: impl Fn(f64) -> Result<()> + Send + Sync + 'static) -> Self {
        Self { on_residual: Some(Arc::new(call)), ..self }
    }
}

impl fmt::Debug for Iteration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { rtol, atol, limit, .. } = self;
        f.debug_struct("Iteration")
            .field("rtol", rtol)
            .field("atol", atol)
            .field("max_iterations", limit)
            .finish_non_exhaustive()
    }
}

/// What an iterative solver found.
#[derive(Clone, Debug)]
pub struct Solution {
    /// The solution. It has derivatives by the right side and by the matrix's stored values.
    pub x: Array,
    iterations: Array,
    status: Array,
}

impl Solution {
    /// How many iterations it took.
    ///
    /// # Errors
    /// Under `jit` or `vmap`, where that is not known yet; and so does [`has_converged`](Self::has_converged).
    pub fn iterations(&self) -> Result<usize> {
        Ok(self.iterations.item::<i64>()? as usize)
    }

    /// Whether it reached the tolerance. Only with [`Iteration::keep_unconverged`] can it fail to.
    pub fn has_converged(&self) -> Result<bool> {
        Ok(self.status.item::<i64>()? == 0)
    }
}

/// SciPy's `info`, as a 0-d array: zero, or the iterations that ran out, or a negative code for a breakdown.
pub fn status_of(solution: &Solution) -> &Array {
    &solution.status
}

/// The conjugate gradient method (Hestenes and Stiefel, 1952), for a Hermitian positive definite matrix.
///
/// # Errors
/// If the shapes do not fit, or it does not converge. The same holds for the other solvers.
///
/// ```
/// # use polyad::{prelude::*, sparse::{SparseArray, linalg::{Iteration, cg}}};
/// let a = SparseArray::diags(&[array![-1.0], array![2.0], array![-1.0]], &[-1, 0, 1], &[3, 3])?;
/// let solution = cg(&a, &array![1.0, 0.0, 1.0], &Iteration::new().rtol(1e-10))?;
/// assert_eq!((solution.iterations()?, solution.x.round()?), (2, array![1.0, 1.0, 1.0]));
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn cg(a: impl Into<LinearOperator>, b: &Array, how: &Iteration) -> Result<Solution> {
    solve(Solver { name: "cg", iterate: cg::iterate, is_hermitian: true }, &a.into(), b, how)
}

/// The minimal residual method (Paige and Saunders, 1975), for a Hermitian matrix that may be indefinite.
///
/// As in SciPy, `rtol` is a share of the matrix's norm times the solution's, which is a looser bound than
/// that of the others. For a singular matrix it gives a least-squares solution.
pub fn minres(a: impl Into<LinearOperator>, b: &Array, how: &Iteration) -> Result<Solution> {
    solve(
        Solver { name: "minres", iterate: minres::iterate, is_hermitian: true },
        &a.into(),
        b,
        how,
    )
}

/// The restarted generalised minimal residual method (Saad and Schultz, 1986), for any square matrix.
pub fn gmres(a: impl Into<LinearOperator>, b: &Array, how: &Iteration) -> Result<Solution> {
    solve(Solver { name: "gmres", iterate: gmres::iterate, is_hermitian: false }, &a.into(), b, how)
}

/// The stabilised biconjugate gradient method (van der Vorst, 1992), for any square matrix.
pub fn bicgstab(a: impl Into<LinearOperator>, b: &Array, how: &Iteration) -> Result<Solution> {
    solve(
        Solver { name: "bicgstab", iterate: bicgstab::iterate, is_hermitian: false },
        &a.into(),
        b,
        how,
    )
}

#[derive(Clone, Copy)]
struct Solver {
    name: &'static str,
    /// Improves an iterate, whose residual it is given, until the [`Run`] says to stop or it breaks down.
    iterate: fn(&mut Run, Array, Array) -> Result<(Array, Ending)>,
    is_hermitian: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Converged,
    Exhausted,
    /// It would divide by zero. This holds SciPy's code for that.
    Breakdown(i64),
}

fn solve(solver: Solver, a: &LinearOperator, b: &Array, how: &Iteration) -> Result<Solution> {
    let (name, len) = (solver.name, a.side(solver.name)?);
    if let Some(shape) =
        how.preconditioner.as_ref().map(LinearOperator::shape).filter(|&shape| shape != a.shape())
    {
        bail!(Shape, name, "the preconditioner has shape {}", Tuple(shape); "give it the matrix's {}", Tuple(a.shape()));
    }
    if !(how.rtol >= 0.0 && how.atol >= 0.0) || how.restart == 0 {
        bail!(Value, name, "`rtol` is {}, `atol` {} and `restart` {}", how.rtol, how.atol, how.restart; "use positive numbers");
    }
    let others = how
        .guess
        .iter()
        .map(Array::dtype)
        .chain(how.preconditioner.iter().map(LinearOperator::dtype));
    let kinds = others.filter(|dtype| dtype.is_complex()).map(|_| DType::Complex64);
    let dtype = working_dtype([working_dtype([a.dtype(), b.dtype()])].into_iter().chain(kinds));
    let system = System {
        a: a.prepared(dtype)?.0,
        b: vector(name, "`b`", b, len)?.astype(dtype)?,
        guess: how
            .guess
            .as_ref()
            .map(|guess| vector(name, "the guess", guess, len)?.astype(dtype))
            .transpose()?,
        preconditioner: how
            .preconditioner
            .as_ref()
            .map(|own| own.prepared(dtype).map(|own| own.0))
            .transpose()?,
    };
    let how = Iteration { guess: None, preconditioner: None, ..how.clone() };
    let method: Method = Arc::new(move |system, request| {
        Run::solve(solver, system, request, &how).map_err(|error| error.during(name))
    });
    let [x, iterations, status] =
        solved(&method, &system, Request { is_adjoint: false, is_derivative: false })?;
    Ok(Solution { x, iterations, status })
}

/// One solve under way. Its right side has been scaled to a norm near one.
struct Run<'a> {
    a: LinearOperator,
    b: Array,
    preconditioner: Option<LinearOperator>,
    vectors: Vectors,
    how: &'a Iteration,
    /// What the right side was divided by, and its norm since.
    scale: f64,
    norm: f64,
    tolerance: f64,
    iterations: usize,
    limit: usize,
    residual: f64,
    interrupts: Interrupts,
}

impl Run<'_> {
    fn solve(solver: Solver, system: &System, request: Request, how: &Iteration) -> Result<Solved> {
        let (mut a, mut preconditioner) =
            (system.operator(), system.preconditioner.clone().map(LinearOperator));
        if request.is_adjoint && !solver.is_hermitian {
            (a, preconditioner) = (
                a.adjoint(),
                preconditioner.filter(LinearOperator::has_adjoint).map(|own| own.adjoint()),
            );
        }
        // A derivative's right side has a scale of its own, and nobody would see that it had not converged.
        let quiet = Iteration {
            atol: 0.0,
            keep_unconverged: false,
            on_iterate: None,
            on_residual: None,
            ..how.clone()
        };
        let how = if request.is_derivative { &quiet } else { how };
        let finished = |x, iterations: usize, status: i64| {
            Ok([x, Array::scalar(iterations as i64), Array::scalar(status)])
        };
        check_finite(solver.name, "`b`", &system.b)?;
        let size = norm(&system.b)?;
        if size == 0.0 {
            return finished(system.b.zeros_like()?, 0, 0);
        }
        // A power of two changes no digit, and keeps the squares in range.
        let scale = size.log2().floor().exp2();
        let mut run = Run {
            b: system.b.divide(scale)?,
            preconditioner,
            vectors: Vectors::new(system.b.dtype()),
            how,
            scale,
            norm: size / scale,
            tolerance: how.atol.max(how.rtol * size) / scale,
            iterations: 0,
            limit: how.limit.unwrap_or(system.b.size().saturating_mul(10)),
            residual: size / scale,
            interrupts: Interrupts::default(),
            a,
        };
        let x = system
            .guess
            .as_ref()
            .map_or_else(|| run.b.zeros_like(), |guess| guess.divide(scale))?;
        let residual = if system.guess.is_some() { run.residual_of(&x)? } else { run.b.clone() };
        let (x, ending) = match run.ending() {
            Some(ending) => (x, ending),
            None => (solver.iterate)(&mut run, x, residual)?,
        };
        let (count, share) = (run.iterations, run.residual / run.norm);
        let subject = if request.is_derivative { "the solve for a derivative" } else { "it" };
        match ending {
            Ending::Converged => finished(x.multiply(scale)?, count, 0),
            Ending::Exhausted if how.keep_unconverged => {
                finished(x.multiply(scale)?, count, count.max(1) as i64)
            }
            Ending::Breakdown(code) if how.keep_unconverged => {
                finished(x.multiply(scale)?, count, code)
            }
            Ending::Exhausted => bail!(
                LinAlg, solver.name, "after {count} iterations {subject} has a relative residual of {share:.2e}";
                "allow more iterations, or give a preconditioner"
            ),
            Ending::Breakdown(_) => bail!(
                LinAlg, solver.name, "{subject} broke down after {count} iterations, at a relative residual of {share:.2e}";
                "check that the matrix is finite and suits the method, or use `gmres`"
            ),
        }
    }

    /// `b - a @ x`, whose norm it notes.
    fn residual_of(&mut self, x: &Array) -> Result<Array> {
        let residual;
        (residual, self.residual) =
            self.vectors.measured(&[(1.0, &self.b), (-1.0, &self.a.matvec(x)?)])?;
        Ok(residual)
    }

    fn preconditioned(&self, x: &Array) -> Result<Array> {
        self.preconditioner.as_ref().map_or(Ok(x.clone()), |inverse| inverse.matvec(x))
    }

    /// Counts an iteration that left a `residual` of this norm.
    fn count(&mut self, residual: f64) -> Result<()> {
        (self.iterations, self.residual) = (self.iterations + 1, residual);
        self.interrupts.check()?;
        self.how.on_residual.iter().try_for_each(|call| call(residual / self.norm))
    }

    fn report(&self, x: &Array) -> Result<()> {
        self.how.on_iterate.iter().try_for_each(|call| call(x.multiply(self.scale)?))
    }

    /// Why to stop now, if there is a reason.
    fn ending(&self) -> Option<Ending> {
        match self.residual {
            residual if residual <= self.tolerance => Some(Ending::Converged),
            residual if !residual.is_finite() => Some(Ending::Breakdown(-10)),
            _ => (self.iterations >= self.limit).then_some(Ending::Exhausted),
        }
    }
}
