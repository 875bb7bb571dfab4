//! An array's elements in nested brackets.

use polyad_core::memory::check_room;
use polyad_core::{Result, Scalar};

use super::digits::MOST_DIGITS;
use super::{PrintOptions, numbers};
use crate::Array;

/// The most elements that are printed, whatever the options and the rank.
const MOST_SHOWN: usize = 1 << 26;

/// The memory that printing needs for each element, besides its decimals: its value, its digits, its
/// word, and its part of the page.
const BYTES_PER_VALUE: usize = 256;

/// A function that gives the text of an element.
pub type ElementFormatter<'a> = &'a dyn Fn(Scalar) -> Result<String>;

/// How [`Array::to_text`] sets out the elements. The default is as in `{}`.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct TextStyle<'a> {
    /// What stands between elements.
    pub separator: &'a str,
    /// How many characters the caller puts before the first line. Later lines are indented to match.
    pub before: usize,
    /// How many characters the caller puts after the last line.
    pub after: usize,
    /// Gives each element's text, in place of the options for numbers.
    pub formatter: Option<ElementFormatter<'a>>,
}

impl Default for TextStyle<'_> {
    fn default() -> Self {
        Self { separator: " ", before: 0, after: 0, formatter: None }
    }
}

impl Array {
    /// The elements in nested brackets.
    ///
    /// # Errors
    /// If the array is traced, memory runs out, or the formatter fails.
    ///
    /// ```
    /// # use polyad::{TextStyle, prelude::*};
    /// let mut style = TextStyle::default();
    /// style.separator = "; ";
    /// assert_eq!(array![1, 20].to_text(polyad::print_options(), style)?, "[ 1; 20]");
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "array2string")]
    pub fn to_text(&self, options: PrintOptions, style: TextStyle) -> Result<String> {
        let brackets = Brackets { array: self, options };
        let shown = |&len: &usize| brackets.shown(len).flatten().take(MOST_SHOWN + 1).count();
        let count = match self.shape().iter().map(shown).product() {
            _ if self.size() == 0 => return Ok("[]".into()),
            count @ 0..=MOST_SHOWN => count,
            _ => return Ok("[...]".into()),
        };
        check_room("print", count, BYTES_PER_VALUE + 4 * options.precision.min(MOST_DIGITS))?;
        let mut values = Vec::new();
        brackets.collect(self, &mut values)?;
        let mut words = match style.formatter {
            Some(formatter) => values.into_iter().map(formatter).collect::<Result<_>>()?,
            None => numbers::aligned(&values, self.dtype(), &options),
        };
        if self.ndim() == 0 {
            let word = words.pop().unwrap_or_default();
            return Ok(if word == " True" { word.trim_start().into() } else { word });
        }
        let (words, separator) = (words.into_iter(), style.separator);
        let mut page = Page { text: String::new(), column: style.before, separator, words };
        brackets.write_axis(&mut page, 0, options.line_width.saturating_sub(style.after));
        Ok(page.text)
    }
}

struct Brackets<'a> {
    array: &'a Array,
    options: PrintOptions,
}

impl Brackets<'_> {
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
        // A word must leave room for the separator or the bracket that follows it.
        let last_column = width.saturating_sub(page.separator.trim_end().chars().count().max(1));
        for (count, position) in self.shown(self.array.shape()[axis]).enumerate() {
            if count > 0 {
                page.push(page.separator);
            }
            if axes_below == 0 {
                let word = position.and_then(|_| page.words.next()).unwrap_or_else(|| "...".into());
                if count > 0 && page.column + word.chars().count() > last_column {
                    page.break_line(1, indent);
                }
                page.push(&word);
                continue;
            }
            if count > 0 {
                page.break_line(axes_below, indent);
            }
            match position {
                Some(_) => self.write_axis(page, axis + 1, width.saturating_sub("]".len())),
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
    words: std::vec::IntoIter<String>,
}

impl Page<'_> {
    fn push(&mut self, text: &str) {
        self.text.push_str(text);
        self.column += text.chars().count();
    }

    fn break_line(&mut self, newlines: usize, indent: usize) {
        self.text.truncate(self.text.trim_end().len());
        self.text
            .extend(std::iter::repeat_n('\n', newlines).chain(std::iter::repeat_n(' ', indent)));
        self.column = indent;
    }
}
