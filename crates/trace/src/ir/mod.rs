//! What traces are made of: values, operations on them, and programs of operations.

#![allow(missing_docs, reason = "each type's comment covers its parts")]

mod eager;
mod list;
mod op;
mod program;
pub(crate) mod site;
mod value;

pub use eager::Eager;
pub use list::{Access, List, ListOp};
pub(crate) use op::{Backward, Custom, Forward};
pub use op::{Loop, Op, Trips};
pub use program::{Equation, Memo, Program, Var};
pub use site::set_site;
pub use value::{Type, Value};
pub(crate) use value::{dense, device_of, into_dense, value_of};
