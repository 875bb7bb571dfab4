//! Many transforms at once, one in each lane of a vector.
//!
//! A group of lines is gathered into a buffer of vectors, transformed there in place by what would
//! be scalar code, and scattered to the output. Tables give each scalar of a line its *slot* in the
//! buffer, so digit reversal, the inverse's reversal and the pairing of real samples cost nothing.

mod batched;
mod bluestein;
mod butterflies;
mod plan;
mod points;
mod radix;
mod transfer;
mod twiddles;

pub(crate) use batched::{BatchedFft, Lines};
pub(crate) use butterflies::LARGEST_RADIX;
pub(crate) use plan::LanePlan;
pub(crate) use twiddles::Twiddles;

/// The most points in a group's buffer, which at this size no longer fits the level-2 cache.
pub(crate) const MAX_POINTS: usize = 1 << 13;
