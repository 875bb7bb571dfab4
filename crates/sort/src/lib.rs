//! polyad's sorting and searching kernels, as plain functions on slices.
