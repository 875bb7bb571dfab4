//! polyad's own functions within an ONNX file.
//!
//! What ONNX or its runtimes lack is saved as a model-local function of standard operators, which any
//! runtime can inline. Its name says what it stands for, so that loading gets back the operation
//! itself, with its speed, its accuracy and its derivative. Files hold these names: none may change.

use std::sync::LazyLock;

use polyad_array::{Array, over, raw};
use polyad_core::Result;
use polyad_core::primitive::{ArrayOp, BinaryOp, UnaryOp};
use polyad_trace::stop_gradient;

use super::operators;
use crate::nodes::{Call, Operator, Table, many, one};

pub(crate) const DOMAIN: &str = "polyad";
pub(crate) const VERSION: i64 = 1;
/// The operation that a function with a custom derivative stands for.
pub(crate) const CUSTOM: &str = "custom_vjp";

/// The name of a function that stands for an `operation`: one of this module's, or an ONNX operator.
pub(crate) fn numbered(operation: &str, number: usize) -> String {
    format!("{operation}_{number}")
}

/// The reverse of [`numbered`].
pub(super) fn operation<'a>(domain: &str, name: &'a str) -> Option<&'a str> {
    let (operation, number) = name.rsplit_once('_').filter(|_| domain == DOMAIN)?;
    number.parse::<usize>().is_ok().then_some(operation)
}

/// The name of a custom function's derivative.
pub(crate) fn backward_of(name: &str) -> String {
    format!("{name}_backward")
}

macro_rules! unary_rows {
    ($($(#[$doc:meta])* $variant:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        const UNARY: &[Operator] = &[$(
            one(stringify!($name), 1, "", |c| raw::unary(UnaryOp::$variant, c.array(0)?.into()))
        ),*];
    };
}
macro_rules! binary_rows {
    ($($(#[$doc:meta])* $variant:ident $name:ident $domain:ident $output:ident $aliases:tt;)*) => {
        const BINARY: &[Operator] = &[$(
            one(stringify!($name), 2, "", |c| {
                raw::binary(BinaryOp::$variant, c.array(0)?.into(), c.array(1)?.into())
            })
        ),*];
    };
}
polyad_core::unary_table!(unary_rows);
polyad_core::binary_table!(binary_rows);

const OTHERS: &[Operator] = &[
    many("stop_gradient", 1, "", |c| stop_gradient(&c.inputs)),
    one("norm", 2, "axes order_bits", norm),
    many("take", 2, "", |c| Ok(vec![c.list(0)?.take(c.scalar(1)?)?.1.into()])),
];

fn norm(c: &Call) -> Result<Array> {
    let (norms, x) = (c.array(0)?, c.array(1)?);
    let axes =
        Vec::from_iter(c.ints("axes")?.unwrap_or_default().iter().map(|&axis| axis as isize));
    let (axes, ..) = raw::reduction_parts("norm", &over(axes), x.ndim())?;
    let order = f64::from_bits(c.int("order_bits", None)? as u64);
    raw::perform_one("norm", ArrayOp::AsNorm { order, axes }, vec![norms.clone(), x.clone()])
}

pub(super) fn find(operation: &str) -> Option<&'static Operator> {
    static TABLE: LazyLock<Table> = LazyLock::new(|| Table::new(&[UNARY, BINARY, OTHERS]));
    TABLE.get(operation).or_else(|| operators::find(operation))
}
