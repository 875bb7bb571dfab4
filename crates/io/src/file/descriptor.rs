//! Paths that name an open descriptor, such as `/dev/stdout` and `/dev/fd/3`.
//!
//! Whoever holds the descriptor goes on using it, so the file behind it must be neither replaced nor
//! written from its start.

#![allow(unsafe_code)]

use std::fs::{self, File};
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::path::Path;

use super::folder_of;

const OWN_FOLDERS: [&str; 3] = ["/dev/fd", "/proc/self/fd", "/proc/thread-self/fd"];

/// A handle that writes where the descriptor would, if `path` names one.
pub(super) fn named_by(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse::<RawFd>().ok().filter(|&number| number >= 0)?;
    let folder = folder_of(path).canonicalize().ok()?;
    if OWN_FOLDERS.iter().any(|own| fs::canonicalize(own).is_ok_and(|own| own == folder)) {
        return Some(path.symlink_metadata().and_then(|_| {
            // SAFETY: the descriptor's entry in the folder shows that it is open, and the caller
            // lends it by naming it. It is borrowed only to be duplicated.
            unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
        }));
    }
    // Another process's file position cannot be shared, so append instead.
    (folder.starts_with("/proc") && folder.ends_with("fd"))
        .then(|| File::options().append(true).open(path))
}
