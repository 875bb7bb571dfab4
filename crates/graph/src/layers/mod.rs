//! The building blocks that ONNX's and TensorFlow's operators share, written in ordinary
//! operations.

pub(crate) mod activation;
pub(crate) mod bytes;
pub(crate) mod indexing;
pub(crate) mod numeric;
pub(crate) mod quantization;
pub(crate) mod random;
pub(crate) mod resize;
pub(crate) mod slices;
pub(crate) mod transposed;
pub(crate) mod windows;
