//! Errors that are raised only when their branch or loop body really runs.
//!
//! Work on known values is done while a function is traced, so it can fail in code that the program
//! never reaches.

use polyad_array::{Array, raw};
use polyad_core::primitive::ArrayOp;
use polyad_core::{Error, ErrorKind, Result};

use crate::ir::Value;

pub(super) fn is_about_values(error: &Error) -> bool {
    use ErrorKind::{Index, LinAlg, Overflow, Value};
    matches!(error.kind(), Index | LinAlg | Overflow | Value)
}

/// Whether `error` can wait, and `results` has an array that can carry it.
pub(super) fn can_defer(error: &Error, results: &[Value]) -> bool {
    is_about_values(error) && results.iter().any(|result| !result.is_list())
}

/// `results`, each of which fails with `error` when it is computed. `anchor` is any traced array.
pub(super) fn failing(
    operation: &'static str,
    error: &Error,
    anchor: &Array,
    results: Vec<Value>,
) -> Result<Vec<Value>> {
    // The condition must be traced, or the check would fail at once.
    let never = anchor.any(..)?.logical_and(false)?;
    let require = ArrayOp::Require(error.kind(), error.to_string());
    let fail = |result| match result {
        Value::Array(x) => {
            raw::perform_one(operation, require.clone(), vec![x, never.clone()]).map(Value::Array)
        }
        list => Ok(list),
    };
    results.into_iter().map(fail).collect()
}
