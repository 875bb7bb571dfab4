//! Giving a new file the owner, permissions and access attributes of the file that it replaces.

use std::fs::File;
use std::io;

/// Copies them from `old` to `new`. Fails if this process may not change the file's owner.
pub(super) fn inherit(new: &File, old: &File) -> io::Result<()> {
    let (found, wanted) = (new.metadata()?, old.metadata()?);
    #[cfg(target_os = "linux")]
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
