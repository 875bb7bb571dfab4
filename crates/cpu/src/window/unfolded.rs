//! Correlation as a matrix product (Chellapilla, Puri and Simard, 2006), a block at a time.
//!
//! The filters are the rows of the left factor. The right one has a row for each tap and a column
//! for each place; only the block of it that is being multiplied ever exists.

use std::ops::Range;

use polyad_linalg::{Field, MatMut, MatRef, gemm};
use polyad_runtime::{
    OutOfMemory, Scratch, available_threads, grain, is_balanced, serially, try_for_each_range,
};

use super::cuts::{Cuts, Region, packed_pitches, size, unravel};
use super::source::{BATCH, CHANNELS, Comb, Destination, Filters, Source};
use crate::block::Out;

/// A block's most rows.
const MOST_TAPS: usize = 288;
/// The most bytes in a row of such a block, and in one of a block that is at most half as high.
const ROW_BYTES: [usize; 2] = [1 << 10, 2 << 10];
/// The columns that fill whole vectors of the product; a power of two.
const TILE_COLUMNS: usize = 16;
/// The most filters in a task, which bounds the results that it stages.
const MOST_FILTERS: usize = 512;
/// Threads that share a block each unfold it, which takes this many filters each to repay.
const FEWEST_SHARED_FILTERS: usize = 32;
/// Products that take about as long as moving a byte.
const PRODUCTS_PER_BYTE: usize = 2;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. It and the input hold `T`.
pub(super) unsafe fn run<T: Field>(
    source: &Source,
    filters: Filters<T>,
    out: Out,
) -> Result<(), OutOfMemory> {
    let row_bytes = ROW_BYTES[usize::from(filters.taps <= MOST_TAPS / 2)];
    let places = cut_places(source, row_bytes / size_of::<T>());
    let is_in_place = places.extents[BATCH] == 1 && source.is_unfolded();
    let taps = Cuts::in_runs(source.taps(), if is_in_place { usize::MAX } else { MOST_TAPS });
    let share = filters_per_task(filters.per_group, places.count());
    let shares = filters.per_group.div_ceil(share);
    // The results of several images are not one matrix, so they pass through scratch.
    let staged_len = if places.extents[BATCH] > 1 { share * places.region_size() } else { 0 };
    let block_len = if is_in_place { 0 } else { taps.region_size() * places.region_size() };
    let products = filters.taps.saturating_mul(share * places.region_size());
    try_for_each_range(places.count() * shares, grain(products / PRODUCTS_PER_BYTE), &|tasks| {
        let mut scratch = Scratch::<T>::new(block_len + staged_len)?;
        let (block, staged) = scratch.split_at_mut(block_len);
        for task in tasks {
            let first = task % shares * share;
            let to = Destination {
                out,
                places: &places.region(task / shares),
                filters: first..filters.per_group.min(first + share),
                filters_per_group: filters.per_group,
            };
            // SAFETY: the caller's promises, and no other task has this part of the result.
            unsafe { multiply(source, &taps, filters, &to, block, staged) }?;
        }
        Ok(())
    })
}

/// Regions of at most `most` places in one group: a run within an image, or several whole images.
fn cut_places(source: &Source, most: usize) -> Cuts {
    let mut one_group = source.places();
    one_group[CHANNELS] = 1;
    let mut cuts = Cuts::whole(source.places());
    cuts.extents = Cuts::in_runs(one_group, most).extents;
    // The product is fastest on whole tiles, so they matter more than equal regions.
    if let Some(axis) = cuts.extents.iter().position(|&extent| extent > 1) {
        let (len, slice) = (source.axes[axis].places, cuts.region_size() / cuts.extents[axis]);
        let unit = TILE_COLUMNS >> slice.trailing_zeros().min(TILE_COLUMNS.ilog2());
        let tiled = cuts.extents[axis].next_multiple_of(unit).min(most / slice / unit * unit);
        if cuts.extents[axis] < len && tiled > 0 {
            cuts.extents[axis] = tiled;
        }
    }
    cuts
}

/// All of a group's filters, unless they are too many or the regions too few to go round.
fn filters_per_task(filters: usize, regions: usize) -> usize {
    let threads = available_threads();
    let shares = if is_balanced(regions, threads) {
        1
    } else {
        threads.min(filters / FEWEST_SHARED_FILTERS)
    };
    filters.div_ceil(shares.max(filters.div_ceil(MOST_FILTERS)))
}

/// Computes one part of the result. The input passes through `block` and the results through
/// `staged`, unless these are empty.
///
/// # Safety
/// As for [`run`], and the part is the caller's to write. Without `staged`, it lies in one image.
/// Without `block`, so it does, and the input is unfolded and its taps are one region.
unsafe fn multiply<T: Field>(
    source: &Source,
    taps: &Cuts,
    filters: Filters<T>,
    to: &Destination,
    block: &mut [T],
    staged: &mut [T],
) -> Result<(), OutOfMemory> {
    let (rows, columns, group) = (to.filters.len(), size(to.places), to.places[CHANNELS].start);
    let pitches = packed_pitches(to.places.iter().map(Range::len));
    for (taps, run) in taps.runs() {
        let weights = filters.starting_at(group, to.filters.start, run.start).as_ptr();
        // SAFETY: each filter has this run of taps. Within one image the places are a run in each
        // filter's results, which the first product writes before the others add to them.
        unsafe {
            let a = MatRef::from_raw_parts(weights, rows, run.len(), filters.taps as isize, 1);
            let b = if block.is_empty() {
                let (first, stride) = (source.first_at(to.places), source.axes[CHANNELS].stride);
                MatRef::from_raw_parts(first.address.cast(), run.len(), columns, stride, 1)
            } else {
                let block = &mut block[..run.len() * columns];
                unfold(source, block, to.places, &pitches, &taps);
                MatRef::row_major(block, run.len(), columns)
            };
            let c = if staged.is_empty() {
                let first = to.first().address.cast();
                MatMut::from_raw_parts(first, rows, columns, to.filter_stride(), 1)
            } else {
                MatMut::row_major(&mut staged[..rows * columns], rows, columns)
            };
            let beta = if run.start == 0 { T::ZERO } else { T::ONE };
            serially(|| gemm(c, a, b, T::ONE, beta))?;
        }
    }
    if !staged.is_empty() {
        // SAFETY: the caller's promise, and the products filled these rows.
        unsafe { to.fill(staged, columns, &pitches) };
    }
    Ok(())
}

/// Fills `block` with a row for each of the taps and a column for each of the places.
///
/// # Safety
/// The input holds `T`, and `pitches` are those of the places in C order.
unsafe fn unfold<T: Field>(
    source: &Source,
    block: &mut [T],
    places: &Region,
    pitches: &[usize],
    taps: &Region,
) {
    if source.meets_margins(places, taps) {
        block.fill(T::ZERO);
    }
    let (columns, channels) = (size(places), taps[CHANNELS].len());
    let per_channel = size(taps) / channels;
    // One copy takes a tap in space through all the channels.
    for row in 0..per_channel {
        let tap = unravel(row, taps.iter().map(Range::len));
        let comb = |axis: usize| {
            let (along, tap) = (&source.axes[axis], taps[axis].start + tap[axis]);
            let start = along.position(places[axis].start, tap);
            let (step, count, pitch) = match axis {
                CHANNELS => (1, channels, per_channel * columns),
                _ => (along.window.stride, places[axis].len(), pitches[axis]),
            };
            Comb { start, step, count, pitch }
        };
        // SAFETY: the caller's promises.
        unsafe { source.gather(&mut block[row * columns..], (0..taps.len()).map(comb)) };
    }
}
