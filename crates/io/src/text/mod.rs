//! Tables of numbers as delimited text.
//!
//! Reading goes in three steps: `survey` finds the delimiter, header and width from the first rows,
//! `decimal` finds the decimal mark, and `body` converts the rows. `literal` is a second reader, which
//! detects nothing.

mod body;
pub(crate) mod cell;
mod decimal;
pub(crate) mod literal;
mod names;
mod options;
mod plan;
mod rows;
pub(crate) mod separated;
mod short;
mod survey;
pub(crate) mod value;
mod write;

use polyad_array::{Array, s};
use polyad_core::{Result, bail};

pub use options::TextOptions;
pub(crate) use rows::line_number;
pub use write::SaveTextOptions;
pub(crate) use write::write;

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
