//! A kernel that is ready to run.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
use crate::emit::MachineCode;
use crate::interpret::Interpreter;
use crate::{Kernel, Target};

/// Does the work of the function with this number, and tells whether the kernel may go on.
pub type Host<'a> = &'a mut dyn FnMut(usize) -> bool;

/// A kernel as machine code, or prepared for the interpreter. It never changes, so any number of
/// threads may run it at once, each with its own frame.
pub struct Code(Way);

enum Way {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    Emitted(MachineCode),
    Interpreted(Interpreter, Kernel),
}

impl Code {
    /// The kernel must use only what `target` has. If the system gives no memory for machine code, it
    /// is interpreted.
    pub fn new(kernel: Kernel, target: Target) -> Self {
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        if target.is_emitted
            && let Some(code) = MachineCode::new(&kernel, target)
        {
            return Self(Way::Emitted(code));
        }
        Self(Way::Interpreted(Interpreter::new(&kernel), kernel))
    }

    /// Whether it is machine code.
    pub fn is_emitted(&self) -> bool {
        !matches!(self.0, Way::Interpreted(..))
    }

    /// The bytes of frame that it needs: those that were reserved, and then some of its own.
    pub fn frame_size(&self) -> usize {
        match &self.0 {
            #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
            Way::Emitted(code) => code.frame_size,
            Way::Interpreted(_, kernel) => kernel.frame_size,
        }
    }

    /// Runs the kernel. Returns false if the `host` stopped it.
    ///
    /// # Safety
    /// `frame` is [large enough](Self::frame_size), aligned to 64, and used by nothing but the kernel
    /// and the host. Each load and store of the kernel is valid.
    #[inline]
    pub unsafe fn run(&self, frame: *mut u8, host: Host) -> bool {
        // SAFETY: the caller's promise.
        unsafe {
            match &self.0 {
                #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
                Way::Emitted(code) => code.run(frame, host),
                Way::Interpreted(interpreter, kernel) => interpreter.run(kernel, frame, host),
            }
        }
    }
}
