//! Sorting and searching.

use polyad::{Array, Side, Sorting};
use polyad_core::bail;
use pyo3::prelude::*;

use super::named;
use crate::Object;
use crate::arguments::{Integers, along, length};
use crate::class::PyArray;
use crate::error::Result;
use crate::input::{Arrays, Input, Value, create};
use crate::scalar::Computed;

exports! {
    sort argsort sort_with_indices sort_rows sort_columns top_k searchsorted partition
    argpartition lexsort sort_complex
}

/// Runs a sort along `axis`, or on the flattened array.
fn sorted<T: Send>(
    x: &Input,
    method: fn(&Array, Sorting) -> polyad::Result<T>,
    (axis, descending, stable): (Option<isize>, bool, bool),
) -> Result<T> {
    x.run(|x| {
        let (x, axis) = along(x, axis)?;
        method(&x, Sorting::along(axis).descending(descending).stable(stable))
    })
}

/// Refuses the `order` that names the fields of records to sort by.
fn refuse_fields(operation: &'static str, order: Option<&Object>) -> Result<()> {
    if let Some(order) = order {
        bail!(Value, operation, "an array of numbers has no field {order:?}"; "leave `order` out, or use `lexsort`");
    }
    Ok(())
}

/// Whether a sort must be stable, by NumPy's `kind` or by `stable`.
fn is_stable(operation: &'static str, kind: Option<&str>, stable: Option<&Object>) -> Result<bool> {
    Ok(match (kind, stable) {
        (None, None) => true,
        (None, Some(stable)) => stable.is_truthy()?,
        (Some(_), Some(_)) => {
            bail!(Value, operation, "`kind` and `stable` are one option"; "give only one")
        }
        // NumPy reads only the first letter, so programs also write "merge" and "quick".
        (Some(kind), None) if kind.starts_with(['s', 'S', 'm', 'M']) => true,
        (Some(kind), None) if kind.starts_with(['q', 'Q', 'h', 'H']) => false,
        (Some(kind), None) => bail!(
            Value, operation, "there is no kind {kind:?}";
            "use \"stable\", \"mergesort\", \"quicksort\" or \"heapsort\""
        ),
    })
}

macro_rules! sorts {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        ///
        /// NaN is greater than every number. Equal values keep their order, unless `stable` is false
        /// or `kind` is "quicksort" or "heapsort".
        #[pyfunction]
        #[pyo3(signature = (a, axis=-1, kind=None, order=None, *, descending=false, stable=None))]
        #[pyo3(text_signature = "(a, axis=-1, kind=None, order=None, *, descending=False, stable=None)")]
        fn $name(
            a: Input,
            axis: Option<isize>,
            kind: Option<&str>,
            order: Option<&Bound<PyAny>>,
            descending: bool,
            stable: Option<&Bound<PyAny>>,
        ) -> Result<PyArray> {
            refuse_fields(stringify!($name), order)?;
            let options = (axis, descending, is_stable(stringify!($name), kind, stable)?);
            sorted(&a, Array::$name, options).map(PyArray::new)
        }
    )*};
}

sorts! {
    sort "A copy that is sorted along `axis`.";
    argsort "The positions along `axis` that would sort the array.";
}

macro_rules! partitions {
    ($($name:ident $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (a, kth, axis=-1, kind="introselect", order=None))]
        #[pyo3(text_signature = "(a, kth, axis=-1, kind='introselect', order=None)")]
        fn $name(
            a: Input,
            kth: Integers,
            axis: Option<isize>,
            kind: &str,
            order: Option<&Bound<PyAny>>,
        ) -> Result<PyArray> {
            refuse_fields(stringify!($name), order)?;
            if kind != "introselect" {
                bail!(Value, stringify!($name), "there is no kind {kind:?}"; "use \"introselect\"");
            }
            a.compute(|a| along(a, axis).and_then(|(a, axis)| a.$name(&kth.values, axis)))
        }
    )*};
}

partitions! {
    partition "A copy with the sorted value at each position `kth`, and none out of order with it.";
    argpartition "Positions along `axis` that would `partition` the array.";
}

/// The positions along `axis` that would sort by the last of `keys`, with ties settled by the key
/// before it, and so on.
#[pyfunction]
#[pyo3(signature = (keys, axis=-1))]
#[pyo3(text_signature = "(keys, axis=-1)")]
fn lexsort(py: Python, keys: Arrays, axis: isize) -> Result<Computed> {
    keys.compute(py, |keys| Array::lexsort(keys, axis)).map(Computed)
}

/// A copy that is sorted along the last axis, as complex numbers.
#[pyfunction]
fn sort_complex(a: Input) -> Result<PyArray> {
    a.compute(Array::sort_complex)
}

/// What `sort` and `argsort` give, as a pair.
#[pyfunction]
#[pyo3(signature = (x, /, axis=-1, *, descending=false, stable=true))]
#[pyo3(text_signature = "(x, /, axis=-1, *, descending=False, stable=True)")]
fn sort_with_indices<'py>(
    x: Input<'_, 'py>,
    axis: Option<isize>,
    descending: bool,
    stable: bool,
) -> Result<Object<'py>> {
    let (values, indices) = sorted(&x, Array::sort_with_indices, (axis, descending, stable))?;
    named(x.py(), "ValuesAndIndices", [values, indices])
}

/// The `k` largest values along `axis`, largest first, and their positions. With `mode="smallest"`,
/// the smallest values, smallest first.
#[pyfunction]
#[pyo3(signature = (x, /, k, axis=-1, *, mode="largest"))]
#[pyo3(text_signature = "(x, /, k, axis=-1, *, mode='largest')")]
fn top_k<'py>(x: Input<'_, 'py>, k: isize, axis: isize, mode: &str) -> Result<Object<'py>> {
    let method = match mode {
        "largest" => Array::top_k,
        "smallest" => Array::bottom_k,
        _ => bail!(Value, "top_k", "there is no mode {mode:?}"; "use \"largest\" or \"smallest\""),
    };
    let k = length("top_k", k)?;
    let (values, indices) = x.run(|x| method(x, k, axis))?;
    named(x.py(), "ValuesAndIndices", [values, indices])
}

/// The rows of a matrix in the order of their values in column `by`, stably.
#[pyfunction]
#[pyo3(signature = (x, /, by, descending=false))]
fn sort_rows(x: Input, by: isize, descending: bool) -> Result<PyArray> {
    x.compute(|x| x.sort_rows(by, descending))
}

/// The columns of a matrix in the order of their values in row `by`, stably.
#[pyfunction]
#[pyo3(signature = (x, /, by, descending=false))]
fn sort_columns(x: Input, by: isize, descending: bool) -> Result<PyArray> {
    x.compute(|x| x.sort_columns(by, descending))
}

/// Where each of `v` would go in the vector `a`, which is ascending, or is so in the order of
/// `sorter`: before its equals, or with `side="right"` after them.
#[pyfunction]
#[pyo3(signature = (a, v, side="left", sorter=None))]
fn searchsorted(a: Input, v: Value, side: &str, sorter: Option<Input>) -> Result<Computed> {
    let side = match side {
        "left" => Side::Left,
        "right" => Side::Right,
        _ => bail!(Value, "searchsorted", "there is no side {side:?}"; "use \"left\" or \"right\""),
    };
    let (py, a, values, sorter) = (a.py(), &*a, v.operand(), sorter.as_deref());
    let positions = create(py, || match sorter {
        None => a.searchsorted(values, side),
        Some(sorter) => a.searchsorted_by(values, side, sorter),
    });
    positions.map(Computed)
}
