//! What traces are made of: values, operations on them, and programs of operations.

mod list;
mod op;
mod program;
mod value;

pub(crate) use list::{Access, List, ListOp};
pub(crate) use op::{Loop, Op, Trips};
pub(crate) use program::{Equation, Memo, Program, Var};
pub(crate) use value::{Type, Value};
