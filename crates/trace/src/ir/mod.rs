//! What traces are made of: values, operations on them, and programs of operations.

#![allow(missing_docs, reason = "each type's comment covers its parts")]

mod list;
mod op;
mod program;
mod value;

pub use list::{Access, List, ListOp};
pub(crate) use op::{Backward, Custom, Forward};
pub use op::{Loop, Op, Trips};
pub use program::{Equation, Memo, Program, Var};
pub use value::{Type, Value};
pub(crate) use value::{dense, device_of, into_dense, value_of};
