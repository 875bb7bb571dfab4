//! polyad's sorting and searching kernels, as plain functions on slices.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! A *row* is a run of `row_len` consecutive elements that is ordered on its own.
//!
//! The order is NumPy's. Zeros of either sign are equal. NaNs of any sign and payload are equal,
//! and greater than every number. Complex numbers go by real part and then by imaginary part, and
//! those with a NaN follow the rest, as `x + NaN i`, `NaN + y i`, `NaN + NaN i`.
//!
//! No result depends on the thread count, and only the arrangement that [`partition_rows`] leaves
//! between its ranks depends on the vector level. If another thread changes a borrowed input, the
//! answer means nothing, but the call still returns, and every position that it writes is in range.
//!
//! A function fails only if its scratch memory is refused. Its output then holds arbitrary values.

mod argsort;
mod columns;
#[cfg(feature = "complex")]
mod complex;
mod counting;
mod filter;
mod insertion;
mod key;
mod quick;
mod rank;
mod real;
mod schedule;
mod search;
mod top_k;
mod word;
mod word_sort;

use polyad_runtime::Result;

pub use crate::key::Key;
pub use crate::rank::SortOrder;

/// Sorts each row in place. Every element keeps its bits, signed zeros and NaN payloads included.
///
/// # Panics
/// If `data` is not a whole number of rows.
///
/// ```
/// use polyad_sort::{SortOrder, sort_rows};
///
/// let mut rows = [3, 1, 2, 9, 8, 7];
/// sort_rows(&mut rows, 3, SortOrder::default())?;
/// assert_eq!(rows, [1, 2, 3, 7, 8, 9]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn sort_rows<T: Key>(data: &mut [T], row_len: usize, order: SortOrder) -> Result {
    if count_rows(data.len(), row_len) > 0 && row_len > 1 {
        (T::kernels().sort)(data, row_len, order)?;
    }
    Ok(())
}

/// Writes the positions within each row that would sort it. Equal values keep their order.
///
/// # Panics
/// If `data` is not a whole number of rows, or `indices` has another length.
///
/// ```
/// let mut indices = [0; 4];
/// polyad_sort::argsort_rows(&[0.0, f32::NAN, -0.0, 2.0], 4, true, &mut indices)?;
/// assert_eq!(indices, [1, 3, 0, 2]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn argsort_rows<T: Key>(
    data: &[T],
    row_len: usize,
    descending: bool,
    indices: &mut [i64],
) -> Result {
    assert_eq!(indices.len(), data.len(), "argsort_rows needs one index for each element");
    if count_rows(data.len(), row_len) > 0 {
        (T::kernels().argsort)(data, row_len, descending, indices)?;
    }
    Ok(())
}

/// Rearranges each row so that each of `ranks` holds the value that a sort would put there, with
/// nothing greater before it and nothing smaller after. A few ranks take linear time.
///
/// # Panics
/// If `data` is not a whole number of rows, or if `ranks` decrease or reach past a row's end.
///
/// ```
/// let mut heights = [1.9, 1.5, 1.8, 1.6, 1.7];
/// polyad_sort::partition_rows(&mut heights, 5, &[2])?;
/// assert_eq!(heights[2], 1.7);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn partition_rows<T: Key>(data: &mut [T], row_len: usize, ranks: &[usize]) -> Result {
    assert!(ranks.is_sorted(), "partition_rows needs ascending ranks");
    if let Some(&last) = ranks.last()
        && count_rows(data.len(), row_len) > 0
    {
        assert!(last < row_len, "rank {last} is outside a row of {row_len}");
        (T::kernels().partition)(data, row_len, ranks)?;
    }
    Ok(())
}

/// Writes the positions of each row's `k` largest or smallest values, best first: the first `k`
/// of [`argsort_rows`], but in linear time for a small `k`.
///
/// # Panics
/// If `data` is not a whole number of rows, `k` exceeds `row_len`, or `indices` does not hold
/// `k` for each row.
///
/// ```
/// let mut best = [0; 2];
/// polyad_sort::top_k_rows(&[4, 9, 7, 9, 1], 5, 2, true, &mut best)?;
/// assert_eq!(best, [1, 3]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn top_k_rows<T: Key>(
    data: &[T],
    row_len: usize,
    k: usize,
    largest: bool,
    indices: &mut [i64],
) -> Result {
    assert!(k <= row_len, "cannot take {k} values from a row of {row_len}");
    let rows = count_rows(data.len(), row_len);
    assert_eq!(indices.len(), rows * k, "top_k_rows needs k indices for each row");
    if !indices.is_empty() {
        (T::kernels().top_k)(data, row_len, k, largest, indices)?;
    }
    Ok(())
}

/// Writes where each needle would go in `sorted`: before its equals, or with `right` after them.
///
/// Each position is within `0..=sorted.len()`, even if `sorted` is not in ascending order.
///
/// # Panics
/// If `positions` and `needles` differ in length.
///
/// ```
/// let mut positions = [0; 3];
/// polyad_sort::search_sorted(&[1, 3, 3, 5], &[3, 0, 9], true, &mut positions);
/// assert_eq!(positions, [3, 0, 4]);
/// ```
pub fn search_sorted<T: Key>(sorted: &[T], needles: &[T], right: bool, positions: &mut [i64]) {
    assert_eq!(positions.len(), needles.len(), "search_sorted needs one position for each needle");
    (T::kernels().search)(sorted, needles, right, positions);
}

fn count_rows(len: usize, row_len: usize) -> usize {
    let rows = len.checked_div(row_len).unwrap_or(0);
    assert_eq!(rows * row_len, len, "{len} elements do not make whole rows of {row_len}");
    rows
}
