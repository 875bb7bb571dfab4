//! Views whose positions, or whose source's lengths, are known only at run time.

use super::UNKNOWN;
use crate::layout::{Index, IndexMap, Slice, resolve_index};
use crate::{Layout, PerAxis, Result};

/// An integer in a [`Path`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// This one.
    Known(isize),
    /// The next of the operation's integer operands.
    Operand,
}

/// As [`Index`], without the ellipsis.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "`Index` and `Slice` describe them")]
pub enum Entry {
    At(Number),
    Range { start: Option<Number>, stop: Option<Number>, step: Number },
    NewAxis,
}

/// One view of another.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Basic indexing, with an entry for every axis.
    Key(Vec<Entry>),
    /// Axis `i` of the view is axis `axes[i]` of its source.
    Permute(Vec<usize>),
    /// Any view of a source whose shape is known.
    Map(IndexMap),
    /// Any layout that stays inside a source with one axis, whose length is known.
    Strided(Layout),
}

/// A view of a view, and so on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Path(pub Vec<Step>);

impl Entry {
    /// A whole axis.
    pub const ALL: Self = Self::Range { start: None, stop: None, step: Number::Known(1) };

    /// Its integers, in the order in which they take operands.
    pub fn numbers(self) -> impl Iterator<Item = Number> {
        let all = match self {
            Self::At(position) => [Some(position), None, None],
            Self::Range { start, stop, step } => [start, stop, Some(step)],
            Self::NewAxis => [None; 3],
        };
        all.into_iter().flatten()
    }

    /// The index that it stands for, if `operand` gives each integer that it needs.
    pub fn index(self, mut operand: impl FnMut() -> Option<isize>) -> Option<Index> {
        let mut value =
            |number| if let Number::Known(known) = number { Some(known) } else { operand() };
        Some(match self {
            Self::At(position) => Index::At(value(position)?),
            Self::Range { start, stop, step } => {
                let mut end =
                    |end: Option<Number>| end.map_or(Some(None), |end| value(end).map(Some));
                let (start, stop) = (end(start)?, end(stop)?);
                Slice { start, stop, step: value(step)? }.into()
            }
            Self::NewAxis => Index::NewAxis,
        })
    }
}

impl Step {
    /// The number of integer operands that it takes.
    pub fn operand_count(&self) -> usize {
        let Self::Key(key) = self else { return 0 };
        key.iter()
            .flat_map(|entry| entry.numbers())
            .filter(|&number| number == Number::Operand)
            .count()
    }

    /// The view's shape. It and that of the `source` may have [`UNKNOWN`] lengths.
    pub fn shape(&self, source: &[usize]) -> Result<PerAxis<usize>> {
        let key = match self {
            Self::Key(key) => key,
            Self::Permute(axes) => return Ok(axes.iter().map(|&axis| source[axis]).collect()),
            Self::Map(map) => return Ok(map.shape().into()),
            Self::Strided(layout) => return Ok(layout.shape().into()),
        };
        let (mut shape, mut axes) = (PerAxis::new(), source.iter().copied().enumerate());
        for &entry in key {
            if entry == Entry::NewAxis {
                shape.push(1);
                continue;
            }
            let (axis, len) = axes.next().expect("a key has an entry for every axis");
            match (entry, entry.index(|| None).filter(|_| len != UNKNOWN)) {
                (_, Some(Index::At(at))) => _ = resolve_index("index", at as i128, axis, len)?,
                (_, Some(Index::Slice(slice))) => shape.push(slice.resolve(len)?.1),
                (Entry::Range { .. }, _) => shape.push(UNKNOWN),
                _ => {}
            }
        }
        Ok(shape)
    }
}

impl Path {
    /// As [`Step::shape`].
    pub fn shape(&self, source: &[usize]) -> Result<PerAxis<usize>> {
        self.0.iter().try_fold(source.into(), |shape: PerAxis<_>, step| step.shape(&shape))
    }

    /// The view's layout, given the source's and the values of the integer `operands`.
    pub fn layout(&self, source: &Layout, operands: &[isize]) -> Result<Layout> {
        let mut operands = operands.iter().copied();
        self.0.iter().try_fold(source.clone(), |layout, step| match step {
            Step::Key(key) => {
                let index = |entry: &Entry| {
                    entry.index(|| operands.next()).expect("there are enough operands")
                };
                layout.slice(&PerAxis::from_iter(key.iter().map(index)))
            }
            Step::Permute(axes) => layout.permute_dims(axes),
            Step::Map(map) => Ok(map.layout(&layout)),
            Step::Strided(own) => {
                assert!(layout.ndim() == 1 && own.span().end <= layout.size());
                let step = layout.strides()[0];
                let strides = PerAxis::from_iter(
                    own.strides().iter().map(|stride| stride.wrapping_mul(step)),
                );
                Layout::new(
                    own.shape(),
                    &strides,
                    layout.offset().wrapping_add_signed(own.offset() as isize * step),
                )
            }
        })
    }

    /// Whether the view may show an element more than once.
    pub fn repeats(&self) -> bool {
        self.0.iter().any(|step| match step {
            Step::Map(map) => !map.repeating_axes().is_empty(),
            Step::Strided(layout) => layout.may_overlap_itself(),
            Step::Key(_) | Step::Permute(_) => false,
        })
    }

    /// It as one map of a `source`, if it takes no operand and is such a map.
    pub fn as_map(&self, source: &[usize]) -> Result<Option<IndexMap>> {
        let is_map = !source.contains(&UNKNOWN)
            && self
                .0
                .iter()
                .all(|step| step.operand_count() == 0 && !matches!(step, Step::Strided(_)));
        is_map.then(|| IndexMap::of(source, |layout| self.layout(layout, &[]))).transpose()
    }
}
