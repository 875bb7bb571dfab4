//! Cutting a product into blocks that fit the caches, and sharing those among threads.

use std::marker::PhantomData;
use std::ops::Range;

use polyad_runtime::{
    Result, Scratch, available_threads, cost_of_cycles, grain, try_for_each_range,
};

use crate::filters::{Packed, Patches};
use crate::tile::{Block, PANEL, Run, STRIP, TILE_ROWS};

/// The most steps of the sum in a block. Two such blocks of a panel fit any level-2 cache.
const DEEPEST: usize = 512;
/// How much input the rows of a block may read, while the panels pass over it.
const INPUT_BYTES: usize = 384 << 10;
const FEWEST_ROWS: usize = 4 * TILE_ROWS;
const MOST_ROWS: usize = 24 * TILE_ROWS;

pub(crate) struct Product<'a> {
    pub weights: &'a Packed,
    /// Elements of the type that the weights multiply.
    pub input: &'a [u8],
    pub patches: Patches<'a>,
}

/// The whole sums of some rows and filters, and the place of their results.
pub(crate) struct Finished<'a> {
    /// Where each row starts in the input, with its group's channels.
    pub starts: &'a [usize],
    pub filters: Range<usize>,
    sums: &'a mut [u32],
    first_row: usize,
    out: &'a Results<'a>,
}

impl Finished<'_> {
    /// A row's sums, and the position and the memory of its results.
    #[inline(always)]
    pub(crate) fn row(&mut self, row: usize) -> (&mut [u32], usize, &mut [u32]) {
        assert!(row < self.starts.len());
        let position = (self.first_row + row) * self.out.width + self.filters.start;
        // SAFETY: `run` has checked the results' size, and gives each row and filter to one block.
        let out = unsafe {
            std::slice::from_raw_parts_mut(self.out.first.add(position), self.filters.len())
        };
        (&mut self.sums[row * PANEL..][..out.len()], position, out)
    }
}

/// Rows of results that the blocks share.
struct Results<'a> {
    first: *mut u32,
    width: usize,
    borrow: PhantomData<&'a mut [u32]>,
}

// SAFETY: no two blocks reach the same result.
unsafe impl Sync for Results<'_> {}

impl Product<'_> {
    /// Computes the sums, and has `finish` turn each block of them into its part of `out`.
    pub(crate) fn run(&self, out: &mut [u32], finish: &(dyn Fn(Finished) + Sync)) -> Result {
        let (shape, rows) = (self.weights.shape, self.patches.rows());
        assert!(out.len() == rows * shape.filters && self.patches.taps.len() == shape.taps);
        if rows == 0 {
            return Ok(());
        }
        assert!(self.end().is_some_and(|end| end <= self.input.len()));
        let (each, depth) = (shape.filters / shape.groups, shape.taps * self.weights.tap_words());
        let (group_panels, blocks) = (each.div_ceil(PANEL), self.blocks_of_runs(depth));
        let panels = shape.groups * group_panels;
        let height = self.block_height(rows, panels);
        let out = Results { first: out.as_mut_ptr(), width: shape.filters, borrow: PhantomData };
        let (itemsize, strip_len) = (self.weights.arithmetic.itemsize(), depth * STRIP);
        let first_word = |panel: usize| {
            (panel / group_panels * each.div_ceil(STRIP) + panel % group_panels * (PANEL / STRIP))
                * strip_len
        };
        let cost = cost_of_cycles(height * depth * each.min(PANEL).div_ceil(STRIP) / 2);
        try_for_each_range(rows.div_ceil(height) * panels, grain(cost), &|items| {
            let (mut sums, mut starts) =
                (Scratch::<u32>::new(height * PANEL)?, Vec::with_capacity(height));
            for item in items {
                let (first_row, panel) = (item / panels * height, item % panels);
                let (group, first) = (panel / group_panels, panel % group_panels * PANEL);
                self.patches.find_starts(first_row..rows.min(first_row + height), &mut starts);
                starts.iter_mut().for_each(|start| *start += group * shape.channels);
                let (width, mut word) = (PANEL.min(each - first), first_word(panel));
                for (number, runs) in blocks.iter().enumerate() {
                    let depth = runs.iter().map(|run| run.words).sum::<usize>();
                    let next = if number + 1 < blocks.len() {
                        word + depth * STRIP
                    } else {
                        first_word((panel + 1) % panels)
                    };
                    let block = Block {
                        input: self.input.as_ptr(),
                        starts: &starts,
                        itemsize,
                        runs,
                        depth,
                        weights: self.weights.words[word..].as_ptr(),
                        next: self.weights.words[next..].as_ptr(),
                        strips: width.div_ceil(STRIP),
                        strip_len,
                        sums: sums.as_mut_ptr(),
                        accumulate: number > 0,
                    };
                    // SAFETY: every patch ends within the input, the runs cover each strip's depth once,
                    // and there is a panel of sums for each row.
                    unsafe { self.weights.arithmetic.multiply(&block) };
                    word += depth * STRIP;
                }
                let filters = group * each + first..group * each + first + width;
                finish(Finished {
                    starts: &starts,
                    filters,
                    sums: &mut sums,
                    first_row,
                    out: &out,
                });
            }
            Ok(())
        })
    }

    /// The byte after the last that any patch reads.
    fn end(&self) -> Option<usize> {
        let Packed { shape, arithmetic, .. } = self.weights;
        let tap =
            self.patches.taps.iter().max()?.checked_add((shape.groups - 1) * shape.channels)?;
        let reach = |last: usize, &(len, stride): &(usize, usize)| {
            last.checked_add((len - 1).checked_mul(stride)?)
        };
        let last = self.patches.axes.iter().try_fold(tap, reach)?;
        last.checked_mul(arithmetic.itemsize())?.checked_add(4 * self.weights.tap_words())
    }

    /// The runs of each block of the sum. Taps that lie side by side are one run.
    fn blocks_of_runs(&self, depth: usize) -> Vec<Vec<Run>> {
        let (most, mut blocks, mut room) =
            (depth.div_ceil(depth.div_ceil(DEEPEST)), Vec::<Vec<Run>>::new(), 0);
        for tap in self.patches.taps {
            let (mut offset, mut left) =
                (tap * self.weights.arithmetic.itemsize(), self.weights.tap_words());
            while left > 0 {
                if room == 0 {
                    blocks.push(Vec::new());
                    room = most;
                }
                let (runs, words) = (blocks.last_mut().expect("one was added"), left.min(room));
                match runs.last_mut() {
                    Some(run) if run.offset + 4 * run.words == offset => run.words += words,
                    _ => runs.push(Run { offset, words }),
                }
                (offset, left, room) = (offset + 4 * words, left - words, room - words);
            }
        }
        blocks
    }

    /// The rows in a block. More make better use of the weights, but each thread needs a few blocks.
    fn block_height(&self, rows: usize, panels: usize) -> usize {
        // Neighbouring patches overlap, so a row costs a few taps at most.
        let row_bytes = 4 * self.weights.tap_words() * self.weights.shape.taps.min(2);
        let for_threads = rows / (2 * available_threads()).div_ceil(panels);
        let most = (INPUT_BYTES / row_bytes).min(for_threads).clamp(FEWEST_ROWS, MOST_ROWS);
        rows.div_ceil(rows.div_ceil(most)).next_multiple_of(TILE_ROWS)
    }
}
