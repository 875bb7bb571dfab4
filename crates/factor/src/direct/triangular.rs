//! Triangular systems, by halving until most of the work is in matrix products.

use polyad_runtime::{cost_of_cycles, threads_for, try_for_each_item};
use polyad_simd::{Simd, with_simd};

use super::midpoint;
use crate::base::stack::{Diagonal, Triangle};
use crate::base::{Divisor, Rows, RowsMut, Scalar, batch, kernels, line, product};
use crate::error::{Fault, Outcome};

/// The most rows that are solved by substitution.
const LEAF: usize = 32;

/// The same for a single column, whose substitution is not vectorised.
const COLUMN_LEAF: usize = 16;

pub fn check_diagonal<T: Scalar>(t: Rows<T>) -> Outcome {
    if (0..t.height()).any(|index| t[(index, index)] == T::ZERO) {
        return Err(Fault::Singular);
    }
    Ok(())
}

/// How many columns of an `(n, cols)` right-hand side each thread should solve for.
pub fn strip_width<T: Scalar>(n: usize, cols: usize) -> usize {
    let threads = threads_for(cost_of_cycles(n * n * cols * T::COST / line::<T::Real>() / 4));
    // With narrower strips it is better to let the products share out the rows.
    let has_enough = cols >= 2 * line::<T>() * threads;
    batch::part_len(cols, if has_enough { threads } else { 1 }, line::<T>())
}

/// `b = t⁻¹ b`. Only one triangle of `t` is read.
pub fn solve<T: Scalar>(
    t: Rows<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: RowsMut<T>,
) -> Outcome {
    let width = strip_width::<T>(b.height(), b.width());
    try_for_each_item(b.strips(width), &|(_, strip)| solve_strip(t, triangle, diagonal, strip))
}

/// As [`solve`], without splitting the columns among threads.
pub fn solve_strip<T: Scalar>(
    t: Rows<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: RowsMut<T>,
) -> Outcome {
    let n = t.height();
    if b.width() == 1 && n <= COLUMN_LEAF {
        substitute_column(t, triangle, diagonal, b);
        return Ok(());
    }
    if b.width() > 1 && n <= LEAF {
        with_simd!(|simd| substitute(simd, t, triangle, diagonal, b));
        return Ok(());
    }
    let half = midpoint(n, COLUMN_LEAF);
    let (top, bottom) = b.split_rows(half);
    let ((first, mut known), (second, mut rest)) = match triangle {
        Triangle::Lower => ((0..half, top), (half..n, bottom)),
        Triangle::Upper => ((half..n, bottom), (0..half, top)),
    };
    solve_strip(t.block(first.clone(), first.clone()), triangle, diagonal, known.reborrow())?;
    product::subtract(rest.reborrow(), t.block(second.clone(), first), known.view())?;
    solve_strip(t.block(second.clone(), second), triangle, diagonal, rest)
}

#[inline(always)]
fn substitute<S: Simd, T: Scalar>(
    simd: S,
    t: Rows<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    b: RowsMut<T>,
) {
    let n = t.height();
    // A strip stays in the level-1 cache while each of its rows is solved.
    for (_, mut strip) in b.strips(8 * line::<T>()) {
        for step in 0..n {
            let row = if triangle == Triangle::Lower { step } else { n - 1 - step };
            let (above, rest) = strip.reborrow().split_rows(row);
            let (mut current, below) = rest.split_rows(1);
            let (known, weights) = match triangle {
                Triangle::Lower => (above.view(), &t.row(row)[..row]),
                Triangle::Upper => (below.view(), &t.row(row)[row + 1..]),
            };
            let divisor = (diagonal == Diagonal::Stored).then(|| Divisor::new(t[(row, row)]));
            kernels::eliminate(simd, current.row(0), known, |k| weights[k], divisor);
        }
    }
}

fn substitute_column<T: Scalar>(
    t: Rows<T>,
    triangle: Triangle,
    diagonal: Diagonal,
    mut b: RowsMut<T>,
) {
    let (n, mut x) = (t.height(), [T::ZERO; COLUMN_LEAF]);
    for step in 0..n {
        let row = if triangle == Triangle::Lower { step } else { n - 1 - step };
        let less = |sum: T, (&weight, &known): (&T, &T)| sum - weight * known;
        // The newest unknown comes last, so that the rest of the sum need not wait for it.
        let sum = match triangle {
            Triangle::Lower => t.row(row)[..row].iter().zip(&x[..row]).fold(b[(row, 0)], less),
            Triangle::Upper => {
                t.row(row)[row + 1..].iter().zip(&x[row + 1..n]).rfold(b[(row, 0)], less)
            }
        };
        x[row] = if diagonal == Diagonal::Stored { sum.div_by(t[(row, row)]) } else { sum };
        b[(row, 0)] = x[row];
    }
}
