//! What `polyad.sparse.linalg` is built on.

use polyad::Array;
use polyad::sparse::linalg::{
    self, Factorization, Iteration, LinearOperator, Lsqr, Spectrum, Which,
};
use polyad_core::bail;
use polyad_solve::raw;
use pyo3::prelude::*;

use super::functions::Sparse;
use super::{sparse_of, wrap};
use crate::Object;
use crate::callback::call_back;
use crate::class::PyArray;
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, create, read_only, unshared};
use crate::trace::in_python;

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    // Set rather than added, which would list them in `__all__`.
    module.setattr("_Operator", module.py().get_type::<PyOperator>())?;
    module.setattr("_Factors", module.py().get_type::<PyFactors>())
}

fn fresh(array: Array) -> Result<PyArray> {
    Ok(PyArray::new(unshared(array)?))
}

/// A Python function of a vector. It may not write to that, and may reuse the memory of its result.
fn product(function: &Object) -> impl Fn(&Array) -> polyad::Result<Array> + Send + Sync + use<> {
    let function = function.clone().unbind();
    let call = move |py: Python, x: &Array| {
        let result = call_back(function.bind(py), (PyArray::new(read_only(x)),), None)?;
        Ok(Input::of(&result)?.copy()?)
    };
    move |x| in_python(|| Python::attach(|py| call(py, x)))
}

/// Tells `function` of a solver's progress.
fn report<T: for<'py> IntoPyObject<'py>>(function: &Py<PyAny>, news: T) -> polyad::Result<()> {
    in_python(|| Python::attach(|py| Ok(call_back(function.bind(py), (news,), None).map(drop)?)))
}

/// `options` after `set`, if there is a `value`.
fn with<O, T>(options: O, value: Option<T>, set: impl FnOnce(O, T) -> O) -> O {
    match value {
        Some(value) => set(options, value),
        None => options,
    }
}

/// A matrix, or a function that multiplies by one.
#[pyclass(name = "_Operator", module = "polyad._native", frozen)]
struct PyOperator(LinearOperator);

/// The solution, SciPy's `info`, and its estimates.
type Fit = (PyArray, usize, usize, [f64; 6], PyArray);

#[pymethods]
impl PyOperator {
    #[new]
    fn new(matrix: &Object) -> Result<Self> {
        Ok(Self(match sparse_of(matrix)? {
            Some(sparse) => sparse.into(),
            None => Input::of(matrix)?.clone().into(),
        }))
    }

    #[staticmethod]
    fn of_functions(
        shape: [usize; 2],
        dtype: PyDType,
        matvec: &Object,
        rmatvec: Option<&Object>,
    ) -> Self {
        let operator = LinearOperator::new(shape, dtype.0, product(matvec));
        Self(with(operator, rmatvec.map(product), LinearOperator::with_adjoint))
    }

    /// The last iterate, and SciPy's `info` as an array.
    #[pyo3(signature = (method, b, guess, tolerances, limit, inverse, *, restart=None, on_iterate=None, on_residual=None))]
    #[allow(clippy::too_many_arguments, reason = "they are SciPy's")]
    fn iterate(
        &self,
        method: &str,
        b: Input,
        guess: Option<Input>,
        tolerances: [f64; 2],
        limit: Option<usize>,
        inverse: Option<&Self>,
        restart: Option<usize>,
        on_iterate: Option<Py<PyAny>>,
        on_residual: Option<Py<PyAny>>,
    ) -> Result<(PyArray, PyArray)> {
        let solver: fn(LinearOperator, &Array, &Iteration) -> _ = match method {
            "cg" => linalg::cg,
            "minres" => linalg::minres,
            "gmres" => linalg::gmres,
            _ => linalg::bicgstab,
        };
        let how = Iteration::new().rtol(tolerances[0]).atol(tolerances[1]).keep_unconverged(true);
        let how = with(how, guess.as_deref(), Iteration::guess);
        let how = with(how, limit, Iteration::max_iterations);
        let how = with(how, inverse.map(|inverse| &inverse.0), Iteration::preconditioner);
        let how = with(how, restart, Iteration::restart);
        let how = with(how, on_iterate, |how, call| {
            how.on_iterate(move |x| report(&call, PyArray::new(x)))
        });
        let how =
            with(how, on_residual, |how, call| how.on_residual(move |norm| report(&call, norm)));
        let (py, b) = (b.py(), &*b);
        let solution = py.detach(|| solver(self.0.clone(), b, &how))?;
        let status = fresh(raw::status_of(&solution).clone())?;
        Ok((fresh(solution.x)?, status))
    }

    fn lsqr(
        &self,
        b: Input,
        guess: Option<Input>,
        settings: [f64; 4],
        limit: Option<usize>,
        variances: bool,
    ) -> Result<Fit> {
        let [damping, of_matrix, of_right_side, condition] = settings;
        let how = Lsqr::new().damping(damping).tolerances(of_matrix, of_right_side);
        let how = how.max_condition(condition).variances(variances).keep_unconverged(true);
        let how = with(with(how, guess.as_deref(), Lsqr::guess), limit, Lsqr::max_iterations);
        let (py, b) = (b.py(), &*b);
        let fit = py.detach(|| linalg::lsqr(&self.0, b, &how))?;
        let estimates = [
            fit.residual_norm,
            fit.damped_residual_norm,
            fit.matrix_norm,
            fit.condition,
            fit.gradient_norm,
            fit.solution_norm,
        ];
        Ok((fresh(fit.x)?, fit.stop as usize, fit.iterations, estimates, fresh(fit.variances)?))
    }

    /// The pairs that have converged.
    fn eigsh(
        &self,
        py: Python,
        search: Search,
        shift: Option<f64>,
        mass: Option<&Self>,
        inverse: Option<&Self>,
    ) -> Result<(PyArray, PyArray)> {
        let how = with(search.spectrum("eigsh")?, shift, Spectrum::shift);
        let how = with(how, mass.map(|mass| &mass.0), Spectrum::mass);
        let how = with(how, inverse.map(|inverse| &inverse.0), Spectrum::inverse);
        let (values, vectors) = py.detach(|| raw::converged_pairs(&self.0, &how))?;
        Ok((fresh(values)?, fresh(vectors)?))
    }

    fn svds(&self, py: Python, search: Search) -> Result<(PyArray, PyArray, PyArray)> {
        let how = search.spectrum("svds")?;
        let (u, s, vh) = py.detach(|| linalg::svds(&self.0, &how))?;
        Ok((fresh(u)?, fresh(s)?, fresh(vh)?))
    }
}

/// SciPy's `k`, `which`, `v0`, `ncv`, `maxiter` and `tol`.
#[derive(FromPyObject)]
struct Search<'py>(isize, String, Option<Object<'py>>, Option<usize>, Option<usize>, f64);

impl Search<'_> {
    fn spectrum(self, operation: &'static str) -> Result<Spectrum> {
        let Self(count, which, start, basis_size, restarts, tolerance) = self;
        let which = match which.as_str() {
            "LM" => Which::LargestMagnitude,
            "SM" => Which::SmallestMagnitude,
            "LA" => Which::Largest,
            "SA" => Which::Smallest,
            "BE" => Which::BothEnds,
            _ => bail!(Value, operation, "`which` is {which:?}"; "use LM, SM, LA, SA or BE"),
        };
        let start = start.as_ref().map(Input::of).transpose()?;
        let how = Spectrum::new(count).which(which).tolerance(tolerance);
        let how = with(how, start.as_deref(), Spectrum::start);
        Ok(with(with(how, basis_size, Spectrum::basis_size), restarts, Spectrum::max_restarts))
    }
}

/// A matrix that is ready to solve with.
#[pyclass(name = "_Factors", module = "polyad._native", frozen)]
struct PyFactors(Factorization);

#[pymethods]
impl PyFactors {
    #[new]
    fn new(py: Python, matrix: Sparse, is_definite: bool) -> Result<Self> {
        let factorize = if is_definite { linalg::cholesky } else { linalg::splu };
        Ok(Self(py.detach(|| factorize(&matrix.0))?))
    }

    #[staticmethod]
    fn spsolve(matrix: Sparse, b: Input) -> Result<PyArray> {
        let (py, b) = (b.py(), &*b);
        create(py, || linalg::spsolve(&matrix.0, b))
    }

    fn solve(&self, b: Input, trans: &str) -> Result<PyArray> {
        let solve = match trans {
            "N" => Factorization::solve,
            "T" => Factorization::solve_transposed,
            "H" => Factorization::solve_adjoint,
            _ => bail!(Value, "solve", "`trans` is {trans:?}"; "use N, T or H"),
        };
        let (py, b) = (b.py(), &*b);
        create(py, || solve(&self.0, b))
    }

    /// SciPy's `L`, `U`, `perm_r` and `perm_c`.
    fn lu<'py>(&self, py: Python<'py>) -> Result<(Object<'py>, Object<'py>, PyArray, PyArray)> {
        let lu = py.detach(|| self.0.lu())?;
        Ok((wrap(py, lu.l)?, wrap(py, lu.u)?, fresh(lu.row_places)?, fresh(lu.column_places)?))
    }
}
