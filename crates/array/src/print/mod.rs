//! Printing arrays as NumPy prints them: `{}` is its `str`, and `{:?}` its `repr`.

mod numbers;
mod options;

use std::fmt::{self, Debug, Display};

pub use options::{PrintOptions, print_options, set_print_options};
use polyad_core::memory::check_room;
use polyad_core::{DType, Result, Scalar, Tuple};

use crate::Array;

impl Array {
    /// Prints with these options instead of the process's, through `{}` or `{:?}`.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut options = polyad::print_options();
    /// options.precision = 2;
    /// assert_eq!(array![1.0 / 3.0, 2.0].display(options).to_string(), "[0.33 2.  ]");
    /// ```
    pub fn display(&self, options: PrintOptions) -> impl Display + Debug + '_ {
        Printer { array: self, options }
    }
}

/// As NumPy's `str`. A 0-d array takes a width, sign and precision as a plain number does.
///
/// ```
/// # use polyad::prelude::*;
/// assert_eq!(format!("{:+8.3}|{:4}", Array::scalar(0.5_f32), Array::scalar(-7)), "  +0.500|  -7");
/// assert_eq!(format!("{:.2}", array![1.0 / 3.0, 2.0]), "[0.33 2.  ]");
/// ```
impl Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.display(print_options()), f)
    }
}

impl Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.display(print_options()), f)
    }
}

struct Printer<'a> {
    array: &'a Array,
    options: PrintOptions,
}

impl Display for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(tracer) = self.array.tracer() {
            return Display::fmt(tracer, f);
        }
        let Some(Ok(value)) = (self.array.ndim() == 0).then(|| self.array.to_scalar()) else {
            return f.write_str(&self.body(f.precision(), " ", 0, 0));
        };
        let text = numbers::alone(value, self.array.dtype());
        match value {
            Scalar::Float(_) | Scalar::Complex(_) if f.precision().is_some() => {
                Display::fmt(&value, f)
            }
            Scalar::Bool(_) | Scalar::Complex(_) => f.pad(&text),
            _ => f.pad_integral(!text.starts_with('-'), "", text.trim_start_matches('-')),
        }
    }
}

impl Debug for Printer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const OPENING: &str = "Array(";
        let Self { array, options } = self;
        if let Some(tracer) = array.tracer() {
            return Display::fmt(tracer, f);
        }
        let text = format!("{OPENING}{}", self.body(f.precision(), ", ", OPENING.len(), ")".len()));
        let mut extras = Vec::new();
        if array.size() > options.threshold || array.size() == 0 && array.ndim() > 1 {
            extras.push(format!("shape={}", Tuple(array.shape())));
        }
        let is_implied =
            matches!(array.dtype(), DType::Bool | DType::I64 | DType::F64 | DType::Complex128);
        if !is_implied || array.size() == 0 {
            extras.push(format!("dtype={}", array.dtype()));
        }
        if !array.device().is_cpu() {
            extras.push(format!("device='{}'", array.device()));
        }
        let extras = extras.join(", ");
        let last_line = text.lines().last().map_or(0, str::len);
        match extras.len() {
            0 => write!(f, "{text})"),
            len if last_line + len + ", )".len() <= options.line_width => {
                write!(f, "{text}, {extras})")
            }
            _ => write!(f, "{text},\n{}{extras})", " ".repeat(OPENING.len())),
        }
    }
}

/// The most elements that are printed, whatever the options and the rank.
const MOST_SHOWN: usize = 1 << 26;

/// The memory that printing needs for each element: its value, its digits, its word, and its part
/// of the page.
const BYTES_PER_VALUE: usize = 256;

impl Printer<'_> {
    /// The nested brackets. The first line has `before` other characters in front of them, and the
    /// last line has `after` behind them.
    fn body(
        &self,
        precision: Option<usize>,
        separator: &str,
        before: usize,
        after: usize,
    ) -> String {
        let shown = self
            .array
            .shape()
            .iter()
            .map(|&len| self.shown(len).flatten().take(MOST_SHOWN + 1).count());
        let count = match shown.product() {
            _ if self.array.size() == 0 => return "[]".into(),
            count @ 0..=MOST_SHOWN => count,
            _ => return "[...]".into(),
        };
        let (room, mut values) = (check_room("print", count, BYTES_PER_VALUE), Vec::new());
        if let Err(error) = room.and_then(|()| self.collect(self.array, &mut values)) {
            return format!("<{error}>");
        }
        let options =
            PrintOptions { precision: precision.unwrap_or(self.options.precision), ..self.options };
        let mut words = numbers::aligned(&values, self.array.dtype(), &options).into_iter();
        if self.array.ndim() == 0 {
            return words.next().unwrap_or_default().trim_start().into();
        }
        let mut page = Page { text: String::new(), column: before, separator, words: &mut words };
        self.write_axis(&mut page, 0, self.options.line_width.saturating_sub(after));
        page.text
    }

    /// The positions printed along an axis; `None` stands for those left out.
    fn shown(&self, len: usize) -> impl Iterator<Item = Option<usize>> + use<> {
        let edge = self.options.edge_items;
        let is_cut = self.array.size() > self.options.threshold && len > edge.saturating_mul(2);
        let (head, tail) = if is_cut { (edge, edge.max(1)) } else { (len, 0) };
        (0..head).map(Some).chain(is_cut.then_some(None)).chain((len - tail..len).map(Some))
    }

    /// Adds to `values` the elements of `part` that are printed. Only those are copied from a GPU.
    fn collect(&self, part: &Array, values: &mut Vec<Scalar>) -> Result<()> {
        if part.shape().iter().all(|&len| self.shown(len).all(|position| position.is_some())) {
            values.extend(part.scalars()?);
            return Ok(());
        }
        self.shown(part.shape()[0])
            .flatten()
            .try_for_each(|at| self.collect(&part.slice_axis(0, at)?, values))
    }

    fn write_axis(&self, page: &mut Page, axis: usize, width: usize) {
        page.push("[");
        let (indent, axes_below) = (page.column, self.array.ndim() - axis - 1);
        let width = width.saturating_sub("]".len());
        for (count, position) in self.shown(self.array.shape()[axis]).enumerate() {
            if count > 0 {
                page.push(page.separator);
            }
            if axes_below == 0 {
                let word = position.and_then(|_| page.words.next()).unwrap_or_else(|| "...".into());
                if count > 0 && page.column + word.len() > width {
                    page.break_line(1, indent);
                }
                page.push(&word);
                continue;
            }
            if count > 0 {
                page.break_line(axes_below, indent);
            }
            match position {
                Some(_) => self.write_axis(page, axis + 1, width),
                None => page.push("..."),
            }
        }
        page.push("]");
    }
}

struct Page<'a> {
    text: String,
    column: usize,
    separator: &'a str,
    words: &'a mut dyn Iterator<Item = String>,
}

impl Page<'_> {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.len();
    }

    fn break_line(&mut self, newlines: usize, indent: usize) {
        self.text.truncate(self.text.trim_end().len());
        self.text
            .extend(std::iter::repeat_n('\n', newlines).chain(std::iter::repeat_n(' ', indent)));
        self.column = indent;
    }
}
