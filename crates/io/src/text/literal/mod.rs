//! Reading a table exactly as the caller describes it, as NumPy's `genfromtxt` does.

mod options;
mod split;

use std::borrow::Cow;

pub use options::{Converter, Delimiter, LiteralOptions, Unreadable};
use polyad_array::Array;
use polyad_core::memory::try_push;
use polyad_core::{Complex, Constant, DType, ErrorKind, Kind, Result, Scalar, bail, with_number};

use super::cell::shown;
use super::plan::resolve;
use super::rows::split_line;
use super::value::{Value, truth};

/// The result of [`genfromtxt`](crate::genfromtxt).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LiteralTable {
    /// The numbers. There are always two axes, even for one row or none.
    pub values: Array,
    /// The lines that were left out for their length, counted from 1.
    pub ragged_lines: Vec<usize>,
    /// How many cells could not be read, and hold a filling value.
    pub filled_cells: usize,
}

/// The dtypes that are tried when none is given.
const INFERRED: [DType; 4] = [DType::Bool, DType::I64, DType::F64, DType::Complex128];

pub(crate) fn read(text: &str, options: &LiteralOptions) -> Result<LiteralTable> {
    if matches!(&options.delimiter, Delimiter::Width(0))
        || matches!(&options.delimiter, Delimiter::Text(text) if text.is_empty())
    {
        bail!(Value, "genfromtxt", "the delimiter cuts nothing"; "give some text, or a width over 0");
    }
    let reader = Reader::new(text, options)?;
    let dtype = options.dtype.map_or_else(|| reader.infer(), Ok)?;
    with_number!(dtype, T => reader.convert::<T>())
}

/// A column that is read, with the options that apply to it.
struct Column<'a> {
    position: isize,
    missing: Vec<&'a str>,
    filling: Option<Scalar>,
    converter: Option<&'a Converter>,
}

struct Reader<'a> {
    options: &'a LiteralOptions,
    /// The number and content of each line that has any.
    rows: Vec<(usize, &'a str)>,
    /// The cells in the first row.
    width: usize,
    columns: Vec<Column<'a>>,
}

impl<'a> Reader<'a> {
    fn new(mut text: &'a str, options: &'a LiteralOptions) -> Result<Self> {
        let (mut rows, mut number, mut cells) = (Vec::new(), 0, Vec::new());
        while !text.is_empty() {
            let (line, rest) = split_line(text);
            (number, text) = (number + 1, rest);
            let content = options.content(line);
            if number > options.skip_header && !content.is_empty() {
                try_push("genfromtxt", &mut rows, (number, content))?;
            }
        }
        rows.first().map_or(Ok(()), |(_, line)| options.split(line, &mut cells))?;
        rows.truncate(rows.len().saturating_sub(options.skip_footer));
        let (width, mut columns) = (cells.len(), Vec::new());
        let all = || (0..width as isize).collect();
        for position in options.columns.clone().unwrap_or_else(all) {
            try_push("genfromtxt", &mut columns, Column::new(position, width, options))?;
        }
        Ok(Self { options, rows, width, columns })
    }

    /// Calls `visit` with the number of each chosen cell's column, and its text. Gives the count of
    /// rows, and the lines that were left out.
    fn for_each_cell(
        &self,
        mut visit: impl FnMut(usize, &str) -> Result<()>,
    ) -> Result<(usize, Vec<usize>)> {
        let (mut cells, mut count, mut ragged) = (Vec::<Cow<str>>::new(), 0, Vec::new());
        for &(line, content) in &self.rows {
            if Some(count) == self.options.max_rows {
                break;
            }
            self.options.split(content, &mut cells)?;
            let places = self.columns.iter().map(|column| resolve(column.position, cells.len()));
            let fits = match self.options.columns {
                Some(_) => places.clone().all(|place| place.is_some()),
                None => cells.len() == self.width,
            };
            if !fits && self.options.skip_ragged {
                try_push("genfromtxt", &mut ragged, line)?;
                continue;
            }
            if !fits {
                return self.refuse_ragged(line, cells.len());
            }
            for (column, place) in places.flatten().enumerate() {
                let visited = visit(column, &cells[place]);
                visited.map_err(|e| e.about(format_args!("line {line}, column {}", place + 1)))?;
            }
            count += 1;
        }
        Ok((count, ragged))
    }

    fn refuse_ragged<T>(&self, line: usize, found: usize) -> Result<T> {
        let wanted = match &self.options.columns {
            Some(columns) => format!("columns {columns:?} are asked for"),
            None => format!("line {} has {}", self.rows[0].0, self.width),
        };
        bail!(
            Format, "genfromtxt", "line {line} has {found} cells, but {wanted}";
            "mend the line, set `delimiter`, or skip the lines around the table"
        )
    }

    fn infer(&self) -> Result<DType> {
        let mut dtypes = vec![None::<DType>; self.columns.len()];
        self.for_each_cell(|at, cell| {
            let column = &self.columns[at];
            let own = match column.convert(cell, self.options) {
                Some(Ok(value)) => Some(value.default_dtype()),
                _ if column.is_missing(cell) => return Ok(()),
                Some(Err(error)) => return Err(error),
                None => INFERRED.into_iter().find(|&dtype| is_written_as(cell.trim(), dtype)),
            };
            let Some(own) = own else {
                bail!(
                    DType, "genfromtxt", "{} is not a number, and polyad has no strings", shown(cell);
                    "set `dtype`, or leave the column or the line out"
                );
            };
            dtypes[at] = Some(dtypes[at].map_or(own, |seen| seen.promote(own)));
            Ok(())
        })?;
        let mut found = dtypes.into_iter().flatten();
        let first = found.next().unwrap_or(DType::F64);
        if let Some(other) = found.find(|&other| other != first) {
            bail!(
                DType, "genfromtxt", "the columns hold {first} and {other}, and polyad has no records";
                "set `dtype`"
            );
        }
        Ok(first)
    }

    fn convert<T: Value>(&self) -> Result<LiteralTable> {
        let (mut values, mut filled_cells) = (Vec::<T>::new(), 0);
        let (rows, ragged_lines) = self.for_each_cell(|at, cell| {
            let column = &self.columns[at];
            let value = column.read(cell, self.options)?;
            filled_cells += usize::from(value.is_none());
            try_push("genfromtxt", &mut values, value.map_or_else(|| column.filling(), Ok)?)
        })?;
        let shape = [rows, self.columns.len()];
        let values = Array::from_bytes(bytemuck::cast_slice(&values), T::DTYPE, &shape)?;
        Ok(LiteralTable { values, ragged_lines, filled_cells })
    }
}

/// Unlike reading, this takes neither `1` for a boolean nor `1.0` for an integer.
fn is_written_as(cell: &str, dtype: DType) -> bool {
    match dtype {
        DType::Bool => truth(cell).is_some(),
        DType::I64 => cell.parse::<i64>().is_ok(),
        DType::F64 => f64::parse(cell).is_some(),
        _ => Complex::<f64>::parse(cell).is_some(),
    }
}

impl<'a> Column<'a> {
    fn new(position: isize, width: usize, options: &'a LiteralOptions) -> Self {
        let applies = |key: &Option<isize>| {
            key.is_none_or(|key| resolve(key, width) == resolve(position, width))
        };
        let missing = options.missing.iter().filter(|(key, _)| applies(key));
        Self {
            position,
            missing: missing.map(|(_, word)| word.trim()).collect(),
            filling: options.filling.iter().rfind(|(key, _)| applies(key)).map(|entry| entry.1),
            converter: options
                .converters
                .iter()
                .rfind(|(key, _)| applies(key))
                .map(|entry| &entry.1),
        }
    }

    fn is_missing(&self, cell: &str) -> bool {
        cell.trim().is_empty() || self.missing.contains(&cell.trim())
    }

    /// What the converter makes of the cell, if there is one.
    fn convert(&self, cell: &str, options: &LiteralOptions) -> Option<Result<Scalar>> {
        self.converter.map(|convert| convert(if options.strip { cell.trim() } else { cell }))
    }

    /// The cell's value, or `None` if it is to be filled.
    fn read<T: Value>(&self, cell: &str, options: &LiteralOptions) -> Result<Option<T>> {
        let may_fill = || match options.unreadable {
            Unreadable::Fill => true,
            Unreadable::FillIfMissing => self.is_missing(cell),
            Unreadable::Refuse => false,
        };
        match self.convert(cell, options) {
            Some(Err(error)) if error.kind() == ErrorKind::Value && may_fill() => Ok(None),
            Some(converted) => element(converted?).map(Some),
            None => match T::parse(cell.trim()) {
                None if !may_fill() => bail!(
                    Format, "genfromtxt", "{} cannot be read as {}", shown(cell), T::DTYPE;
                    "mend it, give its column a converter, or leave the column or the line out"
                ),
                value => Ok(value),
            },
        }
    }

    fn filling<T: Value>(&self) -> Result<T> {
        element(self.filling.unwrap_or(match T::DTYPE.kind() {
            Kind::Bool => Scalar::Bool(false),
            Kind::Signed | Kind::Unsigned => Scalar::Int(-1),
            _ => Scalar::Float(f64::NAN),
        }))
    }
}

fn element<T: Value>(value: Scalar) -> Result<T> {
    Ok(*bytemuck::from_bytes(Constant::new("genfromtxt", value, T::DTYPE)?.bytes()))
}
