//! The transforms, each for a function and a tuple of the arguments that it is to trace.

use std::cell::OnceCell;

use polyad::{Array, Pullback};
use polyad_trace::raw::{Cache, map_over_axes};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use super::{PyTree, Use, call, in_python, on_trees, pair};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Input, unshared};

type Object<'py> = Bound<'py, PyAny>;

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
        wrap_pyfunction!(explain, module)?,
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
) -> Result<(PyArray, Object<'py>, Object<'py>)> {
    let scalar = |arguments: &PyTree| {
        in_python(|| {
            let (result, aux) = with_aux("grad", function, arguments, has_aux)?;
            if super::Node::is_sequence(&result) {
                polyad_core::bail!(DType, "grad", "the function returned several values"; "return one number, or pass `has_aux=True`");
            }
            Ok((Array::clone(&*Input::of(&result)?), aux))
        })
    };
    let (py, ((value, aux), gradients)) =
        (function.py(), polyad::value_and_grad_with_aux(scalar)(&PyTree::of("grad", arguments)?)?);
    Ok((
        PyArray::new(unshared(value)?),
        aux.into_object(py, Use::Result)?,
        gradients.into_object(py, Use::Result)?,
    ))
}

/// Takes a cotangent of a function's result to a tuple with one for each argument.
#[pyclass(name = "Pullback", module = "polyad", frozen)]
struct PyPullback {
    pullback: Pullback<PyTree, PyTree>,
    result: PyTree,
}

#[pymethods]
impl PyPullback {
    #[pyo3(signature = (cotangent, /))]
    fn __call__<'py>(&self, cotangent: &Object<'py>) -> Result<Object<'py>> {
        self.pullback
            .apply(&self.result.read_cotangent("vjp", cotangent)?)?
            .into_object(cotangent.py(), Use::Result)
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
    let (py, (result, pullback, aux)) =
        (function.py(), polyad::vjp_with_aux(traced, &PyTree::of("vjp", arguments)?)?);
    Ok((
        result.clone().into_object(py, Use::Result)?,
        PyPullback { pullback, result },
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
    let (result, rates) = polyad::jvp(
        on_trees("jvp", function),
        &arguments,
        &arguments.read_cotangent("jvp", tangents)?,
    )?;
    Ok((result.into_object(py, Use::Result)?, rates.into_object(py, Use::Result)?))
}

/// The result's nesting, holding for each array what `select` takes from its tuple of Jacobians.
#[pyfunction(name = "_jacobian")]
fn jacobian<'py>(
    function: &Object<'py>,
    arguments: &Object<'py>,
    select: &Object<'py>,
) -> Result<Object<'py>> {
    let (py, nesting, traced) = (function.py(), OnceCell::new(), on_trees("jacobian", function));
    let noting =
        |arguments: &PyTree| traced(arguments).inspect(|result| _ = nesting.set(result.nesting()));
    let blocks = polyad::jacobians(noting)(&PyTree::of("jacobian", arguments)?)?;
    let objects =
        blocks.into_iter().map(|block| Ok(select.call1((block.into_object(py, Use::Result)?,))?));
    nesting.get().expect("the function has returned").filled_with(py, objects)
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

#[pyfunction(name = "_custom_vjp")]
fn custom_vjp<'py>(functions: [Py<PyAny>; 3], arguments: &Object<'py>) -> Result<Object<'py>> {
    const NAME: &str = "custom_vjp";
    let ([function, forward, backward], tree) = (functions, PyTree::of(NAME, arguments)?);
    let like = tree.clone();
    let custom = polyad::custom_vjp(
        move |arguments| Python::attach(|py| on_trees(NAME, function.bind(py))(arguments)),
        move |arguments| {
            in_python(|| {
                Python::attach(|py| {
                    let [result, residuals] = pair(
                        NAME,
                        "the result and the residuals",
                        &call(forward.bind(py), arguments)?,
                    )?;
                    Ok((PyTree::of(NAME, &result)?, PyTree::of(NAME, &residuals)?))
                })
            })
        },
        move |residuals: &PyTree, cotangent: &PyTree| {
            in_python(|| {
                Python::attach(|py| {
                    let [residuals, cotangent] = [residuals, cotangent]
                        .map(|tree| tree.clone().into_object(py, Use::Argument));
                    like.read_cotangent(NAME, &backward.bind(py).call1((residuals?, cotangent?))?)
                })
            })
        },
    );
    custom(&tree)?.into_object(arguments.py(), Use::Result)
}

#[pyfunction(name = "_explain")]
fn explain(function: &Object, arguments: &Object) -> Result<String> {
    Ok(polyad::explain(on_trees("jit", function), &PyTree::of("jit", arguments)?)?)
}

/// The programs of one function.
#[pyclass(name = "_Programs", module = "polyad._native", frozen)]
#[derive(Default)]
struct Programs(Cache<PyTree>);

#[pymethods]
impl Programs {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    /// `function(*arguments, **keywords)`, by its program for such arguments.
    #[pyo3(signature = (function, arguments, keywords, /))]
    fn call<'py>(
        &self,
        function: &Object<'py>,
        arguments: &Bound<'py, PyTuple>,
        keywords: &Bound<'py, PyDict>,
    ) -> Result<Object<'py>> {
        let py = function.py();
        let keywords = (!keywords.is_empty()).then(|| PyTree::of("jit", keywords)).transpose()?;
        let traced = |(arguments, keywords): &(PyTree, Option<PyTree>)| {
            in_python(|| {
                let object = |tree: &PyTree| tree.clone().into_object(py, Use::Argument);
                let (arguments, keywords) =
                    (object(arguments)?, keywords.as_ref().map(object).transpose()?);
                let keywords =
                    keywords.as_ref().map(|keywords| keywords.cast::<PyDict>()).transpose()?;
                PyTree::of("jit", &function.call(arguments.cast::<PyTuple>()?, keywords)?)
            })
        };
        self.0
            .call(traced, &(PyTree::of("jit", arguments)?, keywords), |run| py.detach(run))?
            .into_object(py, Use::Result)
    }
}
