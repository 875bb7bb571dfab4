//! The product of two sparse matrices, row by row: Gustavson's algorithm. One pass counts each row's
//! entries, so that the next can write them in their final place.

use std::iter::zip;
use std::mem::{replace, take};
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use polyad_core::{DType, Dense};
use polyad_runtime::available_threads;
use polyad_simd::prefetch;

use super::matrix::{Matrix, Outcome, Position, blank, contents, span, zeros};
use super::share::{running_totals, try_each, try_each_run, whole_rows};
use crate::arithmetic::Arithmetic;

/// What one product costs, in bytes moved.
const COST: usize = 64;
const BITS: usize = u64::BITS as usize;

/// A factor, and the indices and values of the row that it scales.
type Term<'a, I, T> = (T, (&'a [I], &'a [T]));

pub(super) fn multiply<I: Position, T: Arithmetic>(
    a: Matrix<I, T>,
    b: Matrix<I, T>,
    columns: usize,
    dtype: DType,
) -> Outcome<[Dense; 3]> {
    let mut new_pointers = blank(DType::I64, &[a.rows() + 1])?;
    let pointers = contents::<i64>(&mut new_pointers);
    let by_entries = whole_rows(a.rows(), COST / 4, |row| a.pointers[row].get());
    try_each_run(by_entries, &mut pointers[1..], |rows, lengths| {
        for (row, length) in zip(rows, lengths) {
            let add = |sum: usize, inner: &I| Some(sum + b.row(inner.get())?.0.len());
            *length = a.row(row)?.0.iter().try_fold(0, add)? as i64;
        }
        Some(())
    })?;
    let products = running_totals(pointers);
    let runs = whole_rows(a.rows(), COST, |row| pointers[row] as usize);

    // Each thread needs memory for a dense row, so there must be enough products to justify it.
    let threads =
        available_threads().min(runs.len()).min(1 + products.saturating_mul(8) / columns.max(1));
    let runs = if threads < available_threads() { coarsen(&runs, threads) } else { runs };
    let room = |_| Accumulator::new::<I>(columns, dtype);
    let idle = Mutex::new((0..threads).map(room).collect::<Outcome<Vec<_>>>()?);
    let with_room = |work: &mut dyn FnMut(&mut Accumulator) -> Option<()>| {
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        // The thread count may have been raised since it was read.
        let spare = idle().pop();
        let mut room = spare.or_else(|| room(0).ok())?;
        let outcome = work(&mut room);
        idle().push(room);
        outcome
    };

    try_each_run(runs.iter().cloned(), &mut pointers[1..], |rows, lengths| {
        with_room(&mut |room| room.count(a, b, rows.clone(), lengths))
    })?;
    let len = running_totals(pointers);
    let (mut indices, mut values) = (blank(I::DTYPE, &[len])?, blank(dtype, &[len])?);
    let mut rest = (contents::<I>(&mut indices), contents::<T>(&mut values));
    let pieces = runs.into_iter().map(|rows| {
        let entries = ..span(pointers, rows.clone())?.len();
        Some((rows, rest.0.split_off_mut(entries)?, rest.1.split_off_mut(entries)?))
    });
    try_each(pieces, |(rows, mut indices, mut values)| {
        with_room(&mut |room| {
            let mut sums = room.sums();
            rows.clone().try_for_each(|row| {
                let entries = ..span(pointers, row..row + 1)?.len();
                let terms = terms(a, row, b)?;
                sums.row(terms, indices.split_off_mut(entries)?, values.split_off_mut(entries)?)
            })
        })
    })?;
    Ok([new_pointers, indices, values])
}

/// Each entry in a row of `a`, as its value and the row of `b` that it selects. The end of each row
/// is a mispredicted branch, so later rows are prefetched: first their pointers, then their
/// entries.
#[inline(always)]
fn terms<'a, I: Position, T: Arithmetic>(
    a: Matrix<'a, I, T>,
    row: usize,
    b: Matrix<'a, I, T>,
) -> Option<impl Iterator<Item = Option<Term<'a, I, T>>>> {
    const LOOKAHEAD: usize = 6;
    let entries = span(a.pointers, row..row + 1)?;
    let later =
        zip(a.upcoming(entries.clone(), LOOKAHEAD)?, a.upcoming(entries.clone(), 2 * LOOKAHEAD)?);
    let (indices, values) = a.entries(entries)?;
    Some(zip(zip(indices, values), later).map(
        #[inline(always)]
        move |((inner, &value), (near, far))| {
            prefetch(b.pointers.as_ptr().wrapping_add(far.get()));
            let start = b.pointers.get(near.get())?.get();
            prefetch(b.indices.as_ptr().wrapping_add(start));
            prefetch(b.values.as_ptr().wrapping_add(start));
            Some((value, b.row(inner.get())?))
        },
    ))
}

/// Neighbouring runs joined, so that there are at most `count`.
fn coarsen(runs: &[Range<usize>], count: usize) -> Vec<Range<usize>> {
    let groups = runs.chunks(runs.len().div_ceil(count));
    groups.map(|group| group[0].start..group[group.len() - 1].end).collect()
}

/// One thread's room for a dense row of the result.
struct Accumulator {
    /// For each column, one more than the last row that was seen to have it.
    seen_by: Dense,
    sums: Dense,
    /// A bit for each column, and then a bit for each word of those.
    bits: Dense,
}

impl Accumulator {
    fn new<I: Position>(columns: usize, dtype: DType) -> Outcome<Self> {
        let groups = columns.div_ceil(BITS * BITS);
        Ok(Self {
            seen_by: zeros(I::DTYPE, &[columns])?,
            sums: zeros(dtype, &[columns])?,
            bits: zeros(DType::U64, &[groups * (BITS + 1)])?,
        })
    }

    fn count<I: Position, T: Arithmetic>(
        &mut self,
        a: Matrix<I, T>,
        b: Matrix<I, T>,
        rows: Range<usize>,
        lengths: &mut [i64],
    ) -> Option<()> {
        let seen_by = contents::<I>(&mut self.seen_by);
        for (row, length) in zip(rows, lengths) {
            let (mark, mut count) = (I::new(row + 1), 0);
            for term in terms(a, row, b)? {
                let (_, (columns, _)) = term?;
                for column in columns {
                    count += i64::from(replace(seen_by.get_mut(column.get())?, mark) != mark);
                }
            }
            *length = count;
        }
        Some(())
    }

    fn sums<T: Arithmetic>(&mut self) -> Sums<'_, T> {
        let bits = contents::<u64>(&mut self.bits);
        let (words, groups) = bits.split_at_mut(bits.len() / (BITS + 1) * BITS);
        Sums { sums: contents(&mut self.sums), words, groups }
    }
}

/// All zero between rows.
struct Sums<'a, T> {
    sums: &'a mut [T],
    words: &'a mut [u64],
    groups: &'a mut [u64],
}

impl<T: Arithmetic> Sums<'_, T> {
    /// Writes the sum of a row's `terms`, which has as many entries as `indices`.
    #[inline(always)]
    fn row<'b, I: Position>(
        &mut self,
        terms: impl Iterator<Item = Option<Term<'b, I, T>>>,
        indices: &mut [I],
        values: &mut [T],
    ) -> Option<()> {
        /// How many groups of bits can be read in the time that it takes to sort one index.
        const GROUPS_PER_INDEX: usize = 16;
        let reads_bits = self.groups.len() <= GROUPS_PER_INDEX * indices.len();
        let mut listed = 0;
        for term in terms {
            let (factor, (columns, factors)) = term?;
            for (&index, &value) in zip(columns, factors) {
                let (column, word) = (index.get(), index.get() / BITS);
                let sum = self.sums.get_mut(column)?;
                *sum = sum.plus(factor.times(value));
                let (bit, before) = (1 << (column % BITS), self.words[word]);
                self.words[word] = before | bit;
                if reads_bits {
                    self.groups[word / BITS] |= 1 << (word % BITS);
                } else if before & bit == 0 {
                    *indices.get_mut(listed)? = index;
                    listed += 1;
                }
            }
        }
        if reads_bits {
            listed = self.list_set_bits(indices)?;
        } else {
            indices[..listed].sort_unstable();
            indices[..listed].iter().for_each(|index| self.words[index.get() / BITS] = 0);
        }
        (listed == indices.len()).then_some(())?;
        zip(indices, values)
            .for_each(|(index, value)| *value = replace(&mut self.sums[index.get()], T::ZERO));
        Some(())
    }

    /// Lists the columns whose bits are set, in rising order, and clears them. Tells how many.
    #[inline(always)]
    fn list_set_bits<I: Position>(&mut self, indices: &mut [I]) -> Option<usize> {
        let mut listed = 0;
        for (group, words) in self.groups.iter_mut().enumerate() {
            for word in set_bits(take(words)).map(|bit| group * BITS + bit) {
                for bit in set_bits(take(&mut self.words[word])) {
                    *indices.get_mut(listed)? = I::new(word * BITS + bit);
                    listed += 1;
                }
            }
        }
        Some(listed)
    }
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
