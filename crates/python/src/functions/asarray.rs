//! Making arrays from other objects, and converting them.

use polyad::{DType, Order, Spec};
use polyad_core::bail;
use pyo3::exceptions::{PyAttributeError, PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};

use crate::Object;
use crate::arguments::{PyOrder, length, spec};
use crate::class::PyArray;
use crate::device::PyDevice;
use crate::dtype::{PyDType, given, with_byte_order};
use crate::error::{Result, type_name};
use crate::exchange::{Imported, Request, import, import_as, import_bytes, import_dlpack};
use crate::input::work;
use crate::scalar::{Single, as_result};
use crate::sparse::PySparse;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => asarray array copy astype ascontiguousarray asfortranarray frombuffer);
    export!(module => from_dlpack);
    Ok(())
}

/// What a caller asks of the array that an object becomes.
#[derive(Default)]
struct Wanted {
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    /// Always, never, or only if need be.
    copy: Option<bool>,
    rank: usize,
}

impl Wanted {
    fn from<'py>(self, operation: &'static str, object: &Object<'py>) -> Result<Object<'py>> {
        let imported = import_as(object, given(self.dtype), self.request());
        let imported = imported.map_err(|error| match PyErr::from(error) {
            // The standard asks for `BufferError` in `from_dlpack`, but for `ValueError` here.
            error
                if self.copy == Some(false)
                    && error.is_instance_of::<PyBufferError>(object.py()) =>
            {
                PyValueError::new_err(format!(
                    "{operation}: {}; pass `copy=None`",
                    error.value(object.py())
                ))
            }
            error => error,
        });
        self.fit(operation, object, imported?)
    }

    fn request(&self) -> Request {
        Request { device: self.device.as_ref().map(|device| device.0), copy: self.copy }
    }

    fn fit<'py>(
        self,
        operation: &'static str,
        object: &Object<'py>,
        Imported { array, is_copy }: Imported,
    ) -> Result<Object<'py>> {
        let (py, order) = (object.py(), PyOrder::resolve(self.order, &array));
        let must_convert = given(self.dtype).is_some_and(|dtype| dtype != array.dtype())
            || order.is_some_and(|order| !array.is_contiguous(order))
            || self.device.as_ref().is_some_and(|device| device.0 != array.device());
        if self.copy == Some(false) && (must_convert || is_copy) {
            bail!(
                Value, operation, "this {} cannot be taken as asked without a copy", type_name(object);
                "pass `copy=None`"
            );
        }
        let result = if must_convert || self.copy == Some(true) && !is_copy {
            let spec = spec(Spec::new(), self.dtype, order, self.device);
            let copy = work(py, array.size(), || array.copy_as(spec));
            PyArray::new(copy.map_err(|error| error.during(operation))?.with_rank(self.rank)?)
        } else if !is_copy && object.is_exact_instance_of::<PyArray>() && array.ndim() >= self.rank
        {
            return Ok(object.clone());
        } else {
            PyArray::with_base(
                array.with_rank(self.rank)?,
                (!is_copy).then(|| object.clone().unbind()),
            )
        };
        result.into_object(py)
    }
}

/// An array from numbers, nested lists, a buffer or another library's array, sharing its memory
/// where that is possible. `copy=True` always copies, and `copy=False` refuses to.
#[pyfunction]
#[pyo3(signature = (obj, /, dtype=None, order=None, *, device=None, copy=None))]
fn asarray<'py>(
    obj: &Object<'py>,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    copy: Option<bool>,
) -> Result<Object<'py>> {
    Wanted { dtype, order, device, copy, rank: 0 }.from("asarray", obj)
}

/// As `asarray`, but copying by default, and with leading axes up to `ndmin`.
#[pyfunction]
#[pyo3(signature = (obj, /, dtype=None, *, copy=true, order=None, ndmin=0, device=None))]
fn array<'py>(
    obj: &Object<'py>,
    dtype: Option<PyDType>,
    copy: Option<bool>,
    order: Option<PyOrder>,
    ndmin: usize,
    device: Option<PyDevice>,
) -> Result<Object<'py>> {
    Wanted { dtype, order, device, copy, rank: ndmin }.from("array", obj)
}

/// A copy in new memory, by default in the order that the axes have now.
#[pyfunction]
#[pyo3(signature = (x, /, order=None))]
fn copy<'py>(x: &Object<'py>, order: Option<PyOrder>) -> Result<Object<'py>> {
    if x.is_instance_of::<PySparse>() {
        return Ok(x.call_method0("copy")?);
    }
    Wanted { order, copy: Some(true), ..Wanted::default() }.from("copy", x)
}

/// The values converted to `dtype`: fractions are cut off and integers wrap around. With
/// `copy=False`, an array that needs no converting is returned as it is.
#[pyfunction]
#[pyo3(signature = (x, /, dtype, order=None, *, copy=true, device=None))]
fn astype<'py>(
    x: &Object<'py>,
    dtype: PyDType,
    order: Option<PyOrder>,
    copy: bool,
    device: Option<PyDevice>,
) -> Result<Object<'py>> {
    if x.is_instance_of::<PySparse>() && device.is_none() {
        let options = [("copy", copy)].into_py_dict(x.py())?;
        return Ok(x.call_method("astype", (dtype,), Some(&options))?);
    }
    let wanted = Wanted { dtype: Some(dtype), order, device, copy: copy.then_some(true), rank: 0 };
    let converted = wanted.fit("astype", x, import(x, None)?)?;
    if Single::of(x.as_borrowed()).is_some() { as_result(converted) } else { Ok(converted) }
}

fn packed(dtype: Option<PyDType>, order: Order) -> Wanted {
    Wanted { dtype, order: Some(PyOrder::Fixed(order)), rank: 1, ..Wanted::default() }
}

/// The array packed in C order with at least one axis, copied only if need be.
#[pyfunction]
#[pyo3(signature = (x, /, dtype=None))]
fn ascontiguousarray<'py>(x: &Object<'py>, dtype: Option<PyDType>) -> Result<Object<'py>> {
    packed(dtype, Order::C).from("ascontiguousarray", x)
}

/// The array packed in Fortran order with at least one axis, copied only if need be.
#[pyfunction]
#[pyo3(signature = (x, /, dtype=None))]
fn asfortranarray<'py>(x: &Object<'py>, dtype: Option<PyDType>) -> Result<Object<'py>> {
    packed(dtype, Order::F).from("asfortranarray", x)
}

/// A vector over the bytes of `buffer`, from `offset` on: `count` elements, or all that there are.
/// Bytes that are misaligned or in the other order are copied.
#[pyfunction]
#[pyo3(signature = (buffer, dtype=None, count=-1, offset=0))]
#[pyo3(text_signature = "(buffer, dtype=None, count=-1, offset=0)")]
fn frombuffer<'py>(
    buffer: &Object<'py>,
    dtype: Option<&Object>,
    count: isize,
    offset: isize,
) -> Result<PyArray> {
    let dtype = dtype.map_or(Ok((DType::F64, false)), with_byte_order)?;
    let Imported { array, is_copy } =
        import_bytes(buffer, dtype, length("frombuffer", offset)?, count.try_into().ok())?;
    Ok(PyArray::with_base(array, (!is_copy).then(|| buffer.clone().unbind())))
}

/// An array over the memory of any object that speaks DLPack. It is read-only if the object says so,
/// or speaks only the version of DLPack that cannot say. With a `device`, the object is asked to move it there.
#[pyfunction]
#[pyo3(signature = (x, /, *, device=None, copy=None))]
fn from_dlpack<'py>(
    x: &Object<'py>,
    device: Option<PyDevice>,
    copy: Option<bool>,
) -> Result<Object<'py>> {
    if !x.hasattr("__dlpack__")? && !x.is_instance_of::<PyCapsule>() {
        let message = format!("from_dlpack: a {} has no `__dlpack__`; use `asarray`", type_name(x));
        return Err(PyAttributeError::new_err(message).into());
    }
    let wanted = Wanted { device, copy, ..Wanted::default() };
    let imported = import_dlpack(x, wanted.request())?;
    let must_move = wanted.request().device.is_some_and(|device| device != imported.array.device());
    if copy == Some(false) && (imported.is_copy || must_move) {
        let why = if must_move { "on another device" } else { "misaligned, or already a copy" };
        let message = format!("from_dlpack: the memory is {why}; pass `copy=None`");
        return Err(PyBufferError::new_err(message).into());
    }
    wanted.fit("from_dlpack", x, imported)
}
