//! Reporting how far a load or a save has come.

/// Is called with each further count of bytes: bytes of the file when loading, and of the arrays
/// when saving.
pub type Progress<'a> = &'a (dyn Fn(usize) + Sync);

pub(crate) const NO_PROGRESS: Progress = &|_| ();
