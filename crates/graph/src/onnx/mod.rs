//! ONNX models.

mod operators;
pub(crate) mod own;
mod proto;
mod read;
mod tensor;
mod write;

pub(crate) use operators::{pool_windows, transposed_windows, windows};
pub(crate) use read::decode;
pub(crate) use tensor::code_of;
pub(crate) use write::encode;

/// The newest operator set that is understood.
const NEWEST_OPSET: i64 = 29;

/// All of a model's file but its graph and its functions.
#[derive(Clone)]
pub(crate) struct Header(Box<proto::Model>);

impl Header {
    /// The header of a model that polyad makes.
    pub(crate) fn of_opset(version: i64) -> Self {
        Self(Box::new(proto::Model {
            ir_version: 9,
            producer_name: "polyad".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            opset_import: vec![proto::Opset { domain: String::new(), version }],
            ..Default::default()
        }))
    }

    pub(crate) fn opset(&self) -> i64 {
        standard_opset(&self.0.opset_import).unwrap_or(0)
    }
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

fn standard_opset(opsets: &[proto::Opset]) -> Option<i64> {
    opsets.iter().find(|opset| is_standard(&opset.domain)).map(|opset| opset.version)
}
