//! Sorting and partitioning real numbers, by recoding them in place as words and back.

use bytemuck::cast_slice_mut;
use half::{bf16, f16};
use polyad_runtime::vectorized;

use crate::rank::Ranked;
use crate::schedule::{Crew, for_each_block};
use crate::word::Word;
use crate::word_sort::{self, SortWord};
use crate::{SortOrder, merge};

/// An integer or a float.
pub(crate) trait Real: Ranked {
    /// The word of the same size.
    type Word: SortWord;
    const FORMAT: Format<Self::Word>;
}

#[derive(Clone, Copy)]
pub(crate) enum Format<W> {
    Signed,
    Unsigned,
    Float { infinity: W },
}

macro_rules! reals {
    ($($word:ty: $unsigned:ty $(, $float:ty)*;)+) => {$(
        reals!($word, $word, Format::Signed);
        reals!($unsigned, $word, Format::Unsigned);
        $(reals!($float, $word, Format::Float { infinity: <$float>::INFINITY.to_bits() as $word });)*
    )+};
    ($real:ty, $word:ty, $format:expr) => {
        impl Real for $real {
            type Word = $word;
            const FORMAT: Format<$word> = $format;
        }
    };
}

reals! {
    i8: u8;
    i16: u16, f16, bf16;
    i32: u32, f32;
    i64: u64, f64;
}

pub(crate) fn sort_lanes<T: Real>(data: &mut [T], lane_len: usize, order: SortOrder) {
    let code = Code::new(T::FORMAT, order.descending);
    for_each_block(data, lane_len, lane_len, &|_, block, crew| match T::FORMAT {
        Format::Float { infinity }
            if order.stable && has_unlike_equals(cast_slice_mut(block), infinity, crew) =>
        {
            for lane in block.chunks_exact_mut(lane_len) {
                sort_keeping_ties(lane, order.descending, crew);
            }
        }
        _ => code.sort(cast_slice_mut(block), lane_len, crew),
    });
}

pub(crate) fn partition_lanes<T: Real>(data: &mut [T], lane_len: usize, ranks: &[usize]) {
    let code = Code::new(T::FORMAT, false);
    for_each_block(cast_slice_mut(data), lane_len, lane_len, &|_, block, crew| {
        code.encode(block, crew);
        T::Word::select(block, lane_len, ranks, crew);
        code.decode(block, crew);
    });
}

/// A one-to-one map from the bits of numbers to words that are in the wanted order.
///
/// Equal words have equal bits, so every algorithm that sorts them gives the same result.
#[derive(Clone, Copy)]
struct Code<W> {
    /// The bits to invert in a negative number, since floats keep a sign and a magnitude.
    mirror: W,
    /// Subtracted with wrapping, which carries the negative NaNs from the bottom to the top.
    shift: W,
    /// The bits to invert last: the top one for unsigned integers, and all to descend.
    invert: W,
}

impl<W: SortWord> Code<W> {
    fn new(format: Format<W>, descending: bool) -> Self {
        let zero = W::zero();
        let (mirror, shift, invert) = match format {
            Format::Signed => (zero, zero, zero),
            Format::Unsigned => (zero, zero, W::min_value()),
            Format::Float { infinity } => (W::max_value(), W::max_value() - infinity, zero),
        };
        Self { mirror, shift, invert: if descending { !invert } else { invert } }
    }

    fn sort(self, block: &mut [W], lane_len: usize, crew: Crew) {
        self.encode(block, crew);
        word_sort::sort(block, lane_len, crew);
        self.decode(block, crew);
    }

    fn encode(self, block: &mut [W], crew: Crew) {
        self.recode(block, crew, move |bits| {
            self.mirrored(bits).wrapping_sub(&self.shift) ^ self.invert
        });
    }

    fn decode(self, block: &mut [W], crew: Crew) {
        self.recode(block, crew, move |word| {
            self.mirrored((word ^ self.invert).wrapping_add(&self.shift))
        });
    }

    #[inline(always)]
    fn mirrored(self, bits: W) -> W {
        bits ^ (bits >> (W::BITS - 1) & self.mirror)
    }

    fn recode(self, block: &mut [W], crew: Crew, map: impl Fn(W) -> W + Copy + Sync) {
        if (self.mirror | self.shift | self.invert).is_zero() {
            return;
        }
        crew.for_each_chunk(block, &|_, chunk| {
            vectorized(
                #[inline(always)]
                move || {
                    for word in chunk {
                        *word = map(*word);
                    }
                },
            );
        });
    }
}

/// Whether `floats` hold zeros of both signs or NaNs with different bits: the only inputs on which
/// a stable sort differs from any other.
fn has_unlike_equals<W: Word>(floats: &[W], infinity: W, crew: Crew) -> bool {
    // For zeros and then for NaNs: the bits that are set in some, and those clear in some.
    let nothing = [W::zero(); 4];
    let join = |a: [W; 4], b: [W; 4]| [a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]];
    let scan = |chunk: &[W]| {
        vectorized(
            #[inline(always)]
            || {
                let mut seen = nothing;
                for &bits in chunk {
                    let magnitude = bits & W::max_value();
                    let zero = W::truncate(-i64::from(magnitude.is_zero()));
                    let nan = W::truncate(-i64::from(magnitude > infinity));
                    seen = join(seen, [zero & bits, zero & !bits, nan & bits, nan & !bits]);
                }
                seen
            },
        )
    };
    let [zero_set, zero_clear, nan_set, nan_clear] = crew.reduce(floats, nothing, &scan, join);
    !(zero_set & zero_clear | nan_set & nan_clear).is_zero()
}

/// Sorts a lane of floats stably, by setting its zeros and NaNs aside.
fn sort_keeping_ties<T: Real>(lane: &mut [T], descending: bool, crew: Crew) {
    if lane.len() <= merge::INSERTION_LEN {
        return merge::sort(lane, descending);
    }
    let rank = |value: &T| value.directed_rank(descending);
    // A word of all ones is a NaN in every float format.
    let [zero, nan] = [0, -1].map(|bits| rank(&bytemuck::cast(T::Word::truncate(bits))));

    // Lomuto's partition keeps the order of the side that it collects.
    let mut aside = lane.len();
    for next in (0..lane.len()).rev() {
        let can_tie = (rank(&lane[next]) == zero) | (rank(&lane[next]) == nan);
        lane.swap(next, aside - 1);
        aside -= usize::from(can_tie);
    }
    let (others, ties) = lane.split_at_mut(aside);
    if others.len() > 1 {
        Code::new(T::FORMAT, descending).sort(cast_slice_mut(others), aside, crew);
    }
    merge::sort(ties, descending);

    for class in [zero.min(nan), zero.max(nan)] {
        let count = lane[aside..].partition_point(|value| rank(value) == class);
        let place = lane[..aside].partition_point(|value| rank(value) < class);
        aside += count;
        lane[place..aside].rotate_right(count);
    }
}
