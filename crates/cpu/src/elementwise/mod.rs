//! Element-wise primitives: a kernel for each operation and dtype, and one driver for them all.

mod binary;
mod cast;
mod driver;
mod kernel;
mod ramp;
mod select;
mod single;
mod unary;

pub(crate) use binary::{binary, map_binary};
pub(crate) use cast::{cast, has_same_bits};
pub(crate) use driver::{map, map_loops};
pub(crate) use kernel::{Kernel, KernelFn};
pub(crate) use ramp::ramp;
pub(crate) use select::select;
pub use single::{binary_single, cast_single, unary_single};
pub(crate) use unary::unary;
