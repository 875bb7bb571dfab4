//! Loading a file through a memory map. F1 is the invariant that `mapping` states.

#![allow(unsafe_code)]

use std::path::Path;

use polyad_core::Result;

use crate::load::{Loaded, Loader};
use crate::mapping::{Access, Mapping};
use crate::{Contents, LoadOptions};

impl Loader<'_> {
    /// As [`load`](Self::load), with arrays that view the file where they can.
    ///
    /// # Safety
    /// As for [`load_mapped`].
    pub unsafe fn map(&self, path: &Path, access: Access) -> Result<Loaded> {
        self.open(path, access == Access::WriteThrough, |file| {
            // SAFETY: the caller promises F1.
            unsafe { Mapping::new(file, access) }.map(Some)
        })
    }
}

/// Maps a file into memory, so that it opens at once and only the parts that are used are read.
///
/// The arrays of `.npy` and safetensors files are mapped. Any that are compressed, misaligned or in
/// the other byte order are read as by [`load`](crate::load). A write to a mapped array copies it
/// first, so the file never changes.
///
/// # Safety
/// While any of the arrays or their views live, no program may shorten the file or write into it.
/// Replacing it by a rename is safe. [`save`](crate::save) does that if you own the file and may
/// write its folder.
///
/// ```no_run
/// // SAFETY: nothing else uses the file.
/// let weights = unsafe { polyad::files::load_mapped("model.safetensors") }?.into_named();
/// println!("{}", weights.dense("bias")?);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "mmap", alias = "memmap")]
pub unsafe fn load_mapped(path: impl AsRef<Path>) -> Result<Contents> {
    // SAFETY: the caller's promise is the same.
    unsafe { LoadOptions::new().load_mapped(path) }
}

impl LoadOptions {
    /// As [`load_mapped`], with these options.
    ///
    /// # Safety
    /// As for [`load_mapped`].
    pub unsafe fn load_mapped(&self, path: impl AsRef<Path>) -> Result<Contents> {
        // SAFETY: the caller's promise is the same.
        Ok(unsafe { Loader::new(self.clone()).map(path.as_ref(), Access::ReadOnly) }?.contents)
    }
}
