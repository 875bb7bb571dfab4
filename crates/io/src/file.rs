//! Reading files, and replacing them without ever leaving half of one.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use polyad_core::Result;

use crate::mapping::Mapping;
use crate::raw::Progress;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;
/// The most that one call reads.
const PIECE_BYTES: usize = 4 << 20;
/// From here on, a file's size matters more than the calls that write it.
const LARGE_BYTES: u64 = 16 << 20;

/// A file that is open for reading.
#[derive(Clone, Copy)]
pub(crate) struct Disk<'a> {
    pub file: &'a File,
    pub mapping: Option<&'a Mapping>,
    pub progress: Progress<'a>,
}

impl Disk<'_> {
    /// Threads share the work, which for a cached file is all page faults and copying.
    #[cfg(unix)]
    pub fn fill_at(&self, position: u64, bytes: &mut [u8]) -> io::Result<()> {
        use std::os::unix::fs::FileExt;

        let (file, progress) = (self.file, self.progress);
        let failure = std::sync::OnceLock::new();
        let pieces = bytes.chunks_mut(PIECE_BYTES).zip((position..).step_by(PIECE_BYTES));
        polyad_runtime::for_each_item(pieces, |(piece, at)| match file.read_exact_at(piece, at) {
            Ok(()) => progress(piece.len()),
            Err(error) => _ = failure.set(error),
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

impl Read for Disk<'_> {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let most = bytes.len().min(PIECE_BYTES);
        self.file.read(&mut bytes[..most]).inspect(|&count| (self.progress)(count))
    }
}

impl Seek for Disk<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

/// Calls `write` with a temporary file, which takes the place of `path` only if all goes well.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    // A rename alone would replace even a file that we may not write.
    let old = match File::options().write(true).open(path) {
        Ok(old) => match old.metadata()? {
            metadata if metadata.is_file() => Some((metadata, old)),
            _pipe_or_device => return write(&old),
        },
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error.into()),
    };
    let permissions = old.as_ref().map(|(metadata, _)| metadata.permissions());
    // Freeing a large file's cached pages takes a third as long as writing them. That happens when its
    // last handle is closed, which another thread can do. Windows cannot replace an open file.
    let large_old = old.filter(|(metadata, _)| cfg!(unix) && metadata.len() >= LARGE_BYTES);
    let fill = |file: &File| {
        permissions.map(|permissions| file.set_permissions(permissions)).transpose()?;
        write(file)
    };
    let target = follow_links(path);
    temporary(folder_of(&target), fill)?.persist(&target).map_err(io::Error::from)?;
    if large_old.is_some() {
        _ = std::thread::Builder::new().spawn(|| drop(large_old));
    }
    Ok(())
}

/// A new file in `folder` that `fill` has written.
fn temporary(folder: &Path, fill: impl FnOnce(&File) -> Result<()>) -> Result<tempfile::TempPath> {
    let mut names = tempfile::Builder::new();
    names.prefix(".polyad-");
    #[cfg(target_os = "linux")]
    if let Some((file, handle)) = nameless(folder) {
        use rustix::fs::{AtFlags, CWD, linkat};
        fill(&file)?;
        let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
        return Ok(names.make_in(folder, link)?.into_temp_path());
    }
    // `create_new` gives a new file's usual permissions, where tempfile's own are private.
    let named = names.make_in(folder, |name| File::create_new(name))?;
    fill(named.as_file())?;
    Ok(named.into_temp_path())
}

/// A file that a kill does not leave behind, and the path by which it can be given a name. Not every
/// file system has them.
#[cfg(target_os = "linux")]
fn nameless(folder: &Path) -> Option<(File, PathBuf)> {
    use rustix::fs::{Mode, OFlags};
    use std::os::fd::AsRawFd;

    let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(folder, flags, Mode::from(0o666)).ok()?);
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then_some((file, handle))
}

/// Claims the disk for the first `nbytes`, which makes a large write much quicker on ext4.
#[cfg(target_os = "linux")]
pub(crate) fn reserve(file: &File, nbytes: usize) {
    if nbytes as u64 >= LARGE_BYTES {
        // It is only a hint: if the disk is full, the write says so.
        _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, nbytes as u64);
    }
}

/// Where a write to `path` would land, whether or not a file is there yet.
fn follow_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS + 1).last().expect("the chain starts with `path`")
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
