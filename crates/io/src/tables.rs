//! `loadtxt`, `genfromtxt` and `savetxt`: loading and saving with the options for a table.

use std::io::{Read, Write};
use std::path::Path;

use polyad_array::Array;
use polyad_core::Result;

use crate::file::{self, Interruptible, Mode};
use crate::load::{Loaded, Loader, only_dense, with_text};
use crate::save::Saver;
use crate::text::literal::{self, LiteralOptions, LiteralTable};
use crate::{Format, LoadOptions, SaveOptions, SaveTextOptions, Table, TextOptions};

/// Reads a table of numbers as people and spreadsheets save them.
///
/// Unless `options` say otherwise, these are detected from the file:
/// - the delimiter: a comma, tab, semicolon, `|` or spaces;
/// - the decimal mark, a point or a comma, and with it any marks between thousands;
/// - the header, and any title above it;
/// - the encoding: UTF-8, or UTF-16 with a byte-order mark;
/// - whether it is compressed with gzip.
///
/// Cells may be quoted, lines may end in any way, and NaN and infinity may be in any case.
/// Comments, empty rows, empty columns at the edges and R's row names are skipped. A row of numbers
/// is never skipped.
///
/// # Errors
/// For a ragged row, a word or gap among the numbers, a value that the dtype cannot hold, or a file
/// that can be read in two ways. The message gives the line, the column and the option to set.
#[doc(alias = "read_csv", alias = "readNumpy")]
pub fn loadtxt(path: impl AsRef<Path>, options: &TextOptions) -> Result<Table> {
    table(options, |loader| loader.load(path.as_ref()))
}

/// As [`loadtxt`], from a stream or a byte slice, which is read to its end.
///
/// ```
/// # use polyad::{TextOptions, prelude::*};
/// let text = "Rainfall\n\nday;mm\n1;0,5\n2;12,25\n";
/// let table = polyad::loadtxt_from(text.as_bytes(), &TextOptions::new())?;
/// assert_eq!(table.values, array![[1.0, 0.5], [2.0, 12.25]]);
/// assert_eq!(table.column("mm")?, array![0.5, 12.25]);
/// assert_eq!(table.names.unwrap(), ["day", "mm"]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn loadtxt_from(mut reader: impl Read, options: &TextOptions) -> Result<Table> {
    table(options, |loader| loader.load_from(&mut reader))
}

fn table(options: &TextOptions, load: impl FnOnce(Loader) -> Result<Loaded>) -> Result<Table> {
    let loader = Loader::new(LoadOptions::new().format(Format::Text));
    let loaded = load(Loader { text: options.clone(), ..loader });
    let Loaded { contents, column_names, .. } = loaded.map_err(|error| error.during("loadtxt"))?;
    Ok(Table { values: only_dense(contents)?, names: column_names })
}

/// Reads a table exactly as `options` describe it, and fills the cells that cannot be read, as NumPy's
/// `genfromtxt` does. So a header that is not skipped becomes a row of NaN. Only the encoding and gzip
/// are detected, as by [`loadtxt`].
///
/// # Errors
/// For a ragged row or a cell that cannot be read, unless the options allow it.
pub fn genfromtxt(path: impl AsRef<Path>, options: &LiteralOptions) -> Result<LiteralTable> {
    let path = path.as_ref();
    let read = || genfromtxt_from(Interruptible::new(&file::open(path, Mode::Read)?), options);
    read().map_err(|error| error.during("genfromtxt").about(path.display()))
}

/// As [`genfromtxt`], from a stream or a byte slice, which is read to its end.
///
/// ```
/// # use polyad::{files::{self, Delimiter, LiteralOptions}, prelude::*};
/// let mut options = LiteralOptions::default();
/// options.delimiter = Delimiter::Text(",".into());
/// options.filling.push((None, 0.into()));
/// let table = files::genfromtxt_from("1,\n?,4\n".as_bytes(), &options)?;
/// assert_eq!(table.values, array![[1.0, 0.0], [0.0, 4.0]]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn genfromtxt_from(mut reader: impl Read, options: &LiteralOptions) -> Result<LiteralTable> {
    let table = with_text(&mut reader, |text| literal::read(text, options));
    table.map_err(|error| error.during("genfromtxt"))
}

/// Writes a matrix, or a vector as one column, as delimited text.
///
/// Floats are written with the fewest digits that read back to the same bits, except for a NaN's
/// payload. Booleans are 0 and 1, and complex numbers are as in Python. As with
/// [`save`](crate::save), an old file is replaced safely, and a name that ends in `.gz` is
/// compressed.
///
/// # Errors
/// If the file cannot be written, the array does not have one or two axes, or there is not one name
/// for each column.
#[doc(alias = "to_csv")]
pub fn savetxt(path: impl AsRef<Path>, array: &Array, options: &SaveTextOptions) -> Result<()> {
    let path = path.as_ref();
    let by_name = Format::from_extension(path).filter(|format| format.is_table());
    let saver = saver(options, by_name.unwrap_or(Format::Text));
    saver.save(path, array.into()).map_err(|error| error.during("savetxt"))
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
    let saver = saver(options, Format::Text);
    saver.save_to(&mut writer, array.into()).map_err(|error| error.during("savetxt"))
}

fn saver(options: &SaveTextOptions, format: Format) -> Saver<'static> {
    Saver { text: options.clone(), ..Saver::new(SaveOptions::new().format(format)) }
}
