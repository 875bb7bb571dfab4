//! Buffers that a loop has finished with, kept for its next iteration.

use super::{Buffer, Contents};
use crate::Result;

/// A few idle buffers. Unlike the pool it takes small ones too, and needs no lock.
#[derive(Default)]
pub struct Spares(Vec<Buffer>);

impl Spares {
    /// Enough for the different sizes that one loop uses. More would only be slower to search.
    const CAPACITY: usize = 32;

    /// Keeps `buffer` if nothing else can reach it.
    #[inline]
    pub(crate) fn keep(&mut self, buffer: Buffer) {
        if buffer.is_reusable() {
            if self.0.len() == Self::CAPACITY {
                self.0.remove(0);
            }
            self.0.push(buffer);
        }
    }

    /// As [`Buffer::allocate`]. A kept buffer was once an array's, so it is initialised.
    #[inline(always)]
    pub(crate) fn allocate(&mut self, len: usize, contents: Contents) -> Result<Buffer> {
        if self.0.is_empty() { Buffer::allocate(len, contents) } else { self.reuse(len, contents) }
    }

    fn reuse(&mut self, len: usize, contents: Contents) -> Result<Buffer> {
        match self.0.iter().rposition(|buffer| buffer.nbytes() == len) {
            Some(latest) if contents != Contents::Zeros => {
                self.0[latest].note_write();
                Ok(self.0.swap_remove(latest))
            }
            _ => Buffer::allocate(len, contents),
        }
    }
}
