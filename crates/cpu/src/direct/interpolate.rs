//! Piecewise linear interpolation.

use polyad_core::{DType, Dense, Operand, Result};
use polyad_runtime::{cost_of_cycles, for_each_chunk, grain};

use super::allocate;
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;

/// The line through the points `(knots, values)` at each `x`, and `left` or `right` beyond them.
///
/// # Panics
/// Unless the operands are contiguous `F64`, with a value for each knot and at least two of those.
pub fn interpolate(operands: [Operand; 3], [left, right]: [f64; 2]) -> Result<Dense> {
    assert_in_main_memory(&operands);
    let [x, knots, values] = operands.each_ref().map(elements::<f64>);
    let last = knots.len() - 1;
    assert!(last > 0 && values.len() == knots.len());
    let mut result = allocate(DType::F64, operands[0].shape(), false)?;
    for_each_chunk(contents(&mut result), grain(cost_of_cycles(16)), &|start, results| {
        let mut at = 0;
        for (result, &x) in results.iter_mut().zip(&x[start..]) {
            *result = if x < knots[0] {
                left
            } else if x > knots[last] {
                right
            } else if x == knots[last] {
                values[last]
            } else {
                // In sorted input, the segment is nearly always the last one or the next.
                let holds = |at: usize| at < last && (knots[at] <= x) & (x < knots[at + 1]);
                if !holds(at) {
                    let search = || knots[1..last].partition_point(|&knot| knot <= x);
                    at = if holds(at + 1) { at + 1 } else { search() };
                }
                on_segment(x, [knots[at], knots[at + 1]], [values[at], values[at + 1]])
            };
        }
    });
    Ok(result)
}

#[inline]
fn on_segment(x: f64, [x0, x1]: [f64; 2], [y0, y1]: [f64; 2]) -> f64 {
    let slope = (y1 - y0) / (x1 - x0);
    match slope * (x - x0) + y0 {
        y if !y.is_nan() => y,
        // An infinity at one end gives NaN, where measuring from the other end may not.
        _ if x == x0 || y0 == y1 && !x.is_nan() => y0,
        _ => slope * (x - x1) + y1,
    }
}
