//! polyad's file formats.
