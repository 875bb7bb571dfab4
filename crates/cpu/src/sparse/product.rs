//! A sparse matrix, or its transpose, times a dense one.

use std::iter::zip;

use polyad_core::{Dense, Operand};
use polyad_runtime::{available_threads, for_each_item, grain};
use polyad_simd::{prefetch, vectorized};

use super::matrix::{Matrix, Outcome, Position, blank, contents, elements, zeros};
use super::share::{Stretch, stretches, task_count, try_each};
use crate::arithmetic::Arithmetic;

/// The size of the sums that stay in registers during one row: half of AVX2's registers.
const REGISTER_BYTES: usize = 256;

/// How many entries ahead the dense rows are prefetched. The end of each sparse row is a
/// mispredicted branch, so the CPU cannot run that far ahead by itself.
const LOOKAHEAD: usize = 24;

/// A vector of this size stays in L2, where prefetching would cost more than it saves.
const CACHED_BYTES: usize = 512 << 10;

/// Some entries of one sparse row.
#[derive(Clone, Copy)]
struct Run<'a, I, T> {
    indices: &'a [I],
    values: &'a [T],
    /// The same number of indices from further on, for prefetching.
    upcoming: &'a [I],
}

impl<I: Position, T: Arithmetic> Run<'_, I, T> {
    /// Each entry's index and value. It also prefetches `N` elements of later rows of `dense`.
    #[inline(always)]
    fn iter<const N: usize>(
        self,
        dense: *const T,
        width: usize,
    ) -> impl Iterator<Item = (usize, T)> {
        zip(zip(self.indices, self.values), self.upcoming).map(
            #[inline(always)]
            move |((index, &value), later)| {
                let row = dense.wrapping_add(later.get().wrapping_mul(width));
                for line in 0..size_of::<[T; N]>().div_ceil(64) {
                    prefetch(row.wrapping_byte_add(64 * line));
                }
                (index.get(), value)
            },
        )
    }
}

/// A dense matrix in C order.
#[derive(Clone, Copy)]
struct Rows<'a, T> {
    elements: &'a [T],
    count: usize,
    width: usize,
}

impl<'a, T: Arithmetic> Rows<'a, T> {
    fn of(x: &Operand<'a>) -> Self {
        let &[count, width] = x.shape() else { panic!("{x:?} is not a matrix") };
        Self { elements: elements(x), count, width }
    }

    /// What one entry of the sparse matrix costs, in bytes moved.
    fn cost(&self) -> usize {
        48 + self.width * size_of::<T>()
    }

    /// `N` elements of a row, from `column` on.
    #[inline(always)]
    fn piece<const N: usize>(&self, row: usize, column: usize) -> Option<&'a [T; N]> {
        (row < self.count).then_some(())?;
        self.elements.get(row * self.width + column..)?.first_chunk()
    }
}

impl Stretch {
    /// Whether, in a sample, most rows have their entries beside those of the row before, as a mesh's do.
    /// The CPU prefetches for those by itself.
    fn is_banded<I: Position, T: Arithmetic>(&self, a: Matrix<I, T>) -> bool {
        const SAMPLES: usize = 8;
        let columns = |row: usize| {
            let ends = a.pointers.get(row..row + 2)?;
            Some(a.entries(ends[0].get()..ends[1].get())?.0)
        };
        let follows = |sample: &usize| {
            let row = self.rows.start + self.rows.len() * sample / SAMPLES;
            columns(row).zip(columns(row + 1)).is_some_and(|(own, next)| {
                own.len() == next.len()
                    && zip(own, next).all(|(a, b)| a.get().abs_diff(b.get()) <= 8)
            })
        };
        (0..SAMPLES).filter(follows).count() > SAMPLES / 2
    }

    /// Calls `visit` with each row's number and its entries within the stretch. The last call is
    /// for the row that continues past the stretch's end.
    #[inline(always)]
    fn for_each_row<'a, I: Position, T: Arithmetic>(
        &self,
        a: Matrix<'a, I, T>,
        mut visit: impl FnMut(usize, Run<'a, I, T>) -> Option<()>,
    ) -> Option<()> {
        let mut start = self.entries.start;
        for row in self.rows.start..a.rows().min(self.rows.end + 1) {
            let end =
                if row < self.rows.end { a.pointers[row + 1].get() } else { self.entries.end };
            let (indices, values) = a.entries(start..end)?;
            visit(row, Run { indices, values, upcoming: a.upcoming(start..end, LOOKAHEAD)? })?;
            start = end;
        }
        Some(())
    }
}

pub(super) fn multiply<I: Position, T: Arithmetic>(a: Matrix<I, T>, x: &Operand) -> Outcome<Dense> {
    /// With fewer steps in a task, its unfinished row would be much of its work.
    const FEWEST_STEPS: usize = 16;

    let (dtype, x) = (x.dtype(), Rows::<T>::of(x));
    let mut result = blank(dtype, &[a.rows(), x.width])?;
    if result.layout().size() == 0 {
        return Ok(result);
    }
    let steps = a.rows() + a.values.len();
    let count = task_count(steps, x.cost()).min(steps.div_ceil(FEWEST_STEPS));
    let stretches = stretches(a.pointers, a.values.len(), count);
    let mut unfinished = blank(dtype, &[count, x.width])?;
    let (out, unfinished) = (contents::<T>(&mut result), contents::<T>(&mut unfinished));

    let mut rest = &mut *out;
    let pieces = zip(&stretches, unfinished.chunks_mut(x.width)).map(|(stretch, unfinished)| {
        Some((stretch, rest.split_off_mut(..stretch.rows.len() * x.width)?, unfinished))
    });
    try_each(pieces, |(stretch, out, unfinished)| match x.width {
        1 if size_of_val(x.elements) <= CACHED_BYTES || stretch.is_banded(a) => {
            dot_rows(a, stretch, x.elements, out, &mut unfinished[0])
        }
        1 => {
            let mut targets = out.iter_mut().chain(unfinished);
            stretch.for_each_row(a, |_, row| {
                *targets.next()? = dot(row.iter::<1>(x.elements.as_ptr(), 1), x.elements)?;
                Some(())
            })
        }
        _ => vectorized!(|| {
            let mut targets = out.chunks_exact_mut(x.width).chain([unfinished]);
            stretch.for_each_row(
                a,
                #[inline(always)]
                |_, row| combine(row, x, targets.next()?),
            )
        }),
    })?;
    for (stretch, part) in zip(&stretches, unfinished.chunks(x.width)) {
        add(&mut out[stretch.rows.end * x.width..], part);
    }
    Ok(result)
}

/// The product of a stretch with a vector that needs no prefetching.
#[inline(never)]
fn dot_rows<I: Position, T: Arithmetic>(
    a: Matrix<I, T>,
    stretch: &Stretch,
    x: &[T],
    out: &mut [T],
    unfinished: &mut T,
) -> Option<()> {
    let mut start = stretch.entries.start;
    let mut dot_up_to = |end: usize| {
        let (indices, values) = a.entries(std::mem::replace(&mut start, end)..end)?;
        dot(zip(indices, values).map(|(index, &value)| (index.get(), value)), x)
    };
    for (target, end) in zip(out, a.pointers.get(stretch.rows.start + 1..)?) {
        *target = dot_up_to(end.get())?;
    }
    *unfinished =
        if stretch.rows.end < a.rows() { dot_up_to(stretch.entries.end)? } else { T::ZERO };
    Some(())
}

#[inline(always)]
fn dot<T: Arithmetic>(row: impl Iterator<Item = (usize, T)>, x: &[T]) -> Option<T> {
    // Two sums take turns, so that a long row does not wait on each addition.
    let mut sums = (T::ZERO, T::ZERO);
    for (index, value) in row {
        sums = (sums.1, sums.0.plus(value.times(*x.get(index)?)));
    }
    Some(sums.0.plus(sums.1))
}

/// Sets `out` to the rows of `x` that the entries name, weighted by their values.
#[inline(always)]
fn combine<I: Position, T: Arithmetic>(row: Run<I, T>, x: Rows<T>, out: &mut [T]) -> Option<()> {
    let done = combine_by::<32, _, _>(row, x, out, 0)?;
    let done = combine_by::<16, _, _>(row, x, out, done)?;
    let done = combine_by::<8, _, _>(row, x, out, done)?;
    let done = combine_by::<4, _, _>(row, x, out, done)?;
    let done = combine_by::<2, _, _>(row, x, out, done)?;
    combine_by::<1, _, _>(row, x, out, done).map(drop)
}

/// Carries on from column `done`, `N` at a time, and tells how far that gets.
#[inline(always)]
fn combine_by<const N: usize, I: Position, T: Arithmetic>(
    row: Run<I, T>,
    x: Rows<T>,
    out: &mut [T],
    mut done: usize,
) -> Option<usize> {
    if size_of::<[T; N]>() > REGISTER_BYTES {
        return Some(done);
    }
    for target in out[done..].as_chunks_mut::<N>().0 {
        let mut sums = [T::ZERO; N];
        for (index, value) in row.iter::<N>(x.elements.as_ptr().wrapping_add(done), x.width) {
            add_multiple(&mut sums, value, x.piece::<N>(index, done)?);
        }
        (*target, done) = (sums, done + N);
    }
    Some(done)
}

#[inline(always)]
fn add_multiple<T: Arithmetic>(sums: &mut [T], factor: T, x: &[T]) {
    zip(sums, x).for_each(|(sum, &x)| *sum = sum.plus(factor.times(x)));
}

fn add<T: Arithmetic>(sums: &mut [T], x: &[T]) {
    zip(sums, x).for_each(|(sum, &x)| *sum = sum.plus(x));
}

/// Any entry may add to any row of the result, so each thread fills its own copy. Threads are added
/// only if there are enough entries to be worth another copy.
pub(super) fn multiply_transposed<I: Position, T: Arithmetic>(
    a: Matrix<I, T>,
    columns: usize,
    x: &Operand,
) -> Outcome<Dense> {
    let (dtype, x) = (x.dtype(), Rows::<T>::of(x));
    assert_eq!(a.rows(), x.count);
    let mut result = zeros(dtype, &[columns, x.width])?;
    let (size, entries) = (result.layout().size(), a.values.len());
    if size == 0 {
        return Ok(result);
    }
    let count =
        task_count(entries, x.cost()).min(available_threads()).min(1 + entries / (2 * columns));
    let mut others = zeros(dtype, &[count - 1, size])?;
    let (out, others) = (contents::<T>(&mut result), contents::<T>(&mut others));

    let targets = [&mut *out].into_iter().chain(others.chunks_mut(size));
    try_each(zip(stretches(a.pointers, entries, count), targets).map(Some), |(stretch, out)| {
        if x.width == 1 {
            return stretch.for_each_row(a, |row, entries| {
                let factor = x.elements[row];
                zip(entries.indices, entries.values).try_for_each(|(index, value)| {
                    out.get_mut(index.get()).map(|sum| *sum = sum.plus(value.times(factor)))
                })
            });
        }
        vectorized!(|| {
            stretch.for_each_row(
                a,
                #[inline(always)]
                |row, entries| {
                    spread(entries, &x.elements[row * x.width..][..x.width], columns, out)
                },
            )
        })
    })?;
    if count > 1 {
        let piece = grain(count * size_of::<T>());
        for_each_item(out.chunks_mut(piece).enumerate(), |(number, sums)| {
            others.chunks(size).for_each(|other| add(sums, &other[number * piece..]));
        });
    }
    Ok(result)
}

/// Adds `x`, weighted by each entry's value, to the row of `out` that the entry names.
#[inline(always)]
fn spread<I: Position, T: Arithmetic>(
    row: Run<I, T>,
    x: &[T],
    rows: usize,
    out: &mut [T],
) -> Option<()> {
    for (index, value) in row.iter::<16>(out.as_ptr(), x.len()) {
        (index < rows).then_some(())?;
        add_multiple(&mut out[index * x.len()..][..x.len()], value, x);
    }
    Some(())
}
