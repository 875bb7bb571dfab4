//! Quicksort of one long row on several threads.

use std::collections::VecDeque;
use std::sync::{Mutex, RwLock, TryLockError};

use polyad_runtime::{for_each_item, for_each_task};

use super::piece::{Piece, sort_piece};
use super::steps::Steps;
use crate::schedule::lock;
use crate::word::Word;

/// The fewest words that are worth a thread's share of a partition.
const MIN_CHUNK_LEN: usize = 1 << 15;

/// The fewest words that are worth handing to another thread to sort.
const MIN_SHARED_PIECE: usize = 1 << 11;

/// The threads finish within about one piece of each other.
const PIECES_PER_THREAD: usize = 32;

pub(super) fn sort<W: Word>(steps: &dyn Steps<W>, row: Piece<'_, W>, threads: usize) {
    let row_len = row.len();
    // While there are fewer pieces than threads, the threads split each one together.
    let longest_for_one = (row_len / threads * 3 / 2).max(2 * MIN_CHUNK_LEN);
    let (mut too_long, mut ready) = (vec![row], VecDeque::new());
    while let Some(piece) = too_long.pop() {
        if piece.is_settled() {
            continue;
        }
        if piece.len() <= longest_for_one {
            ready.push_back(piece);
            continue;
        }
        let chunks = threads.min(piece.len() / MIN_CHUNK_LEN);
        let everything = 0..=piece.len() - 1;
        too_long.extend(
            piece.split(steps, everything, |words, pivot| partition(steps, words, pivot, chunks)),
        );
    }
    let queue = WorkQueue {
        ready: Mutex::new(ready),
        splitting: RwLock::new(()),
        longest_unshared: MIN_SHARED_PIECE.max(row_len / (threads * PIECES_PER_THREAD)),
    };
    for_each_task(threads, &|_| queue.work(steps));
}

/// The pieces that wait for a thread.
struct WorkQueue<'a, W> {
    ready: Mutex<VecDeque<Piece<'a, W>>>,
    /// Each thread that may still add a piece holds a read lock, which even a panic releases.
    splitting: RwLock<()>,
    longest_unshared: usize,
}

impl<W: Word> WorkQueue<'_, W> {
    /// Sorts pieces until none is left. Waits only for threads that are already at work.
    fn work(&self, steps: &dyn Steps<W>) {
        loop {
            let mut ready = lock(&self.ready);
            let Some(mut piece) = ready.pop_front() else {
                if !matches!(self.splitting.try_write(), Err(TryLockError::WouldBlock)) {
                    return;
                }
                drop(ready);
                std::thread::yield_now();
                continue;
            };
            let splitting = self.splitting.read();
            drop(ready);
            while piece.len() > self.longest_unshared && !piece.is_settled() {
                let [lesser, greater] = piece.halve(steps);
                lock(&self.ready).push_back(greater);
                piece = lesser;
            }
            drop(splitting);
            sort_piece(steps, piece);
        }
    }
}

/// Partitions `chunks` parts of `words` on their own, and then swaps the words that are left on the
/// wrong side of the common boundary. The arrangement does not depend on the thread count.
pub(super) fn partition<W: Word>(
    steps: &dyn Steps<W>,
    words: &mut [W],
    pivot: W,
    chunks: usize,
) -> usize {
    if chunks == 1 {
        return steps.partition(words, pivot);
    }
    let chunk_len = words.len().div_ceil(chunks);
    let mut unders = vec![0; chunks];
    for_each_item(words.chunks_mut(chunk_len).zip(&mut unders), |(chunk, under)| {
        *under = steps.partition(chunk, pivot);
    });
    let boundary: usize = unders.iter().sum();

    let (mut too_early, mut too_late) = (Vec::new(), Vec::new());
    for (index, (chunk, &under)) in words.chunks_mut(chunk_len).zip(&unders).enumerate() {
        let cut = boundary.saturating_sub(index * chunk_len).min(chunk.len());
        let strays = if under < cut { &mut too_early } else { &mut too_late };
        strays.push(&mut chunk[under.min(cut)..under.max(cut)]);
    }
    let swaps = pair_up(too_early, too_late, chunk_len.div_ceil(8));
    for_each_item(swaps, |(early, late)| early.swap_with_slice(late));
    boundary
}

/// Cuts two lists with the same total length into pairs of equal length, at most `longest`.
fn pair_up<'a, W>(
    mut left: Vec<&'a mut [W]>,
    mut right: Vec<&'a mut [W]>,
    longest: usize,
) -> Vec<(&'a mut [W], &'a mut [W])> {
    let mut pairs = Vec::new();
    while let (Some(a), Some(b)) = (left.pop(), right.pop()) {
        let len = longest.min(a.len()).min(b.len());
        let ((a, a_rest), (b, b_rest)) = (a.split_at_mut(len), b.split_at_mut(len));
        pairs.push((a, b));
        left.extend((!a_rest.is_empty()).then_some(a_rest));
        right.extend((!b_rest.is_empty()).then_some(b_rest));
    }
    pairs
}
