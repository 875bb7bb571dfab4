//! What `polyad._script` needs in order to turn Python's statements into branches, loops and checks.

mod arrays;
mod block;
mod kind;

use std::cell::Cell;
use std::sync::Arc;

use polyad::{Array, ErrorKind};
use polyad_array::raw::{self, Derivation, Scope};
use polyad_core::primitive::ArrayType;
use polyad_core::{DType, Site};
use polyad_trace::raw::{self as tracing, lifted};
use pyo3::prelude::*;

use self::kind::{Kind, arrays_of, objects_of};
use super::in_python;
use crate::Object;
use crate::callback::call_back;
use crate::error::Result;
use crate::input::Input;

/// Makes the private submodule. It is set rather than added, which would list it in `__all__`.
pub(super) fn register(parent: &Bound<PyModule>) -> PyResult<()> {
    let module = &PyModule::new(parent.py(), "_script")?;
    module.add_class::<block::PyBlock>()?;
    export!(module => branch repeat set_site check check_lengths call_eagerly is_tracing);
    arrays::register(module)?;
    parent.setattr("_script", module)
}

thread_local!(static IS_SCRIPTING: Cell<bool> = const { Cell::new(false) });

/// Whether a scripted function is being traced on this thread.
pub(crate) fn is_scripting() -> bool {
    IS_SCRIPTING.get()
}

/// In a scripted function, sees that the indices with which `view` picked a `part` of `whole` are checked,
/// even if nothing uses that.
pub(crate) fn keep_checks(view: &Derivation, whole: &Array, part: &Array) -> polyad::Result<()> {
    let may_fail =
        is_scripting() && part.is_traced() && (!view.is_known() || raw::is_dynamic(whole));
    if may_fail && part.ndim() < whole.ndim() { tracing::keep(part) } else { Ok(()) }
}

/// Whether any transform is at work on this thread.
#[pyfunction]
fn is_tracing() -> bool {
    Scope::current() != Scope::Eager
}

/// What the first of the `arms` returns if `condition` is true, and otherwise the second.
#[pyfunction]
fn branch<'py>(
    py: Python<'py>,
    condition: Input,
    arms: [Object<'py>; 2],
    kinds: Vec<Kind>,
) -> Result<Vec<Object<'py>>> {
    let arm = |function: &Object| in_python(|| arrays_of(&call_back(function, (), None)?, &kinds));
    let condition = { condition }.clone();
    objects_of(py, polyad::cond(&condition, || arm(&arms[0]), || arm(&arms[1]))?, &kinds)
}

/// The last state of a loop. Both functions take the state as a list.
#[pyfunction]
fn repeat<'py>(
    test: &Object<'py>,
    body: &Object<'py>,
    initial: &Object<'py>,
    kinds: Vec<Kind>,
) -> Result<Vec<Object<'py>>> {
    let py = test.py();
    let call = |function: &Object<'py>, state: Vec<Array>| -> Result<_> {
        Ok(call_back(function, (objects_of(py, state, &kinds)?,), None)?)
    };
    let goes_on =
        |state: &Vec<Array>| in_python(|| Ok(Input::of(&call(test, state.clone())?)?.clone()));
    let step = |state| in_python(|| arrays_of(&call(body, state)?, &kinds));
    // A loop over constants would run now, and not when the function is called.
    let initial = arrays_of(initial, &kinds)?.iter().map(lifted).collect::<polyad::Result<_>>()?;
    objects_of(py, polyad::while_loop(goes_on, step, initial)?, &kinds)
}

/// Gives a site to the operations that follow. Its method `blame` gets their errors.
#[pyfunction]
fn set_site(site: Option<Py<PyAny>>) {
    tracing::set_site(site.map(|site| Arc::new(site) as Site));
}

/// Makes the program fail here unless `condition` is true. The `values` go in the `message`.
#[pyfunction]
fn check(condition: Input, message: String, values: Vec<Object>) -> Result<()> {
    let values = values.iter().map(|value| Ok(Input::of(value)?.clone())).collect::<Result<_>>()?;
    Ok(tracing::check(&condition.astype(DType::Bool)?, ErrorKind::Value, message, values)?)
}

/// Fails if a function has read a length that is not known yet.
#[pyfunction]
fn check_lengths() -> Result<()> {
    Ok(tracing::check_lengths("script")?)
}

/// Has the program call `function` on a list of the `values`. It returns a list of arrays, and so does
/// this. If it `has_effects` it returns nothing, and is called only when the program runs.
#[pyfunction]
fn call_eagerly<'py>(
    function: &Object<'py>,
    values: &Object<'py>,
    kinds: Vec<Kind>,
    has_effects: bool,
) -> Result<Vec<Object<'py>>> {
    let (py, function, mut inputs) =
        (function.py(), function.clone().unbind(), arrays_of(values, &kinds)?);
    let call = move |inputs: &[Array]| {
        Python::attach(|py| {
            let (was_scripting, count) = (IS_SCRIPTING.replace(false), kinds.len());
            let results = in_python(|| {
                let results = call_back(
                    function.bind(py),
                    (objects_of(py, inputs[..count].to_vec(), &kinds)?,),
                    None,
                )?;
                let all = results.try_iter()?.map(|result| Ok(Input::of(&result?)?.clone()));
                all.chain(has_effects.then(|| Ok(Array::scalar(false)))).collect()
            });
            IS_SCRIPTING.set(was_scripting);
            results
        })
    };
    if has_effects {
        inputs.push(lifted(&Array::scalar(false))?);
        tracing::keep(
            &tracing::eagerly_as(call, &inputs, vec![ArrayType::new(DType::Bool, &[])])?[0],
        )?;
        return Ok(Vec::new());
    }
    let results = polyad::eagerly(call, &inputs)?;
    results.into_iter().map(|result| crate::scalar::computed(py, result)).collect()
}
