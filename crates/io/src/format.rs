//! Choosing the format: by signature to load, by extension to save.

use std::io::{Read, Write};
use std::path::Path;

use polyad_array::Array;
use polyad_core::{Result, bail};

use crate::{SaveTextOptions, TextOptions, file, npy, text};

/// The first bytes of files that must not be taken for tables.
const UNREADABLE: [(&[u8], &str); 6] = [
    (b"PK\x03\x04", "a zip archive, such as .npz or .xlsx"),
    (b"\x1f\x8b", "compressed with gzip"),
    (b"\x89HDF", "an HDF5 file"),
    (b"%%Matr", "a Matrix Market file"),
    (b"\x80\x04", "a Python pickle"),
    (b"\x80\x05", "a Python pickle"),
];

/// Reads the array in a file, whose format is told by its contents and not by its name.
///
/// A NumPy `.npy` file keeps its dtype, shape and memory order. Text is read as by
/// [`loadtxt`](crate::loadtxt) with no options.
///
/// # Errors
/// If the file cannot be read, is cut short or corrupt, or holds a dtype that polyad does not have.
/// Pickled objects are refused, never run.
///
/// ```no_run
/// let x = polyad::load("measurements.csv")?;
/// polyad::save("means.npy", &x.mean(0)?)?;
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "createFromNpyFile")]
pub fn load(path: impl AsRef<Path>) -> Result<Array> {
    file::read("load", path.as_ref(), |mut file, len| read(&mut file, len))
}

/// As [`load`], from a stream or a byte slice.
///
/// It reads no further than the end of a `.npy` array, so several can follow one another.
///
/// ```
/// # use polyad::prelude::*;
/// let mut bytes = Vec::new();
/// polyad::save_to(&mut bytes, &array![[1_u8, 2], [3, 4]])?;
/// assert_eq!(polyad::load_from(&bytes[..])?, array![[1, 2], [3, 4]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[doc(alias = "createNpyFromInputStream", alias = "createNpyFromByteArray")]
pub fn load_from(mut reader: impl Read) -> Result<Array> {
    read(&mut reader, None).map_err(|error| error.during("load"))
}

fn read(reader: &mut dyn Read, len: Option<u64>) -> Result<Array> {
    let mut signature = Vec::new();
    reader.take(npy::SIGNATURE.len() as u64).read_to_end(&mut signature)?;
    if let Some((_, what)) = UNREADABLE.iter().find(|(start, _)| signature.starts_with(start)) {
        bail!(Format, "load", "the file is {what}"; "convert it to .npy or CSV");
    }
    let mut whole = signature.chain(reader);
    if signature == npy::SIGNATURE {
        npy::read(&mut whole, len)
    } else {
        Ok(text::read(&mut whole, len, &TextOptions::new())?.values)
    }
}

/// Writes an array to a file: as text if the name ends in `.csv`, `.tsv` or `.txt` (see
/// [`savetxt`](crate::savetxt)), and otherwise in NumPy's `.npy` format. No extension is added.
///
/// A temporary file is written and then renamed, so a failure leaves any old file whole.
///
/// # Errors
/// If the file cannot be written, the extension is that of another format, or the format cannot
/// hold the array: `.npy` has no bfloat16.
#[doc(alias = "writeAsNumpy")]
pub fn save(path: impl AsRef<Path>, array: &Array) -> Result<()> {
    let path = path.as_ref();
    match file::extension(path).as_str() {
        "csv" | "tsv" | "txt" => {
            text::savetxt(path, array, &SaveTextOptions::new()).map_err(|e| e.during("save"))
        }
        other @ ("npz" | "safetensors" | "mtx" | "params" | "gz") => bail!(
            Value, "save", "{}: cannot write the .{other} format", path.display();
            "use a name that ends in .npy or .csv"
        ),
        _ => file::replace("save", path, |file| {
            #[cfg(target_os = "linux")]
            file::reserve(file, array.nbytes());
            npy::write(file, array)
        }),
    }
}

/// Writes an array to a stream in NumPy's `.npy` format, and flushes it.
///
/// # Errors
/// If the stream fails, or the dtype is bfloat16.
#[doc(alias = "toNpyByteArray")]
pub fn save_to(mut writer: impl Write, array: &Array) -> Result<()> {
    npy::write(&mut writer, array).map_err(|error| error.during("save"))
}
