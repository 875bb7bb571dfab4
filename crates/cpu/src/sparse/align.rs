//! Two matrices' values side by side, on one pattern.

use std::hint::select_unpredictable;

use bytemuck::Pod;
use polyad_core::{DType, Dense};

use super::matrix::{Matrix, Outcome, Position, blank, contents, span};
use super::share::{count_rows, try_each, whole_rows};

/// What one step of a merge costs, in bytes moved.
const COST: usize = 32;

/// The pointers, the indices and each one's values: of the entries in either matrix if `EITHER`,
/// and otherwise of those in both.
pub(super) fn align<I: Position, T: Pod + Send + Sync, const EITHER: bool>(
    a: Matrix<I, T>,
    b: Matrix<I, T>,
    [a_dtype, b_dtype]: [DType; 2],
) -> Outcome<[Dense; 4]> {
    assert_eq!(a.rows(), b.rows());
    let runs = whole_rows(a.rows(), COST, |row| {
        a.pointers[row].get().saturating_add(b.pointers[row].get())
    });
    let mut new_pointers = blank(DType::I64, &[a.rows() + 1])?;
    let pointers = contents(&mut new_pointers);
    let len = count_rows(&runs, pointers, |rows, lengths| {
        for (row, length) in rows.zip(lengths) {
            let (a, b) = (a.row(row)?.0, b.row(row)?.0);
            let in_both = count_common(a, b);
            *length = if EITHER { a.len() + b.len() - in_both } else { in_both } as i64;
        }
        Some(())
    })?;

    let (mut indices, mut left, mut right) =
        (blank(I::DTYPE, &[len])?, blank(a_dtype, &[len])?, blank(b_dtype, &[len])?);
    let mut rest = Aligned {
        indices: contents(&mut indices),
        left: contents(&mut left),
        right: contents(&mut right),
    };
    let pieces = runs
        .into_iter()
        .map(|rows| Some((rows.clone(), rest.split_off(span(pointers, rows)?.len())?)));
    try_each(pieces, |(mut rows, mut out)| {
        rows.try_for_each(|row| {
            let out = out.split_off(span(pointers, row..row + 1)?.len())?;
            out.merge::<EITHER>(a.row(row)?, b.row(row)?)
        })
    })?;
    Ok([new_pointers, indices, left, right])
}

#[inline(always)]
fn count_common<I: Position>(a: &[I], b: &[I]) -> usize {
    let (mut i, mut j, mut common) = (0, 0, 0);
    while let (Some(&x), Some(&y)) = (a.get(i), b.get(j)) {
        common += usize::from(x == y);
        (i, j) = (i + usize::from(x <= y), j + usize::from(y <= x));
    }
    common
}

/// Room for some entries of the result.
struct Aligned<'a, I, T> {
    indices: &'a mut [I],
    left: &'a mut [T],
    right: &'a mut [T],
}

impl<I: Position, T: Pod> Aligned<'_, I, T> {
    #[inline(always)]
    fn split_off(&mut self, len: usize) -> Option<Self> {
        Some(Self {
            indices: self.indices.split_off_mut(..len)?,
            left: self.left.split_off_mut(..len)?,
            right: self.right.split_off_mut(..len)?,
        })
    }

    /// Fills the room from a row of each matrix. Which one comes next is a coin toss, so nothing
    /// branches on it.
    #[inline(always)]
    fn merge<const EITHER: bool>(self, a: (&[I], &[T]), b: (&[I], &[T])) -> Option<()> {
        let (zero, past_the_end) = (T::zeroed(), I::LAST);
        let (mut i, mut j, mut at) = (0, 0, 0);
        while at < self.indices.len() {
            let x = *a.0.get(i).unwrap_or(&past_the_end);
            let y = *b.0.get(j).unwrap_or(&past_the_end);
            if !EITHER && x.max(y) == past_the_end {
                return None;
            }
            self.indices[at] = x.min(y);
            self.left[at] = *select_unpredictable(x <= y, a.1.get(i).unwrap_or(&zero), &zero);
            self.right[at] = *select_unpredictable(y <= x, b.1.get(j).unwrap_or(&zero), &zero);
            (i, j) = (i + usize::from(x <= y), j + usize::from(y <= x));
            at += usize::from(EITHER || x == y);
        }
        Some(())
    }
}
