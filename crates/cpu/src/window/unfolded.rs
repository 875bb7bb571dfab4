//! Correlation as a matrix product (Chellapilla, Puri and Simard, 2006), a block at a time.
//!
//! The filters are the rows of the left factor. The right factor has a row for each kernel offset
//! and a column for each output position. Only the block that is being multiplied is ever built.

use std::ops::Range;

use polyad_linalg::{Field, MatMut, MatRef, gemm};
use polyad_runtime::{
    Result, Scratch, available_threads, grain, is_balanced, serially, try_for_each_range,
};

use super::cuts::{Cuts, Region, packed_pitches, size, unravel};
use super::input::{BATCH, CHANNELS, Comb, Destination, Filters, WindowedInput};
use crate::block::Out;

/// The most rows in a block.
const MOST_OFFSETS: usize = 288;
/// The most bytes in a row of a block: first for any block, then for one of at most half the rows.
const ROW_BYTES: [usize; 2] = [1 << 10, 2 << 10];
/// The columns that fill whole vectors of the product; a power of two.
const TILE_COLUMNS: usize = 16;
/// The most filters in a task, which bounds the results that it stages.
const MOST_FILTERS: usize = 512;
/// Threads that share a block each unfold it, so each needs this many filters to be worthwhile.
const FEWEST_SHARED_FILTERS: usize = 32;
/// Products that take about as long as moving a byte.
const PRODUCTS_PER_BYTE: usize = 2;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says. It and the input hold `T`.
pub(super) unsafe fn run<T: Field>(input: &WindowedInput, filters: Filters<T>, out: Out) -> Result {
    let row_bytes = ROW_BYTES[usize::from(filters.len <= MOST_OFFSETS / 2)];
    let outputs = cut_outputs(input, row_bytes / size_of::<T>());
    let is_in_place = outputs.extents[BATCH] == 1 && input.is_unfolded();
    let kernel = Cuts::in_runs(input.kernel(), if is_in_place { usize::MAX } else { MOST_OFFSETS });
    let share = filters_per_task(filters.per_group, outputs.count());
    let shares = filters.per_group.div_ceil(share);
    // The results of several images are not one matrix, so they pass through scratch.
    let staged_len = if outputs.extents[BATCH] > 1 { share * outputs.region_size() } else { 0 };
    let block_len = if is_in_place { 0 } else { kernel.region_size() * outputs.region_size() };
    let products = filters.len.saturating_mul(share * outputs.region_size());
    try_for_each_range(outputs.count() * shares, grain(products / PRODUCTS_PER_BYTE), &|tasks| {
        let mut scratch = Scratch::<T>::new(block_len + staged_len)?;
        let (block, staged) = scratch.split_at_mut(block_len);
        for task in tasks {
            let first = task % shares * share;
            let to = Destination {
                out,
                outputs: &outputs.region(task / shares),
                filters: first..filters.per_group.min(first + share),
                filters_per_group: filters.per_group,
            };
            // SAFETY: the caller's promises, and no other task has this part of the result.
            unsafe { multiply(input, &kernel, filters, &to, block, staged) }?;
        }
        Ok(())
    })
}

/// Regions of at most `most` outputs in one group: a run within an image, or several whole images.
fn cut_outputs(input: &WindowedInput, most: usize) -> Cuts {
    let mut one_group = input.outputs();
    one_group[CHANNELS] = 1;
    let mut cuts = Cuts::whole(input.outputs());
    cuts.extents = Cuts::in_runs(one_group, most).extents;
    // The product is fastest on whole tiles, so they matter more than equal regions.
    if let Some(axis) = cuts.extents.iter().position(|&extent| extent > 1) {
        let (len, slice) = (input.axes[axis].outputs, cuts.region_size() / cuts.extents[axis]);
        let unit = TILE_COLUMNS >> slice.trailing_zeros().min(TILE_COLUMNS.ilog2());
        let tiled = cuts.extents[axis].next_multiple_of(unit).min(most / slice / unit * unit);
        if cuts.extents[axis] < len && tiled > 0 {
            cuts.extents[axis] = tiled;
        }
    }
    cuts
}

/// All of a group's filters, unless they are too many or there are too few regions for the threads.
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
/// As for [`run`], and the caller may write the part. If `staged` or `block` is empty, the part
/// lies in one image. If `block` is empty, the input also `is_unfolded` and the kernel is one
/// region.
unsafe fn multiply<T: Field>(
    input: &WindowedInput,
    kernel: &Cuts,
    filters: Filters<T>,
    to: &Destination,
    block: &mut [T],
    staged: &mut [T],
) -> Result {
    let (rows, columns, group) = (to.filters.len(), size(to.outputs), to.outputs[CHANNELS].start);
    let pitches = packed_pitches(to.outputs.iter().map(Range::len));
    for (kernel, run) in kernel.runs() {
        let weights = filters.starting_at(group, to.filters.start, run.start).as_ptr();
        // SAFETY: each filter has this run of weights. Within one image the outputs are a run in
        // each filter's results, which the first product writes before the others add to them.
        unsafe {
            let a = MatRef::from_raw_parts(weights, rows, run.len(), filters.len as isize, 1);
            let b = if block.is_empty() {
                let (first, stride) = (input.first_at(to.outputs), input.axes[CHANNELS].stride);
                MatRef::from_raw_parts(first.address.cast(), run.len(), columns, stride, 1)
            } else {
                let block = &mut block[..run.len() * columns];
                unfold(input, block, to.outputs, &pitches, &kernel);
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

/// Fills `block` with a row for each kernel offset and a column for each output position.
///
/// # Safety
/// The input holds `T`, and `pitches` are the strides of the outputs in C order.
unsafe fn unfold<T: Field>(
    input: &WindowedInput,
    block: &mut [T],
    outputs: &Region,
    pitches: &[usize],
    kernel: &Region,
) {
    if input.meets_margins(outputs, kernel) {
        block.fill(T::ZERO);
    }
    let (columns, channels) = (size(outputs), kernel[CHANNELS].len());
    let per_channel = size(kernel) / channels;
    // One copy handles one spatial kernel offset for all the channels.
    for row in 0..per_channel {
        let k = unravel(row, kernel.iter().map(Range::len));
        let comb = |axis: usize| {
            let (along, k) = (&input.axes[axis], kernel[axis].start + k[axis]);
            let start = along.position(outputs[axis].start, k);
            let (step, count, pitch) = match axis {
                CHANNELS => (1, channels, per_channel * columns),
                _ => (along.window.stride, outputs[axis].len(), pitches[axis]),
            };
            Comb { start, step, count, pitch }
        };
        // SAFETY: the caller's promises.
        unsafe { input.gather(&mut block[row * columns..], (0..kernel.len()).map(comb)) };
    }
}
