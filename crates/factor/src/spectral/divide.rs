//! Divide and conquer for tridiagonal (Cuppen, 1981) and bidiagonal (Gu and Eisenstat, 1995) bands.
//!
//! The indices are halved until the parts are small. A part of a bidiagonal matrix has all of its
//! columns, but its last row is left to the merge that joins it to the next part.

use std::ops::Range;

use polyad_runtime::{Scratch, available_threads, try_for_each_item};

use super::merge::{Basis, merge_bidiagonal, merge_tridiagonal};
use super::{bidiagonal_qr, tridiagonal_ql};
use crate::base::{Matrix, Real, RowsMut};
use crate::error::Outcome;

/// The largest part that is solved by QR iteration.
const LEAF: usize = 25;

/// With a smaller band, threads are more trouble than help.
const PARALLEL_SIDE: usize = 64;

/// Merging finds singular values only to within a rounding error of the largest. Below this
/// fraction of it too few digits would be left, and QR iteration takes over.
const MERGED_RANGE: f64 = 1e-8;

/// What is tracked of each vector.
#[derive(Clone, Copy, PartialEq)]
enum Tracked {
    Nothing,
    /// The first and the last entry, which are all that a merge needs to find the values.
    Ends,
    Everything,
}

impl Tracked {
    /// What must be tracked to find only the values of a band of side `n`.
    fn for_values(n: usize) -> Self {
        if n <= LEAF { Self::Nothing } else { Self::Ends }
    }
}

/// The vectors of all the parts. Whole ones form a block-diagonal matrix.
struct Bases<R> {
    matrix: Matrix<R>,
    tracked: Tracked,
}

impl<R: Real> Bases<R> {
    /// The unit vectors of each leaf.
    fn new(n: usize, tracked: Tracked) -> Outcome<Self> {
        let width = match tracked {
            Tracked::Nothing => 0,
            Tracked::Ends => 2,
            Tracked::Everything => n,
        };
        let mut matrix = Matrix::zeroed(n, width)?;
        let mut rows = matrix.view_mut();
        match tracked {
            Tracked::Nothing => {}
            Tracked::Ends => parts(n, depth(n)).for_each(|leaf| {
                (rows[(leaf.start, 0)], rows[(leaf.end - 1, 1)]) = (R::ONE, R::ONE);
            }),
            Tracked::Everything => (0..n).for_each(|index| rows[(index, index)] = R::ONE),
        }
        Ok(Self { matrix, tracked })
    }

    /// The vectors of each part at one level.
    fn split(&mut self, level: u32) -> impl Iterator<Item = Basis<'_, R>> {
        let (mut rest, is_whole) = (self.matrix.view_mut(), self.tracked == Tracked::Everything);
        parts(rest.height(), level).map(move |part| {
            let rows = rest.take_rows(part.len());
            Basis { rows: if is_whole { rows.into_block(.., part) } else { rows }, is_whole }
        })
    }
}

/// How often a band of side `n` is halved.
fn depth(n: usize) -> u32 {
    n.div_ceil(LEAF).next_power_of_two().ilog2()
}

fn parts(n: usize, level: u32) -> impl Iterator<Item = Range<usize>> {
    (0..1 << level).map(move |part| (part * n) >> level..((part + 1) * n) >> level)
}

/// One part of the band: a leaf, or two solved halves that are ready to merge.
struct Part<'a, R> {
    d: &'a mut [f64],
    /// The entries to the right of `d`, the last of which may lead out of the part.
    e: &'a mut [f64],
    /// The length of the first half, or `None` at a leaf.
    half: Option<usize>,
    left: Basis<'a, R>,
    right: Basis<'a, R>,
}

/// Calls `solve` on every part, after it has been called on both halves.
fn conquer<R: Real>(
    d: &mut [f64],
    e: &mut [f64],
    [left, right]: &mut [Bases<R>; 2],
    solve: &(dyn Fn(Part<R>) -> Outcome + Sync),
) -> Outcome {
    let (n, depth) = (d.len(), depth(d.len()));
    for level in (0..=depth).rev() {
        let (mut d, mut e) = (&mut *d, &mut *e);
        let halves = parts(n, level + 1).step_by(2);
        let bases = left.split(level).zip(right.split(level));
        let mut level_parts = halves.zip(bases).map(|(half, (left, right))| {
            let len = right.rows.height();
            Part {
                d: d.split_off_mut(..len).unwrap_or_default(),
                e: e.split_off_mut(..len.min(e.len())).unwrap_or_default(),
                half: (level < depth).then_some(half.len()),
                left,
                right,
            }
        });
        // Near the root the parts are too few, and each merge uses the threads itself.
        if n >= PARALLEL_SIDE && (level == depth || 1 << level >= available_threads()) {
            try_for_each_item(level_parts, solve)?;
        } else {
            level_parts.try_for_each(solve)?;
        }
    }
    Ok(())
}

fn solve_tridiagonal<R: Real>(
    d: &mut [f64],
    e: &mut [f64],
    tracked: Tracked,
) -> Outcome<Matrix<R>> {
    let n = d.len();
    // Each cut takes away a matrix of rank one, which its merge puts back.
    for cut in parts(n, depth(n)).skip(1).map(|leaf| leaf.start) {
        d[cut - 1] -= e[cut - 1].abs();
        d[cut] -= e[cut - 1].abs();
    }
    let mut bases = [Bases::new(n, Tracked::Nothing)?, Bases::new(n, tracked)?];
    conquer(d, e, &mut bases, &|Part { d, e, half, right, .. }| match half {
        None => tridiagonal_ql::diagonalise(d, &mut e[..d.len() - 1], right.rows),
        Some(half) => merge_tridiagonal(d, half, e[half - 1], right),
    })?;
    let [_, vectors] = bases;
    Ok(vectors.matrix)
}

/// Replaces the diagonal `d` by the eigenvalues, in no order.
pub fn eigenvalues(d: &mut [f64], e: &mut [f64]) -> Outcome {
    solve_tridiagonal::<f64>(d, e, Tracked::for_values(d.len())).map(drop)
}

/// As [`eigenvalues`], and returns their vectors.
pub fn eigenvectors<R: Real>(d: &mut [f64], e: &mut [f64]) -> Outcome<Matrix<R>> {
    solve_tridiagonal(d, e, Tracked::Everything)
}

fn solve_bidiagonal<R: Real>(
    d: &mut [f64],
    e: &mut [f64],
    [left, right]: [Tracked; 2],
) -> Outcome<[Matrix<R>; 2]> {
    let mut bases = [Bases::new(d.len(), left)?, Bases::new(d.len(), right)?];
    conquer(d, e, &mut bases, &|Part { d, e, half, left, right }| {
        // Only the last part ends with the matrix, and so keeps its last row.
        let rows = if e.len() < d.len() { d.len() } else { d.len() - 1 };
        let (e, d) = (&mut e[..d.len() - 1], &mut d[..rows]);
        match half {
            None => bidiagonal_qr::diagonalise(d, e, left.rows, right.rows),
            Some(half) => merge_bidiagonal(d, half, e[half - 1], left, right),
        }
    })?;
    Ok(bases.map(|basis| basis.matrix))
}

/// Replaces the diagonal `d` of an upper bidiagonal matrix by the singular values, in no order.
pub fn singular_values(d: &mut [f64], e: &mut [f64]) -> Outcome {
    let n = d.len();
    if n > LEAF {
        let (mut values, mut spent) = (Scratch::new(n)?, Scratch::new(n - 1)?);
        values.copy_from_slice(d);
        spent.copy_from_slice(e);
        solve_bidiagonal::<f64>(&mut values, &mut spent, [Tracked::Nothing, Tracked::Ends])?;
        let largest = values.iter().copied().fold(0.0, f64::max);
        if values.iter().all(|&value| value >= MERGED_RANGE * largest) {
            d.copy_from_slice(&values);
            return Ok(());
        }
    }
    let [u, v] = [(); 2].map(|()| RowsMut::<f64>::packed(&mut [], n, 0));
    bidiagonal_qr::diagonalise(d, e, u, v)
}

/// As [`singular_values`], and returns the left and the right vectors.
pub fn singular_vectors<R: Real>(d: &mut [f64], e: &mut [f64]) -> Outcome<[Matrix<R>; 2]> {
    solve_bidiagonal(d, e, [Tracked::Everything; 2])
}
