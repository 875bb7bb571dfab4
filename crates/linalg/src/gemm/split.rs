//! Cutting a length into nearly equal pieces, so that no piece is left wastefully small.

use std::ops::Range;

/// Piece `index` of `0..len` cut into `count`, at multiples of `unit`. It may be empty.
pub fn piece(len: usize, unit: usize, count: usize, index: usize) -> Range<usize> {
    let units = len.div_ceil(unit);
    let (each, longer) = (units / count, units % count);
    let start = |index: usize| ((index * each + index.min(longer)) * unit).min(len);
    start(index)..start(index + 1)
}

/// Covers `0..len` with pieces of at most `limit`, cut at multiples of `unit <= limit`.
pub fn pieces(len: usize, unit: usize, limit: usize) -> impl Iterator<Item = Range<usize>> {
    // For small products, the divisions below would be a noticeable cost.
    if len <= limit {
        return chunks(len, limit);
    }
    let units = len.div_ceil(unit);
    chunks(len, units.div_ceil(units.div_ceil(limit / unit)) * unit)
}

/// Covers `0..len` with pieces of exactly `step`. The last may be shorter.
#[inline(always)]
pub fn chunks(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end;
        end = len.min(start + step);
        (start < end).then_some(start..end)
    })
}
