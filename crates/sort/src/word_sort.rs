//! The choice of algorithm for lanes of words.

use polyad_runtime::{OutOfMemory, Scratch};
use polyad_simd::vectorized;

use crate::word::Word;
use crate::{columns, counting, quick};

/// A word type with a sort for any input.
pub(crate) trait SortWord: Word {
    /// Sorts a block of lanes that no special method suits.
    fn sort_by_comparing(block: &mut [Self], lane_len: usize) -> Result<(), OutOfMemory>;

    /// Partitions each lane of a block around the ascending `ranks`.
    fn select(block: &mut [Self], lane_len: usize, ranks: &[usize]) -> Result<(), OutOfMemory>;
}

/// Below this, looking for a short cut costs more than it is likely to save.
const MIN_SHORT_CUT_LEN: usize = 128;

/// Sorts each lane of a block, as `for_each_block` defines one.
pub(crate) fn sort<W: SortWord>(block: &mut [W], lane_len: usize) -> Result<(), OutOfMemory> {
    if columns::suits(block.len(), lane_len) {
        columns::sort(block, lane_len);
        return Ok(());
    }
    if lane_len < MIN_SHORT_CUT_LEN {
        return W::sort_by_comparing(block, lane_len);
    }
    for lane in block.chunks_exact_mut(lane_len) {
        if !sort_monotonic(lane) && !counting::try_sort(lane)? {
            W::sort_by_comparing(lane, lane_len)?;
        }
    }
    Ok(())
}

/// Sorts a lane that only rises or only falls, and says whether it was one.
fn sort_monotonic<W: Word>(lane: &mut [W]) -> bool {
    /// Long enough to vectorise, short enough that a shuffled lane costs next to nothing.
    const STEP: usize = 32;
    vectorized!(|| {
        let (mut rises, mut falls) = (false, false);
        for (earlier, later) in lane.chunks(STEP).zip(lane[1..].chunks(STEP)) {
            for (a, b) in earlier.iter().zip(later) {
                rises |= a < b;
                falls |= a > b;
            }
            if rises && falls {
                return false;
            }
        }
        if falls {
            lane.reverse();
        }
        true
    })
}

macro_rules! wide_words {
    ($($word:ty),+) => {$(
        impl SortWord for $word {
            fn sort_by_comparing(block: &mut [Self], lane_len: usize) -> Result<(), OutOfMemory> {
                quick::sort(block, lane_len);
                Ok(())
            }

            fn select(block: &mut [Self], lane_len: usize, ranks: &[usize]) -> Result<(), OutOfMemory> {
                if columns::suits(block.len(), lane_len) {
                    columns::sort(block, lane_len);
                } else {
                    quick::select(block, lane_len, ranks);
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
            /// The scratch is bounded because the counting sort handles every long lane of narrow
            /// words.
            fn sort_by_comparing(block: &mut [Self], lane_len: usize) -> Result<(), OutOfMemory> {
                let mut wide = Scratch::new(block.len())?;
                convert(block, &mut wide);
                i32::sort_by_comparing(&mut wide, lane_len)?;
                convert(&wide, block);
                Ok(())
            }

            /// Counting sorts a long lane in linear time already.
            fn select(block: &mut [Self], lane_len: usize, _: &[usize]) -> Result<(), OutOfMemory> {
                sort(block, lane_len)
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
