//! A scripted function's arrays: their kinds, their contents on each path, and which share memory.

use std::ptr::NonNull;

use polyad::{Array, DType, Device, Layout, Order};
use polyad_array::raw::{self, Derivation};
use polyad_core::memory::Buffer;
use polyad_core::primitive::{ArrayOp, UNKNOWN};
use polyad_core::{Dense, bail};
use polyad_trace::raw::{is_row_major, lifted};
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyInt, PyTuple};

use super::kind::{Form, array_of};
use crate::Object;
use crate::class::{PyArray, check_takes_writes};
use crate::dtype::PyDType;
use crate::error::Result;
use crate::input::{Input, Value, number};
use crate::scalar::{Single, from_array};

exports!(describe key_of is_traced lift as_number complex_of root_of contents restore pin write_count same_view overlap cover strided_view);

/// The form, dtype and shape of a number, a scalar or an array; otherwise `None`.
#[pyfunction]
fn describe<'py>(value: &Object<'py>) -> Result<Option<(usize, PyDType, Bound<'py, PyTuple>)>> {
    let py = value.py();
    let (form, dtype) = if let Some(ours) = PyArray::from_object(value.as_borrowed()) {
        let array = ours.peek()?;
        let shape =
            raw::known_shape(&array).iter().map(|&len| Some(len).filter(|&len| len != UNKNOWN));
        let form = if is_row_major(&array) { Form::Array } else { Form::Strided };
        return Ok(Some((form as usize, PyDType(array.dtype()), PyTuple::new(py, shape)?)));
    } else if let Some(number) = number(value)? {
        (Form::Number, number.default_dtype())
    } else if let Some(single) = Single::of(value.as_borrowed()) {
        (if single.is_weak { Form::Number } else { Form::Scalar }, single.dtype())
    } else {
        return Ok(None);
    };
    Ok(Some((form as usize, PyDType(dtype), PyTuple::empty(py))))
}

/// Bytes that are equal for two calls if their `values` have the same kinds. Of anything
/// else, only the type counts.
#[pyfunction]
fn key_of<'py>(values: &Object<'py>) -> Result<Bound<'py, PyBytes>> {
    let mut words = Vec::<u64>::with_capacity(32);
    for value in values.try_iter()? {
        let value = &value?;
        words.push(value.get_type_ptr().addr() as u64);
        if let Some(ours) = PyArray::from_object(value.as_borrowed()) {
            let array = ours.peek()?;
            words.extend([array.dtype() as u64, is_row_major(&array).into(), array.ndim() as u64]);
            words.extend(raw::known_shape(&array).iter().map(|&len| len as u64));
        } else if let Some(single) = Single::of(value.as_borrowed()) {
            words.extend([single.dtype() as u64, single.is_weak.into(), single.is_traced().into()]);
        } else if value.is_instance_of::<PyInt>() {
            words.push(value.extract::<i64>().is_ok().into());
        }
    }
    Ok(PyBytes::new(values.py(), &Vec::from_iter(words.into_iter().flat_map(u64::to_ne_bytes))))
}

#[pyfunction]
fn is_traced(value: &Object) -> Result<bool> {
    match PyArray::from_object(value.as_borrowed()) {
        Some(ours) => Ok(ours.peek()?.is_traced()),
        None => Ok(Single::of(value.as_borrowed()).is_some_and(|single| single.is_traced())),
    }
}

/// A new traced array with the values of `x`.
#[pyfunction]
fn lift(x: Input) -> Result<PyArray> {
    Ok(PyArray::new(lifted(&x)?))
}

/// One value as a traced number of Python's, of this `dtype`.
#[pyfunction]
fn as_number<'py>(x: &Object<'py>, dtype: PyDType) -> Result<Object<'py>> {
    let own = raw::operand_dtype(&x.extract::<Value>()?.operand(), DType::Bool);
    let array = array_of(x, own)?.reshape_to_sizes(&[])?;
    let array = match dtype.0 {
        // This checks that it fits.
        DType::I64 if own.is_inexact() || own == DType::U64 => {
            raw::converted("int", &raw::weak(&array), DType::I64)?
        }
        dtype => array.astype(dtype)?,
    };
    from_array(x.py(), array, true)
}

/// The number of Python's that has these two parts.
#[pyfunction]
fn complex_of<'py>(real: &Object<'py>, imaginary: &Object<'py>) -> Result<Object<'py>> {
    let parts = vec![array_of(real, DType::F64)?, array_of(imaginary, DType::F64)?];
    from_array(real.py(), raw::perform_one("complex", ArrayOp::Complex, parts)?, true)
}

/// The array that `x` is a view of, or else `x`.
#[pyfunction]
fn root_of(x: Bound<PyArray>) -> Py<PyArray> {
    x.get().ancestry(x.py()).0.unwrap_or(x.unbind())
}

/// A new array with the values that a traced one has now.
#[pyfunction]
fn contents(x: Input) -> PyArray {
    PyArray::new(x.clone())
}

/// Gives `root` the `values` that it has on another path.
#[pyfunction]
fn restore(root: &Bound<PyArray>, values: &Object) -> Result<()> {
    let values = lifted(&*Input::of(values)?)?;
    root.get().restore(root.py(), values)
}

#[pyfunction]
fn pin(root: &Bound<PyArray>) {
    root.get().pin_writes();
}

#[pyfunction]
fn write_count(root: &Bound<PyArray>) -> u32 {
    root.get().write_count()
}

fn view_of(root: &Bound<PyArray>, view: Derivation) -> Result<PyArray> {
    let part = view.read(&*root.get().array()?)?;
    Ok(PyArray::traced_slice(root, view, part))
}

/// The view of `root` that `x` is of its own root.
#[pyfunction]
fn same_view(x: &Bound<PyArray>, root: &Bound<PyArray>) -> Result<PyArray> {
    view_of(root, x.get().ancestry(x.py()).1)
}

/// The pairs of a position among the `written` and another, at which `values` may share an element.
#[pyfunction]
fn overlap(values: Vec<Object>, written: Vec<usize>) -> Result<Vec<(usize, usize)>> {
    let ours = |at: usize| PyArray::from_object(values[at].as_borrowed());
    let mut pairs = Vec::new();
    for (at, other) in
        written.iter().flat_map(|&at| (0..values.len()).map(move |other| (at, other)))
    {
        let Some((a, b)) = ours(at).zip(ours(other)).filter(|_| at != other) else { continue };
        let root = |x: &PyArray, at: usize| {
            x.ancestry(values[at].py()).0.map_or(values[at].as_ptr(), |root| root.as_ptr())
        };
        let have_one_root = a.peek()?.is_traced() && root(a, at) == root(b, other);
        let (a, b) = (a.peek()?, b.peek()?);
        if have_one_root
            || raw::as_dense(&a)
                .zip(raw::as_dense(&b))
                .is_some_and(|(a, b)| !a.operand().is_apart_from(&b.operand()))
        {
            pairs.push((at, other));
        }
    }
    Ok(pairs)
}

type Placed = (Vec<usize>, Vec<isize>, usize);

/// A vector over all the memory of some `arrays` that overlap, and the shape, strides and offset of each in it.
#[pyfunction]
fn cover(arrays: Vec<Object>) -> Result<(PyArray, Vec<Placed>)> {
    const NAME: &str = "script";
    let arrays: Vec<_> = arrays.iter().map(|x| Ok(Input::of(x)?.clone())).collect::<Result<_>>()?;
    let (dtype, itemsize, mut ends) = (arrays[0].dtype(), arrays[0].itemsize(), Vec::new());
    for x in &arrays {
        let (dense, span) = (raw::dense(NAME, x)?, x.layout().span());
        ends.push(
            [span.start, x.layout().offset(), span.end]
                .map(|at| dense.buffer().data().wrapping_add(at * x.itemsize())),
        );
        let is_aligned =
            ends[0][0].addr().abs_diff(ends[ends.len() - 1][0].addr()).is_multiple_of(itemsize);
        if x.dtype() != dtype
            || !is_aligned
            || !x.device().is_cpu()
            || check_takes_writes(NAME, x).is_err()
        {
            bail!(
                Trace, NAME, "an argument that is written to shares memory with one that has another dtype, is read-only or is on a GPU";
                "pass a `copy` of the one that is only read"
            );
        }
        // SAFETY: nothing is written through it. This counts as a write for the programs that captured `x`.
        unsafe { dense.lent(NAME) }?;
    }
    let start = ends.iter().map(|[start, ..]| *start).fold(ends[0][0], Ord::min);
    let len = ends.iter().map(|[.., end]| end.addr() - start.addr()).max().unwrap_or(0);
    let placed = |(x, [_, first, _]): (&Array, &[*mut u8; 3])| {
        (x.shape().to_vec(), x.strides().to_vec(), (first.addr() - start.addr()) / itemsize)
    };
    let placed = arrays.iter().zip(&ends).map(placed).collect();
    // SAFETY: each array overlaps another, so together they span one run of valid memory, which they keep alive.
    let whole = unsafe {
        let buffer = Buffer::from_foreign(
            Device::Cpu,
            NonNull::new(start).expect("they have elements"),
            len,
            Box::new(arrays),
        );
        Dense::over(buffer, dtype, Layout::contiguous(&[len / itemsize], Order::C)?, true)?
    };
    Ok((PyArray::new(raw::from_dense(whole)), placed))
}

/// The view of a traced vector that [`cover`] described.
#[pyfunction]
fn strided_view(vector: &Bound<PyArray>, place: Placed) -> Result<PyArray> {
    let layout = Layout::new(&place.0, &place.1, place.2)?;
    if !matches!(*raw::known_shape(&*vector.get().peek()?), [len] if len != UNKNOWN && layout.span().end <= len)
    {
        bail!(Value, "script", "the view reaches outside its vector");
    }
    view_of(vector, Derivation::strided(layout))
}
