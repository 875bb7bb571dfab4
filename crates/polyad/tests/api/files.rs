//! What `load` and `save` do with paths, whatever the format.

use std::error::Error as _;
use std::{fs, io};

use polyad::prelude::*;
use polyad::{ErrorKind, Result, load, load_from, save};
use tempfile::tempdir;

use crate::bad_input::assert_refused;

#[test]
fn the_extension_chooses_the_format_to_save() -> Result<()> {
    let (folder, array) = (tempdir()?, array![[1, 2], [3, 4]]);
    let table: [(_, &[u8]); 5] = [
        ("a.npy", b"\x93NUMPY"),
        ("a", b"\x93NUMPY"),
        ("a.CSV", b"1,2\n3,4\n"),
        ("a.tsv", b"1\t2\n3\t4\n"),
        ("a.txt", b"1 2\n3 4\n"),
    ];
    for (name, start) in table {
        let (path, misnamed) = (folder.path().join(name), folder.path().join("misnamed.npz"));
        save(&path, &array)?;
        assert!(fs::read(&path)?.starts_with(start), "{name}");
        fs::rename(path, &misnamed)?;
        assert_eq!(load(misnamed)?, array, "{name}");
    }
    assert_refused(save(folder.path().join("a.npz"), &array), ErrorKind::Value, &["a.npz", ".npy"]);
    Ok(())
}

#[test]
fn other_formats_are_not_taken_for_tables() {
    let table: [(&[u8], _); 3] = [
        (b"PK\x03\x04\x14\x00", "zip"),
        (b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        (b"1\x002\x00", "not text"),
    ];
    for (file, name) in table {
        assert_refused(load_from(file), ErrorKind::Format, &["load:", name]);
    }
}

#[test]
fn a_missing_file_or_folder_is_named() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("absent").join("a.npy");
    for result in [load(&path).map(drop), save(&path, &array![1])] {
        let error = assert_refused(result, ErrorKind::Io, &["a.npy"]);
        let cause = error.source().and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
    }
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("a.npy");
    save(&path, &array![1, 2])?;
    assert!(save(&path, &Array::zeros(&[2], DType::BF16)?).is_err());
    assert_eq!(load(&path)?, array![1, 2]);
    assert_eq!(fs::read_dir(&folder)?.count(), 1);
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_save_leaves_the_permissions_that_a_plain_write_would() -> Result<()> {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempdir()?;
    let [saved, plain] = ["saved.npy", "plain"].map(|name| folder.path().join(name));
    save(&saved, &array![1])?;
    fs::write(&plain, "")?;
    assert_eq!(saved.metadata()?.permissions(), plain.metadata()?.permissions());

    fs::set_permissions(&saved, fs::Permissions::from_mode(0o640))?;
    save(&saved, &array![2])?;
    assert_eq!(saved.metadata()?.permissions().mode() & 0o777, 0o640);
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_save_goes_through_a_link() -> Result<()> {
    let folder = tempdir()?;
    let link = folder.path().join("link.npy");
    std::os::unix::fs::symlink("target.npy", &link)?;
    for array in [array![1], array![2]] {
        save(&link, &array)?;
        assert_eq!(load(folder.path().join("target.npy"))?, array);
    }
    assert!(link.is_symlink());
    Ok(())
}
