//! Opening files to read, and replacing them without ever leaving half of one.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use polyad_core::Result;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// Calls `read` with the open file and, unless it is a pipe or a device, its length.
pub(crate) fn read<T>(
    operation: &'static str,
    path: &Path,
    read: impl FnOnce(File, Option<u64>) -> Result<T>,
) -> Result<T> {
    naming(operation, path, || {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        read(file, metadata.is_file().then_some(metadata.len()))
    })
}

/// Calls `write` with a temporary file, which takes the place of `path` only if all goes well.
pub(crate) fn replace(
    operation: &'static str,
    path: &Path,
    write: impl FnOnce(&mut File) -> Result<()>,
) -> Result<()> {
    naming(operation, path, || {
        // A rename alone would replace even a file that we may not write.
        let permissions = match File::options().write(true).open(path) {
            Ok(mut old) => match old.metadata()? {
                metadata if metadata.is_file() => Some(metadata.permissions()),
                _pipe_or_device => return write(&mut old),
            },
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            Err(error) => return Err(error.into()),
        };
        let target = follow_links(path);
        // `create_new` gives a new file's usual permissions, where tempfile's own are private.
        let mut temporary = tempfile::Builder::new()
            .prefix(".polyad-")
            .make_in(folder_of(&target), |name| File::create_new(name))?;
        if let Some(permissions) = permissions {
            temporary.as_file().set_permissions(permissions)?;
        }
        write(temporary.as_file_mut())?;
        temporary.persist(&target).map_err(io::Error::from)?;
        Ok(())
    })
}

/// Claims the disk for the first `nbytes`, which makes a large write much quicker on ext4.
#[cfg(target_os = "linux")]
pub(crate) fn reserve(file: &File, nbytes: usize) {
    const WORTH_RESERVING: usize = 16 << 20;
    if nbytes >= WORTH_RESERVING {
        // It is only a hint: if the disk is full, the write says so.
        _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, nbytes as u64);
    }
}

/// The path's extension in lower case; empty if it has none.
pub(crate) fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

fn naming<T>(operation: &'static str, path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().map_err(|error| error.during(operation).about(path.display()))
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
