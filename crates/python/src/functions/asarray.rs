//! Making arrays from other objects, and converting them.

use polyad::{Array, DType, Order, Spec};
use polyad_array::raw;
use polyad_core::bail;
use pyo3::exceptions::{PyAttributeError, PyBufferError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyCapsule};

use super::options::check_like;
use crate::Object;
use crate::arguments::truth;
use crate::arguments::{Casting, PyOrder, length, spec};
use crate::class::{PyArray, is_array};
use crate::device::PyDevice;
use crate::dtype::{PyDType, given, with_byte_order};
use crate::error::{Result, type_name};
use crate::exchange::check_hides_nothing;
use crate::exchange::{Imported, Request, import, import_as, import_bytes, import_dlpack};
use crate::input::work;
use crate::scalar::{Single, as_result};
use crate::sparse::PySparse;

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => asanyarray);
    export!(module => asarray array copy astype ascontiguousarray asfortranarray frombuffer);
    export!(module => from_dlpack);
    Ok(())
}

/// What a caller asks of the array that an object becomes.
#[derive(Default)]
pub(super) struct Wanted {
    pub(super) dtype: Option<PyDType>,
    pub(super) order: Option<PyOrder>,
    pub(super) device: Option<PyDevice>,
    /// Always, never, or only if need be.
    pub(super) copy: Option<bool>,
    pub(super) rank: usize,
}

impl Wanted {
    #[inline]
    pub(super) fn from<'py>(
        self,
        operation: &'static str,
        object: &Object<'py>,
    ) -> Result<Object<'py>> {
        if let Some(ours) = PyArray::from_object(object.as_borrowed())
            && self.is_met_by(&*ours.array()?)
        {
            return Ok(object.clone());
        }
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

    #[inline]
    fn is_met_by(&self, array: &Array) -> bool {
        self.copy != Some(true) && array.ndim() >= self.rank && !self.must_convert(array)
    }

    #[inline]
    fn must_convert(&self, array: &Array) -> bool {
        given(self.dtype).is_some_and(|dtype| dtype != array.dtype())
            || PyOrder::resolve(self.order, array).is_some_and(|order| !array.is_contiguous(order))
            || self.device.as_ref().is_some_and(|device| device.0 != array.device())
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
        let must_convert = self.must_convert(&array);
        if self.copy == Some(false) && (must_convert || is_copy) {
            bail!(
                Value, operation, "this {} cannot be taken as asked without a copy", type_name(object);
                "pass `copy=None`"
            );
        }
        let ranked = |array: Array| {
            if array.ndim() < self.rank { array.with_rank(self.rank) } else { Ok(array) }
        };
        let result = if must_convert || self.copy == Some(true) && !is_copy {
            let spec = spec(Spec::new(), self.dtype, order, self.device);
            let copy = work(py, raw::stored_size(&array), || array.copy_as(spec));
            PyArray::new(ranked(copy.map_err(|error| error.during(operation))?)?)
        } else if !is_copy && is_array(object) && array.ndim() >= self.rank {
            return Ok(object.clone());
        } else {
            PyArray::with_base(ranked(array)?, (!is_copy).then(|| object.clone().unbind()))
        };
        result.into_object(py)
    }
}

/// An array from numbers, nested lists, a buffer or another library's array, sharing its memory
/// where that is possible. `copy=True` always copies, and `copy=False` refuses to.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, order=None, *, device=None, copy=None, like=None))]
fn asarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    copy: Option<bool>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    check_like("asarray", like)?;
    Wanted { dtype, order, device, copy, rank: 0 }.from("asarray", a)
}

/// As `asarray`, but it refuses a masked array that hides an element, since it cannot keep the mask.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, order=None, *, device=None, copy=None, like=None))]
fn asanyarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    order: Option<PyOrder>,
    device: Option<PyDevice>,
    copy: Option<bool>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    check_hides_nothing(a)?;
    asarray(a, dtype, order, device, copy, like)
}

/// As `asarray`, but copying by default, and with leading axes up to `ndmin`. More axes than a
/// positive `ndmax` are an error.
#[pyfunction]
#[pyo3(signature = (
    object, dtype=None, *, copy=Some(true), order=None, subok=false, ndmin=0, ndmax=0, device=None,
    like=None
))]
#[pyo3(text_signature = "(object, dtype=None, *, copy=True, order=None, subok=False, ndmin=0, \
    ndmax=0, device=None, like=None)")]
#[allow(clippy::too_many_arguments, reason = "they are NumPy's")]
fn array<'py>(
    object: &Object<'py>,
    dtype: Option<PyDType>,
    #[pyo3(from_py_with = copy_rule)] copy: Option<bool>,
    order: Option<PyOrder>,
    #[pyo3(from_py_with = truth)] subok: bool,
    ndmin: usize,
    ndmax: usize,
    device: Option<PyDevice>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    if subok {
        check_hides_nothing(object)?;
    }
    check_like("array", like)?;
    let array = Wanted { dtype, order, device, copy, rank: ndmin }.from("array", object)?;
    if ndmax > 0 && array.getattr("ndim")?.gt(ndmax)? {
        bail!(Value, "array", "the object has more than {ndmax} axes"; "leave `ndmax` out");
    }
    Ok(array)
}

pub(super) fn copy_rule(copy: &Object) -> PyResult<Option<bool>> {
    (!copy.is_none()).then(|| truth(copy)).transpose()
}

/// A copy in new memory, by default in the order that the axes have now.
#[pyfunction]
#[pyo3(signature = (a, order=None, subok=false))]
fn copy<'py>(
    a: &Object<'py>,
    order: Option<PyOrder>,
    #[pyo3(from_py_with = truth)] subok: bool,
) -> Result<Object<'py>> {
    if subok {
        check_hides_nothing(a)?;
    }
    if a.is_instance_of::<PySparse>() {
        return Ok(a.call_method0("copy")?);
    }
    Wanted { order, copy: Some(true), ..Wanted::default() }.from("copy", a)
}

/// The values converted to `dtype`, if `casting` allows it: fractions are cut off and integers wrap
/// around. With `copy=False`, an array that needs no converting is returned as it is.
#[pyfunction]
#[pyo3(signature = (
    x, /, dtype, order=None, casting=Casting::Unsafe, subok=true, copy=true, *, device=None
))]
#[pyo3(text_signature = "(x, /, dtype, order=None, casting='unsafe', subok=True, copy=True, *, \
    device=None)")]
fn astype<'py>(
    x: &Object<'py>,
    dtype: PyDType,
    order: Option<PyOrder>,
    casting: Casting,
    #[pyo3(from_py_with = truth)] subok: bool,
    #[pyo3(from_py_with = truth)] copy: bool,
    device: Option<PyDevice>,
) -> Result<Object<'py>> {
    let _ = subok; // There are no subclasses to keep.
    if x.is_instance_of::<PySparse>() && device.is_none() {
        casting.check("astype", x.getattr("dtype")?.extract::<PyDType>()?.0, dtype.0)?;
        let options = [("copy", copy)].into_py_dict(x.py())?;
        return Ok(x.call_method("astype", (dtype,), Some(&options))?);
    }
    if let (Some(ours), None, true, None) =
        (PyArray::from_object(x.as_borrowed()), order, copy, &device)
    {
        let array = &*ours.array()?;
        casting.check("astype", array.dtype(), dtype.0)?;
        let converted = work(x.py(), raw::stored_size(array), || array.copy_as(dtype.0));
        return PyArray::new(converted.map_err(|error| error.during("astype"))?)
            .into_object(x.py());
    }
    let imported = import(x, None)?;
    casting.check("astype", imported.array.dtype(), dtype.0)?;
    let wanted = Wanted { dtype: Some(dtype), order, device, copy: copy.then_some(true), rank: 0 };
    let converted = wanted.fit("astype", x, imported)?;
    if Single::of(x.as_borrowed()).is_some() { as_result(converted) } else { Ok(converted) }
}

fn packed(dtype: Option<PyDType>, order: Order) -> Wanted {
    Wanted { dtype, order: Some(PyOrder::Fixed(order)), rank: 1, ..Wanted::default() }
}

/// The array packed in C order with at least one axis, copied only if need be.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, like=None))]
fn ascontiguousarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    check_like("ascontiguousarray", like)?;
    packed(dtype, Order::C).from("ascontiguousarray", a)
}

/// The array packed in Fortran order with at least one axis, copied only if need be.
#[pyfunction]
#[pyo3(signature = (a, dtype=None, *, like=None))]
fn asfortranarray<'py>(
    a: &Object<'py>,
    dtype: Option<PyDType>,
    like: Option<&Object>,
) -> Result<Object<'py>> {
    check_like("asfortranarray", like)?;
    packed(dtype, Order::F).from("asfortranarray", a)
}

/// A vector over the bytes of `buffer`, from `offset` on: `count` elements, or all that there are.
/// Bytes that are misaligned or in the other order are copied.
#[pyfunction]
#[pyo3(signature = (buffer, dtype=None, count=-1, offset=0, *, like=None))]
#[pyo3(text_signature = "(buffer, dtype=None, count=-1, offset=0, *, like=None)")]
fn frombuffer<'py>(
    buffer: &Object<'py>,
    dtype: Option<&Object>,
    count: isize,
    offset: isize,
    like: Option<&Object>,
) -> Result<PyArray> {
    check_like("frombuffer", like)?;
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
