//! polyad's array type and its operations.
