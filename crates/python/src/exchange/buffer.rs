//! Python's buffer protocol, both ways.

use std::ffi::{CStr, c_int, c_long};
use std::{ptr, slice};

use polyad::{Array, DType, Device, Kind, Order};
use polyad_array::raw;
use polyad_core::{PerAxis, bail};
use pyo3::exceptions::PyBufferError;
use pyo3::ffi;
use pyo3::prelude::*;

use super::foreign::Foreign;
use super::{Imported, byte_strides};
use crate::class::PyArray;
use crate::error::Result;

/// Another object's memory, held until this is dropped. Boxed, as the exporter may point into it.
struct Lease(Box<ffi::Py_buffer>);

// SAFETY: the description never changes, and it is given back with the GIL held.
unsafe impl Send for Lease {}
// SAFETY: as above.
unsafe impl Sync for Lease {}

impl Lease {
    fn take(object: &Bound<PyAny>, flags: c_int) -> PyResult<Self> {
        let mut view = Box::new(ffi::Py_buffer::new());
        // SAFETY: both pointers are valid.
        match unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), &mut *view, flags) } {
            0 => Ok(Self(view)),
            _ => Err(PyErr::fetch(object.py())),
        }
    }

    /// # Safety
    /// The elements that the arguments describe lie in the leased memory.
    unsafe fn import(
        self,
        first: *mut u8,
        (dtype, is_swapped): (DType, bool),
        shape: PerAxis<usize>,
        strides: Option<PerAxis<isize>>,
    ) -> Result<Imported> {
        let (device, is_writable, owner) = (Device::Cpu, self.0.readonly == 0, Box::new(self));
        let foreign =
            Foreign { first, device, dtype, shape, strides, is_swapped, is_writable, owner };
        // SAFETY: the caller's promise, and the lease keeps the memory.
        unsafe { foreign.import() }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // SAFETY: the view was filled by `PyObject_GetBuffer`, and is released only here.
        Python::try_attach(|_| unsafe { ffi::PyBuffer_Release(&mut *self.0) });
    }
}

pub(super) fn is_offered_by(object: &Bound<PyAny>) -> bool {
    // SAFETY: the pointer is a live object.
    unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) == 1 }
}

pub(super) fn import(object: &Bound<PyAny>) -> Result<Imported> {
    let lease = Lease::take(object, ffi::PyBUF_RECORDS_RO)?;
    let view = &*lease.0;
    // SAFETY: by the protocol each pointer is null or valid while the lease lasts, and the memory
    // is as they describe.
    unsafe {
        let format = if view.format.is_null() { c"B" } else { CStr::from_ptr(view.format) };
        let (dtype, is_swapped) = parse_format(format, view.itemsize as usize)?;
        let per_axis = |values: *mut isize| {
            let values = (!values.is_null()).then(|| slice::from_raw_parts(values, view.ndim as _));
            values.map(PerAxis::from_slice)
        };
        let shape = per_axis(view.shape).into_iter().flatten().map(|len| len as usize).collect();
        let (first, strides) = (view.buf.cast(), per_axis(view.strides));
        lease.import(first, (dtype, is_swapped), shape, strides)
    }
}

/// `count` elements, or all that there are, from `offset` bytes into a contiguous buffer.
pub(crate) fn import_bytes(
    object: &Bound<PyAny>,
    (dtype, is_swapped): (DType, bool),
    offset: usize,
    count: Option<usize>,
) -> Result<Imported> {
    let lease = Lease::take(object, ffi::PyBUF_SIMPLE)?;
    let len = lease.0.len as usize;
    let Some(available) = len.checked_sub(offset) else {
        bail!(Value, "frombuffer", "offset {offset} is past the end of {len} bytes");
    };
    let (whole, spare) = (available / dtype.itemsize(), available % dtype.itemsize());
    if count.map_or(spare > 0, |count| count > whole) {
        bail!(
            Value, "frombuffer", "{available} bytes hold {whole} {dtype} values and {spare} bytes";
            "check `dtype`, `count` and `offset`"
        );
    }
    let first = lease.0.buf.cast::<u8>().wrapping_add(offset);
    let shape = PerAxis::from_slice(&[count.unwrap_or(whole)]);
    // SAFETY: the elements were just checked to lie within the leased bytes.
    unsafe { lease.import(first, (dtype, is_swapped), shape, None) }
}

/// The dtype that a format of the `struct` module names, and whether its bytes are swapped.
fn parse_format(format: &CStr, itemsize: usize) -> Result<(DType, bool)> {
    let (is_swapped, code) = match format.to_bytes() {
        [b'<', code @ ..] => (cfg!(target_endian = "big"), code),
        [b'>' | b'!', code @ ..] => (cfg!(target_endian = "little"), code),
        [b'@' | b'=' | b'^', code @ ..] | code => (false, code),
    };
    let kind = match code {
        b"?" => Some(Kind::Bool),
        [b'b' | b'h' | b'i' | b'l' | b'q' | b'n'] => Some(Kind::Signed),
        [b'B' | b'H' | b'I' | b'L' | b'Q' | b'N'] => Some(Kind::Unsigned),
        [b'e' | b'f' | b'd'] => Some(Kind::Float),
        b"Zf" | b"Zd" => Some(Kind::Complex),
        _ => None,
    };
    match kind.and_then(|kind| DType::from_kind(kind, itemsize)) {
        Some(dtype) => Ok((dtype, is_swapped && itemsize > 1)),
        None => bail!(
            DType, "asarray", "no dtype has the buffer format {format:?}";
            "read its bytes with `frombuffer`"
        ),
    }
}

fn format_of(dtype: DType) -> Option<&'static CStr> {
    // NumPy's `int64` is whichever C type comes first.
    let is_long = size_of::<c_long>() == 8;
    Some(match dtype {
        DType::Bool => c"?",
        DType::I8 => c"b",
        DType::I16 => c"h",
        DType::I32 => c"i",
        DType::I64 if is_long => c"l",
        DType::I64 => c"q",
        DType::U8 => c"B",
        DType::U16 => c"H",
        DType::U32 => c"I",
        DType::U64 if is_long => c"L",
        DType::U64 => c"Q",
        DType::F16 => c"e",
        DType::F32 => c"f",
        DType::F64 => c"d",
        DType::Complex64 => c"Zf",
        DType::Complex128 => c"Zd",
        _ => return None,
    })
}

/// What a consumer's view points into. Its own handle keeps the memory through a `release`.
struct Export {
    array: Array,
    strides: Vec<isize>,
}

/// Why a request with `flags` cannot be met, if it cannot.
fn objection(array: &Array, takes_writes: bool, flags: c_int) -> Option<&'static str> {
    let wants = |flag| flags & flag == flag;
    let [c, f] = [Order::C, Order::F].map(|order| array.is_contiguous(order));
    if wants(ffi::PyBUF_WRITABLE) && !takes_writes {
        Some("is read-only; use a `copy` of it")
    } else if wants(ffi::PyBUF_FORMAT) && format_of(array.dtype()).is_none() {
        Some("has a dtype without a buffer format; use DLPack")
    } else if wants(ffi::PyBUF_F_CONTIGUOUS) && !f {
        Some("is not in F order; use `asfortranarray`")
    } else if (wants(ffi::PyBUF_C_CONTIGUOUS) || !wants(ffi::PyBUF_STRIDES)) && !c
        || wants(ffi::PyBUF_ANY_CONTIGUOUS) && !(c || f)
    {
        Some("is not in C order; use `ascontiguousarray`")
    } else {
        None
    }
}

#[pymethods]
impl PyArray {
    /// # Safety
    /// `view` is for Python to fill, as the buffer protocol says.
    unsafe fn __getbuffer__(
        slf: Bound<Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> Result<()> {
        // SAFETY: Python passes a view to fill, whose `obj` must be null if that fails.
        let view = unsafe { &mut *view };
        view.obj = ptr::null_mut();
        let array = slf.get().array()?.clone();
        let dense = raw::dense("buffer", &array)?;
        raw::check_in_main_memory("buffer", dense.device())?;
        let (first, takes_writes) = (dense.operand().first(), dense.takes_writes());
        slf.get().note_export();
        if let Some(objection) = objection(&array, takes_writes, flags) {
            return Err(PyBufferError::new_err(format!("buffer: the array {objection}")).into());
        }
        let export =
            Box::into_raw(Box::new(Export { strides: byte_strides(&array).collect(), array }));
        // SAFETY: it was just allocated, and lives until `__releasebuffer__`.
        let Export { array, strides } = unsafe { &*export };
        let wants = |flag| flags & flag == flag;
        let per_axis = |flag, values: *const isize| {
            if wants(flag) && array.ndim() > 0 { values.cast_mut() } else { ptr::null_mut() }
        };
        let format = format_of(array.dtype()).filter(|_| wants(ffi::PyBUF_FORMAT));
        view.buf = first.cast_mut().cast();
        view.len = array.nbytes() as isize;
        view.itemsize = array.dtype().itemsize() as isize;
        view.readonly = (!takes_writes).into();
        view.ndim = if wants(ffi::PyBUF_ND) { array.ndim() as c_int } else { 1 };
        view.format = format.map_or(ptr::null(), CStr::as_ptr).cast_mut();
        view.shape = per_axis(ffi::PyBUF_ND, array.shape().as_ptr().cast());
        view.strides = per_axis(ffi::PyBUF_STRIDES, strides.as_ptr());
        view.suboffsets = ptr::null_mut();
        view.internal = export.cast();
        view.obj = slf.into_any().into_ptr();
        Ok(())
    }

    /// # Safety
    /// `__getbuffer__` filled `view`, and it is released once.
    unsafe fn __releasebuffer__(&self, view: *mut ffi::Py_buffer) {
        // SAFETY: `__getbuffer__` left an `Export` there, and each view is released once.
        drop(unsafe { Box::from_raw((*view).internal.cast::<Export>()) });
    }
}
