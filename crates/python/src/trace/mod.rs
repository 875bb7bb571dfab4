//! Derivatives, mapping, compiling, control flow and graphs. `polyad._transforms` handles the options that
//! are about Python's arguments.

mod control;
mod graph;
mod optim;
mod programs;
mod rules;
mod script;
mod tensor_array;
mod transforms;
mod tree;

use polyad::Error;
use pyo3::prelude::*;

pub(crate) use self::script::{is_scripting, keep_checks};
use self::tree::{PyTree, Use};
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::callback::call_back;
use crate::error::{Raised, TraceError};

pub(crate) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    polyad_trace::raw::expect_shared_writes();
    polyad_trace::raw::set_interrupt_check(|| {
        Python::attach(|py| py.check_signals()).map_err(Error::other)
    });
    module.add("TraceError", module.py().get_type::<TraceError>())?;
    module.add_class::<tensor_array::PyTensorArray>()?;
    control::register(module)?;
    graph::register(module)?;
    optim::register(module)?;
    script::register(module)?;
    transforms::register(module)
}

/// Runs Python code inside a Rust function. An exception passes through that unchanged.
pub(crate) fn in_python<T>(code: impl FnOnce() -> Result<T, Raised>) -> polyad::Result<T> {
    code().map_err(Error::from)
}

/// What `function` returns for a tuple of `arguments`, which it may not write to.
fn call<'py>(function: &Object<'py>, arguments: &PyTree) -> Result<Object<'py>, Raised> {
    let arguments = arguments.clone().into_object(function.py(), Use::Argument)?;
    Ok(call_back(function, arguments.cast::<pyo3::types::PyTuple>()?, None)?)
}

/// [`call`], as a function of trees.
fn on_trees<'a>(
    operation: &'static str,
    function: &'a Bound<PyAny>,
) -> impl Fn(&PyTree) -> polyad::Result<PyTree> + 'a {
    move |arguments| in_python(|| PyTree::of(operation, &call(function, arguments)?))
}

/// Unpacks the pair that a function must return. `what` describes it for the error.
fn pair<'py>(
    operation: &'static str,
    what: &str,
    result: &Object<'py>,
) -> Result<[Object<'py>; 2], Raised> {
    if !is_list_or_tuple(result) || result.len()? != 2 {
        polyad_core::bail!(DType, operation, "the function returned a {}", crate::error::type_name(result); "return a pair: {what}");
    }
    Ok([result.get_item(0)?, result.get_item(1)?])
}
