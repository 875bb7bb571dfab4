//! Writing a table.

use std::io::Write;
use std::path::Path;

use polyad_array::Array;
use polyad_core::{Result, Tuple, bail, with_number};

use super::names;
use super::options::check_delimiter;
use super::value::Value;
use crate::save::Saver;
use crate::sink::Sink;
use crate::{Format, SaveOptions};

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
    ///
    /// A name that would pass for a number, or that a spreadsheet would run as a formula, is
    /// written after an apostrophe, which [`loadtxt`](crate::loadtxt) removes.
    #[doc(alias = "header")]
    pub fn names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    fn saver(&self, format: Format) -> Saver<'static> {
        Saver { text: self.clone(), ..Saver::new(SaveOptions::new().format(format)) }
    }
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
    let saver = options.saver(by_name.unwrap_or(Format::Text));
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
    let saver = options.saver(Format::Text);
    saver.save_to(&mut writer, array.into()).map_err(|error| error.during("savetxt"))
}

pub(crate) fn write(
    sink: &mut Sink,
    array: &Array,
    options: &SaveTextOptions,
    format: Format,
) -> Result<()> {
    let delimiter = options.delimiter.or(format.delimiter()).expect("the format is a table");
    let delimiter = check_delimiter("savetxt", delimiter)?;
    let width = match *array.shape() {
        [_] => 1,
        [_, width] if width > 0 => width,
        ref shape => bail!(
            Shape, "savetxt", "shape {} is not that of a table", Tuple(shape);
            "`reshape` it to one or two axes, or save it as .npy"
        ),
    };
    if let Some(names) = &options.names {
        if names.len() != width {
            bail!(
                Value, "savetxt", "there are {} names for {width} columns", names.len();
                "give one for each"
            );
        }
        let cells: Vec<_> = names.iter().map(|name| names::write(name, delimiter.into())).collect();
        writeln!(sink, "{}", cells.join(&char::from(delimiter).to_string()))?;
    }
    let mut separators = (1..=width).map(|end| if end < width { delimiter } else { b'\n' }).cycle();
    with_number!(array.dtype(), T => sink.values(array, |out, value: T| {
        value.write(out)?;
        out.extend(separators.next());
        Ok(())
    }))
}
