//! All that must be said about a table when nothing is detected.

use std::sync::Arc;

use polyad_core::{DType, Result, Scalar};

/// A function that gives the value of a cell.
pub type Converter = Arc<dyn Fn(&str) -> Result<Scalar> + Send + Sync>;

/// How a line is cut into cells.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delimiter {
    /// At each run of white space.
    Spaces,
    /// At each occurrence of this text.
    Text(String),
    /// After every so many characters.
    Width(usize),
    /// Into cells of these many characters. The rest of the line is dropped.
    Widths(Vec<usize>),
}

/// How [`genfromtxt`](crate::genfromtxt) reads a table. The defaults are NumPy's.
///
/// Three options are lists of a column and a value. The column is counted in the file, from the end if
/// negative, and `None` stands for all. Where several entries fit, the last counts.
#[derive(Clone)]
#[non_exhaustive]
pub struct LiteralOptions {
    /// `None` asks for the first of `Bool`, `I64`, `F64` and `Complex128` that holds every cell.
    pub dtype: Option<DType>,
    /// How a line is cut into cells.
    pub delimiter: Delimiter,
    /// Each of these starts a comment.
    pub comments: Vec<String>,
    /// Between two of these, delimiters and comment markers are plain text.
    pub quote: Option<char>,
    /// How many lines to pass over first, comments and empty ones included.
    pub skip_header: usize,
    /// How many rows to leave out at the end.
    pub skip_footer: usize,
    /// The most rows to read.
    pub max_rows: Option<usize>,
    /// The columns to read, in this order.
    pub columns: Option<Vec<isize>>,
    /// The words that mark a missing value, besides an empty cell. All that fit a column count.
    pub missing: Vec<(Option<isize>, String)>,
    /// The value of a missing cell: by default NaN, -1 for integers, or false.
    pub filling: Vec<(Option<isize>, Scalar)>,
    /// What reads a column's cells, in place of the dtype's own reading.
    pub converters: Vec<(Option<isize>, Converter)>,
    /// Whether a converter gets its cell without the spaces around it.
    pub strip: bool,
    /// What becomes of a cell that cannot be read. A converter says so by an error of kind `Value`.
    pub unreadable: Unreadable,
    /// Whether a row of the wrong length is left out, instead of being an error.
    pub skip_ragged: bool,
}

/// What becomes of a cell that cannot be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unreadable {
    /// It gets the filling value.
    Fill,
    /// It gets the filling value if it is marked as missing, and is otherwise an error.
    FillIfMissing,
    /// It is an error.
    Refuse,
}

impl Default for LiteralOptions {
    fn default() -> Self {
        Self {
            dtype: Some(DType::F64),
            delimiter: Delimiter::Spaces,
            comments: vec!["#".into()],
            quote: None,
            skip_header: 0,
            skip_footer: 0,
            max_rows: None,
            columns: None,
            missing: Vec::new(),
            filling: Vec::new(),
            converters: Vec::new(),
            strip: false,
            unreadable: Unreadable::Fill,
            skip_ragged: false,
        }
    }
}
