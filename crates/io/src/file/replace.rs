//! Replacing a file without ever leaving it half written.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};

use polyad_core::Result;
use tempfile::TempPath;

use super::{Interruptible, Mode, folder_of, open, ownership};

/// The longest chain of links that Linux follows.
const MOST_LINKS: usize = 40;
/// The size from which a file's bytes cost more than the system calls that write it.
const LARGE_BYTES: u64 = 16 << 20;

/// Where a save puts its bytes.
pub enum Destination<'a> {
    /// An empty file that nothing else uses yet, so a writer may seek in it.
    Temporary(&'a File),
    /// A pipe, a device or a descriptor that was lent.
    Stream(Interruptible<'a>),
}

impl Write for Destination<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self {
            Self::Temporary(file) => file.write(bytes),
            Self::Stream(stream) => stream.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Calls `write` with a temporary file, which takes the place of `path` only if all goes well. If
/// `path` is not a regular file, it is written directly.
pub fn replace(path: &Path, write: impl FnOnce(Destination) -> Result<()>) -> Result<()> {
    #[cfg(unix)]
    if let Some(lent) = links(path).find_map(|link| super::descriptor::named_by(&link)) {
        return write(Destination::Stream(Interruptible::new(&lent?)));
    }
    let target = links(path).last().expect("the chain starts with `path`");
    // Open the old file for writing first, since a rename alone would replace even a file that we
    // may not write.
    let old = match open(path, Mode::Write) {
        Ok(old) if old.metadata()?.is_file() => old,
        Ok(other) => return write(Destination::Stream(Interruptible::new(&other))),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let new = Temporary::beside(&target)?;
            write(Destination::Temporary(&new.file))?;
            return Ok(new.rename(&target)?);
        }
        Err(error) => return Err(error.into()),
    };
    let replacement = match Temporary::beside(&target) {
        Ok(new) => ownership::inherit(&new.file, &old).is_ok().then_some(new),
        Err(error) if is_forbidden(&error) => None,
        Err(error) => return Err(error.into()),
    };
    let Some(new) = replacement else {
        // The arrays may be a map of the old file, so it is not touched until all is written.
        let new = tempfile::tempfile_in(folder_of(&target)).or_else(|_| tempfile::tempfile())?;
        write(Destination::Temporary(&new))?;
        return Ok(overwrite(&old, &new)?);
    };
    write(Destination::Temporary(&new.file))?;
    // Windows cannot replace an open file.
    let old = cfg!(unix).then_some(old);
    match (new.rename(&target), old) {
        // The file is a mount point of its own, as in a container.
        (Err(error), Some(old)) if error.kind() == ErrorKind::ResourceBusy => {
            Ok(overwrite(&old, &new.file)?)
        }
        // Freeing a large file's cached pages takes a third as long as writing them. That happens when
        // its last handle is closed, which another thread can do.
        (Ok(()), Some(old)) if old.metadata().is_ok_and(|old| old.len() >= LARGE_BYTES) => {
            _ = std::thread::Builder::new().spawn(|| drop(old));
            Ok(())
        }
        (Err(error), _) if cfg!(windows) && error.kind() == ErrorKind::PermissionDenied => {
            let fix = "Windows replaces no file that is mapped, or that another program holds open, \
                so close it or save under another name";
            Err(io::Error::new(error.kind(), format!("{error}; {fix}")).into())
        }
        (renamed, _) => Ok(renamed?),
    }
}

/// Whether `path` names a pipe, a device or a descriptor, which [`replace`] writes directly.
pub fn is_stream(path: &Path) -> bool {
    #[cfg(unix)]
    if links(path).any(|link| super::descriptor::named_by(&link).is_some()) {
        return true;
    }
    path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn is_forbidden(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem)
}

/// Copies `new` over `old`. This is for a file that we may write, but cannot replace by a rename
/// with one of the same owner and permissions.
fn overwrite(mut old: &File, mut new: &File) -> io::Result<()> {
    let len = new.metadata()?.len();
    // Reserve the space first, so that a full disk shows while the old contents are still whole.
    #[cfg(target_os = "linux")]
    if let Err(error) = claim(old, len)
        && matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded)
    {
        return Err(error);
    }
    new.rewind()?;
    io::copy(&mut new, &mut old)?;
    old.set_len(len)?;
    sync(old)
}

/// Syncs the file, if its file system can.
fn sync(file: &File) -> io::Result<()> {
    file.sync_all().or_else(|error| match error.kind() {
        // Apple's network file systems refuse the full sync that std asks for, but take a plain one.
        #[cfg(target_vendor = "apple")]
        _ if rustix::io::Errno::from_io_error(&error) == Some(rustix::io::Errno::NOTSUP) => {
            Ok(rustix::fs::fsync(file)?)
        }
        ErrorKind::InvalidInput | ErrorKind::Unsupported => Ok(()),
        _ => Err(error),
    })
}

/// A new file, which is removed unless it is renamed.
struct Temporary {
    file: File,
    name: Name,
}

enum Name {
    /// The file has no name, so a killed process does not leave it behind. It can be given one
    /// through this path in `/proc`.
    #[cfg(target_os = "linux")]
    Unnamed(PathBuf),
    Hidden(TempPath),
}

impl Temporary {
    fn beside(target: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(unnamed) = Self::unnamed(folder_of(target)) {
            return Ok(unnamed);
        }
        // `create_new` gives a new file's usual permissions, where tempfile's own are private.
        let (file, name) = hidden(target, |name| File::create_new(name))?;
        Ok(Self { file, name: Name::Hidden(name) })
    }

    /// A file with no name, if the file system supports those.
    #[cfg(target_os = "linux")]
    fn unnamed(folder: &Path) -> Option<Self> {
        use rustix::fs::OFlags;
        use std::os::fd::AsRawFd;

        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, 0o666.into()).ok()?);
        let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        handle.exists().then_some(Self { file, name: Name::Unnamed(handle) })
    }

    fn rename(&self, target: &Path) -> io::Result<()> {
        // Otherwise a power cut could keep the rename and lose the contents.
        sync(&self.file)?;
        match &self.name {
            #[cfg(target_os = "linux")]
            Name::Unnamed(handle) => {
                use rustix::fs::{AtFlags, CWD, linkat};

                let link = |to: &Path| Ok(linkat(CWD, handle, CWD, to, AtFlags::SYMLINK_FOLLOW)?);
                Ok(hidden(target, link)?.1.persist(target)?)
            }
            Name::Hidden(name) => fs::rename(name, target),
        }
    }
}

/// Calls `create` with an unused name beside `target`.
fn hidden<T>(
    target: &Path,
    create: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, TempPath)> {
    Ok(tempfile::Builder::new().prefix(".polyad-").make_in(folder_of(target), create)?.into_parts())
}

/// Reserves disk space for the first `nbytes`, which makes a large write much quicker on ext4.
#[cfg(target_os = "linux")]
pub(crate) fn reserve(file: &File, nbytes: usize) {
    if nbytes as u64 >= LARGE_BYTES {
        // It is only a hint: if the disk is full, the write says so.
        _ = claim(file, nbytes as u64);
    }
}

#[cfg(target_os = "linux")]
fn claim(file: &File, len: u64) -> io::Result<()> {
    Ok(rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, len)?)
}

/// `path`, and each link target that it leads to. A write goes to the last, whether or not a file
/// is there yet.
fn links(path: &Path) -> impl Iterator<Item = PathBuf> {
    let follow = |link: &PathBuf| Some(folder_of(link).join(fs::read_link(link).ok()?));
    std::iter::successors(Some(path.to_owned()), follow).take(MOST_LINKS + 1)
}
