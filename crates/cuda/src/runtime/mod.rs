//! The driver and its libraries: devices, memory, streams, compiling and launching.
//!
//! All work goes to each device's legacy default stream, as PyTorch's and CuPy's does unless they
//! are told otherwise. So it is done in the order of the calls, whichever threads make them.

mod blas;
mod driver;
mod kernels;
mod libraries;
mod memory;
mod nvrtc;
mod streams;
mod sys;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Mutex, RwLock};

use polyad_core::{Device, Result, accelerator, bail};
use polyad_runtime::fork::Lock;

pub(crate) use self::blas::{Gemm, Matrix};
use self::driver::{Context, Shared, answer, check};
pub use self::libraries::library_versions;
pub use self::streams::Stream;
use self::sys::CUdevice_attribute::*;

/// One GPU. It stays open until the process ends.
pub struct Gpu {
    device: Device,
    context: Context,
    /// As NVRTC numbers it: 90 for compute capability 9.0.
    architecture: i32,
    /// How many multiprocessors it has.
    processors: usize,
    pool: Shared<sys::CUmemPoolHandle_st>,
    /// The compiled kernels, by the text of their bodies. Sizes and strides are arguments, so a
    /// program needs only a limited number.
    kernels: RwLock<HashMap<String, Shared<sys::CUfunc_st>>>,
    /// The cuBLAS handle, which is made at the first product. Only one thread may use it at a time.
    blas: Mutex<Option<Shared<cudarc::cublas::sys::cublasContext>>>,
}

/// How many GPUs the driver offers; none if there is no driver.
pub fn count() -> u16 {
    driver::device_count().unwrap_or(0)
}

/// The GPU with this number.
pub fn open(number: u16) -> Result<&'static Gpu> {
    static OPEN: Lock<BTreeMap<u16, &'static Gpu>> = Lock::new(BTreeMap::new());
    let mut open = OPEN.lock();
    if let Some(gpu) = open.get(&number) {
        return Ok(gpu);
    }
    let gpu = Gpu::new(number).map_err(|error| error.about(Device::Cuda(number)))?;
    let gpu = &*Box::leak(Box::new(gpu));
    accelerator::register(gpu);
    open.insert(number, gpu);
    Ok(gpu)
}

impl Gpu {
    fn new(number: u16) -> Result<Self> {
        let count = driver::device_count()?;
        if number >= count {
            bail!(Device, "cuda", "there is no such GPU; the driver offers {count}"; "choose one of `devices()`");
        }
        // SAFETY: the driver is loaded, and each call only writes its answer.
        let handle = answer("cuDeviceGet", |out| unsafe { sys::cuDeviceGet(out, number.into()) })?;
        let attribute = |which| {
            // SAFETY: as above.
            answer("cuDeviceGetAttribute", |out| unsafe {
                sys::cuDeviceGetAttribute(out, which, handle)
            })
        };
        if attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? == 0 {
            bail!(Device, "cuda", "the driver has no memory pools for this GPU"; "use another device");
        }
        let context = Context::primary(handle)?;
        Ok(Self {
            device: Device::Cuda(number),
            architecture: 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            processors: attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
            pool: context.with(|| driver::new_pool(number))?,
            context,
            kernels: RwLock::default(),
            blas: Mutex::default(),
        })
    }

    pub(crate) fn device(&self) -> Device {
        self.device
    }

    /// Makes one call of the driver, with this GPU current.
    fn call(&self, name: &str, call: impl FnOnce() -> sys::CUresult) -> Result<()> {
        self.context.with(|| check(name, call())).map_err(|error| error.about(self.device))
    }
}
