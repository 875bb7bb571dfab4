//! Functions with named inputs, outputs and variables.
//!
//! A model from a file becomes `nodes`, each of which calls ordinary operations, so that it can be
//! differentiated and compiled like any function. A `traced` graph is a program already. For either
//! kind, `run` runs it and `show` describes it. `fuse` replaces a model's layers by kernels, and `export`
//! turns a program into ONNX's nodes.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

mod definition;
mod export;
mod file;
mod fuse;
mod graph;
mod layers;
mod listing;
mod nodes;
mod onnx;
mod plan;
mod port;
mod protobuf;
mod run;
mod show;
mod statistics;
mod tensorflow;
mod traced;
mod value;

pub use graph::Graph;
pub use port::Port;
pub use traced::named;
pub use value::{Value, Values};

/// What polyad's own command and Python layer need, and its users do not.
pub mod raw {
    pub use crate::file::is_model;
    pub use crate::graph::{port_of, variable_ports};
    pub use crate::value::elements;
}
