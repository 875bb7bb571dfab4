//! What ONNX's and TensorFlow's files have in common: each is one message of Protocol Buffers.

use polyad_core::{Result, error};
use prost::Message;
use prost::bytes::Bytes;

/// The size of the longest message that Protocol Buffers allows.
pub(crate) const MOST_BYTES: usize = i32::MAX as usize;

/// Decodes the protobuf message in a file. `kind` names the format in errors.
pub(crate) fn parsed<M: Message + Default>(bytes: Bytes, kind: &str) -> Result<M> {
    M::decode(bytes).map_err(|cause| {
        // The error's text lists each level of nesting before the cause. Only the cause is kept.
        let cause = cause.to_string();
        let cause = cause.rsplit(": ").next().unwrap_or_default();
        error!(Format, "load", "it is not a whole {kind}: {cause}")
    })
}
