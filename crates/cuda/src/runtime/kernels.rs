//! Compiling each kernel once, and launching it.

use std::ffi::c_void;
use std::ptr;
use std::sync::PoisonError;

use polyad_core::Result;

use super::driver::{Shared, answer};
use super::nvrtc::compile;
use super::{Gpu, Stream, sys};
use crate::source::{BLOCK, ENTRY, KernelSource};

impl Gpu {
    /// About how many threads it runs at once.
    pub(crate) fn resident_threads(&self) -> usize {
        2048 * self.processors
    }

    /// The most blocks in a grid. Every kernel loops over the work that is left.
    fn most_blocks(&self) -> usize {
        (256 * self.processors).min(1 << 20)
    }

    /// Queues a kernel that has work for so many `threads`.
    ///
    /// # Safety
    /// It stays inside memory of this GPU, and writes only what the caller may.
    pub(crate) unsafe fn launch(&self, source: &KernelSource, threads: usize) -> Result<()> {
        if threads == 0 {
            return Ok(());
        }
        let function = self.function(source)?;
        let (blocks, block) =
            (threads.div_ceil(BLOCK).min(self.most_blocks()) as u32, BLOCK as u32);
        let mut arguments = [source.words().as_ptr().cast_mut().cast::<c_void>()];
        let (arguments, stream, extra) =
            (arguments.as_mut_ptr(), Stream::OURS.raw(), ptr::null_mut());
        // SAFETY: the caller's promise. The kernel's one parameter is its words, which the call copies.
        self.call("cuLaunchKernel", || unsafe {
            sys::cuLaunchKernel(function, blocks, 1, 1, block, 1, 1, 0, stream, arguments, extra)
        })
    }

    fn function(&self, source: &KernelSource) -> Result<sys::CUfunction> {
        let (cache, body) = (&self.kernels, source.body());
        if let Some(function) = cache.read().unwrap_or_else(PoisonError::into_inner).get(body) {
            return Ok(function.0);
        }
        let image = compile(&source.whole(), self.architecture)
            .map_err(|error| error.about(self.device))?;
        // SAFETY: the image is a whole cubin. Its module is never unloaded.
        let function = self.context.with(|| unsafe {
            let module = answer("cuModuleLoadData", |out| {
                sys::cuModuleLoadData(out, image.as_ptr().cast())
            })?;
            answer("cuModuleGetFunction", |out| {
                sys::cuModuleGetFunction(out, module, ENTRY.as_ptr())
            })
        })?;
        cache.write().unwrap_or_else(PoisonError::into_inner).insert(body.into(), Shared(function));
        Ok(function)
    }
}
