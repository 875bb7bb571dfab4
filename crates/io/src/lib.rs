//! polyad's file formats, a module for each.
//!
//! `load` and `save` choose the format. A format's reader takes its bytes from a `ByteSource`, which
//! checks each length that a header claims, and its writer gives them to a `ByteSink`.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

// Only `mapping`, `load_mapped`, `file::descriptor` and `file::ownership` allow `unsafe`.
#![deny(unsafe_code)]

pub mod codecs;
mod contents;
mod detect;
mod endian;
mod file;
mod format;
mod load;
mod load_mapped;
mod mapping;
mod matrix_market;
mod mxnet;
mod nd4j;
mod npy;
mod npz;
mod progress;
pub mod raw;
mod safetensors;
mod save;
mod sink;
mod source;
mod tables;
mod text;

pub use contents::{AnyArray, Contents, NamedArrays};
pub use format::Format;
pub use load::{LoadOptions, load, load_from, load_named, load_sparse};
pub use load_mapped::load_mapped;
pub use save::{SaveOptions, save, save_to};
pub use tables::{genfromtxt, genfromtxt_from, loadtxt, loadtxt_from, savetxt, savetxt_to};
pub use text::literal::{Converter, Delimiter, LiteralOptions, LiteralTable, Unreadable};
pub use text::separated::fromstring;
pub use text::{SaveTextOptions, Table, TextOptions};
