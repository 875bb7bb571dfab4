//! Running a kernel on the device that its operands are on.
//!
//! Until a GPU has been opened, each entry point only tests one flag and calls the CPU back end.

use polyad_core::accelerator::{self, Accelerator};
use polyad_core::memory::Spares;
use polyad_core::primitive::{BinaryOp, Factor, Fused, Primitive, ReduceOp, SparseOp};
use polyad_core::{AxisSet, DType, Dense, Device, Kind, Operand, PerAxis, Result, Target};
use polyad_cpu::Driver;

use super::placement::{Placement, device_for, mixing};
use crate::profile;

const NO_INDICES: usize = usize::MAX;

/// Whether some array may be on a GPU.
#[inline(always)]
pub(super) fn is_any_open() -> bool {
    cfg!(feature = "cuda") && accelerator::is_any_open()
}

/// The back end for `device`, which must not be the CPU. Fails if the device is not available.
pub(crate) fn accelerator(device: Device) -> Result<&'static dyn Accelerator> {
    match device {
        #[cfg(feature = "cuda")]
        Device::Cuda(number) => Ok(polyad_cuda::open(number)?),
        _ => {
            polyad_core::bail!(Device, "cuda", "this build cannot use {device}"; "turn on polyad's `cuda` feature")
        }
    }
}

/// A copy of `x` on another device. Broadcast axes stay broadcast, and strides may stay negative.
pub(crate) fn transfer(operation: &'static str, x: Operand, to: Device) -> Result<Dense> {
    if x.layout().span().len() > x.layout().size() {
        let packed = run_on(
            Driver::ELEMENTWISE,
            x.device(),
            operation,
            &Primitive::Copy { dtype: x.dtype(), order: None },
            &[x],
        )?;
        return transfer(operation, packed.operand(), to);
    }
    let copy = || match x.device() {
        Device::Cpu => accelerator(to)?.upload(x),
        from if to.is_cpu() => accelerator(from)?.download(x),
        from => accelerator(to)?.upload(accelerator(from)?.download(x)?.operand()),
    };
    copy().map_err(|error| error.during(operation))
}

/// Calls `then` with `operands`, after copying to `device` those that it cannot read where they
/// are.
fn gathered<T>(
    device: Device,
    operation: &'static str,
    operands: &[Operand],
    then: impl FnOnce(&[Operand]) -> Result<T>,
) -> Result<T> {
    let copy = |&x: &Operand| {
        (x.device() != device && !x.is_number()).then(|| transfer(operation, x, device))
    };
    let copies: PerAxis<Option<Dense>> =
        operands.iter().map(|x| copy(x).transpose()).collect::<Result<_>>()?;
    then(&PerAxis::from_iter(
        operands.iter().zip(&copies).map(|(&x, copy)| copy.as_ref().map_or(x, Dense::operand)),
    ))
}

/// Runs `kernel` on a GPU. While profiling it waits for the GPU, so that the time recorded is that
/// of the work and not just of queueing it.
fn on_gpu<T>(
    device: Device,
    operation: &'static str,
    operands: &[Operand],
    kernel: impl FnOnce(&'static dyn Accelerator, &[Operand]) -> Result<T>,
) -> Result<T> {
    let gpu = accelerator(device).map_err(|error| error.during(operation))?;
    let result = gathered(device, operation, operands, |operands| kernel(gpu, operands))?;
    if profile::is_on() {
        gpu.synchronize()?;
    }
    Ok(result)
}

/// Computes on the CPU what `device` has no kernel for, and puts the results there.
fn via_host(
    device: Device,
    operation: &'static str,
    operands: &[Operand],
    kernel: impl FnOnce(&[Operand]) -> Result<PerAxis<Dense>>,
) -> Result<PerAxis<Dense>> {
    profile::note_via_host(operation);
    let results = gathered(Device::Cpu, operation, operands, kernel)?;
    results.iter().map(|result| transfer(operation, result.operand(), device)).collect()
}

/// Refuses an integer power with a negative exponent, as the CPU does. It finds the least exponent
/// on the device, and hands that one value to the CPU's check.
fn check_values(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
) -> Result<()> {
    let (Primitive::Binary { op: BinaryOp::Pow, dtype }, &[_, exponent]) = (primitive, operands)
    else {
        return Ok(());
    };
    if dtype.kind() != Kind::Signed || exponent.layout().size() == 0 {
        return Ok(());
    }
    if let Some(number) = exponent.number() {
        return polyad_cpu::check_values(operation, primitive, &[(&number).into(); 2]);
    }
    let (op, axes) = (ReduceOp::Min, AxisSet::all(exponent.shape().len()));
    let least = Primitive::Reduce { op, dtype: DType::I64, axes, keep: false, skip_nan: false };
    let least = transfer(
        operation,
        run_on(Driver::of(&least), exponent.device(), operation, &least, &[exponent])?.operand(),
        Device::Cpu,
    )?;
    polyad_cpu::check_values(operation, primitive, &[least.operand(); 2])
}

fn first_index(primitive: &Primitive) -> usize {
    use Primitive::*;
    if matches!(primitive, Gather(_) | Scatter { .. } | Compress { .. }) { 1 } else { NO_INDICES }
}

/// Computes `primitive` into new memory, or into one of the `spares`. Errors name `operation`.
#[inline(always)]
pub fn run(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    spares: &mut Spares,
) -> Result<Dense> {
    run_by(Driver::of(primitive), operation, primitive, operands, spares)
}

/// As [`run`], with the primitive's driver for the CPU.
#[inline(always)]
pub(super) fn run_by(
    driver: Driver,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    spares: &mut Spares,
) -> Result<Dense> {
    if is_any_open() {
        let device = device_for(operation, operands, first_index(primitive))?;
        if !device.is_cpu() {
            return run_on(driver, device, operation, primitive, operands);
        }
    }
    polyad_cpu::run_with(driver, operation, primitive, operands, spares)
}

/// As [`run_by`], but on `device`, wherever the operands are.
pub(super) fn run_on(
    driver: Driver,
    device: Device,
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
) -> Result<Dense> {
    let on_cpu = |operands: &[Operand]| {
        polyad_cpu::run_with(driver, operation, primitive, operands, &mut Spares::default())
    };
    match device {
        Device::Cpu if !is_any_open() => return on_cpu(operands),
        Device::Cpu => return gathered(device, operation, operands, on_cpu),
        _ => {}
    }
    let result = on_gpu(device, operation, operands, |gpu, operands| {
        check_values(operation, primitive, operands)?;
        gpu.run(operation, primitive, operands)
    });
    match result? {
        Some(result) => Ok(result),
        None => {
            Ok(via_host(device, operation, operands, |x| Ok([on_cpu(x)?].into_iter().collect()))?
                .remove(0))
        }
    }
}

/// Computes a scatter or an element-wise `primitive` into `target`.
#[inline(always)]
pub fn run_into(
    operation: &'static str,
    primitive: &Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    match is_any_open() {
        false => polyad_cpu::run_into(operation, primitive, operands, target),
        true => run_into_anywhere(operation, *primitive, operands, target),
    }
}

fn run_into_anywhere(
    operation: &'static str,
    primitive: Primitive,
    operands: &[Operand],
    target: &Target,
) -> Result<()> {
    let primitive = &primitive;
    let (device, placed) = (target.operand().device(), Placement::current());
    let can_come = |&(at, x): &(usize, &Operand)| match (x.device(), device) {
        (Device::Cpu, _) => {
            x.is_number() || at >= first_index(primitive) || device.is_cpu() || device == placed
        }
        // One value may be stored in main memory, as in `losses[i] = loss`.
        (from, Device::Cpu) => x.layout().size() == 1 || from == placed,
        (from, to) => from == to,
    };
    if let Some((_, x)) = operands.iter().enumerate().find(|operand| !can_come(operand)) {
        return Err(mixing(operation, [device, x.device()]));
    }
    if device.is_cpu() {
        return gathered(device, operation, operands, |x| {
            polyad_cpu::run_into(operation, primitive, x, target)
        });
    }
    on_gpu(device, operation, operands, |gpu, operands| {
        check_values(operation, primitive, operands)?;
        gpu.run_into(operation, primitive, operands, target)
    })
}

/// The outputs of fused formulas if they belong on a GPU, and `None` if the CPU is to compute them.
#[inline]
pub fn run_fused_on_gpu(
    operation: &'static str,
    fused: &Fused,
    operands: &[Operand],
) -> Result<Option<Vec<Dense>>> {
    let mut device = Device::Cpu;
    if is_any_open() {
        device = device_for(operation, operands, NO_INDICES)?;
        if device.is_cpu() && fused.outputs.iter().any(|ty| ty.size() > 1) {
            device = Placement::current();
        }
    }
    if device.is_cpu() {
        return Ok(None);
    }
    on_gpu(device, operation, operands, |gpu, operands| gpu.run_fused(operation, fused, operands))
        .map(Some)
}

pub(super) fn factorise(
    operation: &'static str,
    factor: Factor,
    operands: &[Operand],
) -> Result<PerAxis<Dense>> {
    let on_cpu = |operands: &[Operand]| polyad_cpu::factorise(operation, factor, operands);
    match device_for(operation, operands, NO_INDICES)? {
        Device::Cpu => on_cpu(operands),
        device => via_host(device, operation, operands, on_cpu),
    }
}

pub(super) fn run_sparse(
    operation: &'static str,
    op: SparseOp,
    operands: &[Operand],
) -> Result<PerAxis<Dense>> {
    let on_cpu = |operands: &[Operand]| polyad_cpu::run_sparse(operation, op, operands);
    match device_for(operation, operands, NO_INDICES)? {
        Device::Cpu => on_cpu(operands),
        device => {
            match on_gpu(device, operation, operands, |gpu, x| gpu.run_sparse(operation, op, x))? {
                Some(result) => Ok([result].into_iter().collect()),
                None => via_host(device, operation, operands, on_cpu),
            }
        }
    }
}
