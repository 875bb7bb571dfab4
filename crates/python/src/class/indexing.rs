//! Square brackets and iteration.

use polyad::{Array, DType, Index, Scalar, Selector, Size, Slice, Span};
use polyad_array::raw::{self, Scope};
use polyad_core::{PerAxis, bail};
use pyo3::exceptions::{PyIndexError, PyTypeError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::{PyEllipsis, PyInt, PyIterator, PyList, PySequence, PySlice, PyTuple};

use super::writing::{derivation, write_view};
use super::{PyArray, is_array, write};
use crate::arguments::{is_list_or_tuple, saturated, size};
use crate::error::{Raised, Result, TraceError, type_name};
use crate::exchange::is_numpy_value;
use crate::input::{Input, Value, create_up_to};
use crate::scalar::{Content, Single, from_array};
use crate::sparse::PySparse;
use crate::trace::keep_checks;

/// A parsed index: what is written between the brackets.
#[derive(Clone)]
pub(crate) enum Key {
    Basic(PerAxis<Index>),
    /// With an index array, a mask or a traced integer.
    Advanced(Vec<Selector<'static>>),
}

impl Key {
    /// Parses a key and passes it to `then`. Returning so large a value would be measurably slower.
    #[inline]
    fn read<T>(object: &Bound<PyAny>, then: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let mut key = Self::Basic(PerAxis::new());
        match object.cast::<PyTuple>() {
            Ok(entries) => entries.iter_borrowed().try_for_each(|entry| key.push(&entry))?,
            Err(_) => key.push(object)?,
        }
        then(&key)
    }

    #[inline]
    fn push(&mut self, entry: &Bound<PyAny>) -> Result<()> {
        match (basic_entry(entry)?, &mut *self) {
            (Some(index), Self::Basic(key)) => key.push(index),
            (Some(index), Self::Advanced(key)) => key.push(index.into()),
            (None, Self::Advanced(key)) => key.push(advanced_entry(entry)?),
            (None, Self::Basic(key)) => {
                let mut all = Vec::with_capacity(key.len() + 2);
                all.extend(key.iter().map(|&index| Selector::from(index)));
                all.push(advanced_entry(entry)?);
                *self = Self::Advanced(all);
            }
        }
        Ok(())
    }
}

/// A key, whether or not it holds index arrays.
pub(crate) fn selectors(object: &Bound<PyAny>) -> Result<Vec<Selector<'static>>> {
    Key::read(object, |key| {
        Ok(match key {
            Key::Basic(key) => key.iter().map(|&index| index.into()).collect(),
            Key::Advanced(key) => key.clone(),
        })
    })
}

/// The key of a sparse array. A sparse mask stands for the indices of its true elements.
pub(crate) fn sparse_key(object: &Bound<PyAny>) -> Result<Key> {
    match PySparse::of(object)?.filter(|mask| mask.dtype() == DType::Bool) {
        Some(mask) => Ok(Key::Advanced(mask.nonzero()?.into_iter().map(Selector::from).collect())),
        None => Key::read(object, |key| Ok(key.clone())),
    }
}

/// One entry of a key, of any kind.
pub(crate) fn selector(entry: &Bound<PyAny>) -> Result<Selector<'static>> {
    match basic_entry(entry)? {
        Some(index) => Ok(index.into()),
        None => advanced_entry(entry),
    }
}

/// An entry that is not basic: an array, or a slice with a traced integer.
fn advanced_entry(entry: &Bound<PyAny>) -> Result<Selector<'static>> {
    if !entry.is_exact_instance_of::<PySlice>() {
        return Ok(index_array(entry)?.into());
    }
    let field = |name| -> Result<_> {
        let value = entry.getattr(name)?;
        (!value.is_none()).then(|| size(&value)).transpose()
    };
    Ok(Span {
        start: field("start")?,
        stop: field("stop")?,
        step: field("step")?.unwrap_or(Size::from(1)),
    }
    .into())
}

/// One entry of a key as a basic index, or `None` if it must be read as an array.
#[inline]
fn basic_entry(entry: &Bound<PyAny>) -> Result<Option<Index>> {
    Ok(Some(if entry.is_exact_instance_of::<PySlice>() {
        let (mut start, mut stop, mut step) = (0, 0, 0);
        // SAFETY: it is a slice, and the three pointers are valid.
        if unsafe { ffi::PySlice_Unpack(entry.as_ptr(), &mut start, &mut stop, &mut step) } < 0 {
            let error = PyErr::fetch(entry.py());
            return if error.is_instance_of::<TraceError>(entry.py()) {
                Ok(None)
            } else {
                Err(error.into())
            };
        }
        Slice { start: Some(start), stop: Some(stop), step }.into()
    } else if entry.is_exact_instance_of::<PyInt>() {
        Index::At(saturated(entry)?)
    } else if let Some(scalar) = Single::of(entry.as_borrowed()) {
        if !scalar.dtype().is_integer() || scalar.is_traced() {
            return Ok(None);
        }
        if let Content::Inline(at) = scalar.value
            && let Scalar::Int(at) = at.to_scalar()
        {
            Index::At(at.try_into().unwrap_or(isize::MAX))
        } else {
            Index::At(saturated(entry)?)
        }
    } else if entry.is_none() {
        Index::NewAxis
    } else if entry.is(PyEllipsis::get(entry.py())) {
        Index::Ellipsis
    } else if is_array(entry)
        || entry.is_instance_of::<PyList>()
        || entry.is_instance_of::<pyo3::types::PyBool>()
        || entry.hasattr(pyo3::intern!(entry.py(), "__len__"))?
    {
        return Ok(None);
    } else {
        match saturated(entry) {
            Ok(position) => Index::At(position),
            Err(_) if is_numpy_value(entry)? => return Ok(None),
            Err(_) => return Err(not_an_index(entry)),
        }
    }))
}

/// Whether `key` would give a view if the integers that are traced in it were known.
fn is_basic_once_known(key: &Bound<PyAny>) -> Result<bool> {
    let is_basic = |entry: &Bound<PyAny>| -> Result<bool> {
        let is_integer = Single::of(entry.as_borrowed()).is_some_and(|x| x.dtype().is_integer());
        Ok(is_integer || entry.is_exact_instance_of::<PySlice>() || basic_entry(entry)?.is_some())
    };
    match key.cast::<PyTuple>() {
        Ok(entries) => entries.iter().try_fold(true, |all, entry| Ok(all && is_basic(&entry)?)),
        Err(_) => is_basic(key),
    }
}

/// A value to assign that is numbers only once a dtype is known, such as `None` for NaN.
#[cold]
fn as_elements<'a, 'py>(
    value: &'a Bound<'py, PyAny>,
    target: &Array,
    refusal: Raised,
) -> Result<Value<'a, 'py>> {
    crate::exchange::check_hides_nothing(value)?;
    let imported = crate::exchange::import(value, Some(target.dtype())).map_err(|_| refusal)?;
    Ok(Value::Array(Input::converted(value, imported.array)))
}

fn has_ellipsis(key: &Bound<PyAny>) -> bool {
    let entries = key.cast::<PyTuple>();
    entries.is_ok_and(|entries| entries.iter().any(|entry| entry.is(PyEllipsis::get(key.py()))))
}

fn not_an_index(entry: &Bound<PyAny>) -> Raised {
    polyad_core::error!(
        Index, "index", "a {} is not an index", type_name(entry);
        "use integers, slices, `...`, `None`, or arrays of integers or booleans"
    )
    .into()
}

/// An array of positions. An empty list has no dtype of its own, so it counts as integers.
pub(crate) fn index_array(entry: &Bound<PyAny>) -> Result<Array> {
    if entry.is_instance_of::<pyo3::types::PyString>() {
        return Err(not_an_index(entry));
    }
    let py = entry.py();
    let array = Input::of(entry).map_err(|error| match PyErr::from(error) {
        error if is_list_or_tuple(entry) && error.get_type(py).is(py.get_type::<PyTypeError>()) => {
            PyIndexError::new_err(error.value(py).to_string())
        }
        error => error,
    })?;
    let is_untyped = !array.is_traced() && array.size() == 0 && entry.cast::<PySequence>().is_ok();
    Ok(if is_untyped { array.astype(DType::I64)? } else { array.clone() })
}

#[pymethods]
impl PyArray {
    fn __getitem__<'py>(slf: &Bound<'py, Self>, key: &Bound<PyAny>) -> Result<Bound<'py, PyAny>> {
        let (py, object, x) = (slf.py(), key, Input::unread(slf)?);
        Key::read(object, |key| {
            let picked = match key {
                Key::Basic(indices) => {
                    let part = x.slice(indices)?;
                    let view = (Scope::current() != Scope::Eager)
                        .then(|| derivation(&x, indices))
                        .transpose()?;
                    view.iter().try_for_each(|view| keep_checks(view, &x, &part))?;
                    if part.ndim() == 0 && !indices.contains(&Index::Ellipsis) {
                        return from_array(
                            py,
                            slf.get()
                                .unlinked_view_of(slf.as_any().as_borrowed(), part)
                                .array()?
                                .clone(),
                            false,
                        );
                    }
                    let part = slf.get().unlinked_view_of(slf.as_any().as_borrowed(), part);
                    match view {
                        Some(view) => part.linked(slf, view),
                        None => part,
                    }
                }
                Key::Advanced(selectors) => {
                    let x = &*slf.get().array()?;
                    let most = raw::most_picked(x, selectors);
                    let picked = create_up_to(py, most, || x.index(selectors))?;
                    if raw::as_dense(&*picked.peek()?)
                        .is_some_and(|dense| dense.layout().ndim() > 0)
                    {
                        return picked.into_object(py);
                    }
                    let part = picked.peek()?.clone();
                    let view = raw::basic_view(x.ndim(), selectors)?.filter(|_| part.is_traced());
                    view.iter().try_for_each(|view| keep_checks(view, x, &part))?;
                    if part.ndim() == 0 && !has_ellipsis(object) {
                        return from_array(py, part, false);
                    }
                    match view {
                        Some(view) if is_basic_once_known(object)? => {
                            Self::traced_slice(slf, view, part)
                        }
                        _ => picked,
                    }
                }
            };
            picked.into_object(py)
        })
    }

    fn __setitem__(slf: &Bound<Self>, key: &Bound<PyAny>, value: &Bound<PyAny>) -> Result<()> {
        let array = slf.get().array()?;
        let value =
            value.extract::<Value>().or_else(|refusal| as_elements(value, &array, refusal))?;
        Key::read(key, |key| match key {
            Key::Basic(key) => {
                let value = value.operand();
                write(slf, "assign", (&array, key), |out| out.assign(value))
            }
            Key::Advanced(key) => {
                let value = value.operand();
                let view = (Scope::current() != Scope::Eager)
                    .then(|| raw::basic_view(array.ndim(), key))
                    .transpose()?;
                match view.flatten().filter(|view| !view.is_known()) {
                    Some(view) => {
                        write_view(slf, "assign", (&array, view), |out| out.assign(value))
                    }
                    None => write(slf, "assign", (&array, &[]), |out| out.assign_at(key, value)),
                }
            }
        })
    }

    fn __delitem__(&self, _key: &Bound<PyAny>) -> Result<()> {
        bail!(Value, "del", "an array cannot lose elements"; "select the rest with a mask");
    }

    fn __iter__<'py>(slf: &Bound<'py, Self>) -> Result<Bound<'py, PyAny>> {
        if slf.get().peek()?.ndim() == 0 {
            return Err(PyTypeError::new_err("iter: a 0-d array has no axis to run along").into());
        }
        // SAFETY: the pointer is a live object, and the call returns a new reference or null.
        Ok(unsafe { Bound::from_owned_ptr_or_err(slf.py(), ffi::PySeqIter_New(slf.as_ptr())) }?)
    }

    fn __reversed__<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyIterator>> {
        let last = slf.len()? as isize - 1;
        slf.get_item(PySlice::new(slf.py(), last, isize::MIN, -1))?.try_iter()
    }

    /// The elements in C order, as an iterator that can also be indexed and assigned to.
    #[getter]
    fn flat<'py>(slf: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
        python!(slf.py(), "_iteration", "flatiter").call1((slf,))
    }

    #[setter]
    fn set_flat(slf: &Bound<Self>, values: &Bound<PyAny>) -> PyResult<()> {
        Self::flat(slf)?.set_item(PyEllipsis::get(slf.py()), values)
    }
}
