//! polyad's loop planner and CPU kernels.
