//! The operands and subscripts of `einsum`, in both of NumPy's calling forms.

use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyString, PyTuple};

use crate::error::Result;

/// The subscripts as text, and the operands.
pub(super) fn separate<'py>(
    arguments: &Bound<'py, PyTuple>,
) -> Result<(String, Vec<Bound<'py, PyAny>>)> {
    let arguments: Vec<_> = arguments.iter().collect();
    match &arguments[..] {
        [first, operands @ ..] if first.is_instance_of::<PyString>() => {
            Ok((first.extract()?, operands.to_vec()))
        }
        [] | [_] => bail!(
            Value, "einsum", "there are no subscripts";
            "pass them first as text, or as a list after each operand"
        ),
        _ => {
            let (pairs, result) = arguments.as_chunks();
            let lists: Vec<_> =
                pairs.iter().map(|[_, list]| spelled(list)).collect::<Result<_>>()?;
            let mut subscripts = lists.join(",");
            if let [result] = result {
                subscripts = format!("{subscripts}->{}", spelled(result)?);
            }
            Ok((subscripts, pairs.iter().map(|[operand, _]| operand.clone()).collect()))
        }
    }
}

/// A list of numbers and ellipses, as letters that sort as the numbers do.
fn spelled(list: &Bound<PyAny>) -> Result<String> {
    let spell = |item: PyResult<Bound<PyAny>>| {
        let item = item?;
        if item.is_instance_of::<PyEllipsis>() {
            return Ok("...".into());
        }
        let number = usize::try_from(item.extract::<isize>()?).ok();
        match number.and_then(|number| ('A'..='Z').chain('a'..='z').nth(number)) {
            Some(letter) => Ok(letter.to_string()),
            None => bail!(Value, "einsum", "subscript {item} is out of range"; "use 0 to 51"),
        }
    };
    list.try_iter()?.map(spell).collect()
}

/// Whether the subscripts of one operand sum over nothing.
pub(super) fn keeps_every_label(subscripts: &str) -> bool {
    let labels = |text: &str| Vec::from_iter(text.chars().filter(|c| c.is_alphabetic()));
    match subscripts.split_once("->") {
        Some((given, kept)) => labels(given).into_iter().all(|label| kept.contains(label)),
        None => labels(subscripts).into_iter().all(|label| subscripts.matches(label).count() == 1),
    }
}
