//! Packing truth values into the bits of bytes.

use polyad::BitOrder;
use polyad_core::bail;
use pyo3::prelude::*;

use crate::arguments::along;
use crate::class::PyArray;
use crate::error::Result;
use crate::input::Input;

exports!(packbits unpackbits);

fn order_named(operation: &'static str, name: &str) -> Result<BitOrder> {
    Ok(match name {
        "big" => BitOrder::Big,
        "little" => BitOrder::Little,
        _ => bail!(Value, operation, "there is no bit order {name:?}"; "use \"big\" or \"little\""),
    })
}

/// A byte for each eight values along `axis`, or of the flattened array, with a bit set for each that
/// is not zero.
#[pyfunction]
#[pyo3(signature = (a, /, axis=None, bitorder="big"))]
fn packbits(a: Input, axis: Option<isize>, bitorder: &str) -> Result<PyArray> {
    let order = order_named("packbits", bitorder)?;
    a.compute(|a| along(a, axis).and_then(|(a, axis)| a.packbits(axis, order)))
}

/// The bits of each byte along `axis`, or of the flattened array. `count` is how many to give, or if
/// negative how many to drop from the end.
#[pyfunction]
#[pyo3(signature = (a, /, axis=None, count=None, bitorder="big"))]
fn unpackbits(
    a: Input,
    axis: Option<isize>,
    count: Option<isize>,
    bitorder: &str,
) -> Result<PyArray> {
    let order = order_named("unpackbits", bitorder)?;
    a.compute(|a| along(a, axis).and_then(|(a, axis)| a.unpackbits(axis, count, order)))
}
