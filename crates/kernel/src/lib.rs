//! The Kernel form, and the two ways to run it: as machine code, or by an interpreter.
//!
//! A [`Kernel`] is typed SSA on machine words and vectors, with loads, stores, branches, loops that
//! carry values, and calls to the host. It knows nothing of arrays or dtypes. A [`Builder`] makes one,
//! and [`Code`] runs it.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod build;
mod code;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod emit;
mod facts;
mod form;
mod forward;
mod hoist;
mod interpret;
mod print;
mod prune;
mod target;

pub use build::{Builder, Memory, Region};
pub use code::{Code, Host};
pub use form::{Address, Element, Kernel, Op, Stored, Type, Value};
pub use target::{Target, set_machine_code};
