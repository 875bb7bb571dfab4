//! Between bytes that are truth values and the bits of bytes, eight at a time in a word.

use polyad_core::{DType, Dense, Operand, PerAxis, Result};
use polyad_runtime::{chunk_len, for_each_item, grain};
use polyad_simd::vectorized;

use super::allocate;
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;

const ONES: u64 = u64::from_le_bytes([1; 8]);

/// One in each byte of `word` that is not zero, and zero in the others.
#[inline(always)]
fn truths(word: u64) -> u64 {
    const LOW_BITS: u64 = 0x7f * ONES;
    ((((word & LOW_BITS) + LOW_BITS) | word) >> 7) & ONES
}

/// Byte `i` of each has only bit `i`, or only bit `7 - i`.
const RISING: u64 = 0x8040_2010_0804_0201;
const FALLING: u64 = RISING.swap_bytes();

/// Packs the last axis of `bytes`, which is contiguous and a multiple of eight long. The first of
/// eight goes to the highest bit if `is_big`.
pub fn pack_bits(bytes: Operand, is_big: bool) -> Result<Dense> {
    // Multiplying by it gathers the lowest bits of the eight bytes into the top byte.
    let gather = if is_big { RISING } else { FALLING };
    convert(
        bytes,
        |len| len / 8,
        move |eight: [u8; 8]| (truths(u64::from_le_bytes(eight)).wrapping_mul(gather) >> 56) as u8,
    )
}

/// The reverse of [`pack_bits`].
pub fn unpack_bits(packed: Operand, is_big: bool) -> Result<Dense> {
    let bits = if is_big { FALLING } else { RISING };
    convert(
        packed,
        |len| len.saturating_mul(8),
        move |byte: u8| truths((u64::from(byte) * ONES) & bits).to_le_bytes(),
    )
}

/// Maps groups of bytes through `f`, where `new_len` gives the length of the result's last axis.
#[inline(always)]
fn convert<A: bytemuck::Pod + Sync, B: bytemuck::Pod + Send>(
    x: Operand,
    new_len: impl Fn(usize) -> usize,
    f: impl Fn(A) -> B + Copy + Sync,
) -> Result<Dense> {
    assert_in_main_memory([&x]);
    let mut shape = PerAxis::from_slice(x.shape());
    shape.last_mut().into_iter().for_each(|len| *len = new_len(*len));
    let mut result = allocate(DType::U8, &shape, false)?;
    let from: &[A] = bytemuck::cast_slice(elements::<u8>(&x));
    let (to, len) = (contents::<B>(&mut result), chunk_len(from.len(), grain(16)));
    for_each_item(to.chunks_mut(len).zip(from.chunks(len)), |(to, from)| {
        vectorized!(move || {
            for (to, &from) in to.iter_mut().zip(from) {
                *to = f(from);
            }
        });
    });
    Ok(result)
}
