//! Which device an operation runs on.

use std::cell::Cell;
use std::marker::PhantomData;

use polyad_core::{Device, Error, Operand, Result, error};

use super::dispatch::is_any_open;
use crate::Array;

thread_local!(static PLACED: Cell<Device> = const { Cell::new(Device::Cpu) });

/// A guard that sets this thread's default device, while a transform or a graph runs.
///
/// New arrays are made on that device, unless they name another or are 0-d. A CPU array that is
/// combined with an array on that device is copied there; without the guard that is an error.
#[must_use = "the placement ends when this is dropped"]
pub struct Placement {
    before: Device,
    _of_this_thread: PhantomData<*const ()>,
}

impl Placement {
    /// Makes `device` the default until the guard is dropped.
    #[inline]
    pub fn on(device: Device) -> Self {
        Self { before: PLACED.replace(device), _of_this_thread: PhantomData }
    }

    /// This thread's default device.
    #[inline]
    pub fn current() -> Device {
        if is_any_open() { PLACED.get() } else { Device::Cpu }
    }
}

impl Drop for Placement {
    #[inline]
    fn drop(&mut self) {
        PLACED.set(self.before);
    }
}

pub(super) fn mixing(operation: &'static str, [a, b]: [Device; 2]) -> Error {
    error!(
        Value, operation, "one array is on {a} and another on {b}";
        "move them to one device with `to_device`"
    )
}

/// The GPU that any of `arrays` is on, or else the CPU. Each item is an array's device, and whether
/// that array may be copied from main memory to a GPU.
fn meeting_place(
    operation: &'static str,
    arrays: impl Iterator<Item = (Device, bool)> + Clone,
) -> Result<Device> {
    let Some((gpu, _)) = arrays.clone().find(|(device, _)| !device.is_cpu()) else {
        return Ok(Device::Cpu);
    };
    let can_come = |&(device, follows): &(Device, bool)| {
        device == gpu || device.is_cpu() && (follows || Placement::current() == gpu)
    };
    match arrays.into_iter().find(|array| !can_come(array)) {
        Some((other, _)) => Err(mixing(operation, [gpu, other])),
        None => Ok(gpu),
    }
}

/// The device on which to compute from `operands`. Those from `first_index` on are index arrays,
/// which may be in main memory.
pub(super) fn device_for(
    operation: &'static str,
    operands: &[Operand],
    first_index: usize,
) -> Result<Device> {
    // A broadcast scalar stands for a whole array, so its result goes where new arrays go.
    if operands.iter().all(Operand::is_number) && operands.iter().any(|x| x.layout().size() > 1) {
        return Ok(Placement::current());
    }
    let arrays =
        operands.iter().enumerate().map(|(at, x)| (x.device(), x.is_number() || at >= first_index));
    meeting_place(operation, arrays)
}

/// The device on which `arrays` can be used together, or why there is none.
#[inline]
pub fn common_device<'a>(
    operation: &'static str,
    arrays: impl Iterator<Item = &'a Array> + Clone,
) -> Result<Device> {
    if !is_any_open() {
        return Ok(Device::Cpu);
    }
    meeting_place(operation, arrays.map(|x| (x.device(), x.is_number())))
}

impl Array {
    /// Whether it is a single value in main memory, possibly broadcast. Any device accepts such an
    /// operand.
    pub(crate) fn is_number(&self) -> bool {
        match self.dense() {
            Some(dense) => dense.operand().is_number(),
            None => self.size() <= 1 && self.device().is_cpu(),
        }
    }
}
