//! The loop planner, which turns the strides of some arrays into a loop nest. Eager operations,
//! fused regions and the GPU's kernels all use it, each with its own costs.
//!
//! 1. [`plan`] orders the axes as memory runs, and merges those that it can.
//! 2. [`MapCosts`] chooses the tiles of element-wise work, and [`Reduction`] those of a reduction.
//! 3. [`Tiling`] numbers the tiles, so that threads can take ranges of them.
//!
//! The planner never sees the thread count, so the order of a sum cannot depend on it.

mod loops;
mod map;
mod reduction;
mod tiling;

pub use loops::{Loop, Loops, distance, longest, merge, plan, run_forwards};
pub use map::{ColumnCut, MapCosts};
pub use reduction::{Reduction, ReductionCosts, folds_along};
pub use tiling::{Extent, Tile, TileShape, Tiling};
