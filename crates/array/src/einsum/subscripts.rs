//! Reading subscripts, and checking them against the operands.

use polyad_core::layout::MAX_RANK;
use polyad_core::{Result, Tuple, bail};

use super::labels::{LETTERS, Label, Lengths};
use crate::Array;

/// A label for each axis of each operand and of the result.
pub(super) struct Equation {
    pub(super) inputs: Vec<Vec<Label>>,
    pub(super) output: Vec<Label>,
    pub(super) lengths: Lengths,
}

impl Equation {
    pub(super) fn new(subscripts: &str, operands: &[&Array]) -> Result<Self> {
        let (given, asked) = match split_at_mark(subscripts, "->") {
            Some((given, asked)) => (given, Some(asked)),
            None => (subscripts, None),
        };
        let count = given.split(',').count();
        if count != operands.len() {
            bail!(
                Value, "einsum", "{subscripts:?} is for {count} operands, but there are {}",
                operands.len(); "give each operand its letters, with commas between"
            );
        }
        let labels = |(text, x): (&str, &&Array)| Subscript::parse(text)?.of_operand(x);
        let inputs: Vec<_> = given.split(',').zip(operands).map(labels).collect::<Result<_>>()?;
        let uses = |label: Label| inputs.iter().flatten().filter(|&&used| used == label).count();
        let last_label = inputs.iter().flatten().max();
        let unnamed = last_label.map_or(0, |last| (last + 1).saturating_sub(LETTERS.len()));
        let output = match asked {
            Some(text) => Subscript::parse(text)?.of_result(unnamed, uses)?,
            None => ellipsis(unnamed).chain((0..LETTERS.len()).filter(|&l| uses(l) == 1)).collect(),
        };
        Ok(Self { lengths: lengths(&inputs, operands)?, inputs, output })
    }
}

/// What is written for one array.
struct Subscript<'a> {
    text: &'a str,
    letters: Vec<Label>,
    /// How many letters come before the ellipsis, if there is one.
    ellipsis: Option<usize>,
}

impl<'a> Subscript<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let letters = |part: &str| -> Result<Vec<Label>> {
            let label = |symbol: char| match symbol {
                'A'..='Z' => Ok(symbol as usize - 'A' as usize),
                'a'..='z' => Ok(symbol as usize - 'a' as usize + LETTERS.len() / 2),
                _ => bail!(
                    Value, "einsum", "{symbol:?} in {text:?} is not a subscript";
                    "use letters, at most one \"...\" for each array, and at most one \"->\""
                ),
            };
            part.chars().filter(|&symbol| symbol != ' ').map(label).collect()
        };
        let Some((before, after)) = split_at_mark(text, "...") else {
            return Ok(Self { text, letters: letters(text)?, ellipsis: None });
        };
        let before = letters(before)?;
        Ok(Self { text, ellipsis: Some(before.len()), letters: [before, letters(after)?].concat() })
    }

    /// The labels, where the ellipsis stands for `unnamed` axes.
    fn expanded(mut self, unnamed: usize) -> Vec<Label> {
        if let Some(at) = self.ellipsis {
            self.letters.splice(at..at, ellipsis(unnamed));
        }
        self.letters
    }

    fn of_operand(self, x: &Array) -> Result<Vec<Label>> {
        match x.ndim().checked_sub(self.letters.len()) {
            Some(unnamed) if unnamed == 0 || self.ellipsis.is_some() => Ok(self.expanded(unnamed)),
            _ => bail!(
                Shape, "einsum", "{:?} names {} axes, but its operand has shape {}",
                self.text, self.letters.len(), Tuple(x.shape());
                "give each axis one letter, or let \"...\" stand for some"
            ),
        }
    }

    fn of_result(self, unnamed: usize, uses: impl Fn(Label) -> usize) -> Result<Vec<Label>> {
        let text = self.text;
        for (position, &label) in self.letters.iter().enumerate() {
            if uses(label) == 0 || self.letters[..position].contains(&label) {
                let fault = if uses(label) == 0 { "belongs to no operand" } else { "is repeated" };
                bail!(
                    Value, "einsum", "{} of the result {text:?} {fault}", name(label);
                    "use each of the operands' letters at most once"
                );
            }
        }
        if unnamed > 0 && self.ellipsis.is_none() {
            bail!(
                Value, "einsum", "the result {text:?} has no place for {unnamed} unnamed axes";
                "add \"...\" to it, or name those axes to sum over them"
            );
        }
        Ok(self.expanded(unnamed))
    }
}

fn ellipsis(count: usize) -> impl Iterator<Item = Label> {
    (LETTERS.len()..LETTERS.len() + count).rev()
}

fn name(label: Label) -> String {
    match LETTERS.get(label..=label) {
        Some(letter) => format!("axis {letter}"),
        None => format!("axis -{} of \"...\"", label - LETTERS.len() + 1),
    }
}

/// The length of each label's axes. A length of one broadcasts against another operand's length,
/// but a label that is repeated within one operand must have equal lengths there.
fn lengths(inputs: &[Vec<Label>], operands: &[&Array]) -> Result<Lengths> {
    let mut lengths = [1; LETTERS.len() + MAX_RANK];
    for (position, (labels, x)) in inputs.iter().zip(operands).enumerate() {
        for (axis, (&label, &len)) in labels.iter().zip(x.shape()).enumerate() {
            let known = match labels[..axis].iter().position(|&earlier| earlier == label) {
                Some(twin) => x.shape()[twin],
                None if len == 1 || lengths[label] == 1 => len,
                None => lengths[label],
            };
            if len != known {
                bail!(
                    Shape, "einsum", "{} has length {known}, but {len} in operand {position} of \
                    shape {}", name(label), Tuple(x.shape()); "make the lengths equal"
                );
            }
            if len != 1 {
                lengths[label] = len;
            }
        }
    }
    Ok(lengths)
}

/// `str::split_once`, whose preparation for a long text would take longer than this whole search.
fn split_at_mark<'a>(text: &'a str, mark: &str) -> Option<(&'a str, &'a str)> {
    let at =
        text.as_bytes().windows(mark.len()).position(|window| window.iter().eq(mark.as_bytes()))?;
    Some((&text[..at], &text[at + mark.len()..]))
}
