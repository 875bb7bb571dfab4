//! Reference-counted bytes.

use std::alloc;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering, fence};

use polyad_runtime::memory::{ALIGNMENT, Block, OutOfMemory, accounts, padded_layout, pool};

use super::IterativeDrop;
use crate::{Constant, Device, Element, Result};

/// How many buffers have been allocated so far.
pub(super) static ALLOCATIONS: AtomicU64 = AtomicU64::new(0);
/// How many of the live bytes are on GPUs.
pub(super) static GPU_BYTES: AtomicUsize = AtomicUsize::new(0);

/// What a new buffer holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contents {
    /// Possibly uninitialised memory, which the caller writes before anything reads it.
    Unwritten,
    /// Initialised bytes of no particular value.
    Arbitrary,
    /// Zeros.
    Zeros,
}

/// A shared handle to a run of bytes. It hands out only raw pointers.
///
/// It counts references itself instead of using `Arc`. That way a small buffer and its count are one
/// allocation, which can be aligned by hand and can fail without aborting.
///
/// Invariant M1: `Shared::data` is valid on `Shared::device` for `Shared::len` bytes until the last
/// handle is dropped.
pub struct Buffer(NonNull<Shared>);

struct Shared {
    handles: AtomicUsize,
    data: NonNull<u8>,
    len: usize,
    device: Device,
    /// How this header, and any bytes that follow it, were allocated.
    allocation: alloc::Layout,
    owner: Owner,
    history: History,
}

/// What has been done to the bytes while they were shared.
#[derive(Default)]
struct History {
    writes: AtomicUsize,
    was_exported: AtomicBool,
}

enum Owner {
    /// The bytes follow the header.
    Inline,
    Pool(Block),
    /// An accelerator's memory, which is returned to it when this is dropped.
    Accelerator {
        _keep_alive: Box<dyn Send + Sync>,
    },
    /// A value that was handed over whole, such as a `Vec`.
    Adopted {
        _keep_alive: Box<dyn Send + Sync>,
    },
    /// Memory that another library owns. That library may in turn be keeping another buffer alive.
    Foreign {
        _keep_alive: IterativeDrop<Box<dyn Send + Sync>>,
    },
    /// Memory that nothing may write to again.
    Sealed {
        _keep_alive: Buffer,
    },
}

// SAFETY: the count is atomic, the owner is `Send + Sync`, and the rest of the header never changes.
// Access to the bytes needs `unsafe`, whose author answers for races.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

impl Buffer {
    /// `len` bytes, aligned to 64.
    #[inline]
    pub fn allocate(len: usize, contents: Contents) -> Result<Self> {
        let allocate = || {
            if len < pool::SMALLEST_BLOCK {
                return Self::inline(len, contents != Contents::Unwritten);
            }
            let block = pool::take(len, contents == Contents::Zeros)?;
            Some(Self::boxed(Device::Cpu, block.data(), len, Owner::Pool(block)))
        };
        let buffer =
            accounts::charge(len, || allocate().ok_or(OutOfMemory::System { bytes: len }))?;
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        Ok(buffer)
    }

    /// A copy of one element. It is counted as live, but the limit never refuses it.
    #[inline]
    pub(crate) fn of_element(element: &Constant) -> Self {
        let bytes = element.bytes();
        let buffer = Self::inline(bytes.len(), false)
            .unwrap_or_else(|| alloc::handle_alloc_error(alloc::Layout::for_value(bytes)));
        accounts::charge_ignoring_limit(bytes.len());
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        // SAFETY: M1, and nothing else has the new buffer.
        unsafe { buffer.data().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        buffer
    }

    /// `len` bytes on an accelerator, which count towards the limit. `allocate` gives their address
    /// and a value that frees them when it is dropped.
    ///
    /// # Safety
    /// The address must be valid on `device` for as long as that value lives.
    pub unsafe fn on_accelerator(
        device: Device,
        len: usize,
        allocate: impl FnOnce() -> Result<(NonNull<u8>, Box<dyn Send + Sync>)>,
    ) -> Result<Self> {
        let (data, owner) = accounts::charge(len, allocate)?;
        ALLOCATIONS.fetch_add(1, Ordering::Relaxed);
        GPU_BYTES.fetch_add(len, Ordering::Relaxed);
        Ok(Self::boxed(device, data, len, Owner::Accelerator { _keep_alive: owner }))
    }

    #[inline]
    fn inline(len: usize, zeroed: bool) -> Option<Self> {
        let allocation = padded_layout(size_of::<Shared>(), len, ALIGNMENT)?;
        // SAFETY: the size is not zero, and holds a header, the padding and `len` bytes.
        unsafe {
            let header = NonNull::new(alloc::alloc(allocation))?.cast::<Shared>();
            let after = header.add(1).cast::<u8>();
            let data = after.add(after.addr().get().wrapping_neg() % ALIGNMENT);
            if zeroed {
                data.write_bytes(0, len);
            }
            let (device, owner, history) = (Device::Cpu, Owner::Inline, History::default());
            let handles = 1.into();
            header.write(Shared { handles, data, len, device, allocation, owner, history });
            Some(Self(header))
        }
    }

    fn boxed(device: Device, data: NonNull<u8>, len: usize, owner: Owner) -> Self {
        let (allocation, history) = (alloc::Layout::new::<Shared>(), History::default());
        let shared = Shared { handles: 1.into(), data, len, device, allocation, owner, history };
        Self(NonNull::from(Box::leak(Box::new(shared))))
    }

    /// Takes over a vector's memory without copying it.
    pub fn from_vec<T: Element>(values: Vec<T>) -> Self {
        let mut values = Box::new(values);
        let len = size_of_val(values.as_slice());
        let data = NonNull::new(values.as_mut_ptr()).expect("a Vec's pointer is never null");
        Self::boxed(Device::Cpu, data.cast(), len, Owner::Adopted { _keep_alive: values })
    }

    /// Wraps memory that belongs to `owner`, which is dropped with the last handle.
    ///
    /// # Safety
    /// While `owner` lives, the `len` bytes at `data` must stay valid on `device`, and those of
    /// elements initialised. Writes by others are on the terms of `Dense::shared_target`.
    pub unsafe fn from_foreign(
        device: Device,
        data: NonNull<u8>,
        len: usize,
        owner: Box<dyn Send + Sync>,
    ) -> Self {
        Self::boxed(device, data, len, Owner::Foreign { _keep_alive: IterativeDrop::new(owner) })
    }

    /// The same bytes, in a buffer that can never be written again. This handle must be exclusive.
    pub(crate) fn sealed(self) -> Self {
        assert!(self.is_exclusive());
        let Shared { device, data, len, .. } = *self.shared();
        Self::boxed(device, data, len, Owner::Sealed { _keep_alive: self })
    }

    #[inline]
    fn shared(&self) -> &Shared {
        // SAFETY: the header lives as long as any handle.
        unsafe { self.0.as_ref() }
    }

    /// The first byte.
    #[inline]
    pub fn data(&self) -> *mut u8 {
        self.shared().data.as_ptr()
    }

    /// The length in bytes.
    #[inline]
    pub fn nbytes(&self) -> usize {
        self.shared().len
    }

    /// Where the bytes live.
    #[inline]
    pub fn device(&self) -> Device {
        self.shared().device
    }

    /// How many handles there are: one for each array and each export.
    pub fn handles(&self) -> usize {
        self.shared().handles.load(Ordering::Acquire)
    }

    /// Whether the memory belongs to another library.
    #[inline]
    pub fn is_foreign(&self) -> bool {
        matches!(self.shared().owner, Owner::Foreign { .. })
    }

    /// Notes that another library was given the memory.
    pub fn note_export(&self) {
        self.shared().history.was_exported.store(true, Ordering::Relaxed);
    }

    /// Counts a write that other handles can see. Racing writes may count as one.
    #[inline]
    pub(crate) fn note_write(&self) {
        let writes = &self.shared().history.writes;
        writes.store(writes.load(Ordering::Relaxed).wrapping_add(1), Ordering::Relaxed);
    }

    /// A number that changes when the shared bytes do; `None` if another library can write them.
    pub fn version(&self) -> Option<usize> {
        let History { writes, was_exported } = &self.shared().history;
        let is_private = !self.is_foreign() && !was_exported.load(Ordering::Relaxed);
        is_private.then(|| writes.load(Ordering::Relaxed))
    }

    /// Whether the bytes will never change.
    #[inline]
    pub fn is_sealed(&self) -> bool {
        matches!(self.shared().owner, Owner::Sealed { .. })
    }

    /// Whether nothing but this handle can reach the bytes, and it may change them.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        self.handles() == 1 && !self.is_foreign() && !self.is_sealed()
    }

    /// Whether it is exclusive and came from [`allocate`](Self::allocate), so that it can be reused.
    #[inline]
    pub(super) fn is_reusable(&self) -> bool {
        self.handles() == 1 && matches!(self.shared().owner, Owner::Inline | Owner::Pool(_))
    }

    /// # Safety
    /// This is the last handle, and is not used again.
    #[inline(never)]
    unsafe fn free(&mut self) {
        // SAFETY: the caller held the last handle, and `allocation` says how the header was made.
        let Shared { len, owner, .. } = unsafe {
            let shared = self.0.read();
            alloc::dealloc(self.0.as_ptr().cast(), shared.allocation);
            shared
        };
        match owner {
            Owner::Inline => accounts::refund(len),
            Owner::Pool(block) => {
                accounts::refund(len);
                pool::recycle(block);
            }
            Owner::Accelerator { .. } => {
                accounts::refund(len);
                GPU_BYTES.fetch_sub(len, Ordering::Relaxed);
            }
            Owner::Adopted { .. } | Owner::Foreign { .. } | Owner::Sealed { .. } => {}
        }
    }
}

impl Clone for Buffer {
    #[inline]
    fn clone(&self) -> Self {
        // Only leaked handles can overflow the count, but on a 32-bit target that takes just seconds.
        if self.shared().handles.fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
        Self(self.0)
    }
}

impl Drop for Buffer {
    #[inline]
    fn drop(&mut self) {
        // A lone handle cannot be cloned while it is dropped, so it can skip the atomic write.
        if self.handles() == 1 || self.shared().handles.fetch_sub(1, Ordering::Release) == 1 {
            fence(Ordering::Acquire);
            // SAFETY: this was the last handle, and the fence orders us after the others' uses.
            unsafe { self.free() }
        }
    }
}
