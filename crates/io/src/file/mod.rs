//! Files by their paths: reading them, waiting for them and replacing them.

#[cfg(unix)]
mod descriptor;
mod ownership;
mod replace;
mod wait;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::mapping::Mapping;
use crate::progress::Progress;
#[cfg(target_os = "linux")]
pub(crate) use replace::reserve;
pub use replace::{Destination, is_stream, replace};
pub use wait::{Interruptible, Mode, open, set_interrupt_check};

/// The most that one call reads.
const PIECE_BYTES: usize = 4 << 20;

/// A reader that reports its progress.
pub(crate) struct WithProgress<'a, R>(pub R, pub Progress<'a>);

impl<R: Read> Read for WithProgress<'_, R> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.0.read(bytes).inspect(|&count| (self.1)(count))
    }
}

/// A regular file that is open for reading.
#[derive(Clone, Copy)]
pub(crate) struct Disk<'a> {
    pub file: &'a File,
    pub mapping: Option<&'a Mapping>,
    pub progress: Progress<'a>,
}

impl Disk<'_> {
    /// Fills `bytes` from `position` in the file. Threads share the work, which for a cached file
    /// is all page faults and copying.
    #[cfg(unix)]
    pub fn fill_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<()> {
        use std::os::unix::fs::FileExt;

        let (file, progress) = (self.file, self.progress);
        let pieces = bytes.chunks_mut(PIECE_BYTES).zip((position..).step_by(PIECE_BYTES));
        polyad_runtime::try_for_each_item(pieces, &|(piece, at)| {
            file.read_exact_at(piece, at).map(|()| progress(piece.len()))
        })
    }
}

impl Read for Disk<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let most = bytes.len().min(PIECE_BYTES);
        WithProgress(self.file, self.progress).read(&mut bytes[..most])
    }
}

impl Seek for Disk<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
