//! Very short rows, sorted many at a time.
//!
//! The rows are transposed into the columns of a tile. One comparator of a sorting network is then
//! a minimum and a maximum of two whole rows of the tile. The network is Batcher's odd-even merge
//! sort (1968).

use polyad_simd::vectorized;

use crate::word::Word;

/// The number of inputs of [`NETWORK`].
pub(crate) const MAX_ROWS: usize = 16;

const COLUMNS: usize = 32;

/// The pairs of tile rows to put in order, in turn. Those within the first `n` rows sort `n`
/// inputs.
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

/// Whether the rows of a block are short enough, and so many that a tile is not mostly empty.
pub(crate) fn suits(block_len: usize, row_len: usize) -> bool {
    row_len <= MAX_ROWS && block_len >= COLUMNS / 4 * row_len
}

pub(crate) fn sort<W: Word>(block: &mut [W], row_len: usize) {
    assert!(row_len <= MAX_ROWS);
    let mut network = NETWORK;
    let mut count = 0;
    for pair in NETWORK.into_iter().filter(|&(_, high)| high < row_len) {
        network[count] = pair;
        count += 1;
    }
    let mut tile = Tile([[W::zero(); COLUMNS]; MAX_ROWS]);
    let inputs = &mut tile.0[..row_len];
    for rows in block.chunks_mut(COLUMNS * row_len) {
        for (column, row) in (0..COLUMNS).zip(rows.chunks_exact(row_len)) {
            inputs.iter_mut().zip(row).for_each(|(slots, &word)| slots[column] = word);
        }
        sort_columns(inputs, &network[..count]);
        for (column, row) in (0..COLUMNS).zip(rows.chunks_exact_mut(row_len)) {
            inputs.iter().zip(row).for_each(|(slots, word)| *word = slots[column]);
        }
    }
}

#[repr(align(64))]
struct Tile<W>([[W; COLUMNS]; MAX_ROWS]);

fn sort_columns<W: Word>(inputs: &mut [[W; COLUMNS]], network: &[(usize, usize)]) {
    vectorized!(|| {
        for &(low, high) in network {
            let (before, after) = inputs.split_at_mut(high);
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
