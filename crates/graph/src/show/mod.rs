//! Describing a graph to people.

mod dot;
mod outline;
mod summary;
