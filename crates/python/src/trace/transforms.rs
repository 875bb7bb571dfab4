//! The transforms, each for a function and a tuple of the arguments that it is to trace.

use std::cell::OnceCell;

use polyad::{Array, Pullback};
use polyad_core::bail;
use polyad_trace::raw::map_over_axes;
use pyo3::prelude::*;
use pyo3::{PyTraverseError, PyVisit};

use super::programs::Programs;
use super::rules::{WeakRule, keep, keeping};
use super::{PyTree, Use, call, in_python, on_trees, pair};
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::error::Result;
use crate::input::Input;
use crate::scalar::Computed;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    // Set rather than added, which would list them in `__all__`.
    module.setattr("_Programs", module.py().get_type::<Programs>())?;
    let functions = [
        wrap_pyfunction!(value_and_grad, module)?,
        wrap_pyfunction!(vjp, module)?,
        wrap_pyfunction!(jvp, module)?,
        wrap_pyfunction!(jacobian, module)?,
        wrap_pyfunction!(vmap, module)?,
        wrap_pyfunction!(custom_vjp, module)?,
        wrap_pyfunction!(checkpoint, module)?,
        wrap_pyfunction!(explain, module)?,
        wrap_pyfunction!(explain_kernels, module)?,
    ];
    functions.iter().try_for_each(|function| {
        module.setattr(function.getattr("__name__")?.cast_into()?, function)
    })
}

/// The result and the auxiliary values of `function`, which has none unless `has_aux`.
fn with_aux<'py>(
    operation: &'static str,
    function: &Object<'py>,
    arguments: &PyTree,
    has_aux: bool,
) -> Result<(Object<'py>, PyTree)> {
    let (py, returned) = (function.py(), call(function, arguments)?);
    let [result, aux] = if has_aux {
        pair(operation, "with `has_aux`, the result and the auxiliary values", &returned)?
    } else {
        [returned, py.None().into_bound(py)]
    };
    Ok((result, PyTree::of(operation, &aux)?))
}

/// The value, the auxiliary values and the gradients.
#[pyfunction(name = "_value_and_grad")]
fn value_and_grad<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    has_aux: bool,
) -> Result<(Computed, Object<'py>, Object<'py>)> {
    let scalar = |arguments: &PyTree| {
        in_python(|| {
            let (result, aux) = with_aux("grad", function, arguments, has_aux)?;
            if is_list_or_tuple(&result) {
                bail!(DType, "grad", "the function returned several values"; "return one number, or pass `has_aux=True`");
            }
            Ok((Array::clone(&*Input::of(&result)?), aux))
        })
    };
    let (py, arguments) = (function.py(), PyTree::of("grad", arguments)?);
    let ((value, aux), gradients) =
        keeping(py, || polyad::value_and_grad_with_aux(scalar)(&arguments)).0?;
    Ok((
        Computed::of(value)?,
        aux.into_object(py, Use::Result)?,
        gradients.into_object(py, Use::Result)?,
    ))
}

/// Takes a cotangent of a function's result to a tuple with one for each argument.
#[pyclass(name = "Pullback", module = "polyad", frozen)]
struct PyPullback {
    pullback: Pullback<PyTree, PyTree>,
    result: PyTree,
    rules: Vec<Py<PyAny>>,
}

#[pymethods]
impl PyPullback {
    #[pyo3(signature = (cotangent, /))]
    fn __call__<'py>(&self, cotangent: &Object<'py>) -> Result<Object<'py>> {
        let (py, cotangent) = (cotangent.py(), self.result.read_cotangent("vjp", cotangent)?);
        self.pullback.apply(&cotangent)?.into_object(py, Use::Result)
    }

    fn __traverse__(&self, visit: PyVisit) -> std::result::Result<(), PyTraverseError> {
        self.rules.iter().try_for_each(|rule| visit.call(rule))
    }
}

/// The result, the pullback and the auxiliary values.
#[pyfunction(name = "_vjp")]
fn vjp<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    has_aux: bool,
) -> Result<(Object<'py>, PyPullback, Object<'py>)> {
    let traced = |arguments: &PyTree| {
        in_python(|| {
            with_aux("vjp", function, arguments, has_aux)
                .and_then(|(result, aux)| Ok((PyTree::of("vjp", &result)?, aux)))
        })
    };
    let (py, arguments) = (function.py(), PyTree::of("vjp", arguments)?);
    let (traced, rules) = keeping(py, || polyad::vjp_with_aux(traced, &arguments));
    let (result, pullback, aux) = traced?;
    Ok((
        result.clone().into_object(py, Use::Result)?,
        PyPullback { pullback, result, rules },
        aux.into_object(py, Use::Result)?,
    ))
}

#[pyfunction(name = "_jvp")]
fn jvp<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    tangents: &Object<'py>,
) -> Result<(Object<'py>, Object<'py>)> {
    let (py, arguments) = (function.py(), PyTree::of("jvp", arguments)?);
    let tangents = arguments.read_cotangent("jvp", tangents)?;
    let (result, rates) =
        keeping(py, || polyad::jvp(on_trees("jvp", function), &arguments, &tangents)).0?;
    Ok((result.into_object(py, Use::Result)?, rates.into_object(py, Use::Result)?))
}

/// The Jacobians, nested like the result, and the auxiliary values. `select` picks from each array's tuple
/// of Jacobians.
#[pyfunction(name = "_jacobian")]
fn jacobian<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    select: &Object<'py>,
    has_aux: bool,
) -> Result<(Object<'py>, Object<'py>)> {
    let (py, nesting) = (function.py(), OnceCell::new());
    let traced = |arguments: &PyTree| {
        in_python(|| {
            let (result, aux) = with_aux("jacobian", function, arguments, has_aux)?;
            let result = PyTree::of("jacobian", &result)?;
            _ = nesting.set(result.nesting());
            Ok((result, aux))
        })
    };
    let arguments = PyTree::of("jacobian", arguments)?;
    let (blocks, aux) = keeping(py, || polyad::jacobians_with_aux(traced)(&arguments)).0?;
    let objects =
        blocks.into_iter().map(|block| Ok(select.call1((block.into_object(py, Use::Result)?,))?));
    let blocks = nesting.get().expect("the function has returned").filled_with(py, objects)?;
    Ok((blocks, aux.into_object(py, Use::Result)?))
}

#[pyfunction(name = "_vmap")]
fn vmap<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    in_axes: &Object<'py>,
    out_axes: &Object<'py>,
    size: Option<usize>,
) -> Result<Object<'py>> {
    let arguments = PyTree::of("vmap", arguments)?;
    let choose = |result: &PyTree| in_python(|| result.axes("out_axes", out_axes));
    let result = map_over_axes(
        on_trees("vmap", function),
        &arguments,
        &arguments.axes("in_axes", in_axes)?,
        size,
        choose,
    )?;
    result.into_object(function.py(), Use::Result)
}

/// `rule` is a `polyad._transforms._Rule`.
#[pyfunction(name = "_custom_vjp")]
fn custom_vjp<'py>(rule: &Object<'py>, arguments: &Object<'py>) -> Result<Object<'py>> {
    const NAME: &str = "custom_vjp";
    let tree = PyTree::of(NAME, arguments)?;
    keep([rule.clone().unbind()]);
    let weak = || WeakRule::new(rule);
    let (function, forward, backward, like) = (weak()?, weak()?, weak()?, tree.clone());
    let custom = polyad::custom_vjp(
        move |arguments| {
            function.with("function", |function| PyTree::of(NAME, &call(function, arguments)?))
        },
        move |arguments| {
            forward.with("forward", |forward| {
                let returned = call(forward, arguments)?;
                let [result, residuals] = pair(NAME, "the result and the residuals", &returned)?;
                Ok((PyTree::of(NAME, &result)?, PyTree::of(NAME, &residuals)?))
            })
        },
        move |residuals: &PyTree, cotangent: &PyTree| {
            backward.with("backward", |backward| {
                let [residuals, cotangent] = [residuals, cotangent]
                    .map(|tree| tree.clone().into_object(backward.py(), Use::Argument));
                like.read_cotangent(NAME, &call_back(backward, (residuals?, cotangent?), None)?)
            })
        },
    );
    custom(&tree)?.into_object(arguments.py(), Use::Result)
}

#[pyfunction(name = "_checkpoint")]
fn checkpoint<'py>(function: &Object<'py>, arguments: &Object<'py>) -> Result<Object<'py>> {
    const NAME: &str = "checkpoint";
    let result = polyad::checkpoint(on_trees(NAME, function))(&PyTree::of(NAME, arguments)?)?;
    result.into_object(function.py(), Use::Result)
}

#[pyfunction(name = "_explain")]
fn explain(function: &Object, arguments: &Object) -> Result<String> {
    Ok(polyad::explain(on_trees("jit", function), &PyTree::of("jit", arguments)?)?)
}

#[pyfunction(name = "_explain_kernels")]
fn explain_kernels(function: &Object, arguments: &Object) -> Result<String> {
    Ok(polyad::explain_kernels(on_trees("jit", function), &PyTree::of("jit", arguments)?)?)
}
