//! Reference-counted bytes.

use std::alloc;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering, fence};

use polyad_runtime::memory::{ALIGNMENT, Block, OutOfMemory, Stamp, accounts, pool, small};

use super::journal::Journal;
use super::{IterativeDrop, SmallBox};
use crate::dense::Copies;
use crate::{Constant, Device, Element, Result};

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
    Pool {
        block: Block,
        /// No two buffers have the same.
        number: u64,
        /// It changes only through an exclusive handle.
        journal: Option<Box<Journal>>,
    },
    /// An accelerator's memory, which is returned to it when this is dropped.
    Accelerator { _keep_alive: Box<dyn Send + Sync> },
    /// A value that was handed over whole, such as a `Vec`.
    Adopted { _keep_alive: Box<dyn Send + Sync> },
    /// Memory that another library owns. That library may in turn be keeping another buffer alive.
    Foreign { _keep_alive: IterativeDrop<Box<dyn Send + Sync>> },
    /// Memory that nothing may write to again.
    Sealed { _keep_alive: Buffer },
    /// Memory that the caller lends for a while. Such a buffer has one handle, so none can outlive
    /// the loan. Whoever needs another gets a handle to one of the `copies`.
    Borrowed { copies: SmallBox<Copies> },
}

// SAFETY: the count is atomic, the owner is `Send + Sync`, and the rest of a shared header is constant.
// Access to the bytes needs `unsafe`, whose author answers for races.
unsafe impl Send for Buffer {}
// SAFETY: as above.
unsafe impl Sync for Buffer {}

/// The size of the allocation for an inline buffer of `len` bytes.
#[inline]
fn with_header(len: usize) -> usize {
    size_of::<Shared>() + ALIGNMENT + len
}

impl Buffer {
    /// `len` bytes, aligned to 64.
    #[inline]
    pub fn allocate(len: usize, contents: Contents) -> Result<Self> {
        let refused = OutOfMemory::System { bytes: len };
        let buffer = match len < pool::SMALLEST_BLOCK {
            true => accounts::charge(len, || {
                Self::inline(len, contents != Contents::Unwritten).ok_or(refused)
            }),
            false => Self::pooled(len, &|| pool::take(len, contents == Contents::Zeros)),
        }?;
        accounts::note_buffer();
        Ok(buffer)
    }

    /// The buffer of `len` bytes that had this `stamp` when it was freed, if the pool still has it.
    pub(crate) fn revive(len: usize, stamp: Stamp) -> Option<Self> {
        Self::pooled(len, &|| pool::take_stamped(stamp)).ok()
    }

    fn pooled(len: usize, take: &dyn Fn() -> Option<Block>) -> Result<Self, OutOfMemory> {
        static NEXT_NUMBER: AtomicU64 = AtomicU64::new(0);
        let block = accounts::charge(len, || take().ok_or(OutOfMemory::System { bytes: len }))?;
        let number = NEXT_NUMBER.fetch_add(1, Ordering::Relaxed);
        Ok(Self::boxed(
            Device::Cpu,
            block.data(),
            len,
            Owner::Pool { block, number, journal: None },
        ))
    }

    /// A copy of one element. It is counted as live, but the limit never refuses it.
    #[inline]
    pub(crate) fn of_element(element: &Constant) -> Self {
        let bytes = element.bytes();
        let buffer = Self::inline(bytes.len(), false)
            .unwrap_or_else(|| alloc::handle_alloc_error(alloc::Layout::for_value(bytes)));
        accounts::charge_ignoring_limit(bytes.len());
        accounts::note_buffer();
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
        accounts::note_buffer();
        GPU_BYTES.fetch_add(len, Ordering::Relaxed);
        Ok(Self::boxed(device, data, len, Owner::Accelerator { _keep_alive: owner }))
    }

    #[inline]
    fn inline(len: usize, zeroed: bool) -> Option<Self> {
        let header = small::allocate(with_header(len))?.cast::<Shared>();
        // SAFETY: the block holds a header, the padding and `len` bytes.
        unsafe {
            let after = header.add(1).cast::<u8>();
            let data = after.add(after.addr().get().wrapping_neg() % ALIGNMENT);
            if zeroed {
                data.write_bytes(0, len);
            }
            let (device, owner, history) = (Device::Cpu, Owner::Inline, History::default());
            header.write(Shared { handles: 1.into(), data, len, device, owner, history });
        }
        Some(Self(header))
    }

    fn boxed(device: Device, data: NonNull<u8>, len: usize, owner: Owner) -> Self {
        let history = History::default();
        let shared = Shared { handles: 1.into(), data, len, device, owner, history };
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

    /// Wraps main memory that is lent. Only the bytes of elements may be read.
    ///
    /// # Safety
    /// The handle must not be used after the loan ends, other than to drop it.
    pub(crate) unsafe fn borrowed(data: NonNull<u8>, len: usize) -> Self {
        Self::boxed(
            Device::Cpu,
            data,
            len,
            Owner::Borrowed { copies: SmallBox::new(Copies::default()) },
        )
    }

    /// Where a [borrowed](Self::borrowed) buffer keeps its copies; `None` for any other.
    #[inline]
    pub(crate) fn copies(&self) -> Option<&Copies> {
        if let Owner::Borrowed { copies } = &self.shared().owner { Some(copies) } else { None }
    }

    /// Another handle to the same bytes.
    ///
    /// # Panics
    /// If they are borrowed.
    #[inline]
    pub(crate) fn share(&self) -> Self {
        assert!(self.copies().is_none());
        // Only leaked handles can overflow the count, but on a 32-bit target that takes just seconds.
        if self.shared().handles.fetch_add(1, Ordering::Relaxed) > isize::MAX as usize {
            std::process::abort();
        }
        Self(self.0)
    }

    /// The same bytes, in a buffer whose handle counts as exclusive.
    pub(crate) fn lent(&self) -> Self {
        let Shared { device, data, len, .. } = *self.shared();
        Self::boxed(device, data, len, Owner::Adopted { _keep_alive: Box::new(self.share()) })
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
    #[inline]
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

    /// Counts a write. Racing writes may count as one.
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

    /// What names the present bytes, if they are in a block of the pool and only polyad writes them.
    pub(crate) fn stamp(&self) -> Option<Stamp> {
        let Owner::Pool { number, .. } = self.shared().owner else { return None };
        Some(Stamp { buffer: number, version: self.version()? })
    }

    /// The journal, if it accounts for every write so far.
    #[inline]
    pub(crate) fn journal(&self) -> Option<&Journal> {
        let Owner::Pool { journal: Some(journal), .. } = &self.shared().owner else { return None };
        (self.version() == Some(journal.version)).then_some(journal)
    }

    /// Replaces the journal, and returns the old one. Only a buffer from the pool keeps any.
    ///
    /// # Panics
    /// Unless the handle is exclusive.
    pub(crate) fn replace_journal(&mut self, new: Option<Box<Journal>>) -> Option<Box<Journal>> {
        assert!(self.is_exclusive());
        // SAFETY: nothing else can reach the header while this handle is borrowed.
        let Owner::Pool { journal, .. } = &mut unsafe { self.0.as_mut() }.owner else {
            return None;
        };
        std::mem::replace(journal, new)
    }

    /// Whether the bytes will never change.
    #[inline]
    pub fn is_sealed(&self) -> bool {
        matches!(self.shared().owner, Owner::Sealed { .. })
    }

    /// Whether nothing but this handle can reach the bytes, and it may change them.
    #[inline]
    pub fn is_exclusive(&self) -> bool {
        use Owner::{Borrowed, Foreign, Sealed};
        self.handles() == 1
            && !matches!(self.shared().owner, Foreign { .. } | Sealed { .. } | Borrowed { .. })
    }

    /// Whether it came from [`allocate`](Self::allocate).
    #[inline]
    pub fn is_plain(&self) -> bool {
        matches!(self.shared().owner, Owner::Inline | Owner::Pool { .. })
    }

    /// Whether it is plain and exclusive, so that it can be reused.
    #[inline]
    pub(super) fn is_reusable(&self) -> bool {
        self.handles() == 1 && self.is_plain()
    }

    /// # Safety
    /// This is the last handle, and is not used again.
    #[inline(never)]
    unsafe fn free(&mut self) {
        let Shared { len, owner: Owner::Inline, .. } = *self.shared() else {
            // SAFETY: the caller's promise.
            return unsafe { self.free_boxed() };
        };
        accounts::refund(len);
        // SAFETY: the caller's promise, and `inline` allocated this much.
        unsafe { small::free(self.0.cast(), with_header(len)) };
    }

    /// # Safety
    /// As for [`free`](Self::free), and the buffer is not inline.
    #[inline(never)]
    unsafe fn free_boxed(&mut self) {
        let stamp = self.stamp();
        // SAFETY: the caller's promise, so `boxed` made the header.
        let Shared { len, owner, .. } = *unsafe { Box::from_raw(self.0.as_ptr()) };
        match owner {
            Owner::Pool { block, .. } => {
                accounts::refund(len);
                pool::recycle(block, stamp);
            }
            Owner::Accelerator { .. } => {
                accounts::refund(len);
                GPU_BYTES.fetch_sub(len, Ordering::Relaxed);
            }
            _ => {}
        }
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
