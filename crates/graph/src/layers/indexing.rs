//! Picking, placing and regrouping elements.

pub(crate) use polyad_array::raw::iota;
use polyad_array::{Array, Index, Operand, PadMode, Selector, Slice, raw};
use polyad_core::layout::checked_size;
use polyad_core::{DType, Order, Result, Tuple, bail, resolve_axis};
use polyad_trace::scan;

pub(crate) fn slice_along(x: &Array, axis: usize, part: impl Into<Index>) -> Result<Array> {
    x.slice(&[vec![Index::from(..); axis], vec![part.into()]].concat())
}

/// A vector as an array of `rank` axes that varies along `axis`.
pub(crate) fn along(vector: &Array, axis: usize, rank: usize) -> Result<Array> {
    let trailing = rank.saturating_sub(axis + 1);
    vector.reshape(&[-1])?.slice(&[vec![Index::from(..)], vec![Index::NewAxis; trailing]].concat())
}

/// The pieces of these `lengths`, which must cover the axis.
pub(crate) fn split(x: &Array, lengths: &[usize], axis: usize) -> Result<Vec<Array>> {
    let (len, mut end) = (x.shape()[axis], 0);
    if lengths.iter().sum::<usize>() != len {
        bail!(Shape, "run", "the lengths {} do not add up to {len}", Tuple(lengths));
    }
    let piece = |len: &usize| {
        end += len;
        slice_along(x, axis, end - len..end)
    };
    lengths.iter().map(piece).collect()
}

/// `x` with margins added; a negative margin cuts instead. Constant margins hold `filler`, if it is
/// given.
pub(crate) fn pad(
    x: &Array,
    margins: &[[i64; 2]],
    mode: PadMode,
    filler: Option<&Array>,
) -> Result<Array> {
    if margins.len() != x.ndim() {
        bail!(Shape, "run", "there are margins for {} axes, not {}", margins.len(), x.ndim());
    }
    let (mut kept, mut widths) = (Vec::new(), Vec::new());
    for (&[before, after], &len) in margins.iter().zip(x.shape()) {
        // A cut that is longer than the axis goes on into the opposite margin.
        let left =
            |own: i64, opposite: i64| own.max(0) + opposite.saturating_add(len as i64).min(0);
        let cut = |margin: i64| len.min(margin.min(0).unsigned_abs() as usize);
        if before.saturating_add(after).saturating_add(len as i64) < 0 {
            bail!(Shape, "run", "margins of {before} and {after} cut more than {len} elements");
        }
        kept.push(Index::from(cut(before)..len - cut(after)));
        widths.push([left(before, after), left(after, before)].map(|width| width as usize));
    }
    let x = x.slice(&kept)?;
    let padded = x.pad(&widths, mode)?;
    let Some(filler) = filler.filter(|_| mode == PadMode::Constant) else { return Ok(padded) };
    let inside =
        widths.iter().zip(x.shape()).map(|([before, _], len)| (*before..before + len).into());
    let mut filled = Array::full(padded.shape(), filler.reshape(&[0_usize; 0])?, x.dtype())?;
    filled.slice_mut(&Vec::from_iter(inside))?.assign(&x)?;
    Ok(filled)
}

/// Splits index `tuples`, which lie along the last axis, into an index array for each axis. A tuple
/// may have at most `most` entries.
fn components(tuples: &Array, most: usize) -> Result<Vec<Array>> {
    if tuples.shape().last().is_none_or(|&len| len > most) {
        bail!(Shape, "run", "indices of shape {} do not fit {most} axes", Tuple(tuples.shape()));
    }
    raw::to_indices("run", tuples)?.unstack(-1)
}

/// The sub-arrays of `x` at the index `tuples`. The first `batched` axes of both are batch axes,
/// and each tuple indexes within its own batch element.
pub(crate) fn gather_tuples(x: &Array, tuples: &Array, batched: usize) -> Result<Array> {
    let batch = x.shape().get(..batched).filter(|_| batched < tuples.ndim());
    let Some(batch) = batch.filter(|batch| tuples.shape().starts_with(batch)) else {
        let (x, tuples) = (Tuple(x.shape()), Tuple(tuples.shape()));
        bail!(Shape, "run", "shapes {x} and {tuples} do not share {batched} first axes");
    };
    let list = &tuples.shape()[..tuples.ndim() - 1];
    let batch = batch.iter().enumerate().map(|(axis, &len)| raw::iota_along(len, axis, list.len()));
    let mut indices = batch.collect::<Result<Vec<_>>>()?;
    indices.extend(components(tuples, x.ndim() - batched)?);
    let picked = x.index(&Vec::from_iter(indices.iter().map(Selector::from)))?;
    picked.broadcast_to(&[list, &x.shape()[indices.len()..]].concat())
}

/// How a scatter combines the updates for one position with the value that is already there.
#[derive(Clone, Copy)]
pub(crate) enum Merge {
    Last,
    Sum,
    Mean,
    With(fn(&Array, &Array) -> Result<Array>),
}

/// `x` with `updates` at the index `tuples`.
pub(crate) fn scatter_tuples(
    x: &Array,
    tuples: &Array,
    updates: &Array,
    merge: Merge,
) -> Result<Array> {
    let indices = components(tuples, x.ndim())?;
    scatter(x, &indices, &tuples.shape()[..tuples.ndim() - 1], updates, merge)
}

/// `x` with `updates` at the `indices` of its first axes, which broadcast to the shape `list`.
pub(crate) fn scatter(
    x: &Array,
    indices: &[Array],
    list: &[usize],
    updates: &Array,
    merge: Merge,
) -> Result<Array> {
    let (indexed, rest) = x.shape().split_at(indices.len());
    if updates.shape() != [list, rest].concat() {
        let (given, needed) = (Tuple(updates.shape()), [list, rest].concat());
        bail!(Shape, "run", "the updates have shape {given}, not {}", Tuple(&needed));
    }
    let wrapped = |(index, &len): (&Array, &usize)| index.less(0)?.select(index.add(len)?, index);
    let positions = match indices.iter().zip(indexed).map(wrapped).collect::<Result<Vec<_>>>()? {
        indices if indices.is_empty() => Array::scalar(0_i64),
        indices => Array::ravel_multi_index(&indices, indexed, Order::C)?,
    };
    let [count, row_count, width] = [list, indexed, rest].map(|shape| checked_size("run", shape));
    let (count, row_count, width) = (count?, row_count?, width?);
    let positions = positions.broadcast_to(list)?.reshape(&[count])?;
    let (mut rows, updates) = (x.reshape(&[row_count, width])?, updates.reshape(&[count, width])?);
    match merge {
        Merge::Last => rows.assign_at(&[(&positions).into()], &updates)?,
        Merge::Sum => rows.add_at(&positions, &updates, 0)?,
        Merge::Mean => {
            let wide = if x.dtype().is_inexact() { DType::F64 } else { x.sum(..)?.dtype() };
            let (mut sums, mut counts) = (rows.astype(wide)?, Array::ones(&[row_count, 1], wide)?);
            sums.add_at(&positions, updates.astype(wide)?, 0)?;
            counts.add_at(&positions, 1, 0)?;
            let means =
                if wide == DType::F64 { sums.divide(counts) } else { sums.floor_divide(counts) };
            rows = means?.astype(x.dtype())?;
        }
        Merge::With(join) => {
            let step = |mut rows: Array, (position, update): &(Array, Array)| {
                let joined = join(&rows.take(position, 0)?, update)?;
                rows.assign_at(&[position.into()], joined)?;
                Ok((rows, ()))
            };
            rows = scan(step, rows, &(positions, updates))?.0;
        }
    }
    rows.reshape(x.shape())
}

/// `on` where the position along a new `axis` of `depth` equals the index, and elsewhere `off`.
pub(crate) fn one_hot<'a>(
    indices: &Array,
    depth: usize,
    axis: i64,
    [off, on]: [impl Into<Operand<'a>>; 2],
) -> Result<Array> {
    let axis = resolve_axis("run", axis as isize, indices.ndim() + 1)?;
    let positions = raw::iota_along(depth, axis, indices.ndim() + 1)?;
    indices.expand_dims(axis)?.equal(positions)?.select(on, off)
}

/// For each `i` along the axis `batch`, reverses the first `lengths[i]` steps along the axis
/// `time`.
pub(crate) fn reverse_sequences(
    x: &Array,
    lengths: &Array,
    [time, batch]: [i64; 2],
) -> Result<Array> {
    let [time, batch] = [time, batch].map(|axis| resolve_axis("run", axis as isize, x.ndim()));
    let (time, batch) = (time?, batch?);
    if time == batch || lengths.shape() != [x.shape()[batch]] {
        bail!(
            Shape,
            "run",
            "the batch axis must not be the time axis, and each batch element needs a length"
        );
    }
    let steps = raw::iota_along(x.shape()[time], time, x.ndim())?;
    let lengths = along(&lengths.astype(DType::I64)?, batch, x.ndim())?;
    let sources = steps.less(&lengths)?.select(lengths.subtract(1)?.subtract(&steps)?, &steps)?;
    x.take_along_axis(&sources, time as isize)
}

/// Moves blocks of `side` by `side` from the channels of `(batch, channels, height, width)` into
/// the spatial axes. If `is_square_last`, the position within a block varies fastest along the
/// channels, and otherwise slowest.
pub(crate) fn depth_to_space(x: &Array, side: usize, is_square_last: bool) -> Result<Array> {
    let [batch, channels, height, width] = image_shape(x)?;
    let channels = channels / (side * side);
    let parts = match is_square_last {
        true => x.reshape(&[batch, channels, side, side, height, width])?,
        false => x.reshape(&[batch, side, side, channels, height, width])?.moveaxis(3, 1)?,
    };
    parts.permute_dims(&[0, 1, 4, 2, 5, 3])?.reshape(&[
        batch,
        channels,
        height * side,
        width * side,
    ])
}

/// The reverse of [`depth_to_space`].
pub(crate) fn space_to_depth(x: &Array, side: usize, is_square_last: bool) -> Result<Array> {
    let [batch, channels, height, width] = image_shape(x)?;
    let (height, width) = (height / side, width / side);
    let order = if is_square_last { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
    let parts = x.reshape(&[batch, channels, height, side, width, side])?.permute_dims(&order)?;
    parts.reshape(&[batch, channels * side * side, height, width])
}

fn image_shape(x: &Array) -> Result<[usize; 4]> {
    let Ok(shape) = x.shape().try_into() else {
        bail!(Shape, "run", "shape {} is not that of a batch of images", Tuple(x.shape()));
    };
    Ok(shape)
}

/// Python's `start:stop:step`.
pub(crate) fn stepping(start: Option<i64>, stop: Option<i64>, step: i64) -> Index {
    let [start, stop] = [start, stop].map(|end| end.map(|end| end as isize));
    Index::Slice(Slice { start, stop, step: step as isize })
}
