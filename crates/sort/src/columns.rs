//! Very short lanes, sorted many at a time.
//!
//! The lanes are transposed into the columns of a tile. One comparator of a sorting network is then
//! a minimum and a maximum of two whole rows of the tile. The network is Batcher's odd-even merge
//! sort (1968).

use polyad_simd::vectorized;

use crate::word::Word;

/// The number of inputs of [`NETWORK`].
pub(crate) const MAX_ROWS: usize = 16;

const COLUMNS: usize = 32;

/// The pairs of rows to put in order, in turn. Those within the first `n` rows sort `n` inputs.
pub(crate) const NETWORK: [(usize, usize); 63] = {
    let mut network = [(0, 0); 63];
    let mut count = 0;
    let mut run = 1;
    while run < MAX_ROWS {
        let mut gap = run;
        while gap > 0 {
            let mut low = 0;
            while low + gap < MAX_ROWS {
                let in_one_merge = low / (2 * run) == (low + gap) / (2 * run);
                // A merge pairs its two runs first, and from then on odd groups with the next.
                if in_one_merge && (low & gap == 0) == (gap == run) {
                    network[count] = (low, low + gap);
                    count += 1;
                }
                low += 1;
            }
            gap /= 2;
        }
        run *= 2;
    }
    assert!(count == network.len());
    network
};

/// Whether the lanes of a block are short enough, and so many that a tile is not mostly empty.
pub(crate) fn suits(block_len: usize, lane_len: usize) -> bool {
    lane_len <= MAX_ROWS && block_len >= COLUMNS / 4 * lane_len
}

pub(crate) fn sort<W: Word>(block: &mut [W], lane_len: usize) {
    assert!(lane_len <= MAX_ROWS);
    let mut network = NETWORK;
    let mut count = 0;
    for pair in NETWORK.into_iter().filter(|&(_, high)| high < lane_len) {
        network[count] = pair;
        count += 1;
    }
    let mut tile = Tile([[W::zero(); COLUMNS]; MAX_ROWS]);
    let rows = &mut tile.0[..lane_len];
    for lanes in block.chunks_mut(COLUMNS * lane_len) {
        for (column, lane) in (0..COLUMNS).zip(lanes.chunks_exact(lane_len)) {
            rows.iter_mut().zip(lane).for_each(|(row, &word)| row[column] = word);
        }
        sort_columns(rows, &network[..count]);
        for (column, lane) in (0..COLUMNS).zip(lanes.chunks_exact_mut(lane_len)) {
            rows.iter().zip(lane).for_each(|(row, word)| *word = row[column]);
        }
    }
}

#[repr(align(64))]
struct Tile<W>([[W; COLUMNS]; MAX_ROWS]);

fn sort_columns<W: Word>(rows: &mut [[W; COLUMNS]], network: &[(usize, usize)]) {
    vectorized!(|| {
        for &(low, high) in network {
            let (before, after) = rows.split_at_mut(high);
            order_rows(&mut before[low], &mut after[0]);
        }
    });
}

#[inline(always)]
fn order_rows<W: Word>(low: &mut [W; COLUMNS], high: &mut [W; COLUMNS]) {
    for (low, high) in low.iter_mut().zip(high) {
        (*low, *high) = ((*low).min(*high), (*low).max(*high));
    }
}
