//! The form of a ziggurat's table.

/// Layer 0 is the base, and its part beyond the core stands for the tail. The other layers go from
/// the top down.
pub(crate) struct Layers<T> {
    pub tail_start: T,
    /// Where each layer's core ends, as a number of its `steps`.
    pub cores: [u64; 256],
    pub steps: [T; 256],
    /// The curve at each layer's outer edge; at index 0, its peak.
    pub heights: [T; 256],
}
