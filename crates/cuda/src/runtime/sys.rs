//! The driver's functions, under cudarc's names and with its types.

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

pub(super) use cudarc::driver::sys::{
    CUcontext, CUctx_st, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUevent_flags,
    CUfunc_st, CUfunction, CUmemAllocationType, CUmemLocationType, CUmemPool_attribute,
    CUmemPoolHandle_st, CUmemPoolProps, CUmemoryPool, CUmodule, CUresult, CUstream,
};
use libloading::Library;
use polyad_runtime::fork::get_or_init;

pub(super) const FILE: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The first of `files` that loads.
pub(super) fn load(files: impl IntoIterator<Item = String>) -> Option<Library> {
    // SAFETY: loading NVIDIA's library runs only its own initialisers.
    files.into_iter().find_map(|file| unsafe { Library::new(file) }.ok())
}

/// The driver, if it is installed. It is never unloaded.
pub(super) fn library() -> Option<&'static Library> {
    static DRIVER: OnceLock<Option<Library>> = OnceLock::new();
    get_or_init(&DRIVER, || load([FILE.into()])).as_ref()
}

/// Declares functions that are looked up at their first call, and that fail if they are not there.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[allow(non_snake_case, clippy::too_many_arguments, reason = "they are NVIDIA's functions")]
        pub(super) unsafe fn $name($($argument: $type),*) -> CUresult {
            static FUNCTION: OnceLock<Option<unsafe extern "C" fn($($type),*) -> CUresult>> = OnceLock::new();
            // SAFETY: the type is that of `cuda.h`, and the caller answers for the arguments.
            unsafe {
                match get_or_init(&FUNCTION, || Some(*library()?.get(stringify!($name)).ok()?)) {
                    Some(function) => function($($argument),*),
                    None => CUresult::CUDA_ERROR_NOT_FOUND,
                }
            }
        }
    )*};
}

functions! {
    fn cuCtxPopCurrent_v2(context: *mut CUcontext);
    fn cuCtxPushCurrent_v2(context: CUcontext);
    fn cuCtxSynchronize();
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int);
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice);
    fn cuDeviceGetCount(count: *mut c_int);
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice);
    fn cuDriverGetVersion(version: *mut c_int);
    fn cuEventCreate(event: *mut CUevent, flags: c_uint);
    fn cuEventDestroy_v2(event: CUevent);
    fn cuEventRecord(event: CUevent, stream: CUstream);
    fn cuGetErrorString(error: CUresult, words: *mut *const c_char);
    fn cuInit(flags: c_uint);
    fn cuLaunchKernel(
        function: CUfunction, blocks_x: c_uint, blocks_y: c_uint, blocks_z: c_uint,
        threads_x: c_uint, threads_y: c_uint, threads_z: c_uint, shared_bytes: c_uint,
        stream: CUstream, parameters: *mut *mut c_void, extra: *mut *mut c_void
    );
    fn cuMemAllocFromPoolAsync(address: *mut CUdeviceptr, len: usize, pool: CUmemoryPool, stream: CUstream);
    fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream);
    fn cuMemPoolCreate(pool: *mut CUmemoryPool, properties: *const CUmemPoolProps);
    fn cuMemPoolGetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void);
    fn cuMemPoolSetAttribute(pool: CUmemoryPool, attribute: CUmemPool_attribute, value: *mut c_void);
    fn cuMemPoolTrimTo(pool: CUmemoryPool, kept_bytes: usize);
    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, len: usize, stream: CUstream);
    fn cuMemcpyDtoH_v2(to: *mut c_void, from: CUdeviceptr, len: usize);
    fn cuMemcpyHtoD_v2(to: CUdeviceptr, from: *const c_void, len: usize);
    fn cuMemsetD8Async(to: CUdeviceptr, byte: u8, len: usize, stream: CUstream);
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, name: *const c_char);
    fn cuModuleLoadData(module: *mut CUmodule, image: *const c_void);
    fn cuStreamSynchronize(stream: CUstream);
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint);
}
