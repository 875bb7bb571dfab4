//! The vocabulary that polyad's other crates share: dtypes, layouts, memory, errors, primitives.
//!
//! This crate is internal to polyad; depend on `polyad` instead.

pub mod accelerator;
mod axes;
mod constant;
mod dense;
mod device;
mod dtype;
mod element;
mod error;
pub mod layout;
pub mod memory;
pub mod planner;
pub mod primitive;
mod scalar;

pub use axes::{AxisSet, Integer, PerAxis, per_axis, resolve_axis, sort_axes_by_key};
pub use constant::Constant;
pub use dense::{Dense, Operand, Target, checked_nbytes};
pub use device::Device;
pub use dtype::{DType, FloatInfo, Kind, working_dtype};
pub use element::{Bool, Element, Number, round_to_odd};
pub use error::{Error, ErrorKind, Result, Site, Tuple};
pub use half::{bf16, f16};
pub use layout::{Layout, Order};
pub use num_complex::Complex;
pub use scalar::Scalar;
