//! Loading the driver, reading its errors, and making a GPU current.

use std::ffi::CStr;
use std::mem::MaybeUninit;

use polyad_core::{Result, bail, error};

use super::sys::{self, CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CUresult};

/// The oldest CUDA that has every function that is called.
pub(super) const OLDEST_MAJOR_VERSION: i32 = 12;

/// Loads and starts the driver. Nothing else may call it before this has succeeded.
pub(super) fn device_count() -> Result<u16> {
    if sys::library().is_none() {
        bail!(
            Device, "cuda", "the NVIDIA driver is missing ({} was not found)", sys::FILE;
            "install the driver, or use the CPU"
        );
    }
    let major = major_version()?;
    if major < OLDEST_MAJOR_VERSION {
        bail!(
            Device, "cuda", "the NVIDIA driver is for CUDA {major}";
            "install one for CUDA {OLDEST_MAJOR_VERSION} or later"
        );
    }
    // SAFETY: `cuInit` may be called any number of times, and the other call only writes its answer.
    unsafe {
        check("cuInit", sys::cuInit(0))?;
        Ok(answer("cuDeviceGetCount", |out| sys::cuDeviceGetCount(out))? as u16)
    }
}

/// The latest CUDA that the loaded driver supports.
pub(super) fn major_version() -> Result<i32> {
    // SAFETY: it only writes its answer.
    Ok(answer("cuDriverGetVersion", |out| unsafe { sys::cuDriverGetVersion(out) })? / 1000)
}

pub(super) fn check(name: &str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut words = std::ptr::null();
    // SAFETY: it writes null or a static C string, or else nothing.
    let words = unsafe {
        sys::cuGetErrorString(result, &mut words);
        if words.is_null() { c"unknown error" } else { CStr::from_ptr(words) }.to_string_lossy()
    };
    Err(match result {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => error!(
            Memory, "cuda", "the GPU is out of memory"; "drop some arrays, or work on smaller pieces"
        ),
        CUresult::CUDA_ERROR_NOT_INITIALIZED => error!(
            Device, "cuda", "{name} failed: {words}";
            "a child cannot use CUDA if its parent did before the fork, so spawn it instead"
        ),
        _ => error!(Device, "cuda", "{name} failed: {words} ({result:?})"),
    })
}

/// What `call` writes through its pointer, as it must if it succeeds.
pub(super) fn answer<T>(name: &str, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    let mut answer = MaybeUninit::uninit();
    check(name, call(answer.as_mut_ptr()))?;
    // SAFETY: the call has succeeded.
    Ok(unsafe { answer.assume_init() })
}

/// A handle of the driver's or of one of its libraries.
#[derive(Clone, Copy)]
pub(super) struct Shared<T>(pub *mut T);

// SAFETY: such handles belong to no thread, and only their library looks behind them.
unsafe impl<T> Send for Shared<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Shared<T> {}

/// A GPU's primary context, which the other CUDA libraries in the process use too.
pub(super) struct Context(Shared<sys::CUctx_st>);

impl Context {
    pub(super) fn primary(device: sys::CUdevice) -> Result<Self> {
        // SAFETY: it only writes its answer.
        let retain = |out| unsafe { sys::cuDevicePrimaryCtxRetain(out, device) };
        answer("cuDevicePrimaryCtxRetain", retain).map(Shared).map(Self)
    }

    /// Runs `work` with this context current, and then restores whichever was before.
    pub(super) fn with<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is never released.
        check("cuCtxPushCurrent", unsafe { sys::cuCtxPushCurrent_v2(self.0.0) })?;
        let outcome = work();
        // SAFETY: it only writes its answer.
        let popped = answer("cuCtxPopCurrent", |out| unsafe { sys::cuCtxPopCurrent_v2(out) });
        outcome.and_then(|value| popped.map(|_| value))
    }
}

/// Makes polyad's own memory pool, so that its settings change nothing for other libraries.
pub(super) fn new_pool(device: u16) -> Result<Shared<sys::CUmemPoolHandle_st>> {
    // SAFETY: the header asks for zeros in every field that is not set.
    let mut properties: sys::CUmemPoolProps = unsafe { std::mem::zeroed() };
    properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.__bindgen_anon_1.id = device.into();
    // By default a pool gives its spare memory back at every wait.
    let mut kept = u64::MAX;
    // SAFETY: the threshold is a 64-bit integer.
    unsafe {
        let pool = answer("cuMemPoolCreate", |out| sys::cuMemPoolCreate(out, &properties))?;
        let kept = (&raw mut kept).cast();
        let set = sys::cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, kept);
        check("cuMemPoolSetAttribute", set).map(|()| Shared(pool))
    }
}
