//! Tables of numbers as delimited text.
//!
//! Reading goes in three steps: `survey` finds the delimiter, header and width from the first rows,
//! `decimal` finds the decimal mark, and `body` converts the rows.

mod body;
pub(crate) mod cell;
mod decimal;
mod names;
mod options;
mod plan;
mod rows;
mod short;
mod survey;
pub(crate) mod value;
mod write;

use std::io::Read;
use std::path::Path;

use polyad_array::{Array, s};
use polyad_core::{Result, bail};

use crate::load::{Loaded, Loader, only_dense};
use crate::{Format, LoadOptions};
pub use options::TextOptions;
pub(crate) use rows::line_number;
pub(crate) use write::write;
pub use write::{SaveTextOptions, savetxt, savetxt_to};

/// The numbers of a text file, and the names above them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Table {
    /// The numbers. There are always two axes, even for one row or one column.
    pub values: Array,
    /// A name for each column of `values`, if the file has a header.
    pub names: Option<Vec<String>>,
}

impl Table {
    /// A view of the column that has this name.
    ///
    /// # Errors
    /// If no column has the name, or more than one has.
    pub fn column(&self, name: &str) -> Result<Array> {
        let names = self.names.as_deref().unwrap_or_default();
        match Vec::from_iter((0..names.len()).filter(|&at| names[at] == name))[..] {
            [at] => self.values.slice(s![.., at]),
            [] => bail!(Index, "column", "no column is named {name:?}"; "the names are {names:?}"),
            ref all => {
                bail!(Index, "column", "columns {all:?} are all named {name:?}"; "slice `values`")
            }
        }
    }
}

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
#[doc(alias = "genfromtxt", alias = "read_csv", alias = "readNumpy")]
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

pub(crate) fn read(text: &str, options: &TextOptions) -> Result<Table> {
    options.check()?;
    if text.bytes().take(1024).any(|byte| byte == 0) {
        bail!(
            Format, "loadtxt", "the file is not text, since it holds zero bytes, and has no \
            signature that polyad knows"; "save a table as UTF-8, or name the format flatarray"
        );
    }
    let plan = survey::survey(text, options)?;
    let decimal = decimal::choose(text, &plan, options)?;
    let values = body::read(text, &plan, decimal, options)?;
    Ok(Table { values, names: plan.names })
}
