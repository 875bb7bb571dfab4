//! Einstein summation, in both of NumPy's calling forms.

use polyad::{Array, DType};
use polyad_core::bail;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyString, PyTuple};

use crate::class::PyArray;
use crate::dtype::{PyDType, given};
use crate::error::Result;
use crate::input::{Input, unshared, work};
use crate::output::{Out, deliver};

exports!(einsum);

/// The sum of products that the subscripts describe: `einsum("ij,jk->ik", a, b)`, or with numbers for
/// letters, `einsum(a, [0, 1], b, [1, 2], [0, 2])`.
///
/// A cheap order of the products is always chosen, whatever `optimize` says. With one operand and no
/// sum, the result is a view.
#[pyfunction]
#[pyo3(signature = (*operands, out=None, dtype=None, optimize=None))]
#[pyo3(text_signature = "(*operands, out=None, dtype=None, optimize=True)")]
fn einsum<'py>(
    operands: &Bound<'py, PyTuple>,
    out: Option<Out<'py>>,
    dtype: Option<PyDType>,
    #[allow(unused_variables, reason = "NumPy's callers pass it")] optimize: Option<&Bound<PyAny>>,
) -> Result<Bound<'py, PyAny>> {
    let (py, (subscripts, operands)) = (operands.py(), separate(operands)?);
    let inputs: Vec<_> = operands.iter().map(Input::of).collect::<Result<_>>()?;
    let arrays: Vec<&Array> = inputs.iter().map(|input| &**input).collect();
    let terms = arrays.iter().map(|x| x.size()).fold(1, usize::saturating_mul);
    let dtype = working_dtype(&arrays, given(dtype), out.as_ref())?;
    let result = work(py, terms, || {
        let convert = |x: &&Array| x.astype(dtype.unwrap_or(x.dtype()));
        let converted: polyad::Result<Vec<_>> = arrays.iter().map(convert).collect();
        Array::einsum(&subscripts, &converted.map_err(|error| error.during("einsum"))?)
    })?;
    let result = match &inputs[..] {
        // With nothing summed away, only the order of the axes has changed, or a diagonal was taken.
        [only] if keeps_every_label(&subscripts) => only.view(result),
        _ => PyArray::new(unshared(result)?),
    };
    deliver(py, "einsum", result, out)
}

/// The dtype that the operands must first take, if any. As in NumPy, `out` joins in the promotion.
fn working_dtype(
    operands: &[&Array],
    asked: Option<DType>,
    out: Option<&Out>,
) -> Result<Option<DType>> {
    let mut dtypes = operands.iter().map(|x| x.dtype());
    let Some(asked) = asked else {
        return Ok(out.map(|out| dtypes.fold(out.array.dtype(), DType::promote)));
    };
    if let Some(lossy) = dtypes.find(|dtype| !dtype.can_cast(asked)) {
        bail!(
            DType, "einsum", "{asked} cannot hold every value of {lossy}";
            "ask for a wider dtype, or convert the operand with `astype`"
        );
    }
    Ok(Some(asked))
}

/// The subscripts as text, and the operands.
fn separate<'py>(arguments: &Bound<'py, PyTuple>) -> Result<(String, Vec<Bound<'py, PyAny>>)> {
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
fn keeps_every_label(subscripts: &str) -> bool {
    let labels = |text: &str| Vec::from_iter(text.chars().filter(|c| c.is_alphabetic()));
    match subscripts.split_once("->") {
        Some((given, kept)) => labels(given).into_iter().all(|label| kept.contains(label)),
        None => labels(subscripts).into_iter().all(|label| subscripts.matches(label).count() == 1),
    }
}
