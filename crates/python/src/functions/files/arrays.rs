//! `load`, `save` and `savez`.

use std::ffi::CString;
use std::path::PathBuf;

use polyad::files::{AnyArray, Contents, Format, LoadOptions, NamedArrays, SaveOptions};
use polyad_core::layout::MAX_RANK;
use polyad_core::{Order, Tuple, bail, error};
use polyad_io::raw::{Access, Labels, Loaded, Loader, is_bare_name, is_stream};
use pyo3::exceptions::PyUserWarning;
use pyo3::prelude::*;
use pyo3::types::{PyByteArray, PyDict, PyFloat, PyInt, PyMapping, PyString, PyTuple};

use super::File;
use crate::Object;
use crate::arguments::is_list_or_tuple;
use crate::class::PyArray;
use crate::error::{Raised, Result, type_name};
use crate::input::Input;
use crate::sparse::{sparse_of, wrap};

exports!(load save savez savez_compressed);

/// The dense or sparse array in a file, or a dict of them if its format holds several.
///
/// `file` is a path, an open file or the bytes themselves. The contents tell the format, not the name;
/// only `"flatarray"` must be named, unless the path ends in `.fb`. Pickled objects are
/// refused whatever `allow_pickle` says, and the next two options concern only those. The dict of an
/// `.npz` file also has NumPy's `files` and works in `with`; its strings and dates are NumPy's arrays.
///
/// With `mmap_mode`, the arrays of a `.npy` or safetensors file view the file itself. They are
/// read-only (`"r"`), or writes change the file (`"r+"`) or only the memory (`"c"`).
///
/// Compressed contents may come to `max_decompressed` bytes, which is 4 GiB by default.
#[pyfunction]
#[pyo3(signature = (
    file, mmap_mode=None, allow_pickle=None, fix_imports=true, encoding="ASCII", *, format=None,
    max_decompressed=None
))]
#[pyo3(text_signature = "(file, mmap_mode=None, allow_pickle=False, fix_imports=True, \
    encoding='ASCII', *, format=None, max_decompressed=None)")]
#[expect(clippy::too_many_arguments, reason = "most are NumPy's")]
fn load<'py>(
    py: Python<'py>,
    file: File,
    mmap_mode: Option<&str>,
    allow_pickle: Option<&Object>,
    #[allow(unused_variables, reason = "no pickle is loaded")] fix_imports: bool,
    #[allow(unused_variables, reason = "no pickle is loaded")] encoding: &str,
    format: Option<&str>,
    max_decompressed: Option<u64>,
) -> Result<Object<'py>> {
    check_not_text("load", allow_pickle)?;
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
    let Loaded { format, contents, .. } =
        file.read(py, by_path, |stream| loader.load_from(stream))?;
    match contents {
        Contents::Named(arrays) if format == Format::Npz => {
            Ok(python!(py, "_archive", "NpzFile").call1((to_dict(py, &arrays)?,))?)
        }
        Contents::Named(arrays) => to_dict(py, &arrays),
        one => to_python(py, &one.into_one()?),
    }
}

/// Writes a dense or sparse array, or a dict of them.
///
/// Unless `format` is given, the extension tells it: `.npy`, `.npz`, `.safetensors`, `.mtx`, `.nd4j`,
/// `.fb`, `.params`, `.csv`, `.tsv` or `.txt`, and any may be followed by `.gz`. With no such extension,
/// one dense array is written as `"npy"`, with `.npy` added to the name as in NumPy, and all else as
/// `"npz"`. `compress` uses the compression of `"npz"` or `"nd4j"`. Nothing is pickled or cast to fit a
/// format, and a failure leaves an old file whole.
#[pyfunction]
#[pyo3(signature = (file, arr, allow_pickle=None, *, format=None, compress=false))]
#[pyo3(text_signature = "(file, arr, allow_pickle=True, *, format=None, compress=False)")]
fn save(
    mut file: File,
    arr: &Object,
    allow_pickle: Option<&Object>,
    format: Option<&str>,
    compress: bool,
) -> Result<()> {
    check_not_text("save", allow_pickle)?;
    let format = checked_format("save", format, &file)?;
    let options =
        format.into_iter().fold(SaveOptions::new().compress(compress), SaveOptions::format);
    // SciPy's DOK array is a mapping too.
    let contents: Contents = match (sparse_of(arr)?, arr.cast::<PyMapping>()) {
        (Some(sparse), _) => sparse.into(),
        (None, Ok(mapping)) => named(mapping)?.into(),
        (None, Err(_)) => from_python(arr)?.into(),
    };
    if let (File::Path(path), Contents::One(AnyArray::Dense(_))) = (&mut file, &contents)
        && format.is_none()
        && !compress
        && is_bare_name(path)
    {
        path.as_mut_os_string().push(".npy");
    }
    write(arr.py(), file, &options, &contents)
}

fn write(py: Python, file: File, options: &SaveOptions, contents: &Contents) -> Result<()> {
    // The last handle on foreign memory stays with the caller, to be dropped with the GIL held.
    let by_path = |path| options.save(path, contents.clone());
    file.write(py, "save", by_path, |stream| options.save_to(stream, contents.clone()))
}

macro_rules! archives {
    ($($name:ident $compress:literal $doc:literal;)*) => {$(
        #[doc = $doc]
        #[pyfunction]
        #[pyo3(signature = (file, *args, allow_pickle=true, **kwds))]
        fn $name(
            file: File,
            args: &Bound<PyTuple>,
            #[allow(unused_variables, reason = "nothing is pickled")] allow_pickle: bool,
            kwds: Option<&Bound<PyDict>>,
        ) -> Result<()> {
            save_archive(stringify!($name), file, args, kwds, $compress)
        }
    )*};
}

archives! {
    savez false "Writes arrays by their keywords, or as `arr_0` and so on, to a file that ends in `.npz`.";
    savez_compressed true "As `savez`, with compression.";
}

fn save_archive(
    operation: &'static str,
    mut file: File,
    unnamed: &Bound<PyTuple>,
    by_name: Option<&Bound<PyDict>>,
    compress: bool,
) -> Result<()> {
    let py = unnamed.py();
    checked_format(operation, Some("npz"), &file)?;
    let arrays = by_name.map_or_else(|| Ok(PyDict::new(py)), |by_name| by_name.copy())?;
    for (position, array) in unnamed.iter().enumerate() {
        let name = format!("arr_{position}");
        if arrays.contains(&name)? {
            bail!(Value, operation, "two arrays are named {name}"; "choose another keyword");
        }
        arrays.set_item(name, array)?;
    }
    if let File::Path(path) = &mut file
        && !path.as_os_str().as_encoded_bytes().ends_with(b".npz")
        && !is_stream(path)
    {
        path.as_mut_os_string().push(".npz");
    }
    let options = SaveOptions::new().format(Format::Npz).compress(compress);
    write(py, file, &options, &named(arrays.as_mapping())?.into())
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

/// `allow_pickle` has no effect, so a mode or a format that was put in its place would be lost unseen.
fn check_not_text(operation: &'static str, allow_pickle: Option<&Object>) -> Result<()> {
    if let Some(text) = allow_pickle.filter(|value| value.is_instance_of::<PyString>()) {
        bail!(DType, operation, "`allow_pickle` is {text:?}, not a boolean"; "pass other options by name");
    }
    Ok(())
}

fn access(mmap_mode: &str) -> Result<Access> {
    match mmap_mode {
        "r" => Ok(Access::ReadOnly),
        "r+" => Ok(Access::WriteThrough),
        "c" => Ok(Access::CopyOnWrite),
        _ => {
            bail!(Value, "load", "there is no `mmap_mode` {mmap_mode:?}"; "use \"r\", \"r+\" or \"c\", and pass `format` by name")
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

fn from_python(object: &Object) -> Result<AnyArray> {
    Ok(match sparse_of(object)? {
        Some(sparse) => sparse.into(),
        None if is_list_or_tuple(object) => {
            check_stackable(object, 0, &mut None)?;
            (&*Input::of(object)?).into()
        }
        None => (&*Input::of(object)?).into(),
    })
}

/// A list is saved as one array, so the arrays in it must be alike, or they would be cast to fit.
fn check_stackable(list: &Object, depth: usize, first: &mut Option<String>) -> Result<()> {
    const FIX: &str = "save each under a name of its own in a dict, or join them first";
    if depth >= MAX_RANK {
        bail!(Value, "save", "the lists are nested more than {MAX_RANK} deep");
    }
    for item in list.try_iter()? {
        let item = item?;
        if item.is_instance_of::<PyFloat>() || item.is_instance_of::<PyInt>() {
            continue;
        }
        if is_list_or_tuple(&item) {
            check_stackable(&item, depth + 1, first)?;
            continue;
        }
        if sparse_of(&item)?.is_some() {
            bail!(DType, "save", "a list holds a sparse array"; "{FIX}");
        }
        let array = Input::of(&item)?;
        if array.ndim() > 0 {
            let kind = format!("{} {}", array.dtype(), Tuple(array.shape()));
            let first = first.get_or_insert_with(|| kind.clone());
            if *first != kind {
                bail!(DType, "save", "a list holds arrays of {first} and of {kind}"; "{FIX}");
            }
        }
    }
    Ok(())
}

/// NumPy holds the strings and dates of its archives. Any other member is left out, with a warning.
fn to_dict<'py>(py: Python<'py>, arrays: &NamedArrays) -> Result<Object<'py>> {
    let (dict, mut numeric, mut position) = (PyDict::new(py), arrays.iter(), 0);
    let mut add_numeric = |count| {
        let mut next = numeric.by_ref().take(count);
        next.try_for_each(|(name, array)| {
            Ok::<_, Raised>(dict.set_item(name, to_python(py, array)?)?)
        })
    };
    for (name, unread) in polyad_io::raw::unread(arrays) {
        add_numeric(unread.position - position)?;
        position = unread.position + 1;
        match &unread.labels {
            Some(labels) => dict.set_item(name, to_numpy(py, labels)?)?,
            None => {
                let message = format!("{}. It is left out of the dict", unread.error());
                let message = CString::new(message).map_err(PyErr::from)?;
                PyErr::warn(py, &py.get_type::<PyUserWarning>(), &message, 1)?;
            }
        }
    }
    add_numeric(usize::MAX)?;
    Ok(dict.into_any())
}

fn to_numpy<'py>(py: Python<'py>, labels: &Labels) -> PyResult<Object<'py>> {
    let Labels { descr, shape, order, bytes } = labels;
    let buffer = PyByteArray::from(&PyArray::new(bytes.clone()).into_object(py)?)?;
    let order = if *order == Order::F { "F" } else { "C" };
    py.import("numpy")?.call_method1("ndarray", (shape, descr, buffer, 0, py.None(), order))
}

fn to_python<'py>(py: Python<'py>, array: &AnyArray) -> Result<Object<'py>> {
    match array {
        AnyArray::Sparse(sparse) => wrap(py, sparse.clone()),
        dense => PyArray::new(dense.to_dense()?).into_object(py),
    }
}
