//! TensorFlow's operators, a table for each family.
//!
//! A row gives an operator's names, the most inputs that it takes, the attributes that it
//! understands, and its meaning in ordinary operations.

mod arrays;
mod control;
mod diagonals;
mod images;
mod lists;
mod math;
mod nn;
mod random;
mod shape;

use std::sync::LazyLock;

pub(super) use arrays::share_arrays_if_needed;
pub(crate) use nn::{pool_windows, windows};
use polyad_array::Array;
use polyad_core::{DType, Result, error, resolve_axis};

use super::tensor::dtype_of;
use crate::layers::numeric::requiring;
use crate::nodes::{Call, Operator, Table};

pub(super) fn find(name: &str) -> Option<&'static Operator> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| {
        Table::new(&[
            arrays::OPERATORS,
            control::OPERATORS,
            diagonals::OPERATORS,
            images::OPERATORS,
            lists::OPERATORS,
            math::OPERATORS,
            nn::OPERATORS,
            random::OPERATORS,
            shape::OPERATORS,
        ])
    });
    TABLE.get(name)
}

/// The dtype that an attribute names.
fn dtype(c: &Call, name: &str, default: impl Into<Option<DType>>) -> Result<DType> {
    let Some(code) = c.optional_int(name)? else { return c.required(name, default.into()) };
    dtype_of(code)
        .ok_or_else(|| error!(Format, "run", "polyad has no dtype for TensorFlow's type {code}"))
}

/// The axis, among `rank`, that an input names.
fn axis(c: &Call, at: usize, rank: usize) -> Result<usize> {
    resolve_axis("run", c.number(at)? as isize, rank)
}

/// An input of indices, which in TensorFlow do not count from the end.
fn indices(c: &Call, at: usize) -> Result<Array> {
    let indices = c.array(at)?;
    requiring(indices, &indices.greater_equal(0)?, "an index is negative")
}
