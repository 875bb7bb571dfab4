//! Moving the elements that index arrays or a mask pick.
//!
//! Another thread may be changing the indices, so each is checked in the copy that is then used.

mod mask;
mod places;
mod transfer;

pub(crate) use mask::{compress, nonzero};
pub(crate) use transfer::{gather, scatter};
