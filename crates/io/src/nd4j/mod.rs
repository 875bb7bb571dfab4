//! ND4J's formats: its binary stream, its text and its FlatArray.

pub(crate) mod binary;
mod buffer;
mod compressed;
pub(crate) mod flat;
mod oldest;
mod record;
pub(crate) mod text;
mod types;
