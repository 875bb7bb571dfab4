//! What `load` and `save` do with paths, whatever the format.

use std::{fs, io};

use polyad::files::load_mapped;
use polyad::prelude::*;
use polyad::sparse::{Format, SparseArray};
use polyad::{ErrorKind, Result, load, load_from, load_named, load_sparse, save};
use tempfile::tempdir;

use crate::bad_input::assert_refused;

#[test]
fn the_extension_chooses_the_format_to_save() -> Result<()> {
    let (folder, array) = (tempdir()?, array![[1, 2], [3, 4]]);
    let table: [(_, &[u8]); 11] = [
        ("a.npy", b"\x93NUMPY"),
        ("a", b"\x93NUMPY"),
        ("a.CSV", b"1,2\n3,4\n"),
        ("a.tsv", b"1\t2\n3\t4\n"),
        ("a.txt", b"1 2\n3 4\n"),
        ("a.npz", b"PK"),
        ("a.safetensors", b"\x40\0\0\0\0\0\0\0{"),
        ("a.mtx", b"%%MatrixMarket"),
        ("a.nd4j", b"\0\x10MIXED_DATA_TYPES"),
        ("a.params", b"\x12\x01"),
        ("a.csv.gz", b"\x1f\x8b"),
    ];
    for (name, start) in table {
        let (path, misnamed) = (folder.path().join(name), folder.path().join("misnamed.fb"));
        save(&path, &array)?;
        assert!(fs::read(&path)?.starts_with(start), "{name}");
        fs::rename(path, &misnamed)?;
        assert_eq!(load(misnamed)?, array, "{name}");
    }
    Ok(())
}

#[test]
fn other_formats_are_not_taken_for_tables() {
    let table: [(&[u8], _); 3] = [
        (b"PK\x03\x04\x14\x00", "Zip"),
        (b"\x89HDF\r\n\x1a\n1 2\n", "HDF5"),
        (b"1\x002\x00", "not text"),
    ];
    for (file, name) in table {
        assert_refused(load_from(file), ErrorKind::Format, &["load:", name]);
    }
}

#[test]
fn each_loader_says_which_other_to_use() -> Result<()> {
    let folder = tempdir()?;
    let [dense, sparse, named] = ["a", "b", "c"].map(|name| folder.path().join(name));
    let (array, matrix) = (array![[0, 2]], SparseArray::from_dense(&array![[0, 2]], Format::Csr)?);
    save(&dense, &array)?;
    save(&sparse, &matrix)?;
    save(&named, [("x", &array), ("y", &array)])?;
    assert_refused(load(&sparse), ErrorKind::Value, &["`load_sparse`"]);
    assert_refused(load(&named), ErrorKind::Value, &["\"x\", \"y\"", "`load_named`"]);
    assert_refused(load_sparse(&dense), ErrorKind::Value, &["`load`"]);
    assert_eq!(load_sparse(&sparse)?.to_dense()?, array);
    assert_eq!(load_named(&dense)?.dense("arr_0")?, &array);
    assert_eq!(load_named(&sparse)?.sparse("arr_0")?.format(), Format::Csr);
    assert_refused(load_named(&named)?.dense("z"), ErrorKind::Index, &["\"z\"", "\"x\", \"y\""]);
    Ok(())
}

#[test]
fn a_write_to_a_mapped_array_does_not_reach_the_file() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("a.npy");
    save(&path, array![1, 2])?;
    // SAFETY: nothing else knows of the file.
    let mut mapped = unsafe { load_mapped(&path) }?.into_one()?.to_dense()?;
    assert!(mapped.describe().contains("borrowed"));
    mapped += 1;
    assert_eq!((mapped, load(&path)?), (array![2, 3], array![1, 2]));
    Ok(())
}

#[test]
fn a_save_over_a_mapped_file_changes_neither_the_array_nor_half_the_file() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("a.npy");
    save(&path, array![1, 2])?;
    // SAFETY: a save replaces the file, and does not write into it.
    let mapped = unsafe { load_mapped(&path) }?.into_one()?.to_dense()?;
    match save(&path, &mapped * 2) {
        Err(error) if cfg!(windows) => {
            assert!(error.to_string().contains("mapped"), "{error}");
            assert_eq!(load(&path)?, array![1, 2]);
        }
        saved => assert_eq!(saved.and_then(|()| load(&path))?, array![2, 4]),
    }
    assert_eq!((mapped, fs::read_dir(&folder)?.count()), (array![1, 2], 1));
    Ok(())
}

#[test]
// Apple's file systems take only UTF-8, and Wine cannot store half a surrogate pair.
#[cfg(target_os = "linux")]
fn a_path_need_not_be_utf8() -> Result<()> {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let folder = tempdir()?;
    let path = folder.path().join(OsStr::from_bytes(b"caf\xe9.csv.gz"));
    assert_refused(load(&path), ErrorKind::Io, &["caf\u{fffd}.csv.gz"]);
    for table in [array![[1.5, 2.0], [3.0, 4.0]], array![[5.5, 6.0], [7.0, 8.0]]] {
        save(&path, &table)?;
        assert_eq!(load(&path)?, table);
    }
    Ok(())
}

#[test]
fn a_missing_file_or_folder_is_named() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("absent").join("a.npy");
    for result in [load(&path).map(drop), save(&path, array![1])] {
        let error = assert_refused(result, ErrorKind::Io, &["a.npy"]);
        let cause = error.downcast_ref::<io::Error>();
        assert_eq!(cause.map(io::Error::kind), Some(io::ErrorKind::NotFound));
    }
    Ok(())
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("a.npy");
    save(&path, array![1, 2])?;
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
    save(&saved, array![1])?;
    fs::write(&plain, "")?;
    assert_eq!(saved.metadata()?.permissions(), plain.metadata()?.permissions());

    fs::set_permissions(&saved, fs::Permissions::from_mode(0o640))?;
    save(&saved, array![2])?;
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

#[test]
fn two_arrays_of_one_name_are_not_saved() -> Result<()> {
    let folder = tempdir()?;
    let (path, x, y) = (folder.path().join("both.npz"), array![1], array![2]);
    let error = save(&path, vec![("a", &x), ("a", &y)]).unwrap_err();
    assert!(error.to_string().contains("two arrays are named \"a\"") && !path.exists(), "{error}");

    save(&path, &std::collections::BTreeMap::from([("b", &y), ("a", &x)]))?;
    let loaded = load_named(&path)?.into_iter().map(|(name, x)| (name, x.to_dense().unwrap()));
    assert!(loaded.eq([("a".into(), x), ("b".into(), y)]));
    Ok(())
}

#[test]
fn the_strings_of_an_archive_are_named_and_never_lost_unseen() -> Result<()> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/labelled.npz");
    let arrays = load_named(path)?;
    assert_eq!((arrays.dense("legs")?, arrays.unread()), (&array![6, 8], vec!["animals"]));
    let cause = ["\"animals\"", "strings"];
    assert_refused(arrays.dense("animals"), ErrorKind::DType, &cause);
    assert_refused(load(path), ErrorKind::DType, &cause);
    assert_refused(polyad::save_to(io::sink(), &arrays), ErrorKind::DType, &cause);
    polyad::save_to(io::sink(), Vec::from_iter(arrays.iter()))
}

#[test]
fn a_file_that_belies_its_extension_is_told_so() -> Result<()> {
    let folder = tempdir()?;
    let path = folder.path().join("junk.npy");
    fs::write(&path, "no numbers here")?;
    let error = load(&path).unwrap_err();
    assert!(error.to_string().contains("not in the npy format"), "{error}");
    Ok(())
}

#[test]
fn a_column_is_found_only_by_a_name_of_its_own() -> Result<()> {
    let table = polyad::loadtxt_from(&b"a,a,m\n1,2,3\n"[..], &Default::default())?;
    assert_eq!(table.column("m")?, array![3.0]);
    assert!(table.column("a").unwrap_err().to_string().contains("[0, 1]"));
    assert!(table.column("z").unwrap_err().to_string().contains("\"m\""));
    Ok(())
}
