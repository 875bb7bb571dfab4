//! What a caller can say about a table, when the file itself is ambiguous.

use polyad_core::{DType, Integer, Result, bail};

/// How to read a table. What is not set is found from the file.
///
/// ```
/// # use polyad::{TextOptions, prelude::*};
/// let text = "city,people,bridges\nGraz,291072,17\nLinz,206595,7\n";
/// let options = TextOptions::new().columns([1, -1]).dtype(DType::I32);
/// let table = polyad::loadtxt_from(text.as_bytes(), &options)?;
/// assert_eq!(table.values, array![[291072, 17], [206595, 7]]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct TextOptions {
    pub(super) dtype: DType,
    pub(super) delimiter: Option<char>,
    pub(super) decimal: Option<char>,
    pub(super) comments: Vec<String>,
    pub(super) header: Option<bool>,
    pub(super) skip_rows: usize,
    pub(super) max_rows: Option<usize>,
    pub(super) columns: Option<Vec<isize>>,
    pub(super) missing: Option<f64>,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self {
            dtype: DType::F64,
            delimiter: None,
            decimal: None,
            comments: vec!["#".into()],
            header: None,
            skip_rows: 0,
            max_rows: None,
            columns: None,
            missing: None,
        }
    }
}

impl TextOptions {
    /// Every column as `F64`, with `#` before comments.
    pub fn new() -> Self {
        Self::default()
    }

    /// The dtype of the result. Integers are read exactly, never through a float.
    pub fn dtype(self, dtype: DType) -> Self {
        Self { dtype, ..self }
    }

    /// The ASCII character between cells. A space stands for any run of spaces and tabs.
    pub fn delimiter(self, delimiter: char) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// The decimal mark, `.` or `,`. The other one may then stand between thousands.
    ///
    /// Lines such as `1,5` with no other clue are two columns, unless this is `,`.
    pub fn decimal(self, mark: char) -> Self {
        Self { decimal: Some(mark), ..self }
    }

    /// What starts a comment, at the start of a line or after a number. With `""`, nothing does.
    pub fn comment(self, marker: impl Into<String>) -> Self {
        self.comments([marker])
    }

    /// As [`comment`](Self::comment), where any of several markers starts one.
    pub fn comments(self, markers: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let markers = markers.into_iter().map(Into::into);
        Self { comments: markers.filter(|marker| !marker.is_empty()).collect(), ..self }
    }

    /// Whether the first row holds names, whatever it looks like. If this is set, no title is
    /// looked for.
    pub fn header(self, is_present: bool) -> Self {
        Self { header: Some(is_present), ..self }
    }

    /// How many lines to pass over first, comments and empty ones included.
    #[doc(alias = "skiprows")]
    pub fn skip_rows(self, lines: usize) -> Self {
        Self { skip_rows: lines, ..self }
    }

    /// The most rows of numbers to read.
    pub fn max_rows(self, rows: usize) -> Self {
        Self { max_rows: Some(rows), ..self }
    }

    /// The columns to read, in this order: counted from 0, or from the end if negative. The other
    /// columns may hold anything, and a row may be longer or shorter than the rest as long as it
    /// has the chosen ones.
    #[doc(alias = "usecols")]
    pub fn columns(self, columns: impl IntoIterator<Item = impl Integer>) -> Self {
        Self {
            columns: Some(columns.into_iter().map(|column| column.to_isize()).collect()),
            ..self
        }
    }

    /// The value for cells that are empty or say `NA`, `N/A`, `#N/A`, `null`, `None`, `-` or `?`.
    /// Without it they are errors. A row of nothing but empty cells is skipped either way.
    #[doc(alias = "filling_values")]
    pub fn missing(self, value: f64) -> Self {
        Self { missing: Some(value), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        self.delimiter.map(|delimiter| check_delimiter("loadtxt", delimiter)).transpose()?;
        if let Some(mark) = self.decimal.filter(|mark| !['.', ','].contains(mark)) {
            bail!(Value, "loadtxt", "{mark:?} cannot be the decimal mark"; "use '.' or ','");
        }
        if self.columns.as_ref().is_some_and(Vec::is_empty) {
            bail!(Value, "loadtxt", "`columns` is empty"; "name at least one, or leave it unset");
        }
        Ok(())
    }
}

/// The delimiter's byte. Fails if it could be part of a number, a quote or a line end.
pub(super) fn check_delimiter(operation: &'static str, delimiter: char) -> Result<u8> {
    if !delimiter.is_ascii() || delimiter.is_alphanumeric() || "+-.()\"\r\n".contains(delimiter) {
        bail!(
            Value, operation, "{delimiter:?} cannot be the delimiter";
            "use an ASCII character that no number holds, such as ',' or a tab"
        );
    }
    Ok(delimiter as u8)
}
