//! Lowering work on arrays to the Kernel form, and running the result on the CPU.
//!
//! A fused region becomes a kernel for one tile, which the planner's threads call. A loop becomes one
//! kernel for all its iterations. Whatever has no instructions of its own is a call to the kernel that
//! eager code uses.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod fused;
mod integers;
mod item;
mod loops;
mod nest;
mod operations;
mod staged;
mod unit;
mod variants;

pub use fused::FusedKernel;
pub use loops::{
    Carried, Held, Independent, LoopBuilder, LoopKernel, Parameter, Sink, Sweep, Term, Trend,
};
pub use polyad_kernel::set_machine_code;
pub use unit::Mode;
pub use variants::Variants;
