//! Writing a large array with several threads.
//!
//! Such a write spends all its time copying into the system's cache, and ext4 lets only one `write`
//! call at a time do that. So a thread that finds another one in that call copies its own piece
//! through a memory map instead.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::Mutex;

use memmap2::{Advice, MmapOptions};
use polyad_runtime::try_for_each_item;
use rustix::fs::{FallocateFlags, fallocate, fstatfs};

use crate::progress::Progress;

const PIECE_BYTES: usize = 8 << 20;
pub(crate) const LEAST_BYTES: usize = 4 * PIECE_BYTES;
const EXT4: u32 = 0xEF53;

/// Appends `bytes`, which are at least `LEAST_BYTES`, to the file. Returns `false` if the caller
/// must use a plain write instead.
pub(crate) fn append(mut file: &File, bytes: &[u8], progress: Progress) -> io::Result<bool> {
    // On other file systems, a write through a map may find the disk full even after the space was
    // reserved, and that raises a signal.
    let is_fit = fstatfs(file)?.f_type as u32 == EXT4
        && file.metadata().is_ok_and(|found| found.is_file() && found.nlink() == 0);
    if !is_fit {
        return Ok(false);
    }
    let start = file.stream_position()?;
    if fallocate(file, FallocateFlags::empty(), start, bytes.len() as u64).is_err() {
        return Ok(false);
    }
    // Pieces end where the file's huge pages do.
    let (first, others) = bytes.split_at(PIECE_BYTES - (start % PIECE_BYTES as u64) as usize);
    let positions = (start + first.len() as u64..).step_by(PIECE_BYTES);
    let pieces = [(first, start)].into_iter().chain(others.chunks(PIECE_BYTES).zip(positions));
    let turn = Mutex::new(());
    try_for_each_item(pieces, &|(piece, at)| {
        let turn = turn.try_lock();
        // SAFETY: the file has no name by which to reach it, and no two pieces overlap.
        if turn.is_ok() || unsafe { copy_through_map(file, piece, at) }.is_err() {
            file.write_all_at(piece, at)?;
        }
        progress(piece.len());
        io::Result::Ok(())
    })?;
    file.seek(SeekFrom::Start(start + bytes.len() as u64)).map(|_| true)
}

/// # Safety
/// F1 must hold for these bytes of the file.
unsafe fn copy_through_map(file: &File, piece: &[u8], at: u64) -> io::Result<()> {
    // SAFETY: F1.
    let mut map = unsafe { MmapOptions::new().offset(at).len(piece.len()).map_mut(file) }?;
    map.advise(Advice::HugePage)?;
    // Faulting the pages in now turns a missing page into an error, and not a signal during the
    // copy.
    map.advise(Advice::PopulateWrite)?;
    map.copy_from_slice(piece);
    Ok(())
}
