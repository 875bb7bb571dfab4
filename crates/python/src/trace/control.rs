//! Branches and loops.

use std::cell::OnceCell;

use polyad::Scanning;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::{PyTree, Use, in_python, pair};
use crate::Object;
use crate::arguments::length;
use crate::callback::call_back;
use crate::error::Result;
use crate::input::Input;

exports!(cond while_loop scan stop_gradient);

/// Reads each of several results with its dicts in the order of the first.
#[derive(Default)]
struct Alike(OnceCell<PyTree>);

impl Alike {
    fn read(&self, operation: &'static str, object: &Object) -> Result<PyTree> {
        let tree = self.0.get().map_or_else(
            || PyTree::of(operation, object),
            |first| first.read_alike(operation, object),
        )?;
        self.0.get_or_init(|| tree.nesting());
        Ok(tree)
    }
}

/// `true_fun(*operands)` if `pred` is true, and otherwise `false_fun(*operands)`.
///
/// Only the chosen one is computed. If `pred` is traced both are called, once, and must give the
/// same structure, dtypes and ranks.
#[pyfunction]
#[pyo3(signature = (pred, true_fun, false_fun, *operands))]
fn cond<'py>(
    pred: Input,
    true_fun: &Object<'py>,
    false_fun: &Object<'py>,
    operands: &Bound<'py, PyTuple>,
) -> Result<Object<'py>> {
    let (results, condition) = (Alike::default(), pred.clone());
    // The functions may write to the array.
    drop(pred);
    let arm = |function: &Object<'py>| {
        in_python(|| results.read("cond", &call_back(function, operands, None)?))
    };
    polyad::cond(&condition, || arm(true_fun), || arm(false_fun))?
        .into_object(operands.py(), Use::Result)
}

/// Replaces the state by `body_fun(state)` for as long as `cond_fun(state)` is true, and returns it.
///
/// The state keeps its structure, dtypes and ranks. The body
/// may write to its arrays. The loop has derivatives of any order, under `jit` too.
#[pyfunction]
fn while_loop<'py>(
    cond_fun: &Object<'py>,
    body_fun: &Object<'py>,
    init_val: &Object<'py>,
) -> Result<Object<'py>> {
    let (py, states) = (init_val.py(), Alike::default());
    let goes_on = |state: &PyTree| {
        in_python(|| {
            let state = state.clone().into_object(py, Use::Argument)?;
            Ok(Input::of(&call_back(cond_fun, (state,), None)?)?.clone())
        })
    };
    let body = |state: PyTree| {
        in_python(|| {
            let state = state.into_object(py, Use::State)?;
            states.read("while_loop", &call_back(body_fun, (state,), None)?)
        })
    };
    polyad::while_loop(goes_on, body, states.read("while_loop", init_val)?)?
        .into_object(py, Use::State)
}

/// Runs `carry, y = f(carry, x)` for each `x` along the first axis of `xs`, or else `length` times,
/// and returns the last carry and the stacked `y`s. `xs` and `y` may be `None`.
#[pyfunction]
#[pyo3(signature = (f, init, xs=None, length=None, reverse=false))]
fn scan<'py>(
    f: &Object<'py>,
    init: &Object<'py>,
    xs: Option<&Object<'py>>,
    #[pyo3(from_py_with = iteration_count)] length: Option<usize>,
    reverse: bool,
) -> Result<(Object<'py>, Object<'py>)> {
    let (py, states, results) = (init.py(), Alike::default(), Alike::default());
    let step = |state: PyTree, x: &PyTree| {
        in_python(|| {
            let (state, x) =
                (state.into_object(py, Use::State)?, x.clone().into_object(py, Use::Argument)?);
            let returned = call_back(f, (state, x), None)?;
            let [state, y] =
                pair("scan", "the carry and an output, which may be `None`", &returned)?;
            Ok((states.read("scan", &state)?, results.read("scan", &y)?))
        })
    };
    let inputs = PyTree::of("scan", xs.unwrap_or(py.None().bind(py)))?;
    let (state, stacks) = polyad::scan_with(
        step,
        states.read("scan", init)?,
        &inputs,
        Scanning::new().length(length).reverse(reverse),
    )?;
    Ok((state.into_object(py, Use::State)?, stacks.into_object(py, Use::Result)?))
}

fn iteration_count(object: &Object) -> PyResult<Option<usize>> {
    Ok(object.extract::<Option<isize>>()?.map(|count| length("scan", count)).transpose()?)
}

/// The same values, as constants to every derivative. Under `grad` alone they can then be read.
#[pyfunction]
#[pyo3(signature = (x, /))]
fn stop_gradient<'py>(x: &Object<'py>) -> Result<Object<'py>> {
    polyad::stop_gradient(&PyTree::of("stop_gradient", x)?)?.into_object(x.py(), Use::Result)
}
