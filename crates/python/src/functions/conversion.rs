//! Variants of `asarray`, and questions about anything that it takes.

use polyad::{Array, Order};
use polyad_core::{AxisSet, bail};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyString, PyTuple};

use super::asarray::Wanted;
use super::options::check_like;
use crate::Object;
use crate::arguments::{Integers, PyOrder};
use crate::class::{PyArray, is_array};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::exchange::import;
use crate::input::{Arrays, Input};

exports! {
    asarray_chkfinite require fromiter atleast_1d atleast_2d atleast_3d ndim shape size isfortran
}

/// As `asarray`, but an infinity or a NaN is an error.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, order=None))]
fn asarray_chkfinite<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
) -> Result<Object<'py>> {
    const NAME: &str = "asarray_chkfinite";
    let converted = Wanted { dtype, order, ..Wanted::default() }.from(NAME, a)?;
    let message = "the array holds an infinity or a NaN; replace them with `nan_to_num`";
    let checked = Input::of(&converted)?
        .run(|x| polyad_array::raw::requiring(NAME, x, &x.isfinite()?, message))?;
    // A traced check is made only if its result is used.
    if checked.is_traced() { PyArray::new(checked).into_object(a.py()) } else { Ok(converted) }
}

/// As `asarray`, but copying if the array lacks one of the `requirements`: C or F for that order, W
/// to be writable and O to own its memory. Every array is aligned (A) and of no subclass (E).
#[pyfunction]
#[pyo3(signature = (a, dtype=None, requirements=None, *, like=None))]
fn require<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    requirements: Option<&Object<'py>>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    check_like("require", like)?;
    let (mut order, mut flags) = (None, Vec::new());
    for name in requirements.map(PyAnyMethods::try_iter).transpose()?.into_iter().flatten() {
        let asked = match name?.cast::<PyString>()?.to_cow()?.to_uppercase().as_str() {
            "C" | "C_CONTIGUOUS" | "CONTIGUOUS" => Order::C,
            "F" | "F_CONTIGUOUS" | "FORTRAN" => Order::F,
            "E" | "ENSUREARRAY" => continue,
            flag => {
                flags.push(flag.to_owned());
                continue;
            }
        };
        if order.replace(asked).is_some_and(|other| other != asked) {
            bail!(Value, "require", "orders C and F are both required"; "choose one");
        }
    }
    let wanted = Wanted { dtype, order: order.map(PyOrder::Fixed), ..Wanted::default() };
    let converted = wanted.from("require", a)?;
    let mut is_fit = true;
    for flag in flags {
        is_fit &= converted.getattr("flags")?.get_item(flag)?.is_truthy()?;
    }
    if is_fit {
        Ok(converted)
    } else {
        Input::of(&converted)?.compute(Array::copy)?.into_object(a.py())
    }
}

/// A vector of the numbers that `iter` gives: the first `count`, or by default all.
#[pyfunction]
#[pyo3(signature = (iter, dtype, count=-1, *, like=None))]
#[pyo3(text_signature = "(iter, dtype, count=-1, *, like=None)")]
fn fromiter(iter: &Object, dtype: PyDType, count: isize, like: Option<&Object>) -> Result<PyArray> {
    /// Python's numbers are large, so only this many are held at a time.
    const BATCH: usize = 1 << 14;
    check_like("fromiter", like)?;
    let (py, count) = (iter.py(), usize::try_from(count).ok());
    let mut items = iter.try_iter()?.take(count.unwrap_or(usize::MAX));
    let mut parts = Vec::<Array>::new();
    while parts.last().is_none_or(|part| part.size() == BATCH) {
        let batch = PyList::new(py, items.by_ref().take(BATCH).collect::<PyResult<Vec<_>>>()?)?;
        let part = import(&batch, Some(dtype.0))?.array;
        if part.ndim() != 1 {
            bail!(Value, "fromiter", "the items are sequences"; "use `array` on a list of them");
        }
        parts.push(part);
        py.check_signals()?;
    }
    let found: usize = parts.iter().map(Array::size).sum();
    if let Some(count) = count.filter(|&count| count > found) {
        bail!(Value, "fromiter", "there are {found} items, not {count}"; "leave `count` out");
    }
    Arrays(parts).compute(py, |parts| Array::concat(parts, 0))
}

/// Each of `arrays` as `widen` views it: one array for one, and otherwise a tuple.
fn widened<'py>(
    arrays: &Bound<'py, PyTuple>,
    widen: fn(&Array) -> polyad::Result<Array>,
) -> Result<Object<'py>> {
    let one = |object: Object<'py>| {
        let x = Input::of(&object)?;
        let view = widen(&x)?;
        match view.ndim() == x.ndim() && is_array(&object) {
            true => Ok(object.clone()),
            false => x.view(view).into_object(object.py()),
        }
    };
    match arrays.len() {
        1 => one(arrays.get_item(0)?),
        _ => {
            let all: Vec<_> = arrays.iter().map(one).collect::<Result<_>>()?;
            Ok(PyTuple::new(arrays.py(), all)?.into_any())
        }
    }
}

/// A view of each array with at least one axis.
#[pyfunction]
#[pyo3(signature = (*arys))]
fn atleast_1d<'py>(arys: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
    widened(arys, |x| x.with_rank(1))
}

/// A view of each array with at least two axes; a vector becomes a row.
#[pyfunction]
#[pyo3(signature = (*arys))]
fn atleast_2d<'py>(arys: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
    widened(arys, |x| x.with_rank(2))
}

/// A view of each array with at least three axes; a vector becomes a row, and a matrix gains a last
/// axis.
#[pyfunction]
#[pyo3(signature = (*arys))]
fn atleast_3d<'py>(arys: &Bound<'py, PyTuple>) -> Result<Object<'py>> {
    widened(arys, Array::atleast_3d)
}

/// The length of each axis. An object that knows its shape is not converted.
#[pyfunction]
fn shape<'py>(a: &Object<'py>) -> Result<Object<'py>> {
    match a.getattr_opt(intern!(a.py(), "shape"))? {
        Some(shape) => Ok(shape),
        None => Ok(PyTuple::new(a.py(), Input::of(a)?.shape())?.into_any()),
    }
}

/// The number of axes.
#[pyfunction]
fn ndim(a: &Object) -> Result<usize> {
    Ok(shape(a)?.len()?)
}

/// The number of elements, in all or along the given axes.
#[pyfunction]
#[pyo3(signature = (a, axis=None))]
fn size<'py>(a: &Object<'py>, axis: Option<Integers>) -> Result<Object<'py>> {
    let shape = shape(a)?;
    let rank = shape.len()?;
    let axes =
        axis.map_or(Ok(AxisSet::all(rank)), |axis| AxisSet::resolve("size", &axis.values, rank))?;
    // A sparse array's size may not fit in 64 bits.
    let one = pyo3::types::PyInt::new(a.py(), 1).into_any();
    Ok(axes.iter().try_fold(one, |size, axis| size.mul(shape.get_item(axis)?))?)
}

/// Whether the array is contiguous in Fortran order, and not in C order.
#[pyfunction]
fn isfortran(a: Input) -> bool {
    PyOrder::resolve(Some(PyOrder::Any), &a) == Some(Order::F)
}
