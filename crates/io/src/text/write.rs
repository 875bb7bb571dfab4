//! Writing a table.

use std::io::{BufWriter, Write};
use std::path::Path;

use polyad_array::Array;
use polyad_core::{Result, Tuple, bail, with_number};

use super::options::check_delimiter;
use super::value::Value;
use crate::file;
use crate::pieces::for_each_piece;

/// How to write a table.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct SaveTextOptions {
    delimiter: Option<char>,
    names: Option<Vec<String>>,
}

impl SaveTextOptions {
    /// No header, and the delimiter that the file's name suggests.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. By default it is a comma in a `.csv` file, a tab in a
    /// `.tsv` file, and otherwise a space, as in NumPy.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// A name for each column, written as a header.
    #[doc(alias = "header")]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }
}

/// Writes a matrix, or a vector as one column, as delimited text.
///
/// Floats take the few digits that read back to the same bits, a NaN's payload aside. Booleans are
/// 0 and 1, and complex numbers are as in Python. The file is replaced as by [`save`](crate::save).
///
/// # Errors
/// If the file cannot be written, the array does not have one or two axes, or the names are not one
/// for each column.
#[doc(alias = "to_csv")]
pub fn savetxt(path: impl AsRef<Path>, array: &Array, options: &SaveTextOptions) -> Result<()> {
    let path = path.as_ref();
    let usual = match file::extension(path).as_str() {
        "csv" => ',',
        "tsv" => '\t',
        _ => ' ',
    };
    file::replace("savetxt", path, |file| write(file, array, options, usual))
}

/// As [`savetxt`], to a stream, which it buffers and flushes.
///
/// ```
/// # use polyad::{SaveTextOptions, prelude::*};
/// let options = SaveTextOptions::new().delimiter(',').names(["day", "mm"]);
/// let mut text = Vec::new();
/// polyad::savetxt_to(&mut text, &array![[1.0, 0.1], [2.0, 1e-9]], &options)?;
/// assert_eq!(text, b"day,mm\n1.0,0.1\n2.0,1e-9\n");
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn savetxt_to(mut writer: impl Write, array: &Array, options: &SaveTextOptions) -> Result<()> {
    write(&mut writer, array, options, ' ').map_err(|error| error.during("savetxt"))
}

fn write(
    writer: &mut dyn Write,
    array: &Array,
    options: &SaveTextOptions,
    usual_delimiter: char,
) -> Result<()> {
    let delimiter = check_delimiter("savetxt", options.delimiter.unwrap_or(usual_delimiter))?;
    let width = match *array.shape() {
        [_] => 1,
        [_, width] => width,
        ref shape => bail!(
            Shape, "savetxt", "shape {} is not that of a table", Tuple(shape);
            "`reshape` it to one or two axes, or save it as .npy"
        ),
    };
    let mut out = BufWriter::with_capacity(64 << 10, writer);
    if let Some(names) = &options.names {
        if names.len() != width {
            bail!(
                Value, "savetxt", "there are {} names for {width} columns", names.len();
                "give one for each"
            );
        }
        let cells: Vec<_> = names.iter().map(|name| quoted(name, delimiter.into())).collect();
        writeln!(out, "{}", cells.join(&char::from(delimiter).to_string()))?;
    }
    let mut separators = (1..=width).map(|end| if end < width { delimiter } else { b'\n' }).cycle();
    for_each_piece(array, &mut |bytes| {
        with_number!(array.dtype(), T => {
            for (value, separator) in bytemuck::cast_slice::<u8, T>(bytes).iter().zip(&mut separators) {
                value.write(&mut out)?;
                out.write_all(&[separator])?;
            }
        });
        Ok(())
    })?;
    Ok(out.flush()?)
}

/// The name, in quotes if a reader could take any of it for a delimiter, a line end or a comment.
fn quoted(name: &str, delimiter: char) -> String {
    if name.is_empty() || name.contains([delimiter, '"', '#', '\r', '\n']) {
        format!("\"{}\"", name.replace('"', "\"\""))
    } else {
        name.into()
    }
}
