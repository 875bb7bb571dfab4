//! DLPack, both ways. The structs follow `dlpack.h` 1.0; the capsules, its Python specification.

use std::ffi::{CStr, c_void};
use std::{ptr, slice};

use polyad::{Array, DType, Device, Kind};
use polyad_array::raw;
use polyad_core::PerAxis;
use pyo3::exceptions::{PyBufferError, PyTypeError};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use pyo3::{ffi, intern};

use super::foreign::Foreign;
use super::streams::{self, LastUse};
use super::{Imported, Request, is_refusal};
use crate::Object;
use crate::class::PyArray;
use crate::error::{Raised, Result};
use crate::input::Input;

const VERSION: (u32, u32) = (1, 0);
const READ_ONLY: u64 = 1;
const IS_COPIED: u64 = 2;
const BFLOAT_CODE: u8 = 4;
const CODES: [(Kind, u8); 5] =
    [(Kind::Signed, 0), (Kind::Unsigned, 1), (Kind::Float, 2), (Kind::Complex, 5), (Kind::Bool, 6)];

#[repr(C)]
struct Tensor {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements; null for C order.
    strides: *const i64,
    byte_offset: u64,
}

type Deleter<M> = Option<unsafe extern "C" fn(*mut M)>;

#[repr(C)]
struct Legacy {
    tensor: Tensor,
    context: *mut c_void,
    deleter: Deleter<Self>,
}

#[repr(C)]
struct Versioned {
    major: u32,
    minor: u32,
    context: *mut c_void,
    deleter: Deleter<Self>,
    flags: u64,
    tensor: Tensor,
}

/// A tensor with the means to free it, in either of DLPack's two forms.
trait Managed: Sized + 'static {
    /// The capsule's name before and after a consumer takes the tensor.
    const FRESH: &CStr;
    const USED: &CStr;

    fn new(tensor: Tensor, flags: u64, deleter: Deleter<Self>) -> Self;
    /// The tensor and its flags, unless a later version may have moved them.
    fn contents(&self) -> Option<(&Tensor, u64)>;
    fn deleter(&self) -> Deleter<Self>;
}

impl Managed for Legacy {
    const FRESH: &CStr = c"dltensor";
    const USED: &CStr = c"used_dltensor";

    fn new(tensor: Tensor, _: u64, deleter: Deleter<Self>) -> Self {
        Self { tensor, context: ptr::null_mut(), deleter }
    }

    /// This form cannot say whether writing is allowed, so it counts as read-only, as in NumPy.
    fn contents(&self) -> Option<(&Tensor, u64)> {
        Some((&self.tensor, READ_ONLY))
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }
}

impl Managed for Versioned {
    const FRESH: &CStr = c"dltensor_versioned";
    const USED: &CStr = c"used_dltensor_versioned";

    fn new(tensor: Tensor, flags: u64, deleter: Deleter<Self>) -> Self {
        Self {
            major: VERSION.0,
            minor: VERSION.1,
            context: ptr::null_mut(),
            deleter,
            flags,
            tensor,
        }
    }

    fn contents(&self) -> Option<(&Tensor, u64)> {
        (self.major == VERSION.0).then_some((&self.tensor, self.flags))
    }

    fn deleter(&self) -> Deleter<Self> {
        self.deleter
    }
}

/// A tensor that is ours to delete.
struct Owned<M: Managed>(*mut M);

// SAFETY: DLPack lets any thread call the deleter, and nothing else touches the tensor.
unsafe impl<M: Managed> Send for Owned<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Owned<M> {}

impl<M: Managed> Drop for Owned<M> {
    fn drop(&mut self) {
        // SAFETY: we own the tensor, and this is its last use.
        unsafe { (*self.0).deleter().into_iter().for_each(|delete| delete(self.0)) }
    }
}

/// The capsule's tensor, if it has this form and nobody has taken it.
///
/// # Safety
/// `capsule` is a live object, and the GIL is held.
unsafe fn untaken<M: Managed>(capsule: *mut ffi::PyObject) -> Option<*mut M> {
    // SAFETY: the caller's promise; the first call accepts any object.
    unsafe {
        (ffi::PyCapsule_IsValid(capsule, M::FRESH.as_ptr()) == 1)
            .then(|| ffi::PyCapsule_GetPointer(capsule, M::FRESH.as_ptr()).cast())
    }
}

/// The device that can use memory of this DLPack type and number.
fn device_of(operation: &str, (kind, number): (i32, i32)) -> Result<Device> {
    match (kind, u16::try_from(number)) {
        // The CPU's own memory, and CUDA's and ROCm's pinned memory.
        (1 | 3 | 11, _) => Ok(Device::Cpu),
        // CUDA's own memory, and its managed memory.
        (2 | 13, Ok(number)) => Ok(Device::Cuda(number)),
        _ => Err(refusal(
            operation,
            format!(
                "polyad has no device of type {kind} and number {number}; ask for the CPU or CUDA"
            ),
        )),
    }
}

fn numbers_of(device: Device) -> (i32, i32) {
    if let Device::Cuda(number) = device { (2, number.into()) } else { (1, 0) }
}

fn refusal(operation: &str, why: impl std::fmt::Display) -> Raised {
    PyBufferError::new_err(format!("{operation}: {why}")).into()
}

/// The memory of an object that has `__dlpack__`, or of a capsule that came from one. It may be on
/// another device than was requested, if the producer cannot move it.
pub(crate) fn import(object: &Object, request: Request) -> Result<Imported> {
    let capsule = match object.is_instance_of::<pyo3::types::PyCapsule>() {
        true => object.clone(),
        false => ask_for_capsule(object, request)?,
    };
    let imported = consume::<Versioned>(&capsule).or_else(|| consume::<Legacy>(&capsule));
    imported.unwrap_or_else(|| Err(refusal("from_dlpack", "there is no unused DLPack capsule")))
}

fn ask_for_capsule<'py>(producer: &Object<'py>, request: Request) -> Result<Object<'py>> {
    let py = producer.py();
    let export = producer.getattr(intern!(py, "__dlpack__"))?;
    let call = |on: Device, is_versioned: bool, is_moved: bool, copy: Option<bool>| {
        let options = PyDict::new(py);
        streams::ours(on).map(|stream| options.set_item("stream", stream)).transpose()?;
        is_versioned.then(|| options.set_item("max_version", VERSION)).transpose()?;
        is_moved.then(|| options.set_item("dl_device", numbers_of(on))).transpose()?;
        copy.map(|copy| options.set_item("copy", copy)).transpose()?;
        export.call((), Some(&options))
    };
    let home = match producer.getattr_opt(intern!(py, "__dlpack_device__"))? {
        Some(locate) => device_of("from_dlpack", locate.call0()?.extract()?),
        None => Ok(Device::Cpu),
    };
    if let Some(device) = request.device.filter(|device| home.as_ref().ok() != Some(device)) {
        match call(device, true, true, request.copy) {
            // If polyad supports the producer's device, it can make the copy itself.
            Err(error) if home.is_ok() && request.copy != Some(false) && is_refusal(py, &error) => {
            }
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {}
            outcome => return Ok(outcome?),
        }
    }
    // Few producers flag their copies, so the caller makes any copy that stays on the device.
    let (home, copy) = (home?, request.copy.filter(|&copy| !copy));
    // The specification's way to meet an older producer is to try again with fewer options.
    let is_too_new = |outcome: &PyResult<_>| {
        outcome.as_ref().is_err_and(|error| error.is_instance_of::<PyTypeError>(py))
    };
    let mut outcome = call(home, true, false, copy);
    if copy.is_some() && is_too_new(&outcome) {
        outcome = call(home, true, false, None);
    }
    if is_too_new(&outcome) {
        outcome = call(home, false, false, None);
    }
    Ok(outcome?)
}

fn consume<M: Managed>(capsule: &Object) -> Option<Result<Imported>> {
    // SAFETY: renaming the capsule makes its tensor ours, and the producer vouches for the tensor.
    unsafe {
        let managed = untaken::<M>(capsule.as_ptr())?;
        ffi::PyCapsule_SetName(capsule.as_ptr(), M::USED.as_ptr());
        Some(adopt(capsule.py(), Owned(managed)))
    }
}

/// # Safety
/// The tensor describes its memory truly.
unsafe fn adopt<M: Managed>(py: Python, owned: Owned<M>) -> Result<Imported> {
    // SAFETY: the caller's promise.
    let Some((tensor, flags)) = unsafe { &*owned.0 }.contents() else {
        return Err(refusal("from_dlpack", "the tensor is of a later version than DLPack 1"));
    };
    let &Tensor { device_type, device_id, code, bits, lanes, .. } = tensor;
    let device = device_of("from_dlpack", (device_type, device_id))?;
    crate::device::prepare(py, device)?;
    let fits = |&dtype: &DType| (code, bits, lanes) == describe(dtype);
    let Some(dtype) = DType::all().find(fits) else {
        let why = format!("no dtype has type code {code}, {bits} bits and {lanes} lanes");
        return Err(refusal("from_dlpack", why));
    };
    let per_axis = |values: *const i64| {
        // SAFETY: the caller's promise.
        (!values.is_null()).then(|| unsafe { slice::from_raw_parts(values, tensor.ndim as usize) })
    };
    let to_bytes = |&stride: &i64| (stride as isize).saturating_mul(dtype.itemsize() as isize);
    let foreign = Foreign {
        first: tensor.data.wrapping_add(tensor.byte_offset as usize),
        device,
        dtype,
        shape: per_axis(tensor.shape).into_iter().flatten().map(|&len| len as usize).collect(),
        strides: per_axis(tensor.strides).map(|s| s.iter().map(to_bytes).collect::<PerAxis<_>>()),
        is_swapped: false,
        is_writable: flags & READ_ONLY == 0,
        // A tuple is dropped from the left.
        owner: Box::new((streams::borrow(device)?, owned)),
    };
    // SAFETY: the caller's promise.
    let imported = unsafe { foreign.import() }?;
    match flags & (IS_COPIED | READ_ONLY) {
        IS_COPIED => Ok(Imported::copied(imported.array)),
        // Callers take a copy to be theirs to write.
        both if both > IS_COPIED => Ok(Imported::copied(imported.array.copy()?)),
        _ => Ok(imported),
    }
}

/// DLPack's type code, bits and lanes.
fn describe(dtype: DType) -> (u8, u8, u16) {
    let by_kind = CODES.iter().find(|(kind, _)| *kind == dtype.kind() && dtype != DType::BF16);
    (by_kind.map_or(BFLOAT_CODE, |&(_, code)| code), 8 * dtype.itemsize() as u8, 1)
}

/// An exported tensor and what it points to. A pointer to the first field also points to the whole.
#[repr(C)]
struct Export<M> {
    managed: M,
    /// Dropped before the array is.
    _last_use: Option<LastUse>,
    _array: Array,
    _shape_and_strides: Vec<i64>,
}

fn export<M: Managed>(
    py: Python<'_>,
    array: Array,
    flags: u64,
    last_use: Option<LastUse>,
) -> PyResult<Object<'_>> {
    unsafe extern "C" fn delete<M>(managed: *mut M) {
        // SAFETY: it is the first field of a boxed `Export`, and DLPack deletes once.
        drop(unsafe { Box::from_raw(managed.cast::<Export<M>>()) });
    }
    unsafe extern "C" fn delete_if_untaken<M: Managed>(capsule: *mut ffi::PyObject) {
        // SAFETY: Python calls this with the capsule, holding the GIL.
        drop(unsafe { untaken::<M>(capsule) }.map(Owned));
    }
    let data = raw::dense("__dlpack__", &array).map_err(Raised::from)?.operand().first().cast_mut();
    let lengths = array.shape().iter().map(|&len| len as i64);
    let numbers: Vec<_> = lengths.chain(array.strides().iter().map(|&s| s as i64)).collect();
    let (code, bits, lanes) = describe(array.dtype());
    let (device_type, device_id) = numbers_of(array.device());
    let tensor = Tensor {
        data,
        device_type,
        device_id,
        ndim: array.ndim() as i32,
        code,
        bits,
        lanes,
        shape: numbers.as_ptr(),
        strides: numbers[array.ndim()..].as_ptr(),
        byte_offset: 0,
    };
    let managed = M::new(tensor, flags, Some(delete::<M>));
    let export = Box::new(Export {
        managed,
        _last_use: last_use,
        _array: array,
        _shape_and_strides: numbers,
    });
    let owned = Owned(Box::into_raw(export).cast::<M>());
    // SAFETY: the name is static, and the call returns a new reference or null.
    let capsule = unsafe {
        let destructor = delete_if_untaken::<M>;
        let capsule = ffi::PyCapsule_New(owned.0.cast(), M::FRESH.as_ptr(), Some(destructor));
        Bound::from_owned_ptr_or_err(py, capsule)?
    };
    std::mem::forget(owned);
    Ok(capsule)
}

#[pymethods]
impl PyArray {
    #[pyo3(signature = (*, stream=None, max_version=None, dl_device=None, copy=None))]
    fn __dlpack__<'py>(
        slf: &Bound<'py, Self>,
        stream: Option<isize>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(i32, i32)>,
        copy: Option<bool>,
    ) -> Result<Object<'py>> {
        let x = Input::of(slf)?;
        let device =
            dl_device.map_or(Ok(x.device()), |numbers| device_of("__dlpack__", numbers))?;
        if let Some(numbers) = dl_device.filter(|&numbers| {
            numbers != numbers_of(device)
                || !device.is_cpu() && !polyad::devices().contains(&device)
        }) {
            return Err(refusal("__dlpack__", format!("cannot export to device {numbers:?}")));
        }
        slf.get().note_export();
        let (array, flags) = match copy {
            Some(false) if device != x.device() => {
                let why =
                    format!("the array is on {}, so it needs a copy to reach {device}", x.device());
                return Err(refusal("__dlpack__", why));
            }
            _ if device != x.device() => {
                crate::device::prepare(slf.py(), device)?;
                (x.run(|x| x.to_device(device))?, IS_COPIED)
            }
            Some(true) => (x.run(Array::copy)?, IS_COPIED),
            _ => (
                x.clone(),
                if raw::dense("__dlpack__", &x)?.takes_writes() { 0 } else { READ_ONLY },
            ),
        };
        let last_use = streams::lend(device, stream)?;
        if max_version.is_some_and(|(major, _)| major >= VERSION.0) {
            return Ok(export::<Versioned>(slf.py(), array, flags, last_use)?);
        }
        if flags == READ_ONLY {
            let why = "the array is read-only, which only DLPack 1.0 can say; pass a `copy` of it";
            return Err(refusal("__dlpack__", why));
        }
        Ok(export::<Legacy>(slf.py(), array, flags, last_use)?)
    }

    fn __dlpack_device__(&self) -> Result<(i32, i32)> {
        Ok(numbers_of(self.array()?.device()))
    }
}
