//! Writing a table.

use std::io::Write;

use polyad_array::Array;
use polyad_core::{Result, Tuple, bail, with_number};

use super::names;
use super::options::check_delimiter;
use super::value::Value;
use crate::Format;
use crate::sink::ByteSink;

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
}

pub(crate) fn write(
    sink: &mut ByteSink,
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
