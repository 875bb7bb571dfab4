//! Reading a matrix. Coordinates give a COO array, and values at the same coordinates are summed,
//! as in SciPy.

use std::str::{SplitAsciiWhitespace, SplitTerminator};

use polyad_array::{Array, raw};
use polyad_core::{Complex, Element, Error, Layout, Order, Result, bail, error};
use polyad_sparse::SparseArray;

use super::field::{Field, Symmetry};
use super::{banner_words, find_banner};
use crate::AnyArray;
use crate::source::vector;
use crate::text::cell::shown;
use crate::text::line_number;

pub(crate) fn read(text: &str) -> Result<AnyArray> {
    let start = find_banner(text).expect("the banner is what told the format");
    let line_end = if text[start..].contains('\n') { '\n' } else { '\r' };
    let mut lines = text[start..].split_terminator(line_end);
    let (banner, number) = (lines.next().unwrap_or_default().trim(), line_number(text, start));
    let lower_case = banner_words(banner).unwrap_or_default();
    let unknown = || {
        error!(
            Format, "load", "line {number}: {} is not a banner that polyad knows", shown(banner);
            "it should be like \"%%MatrixMarket matrix coordinate real general\""
        )
    };
    let words = Vec::from_iter(lower_case.split_ascii_whitespace().take(4));
    let ["matrix", layout @ ("coordinate" | "array"), field, symmetry] = words[..] else {
        return Err(unknown());
    };
    let symmetry = match symmetry {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        "hermitian" => Symmetry::Hermitian,
        _ => return Err(unknown()),
    };
    let mut body = Body { lines, number, line: "", len: text.len(), symmetry };
    let is_sparse = layout == "coordinate";
    match field {
        "pattern" if is_sparse => body.coordinates(|_| Some(1.0)).map(AnyArray::Sparse),
        f64::NAME | "double" => body.matrix::<f64>(is_sparse),
        i64::NAME => body.matrix::<i64>(is_sparse),
        u64::NAME => body.matrix::<u64>(is_sparse),
        <Complex<f64>>::NAME => body.matrix::<Complex<f64>>(is_sparse),
        _ => Err(unknown()),
    }
}

type Words<'a> = SplitAsciiWhitespace<'a>;

struct Body<'a> {
    lines: SplitTerminator<'a, char>,
    /// The line that was read last, and its number.
    line: &'a str,
    number: usize,
    /// The bytes in the file.
    len: usize,
    symmetry: Symmetry,
}

impl<'a> Body<'a> {
    fn matrix<T: Field>(&mut self, is_sparse: bool) -> Result<AnyArray> {
        if is_sparse {
            self.coordinates(T::read).map(AnyArray::Sparse)
        } else {
            self.columns::<T>().map(AnyArray::Dense)
        }
    }

    fn coordinates<T: Field>(
        &mut self,
        value: impl Fn(&mut Words<'a>) -> Option<T>,
    ) -> Result<SparseArray> {
        let [height, width, count] = self
            .parse("the rows, the columns and the entries", |words| {
                Some([whole(words)?, whole(words)?, whole(words)?])
            })?;
        self.check_sizes(height, width, count as u128)?;
        let room = if self.symmetry == Symmetry::General { count } else { 2 * count };
        let (mut rows, mut columns, mut values) = (list(room)?, list(room)?, list(room)?);
        let mut add = |row: usize, column: usize, value: T| {
            rows.push(row as i64 - 1);
            columns.push(column as i64 - 1);
            values.push(value);
        };
        let wanted = format!("a row up to {height}, a column up to {width} and their value");
        for _ in 0..count {
            let (row, column, value) = self.parse(&wanted, |words| {
                let mut index = |len| whole(words).filter(|index| (1..=len).contains(index));
                Some((index(height)?, index(width)?, value(words)?))
            })?;
            add(row, column, value);
            if self.symmetry != Symmetry::General && row != column {
                add(column, row, self.mirrored(value)?);
            }
        }
        self.finish(count as u128)?;
        SparseArray::coo(&vector(values)?, &[vector(rows)?, vector(columns)?], &[height, width])
    }

    fn columns<T: Field>(&mut self) -> Result<Array> {
        let [height, width] =
            self.parse("the rows and the columns", |words| Some([whole(words)?, whole(words)?]))?;
        let size = height as u128 * width as u128;
        let count = match self.symmetry {
            Symmetry::General => size,
            Symmetry::Skew => size.saturating_sub(width as u128) / 2,
            _ => (size + width as u128) / 2,
        };
        self.check_sizes(height, width, count)?;
        let layout = Layout::contiguous(&[height, width], Order::C)?;
        let wanted = format!("one {} value", T::NAME);
        let matrix = raw::with_bytes("load", <T as Element>::DTYPE, layout, |bytes| {
            let values: &mut [T] = bytemuck::cast_slice_mut(bytes);
            for column in 0..width.min(values.len()) {
                let first = match self.symmetry {
                    Symmetry::General => 0,
                    Symmetry::Skew => {
                        values[column * width + column] = T::default();
                        column + 1
                    }
                    _ => column,
                };
                for row in first..height {
                    let value = self.parse(&wanted, T::read)?;
                    values[row * width + column] = value;
                    if self.symmetry != Symmetry::General && row != column {
                        values[column * width + row] = self.mirrored(value)?;
                    }
                }
            }
            Ok(())
        })?;
        self.finish(count).map(|()| matrix)
    }

    fn check_sizes(&self, height: usize, width: usize, count: u128) -> Result<()> {
        if self.symmetry != Symmetry::General && height != width {
            let number = self.number;
            bail!(
                Format,
                "load",
                "line {number}: a {height} by {width} matrix cannot be symmetric"
            );
        }
        // An entry takes at least a digit and a line end.
        if count > self.len as u128 / 2 {
            bail!(
                Format, "load", "the file is cut short: {} bytes cannot hold {count} entries", self.len;
                "copy or save it again"
            );
        }
        Ok(())
    }

    fn mirrored<T: Field>(&self, value: T) -> Result<T> {
        value.mirrored(self.symmetry).ok_or_else(|| self.unexpected("a value that can be negated"))
    }

    /// Parses the next line with `read`. Only a comment may follow what it reads.
    fn parse<T>(&mut self, wanted: &str, read: impl Fn(&mut Words<'a>) -> Option<T>) -> Result<T> {
        if !self.advance() {
            bail!(
                Format, "load", "the file is cut short after line {}, where it should give {wanted}",
                self.number; "copy or save it again"
            );
        }
        let mut words = self.line.split_ascii_whitespace();
        let found =
            read(&mut words).filter(|_| words.next().is_none_or(|more| more.starts_with('%')));
        found.ok_or_else(|| self.unexpected(wanted))
    }

    fn finish(&mut self, count: u128) -> Result<()> {
        match self.advance() {
            true => Err(self.unexpected(&format!("no more than {count} entries"))),
            false => Ok(()),
        }
    }

    /// Moves to the next line that is neither empty nor a comment, if there is one.
    fn advance(&mut self) -> bool {
        self.lines.any(|line| {
            (self.line, self.number) = (line.trim_ascii(), self.number + 1);
            !self.line.is_empty() && !self.line.starts_with('%')
        })
    }

    fn unexpected(&self, wanted: &str) -> Error {
        let (number, found) = (self.number, shown(self.line));
        error!(Format, "load", "line {number}: expected {wanted}, found {found}"; "mend the line")
    }
}

/// A count or an index, which fits in `i64`.
fn whole(words: &mut Words) -> Option<usize> {
    words.next()?.parse::<i64>().ok()?.try_into().ok()
}

fn list<T>(room: usize) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(room)
        .map_err(|_| error!(Memory, "load", "the system refused room for {room} entries"))?;
    Ok(list)
}
