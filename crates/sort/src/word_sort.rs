//! The choice of algorithm for rows of words.

use polyad_runtime::{Result, Scratch};
use polyad_simd::vectorized;

use crate::word::Word;
use crate::{columns, counting, quick};

/// A word type with a sort for any input.
pub(crate) trait SortWord: Word {
    /// Sorts a block of rows that no special method suits.
    fn sort_by_comparing(block: &mut [Self], row_len: usize) -> Result;

    /// Partitions each row of a block around the ascending `ranks`.
    fn select(block: &mut [Self], row_len: usize, ranks: &[usize]) -> Result;
}

/// Below this, looking for a short cut costs more than it is likely to save.
const MIN_SHORT_CUT_LEN: usize = 128;

/// Below this, counting costs more than a quicksort of words that need no widening.
const MIN_COUNTED_LEN: usize = 512;

/// Sorts each row of a block, as `for_each_block` defines one.
pub(crate) fn sort<W: SortWord>(block: &mut [W], row_len: usize) -> Result {
    if columns::suits(block.len(), row_len) {
        columns::sort(block, row_len);
        return Ok(());
    }
    if row_len < MIN_SHORT_CUT_LEN {
        return W::sort_by_comparing(block, row_len);
    }
    let may_count = row_len >= MIN_COUNTED_LEN || size_of::<W>() < 4;
    for row in block.chunks_exact_mut(row_len) {
        if !(sort_monotonic(row) || may_count && counting::try_sort(row)?) {
            W::sort_by_comparing(row, row_len)?;
        }
    }
    Ok(())
}

/// Sorts a row that only rises or only falls, and says whether it was one.
fn sort_monotonic<W: Word>(row: &mut [W]) -> bool {
    /// Long enough to vectorise, short enough that a shuffled row costs next to nothing.
    const STEP: usize = 32;
    vectorized!(|| {
        let (mut rises, mut falls) = (false, false);
        for (earlier, later) in row.chunks(STEP).zip(row[1..].chunks(STEP)) {
            for (a, b) in earlier.iter().zip(later) {
                rises |= a < b;
                falls |= a > b;
            }
            if rises && falls {
                return false;
            }
        }
        if falls {
            row.reverse();
        }
        true
    })
}

macro_rules! wide_words {
    ($($word:ty),+) => {$(
        impl SortWord for $word {
            fn sort_by_comparing(block: &mut [Self], row_len: usize) -> Result {
                quick::sort(block, row_len);
                Ok(())
            }

            fn select(block: &mut [Self], row_len: usize, ranks: &[usize]) -> Result {
                if columns::suits(block.len(), row_len) {
                    columns::sort(block, row_len);
                } else {
                    quick::select(block, row_len, ranks);
                }
                Ok(())
            }
        }
    )+};
}

wide_words!(i32, i64);

macro_rules! narrow_words {
    ($($word:ty),+) => {$(
        impl SortWord for $word {
            /// The scratch is bounded because the counting sort handles every long row of narrow
            /// words.
            fn sort_by_comparing(block: &mut [Self], row_len: usize) -> Result {
                let mut wide = Scratch::new(block.len())?;
                convert(block, &mut wide);
                i32::sort_by_comparing(&mut wide, row_len)?;
                convert(&wide, block);
                Ok(())
            }

            /// Counting sorts a long row in linear time already.
            fn select(block: &mut [Self], row_len: usize, _: &[usize]) -> Result {
                sort(block, row_len)
            }
        }
    )+};
}

narrow_words!(i8, i16);

fn convert<A: Word, B: Word>(from: &[A], to: &mut [B]) {
    vectorized!(|| {
        for (to, from) in to.iter_mut().zip(from) {
            *to = B::truncate(from.as_());
        }
    });
}
