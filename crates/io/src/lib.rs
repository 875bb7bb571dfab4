//! polyad's file formats, a module for each.
//!
//! `load` and `save` choose the format. A format's reader takes its bytes from a `Source`, which
//! checks each length that a header claims, and its writer gives them to a `Sink`.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

// Only `mapping` and `file::descriptor` allow `unsafe`.
#![deny(unsafe_code)]

pub mod codecs;
mod contents;
mod endian;
mod file;
mod format;
mod load;
mod mapping;
mod matrix_market;
mod mxnet;
mod nd4j;
mod npy;
mod npz;
pub mod raw;
mod safetensors;
mod save;
mod sink;
mod source;
mod text;

pub use contents::{AnyArray, Contents, NamedArrays};
pub use format::Format;
pub use load::{LoadOptions, load, load_from, load_named, load_sparse};
pub use mapping::load_mapped;
pub use save::{SaveOptions, save, save_to};
pub use text::{SaveTextOptions, Table, TextOptions, loadtxt, loadtxt_from, savetxt, savetxt_to};
