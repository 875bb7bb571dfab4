//! The memory that arrays and kernels share: its accounts, the pool of freed blocks, and scratch.

pub mod accounts;
mod block;
pub mod pool;
mod scratch;
pub mod small;
mod small_box;
mod tally;

pub use accounts::{OutOfMemory, Result};
pub use block::{ALIGNMENT, Block, Stamp};
pub use scratch::{Scratch, check_available};
pub use small_box::SmallBox;
