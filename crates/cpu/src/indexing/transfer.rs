//! Gathering and scattering: moving runs between indexed positions in an array and a plain list.

use std::ops::Range;

use polyad_core::layout::LoopPlan;
use polyad_core::planner::distance;
use polyad_core::primitive::Indexing;
use polyad_core::{Layout, Operand, Result};
use polyad_runtime::{Scratch, grain, try_for_each_range};
use polyad_simd::{CACHE_LINE, prefetch};

use super::indexer::Indexer;
use crate::arithmetic::{Arithmetic, with_type};
use crate::block::{Cursor, Out};

/// How many offsets are resolved at once, so that they stay in L1. If each is used for many rows, a
/// longer block that stays in L2 saves passes over the rows.
const BLOCK: usize = 1 << 10;
const REUSED_BLOCK: usize = 1 << 14;
/// The cost of resolving one position and missing the cache there, in bytes moved.
const POSITION_COST: usize = 24;

/// With fewer positions than this in a row, each position is moved for several rows at once.
const SHORT_LIST: usize = 16;

/// Those rows are so few that they stay in L1 from one position to the next.
const ROWS_AT_ONCE: usize = 128;

/// # Safety
/// `out` is new and laid out as the shape rule says for these operands.
pub(crate) unsafe fn gather(
    operation: &'static str,
    how: Indexing,
    operands: &[Operand],
    out: Out,
) -> Result<()> {
    let (x, indices) = (Out::new(operands[0]), &operands[1..]);
    let job = Job::new(operation, how, x, out, indices)?;
    if out.layout.size() == 0 {
        return job.check_indices();
    }
    let (rows, mover) = (job.rows.size(), job.run.copier::<true>(x.first));
    let block = job.block_len().min(grain(job.cost()));
    // Every row of one block comes before the next block, so that a task resolves few blocks.
    try_for_each_range(
        job.indexer.len.div_ceil(block) * rows,
        grain(block * job.cost()),
        &|steps| {
            (steps.start / rows..steps.end.div_ceil(rows)).try_for_each(|number| {
                let first = number * rows;
                let own_rows = steps.start.saturating_sub(first)..rows.min(steps.end - first);
                // SAFETY: no other task has these rows of this block.
                unsafe { job.move_block(mover, number * block, block, own_rows) }
            })
        },
    )
}

/// # Safety
/// `out` is writable and apart from the operands, which fit it as `Primitive::Scatter` says.
pub(crate) unsafe fn scatter(
    operation: &'static str,
    how: Indexing,
    add: bool,
    operands: &[Operand],
    out: Out,
) -> Result<()> {
    let (values, indices) = (Out::new(operands[0]), &operands[1..]);
    let job = Job::new(operation, how, out, values, indices)?;
    job.check_indices()?;
    if values.layout.size() == 0 {
        return Ok(());
    }
    let mover = match add {
        false => job.run.copier::<false>(out.first),
        true => with_type!(addable out.first.dtype, T => add_runs::<T> as Mover),
    };
    // Positions may repeat, so one task handles all those of a row, in order.
    let block = job.block_len();
    try_for_each_range(
        job.rows.size(),
        grain(job.indexer.len.saturating_mul(job.cost())),
        &|rows| {
            // SAFETY: no other task has these rows.
            let move_block = |start| unsafe { job.move_block(mover, start, block, rows.clone()) };
            (0..job.indexer.len).step_by(block).try_for_each(move_block)
        },
    )
}

struct Job {
    indexer: Indexer,
    array: Cursor,
    list: Cursor,
    run: Run,
    /// The loops over the axes that are neither indexed nor the run's, with strides for the array
    /// and the list.
    rows: LoopPlan<2>,
    /// If set, the run follows the innermost loop of the rows, which has this length.
    spanned_rows: Option<usize>,
}

/// What is moved for each position: `len` elements, with these strides in the array and the list.
#[derive(Clone, Copy)]
struct Run {
    len: usize,
    strides: [isize; 2],
    /// The stride in the list from one position's run to the next.
    list_step: isize,
}

/// Moves a run for each of `offsets`, between the array and the list.
///
/// # Safety
/// Invariant G1: both sides hold those runs, and no other thread uses the side that is written.
type Mover = unsafe fn(array: Cursor, list: Cursor, offsets: &[isize], Run);

impl Job {
    fn new(
        operation: &'static str,
        how: Indexing,
        array: Out,
        list: Out,
        indices: &[Operand],
    ) -> Result<Self> {
        let indexer = Indexer::new(operation, how, array.layout, indices)?;
        let stride = |layout: &Layout, axis: usize| layout.strides()[axis];
        let mut rows = LoopPlan::led_by_first(how.other_axes(array.layout).map(|(own, picked)| {
            (array.layout.shape()[own], [stride(array.layout, own), stride(list.layout, picked)])
        }));
        let (len, strides) = match rows.loops().last() {
            Some(&(_, [stride, _])) if distance(stride) < how.reach(array.layout) => {
                rows.pop_innermost()
            }
            _ => (1, [1, 1]),
        };
        let is_spanned = |&&(rows, _): &&(usize, _)| len == 1 && indexer.len < SHORT_LIST.min(rows);
        let spanned = rows.loops().last().filter(is_spanned).copied();
        let (len, strides) = spanned.map_or((len, strides), |(_, strides)| (ROWS_AT_ONCE, strides));
        let run = Run { len, strides, list_step: stride(list.layout, how.list_axis) };
        let spanned_rows = spanned.map(|(len, _)| len);
        Ok(Self { indexer, array: array.first, list: list.first, run, rows, spanned_rows })
    }

    /// The cost of one position in one row.
    fn cost(&self) -> usize {
        let len = if self.spanned_rows.is_some() { 1 } else { self.run.len };
        POSITION_COST + 2 * len * self.array.dtype.itemsize()
    }

    fn block_len(&self) -> usize {
        self.indexer.len.min(if self.rows.size() > 1 { REUSED_BLOCK } else { BLOCK })
    }

    fn with_offsets(&self, start: usize, block: usize, then: impl FnOnce(&[isize])) -> Result<()> {
        let mut offsets = Scratch::new(block.min(self.indexer.len - start))?;
        self.indexer.resolve(start, &mut offsets).map(|()| then(&offsets))
    }

    fn check_indices(&self) -> Result<()> {
        try_for_each_range(self.indexer.len.div_ceil(BLOCK), grain(8 * BLOCK), &|mut blocks| {
            blocks.try_for_each(|number| self.with_offsets(number * BLOCK, BLOCK, |_| {}))
        })
    }

    /// # Safety
    /// The rows exist, and no other thread uses what this block of them writes.
    unsafe fn move_block(
        &self,
        mover: Mover,
        start: usize,
        block: usize,
        rows: Range<usize>,
    ) -> Result<()> {
        let list = self.list.offset(start as isize * self.run.list_step);
        self.with_offsets(start, block, |offsets| {
            let move_from = |[in_array, in_list]: [usize; 2], run: Run| {
                let (array, list) = (self.array.offset(in_array as _), list.offset(in_list as _));
                // SAFETY: the offsets are in range, which with the caller's promise gives G1.
                unsafe { mover(array, list, offsets, run) };
            };
            let mut starts = self.rows.offsets().skip(rows.start);
            let Some(inner) = self.spanned_rows else {
                return starts.take(rows.len()).for_each(|start| move_from(start, self.run));
            };
            let (mut row, mut skipped) = (rows.start, 0);
            while row < rows.end {
                let len = ROWS_AT_ONCE.min(rows.end - row).min(inner - row % inner);
                move_from(starts.nth(skipped).expect("the row exists"), Run { len, ..self.run });
                (row, skipped) = (row + len, len - 1);
            }
        })
    }
}

impl Run {
    /// The loop that copies into the list if `GATHER`, and otherwise out of it.
    fn copier<const GATHER: bool>(self, array: Cursor) -> Mover {
        match (self.strides, self.len * array.dtype.itemsize()) {
            ([1, 1], 1) => copy_items::<1, GATHER>,
            ([1, 1], 2) => copy_items::<2, GATHER>,
            ([1, 1], 3) => copy_items::<3, GATHER>,
            ([1, 1], 4) => copy_items::<4, GATHER>,
            ([1, 1], 8) => copy_items::<8, GATHER>,
            ([1, 1], 12) => copy_items::<12, GATHER>,
            ([1, 1], 16) => copy_items::<16, GATHER>,
            ([1, 1], 24) => copy_items::<24, GATHER>,
            ([1, 1], 32) => copy_items::<32, GATHER>,
            ([1, 1], _) => copy_runs::<GATHER>,
            _ => with_type!(bits array.dtype, T => copy_strided::<T, GATHER>),
        }
    }

    /// The first element of each run, in the array and in the list.
    #[inline(always)]
    fn starts(
        self,
        array: Cursor,
        list: Cursor,
        offsets: &[isize],
    ) -> impl Iterator<Item = (*mut u8, *mut u8)> {
        let (itemsize, offsets) = (array.dtype.itemsize() as isize, offsets.iter().enumerate());
        offsets.map(move |(number, &offset)| {
            let in_list = list.address.wrapping_offset(number as isize * self.list_step * itemsize);
            (array.address.wrapping_offset(offset * itemsize), in_list)
        })
    }
}

/// The pair as target and source.
#[inline(always)]
fn directed<T, const GATHER: bool>((array, list): (T, T)) -> (T, T) {
    if GATHER { (list, array) } else { (array, list) }
}

unsafe fn copy_items<const BYTES: usize, const GATHER: bool>(
    array: Cursor,
    list: Cursor,
    offsets: &[isize],
    run: Run,
) {
    for (to, from) in run.starts(array, list, offsets).map(directed::<_, GATHER>) {
        // SAFETY: G1.
        unsafe { to.copy_from_nonoverlapping(from, BYTES) };
    }
}

unsafe fn copy_runs<const GATHER: bool>(array: Cursor, list: Cursor, offsets: &[isize], run: Run) {
    /// The CPU cannot guess where the next runs start, but follows a long one by itself.
    const RUNS_AHEAD: usize = 8;
    const PREFETCHED_BYTES: usize = 512;
    let bytes = run.len * array.dtype.itemsize();
    for (number, pair) in run.starts(array, list, offsets).enumerate() {
        if let Some(&ahead) = offsets.get(number + RUNS_AHEAD) {
            let start = array.offset(ahead).address;
            let len = bytes.min(PREFETCHED_BYTES) + start.addr() % CACHE_LINE;
            (0..len).step_by(CACHE_LINE).for_each(|line| prefetch(start.wrapping_add(line)));
        }
        let (to, from) = directed::<_, GATHER>(pair);
        // SAFETY: G1.
        unsafe { to.copy_from_nonoverlapping(from, bytes) };
    }
}

unsafe fn copy_strided<T, const GATHER: bool>(
    array: Cursor,
    list: Cursor,
    offsets: &[isize],
    run: Run,
) {
    let (to_stride, from_stride) = directed::<_, GATHER>(run.strides.into());
    let copy_all = |len: isize| {
        for (to, from) in run.starts(array, list, offsets).map(directed::<_, GATHER>) {
            for i in 0..len {
                // SAFETY: G1.
                unsafe {
                    let item = from.cast::<T>().wrapping_offset(i * from_stride).read_unaligned();
                    to.cast::<T>().wrapping_offset(i * to_stride).write_unaligned(item);
                }
            }
        }
    };
    // A short run without a loop leaves the CPU room to wait for many cache misses at once.
    match run.len {
        2 => copy_all(2),
        3 => copy_all(3),
        4 => copy_all(4),
        len => copy_all(len as isize),
    }
}

unsafe fn add_runs<T: Arithmetic>(array: Cursor, list: Cursor, offsets: &[isize], run: Run) {
    let add_all = |len: usize, [total_stride, item_stride]: [isize; 2]| {
        for (totals, items) in run.starts(array, list, offsets) {
            for i in 0..len as isize {
                // SAFETY: G1.
                unsafe {
                    let total = totals.cast::<T>().offset(i * total_stride);
                    *total = (*total).plus(*items.cast::<T>().offset(i * item_stride));
                }
            }
        }
    };
    // Constants make a loop of its own for single elements, and a vectorised one for whole runs.
    match (run.len, run.strides) {
        (1, _) => add_all(1, [0, 0]),
        (len, [1, 1]) => add_all(len, [1, 1]),
        (len, strides) => add_all(len, strides),
    }
}
