//! What every kernel needs from the machine: threads and scratch memory.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

mod budget;
mod fair_lock;
pub mod fork;
pub mod memory;
mod parallel;
mod setting;
mod thread_pool;

pub use budget::{
    MAX_THREADS, available_threads, chunk_len, cost_of_cycles, grain, is_balanced, num_threads,
    serially, set_num_threads, tasks_for, threads_for,
};
pub use fair_lock::FairLock;
pub use memory::{OutOfMemory, Result, Scratch};
pub use parallel::{
    for_each_chunk, for_each_item, for_each_range, for_each_task, try_for_each_item,
    try_for_each_range, try_for_each_task,
};
pub use setting::from_env;
