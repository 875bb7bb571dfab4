//! Cutting a line exactly where the options say.

use std::borrow::Cow;

use polyad_core::Result;
use polyad_core::memory::try_push;

use super::{Delimiter, LiteralOptions};

impl LiteralOptions {
    /// The line without its comment.
    pub(super) fn content<'a>(&self, line: &'a str) -> &'a str {
        let markers = self.comments.iter().filter(|marker| !marker.is_empty());
        let before = markers.fold(line, |line, marker| {
            &line[..self.find_unquoted(line, |rest| rest.starts_with(marker))]
        });
        if before.trim().is_empty() && !self.is_cut_at_tabs(before) { "" } else { before }
    }

    /// A line of nothing but tabs is a row of gaps, if tabs are the delimiter.
    fn is_cut_at_tabs(&self, line: &str) -> bool {
        matches!(&self.delimiter, Delimiter::Text(text) if text == "\t" && line.contains('\t'))
    }

    /// Replaces `cells` by those of a line that has no comment.
    pub(super) fn split<'a>(&self, line: &'a str, cells: &mut Vec<Cow<'a, str>>) -> Result<()> {
        cells.clear();
        let mut rest = Some(match self.delimiter {
            Delimiter::Spaces => line.trim(),
            Delimiter::Text(_) => line.trim_matches(' '),
            _ => line,
        });
        while let Some((cell, after)) = rest.and_then(|text| self.first_cell(text, cells.len())) {
            try_push("genfromtxt", cells, self.unquoted(cell))?;
            rest = after;
        }
        Ok(())
    }

    /// The cell that starts `text` and is in this `column`, and what follows its delimiter.
    fn first_cell<'a>(&self, text: &'a str, column: usize) -> Option<(&'a str, Option<&'a str>)> {
        let after = |count| text.char_indices().nth(count).map_or(text.len(), |(at, _)| at);
        let (cell, rest) = text.split_at(match &self.delimiter {
            Delimiter::Spaces => self.find_unquoted(text, |at| at.starts_with(char::is_whitespace)),
            Delimiter::Text(delimiter) => self.find_unquoted(text, |at| at.starts_with(delimiter)),
            Delimiter::Width(width) => after(*width),
            Delimiter::Widths(widths) => after(*widths.get(column)?),
        });
        let rest = match &self.delimiter {
            Delimiter::Widths(_) => Some(rest),
            _ if rest.is_empty() => None,
            Delimiter::Spaces => Some(rest.trim_start()),
            Delimiter::Text(delimiter) => Some(&rest[delimiter.len()..]),
            Delimiter::Width(_) => Some(rest),
        };
        Some((cell, rest))
    }

    /// The first position outside quotes from which the text `matches`, or else the end.
    fn find_unquoted(&self, text: &str, matches: impl Fn(&str) -> bool) -> usize {
        let mut is_quoted = false;
        let found = text.char_indices().find(|&(at, symbol)| {
            is_quoted ^= Some(symbol) == self.quote;
            !is_quoted && matches(&text[at..])
        });
        found.map_or(text.len(), |(at, _)| at)
    }

    fn unquoted<'a>(&self, cell: &'a str) -> Cow<'a, str> {
        let inner = |quote: char| {
            let inner = cell.strip_prefix(quote)?.strip_suffix(quote)?;
            Some(inner.replace(&String::from_iter([quote; 2]), &quote.to_string()))
        };
        self.quote.and_then(inner).map_or(cell.into(), Cow::from)
    }
}
