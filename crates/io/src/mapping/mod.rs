//! Arrays over a file that is mapped into memory.
//!
//! Invariant F1: while any array over a `Mapping` lives, nothing shortens the file, and nothing
//! changes the bytes that an operation is reading. Whoever makes the mapping promises it.

#![allow(unsafe_code)]

#[cfg(target_os = "linux")]
pub(crate) mod append;

use std::fs::File;
use std::ptr::NonNull;
use std::sync::Arc;

use memmap2::{MmapOptions, MmapRaw};
use polyad_array::{Array, raw};
use polyad_core::memory::Buffer;
use polyad_core::{DType, Dense, Device, Layout, Result, bail};

use crate::endian::Endian;

/// What a write in place does to a mapped array. In Rust an array is always copied before a write,
/// whichever this is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// It is refused.
    ReadOnly,
    /// It changes the file.
    WriteThrough,
    /// It changes only this process's memory.
    CopyOnWrite,
}

pub(crate) struct Mapping {
    memory: Arc<MmapRaw>,
    pub access: Access,
}

impl Mapping {
    /// # Safety
    /// F1 must hold.
    pub unsafe fn new(file: &File, access: Access) -> Result<Self> {
        let options = MmapOptions::new();
        let memory = match access {
            Access::ReadOnly => options.map_raw_read_only(file)?,
            Access::WriteThrough => options.map_raw(file)?,
            // SAFETY: F1.
            Access::CopyOnWrite => unsafe { options.map_copy(file) }?.into(),
        };
        Ok(Self { memory: memory.into(), access })
    }

    /// A view of the packed elements from byte `start`, or `None` if they must be copied before
    /// they can be used.
    pub fn view(
        &self,
        start: u64,
        dtype: DType,
        layout: &Layout,
        endian: Endian,
    ) -> Result<Option<Array>> {
        let nbytes = layout.size().saturating_mul(dtype.itemsize());
        let start = usize::try_from(start).unwrap_or(usize::MAX);
        if nbytes == 0 || start.saturating_add(nbytes) > self.memory.len() {
            return Ok(None);
        }
        if !endian.is_native_for(dtype) || !start.is_multiple_of(dtype.to_real().itemsize()) {
            if self.access == Access::WriteThrough {
                bail!(
                    Value, "load", "the elements are misaligned or in the other byte order, so \
                    writes could not reach the file"; "load the file and save it again first"
                );
            }
            return Ok(None);
        }
        let data = NonNull::new(self.memory.as_mut_ptr().wrapping_add(start));
        let data = data.expect("no mapping holds address zero");
        let (owner, writable) = (Box::new(self.memory.clone()), self.access != Access::ReadOnly);
        // SAFETY: the bytes lie within the mapping, which `owner` keeps alive, and which is
        // writable unless it is read-only. F1 keeps them valid and unchanged.
        let dense = unsafe {
            Dense::over(
                Buffer::from_foreign(Device::Cpu, data, nbytes, owner),
                dtype,
                layout.clone(),
                writable,
            )
        };
        Ok(Some(raw::from_dense(dense?)))
    }
}
