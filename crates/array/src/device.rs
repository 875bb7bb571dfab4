//! Moving arrays between devices, and waiting for them.

use std::borrow::Cow;

use polyad_core::primitive::ArrayOp;
use polyad_core::{DType, Dense, Device, Result, bail};

use crate::apply::{accelerator, arrange, transfer};
use crate::array::Contents;
use crate::{Array, Spec};

/// The devices that arrays can live on: the CPU, and then each GPU that the driver offers.
///
/// ```
/// # use polyad::prelude::*;
/// let fastest = *polyad::devices().last().unwrap();
/// let x = array![1.0, 2.0].to_device(fastest)?;
/// assert_eq!(x.sum(..)?.device(), fastest);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "getAffinityManager")]
pub fn devices() -> Vec<Device> {
    #[cfg(feature = "cuda")]
    let gpus = polyad_cuda::count();
    #[cfg(not(feature = "cuda"))]
    let gpus = 0;
    [Device::Cpu].into_iter().chain((0..gpus).map(Device::Cuda)).collect()
}

impl Array {
    /// Where the memory lives.
    #[inline]
    #[doc(alias = "context")]
    pub fn device(&self) -> Device {
        match &self.0 {
            Contents::Memory(dense) => dense.device(),
            Contents::Traced(tracer) => tracer.device(),
        }
    }

    /// The array on `device`. If it is there already, this is a clone. Gradients pass back through it.
    ///
    /// # Errors
    /// If the device is missing or full, or inside `jit`, which runs on one device.
    #[doc(alias = "asInContext", alias = "cuda", alias = "cpu")]
    pub fn to_device(&self, device: Device) -> Result<Array> {
        const NAME: &str = "to_device";
        if device == self.device() {
            return Ok(self.clone());
        }
        if self.is_traced() {
            let transfer = ArrayOp::Transfer { from: self.device(), to: device };
            return arrange(NAME, transfer, vec![self.clone()]);
        }
        let dense = self.memory(NAME)?;
        let moved =
            Array::over(crate::profile::timed(NAME, || transfer(NAME, dense.operand(), device))?);
        let is_plain = !moved.layout().may_overlap_itself()
            && moved.strides().iter().all(|&stride| stride >= 0);
        if is_plain { Ok(moved) } else { moved.copy_as(Spec::new().device(device)) }
    }

    /// Waits until the elements have been computed. On the CPU they always have been; a GPU works
    /// asynchronously, after the call that gave it the work has returned.
    ///
    /// # Errors
    /// If the GPU has failed.
    #[doc(alias = "waitToRead", alias = "synchronize")]
    pub fn block_until_ready(&self) -> Result<()> {
        match self.device() {
            Device::Cpu => Ok(()),
            gpu => {
                accelerator(gpu)?.synchronize().map_err(|error| error.during("block_until_ready"))
            }
        }
    }

    /// The [`Spec`] for a new array of `dtype` on this array's device.
    pub(crate) fn spec_beside(&self, dtype: DType) -> Spec {
        Spec::from(dtype).device(self.device())
    }

    /// An option such as a histogram's edges, moved to the device of `data` if it was given in main
    /// memory.
    pub(crate) fn near(&self, data: &Array) -> Result<Array> {
        let is_movable = self.device().is_cpu() && !self.is_traced();
        if is_movable { self.to_device(data.device()) } else { Ok(self.clone()) }
    }

    /// The elements in main memory, copied there if need be.
    #[inline]
    pub(crate) fn fetched(&self, operation: &'static str) -> Result<Cow<'_, Dense>> {
        match self.memory(operation)? {
            dense if dense.device().is_cpu() => Ok(Cow::Borrowed(dense.readable())),
            dense => transfer(operation, dense.operand(), Device::Cpu).map(Cow::Owned),
        }
    }
}

/// Fails for memory on a GPU, which cannot be lent to code on the CPU.
#[inline]
pub fn check_in_main_memory(operation: &'static str, device: Device) -> Result<()> {
    if !device.is_cpu() {
        bail!(Value, operation, "the array is on {device}"; "copy it to the CPU with `to_device` first");
    }
    Ok(())
}
