//! Array memory: shared buffers, and the statistics and settings that users see.
//!
//! The accounts and the pool are in `polyad_runtime::memory`, where kernels can use them too.

mod buffer;
mod iterative_drop;
mod journal;
mod region;
mod room;
mod spares;
mod stats;

pub use buffer::{Buffer, Contents};
pub use iterative_drop::IterativeDrop;
pub(crate) use journal::Journal;
pub use polyad_runtime::memory::SmallBox;
pub use polyad_runtime::memory::accounts::limit;
pub(crate) use region::copy_region;
pub use room::{BYTES_PER_ARRAY, check_growth, check_room, try_push};
pub use spares::Spares;
pub(crate) use stats::{COPIED_BYTES, DEVICE_POOLS};
pub use stats::{DevicePool, Stats, Workspace, set_limit, stats, trim, workspace};
