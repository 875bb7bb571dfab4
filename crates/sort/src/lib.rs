//! polyad's sorting and searching kernels, as plain functions on slices.
//!
//! This crate is internal to polyad; depend on `polyad` instead.
//!
//! A *lane* is a run of `lane_len` consecutive elements that is ordered on its own.
//!
//! The order is NumPy's. Zeros of either sign are equal. NaNs of any sign and payload are equal,
//! and greater than every number. Complex numbers go by real part and then by imaginary part, and
//! those with a NaN follow the rest, as `x + NaN i`, `NaN + y i`, `NaN + NaN i`.
//!
//! No result depends on the thread count, and only the arrangement that [`partition_lanes`] leaves
//! between its ranks depends on the vector level. If another thread changes a borrowed input, the
//! answer means nothing, but the call still returns, and every position that it writes is in range.
//!
//! A function fails only if its scratch memory is refused. Its output then holds arbitrary values.

mod argsort;
mod columns;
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

use polyad_runtime::OutOfMemory;

pub use crate::key::Key;
pub use crate::rank::SortOrder;

/// Sorts each lane in place. Every element keeps its bits, signed zeros and NaN payloads included.
///
/// # Panics
/// If `data` is not a whole number of lanes.
///
/// ```
/// use polyad_sort::{SortOrder, sort_lanes};
///
/// let mut rows = [3, 1, 2, 9, 8, 7];
/// sort_lanes(&mut rows, 3, SortOrder::default())?;
/// assert_eq!(rows, [1, 2, 3, 7, 8, 9]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn sort_lanes<T: Key>(
    data: &mut [T],
    lane_len: usize,
    order: SortOrder,
) -> Result<(), OutOfMemory> {
    if count_lanes(data.len(), lane_len) > 0 && lane_len > 1 {
        (T::kernels().sort)(data, lane_len, order)?;
    }
    Ok(())
}

/// Writes the positions within each lane that would sort it. Equal values keep their order.
///
/// # Panics
/// If `data` is not a whole number of lanes, or `indices` has another length.
///
/// ```
/// let mut indices = [0; 4];
/// polyad_sort::argsort_lanes(&[0.0, f32::NAN, -0.0, 2.0], 4, true, &mut indices)?;
/// assert_eq!(indices, [1, 3, 0, 2]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn argsort_lanes<T: Key>(
    data: &[T],
    lane_len: usize,
    descending: bool,
    indices: &mut [i64],
) -> Result<(), OutOfMemory> {
    assert_eq!(indices.len(), data.len(), "argsort_lanes needs one index for each element");
    if count_lanes(data.len(), lane_len) > 0 {
        (T::kernels().argsort)(data, lane_len, descending, indices)?;
    }
    Ok(())
}

/// Rearranges each lane so that each of `ranks` holds the value that a sort would put there, with
/// nothing greater before it and nothing smaller after. A few ranks take linear time.
///
/// # Panics
/// If `data` is not a whole number of lanes, or if `ranks` decrease or reach past a lane's end.
///
/// ```
/// let mut heights = [1.9, 1.5, 1.8, 1.6, 1.7];
/// polyad_sort::partition_lanes(&mut heights, 5, &[2])?;
/// assert_eq!(heights[2], 1.7);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn partition_lanes<T: Key>(
    data: &mut [T],
    lane_len: usize,
    ranks: &[usize],
) -> Result<(), OutOfMemory> {
    assert!(ranks.is_sorted(), "partition_lanes needs ascending ranks");
    if let Some(&last) = ranks.last()
        && count_lanes(data.len(), lane_len) > 0
    {
        assert!(last < lane_len, "rank {last} is outside a lane of {lane_len}");
        (T::kernels().partition)(data, lane_len, ranks)?;
    }
    Ok(())
}

/// Writes the positions of each lane's `k` largest or smallest values, best first: the first `k`
/// of [`argsort_lanes`], but in linear time for a small `k`.
///
/// # Panics
/// If `data` is not a whole number of lanes, `k` exceeds `lane_len`, or `indices` does not hold
/// `k` for each lane.
///
/// ```
/// let mut best = [0; 2];
/// polyad_sort::top_k_lanes(&[4, 9, 7, 9, 1], 5, 2, true, &mut best)?;
/// assert_eq!(best, [1, 3]);
/// # Ok::<(), polyad_runtime::OutOfMemory>(())
/// ```
pub fn top_k_lanes<T: Key>(
    data: &[T],
    lane_len: usize,
    k: usize,
    largest: bool,
    indices: &mut [i64],
) -> Result<(), OutOfMemory> {
    assert!(k <= lane_len, "cannot take {k} values from a lane of {lane_len}");
    let lanes = count_lanes(data.len(), lane_len);
    assert_eq!(indices.len(), lanes * k, "top_k_lanes needs k indices for each lane");
    if !indices.is_empty() {
        (T::kernels().top_k)(data, lane_len, k, largest, indices)?;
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

fn count_lanes(len: usize, lane_len: usize) -> usize {
    let lanes = len.checked_div(lane_len).unwrap_or(0);
    assert_eq!(lanes * lane_len, len, "{len} elements do not make whole lanes of {lane_len}");
    lanes
}
