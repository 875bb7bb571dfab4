//! Tests of the public API, in one binary so that they link once.
//!
//! The properties are seeded and quick. Set `PROPTEST_CASES` and `PROPTEST_RNG_SEED` to search further.

mod accuracy;
mod assignment;
mod bad_input;
mod codecs;
mod elementwise;
mod files;
mod formats;
mod fourier;
mod inputs;
mod interop;
mod joining;
mod layout;
mod linalg;
mod machine;
mod matmul;
#[cfg(feature = "ndarray")]
mod ndarray;
mod npy;
mod random;
mod reductions;
mod reference;
#[cfg(feature = "serde")]
mod serde;
mod solvers;
mod sparse;
mod text_reading;
mod text_writing;
mod traces;
mod training;
mod trees;
mod typed_views;
mod value_semantics;
mod views;
mod windows;
