//! The traits through which other Rust code meets an array.

mod conversion;
mod iteration;
#[cfg(feature = "ndarray")]
pub(crate) mod ndarray;
#[cfg(feature = "serde")]
mod serde;

pub use iteration::SubArrays;
