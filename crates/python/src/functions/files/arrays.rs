//! `load` and `save`.

use std::path::PathBuf;

use polyad::files::{AnyArray, Contents, Format, LoadOptions, NamedArrays, SaveOptions};
use polyad_core::{bail, error};
use polyad_io::raw::{Access, Loader};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping, PyString};

use super::File;
use crate::class::PyArray;
use crate::error::{Result, type_name};
use crate::functions::export;
use crate::input::Input;
use crate::sparse::{sparse_of, wrap};

pub(super) fn register(module: &Bound<PyModule>) -> PyResult<()> {
    export!(module => load save);
    Ok(())
}

/// The dense or sparse array in a file, or a dict of them if its format holds several.
///
/// `file` is a path, an open file or the bytes themselves. The contents tell the format, not the name;
/// only `"flatarray"` must be named, unless the path ends in `.fb`. Pickled objects are refused.
///
/// With `mmap_mode`, the arrays of a `.npy` or safetensors file view the file itself. They are
/// read-only (`"r"`), or writes change the file (`"r+"`) or only the memory (`"c"`).
///
/// Compressed contents may come to `max_decompressed` bytes, which is 4 GiB by default.
#[pyfunction]
#[pyo3(signature = (file, format=None, mmap_mode=None, *, max_decompressed=None))]
fn load<'py>(
    py: Python<'py>,
    file: File,
    format: Option<&str>,
    mmap_mode: Option<&str>,
    max_decompressed: Option<u64>,
) -> Result<Bound<'py, PyAny>> {
    let format = checked_format("load", format, &file)?;
    let options = format.into_iter().fold(LoadOptions::new(), LoadOptions::format);
    let loader =
        Loader::new(max_decompressed.into_iter().fold(options, LoadOptions::max_decompressed));
    let access = mmap_mode.map(access).transpose()?;
    if access.is_some() && !matches!(file, File::Path(_)) {
        bail!(Value, "load", "only a file with a path can be mapped"; "leave `mmap_mode` unset");
    }
    let by_path = |path: PathBuf| match access {
        // SAFETY: as in NumPy, whoever asks for a map must keep the file from being cut or rewritten.
        Some(access) => unsafe { loader.map(&path, access) },
        None => loader.load(&path),
    };
    match file.read(py, by_path, |stream| loader.load_from(stream))?.contents {
        Contents::Named(arrays) => {
            let dict = PyDict::new(py);
            for (name, array) in arrays.iter() {
                dict.set_item(name, to_python(py, array)?)?;
            }
            Ok(dict.into_any())
        }
        one => to_python(py, &one.into_one()?),
    }
}

/// Writes a dense or sparse array, or a dict of them.
///
/// Unless `format` is given, the extension tells it: `.npy`, `.npz`, `.safetensors`, `.mtx`, `.nd4j`,
/// `.fb`, `.params`, `.csv`, `.tsv` or `.txt`, and any may be followed by `.gz`. With no such extension,
/// one dense array is written as `"npy"` and all else as `"npz"`. `compress` uses the compression of
/// `"npz"` or `"nd4j"`. Nothing is cast to fit a format, and a failure leaves an old file whole.
#[pyfunction]
#[pyo3(signature = (file, arr, format=None, *, compress=false))]
fn save(file: File, arr: &Bound<PyAny>, format: Option<&str>, compress: bool) -> Result<()> {
    let format = checked_format("save", format, &file)?;
    let options =
        format.into_iter().fold(SaveOptions::new().compress(compress), SaveOptions::format);
    // SciPy's DOK array is a mapping too.
    let contents: Contents = match (sparse_of(arr)?, arr.cast::<PyMapping>()) {
        (Some(sparse), _) => sparse.into(),
        (None, Ok(mapping)) => named(mapping)?.into(),
        (None, Err(_)) => from_python(arr)?.into(),
    };
    // The last handle on foreign memory stays here, to be dropped with the GIL held.
    let by_path = |path| options.save(path, contents.clone());
    file.write(arr.py(), "save", by_path, |stream| options.save_to(stream, contents.clone()))
}

fn checked_format(
    operation: &'static str,
    name: Option<&str>,
    file: &File,
) -> Result<Option<Format>> {
    let format = name.map(str::parse::<Format>).transpose().map_err(|e| e.during(operation))?;
    if matches!(file, File::Text(_)) && !format.is_some_and(Format::is_text) {
        bail!(
            DType, operation, "the file is in text mode";
            "open it in binary mode, or name a `format` that is text"
        );
    }
    Ok(format)
}

fn access(mmap_mode: &str) -> Result<Access> {
    match mmap_mode {
        "r" => Ok(Access::ReadOnly),
        "r+" => Ok(Access::WriteThrough),
        "c" => Ok(Access::CopyOnWrite),
        _ => {
            bail!(Value, "load", "there is no `mmap_mode` {mmap_mode:?}"; "use \"r\", \"r+\" or \"c\"")
        }
    }
}

fn named(mapping: &Bound<PyMapping>) -> Result<NamedArrays> {
    let entry = |item: Bound<PyAny>| {
        let (key, value): (Bound<PyAny>, Bound<PyAny>) = item.extract()?;
        let name = key.cast::<PyString>().map_err(
            |_| error!(DType, "save", "a {} cannot name an array", type_name(&key); "use a str"),
        )?;
        Ok((name.to_str()?.to_owned(), from_python(&value)?))
    };
    mapping.items()?.iter().map(entry).collect()
}

fn from_python(object: &Bound<PyAny>) -> Result<AnyArray> {
    Ok(match sparse_of(object)? {
        Some(sparse) => sparse.into(),
        None => (&*Input::of(object)?).into(),
    })
}

fn to_python<'py>(py: Python<'py>, array: &AnyArray) -> Result<Bound<'py, PyAny>> {
    match array {
        AnyArray::Sparse(sparse) => wrap(py, sparse.clone()),
        dense => Ok(Bound::new(py, PyArray::new(dense.to_dense()?))?.into_any()),
    }
}
