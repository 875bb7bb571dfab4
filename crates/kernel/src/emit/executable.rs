//! Machine code in memory, and calls into and out of it.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use asmkit::{CodeBuffer, Environment};
use memmap2::{Mmap, MmapMut};

#[cfg(target_arch = "aarch64")]
use super::aarch64::AArch64 as Native;
use super::allocate::emit;
#[cfg(target_arch = "x86_64")]
use super::x86::X86 as Native;
use crate::{Host, Kernel, Target};

/// The constant vectors, and then the code, in pages of their own. Those are written once and then made
/// executable, so they are never both. Dropping this frees them.
pub(crate) struct MachineCode {
    pages: Mmap,
    entry: usize,
    pub(crate) frame_size: usize,
}

pub(super) struct Context<'a> {
    host: Host<'a>,
    /// A panic cannot unwind through machine code, so it waits here.
    panic: Option<Box<dyn Any + Send>>,
}

/// Declares what machine code and Rust call each other by. On x86-64 that is one convention on every
/// system, so that the emitter need know only one.
macro_rules! with_convention {
    ($abi:literal) => {
        /// Takes the frame, the constants and the context. Returns zero if the host stopped it.
        type Entry = unsafe extern $abi fn(*mut u8, *const u8, &mut Context) -> u32;

        pub(super) extern $abi fn call_host(context: &mut Context, function: usize) -> u32 {
            let goes_on = catch_unwind(AssertUnwindSafe(|| (context.host)(function)));
            goes_on.map_err(|panic| context.panic = Some(panic)).unwrap_or(false).into()
        }
    };
}
#[cfg(target_arch = "x86_64")]
with_convention!("sysv64");
#[cfg(target_arch = "aarch64")]
with_convention!("C");

impl MachineCode {
    /// `None` if the kernel is too large to address, or the system refuses the memory.
    pub(crate) fn new(kernel: &Kernel, target: Target) -> Option<Self> {
        const LARGEST_FRAME: usize = 1 << 30;
        if kernel.frame_size > LARGEST_FRAME {
            return None;
        }
        let mut buffer = CodeBuffer::new(Environment::host());
        let (frame_size, pool) = emit(kernel, &mut Native::new(&mut buffer, target));
        debug_assert_eq!(buffer.error(), None, "{kernel}");
        let (code, entry) = (buffer.finish().ok()?, pool.len().next_multiple_of(64));
        let mut pages = MmapMut::map_anon(entry + code.data().len()).ok()?;
        pages[..pool.len()].copy_from_slice(&pool);
        pages[entry..].copy_from_slice(code.data());
        let pages = pages.make_exec().ok()?;
        publish(&pages[entry..]);
        Some(Self { pages, entry, frame_size })
    }

    /// # Safety
    /// As for [`Code::run`](crate::Code::run).
    #[inline]
    pub(crate) unsafe fn run(&self, frame: *mut u8, host: Host) -> bool {
        let mut context = Context { host, panic: None };
        // SAFETY: the emitter made a function of this type, for a target that the CPU has.
        let has_finished = unsafe {
            let entry =
                std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr().add(self.entry));
            entry(frame, self.pages.as_ptr(), &mut context) != 0
        };
        context.panic.map_or(has_finished, |panic| resume_unwind(panic))
    }
}

/// Makes new `code` visible to the instruction caches of all cores. x86 sees to that by itself, but
/// Windows asks for the call on every CPU.
#[allow(unused_unsafe, unused_variables, reason = "on x86 outside Windows")]
fn publish(code: &[u8]) {
    // SAFETY: each function takes any range of mapped memory.
    unsafe {
        #[cfg(windows)]
        {
            unsafe extern "system" {
                fn GetCurrentProcess() -> isize;
                fn FlushInstructionCache(process: isize, start: *const u8, len: usize) -> i32;
            }
            FlushInstructionCache(GetCurrentProcess(), code.as_ptr(), code.len());
        }
        #[cfg(all(target_arch = "aarch64", target_vendor = "apple"))]
        {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *const u8, len: usize);
            }
            sys_icache_invalidate(code.as_ptr(), code.len());
        }
        #[cfg(all(target_arch = "aarch64", not(any(target_vendor = "apple", windows))))]
        {
            unsafe extern "C" {
                fn __clear_cache(start: *const u8, end: *const u8);
            }
            __clear_cache(code.as_ptr(), code.as_ptr_range().end);
        }
    }
}
