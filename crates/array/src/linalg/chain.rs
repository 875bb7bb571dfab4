//! The product of a chain of matrices.

use std::borrow::Borrow;

use polyad_core::memory::check_room;
use polyad_core::{Result, Tuple, bail};

use crate::Array;

/// The product of two or more matrices, grouped so as to take the fewest multiplications. The first
/// may be a vector, which is a row, and so may the last, which is a column.
///
/// # Errors
/// If there are fewer than two, or their shapes do not fit.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// let (a, v) = (array![[1, 2], [3, 4]], array![1, -1]);
/// assert_eq!(linalg::multi_dot(&[&a, &a, &v])?, array![-3, -7]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn multi_dot(arrays: &[impl Borrow<Array>]) -> Result<Array> {
    let arrays: Vec<&Array> = arrays.iter().map(Borrow::borrow).collect();
    let product = match arrays[..] {
        [] | [_] => bail!(Value, "multi_dot", "there is nothing to multiply"; "pass two or more"),
        [a, b] => a.dot(b),
        _ => product(&arrays, &cheapest_cuts(&sides(&arrays)?)?, 0, arrays.len() - 1),
    };
    product.map_err(|error| error.during("multi_dot"))
}

/// The rows of each matrix, and then the columns of the last.
fn sides(arrays: &[&Array]) -> Result<Vec<f64>> {
    let (mut sides, last) = (Vec::new(), arrays.len() - 1);
    for (position, x) in arrays.iter().enumerate() {
        let matrix = match *x.shape() {
            [rows, columns] => [rows, columns],
            [columns] if position == 0 => [1, columns],
            [rows] if position == last => [rows, 1],
            _ => bail!(
                LinAlg, "multi_dot", "array {position} has shape {}", Tuple(x.shape());
                "pass matrices; only the first and the last may be vectors"
            ),
        };
        sides.truncate(position);
        sides.extend(matrix.map(|len| len as f64));
    }
    Ok(sides)
}

/// At `[first][last]`, the matrix that starts the second factor of that part of the chain. This is the
/// dynamic program in Cormen, Leiserson, Rivest and Stein.
fn cheapest_cuts(sides: &[f64]) -> Result<Vec<Vec<usize>>> {
    let count = sides.len() - 1;
    check_room("multi_dot", count.saturating_mul(count), size_of::<(f64, usize)>())?;
    let (mut costs, mut cuts) = (vec![vec![0.0; count]; count], vec![vec![0; count]; count]);
    for first in (0..count).rev() {
        for last in first + 1..count {
            let rate = |cut: usize| {
                let joining = sides[first] * sides[cut] * sides[last + 1];
                (costs[first][cut - 1] + costs[cut][last] + joining, cut)
            };
            let best = (first + 1..=last).map(rate).min_by(|a: &(f64, _), b| a.0.total_cmp(&b.0));
            (costs[first][last], cuts[first][last]) = best.expect("two matrices can be cut");
        }
    }
    Ok(cuts)
}

fn product(arrays: &[&Array], cuts: &[Vec<usize>], first: usize, last: usize) -> Result<Array> {
    if first == last {
        return Ok(arrays[first].clone());
    }
    let cut = cuts[first][last];
    product(arrays, cuts, first, cut - 1)?.matmul(&product(arrays, cuts, cut, last)?)
}
