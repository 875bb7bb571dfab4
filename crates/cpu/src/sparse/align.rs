//! Two matrices' values side by side, on one pattern.
//!
//! Each step of a merge depends on the one before, which is slow. So the rows are merged once,
//! recording only which matrix each index came from. The entries are then moved by that record, in
//! loops whose steps are independent.

use std::hint::select_unpredictable;
use std::iter::zip;
use std::ops::Range;

use bytemuck::Pod;
use polyad_core::{DType, Dense, Operand};

use super::matrix::{Outcome, Position, blank, contents, elements, span, with_bytes};
use super::share::{running_totals, try_each, whole_rows};

/// What one step of a merge costs, in bytes moved.
const COST: usize = 32;

/// The bits of a step: which of the matrices have its index.
const IN_A: u8 = 1;
const IN_B: u8 = 2;
const IN_BOTH: u8 = IN_A | IN_B;

/// The merge of a run of rows.
struct Merge<'a> {
    rows: Range<usize>,
    /// The entries of each matrix.
    entries: [Range<usize>; 2],
    /// The record of the steps. Before the merge, it has room for the most that there could be.
    steps: &'a mut [u8],
}

/// The pointers and indices of the union of the entries if `in_either`, or else of the
/// intersection, and each matrix's values there.
pub(super) fn align<I: Position>(
    a: &[Operand],
    b: &[Operand],
    in_either: bool,
) -> Outcome<[Dense; 4]> {
    let pointers = [elements::<I>(&a[0]), elements(&b[0])];
    let indices = [elements::<I>(&a[1]), elements(&b[1])];
    assert_eq!(pointers[0].len(), pointers[1].len());
    let rows = pointers[0].len() - 1;
    let mut room = blank(DType::U8, &[indices[0].len() + indices[1].len()])?;
    let mut room = contents::<u8>(&mut room);
    let plan = |rows: Range<usize>| {
        let entries = [span(pointers[0], rows.clone())?, span(pointers[1], rows.clone())?];
        let steps = room.split_off_mut(..entries[0].len().checked_add(entries[1].len())?)?;
        Some(Merge { rows, entries, steps })
    };
    let runs =
        whole_rows(rows, COST, |row| pointers[0][row].get().saturating_add(pointers[1][row].get()));
    let mut merges: Vec<_> = runs.into_iter().map(plan).collect();

    let mut new_pointers = blank(DType::I64, &[rows + 1])?;
    let starts = contents::<i64>(&mut new_pointers);
    let mut lengths = &mut starts[1..];
    let pieces = merges.iter_mut().map(|merge| {
        let merge = merge.as_mut()?;
        Some((lengths.split_off_mut(..merge.rows.len())?, merge))
    });
    try_each(pieces, |(lengths, merge)| merge.take_steps(pointers, indices, in_either, lengths))?;
    let (len, merges) = (running_totals(starts), Vec::from_iter(merges.into_iter().flatten()));

    let mover = Mover { merges: &merges, starts, len, in_either };
    let new_indices = mover.fill::<I>(I::DTYPE, |merge, out| {
        let (a, b) =
            (indices[0].get(merge.entries[0].clone())?, indices[1].get(merge.entries[1].clone())?);
        let (mut i, mut j, none) = (0, 0, I::new(0));
        replay(merge.steps, in_either, out, |step| {
            let index =
                *select_unpredictable(step & IN_A != 0, a.get(i), b.get(j)).unwrap_or(&none);
            (i, j) = (i + usize::from(step & IN_A != 0), j + usize::from(step & IN_B != 0));
            index
        });
        Some(())
    })?;
    let [left, right] = [(0, &a[2]), (1, &b[2])]
        .map(|(side, values)| with_bytes!(values.dtype(), T => mover.values::<T>(side, values)));
    Ok([new_pointers, new_indices, left?, right?])
}

impl Merge<'_> {
    /// Notes the steps, and the length of each row of the result.
    fn take_steps<I: Position>(
        &mut self,
        pointers: [&[I]; 2],
        indices: [&[I]; 2],
        in_either: bool,
        lengths: &mut [i64],
    ) -> Option<()> {
        let mut taken = 0;
        for (row, length) in zip(self.rows.clone(), lengths) {
            let a = indices[0].get(span(pointers[0], row..row + 1)?)?;
            let b = indices[1].get(span(pointers[1], row..row + 1)?)?;
            let count = merge_row(a, b, self.steps.get_mut(taken..)?)?;
            *length = if in_either { count } else { a.len() + b.len() - count } as i64;
            taken += count;
        }
        self.steps = self.steps.split_off_mut(..taken)?;
        Some(())
    }
}

/// Writes the steps that merge two rows, and returns their number. It does not branch on which row
/// comes next, because that is unpredictable.
#[inline(always)]
fn merge_row<I: Position>(a: &[I], b: &[I], steps: &mut [u8]) -> Option<usize> {
    /// A short tail is written as a block of this length, which the next row overwrites in part.
    const BLOCK: usize = 16;
    let (mut i, mut j, mut taken) = (0, 0, 0);
    while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
        *steps.get_mut(taken)? = u8::from(x <= y) * IN_A + u8::from(y <= x) * IN_B;
        (i, j, taken) = (i + usize::from(x <= y), j + usize::from(y <= x), taken + 1);
    }
    let (tail, step) = (a.len() - i + b.len() - j, if i < a.len() { IN_A } else { IN_B });
    match steps[taken..].first_chunk_mut() {
        Some(block) if tail <= BLOCK => *block = [step; BLOCK],
        _ => steps.get_mut(taken..taken + tail)?.fill(step),
    }
    Some(taken + tail)
}

/// Fills `out` with what `next` gives for each step, or only for those that are in both matrices.
#[inline(always)]
fn replay<T>(steps: &[u8], in_either: bool, out: &mut [T], mut next: impl FnMut(u8) -> T) {
    if in_either {
        return zip(out, steps).for_each(|(out, &step)| *out = next(step));
    }
    let mut at = 0;
    for &step in steps {
        let Some(out) = out.get_mut(at) else { break };
        *out = next(step);
        at += usize::from(step == IN_BOTH);
    }
}

/// Makes the parts of the result that have an element for each entry.
struct Mover<'a> {
    merges: &'a [Merge<'a>],
    starts: &'a [i64],
    len: usize,
    in_either: bool,
}

impl Mover<'_> {
    fn fill<T: Pod + Send>(
        &self,
        dtype: DType,
        write: impl Fn(&Merge, &mut [T]) -> Option<()> + Sync,
    ) -> Outcome<Dense> {
        let mut result = blank(dtype, &[self.len])?;
        let mut rest = contents::<T>(&mut result);
        let pieces = self.merges.iter().map(|merge| {
            Some((merge, rest.split_off_mut(..span(self.starts, merge.rows.clone())?.len())?))
        });
        try_each(pieces, |(merge, out)| write(merge, out))?;
        Ok(result)
    }

    /// The values of the first matrix if `side` is 0, and of the second if it is 1.
    fn values<T: Pod + Send + Sync>(&self, side: usize, values: &Operand) -> Outcome<Dense> {
        let (all, zero) = (elements::<T>(values), T::zeroed());
        self.fill::<T>(values.dtype(), |merge, out| {
            let (values, mut at) = (all.get(merge.entries[side].clone())?, 0);
            replay(merge.steps, self.in_either, out, |step| {
                let is_stored = step >> side & 1 == 1;
                let value =
                    *select_unpredictable(is_stored, values.get(at).unwrap_or(&zero), &zero);
                at += usize::from(is_stored);
                value
            });
            Some(())
        })
    }
}
