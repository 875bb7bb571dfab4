//! Quicksort and quickselect for 32- and 64-bit words.

mod parallel;
mod piece;
mod steps;
// Only these have instructions for `Simd::store_split`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod vector;

use piece::{Piece, sort_piece};
use polyad_runtime::available_threads;
use steps::{Portable, Steps};

use crate::schedule::MIN_SHARED_SORT;
use crate::word::Word;

/// The steps for the level in use. None has any state, so the box allocates nothing.
fn steps<W: Word>() -> Box<dyn Steps<W>> {
    const { assert!(W::BITS >= 32, "the vector code handles no narrower words") };
    match polyad_simd::arch() {
        #[cfg(target_arch = "x86_64")]
        polyad_simd::Arch::V4(avx512) => Box::new(vector::Vectorized(avx512)),
        #[cfg(target_arch = "x86_64")]
        polyad_simd::Arch::V3(avx2) => Box::new(vector::Vectorized(avx2)),
        // With two words in a register, a leaf would be too short.
        #[cfg(target_arch = "aarch64")]
        polyad_simd::Arch::Neon(neon) if W::BITS == 32 => Box::new(vector::Vectorized(neon)),
        _ => Box::new(Portable),
    }
}

/// Sorts each row of `block`.
pub(crate) fn sort<W: Word>(block: &mut [W], row_len: usize) {
    let steps = &*steps();
    let threads = if row_len < MIN_SHARED_SORT { 1 } else { available_threads() };
    for row in block.chunks_exact_mut(row_len) {
        match threads {
            1 => sort_piece(steps, Piece::whole(row)),
            threads => parallel::sort(steps, Piece::whole(row), threads),
        }
    }
}

/// Partitions each row of `block` around the ascending `ranks`.
pub(crate) fn select<W: Word>(block: &mut [W], row_len: usize, ranks: &[usize]) {
    let steps = &*steps();
    for row in block.chunks_exact_mut(row_len) {
        select_in_piece(steps, Piece::whole(row), 0, ranks);
    }
}

/// Settles `ranks`, which all fall in the piece of a row that begins at `start`.
fn select_in_piece<W: Word>(
    steps: &dyn Steps<W>,
    piece: Piece<'_, W>,
    start: usize,
    ranks: &[usize],
) {
    /// Each further chunk adds to the words that must be swapped afterwards.
    const CHUNK_LEN: usize = 1 << 17;
    const MAX_CHUNKS: usize = 64;
    if ranks.is_empty() || piece.is_settled() {
        return;
    }
    if piece.len() <= steps.leaf_len() {
        return steps.sort_leaf(piece.into_words());
    }
    // The caller sees how the words are arranged, so the chunks must not depend on the thread
    // count.
    let chunks = 1 << (piece.len() / CHUNK_LEN).clamp(1, MAX_CHUNKS).ilog2();
    let wanted = ranks[0] - start..=ranks[ranks.len() - 1] - start;
    let [lesser, greater] =
        piece.split(steps, wanted, |words, pivot| parallel::partition(steps, words, pivot, chunks));
    let middle = start + lesser.len();
    let (low_ranks, high_ranks) = ranks.split_at(ranks.partition_point(|&rank| rank < middle));
    select_in_piece(steps, lesser, start, low_ranks);
    select_in_piece(steps, greater, middle, high_ranks);
}
