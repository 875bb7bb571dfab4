//! The memory that arrays and kernels share: its accounts, the pool of freed blocks, and scratch.

pub mod accounts;
mod block;
pub mod pool;
mod scratch;

pub use accounts::{OutOfMemory, Result};
pub use block::{ALIGNMENT, Block, padded_layout};
pub use scratch::{Scratch, check_available};
