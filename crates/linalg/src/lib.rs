//! polyad's matrix kernels, as plain functions on slices.
