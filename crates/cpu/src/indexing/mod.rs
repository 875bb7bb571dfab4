//! Moving the elements that index arrays or a mask pick.
//!
//! Another thread may be changing the indices, so each is read once, then checked and used.

mod indexer;
mod mask;
mod transfer;

pub(crate) use mask::{compress, count_true, nonzero, visit_true};
pub(crate) use transfer::{gather, scatter};
