//! What every kernel needs from the machine: threads and scratch memory.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

pub mod fork;
mod scratch;
mod setting;
mod team;
mod threads;
mod turns;

pub use scratch::with_scratch;
pub use setting::from_env;
pub use threads::{
    MAX_THREADS, for_each_item, for_each_range, for_each_task, num_threads, set_num_threads,
};
pub use turns::Turns;
