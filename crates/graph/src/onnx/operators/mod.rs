//! ONNX's operators, a table for each family.
//!
//! A row gives an operator's name, the most inputs that it takes, the attributes that it
//! understands, and its meaning in ordinary operations.

mod activation;
mod attention;
mod control;
mod convolution;
mod detection;
mod indexing;
mod math;
mod normalization;
mod pooling;
mod quantization;
mod random;
mod recurrent;
mod reduction;
mod sampling;
mod sequence;
mod shape;
mod signal;

use std::sync::LazyLock;

use polyad_core::{DType, Result};

pub(crate) use self::convolution::{transposed_windows, windows};
pub(crate) use self::pooling::pool_windows;
use super::tensor::dtype_of;
use crate::nodes::{Call, Operator, Table};

pub(super) fn find(name: &str) -> Option<&'static Operator> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        Table::new(&[
            activation::OPERATORS,
            attention::OPERATORS,
            control::OPERATORS,
            convolution::OPERATORS,
            detection::OPERATORS,
            indexing::OPERATORS,
            math::OPERATORS,
            normalization::OPERATORS,
            pooling::OPERATORS,
            quantization::OPERATORS,
            random::OPERATORS,
            recurrent::OPERATORS,
            reduction::OPERATORS,
            sampling::OPERATORS,
            sequence::OPERATORS,
            shape::OPERATORS,
            signal::OPERATORS,
        ])
    });
    TABLE.get(name)
}

/// The dtype that an attribute names.
fn dtype(call: &Call, name: &str, default: impl Into<Option<DType>>) -> Result<DType> {
    dtype_of(call.int(name, default.into().map(super::code_of))?)
        .map_err(|error| error.during("run"))
}
