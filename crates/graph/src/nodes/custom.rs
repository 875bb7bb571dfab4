//! Calling a function that was saved with its own derivative.

use std::sync::Arc;

use polyad_core::{Result, bail};
use polyad_trace::custom_vjp;

use super::{Function, Resources, ValueScope};
use crate::Value;

pub(super) fn call(
    function: &Arc<Function>,
    backward: Option<Arc<Function>>,
    inputs: Vec<Value>,
) -> Result<Vec<Value>> {
    let (plain, same, rule) = (function.clone(), function.clone(), backward.clone());
    let pull = move |inputs: &Vec<Value>, cotangents: &Vec<Value>| match &backward {
        Some(backward) => run(backward, [&inputs[..], cotangents].concat()),
        None => bail!(
            Trace, "grad", "this derivative of a `custom_vjp` function could not be saved as ONNX";
            "differentiate the graph that was traced, or write the rule in operations that ONNX has"
        ),
    };
    custom_vjp(
        move |inputs: &Vec<Value>| run(&plain, inputs.clone()),
        // For a second derivative, the result must depend on the inputs by the same rule.
        move |inputs| Ok((call(&same, rule.clone(), inputs.clone())?, inputs.clone())),
        pull,
    )(&inputs)
}

fn run(function: &Function, inputs: Vec<Value>) -> Result<Vec<Value>> {
    ValueScope::outermost(&Resources::default(), []).run_body(&function.body, inputs)
}
