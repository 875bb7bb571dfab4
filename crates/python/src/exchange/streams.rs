//! Keeping work on memory that DLPack shares in order, across the streams of two libraries.
//!
//! DLPack orders the start of the sharing but not its end. So each side's last use is waited for
//! before the memory goes back to a pool.

use polyad::Device;
use polyad_core::bail;
use polyad_cuda::{Gpu, Stream};

use crate::error::Result;

/// The stream number by which a consumer says that it will synchronise by itself.
const UNORDERED: isize = -1;

/// The stream to ask a producer for.
pub(super) fn ours(device: Device) -> Option<usize> {
    (!device.is_cpu()).then_some(Stream::OURS.0)
}

fn gpu(device: Device) -> polyad::Result<Option<&'static Gpu>> {
    if let Device::Cuda(number) = device { polyad_cuda::open(number).map(Some) } else { Ok(None) }
}

/// When dropped, waits for the work that may still use some shared memory.
pub(super) struct LastUse {
    gpu: &'static Gpu,
    wait: fn(&Gpu) -> polyad::Result<()>,
}

impl Drop for LastUse {
    fn drop(&mut self) {
        // It fails only once the context is lost, and then no work is left.
        _ = (self.wait)(self.gpu);
    }
}

/// The guard for memory that is borrowed on `device`. Its owner may reuse it on any stream.
pub(super) fn borrow(device: Device) -> Result<Option<LastUse>> {
    let gpu = gpu(device).map_err(|error| error.during("from_dlpack"))?;
    Ok(gpu.map(|gpu| LastUse { gpu, wait: Gpu::wait }))
}

/// Makes memory on `device` safe to use on a consumer's `stream`.
pub(super) fn lend(device: Device, stream: Option<isize>) -> Result<Option<LastUse>> {
    const NAME: &str = "__dlpack__";
    let gpu = gpu(device)?;
    match (gpu, stream) {
        (_, None) | (Some(_), Some(UNORDERED)) => {}
        // SAFETY: in DLPack the consumer vouches for its stream.
        (Some(gpu), Some(stream @ 1..)) => unsafe { gpu.precede(Stream(stream as usize)) }?,
        (None, Some(stream)) => {
            bail!(Value, NAME, "the CPU has no stream {stream}"; "pass `stream=None`")
        }
        (Some(_), Some(stream)) => {
            bail!(Value, NAME, "{stream} names no stream"; "pass 1 for the legacy default stream")
        }
    }
    // The consumer may go on to use the memory on any stream.
    Ok(gpu.map(|gpu| LastUse { gpu, wait: Gpu::wait_for_all_streams }))
}
