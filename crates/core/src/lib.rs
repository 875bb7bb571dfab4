//! polyad's dtypes, layouts, memory and primitives.
