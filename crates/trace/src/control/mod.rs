//! Branches and loops.
//!
//! Under `jit` or `vmap` each becomes one operation that holds programs. Elsewhere it is the host
//! language's own control flow, with the same checks.

mod cond;
mod deferred;
mod idle;
mod nodes;
mod probe;
mod scan;
mod state;
mod traced_loop;
mod while_loop;

pub use cond::cond;
pub(crate) use nodes::{Iterations, Looped, Sequence, branch, repeat, repeat_as};
pub(crate) use scan::scan_as;
pub use scan::{Scanning, scan, scan_with};
pub use while_loop::while_loop;
