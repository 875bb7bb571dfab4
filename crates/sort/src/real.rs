//! Sorting and partitioning real numbers, by recoding them in place as words and back.

use bytemuck::{cast, cast_slice, cast_slice_mut};
use half::{bf16, f16};
use polyad_runtime::{Result, Scratch, for_each_chunk};
use polyad_simd::vectorized;

use crate::filter::{GROUP, matches};
use crate::insertion;
use crate::rank::{Ranked, SortOrder};
use crate::schedule::{PASS_GRAIN, for_each_block, reduce};
use crate::word::Word;
use crate::word_sort::{self, SortWord};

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
        $(reals!($float, $word, Format::Float {
            infinity: <$float>::INFINITY.to_bits().cast_signed(),
        });)*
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

pub(crate) fn sort_rows<T: Real>(data: &mut [T], row_len: usize, order: SortOrder) -> Result {
    let code = Code::new(T::FORMAT, order.descending);
    for_each_block(data, row_len, row_len, &|_, block| {
        let unlike = match T::FORMAT {
            Format::Float { infinity } if order.stable => {
                distinct_equals(cast_slice(block), infinity)
            }
            _ => [None; 2],
        };
        if unlike == [None; 2] {
            return code.sort(cast_slice_mut(block), row_len);
        }
        let ties = unlike.map(|bits| bits.map(cast));
        for row in block.chunks_exact_mut(row_len) {
            if row_len <= insertion::MAX_LEN {
                insertion::sort(row, order.descending);
            } else {
                sort_restoring_ties(row, ties, order.descending)?;
            }
        }
        Ok(())
    })
}

pub(crate) fn partition_rows<T: Real>(data: &mut [T], row_len: usize, ranks: &[usize]) -> Result {
    let code = Code::new(T::FORMAT, false);
    for_each_block(cast_slice_mut(data), row_len, row_len, &|_, block| {
        code.encode(block);
        T::Word::select(block, row_len, ranks)?;
        code.decode(block);
        Ok(())
    })
}

/// A one-to-one map from the bits of numbers to words that are in the wanted order.
///
/// Equal words have equal bits, so every algorithm that sorts them gives the same result.
#[derive(Clone, Copy)]
struct Code<W> {
    /// The bits to invert in a negative number, since floats keep a sign and a magnitude.
    negative_flip: W,
    /// Subtracted with wrapping, which carries the negative NaNs from the bottom to the top.
    shift: W,
    /// The bits to invert last: the top one for unsigned integers, and all to descend.
    invert: W,
}

impl<W: SortWord> Code<W> {
    fn new(format: Format<W>, descending: bool) -> Self {
        let zero = W::zero();
        let (negative_flip, shift, invert) = match format {
            Format::Signed => (zero, zero, zero),
            Format::Unsigned => (zero, zero, W::min_value()),
            Format::Float { infinity } => (W::max_value(), W::max_value() - infinity, zero),
        };
        Self { negative_flip, shift, invert: if descending { !invert } else { invert } }
    }

    fn sort(self, block: &mut [W], row_len: usize) -> Result {
        self.encode(block);
        word_sort::sort(block, row_len)?;
        self.decode(block);
        Ok(())
    }

    fn encode(self, block: &mut [W]) {
        self.recode(block, move |bits| {
            self.flip_negative(bits).wrapping_sub(&self.shift) ^ self.invert
        });
    }

    fn decode(self, block: &mut [W]) {
        self.recode(block, move |word| {
            self.flip_negative((word ^ self.invert).wrapping_add(&self.shift))
        });
    }

    #[inline(always)]
    fn flip_negative(self, bits: W) -> W {
        bits ^ (bits >> (W::BITS - 1) & self.negative_flip)
    }

    fn recode(self, block: &mut [W], map: impl Fn(W) -> W + Copy + Sync) {
        if (self.negative_flip | self.shift | self.invert).is_zero() {
            return;
        }
        for_each_chunk(block, PASS_GRAIN, &|_, chunk| {
            vectorized!(move || {
                for word in chunk {
                    *word = map(*word);
                }
            });
        });
    }
}

/// Returns a zero if `floats` has zeros of both signs, and a NaN if it has NaNs with different
/// bits. A stable sort differs from an unstable one only on such values.
fn distinct_equals<W: Word>(floats: &[W], infinity: W) -> [Option<W>; 2] {
    // For zeros and then for NaNs: the bits that are set in some, and those clear in some.
    let nothing = [W::zero(); 4];
    let join = |a: [W; 4], b: [W; 4]| [a[0] | b[0], a[1] | b[1], a[2] | b[2], a[3] | b[3]];
    let scan = |chunk: &[W]| {
        vectorized!(|| {
            let mut seen = nothing;
            for &bits in chunk {
                let magnitude = bits & W::max_value();
                let zero = W::truncate(-i64::from(magnitude.is_zero()));
                let nan = W::truncate(-i64::from(magnitude > infinity));
                seen = join(seen, [zero & bits, zero & !bits, nan & bits, nan & !bits]);
            }
            seen
        })
    };
    let [zero_set, zero_clear, nan_set, nan_clear] = reduce(floats, nothing, &scan, join);
    let vary = |set: W, clear: W| !(set & clear).is_zero();
    [vary(zero_set, zero_clear).then_some(W::zero()), vary(nan_set, nan_clear).then_some(nan_set)]
}

/// Sorts a row, and then writes the equals of each of `ties` back in their first order.
fn sort_restoring_ties<T: Real>(row: &mut [T], ties: [Option<T>; 2], descending: bool) -> Result {
    let mut runs = [None, None];
    for (run, tie) in runs.iter_mut().zip(ties.into_iter().flatten()) {
        *run = Some(collect_equals(row, tie)?);
    }
    let row_len = row.len();
    Code::new(T::FORMAT, descending).sort(cast_slice_mut(row), row_len)?;
    for (run, len) in runs.iter().flatten().filter(|(_, len)| *len > 0) {
        let rank = run[0].directed_rank(descending);
        let start = row.partition_point(|value| value.directed_rank(descending) < rank);
        row[start..][..*len].copy_from_slice(&run[..*len]);
    }
    Ok(())
}

/// Scratch that starts with the elements of `row` that equal `wanted`, and how many those are.
fn collect_equals<T: Ranked>(row: &[T], wanted: T) -> Result<(Scratch<T>, usize)> {
    let rank = wanted.rank();
    vectorized!(|| {
        let (mut equals, mut len) = (Scratch::new(16 * GROUP)?, 0);
        for group in row.chunks(GROUP) {
            if len + GROUP > equals.len() {
                let mut larger = Scratch::new(2 * equals.len())?;
                larger[..len].copy_from_slice(&equals[..len]);
                equals = larger;
            }
            for offset in matches(group, |value| value.rank() == rank) {
                equals[len] = group[offset];
                len += 1;
            }
        }
        Ok((equals, len))
    })
}
