//! Indexing where a position, a span, a mask or a length is traced.

use std::borrow::Cow;

use polyad_core::primitive::{ArrayOp, DynamicOp, Entry, Indexing, Primitive, Step};
use polyad_core::{DType, ErrorKind, Result, bail};

use super::{Derivation, Size, apply};
use crate::apply::arrange;
use crate::indexing::separated;
use crate::{Array, Index, Operand, Selector, Slice};

/// A [`Slice`] whose ends and step may be traced, as an entry of a key for [`Array::index`] or
/// [`Array::assign_at`].
///
/// ```
/// # use polyad::{Span, jit, prelude::*};
/// let head = jit(|(x, n): &(Array, Array)| x.index(s![Span::to(n)])?.sum(..));
/// assert_eq!(head(&(array![1, 2, 4], Array::scalar(2)))?.item::<i64>()?, 3);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Span {
    /// The first position; by default, the end from which the step leads away.
    pub start: Option<Size>,
    /// The position at which to stop, which is not included.
    pub stop: Option<Size>,
    /// The distance between positions, which may not be zero.
    pub step: Size,
}

impl Span {
    /// `start..stop`.
    pub fn new(start: impl Into<Size>, stop: impl Into<Size>) -> Self {
        Self { start: Some(start.into()), ..Self::to(stop) }
    }

    /// `..stop`.
    pub fn to(stop: impl Into<Size>) -> Self {
        Self { start: None, stop: Some(stop.into()), step: 1.into() }
    }

    /// `start..`.
    pub fn starting_at(start: impl Into<Size>) -> Self {
        Self { start: Some(start.into()), stop: None, step: 1.into() }
    }

    /// The same ends with another step.
    #[must_use]
    pub fn step_by(self, step: impl Into<Size>) -> Self {
        Self { step: step.into(), ..self }
    }

    fn entry(&self, integers: &mut Vec<Array>) -> Result<Entry> {
        let mut end =
            |end: &Option<Size>| end.as_ref().map(|end| end.number("index", integers)).transpose();
        let (start, stop) = (end(&self.start)?, end(&self.stop)?);
        Ok(Entry::Range { start, stop, step: self.step.number("index", integers)? })
    }
}

impl From<Slice> for Span {
    fn from(Slice { start, stop, step }: Slice) -> Self {
        // Python fills in a missing end with the furthest integer.
        let (first, last) = if step < 0 { (isize::MAX, isize::MIN) } else { (0, isize::MAX) };
        let (start, stop) =
            (start.filter(|&start| start != first), stop.filter(|&stop| stop != last));
        Self { start: start.map(Size::from), stop: stop.map(Size::from), step: step.into() }
    }
}

fn is_position(array: &Array) -> bool {
    array.ndim() == 0 && array.dtype().is_integer()
}

fn has_traced_arrays(key: &[Selector]) -> bool {
    let arrays = || key.iter().filter_map(Selector::array);
    arrays().any(|array| array.is_dynamic() || array.is_traced() && array.dtype() == DType::Bool)
        || arrays().any(Array::is_traced) && arrays().all(is_position)
}

/// Whether indexing `x` with `key` may be work for this module.
#[inline]
pub(crate) fn is_dynamic_key(x: &Array, key: &[Selector]) -> bool {
    x.is_dynamic() || key.iter().any(|entry| entry.span().is_some()) || has_traced_arrays(key)
}

/// `key` with each span as a slice, unless one is traced.
pub(crate) fn known_spans<'a, 'b>(
    key: &'a [Selector<'b>],
) -> Result<Option<Cow<'a, [Selector<'b>]>>> {
    let mut known = Cow::Borrowed(key);
    for (at, span) in key.iter().enumerate().filter_map(|(at, entry)| Some((at, entry.span()?))) {
        let Some(slice) = span.entry(&mut Vec::new())?.index(|| None) else { return Ok(None) };
        known.to_mut()[at] = slice.into();
    }
    Ok(Some(known))
}

/// As [`known_spans`], unless the key is work for this module.
pub(crate) fn known_key<'a, 'b>(
    key: &'a [Selector<'b>],
) -> Result<Option<Cow<'a, [Selector<'b>]>>> {
    Ok(known_spans(key)?.filter(|_| !has_traced_arrays(key)))
}

/// The view that `key` picks from an array with `rank` axes, unless it has an index array or a mask.
pub fn basic_view(rank: usize, key: &[Selector]) -> Result<Option<Derivation>> {
    if !key.iter().filter_map(Selector::array).all(is_position) {
        return Ok(None);
    }
    let used = key
        .iter()
        .filter(|entry| !matches!(entry.basic(), Some(Index::NewAxis | Index::Ellipsis)))
        .count();
    let Some(spare) = rank.checked_sub(used) else {
        bail!(Index, "index", "{used} indices are too many for an array with {rank} axes");
    };
    let (mut entries, mut integers, mut spare) = (Vec::new(), Vec::new(), Some(spare));
    for entry in key {
        entries.push(match (entry.basic(), entry.array(), entry.span()) {
            (_, _, Some(span)) => span.entry(&mut integers)?,
            (_, Some(position), _) => {
                Entry::At(Size::from(position).number("index", &mut integers)?)
            }
            (Some(Index::At(position)), ..) => {
                Entry::At(Size::from(position).number("index", &mut integers)?)
            }
            (Some(Index::Slice(slice)), ..) => Span::from(slice).entry(&mut integers)?,
            (Some(Index::NewAxis), ..) => Entry::NewAxis,
            _ => {
                let Some(count) = spare.take() else {
                    bail!(Index, "index", "an index has two ellipses"; "use at most one `...`");
                };
                entries.extend(vec![Entry::ALL; count]);
                continue;
            }
        });
    }
    entries.extend(vec![Entry::ALL; spare.unwrap_or(0)]);
    let is_all = entries.iter().all(|&entry| entry == Entry::ALL);
    Ok(Some(if is_all {
        Derivation::default()
    } else {
        Derivation::of_step(Step::Key(entries), integers)
    }))
}

pub(crate) fn slice(x: &Array, key: &[Index]) -> Result<Array> {
    index(x, &Vec::from_iter(key.iter().map(|&entry| Selector::from(entry))))
}

pub(crate) fn index(x: &Array, key: &[Selector]) -> Result<Array> {
    if let Some(view) = basic_view(x.ndim(), key)? {
        return view.read(x);
    }
    if let Some(mask) = whole_mask(x, key) {
        return apply("index", DynamicOp::Compress, vec![x.clone(), mask.clone()]);
    }
    let picks = Picks::new("index", x, key)?;
    let part = picks.view.read(x)?;
    let gather = ArrayOp::Kernel(Primitive::Gather(picks.how));
    let picked = arrange("index", gather, [std::slice::from_ref(&part), &picks.indices].concat())?;
    if picks.is_flat() { Ok(picked) } else { picked.reshape_to_sizes(&picks.sizes(&part)?[0]) }
}

/// `x` after `value` is assigned to what `key` picks.
pub(crate) fn assign_at(x: Array, key: &[Selector], value: &Operand) -> Result<Array> {
    const NAME: &str = "assign";
    let value = value.to_array(NAME, x.dtype())?;
    if let Some(view) = basic_view(x.ndim(), key)? {
        let rank = view.read(&x)?.ndim();
        return view.write(NAME, x, value.without_spare_axes(rank)?, false);
    }
    if let Some(mask) = whole_mask(&x, key) {
        if value.ndim() == 0 {
            return covering(NAME, mask, &x, 0)?.select(value, x);
        }
        return apply(NAME, DynamicOp::Expand, vec![x, value.without_spare_axes(1)?, mask.clone()]);
    }
    let picks = Picks::new(NAME, &x, key)?;
    let part = picks.view.read(&x)?;
    let [sizes, listed] = picks.sizes(&part)?;
    let values = value.without_spare_axes(sizes.len())?.broadcast_to_sizes(&sizes)?;
    let values = if picks.is_flat() { values } else { values.reshape_to_sizes(&listed)? };
    let scatter = ArrayOp::Kernel(Primitive::Scatter { indexing: picks.how, add: false });
    let written = arrange(NAME, scatter, [vec![part, values], picks.indices].concat())?;
    if picks.is_whole { Ok(written) } else { picks.view.write(NAME, x, written, false) }
}

/// The key's only entry, if that is a mask over every axis.
fn whole_mask<'a>(x: &Array, key: &'a [Selector]) -> Option<&'a Array> {
    let [only] = key else { return None };
    only.mask().filter(|mask| mask.ndim() == x.ndim() && x.ndim() > 0)
}

/// `mask`, once it is checked to have the lengths of the axes of `x` from `first` on.
fn covering(operation: &'static str, mask: &Array, x: &Array, first: usize) -> Result<Array> {
    (0..mask.ndim()).try_fold(mask.clone(), |mask, axis| {
        let lengths = [mask.size_of(axis)?, x.size_of(first + axis)?];
        let message = format!(
            "a mask of length {{}} does not match axis {}, which has length {{}}",
            first + axis
        );
        mask.given_equal(operation, ErrorKind::Index, message, lengths)
    })
}

/// Index arrays, and the view that they point into.
struct Picks {
    view: Derivation,
    /// Whether that view is the whole array.
    is_whole: bool,
    how: Indexing,
    indices: Vec<Array>,
}

impl Picks {
    fn new(operation: &'static str, x: &Array, key: &[Selector]) -> Result<Self> {
        let of_mask = |mask: &Array, axis| match mask.ndim() {
            0 => mask.reshape(&[1])?.nonzero(),
            _ => covering(operation, mask, x, axis)?.nonzero(),
        };
        let (basic, how, indices) = separated(operation, x.known_shape(), key, of_mask)?;
        let view = basic_view(x.ndim(), &basic)?.expect("the index arrays are taken out");
        let is_whole = basic.iter().all(|entry| entry.basic() == Some(Index::from(..)));
        Ok(Self { view, is_whole, how, indices })
    }

    /// Whether the index arrays broadcast to one axis.
    fn is_flat(&self) -> bool {
        self.indices.iter().map(Array::ndim).max() == Some(1)
    }

    /// The sizes of what is picked from `part`: with the index arrays' axes, and with one axis for those.
    fn sizes(&self, part: &Array) -> Result<[Vec<Size>; 2]> {
        let together = self.indices[1..]
            .iter()
            .try_fold(self.indices[0].clone(), |all, list| all.add(list))?;
        let (middle, at) = (together.sizes()?, self.how.list_axis);
        let others: Vec<_> = self
            .how
            .axes
            .complement(part.ndim())
            .iter()
            .map(|axis| part.size_of(axis))
            .collect::<Result<_>>()?;
        Ok([&middle[..], &[Size::product(&middle)?]]
            .map(|middle| [&others[..at], middle, &others[at..]].concat()))
    }
}

impl Array {
    /// The same values if the two `lengths` are equal, and else an error whose `message` shows them.
    pub(super) fn given_equal(
        self,
        operation: &'static str,
        kind: ErrorKind,
        message: String,
        [a, b]: [Size; 2],
    ) -> Result<Array> {
        if a.known().is_some() && a.known() == b.known() {
            return Ok(self);
        }
        let (a, b) = (a.to_array()?, b.to_array()?);
        arrange(operation, ArrayOp::Require(kind, message), vec![self, a.equal(&b)?, a, b])
    }
}
