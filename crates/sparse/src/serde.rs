//! A sparse array as a struct of its format's name, its shape, its values and its index arrays.
//!
//! Users store this, so it must never change.

use polyad_array::Array;
use polyad_core::{Result, bail};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Format, SparseArray};

#[derive(Serialize, Deserialize)]
#[serde(rename = "SparseArray")]
struct Stored {
    format: String,
    shape: Vec<usize>,
    data: Array,
    /// The coordinates for COO, the indices if row-sparse, and otherwise the indices and then
    /// `indptr`.
    pattern: Vec<Array>,
}

impl Serialize for SparseArray {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (format, shape) = (self.format().to_string(), self.shape().to_vec());
        let pattern = self.indices.iter().chain(&self.pointers).cloned().collect();
        Stored { format, shape, data: self.data().clone(), pattern }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SparseArray {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Stored::deserialize(deserializer)?.build().map_err(de::Error::custom)
    }
}

impl Stored {
    fn build(&self) -> Result<SparseArray> {
        let Self { format, shape, data, pattern } = self;
        match (format.parse()?, &pattern[..]) {
            (Format::Coo, coords) => SparseArray::coo(data, coords, shape),
            (Format::Csr, [indices, indptr]) => SparseArray::csr(data, indices, indptr, shape),
            (Format::Csc, [indices, indptr]) => SparseArray::csc(data, indices, indptr, shape),
            (Format::RowSparse, [indices]) => SparseArray::row_sparse(data, indices, shape),
            _ => bail!(
                Value,
                "deserialize",
                "{} index arrays do not make a {format} array",
                pattern.len()
            ),
        }
    }
}
