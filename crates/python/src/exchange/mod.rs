//! Arrays from other objects, and back, without a copy wherever the memory allows.

mod buffer;
mod dlpack;
mod foreign;
mod nested;
mod own_rules;
mod protocols;
mod streams;

pub(crate) use buffer::import_bytes;
pub(crate) use dlpack::import as import_dlpack;
pub(crate) use own_rules::{check_hides_nothing, handed_over_ufunc, has_own_rules, is_plain};
use polyad::{Array, DType, Device};
use polyad_array::raw;
use polyad_core::bail;
use pyo3::exceptions::{PyException, PyMemoryError, PyTypeError};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{
    IntoPyDict, PyComplex, PyDict, PyFloat, PyMemoryView, PySequence, PyString, PyTuple, PyType,
};

use crate::arguments::is_list_or_tuple;
use crate::class::PyArray;
use crate::dtype::{LEFT_OUT, PyDType};
use crate::error::{Raised, Result, TraceError, type_name};
use crate::input::{number, unshared};
use crate::scalar::Single;
use crate::sparse::{PySparse, densified};
use crate::watch;

pub(crate) struct Imported {
    pub(crate) array: Array,
    /// Whether its memory is new, rather than the object's.
    pub(crate) is_copy: bool,
}

impl Imported {
    fn copied(array: Array) -> Self {
        Self { array, is_copy: true }
    }
}

/// What to ask of a library that can move or copy its array. It may not comply.
#[derive(Clone, Copy, Default)]
pub(crate) struct Request {
    pub(crate) device: Option<Device>,
    /// Always, never, or only if need be.
    pub(crate) copy: Option<bool>,
}

/// The array that `object` stands for. Python's own numbers are read as `dtype` if that is given;
/// whatever has a dtype keeps it.
pub(crate) fn import(object: &Bound<PyAny>, dtype: Option<DType>) -> Result<Imported> {
    import_as(object, dtype, Request::default())
}

/// [`import`], with a `request` for another library's array.
pub(crate) fn import_as(
    object: &Bound<PyAny>,
    dtype: Option<DType>,
    request: Request,
) -> Result<Imported> {
    let py = object.py();
    if let Some(ours) = PyArray::from_object(object.as_borrowed()) {
        return Ok(Imported { array: ours.array()?.clone(), is_copy: false });
    }
    if let Some(scalar) = Single::of(object.as_borrowed()) {
        return Ok(Imported::copied(match dtype.filter(|_| scalar.is_weak) {
            Some(dtype) => unshared(raw::converted("asarray", &scalar.operand(), dtype)?)?,
            None => scalar.to_array()?,
        }));
    }
    if is_list_or_tuple(object) || number(object)?.is_some() {
        return nested::import(object, dtype).map(Imported::copied);
    }
    if is_numpy_value(object)? {
        return import_numpy(object).or_else(|refusal| import_objects(object, dtype, refusal));
    }
    if let Some(sparse) = PySparse::of(object)? {
        return densified(py, &sparse).map(Imported::copied);
    }
    let by_protocol = import_by_protocol(object, request);
    if let Some(imported) =
        by_protocol.or_else(|refusal| import_objects(object, dtype, refusal).map(Some))?
    {
        if watch::is_on() && !imported.is_copy {
            watch::note_read(&imported.array, 0)?;
        }
        return Ok(imported);
    }
    // A subclass of a number, or some other sequence.
    let plain = if object.is_instance_of::<PyFloat>() {
        py.get_type::<PyFloat>()
    } else if object.is_instance_of::<PyComplex>() {
        py.get_type::<PyComplex>()
    } else if object.cast::<PySequence>().is_ok() && !object.is_instance_of::<PyString>() {
        py.get_type::<PyTuple>()
    } else if let Some(number) = nested::as_number(object, dtype)? {
        return nested::import(&number, dtype).map(Imported::copied);
    } else {
        bail!(
            DType, "asarray", "cannot make an array from a {}", type_name(object);
            "pass numbers, nested lists of them, or another library's array; {LEFT_OUT}"
        );
    };
    let _depth = nested::Depth::enter()?;
    nested::import(&plain.call1((object,))?, dtype).map(Imported::copied)
}

/// Imports by the first protocol that works. A type offers a protocol for all its instances, but
/// may refuse it for some dtypes or devices.
fn import_by_protocol(object: &Bound<PyAny>, request: Request) -> Result<Option<Imported>> {
    let py = object.py();
    let offers = |name| object.hasattr(name);
    let protocols: [&dyn Fn() -> Result<Option<Imported>>; 4] = [
        &|| buffer::is_offered_by(object).then(|| buffer::import(object)).transpose(),
        &|| offers(intern!(py, "__dlpack__"))?.then(|| dlpack::import(object, request)).transpose(),
        &|| {
            offers(intern!(py, "__array__"))?.then(|| import_by_method(object, request)).transpose()
        },
        &|| {
            let view = || import_numpy(&py.import("numpy")?.call_method1("asarray", (object,))?);
            offers(intern!(py, "__array_interface__"))?.then(view).transpose()
        },
    ];
    let mut first_refusal = None;
    for protocol in protocols {
        match protocol().map_err(PyErr::from) {
            Ok(None) => {}
            Err(error) if is_refusal(py, &error) => _ = first_refusal.get_or_insert(error),
            outcome => return Ok(outcome?),
        }
    }
    first_refusal.map_or(Ok(None), |error| Err(error.into()))
}

/// Whether another way may succeed. Libraries refuse with all kinds of exceptions.
fn is_refusal(py: Python, error: &PyErr) -> bool {
    error.is_instance_of::<PyException>(py) && !error.is_instance_of::<PyMemoryError>(py)
}

fn import_by_method(object: &Bound<PyAny>, request: Request) -> Result<Imported> {
    let py = object.py();
    let method = object.getattr(intern!(py, "__array__"))?;
    if request.copy == Some(false) {
        match method.call((), Some(&[("copy", false)].into_py_dict(py)?)) {
            // It is from before NumPy 2.
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {}
            array => return import_numpy(&array?),
        }
    }
    import_numpy(&method.call0()?)
}

/// An array of Python's objects as numbers of `dtype`, if that is given, and otherwise `refusal`. A
/// data frame of floats and booleans gives such an array.
#[cold]
fn import_objects(
    object: &Bound<PyAny>,
    dtype: Option<DType>,
    refusal: Raised,
) -> Result<Imported> {
    let as_list = || -> PyResult<_> {
        let array = object.call_method0("__array__")?;
        let holds_objects = array.getattr("dtype")?.getattr("kind")?.eq("O")?;
        holds_objects.then(|| array.call_method0("tolist")).transpose()
    };
    match dtype.and_then(|_| as_list().ok().flatten()) {
        Some(list) => {
            let _depth = nested::Depth::enter()?;
            import(&list, dtype).and_then(|list| Ok(Imported::copied(unshared(list.array)?)))
        }
        None => Err(refusal),
    }
}

/// Whether it is one of NumPy's arrays or scalars.
pub(crate) fn is_numpy_value(object: &Bound<PyAny>) -> PyResult<bool> {
    Ok(is_numpy_scalar(object)? || object.is_instance(numpy_array_type(object.py())?)?)
}

/// Whether it is one of NumPy's arrays, and not of a subclass.
fn is_plain_numpy_array(object: &Bound<PyAny>) -> PyResult<bool> {
    Ok(object.get_type().is(numpy_array_type(object.py())?))
}

fn numpy_array_type(py: Python<'_>) -> PyResult<&Bound<'_, PyType>> {
    static ARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    ARRAY.import(py, "numpy", "ndarray")
}

pub(crate) fn is_numpy_scalar(object: &Bound<PyAny>) -> PyResult<bool> {
    static SCALAR: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    object.get_type().is_subclass(SCALAR.import(object.py(), "numpy", "generic")?)
}

fn import_numpy(object: &Bound<PyAny>) -> Result<Imported> {
    let py = object.py();
    let (dtype, _) = crate::dtype::with_byte_order(&object.getattr(intern!(py, "dtype"))?)?;
    let imported = if dtype == DType::BF16 {
        // The buffer protocol has no code for it.
        let bits = buffer::import(&object.call_method1("view", (PyDType(DType::U16),))?)?;
        Imported { array: with_dtype(&bits.array, dtype)?, ..bits }
    } else {
        buffer::import(object)?
    };
    Ok(if is_numpy_scalar(object)? { Imported::copied(imported.array.copy()?) } else { imported })
}

/// The same bits, read as another dtype of the same size.
fn with_dtype(array: &Array, dtype: DType) -> polyad::Result<Array> {
    raw::dense("asarray", array)?.reinterpret(dtype, array.layout().clone()).map(raw::from_dense)
}

/// The strides in bytes. One can overflow only on an axis that is never stepped along.
pub(crate) fn byte_strides(array: &Array) -> impl ExactSizeIterator<Item = isize> {
    array.strides().iter().map(|stride| stride.wrapping_mul(array.dtype().itemsize() as isize))
}

#[pymethods]
impl PyArray {
    /// The same memory as a NumPy array. matplotlib looks for this method.
    fn to_numpy<'py>(slf: &Bound<'py, Self>) -> Result<Bound<'py, PyAny>> {
        Self::__array__(slf, None, None)
    }

    /// The same memory as a NumPy array. NumPy asks only where the buffer protocol has failed it.
    #[pyo3(signature = (dtype=None, *, copy=None))]
    fn __array__<'py>(
        slf: &Bound<'py, Self>,
        dtype: Option<&Bound<'py, PyAny>>,
        copy: Option<bool>,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, array) = (slf.py(), slf.get().array()?.clone());
        let dense = raw::dense("numpy.asarray", &array).map_err(|error| {
            // The scalar types are NumPy's, so `float32(x)` comes here too.
            let message = format!("{error}; in place of a call such as `float32(x)`, use `astype`");
            TraceError::new_err(message)
        })?;
        raw::check_in_main_memory("numpy.asarray", dense.device())?;
        slf.get().note_export();
        let own = PyDType(array.dtype());
        let bits = if own.0 == DType::BF16 { with_dtype(&array, DType::U16)? } else { array };
        let memory = PyMemoryView::from(&Self::new(bits).into_object(py)?)?;
        let asarray = py.import("numpy")?.getattr("asarray")?;
        let options = PyDict::new(py);
        options.set_item("copy", copy)?;
        Ok(asarray.call(
            (asarray.call1((memory,))?.call_method1("view", (own,))?, dtype),
            Some(&options),
        )?)
    }
}
