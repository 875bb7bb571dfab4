//! Stacks of small matrices, a group at a time, with one matrix in each lane of the vectors.
//!
//! Every lane takes the same steps, so nothing is mispredicted and no vector is part empty.

mod elimination;
mod group;
mod split_vector;

use std::ops::Range;

use group::{Group, PerLane, lanes, with_groups};
use polyad_linalg::Number;

use crate::base::Scalar;
use crate::base::batch::{self, Outputs};
use crate::base::stack::{Diagonal, Stack, Triangle};
use crate::direct::determinant::Determinant;
use crate::error::{Fault, Result};

/// The most rows or columns. It bounds the scratch memory.
const MAX_SIDE: usize = 24;

/// Up to this side, this method is quicker even for a single matrix.
const SINGLE_MATRIX_SIDE: usize = 8;

/// Whether `count` matrices of side `n`, with `cols` columns on the right, should use this module.
pub fn suits<T: Scalar>(count: usize, n: usize, cols: usize) -> bool {
    let side = n.max(cols);
    side <= SINGLE_MATRIX_SIDE || side <= MAX_SIDE && 2 * count >= lanes::<T>()
}

/// Calls `work` on each group of matrices, with its outputs and two groups of scratch: an `(n, n)`
/// and an `(n, cols)` one.
fn each_group<T: Scalar, O: Outputs>(
    [count, n, cols]: [usize; 3],
    outputs: O,
    work: impl Fn(Range<usize>, O, &mut Group<T>, &mut Group<T>) -> Result + Sync,
) -> Result {
    let cycles = n * (n + cols) * (n + 8) * T::COST / lanes::<T>() + 8;
    batch::each_run(count, lanes::<T>(), cycles, outputs, &|run, mut outputs| {
        with_groups([(n, n), (n, cols)], |[mut a, mut b]| {
            run.clone().step_by(lanes::<T>()).try_for_each(|start| {
                let members = start..run.end.min(start + lanes::<T>());
                let outputs = outputs.take(members.len(), run.end - start);
                work(members, outputs, &mut a, &mut b)
            })
        })
        .map_err(|fault| fault.at(run.start))?
    })
}

/// Reports the first member whose flag is zero.
fn check<T: Scalar>(flags: &PerLane<T>, members: Range<usize>, fault: Fault) -> Result {
    let failed = members.zip(flags).find(|&(_, &flag)| flag == T::Real::ZERO);
    failed.map_or(Ok(()), |(index, _)| Err(fault.at(index)))
}

/// Solves for `b`, or inverts if there is none.
pub fn solve<T: Scalar>(count: usize, a: Stack<T>, b: Option<Stack<T>>, x: &mut [T]) -> Result {
    let cols = b.map_or(a.rows, |b| b.cols);
    each_group([count, a.rows, cols], x, |members, x, left, right| {
        left.load(a, members.clone());
        match b {
            Some(b) => right.load(b, members.clone()),
            None => right.fill_identity(),
        }
        elimination::reduce_to_upper(left, right);
        let flags = elimination::substitute(left, Triangle::Upper, Diagonal::Stored, right);
        right.store(x);
        check::<T>(&flags, members, Fault::Singular)
    })
}

pub fn solve_triangular<T: Scalar>(
    count: usize,
    (t, triangle, diagonal): (Stack<T>, Triangle, Diagonal),
    b: Stack<T>,
    x: &mut [T],
) -> Result {
    each_group([count, t.rows, b.cols], x, |members, x, left, right| {
        left.load(t, members.clone());
        right.load(b, members.clone());
        let flags = elimination::substitute(left, triangle, diagonal, right);
        right.store(x);
        check::<T>(&flags, members, Fault::Singular)
    })
}

/// Hands each determinant to `emit`, with the outputs of its group and its index among them.
pub fn determinants<T: Scalar, O: Outputs>(
    a: Stack<T>,
    outputs: O,
    emit: impl Fn(Determinant, &mut O, usize) + Sync,
) -> Result {
    each_group([a.count, a.rows, 0], outputs, |members, mut outputs, group, nothing| {
        group.load(a, members.clone());
        let signs = elimination::reduce_to_upper(group, nothing);
        for (lane, &sign) in signs.iter().enumerate().take(members.len()) {
            let pivots = (0..a.rows).map(|k| group.item(lane, k, k));
            emit(Determinant::from_pivots(pivots, sign < T::Real::ZERO), &mut outputs, lane);
        }
        Ok(())
    })
}

pub fn cholesky<T: Scalar>(a: Stack<T>, triangle: Triangle, out: &mut [T]) -> Result {
    each_group([a.count, a.rows, 0], out, |members, out, group, _| {
        group.load(a, members.clone());
        let flags = elimination::cholesky(group, triangle);
        group.store(out);
        check::<T>(&flags, members, Fault::NotPositiveDefinite)
    })
}
