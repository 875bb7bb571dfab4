//! Element-wise primitives: a kernel for each operation and dtype, and one driver for them all.

mod binary;
mod cast;
mod clip;
mod driver;
mod flat;
mod halves;
mod kernel;
mod power;
mod ramp;
mod select;
mod stage;
mod unary;

pub(crate) use binary::{basic_arithmetic, binary, map_binary};
pub(crate) use cast::cast;
pub(crate) use clip::clip;
pub(crate) use driver::{map, map_any, map_loops};
pub(crate) use kernel::{Kernel, KernelFn};
pub(crate) use ramp::ramp;
pub(crate) use select::select;
pub(crate) use stage::Stage;
pub(crate) use unary::{sign_of_halves, unary};
