//! The primitives with several results.

/// A factorisation, or a solution through one.
#[derive(Clone, Copy, Debug)]
pub enum Factor {}
