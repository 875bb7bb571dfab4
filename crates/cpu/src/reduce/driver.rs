//! Running a reducer over any axes of any layout.
//!
//! The kept axes are cut into groups of results, and the reduced axes into tiles. A group's tiles
//! are summarised one by one and the summaries merged pairwise, so rounding error grows with the
//! logarithm of the length on every axis. Threads take whole groups, or whole subtrees of the
//! merge, so the order of operations, and hence every bit, is the same at any thread count.

use std::cell::Cell;
use std::ops::Range;

use polyad_core::planner::{Loop, Reduction, ReductionCosts, Tile, TileShape, Tiling, plan};
use polyad_core::{AxisSet, DType, Operand, PerAxis};
use polyad_runtime::{
    Result, Scratch, available_threads, grain, tasks_for, threads_for, try_for_each_range,
    try_for_each_task,
};

use super::reducer::{Erased, Positions, WIDEST};
use super::small::reduce_if_small;
use crate::block::{Block, Cursor, Extent, Out, with_regions};
use crate::elementwise::Stage;

/// The most values that are folded along a row at once, and the size of a tile that is staged.
pub(super) const TILE: usize = 4096;
/// A reducer that does not round takes larger tiles, if they need no staging: this many bytes, of
/// at most so many elements that they can be counted in 16 bits.
const LARGE_TILE_BYTES: usize = 64 << 10;
const LARGEST_TILE: usize = 1 << 15;

/// When many results advance side by side, the most values of each that are added in sequence.
pub(super) const ROWS: usize = 32;
/// Rows shorter than this do not fill the vectors, so the tile is folded in the other direction.
pub(super) const SHORT: usize = 32;
/// The most that one group's states may take, so that a stack of them stays in the cache.
pub(super) const STATES_BYTES: usize = 16 << 10;

/// # Safety
/// `out` is new, not empty, and laid out as the shape rule says for reducing `source` over `axes`.
pub(crate) unsafe fn reduce(reducer: &Erased, axes: AxisSet, source: Operand, out: Out) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        reduce_if_small(reducer, axes, source, out)
            .unwrap_or_else(|| reduce_by_tiles(reducer, axes, source, out))
    }
}

/// # Safety
/// As for `reduce`.
#[inline(never)]
unsafe fn reduce_by_tiles(reducer: &Erased, axes: AxisSet, source: Operand, out: Out) -> Result {
    let (shape, strides) = (source.shape(), source.layout().strides());
    // Whether or not `out` keeps the reduced axes, its other axes come in the source's order.
    let out_strides = out.layout.non_unit_axes().map(|axis| out.layout.strides()[axis]);
    let kept = source.layout().non_unit_axes().filter(|&axis| !axes.contains(axis));
    let kept = kept.zip(out_strides).map(|(axis, out)| (shape[axis], [strides[axis], out]));
    let (mut count, mut source) = (1, Cursor::new(source));
    let is_in_any_order = !reducer.is_positional && !reducer.item.is_inexact();
    let with_position_step = |axis: usize| {
        // Positions that nobody reads must not keep the loops from merging.
        let step = if reducer.is_positional { count as isize } else { 0 };
        count *= shape[axis];
        if is_in_any_order && strides[axis] < 0 {
            // Read from its far end, a reversed axis needs no staging.
            source = source.offset(strides[axis] * shape[axis].saturating_sub(1) as isize);
            return (shape[axis], [-strides[axis], step]);
        }
        (shape[axis], [strides[axis], step])
    };
    let reduced: PerAxis<_> = axes.iter().rev().map(with_position_step).collect();
    let (kept, reduced) = (plan(kept, Some(0)), plan(reduced.into_iter().rev(), Some(0)));

    let reduction = Reduction::new(&kept, &reduced, Some(0), SHORT);
    let stage = reducer.stage_from(source.dtype);
    let joined_rows =
        joined_rows(reducer, &reduced).filter(|_| kept.iter().all(|&(len, _)| len == 1));
    let is_staged = stage.converts() || reduction.stride != 1 || joined_rows.is_some();
    let most_rows = WIDEST.min(STATES_BYTES / reducer.state_size.next_power_of_two());
    let (size, longest_sequence) = match (reduction.is_along, reducer.item.itemsize()) {
        (true, itemsize) if !reducer.rounds && !is_staged => {
            (LARGEST_TILE.min(LARGE_TILE_BYTES / itemsize), ROWS)
        }
        // Merging positions is slow, so those are kept for longer.
        (false, itemsize) if reducer.is_positional => (TILE.max(STATES_BYTES / itemsize), 8 * ROWS),
        _ => (TILE, ROWS),
    };
    let [groups, tiles] =
        reduction.tiles(ReductionCosts { size, most_rows, longest_sequence, is_staged });
    let (groups, tiles) =
        (Tiling::new(&kept, groups), Tiling::new(&reduced, joined_rows.unwrap_or(tiles)));
    let (is_along, stage) =
        (reduction.is_along || joined_rows.is_some(), is_staged.then_some(stage));
    let is_in_order =
        !reducer.is_positional || reduced.len() == 1 + usize::from(joined_rows.is_some());
    let is_final = reducer.is_final.filter(|_| groups.extent.columns == 1 && is_in_order);
    let job =
        Job { reducer, source, out: out.first, groups, tiles, is_along, stage, count, is_final };

    let (groups, tiles) = (job.groups.count, job.tiles.count);
    let group_cost =
        job.groups.extent.columns.saturating_mul(count + 2).saturating_mul(reducer.item.itemsize());
    let wanted_tasks = 8 * available_threads();
    // SAFETY: the tilings cover the source, and each task writes the results of its own groups.
    unsafe {
        if groups >= wanted_tasks || tiles == 1 || threads_for(group_cost) == 1 {
            try_for_each_range(groups, grain(group_cost), &|groups| job.run_groups(groups))
        } else if groups == 1 && job.finish_from_first_tile()? {
            Ok(())
        } else {
            let parts = wanted_tasks.div_ceil(groups).min(tasks_for(group_cost));
            job.run_in_parts(tiles.div_ceil(parts).next_power_of_two())
        }
    }
}

/// Tiles of several runs, if those are so short that copying them together costs less than folding each.
fn joined_rows(reducer: &Erased, reduced: &[Loop<[isize; 2]>]) -> Option<TileShape> {
    let &[.., (_, [_, between]), (len, [_, along])] = reduced else { return None };
    let most_bytes = if reducer.rounds { 512 } else { 2048 };
    let suits =
        len >= 8 && len * reducer.item.itemsize() <= most_bytes && between == along * len as isize;
    let (extent, last) = (Extent { rows: TILE / len, columns: len }, reduced.len() - 1);
    suits.then_some(TileShape { row_loop: Some(last - 1), column_loop: Some(last), extent })
}

struct Job<'a> {
    reducer: &'a Erased,
    source: Cursor,
    out: Cursor,
    /// The kept axes; offsets are the source's and the result's.
    groups: Tiling<2>,
    /// The reduced axes; offsets are the source's and the position among the reduced values.
    tiles: Tiling<2>,
    /// Whether each row of a tile reduces to one result. Otherwise each column does.
    is_along: bool,
    /// How a tile gets into scratch, if the reducer cannot read it where it is.
    stage: Option<Stage>,
    count: usize,
    /// Set if each group has one result, and the tiles after a final state can be skipped.
    is_final: Option<unsafe fn(*const u8) -> bool>,
}

/// The regions of one thread's scratch memory.
#[derive(Clone, Copy)]
struct Regions {
    stack: *mut u8,
    tile: *mut u8,
    spare: *mut u8,
}

impl Job<'_> {
    /// The bytes of one group's states.
    fn states_size(&self) -> usize {
        (self.groups.extent.columns * self.reducer.state_size).next_multiple_of(64)
    }

    fn with_scratch(&self, work: impl FnOnce(Regions)) -> Result {
        let depth = self.tiles.count.ilog2() as usize + 2;
        let width = self.groups.extent.columns;
        let staged = if self.stage.is_some() { width * self.tiles.extent.size() } else { 0 };
        // These two also hold the results on their way out, which may be of any dtype.
        let room = |dtype: DType| (staged * dtype.itemsize()).max(width * 16);
        let sizes = [depth * self.states_size(), room(self.reducer.item), room(self.source.dtype)];
        with_regions(sizes, |[stack, tile, spare]| work(Regions { stack, tile, spare }))
    }

    /// # Safety
    /// No other thread has these groups.
    unsafe fn run_groups(&self, groups: Range<usize>) -> Result {
        self.with_scratch(|scratch| {
            for group in self.groups.tiles(groups) {
                // SAFETY: the caller's promise.
                unsafe {
                    self.summarise(group, 0..self.tiles.count, scratch);
                    self.write_results(group, scratch);
                }
            }
        })
    }

    /// Writes the result if the first tile settles it, so that no thread need start. Returns
    /// whether it did.
    ///
    /// # Safety
    /// There is one group, and no other thread has it.
    unsafe fn finish_from_first_tile(&self) -> Result<bool> {
        let Some(is_final) = self.is_final else { return Ok(false) };
        let (group, mut is_done) = (Tile { offsets: [0; 2], extent: self.groups.extent }, false);
        // SAFETY: the caller's promise.
        self.with_scratch(|scratch| unsafe {
            self.summarise(group, 0..1, scratch);
            is_done = is_final(scratch.stack);
            if is_done {
                self.write_results(group, scratch);
            }
        })?;
        Ok(is_done)
    }

    /// Shares out each group's tiles in runs of `run`, which is a power of two and so a subtree.
    ///
    /// # Safety
    /// No other thread has any group.
    unsafe fn run_in_parts(&self, run: usize) -> Result {
        let (parts, size) = (self.tiles.count.div_ceil(run), self.states_size());
        let groups: Vec<_> = self.groups.tiles(0..self.groups.count).collect();
        let mut summaries = Scratch::<u8>::new(groups.len() * parts * size)?;
        let summaries = Cursor { address: summaries.as_mut_ptr(), dtype: DType::U8 };
        let summary = |group: usize, part: usize| {
            summaries.offset(((part * groups.len() + group) * size) as isize).address
        };
        try_for_each_task(groups.len() * parts, &|task| {
            let (part, group) = (task / groups.len(), task % groups.len());
            let tiles = part * run..self.tiles.count.min((part + 1) * run);
            // SAFETY: each task has its own `size` bytes of the summaries.
            self.with_scratch(|scratch| unsafe {
                self.summarise(groups[group], tiles, scratch);
                summary(group, part).copy_from_nonoverlapping(scratch.stack, size);
            })
        })?;
        self.with_scratch(|scratch| {
            for (number, &group) in groups.iter().enumerate() {
                // SAFETY: there are no more parts than tiles, so the stack is deep enough.
                unsafe {
                    self.merge_pairwise(group, scratch, 0..parts, |part, states| {
                        states.copy_from_nonoverlapping(summary(number, part), size);
                    });
                    self.write_results(group, scratch);
                }
            }
        })
    }

    /// Leaves the summary of a group's `tiles` at the bottom of the stack.
    ///
    /// # Safety
    /// The group and tiles are this job's, and the scratch is from `with_scratch`.
    unsafe fn summarise(&self, group: Tile<2>, tiles: Range<usize>, scratch: Regions) {
        let [kept_stride, _] = self.groups.column_strides;
        let [reduced_stride, position_step] = self.tiles.column_strides;
        let is_settled = Cell::new(false);
        let summarise_tile = |tile: Tile<2>, states: *mut u8| {
            let first = self.source.offset(group.offsets[0] + tile.offsets[0]);
            let (row_stride, rows) = match tile.extent.rows {
                1 => (kept_stride, group.extent.columns),
                joined => (self.tiles.row_strides[0], joined),
            };
            let block = first.block(row_stride, reduced_stride);
            let extent = Extent { rows, columns: tile.extent.columns };
            let (mut block, extent, summarise) = match self.is_along {
                true => (block, extent, self.reducer.along),
                false => (block.transposed(), extent.transposed(), self.reducer.across),
            };
            let positions = Positions { first: tile.offsets[1] as i64, step: position_step as i64 };
            // SAFETY: the tile is inside the source, and staging it if need be gives R1.
            unsafe {
                if let Some(stage) = self.stage {
                    let staged = Block::packed(scratch.tile, self.reducer.item, extent);
                    stage.transfer(staged, block, extent, scratch.spare);
                    block = staged;
                }
                let extent = if tile.extent.rows > 1 { Extent::row(extent.size()) } else { extent };
                summarise(states, block, extent, positions);
                is_settled.set(self.is_final.is_some_and(|is_final| is_final(states)));
            }
        };
        let tiles = self.tiles.tiles(tiles).take_while(|_| !is_settled.get());
        // SAFETY: the caller's promise.
        unsafe { self.merge_pairwise(group, scratch, tiles, summarise_tile) }
    }

    /// Pushes each leaf's states and merges like a binary counter: whenever the top two entries
    /// stand for equally many leaves, and at the end from the top down.
    ///
    /// # Safety
    /// There are no more leaves than tiles, and `push` writes the group's states.
    unsafe fn merge_pairwise<L>(
        &self,
        group: Tile<2>,
        scratch: Regions,
        leaves: impl Iterator<Item = L>,
        push: impl Fn(L, *mut u8),
    ) {
        let size = self.states_size();
        let entry = |depth: usize| scratch.stack.wrapping_add(depth * size);
        // SAFETY: the depth is at most the number of bits in the count of leaves, plus one.
        let merge_down = |top: usize| unsafe {
            (self.reducer.merge)(entry(top - 1), entry(top), group.extent.columns)
        };
        let mut depth = 0;
        for (number, leaf) in leaves.enumerate() {
            push(leaf, entry(depth));
            let carries = number.trailing_ones() as usize;
            (depth + 1 - carries..=depth).rev().for_each(merge_down);
            depth = depth + 1 - carries;
        }
        (1..depth).rev().for_each(merge_down);
    }

    /// # Safety
    /// The group's summary is at the bottom of the stack, and no other thread has the group.
    unsafe fn write_results(&self, group: Tile<2>, scratch: Regions) {
        let Erased { finish, finish_as, output, .. } = *self.reducer;
        let extent = Extent::row(group.extent.columns);
        let target = self.out.offset(group.offsets[1]).block(0, self.groups.column_strides[1]);
        let stage = Stage::new(output, self.out.dtype);
        let is_direct = target.column == 1 && !stage.converts();
        let written = if is_direct { target } else { Block::packed(scratch.tile, output, extent) };
        // SAFETY: the target, and both regions of scratch, have room for the group's results.
        unsafe {
            finish(written.first.address, scratch.stack, extent.columns, self.count, finish_as);
            if !is_direct {
                stage.transfer(target, written, extent, scratch.spare);
            }
        }
    }
}
