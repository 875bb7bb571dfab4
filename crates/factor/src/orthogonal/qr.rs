//! QR, as the LQ factorisation of the adjoint.
//!
//! Each block of rows is reduced by halving (Elmroth and Gustavson, 2000).

use super::Reflectors;
use super::reflector::{Reflector, reflect};
use super::reflectors::{apply_block, complete_triangle, should_block};
use crate::base::{Matrix, Rows, RowsMut, Scalar, transfer};
use crate::error::Outcome;

/// The most rows that are reduced one by one, however long they are.
const LEAF: usize = 8;

/// Writes as many columns of `Q` and rows of `R` as there is room for.
pub fn qr<T: Scalar>(a: Rows<T>, q: RowsMut<T>, r: RowsMut<T>) -> Outcome {
    let (m, n) = (a.height(), a.width());
    let (mut x, mut l) = (Matrix::new(n, m)?, Matrix::new(n, m.min(n))?);
    transfer::adjoint(x.view_mut(), a);
    let mut reflectors = lq(x, l.view_mut())?;
    let (top, mut bottom) = r.split_rows(m.min(n));
    transfer::adjoint(top, l.view());
    bottom.fill_zero();
    if q.width() > 0 {
        let mut rows = Matrix::new(q.width(), m)?;
        reflectors.expand(rows.view_mut())?;
        transfer::adjoint(q, rows.view());
    }
    Ok(())
}

/// Reduces `x` to the lower trapezoid `l`, of as many columns as there are reflectors.
pub fn lq<T: Scalar>(x: Matrix<T>, mut l: RowsMut<T>) -> Outcome<Reflectors<T>> {
    let (height, len, count) = (l.height(), x.view().width(), l.width());
    let mut reflectors = Reflectors::new(x, count, len, 0)?;
    let block_len = reflectors.block_len();
    let (mut x, mut triangles) = (reflectors.vectors.view_mut(), reflectors.triangles.view_mut());
    for start in (0..count).step_by(block_len) {
        let rows = block_len.min(count - start);
        let (l, mut t) = (l.take_rows(rows), triangles.take_rows(rows).into_block(.., ..rows));
        if start + rows < height && should_block::<T>(rows, height - start, len - start) {
            let mut block = x.take_rows(rows);
            reduce_by_halves(block.reborrow(), start, l, t.reborrow())?;
            let u = block.view().block(.., start..);
            complete_triangle(t.reborrow(), u)?;
            apply_block(x.block(.., start..), u, t.view(), 0)?;
            reflectors.completed = start + rows;
        } else if start + rows < height {
            reduce_by_rows(x.reborrow(), start, l, t);
            x.take_rows(rows);
        } else {
            reduce_by_halves(x.take_rows(rows), start, l, t)?;
        }
    }
    transfer::copy(l, x.view().block(.., ..count));
    Ok(reflectors)
}

/// Turns the rows of `x` into reflectors, the first of which starts at column `start`. Their part
/// of the trapezoid goes to `l`, and each `τ` to the diagonal of `t`.
fn reduce_by_halves<T: Scalar>(
    x: RowsMut<T>,
    start: usize,
    l: RowsMut<T>,
    mut t: RowsMut<T>,
) -> Outcome {
    if x.height() <= LEAF || !should_block::<T>(x.height(), x.height(), x.width() - start) {
        reduce_by_rows(x, start, l, t);
        return Ok(());
    }
    let half = (x.height() / 2).next_multiple_of(4);
    let ((mut first, mut second), (first_l, second_l)) = (x.split_rows(half), l.split_rows(half));
    let mut first_t = t.block(..half, ..half);
    reduce_by_halves(first.reborrow(), start, first_l, first_t.reborrow())?;
    let u = first.view().block(.., start..);
    complete_triangle(first_t.reborrow(), u)?;
    apply_block(second.block(.., start..), u, first_t.view(), 0)?;
    reduce_by_halves(second, start + half, second_l, t.into_block(half.., half..))
}

/// As [`reduce_by_halves`], but `x` may have more rows than `l`, which are only transformed.
fn reduce_by_rows<T: Scalar>(
    mut x: RowsMut<T>,
    start: usize,
    mut l: RowsMut<T>,
    mut t: RowsMut<T>,
) {
    for index in 0..l.height() {
        let (col, mut current) = (start + index, x.take_rows(1));
        let ((done, u), l) = (current.row(0).split_at_mut(col), l.row(index));
        let Reflector { tau, beta } = Reflector::new(u);
        l.fill(T::ZERO);
        l[..col].swap_with_slice(done);
        (l[col], t[(index, index)]) = (T::from_real(beta), tau);
        reflect(x.block(.., col..), u, tau);
    }
}
