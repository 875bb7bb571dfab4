//! polyad's file formats, a module for each.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

#![forbid(unsafe_code)]

mod file;
mod format;
mod npy;
mod pieces;
mod text;

pub use format::{load, load_from, save, save_to};
pub use text::{SaveTextOptions, Table, TextOptions, loadtxt, loadtxt_from, savetxt, savetxt_to};
