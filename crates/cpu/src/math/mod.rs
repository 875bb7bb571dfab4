//! Functions of single numbers, besides those of `polyad_math`.

pub(crate) mod complex;
pub(crate) mod exact;
pub(crate) mod integer;
pub(crate) mod special;
