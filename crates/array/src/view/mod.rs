//! Borrowed elements of a known type: an array's, a slice's or another crate's.
//!
//! SAFETY comments cite E1 on `Elements`, V1 on [`View`], V2 on [`ViewMut`] and I1 on `Runs`.

mod elements;
mod iter;
mod loan;
#[cfg(feature = "ndarray")]
mod ndarray;
mod read;
mod write;
mod zip;

pub use iter::{Iter, IterMut};
pub(crate) use loan::{lending, lending_all};
pub use read::View;
pub use write::ViewMut;
pub use zip::{Producer, Zip};
