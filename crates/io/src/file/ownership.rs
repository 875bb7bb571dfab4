//! Giving a new file the owner, permissions and access attributes of the file that it replaces.

#![cfg_attr(any(target_vendor = "apple", windows), allow(unsafe_code))]

use std::fs::File;
use std::io;

/// Copies them from `old` to `new`. Fails if this process may not change the file's owner.
pub(super) fn inherit(new: &File, old: &File) -> io::Result<()> {
    let (found, wanted) = (new.metadata()?, old.metadata()?);
    #[cfg(any(target_os = "linux", target_vendor = "apple", windows))]
    copy_attributes(new, old)?;
    if found.permissions() != wanted.permissions() {
        new.set_permissions(wanted.permissions())?;
    }
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};

        if (found.uid(), found.gid()) != (wanted.uid(), wanted.gid()) {
            fchown(new, Some(wanted.uid()), Some(wanted.gid()))?;
        }
    }
    Ok(())
}

/// Copies the access control list, the security label and the user's own attributes. Other
/// attributes describe the old contents, so they are left out.
#[cfg(target_os = "linux")]
fn copy_attributes(new: &File, old: &File) -> io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

    /// Linux's limit, for a value and for the list of names.
    const LONGEST: usize = 64 << 10;
    const KEPT: [&[u8]; 3] = [b"system.", b"security.selinux", b"user."];

    // The folder may have given the new file an access control list that the old one lacks.
    _ = fremovexattr(new, "system.posix_acl_access");
    let [mut names, mut value] = [(); 2].map(|()| vec![0; LONGEST]);
    // Not every file system has attributes.
    let len = flistxattr(old, &mut names[..]).unwrap_or(0);
    let names = names[..len].split(|&byte| byte == 0);
    for name in names.filter(|name| KEPT.iter().any(|start| name.starts_with(start))) {
        let len = fgetxattr(old, name, &mut value[..])?;
        fsetxattr(new, name, &value[..len], XattrFlags::empty())?;
    }
    Ok(())
}

/// Copies the access control list and the extended attributes.
#[cfg(target_vendor = "apple")]
fn copy_attributes(new: &File, old: &File) -> io::Result<()> {
    use rustix::fs::{CopyfileFlags, copyfile_state_alloc, copyfile_state_free, fcopyfile};

    let state = copyfile_state_alloc()?;
    // SAFETY: the state is new, and is not used after it is freed.
    unsafe {
        let copied = fcopyfile(old, new, state, CopyfileFlags::ACL | CopyfileFlags::XATTR);
        copyfile_state_free(state)?;
        Ok(copied?)
    }
}

/// Copies the access control list. A new file has its folder's, which may let in more users.
#[cfg(windows)]
fn copy_attributes(new: &File, old: &File) -> io::Result<()> {
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};

    use windows_sys::Win32::Foundation::INVALID_HANDLE_VALUE;
    use windows_sys::Win32::Security::{
        DACL_SECURITY_INFORMATION as LIST, GetKernelObjectSecurity, SetKernelObjectSecurity,
    };
    use windows_sys::Win32::Storage::FileSystem::{
        FILE_SHARE_DELETE, FILE_SHARE_READ, FILE_SHARE_WRITE, ReOpenFile, WRITE_DAC,
    };

    /// A list has a 16-bit length, and this leaves room for its header.
    const LONGEST: u32 = 65 << 10;

    let check = |is_done: bool| is_done.then_some(()).ok_or_else(io::Error::last_os_error);
    let (mut room, mut len) = (vec![0_u64; LONGEST as usize / 8], 0);
    let descriptor = room.as_mut_ptr().cast();
    // SAFETY: both files are open, the descriptor has `LONGEST` bytes, and the third handle is ours.
    unsafe {
        check(
            GetKernelObjectSecurity(old.as_raw_handle(), LIST, descriptor, LONGEST, &mut len) != 0,
        )?;
        let sharing = FILE_SHARE_DELETE | FILE_SHARE_READ | FILE_SHARE_WRITE;
        let handle = ReOpenFile(new.as_raw_handle(), WRITE_DAC, sharing, 0);
        check(handle != INVALID_HANDLE_VALUE)?;
        let handle = OwnedHandle::from_raw_handle(handle);
        check(SetKernelObjectSecurity(handle.as_raw_handle(), LIST, descriptor) != 0)
    }
}
