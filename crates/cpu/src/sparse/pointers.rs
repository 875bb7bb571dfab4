//! Between a row for each entry and a pointer for each row.

use std::mem::replace;

use bytemuck::Pod;
use polyad_core::{DType, Dense};
use polyad_runtime::threads_for;

use super::matrix::{Failure, Outcome, Position, blank, contents, span, zeros};
use super::share::{even_ranges, task_count, try_each, try_each_run, whole_rows};

/// What one entry costs, in bytes moved.
const COST: usize = 8;

pub(super) fn expand<I: Position>(pointers: &[I], len: usize) -> Outcome<Dense> {
    /// A short row is written as a block of this length, which the next rows overwrite in part.
    const BLOCK: usize = 16;
    let mut result = blank(I::DTYPE, &[len])?;
    let mut rest = contents::<I>(&mut result);
    let runs = whole_rows(pointers.len() - 1, COST, |row| pointers[row].get());
    let pieces = runs
        .into_iter()
        .map(|rows| Some((rows.clone(), rest.split_off_mut(..span(pointers, rows)?.len())?)));
    try_each(pieces, |(rows, mut out)| {
        for row in rows {
            let count = span(pointers, row..row + 1)?.len();
            match out.first_chunk_mut() {
                Some(block) if count <= BLOCK => *block = [I::new(row); BLOCK],
                _ => out.get_mut(..count)?.fill(I::new(row)),
            }
            out.split_off_mut(..count)?;
        }
        Some(())
    })?;
    if rest.is_empty() { Ok(result) } else { Err(Failure::Malformed) }
}

pub(super) fn compress<I: Position>(row_of_entry: &[I], rows: usize) -> Outcome<Dense> {
    let mut result = blank(I::DTYPE, &[rows + 1])?;
    let (first, ends) = contents::<I>(&mut result).split_first_mut().expect("it has one more");
    *first = I::new(0);
    let entries_before = |row: usize| row_of_entry.partition_point(|entry| entry.get() < row);
    let runs = even_ranges(rows, task_count(rows + row_of_entry.len(), COST));
    try_each_run(runs, ends, |rows, ends| {
        let entries = entries_before(rows.start)..entries_before(rows.end);
        // Each entry moves its row's end, and then an empty row takes the end before it: no branch.
        ends.fill(I::new(entries.start));
        for (entry, row) in entries.clone().zip(row_of_entry.get(entries)?) {
            *ends.get_mut(row.get().wrapping_sub(rows.start))? = I::new(entry + 1);
        }
        ends.iter_mut().fold(I::new(0), |before, end| {
            *end = before.max(*end);
            *end
        });
        Some(())
    })?;
    Ok(result)
}

/// A counting sort. Each thread reads every entry's row, and places only the entries of its own
/// range of rows. So threads write to separate memory, and the cache has fewer write positions to
/// hold.
pub(super) fn regroup<I: Position, T: Pod + Send + Sync>(
    row_of_entry: &[I],
    columns: &[I],
    values: &[T],
    dtype: DType,
    rows: usize,
) -> Outcome<[Dense; 3]> {
    /// Entries are picked out a block at a time, without a branch, and then placed.
    const BLOCK: usize = 1 << 10;
    /// Past this many, reading the rows again costs more than another thread saves.
    const MOST_THREADS: usize = 8;

    let len = row_of_entry.len();
    let mut results =
        [zeros(I::DTYPE, &[rows + 1])?, blank(I::DTYPE, &[len])?, blank(dtype, &[len])?];
    let [pointers, indices, moved] = &mut results;
    let mut cursors = &mut contents::<I>(pointers)[1..];
    for row in row_of_entry {
        let count = cursors.get_mut(row.get()).ok_or(Failure::Malformed)?;
        *count = I::new(count.get() + 1);
    }
    cursors.iter_mut().fold(0, |start, cursor| start + replace(cursor, I::new(start)).get());

    let threads = threads_for(len.saturating_mul(4 * COST)).min(MOST_THREADS);
    let cut = |entry: usize| {
        let row = cursors.partition_point(|start| entry == len || start.get() < entry);
        (row, cursors.get(row).map_or(len, |start| start.get()))
    };
    let cuts: Vec<_> =
        [(0, 0)].into_iter().chain(even_ranges(len, threads).map(|share| cut(share.end))).collect();
    let (mut indices, mut moved) = (contents::<I>(indices), contents::<T>(moved));
    let pieces = cuts.iter().zip(&cuts[1..]).map(|(&start, &end)| {
        let (rows, entries) = (..end.0 - start.0, ..end.1 - start.1);
        let parts = (indices.split_off_mut(entries)?, moved.split_off_mut(entries)?);
        Some((start, cursors.split_off_mut(rows)?, parts))
    });
    try_each(pieces, |((first_row, first_entry), cursors, (indices, moved))| {
        let mut picked = [0; BLOCK];
        for (block, rows) in (0..).step_by(BLOCK).zip(row_of_entry.chunks(BLOCK)) {
            let mut count = 0;
            for (entry, row) in (block..).zip(rows) {
                picked[count % BLOCK] = entry;
                count += usize::from(row.get().wrapping_sub(first_row) < cursors.len());
            }
            for &entry in &picked[..count] {
                // A cursor ends where the next row starts, which makes it that row's pointer.
                let cursor = cursors.get_mut(row_of_entry[entry].get().wrapping_sub(first_row))?;
                let place = replace(cursor, I::new(cursor.get() + 1)).get() - first_entry;
                *indices.get_mut(place)? = *columns.get(entry)?;
                *moved.get_mut(place)? = *values.get(entry)?;
            }
        }
        Some(())
    })?;
    Ok(results)
}
