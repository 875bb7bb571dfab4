//! How work is shared among threads: across lanes, or inside one.

use std::sync::{Mutex, MutexGuard, PoisonError};

use polyad_runtime::{for_each_item, for_each_range, num_threads};

/// The fewest elements that are worth sorting on more than one thread.
pub(crate) const MIN_SHARED_SORT: usize = 1 << 14;

/// The fewest elements that are worth a task in a single streaming pass.
const PASS_GRAIN: usize = 1 << 14;

/// Short lanes go through a kernel's passes in blocks of about this many elements, which fit L1.
const BLOCK_LEN: usize = 1 << 11;

/// Enough to even out a late or slow thread, few enough to cost nothing.
const TASKS_PER_THREAD: usize = 16;

/// The threads that one call of a kernel may use.
#[derive(Clone, Copy)]
pub(crate) struct Crew {
    pub(crate) threads: usize,
}

impl Crew {
    pub(crate) const SOLO: Self = Self { threads: 1 };

    pub(crate) fn everyone() -> Self {
        Self { threads: num_threads() }
    }

    /// The length of the chunks, of at least `grain`, into which to cut `len` elements.
    pub(crate) fn chunk_len(self, len: usize, grain: usize) -> usize {
        let most = if self.threads == 1 { 1 } else { self.threads * TASKS_PER_THREAD };
        len.div_ceil((len / grain).clamp(1, most))
    }

    /// Covers `data` with chunks, and calls `pass` with the start and the elements of each.
    pub(crate) fn for_each_chunk<T: Send>(
        self,
        data: &mut [T],
        pass: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        self.for_each_chunk_by(data, PASS_GRAIN, pass);
    }

    /// As [`Self::for_each_chunk`], for a pass so costly that `grain` elements are worth a task.
    pub(crate) fn for_each_chunk_by<T: Send>(
        self,
        data: &mut [T],
        grain: usize,
        pass: &(dyn Fn(usize, &mut [T]) + Sync),
    ) {
        if self.threads == 1 || data.len() < 2 * grain {
            return pass(0, data);
        }
        let len = self.chunk_len(data.len(), grain);
        for_each_item(data.chunks_mut(len).enumerate(), |(index, chunk)| pass(index * len, chunk));
    }

    /// Scans `data` in chunks and joins the findings, in any order.
    pub(crate) fn reduce<T: Sync, R: Copy + Send>(
        self,
        data: &[T],
        nothing: R,
        scan: &(dyn Fn(&[T]) -> R + Sync),
        join: impl Fn(R, R) -> R + Sync,
    ) -> R {
        if self.threads == 1 {
            return scan(data);
        }
        let total = Mutex::new(nothing);
        for_each_range(data.len(), PASS_GRAIN, &|range| {
            let found = scan(&data[range]);
            let mut total = lock(&total);
            *total = join(*total, found);
        });
        *lock(&total)
    }
}

/// Covers `output`, which has `output_len` elements for each lane of `lane_len`, with blocks of
/// whole lanes. `work` gets the number of a block's first lane, its output and the threads for it.
///
/// A block is one lane or at most `BLOCK_LEN` elements, and only a lone lane gets several threads.
pub(crate) fn for_each_block<T: Send>(
    output: &mut [T],
    output_len: usize,
    lane_len: usize,
    work: &(dyn Fn(usize, &mut [T], Crew) + Sync),
) {
    let lanes = output.len() / output_len;
    let block_lanes = (BLOCK_LEN / lane_len).max(1);
    let run = |first_lane: usize, output: &mut [T], crew: Crew| {
        for (index, block) in output.chunks_mut(block_lanes * output_len).enumerate() {
            work(first_lane + index * block_lanes, block, crew);
        }
    };
    if lanes * lane_len < MIN_SHARED_SORT {
        return run(0, output, Crew::SOLO);
    }
    let crew = Crew::everyone();
    let lanes_share_evenly = lanes.is_multiple_of(crew.threads) || lanes >= 8 * crew.threads;
    let one_lane_busies_more = lane_len / MIN_SHARED_SORT >= lanes.min(crew.threads);
    if one_lane_busies_more && !lanes_share_evenly {
        return run(0, output, crew);
    }
    let task_lanes = crew.chunk_len(lanes, block_lanes);
    for_each_item(output.chunks_mut(task_lanes * output_len).enumerate(), |(task, output)| {
        run(task * task_lanes, output, Crew::SOLO);
    });
}

/// Ignores poison: the parallel loop passes the panic that caused it on to its caller.
pub(crate) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
