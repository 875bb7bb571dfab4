//! Device memory, from a pool that allocates and frees in stream order, and copies to and from it.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use polyad_core::memory::{Buffer, DevicePool};
use polyad_core::{DType, Dense, ErrorKind, Layout, Operand, Order, Result, Tuple, checked_nbytes};

use super::driver::answer;
use super::sys::{self, CUmemPool_attribute::*};
use super::{Gpu, Stream};

struct Allocation {
    gpu: &'static Gpu,
    address: sys::CUdeviceptr,
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: the memory is ours, and work that uses it is ahead of this in the stream. It fails
        // only once the context is lost, and then the memory is gone too.
        _ = self.gpu.call("cuMemFreeAsync", || unsafe {
            sys::cuMemFreeAsync(self.address, Stream::OURS.raw())
        });
    }
}

fn address(pointer: *const u8) -> sys::CUdeviceptr {
    pointer.addr() as sys::CUdeviceptr
}

/// The first byte that `x` reaches, how many it spans, and its layout from there.
fn spanned(x: &Operand) -> Result<(*const u8, usize, Layout)> {
    let (layout, span, itemsize) = (x.layout(), x.layout().span(), x.dtype().itemsize());
    let below = if span.is_empty() { 0 } else { layout.offset() - span.start };
    let layout = Layout::new(layout.shape(), layout.strides(), below)?;
    Ok((x.first().wrapping_sub(below * itemsize), span.len() * itemsize, layout))
}

impl Gpu {
    /// A buffer of arbitrary bytes, aligned for any vector access.
    pub(crate) fn buffer(&'static self, len: usize) -> Result<Buffer> {
        // Rounds up to whole words, because an atomic on a narrow element swaps the word around it.
        // The driver refuses a size of zero.
        let padded = len.max(1).next_multiple_of(4);
        let attempt = || {
            // SAFETY: it only writes its answer.
            let allocate = |out| unsafe {
                sys::cuMemAllocFromPoolAsync(out, padded, self.pool.0, Stream::OURS.raw())
            };
            self.context.with(|| answer("cuMemAllocFromPoolAsync", allocate))
        };
        let allocate = || {
            let address = attempt().or_else(|error| {
                if error.kind() != ErrorKind::Memory {
                    return Err(error);
                }
                // The spare memory may be in pieces that are too small.
                self.trim_pool().and_then(|()| attempt())
            });
            let address = address
                .map_err(|error| error.about(format_args!("{len} bytes on {}", self.device)))?;
            let data = NonNull::new(ptr::without_provenance_mut(address as usize));
            let owner = Box::new(Allocation { gpu: self, address });
            Ok((data.expect("no allocation is at zero"), owner as _))
        };
        // SAFETY: the memory is valid until the allocation is dropped.
        unsafe { Buffer::on_accelerator(self.device, len, allocate) }
    }

    /// An array of arbitrary values, for a `layout` without gaps.
    pub(crate) fn blank_like(&'static self, dtype: DType, layout: Layout) -> Result<Dense> {
        let about = |error: polyad_core::Error| {
            error.about(format_args!("shape {} of {dtype}", Tuple(layout.shape())))
        };
        let buffer = self.buffer(checked_nbytes(dtype, &layout)?).map_err(about)?;
        // SAFETY: the buffer is new, and not in main memory.
        unsafe { Dense::over(buffer, dtype, layout, true) }
    }

    /// An array of arbitrary values, in C order.
    pub(crate) fn blank(&'static self, dtype: DType, shape: &[usize]) -> Result<Dense> {
        self.blank_like(dtype, Layout::contiguous(shape, Order::C)?)
    }

    /// A new array with zeros throughout its buffer.
    pub(crate) fn zeroed(&self, blank: Dense) -> Result<Dense> {
        assert!(blank.buffer().is_exclusive() && blank.device() == self.device);
        let (first, len) = (address(blank.buffer().data()), blank.buffer().nbytes());
        if len > 0 {
            // SAFETY: M1, and nothing else can reach the buffer.
            self.call("cuMemsetD8Async", || unsafe {
                sys::cuMemsetD8Async(first, 0, len, Stream::OURS.raw())
            })?;
        }
        Ok(blank)
    }

    /// # Safety
    /// Both runs of `len` bytes are on this GPU, and they are apart. Nothing else uses `to`.
    pub(crate) unsafe fn copy_bytes(
        &self,
        to: *const u8,
        from: *const u8,
        len: usize,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        self.call("cuMemcpyDtoDAsync", || unsafe {
            sys::cuMemcpyDtoDAsync_v2(address(to), address(from), len, Stream::OURS.raw())
        })
    }

    pub(crate) fn copy_in(&'static self, x: Operand) -> Result<Dense> {
        assert!(x.device().is_cpu());
        let (first, len, layout) = spanned(&x)?;
        let buffer = self.buffer(len)?;
        if len > 0 {
            // SAFETY: both are that long. This form of the call goes through the default stream, and
            // has finished with the source when it returns, even if that is pinned.
            self.call("cuMemcpyHtoD", || unsafe {
                sys::cuMemcpyHtoD_v2(address(buffer.data()), first.cast::<c_void>(), len)
            })?;
        }
        // SAFETY: the buffer is new, and not in main memory.
        unsafe { Dense::over(buffer, x.dtype(), layout, true) }
    }

    pub(crate) fn copy_out(&self, x: Operand) -> Result<Dense> {
        assert_eq!(x.device(), self.device);
        let (first, len, layout) = spanned(&x)?;
        let flat = Layout::contiguous(&[len / x.dtype().itemsize()], Order::C)?;
        let copy = Dense::initialised(x.dtype(), flat, false)?;
        if len > 0 {
            // SAFETY: both are that long, and the copy is new. The call returns once it is complete.
            self.call("cuMemcpyDtoH", || unsafe {
                sys::cuMemcpyDtoH_v2(copy.buffer().data().cast(), address(first), len)
            })?;
        }
        copy.reinterpret(x.dtype(), layout)
    }

    pub(crate) fn trim_pool(&self) -> Result<()> {
        // A free counts only once the host has seen it complete.
        self.wait()?;
        // SAFETY: it releases only memory that nothing uses.
        self.call("cuMemPoolTrimTo", || unsafe { sys::cuMemPoolTrimTo(self.pool.0, 0) })
    }
}

/// These calls fail only once the context is lost, and then the pool keeps nothing.
impl DevicePool for Gpu {
    fn cached_bytes(&self) -> usize {
        let bytes = |which| {
            // SAFETY: both attributes are 64-bit integers.
            let get = |out: *mut u64| unsafe {
                sys::cuMemPoolGetAttribute(self.pool.0, which, out.cast())
            };
            self.context.with(|| answer("cuMemPoolGetAttribute", get)).ok()
        };
        let held = bytes(CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT);
        let used = bytes(CU_MEMPOOL_ATTR_USED_MEM_CURRENT);
        held.zip(used).map_or(0, |(held, used)| held.saturating_sub(used) as usize)
    }

    fn trim(&self) {
        _ = self.trim_pool();
    }
}
