//! Ordering polyad's work with the host's and with other libraries'.

use std::ptr;

use polyad_core::Result;

use super::driver::{answer, check};
use super::{Gpu, sys};

/// A stream, by the number that DLPack gives it: 1 for the legacy default stream, 2 for the calling
/// thread's default stream, and otherwise its handle. The driver numbers them alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream(pub usize);

impl Stream {
    /// The one that polyad works on.
    pub const OURS: Self = Self(1);

    pub(super) fn raw(self) -> sys::CUstream {
        ptr::with_exposed_provenance_mut(self.0)
    }
}

impl Gpu {
    /// Waits for polyad's work so far.
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the default stream always exists.
        self.call("cuStreamSynchronize", || unsafe { sys::cuStreamSynchronize(Stream::OURS.raw()) })
    }

    /// Waits for the work so far on every stream, other libraries' included.
    pub fn wait_for_all_streams(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        self.call("cuCtxSynchronize", || unsafe { sys::cuCtxSynchronize() })
    }

    /// Makes later work on `stream` wait for polyad's work so far. The host does not wait.
    ///
    /// # Safety
    /// The stream must exist.
    pub unsafe fn precede(&self, stream: Stream) -> Result<()> {
        if stream == Stream::OURS {
            return Ok(());
        }
        // SAFETY: the caller's promise. An event may be destroyed while a stream still waits for it.
        self.context.with(|| unsafe {
            let flags = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32;
            let event = answer("cuEventCreate", |out| sys::cuEventCreate(out, flags))?;
            let outcome = check("cuEventRecord", sys::cuEventRecord(event, Stream::OURS.raw()))
                .and_then(|()| {
                    check("cuStreamWaitEvent", sys::cuStreamWaitEvent(stream.raw(), event, 0))
                });
            outcome.and(check("cuEventDestroy", sys::cuEventDestroy_v2(event)))
        })
    }
}
