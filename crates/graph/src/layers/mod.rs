//! What the operators of both formats are made of, in ordinary operations.

pub(crate) mod activation;
pub(crate) mod bytes;
pub(crate) mod indexing;
pub(crate) mod numeric;
pub(crate) mod resize;
pub(crate) mod windows;
