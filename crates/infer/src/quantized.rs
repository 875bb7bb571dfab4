//! Products of bytes, which are exact in 32 bits.

use std::iter::zip;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use polyad_runtime::{Result, Scratch, cost_of_cycles, for_each_chunk, grain};
use polyad_simd::vectorized;

use crate::epilogue::Epilogue;
use crate::filters::{FilterShape, Packed, Patches};
use crate::product::{Finished, Product};
use crate::tile::Arithmetic;

/// Integers of 8 bits.
#[derive(Clone, Copy)]
pub struct Bytes<'a> {
    /// Their bits.
    pub bits: &'a [u8],
    /// Whether they are `i8`.
    pub is_signed: bool,
}

/// Flipping a byte's top bit moves it by this much, between the signed range and the unsigned one.
const SIGN: u8 = 128;

/// The packed weights of a product or a convolution in 8 bits.
///
/// The tiles multiply unsigned inputs by signed weights as they are, and the zero points are taken out
/// of the sums afterwards.
pub struct ByteFilters {
    packed: Packed,
    /// Each filter's zero point.
    zeros: Vec<i32>,
    /// The sum of each filter's weights, each less that zero point.
    totals: Vec<i32>,
    biases: Vec<i32>,
}

impl ByteFilters {
    /// Each filter has a zero point, and a bias that is added to its sums.
    ///
    /// # Panics
    /// If the weights are empty, or anything is not of that shape.
    pub fn new(weights: Bytes, shape: FilterShape, zeros: &[i32], biases: &[i32]) -> Result<Self> {
        assert!(zeros.len() == shape.filters && biases.len() == shape.filters);
        let flip = if weights.is_signed { 0 } else { SIGN };
        let signed = |byte: &u8| i32::from((byte ^ flip) as i8);
        let arithmetic =
            Arithmetic::of_bytes(|| weights.bits.iter().all(|byte| signed(byte).abs() <= 64));
        let bits = 8 * arithmetic.itemsize();
        let word = |terms: &[u8]| {
            let field = |byte| signed(byte) as u32 & (u32::MAX >> (32 - bits));
            terms.iter().rev().fold(0, |word, byte| word << bits | field(byte))
        };
        let packed = Packed::new(weights.bits, shape, arithmetic, word)?;
        let zeros = Vec::from_iter(zeros.iter().map(|zero| zero.wrapping_sub(flip.into())));
        let total = |(filter, zero): (&[u8], &i32)| {
            filter
                .iter()
                .fold(0_i32, |sum, byte| sum.wrapping_add(signed(byte)).wrapping_sub(*zero))
        };
        let totals =
            zip(weights.bits.chunks(shape.taps * shape.channels), &zeros).map(total).collect();
        Ok(Self { packed, zeros, totals, biases: biases.into() })
    }

    /// Fills `out`, which is `[rows][filters]`, for an input whose zero point is `zero`. The results
    /// are `f32` with an `epilogue`, and otherwise `i32`.
    ///
    /// # Panics
    /// If a patch lies outside `x`, or `out` or the epilogue has another size.
    pub fn apply(
        &self,
        (x, zero): (Bytes, i32),
        patches: Patches,
        epilogue: Option<Epilogue>,
        out: &mut [u32],
    ) -> Result {
        let (Packed { shape, arithmetic, .. }, flip) =
            (&self.packed, if x.is_signed { SIGN } else { 0 });
        let (narrow, wide);
        let input = match arithmetic.itemsize() {
            1 if flip == 0 && shape.channels % 4 == 0 => x.bits,
            1 => {
                narrow = unsigned::<u8>(x.bits, flip)?;
                &narrow
            }
            _ => {
                wide = unsigned::<i16>(x.bits, flip)?;
                cast_slice(&wide)
            }
        };
        let zero = zero.wrapping_add(flip.into());
        let offset = |(bias, total): (&i32, &i32)| bias.wrapping_sub(zero.wrapping_mul(*total));
        let offsets = Vec::from_iter(zip(&self.biases, &self.totals).map(offset));
        let finish = |mut block: Finished| {
            let (filters, starts) = (block.filters.clone(), block.starts);
            let (zeros, offsets) = (&self.zeros[filters.clone()], &offsets[filters.clone()]);
            let is_symmetric = zeros.iter().all(|&zero| zero == 0);
            vectorized!(|| {
                for (row, start) in starts.iter().enumerate() {
                    let mut total = 0_i32;
                    for tap in if is_symmetric { &[] } else { patches.taps } {
                        for byte in &x.bits[start + tap..][..shape.channels] {
                            total = total.wrapping_add((byte ^ flip).into());
                        }
                    }
                    let (sums, position, out) = block.row(row);
                    for (sum, (offset, zero)) in zip(&mut *sums, zip(offsets, zeros)) {
                        let exact = (*sum as i32)
                            .wrapping_add(*offset)
                            .wrapping_sub(zero.wrapping_mul(total));
                        *sum = if epilogue.is_some() {
                            (exact as f32).to_bits()
                        } else {
                            exact as u32
                        };
                    }
                    match epilogue {
                        Some(epilogue) => epilogue.finish(
                            cast_slice(sums),
                            filters.clone(),
                            position,
                            cast_slice_mut(out),
                        ),
                        None => out.copy_from_slice(sums),
                    }
                }
            })
        };
        Product { weights: &self.packed, input, patches }.run(out, &finish)
    }
}

/// The bytes as unsigned numbers, with room after them for the rest of a word.
fn unsigned<T: Pod + From<u8> + Send>(bits: &[u8], flip: u8) -> Result<Scratch<T>> {
    let mut all = Scratch::new(bits.len() + 3)?;
    all[bits.len()..].fill(0.into());
    for_each_chunk(&mut all[..bits.len()], grain(1), &|start, out| {
        vectorized!(|| zip(out, &bits[start..]).for_each(|(out, byte)| *out = (byte ^ flip).into()))
    });
    Ok(all)
}

/// Sets `out` to the bits of `round(x / scale) + zero`, within the range of a signed or an unsigned byte.
/// Halves go to the even number, and NaN to the least.
pub fn quantize(x: &[f32], scale: f32, zero: i32, is_signed: bool, out: &mut [u8]) {
    /// Adding this rounds a small number to a whole one, and leaves that in the lowest bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let low = (if is_signed { -128 } else { 0 }) as f32 - zero as f32;
    let high = low + 255.0;
    for_each_chunk(out, grain(cost_of_cycles(1)), &|start, out| {
        vectorized!(|| {
            for (out, x) in zip(out, &x[start..]) {
                let steps = x / scale;
                let steps = if steps > low { steps } else { low };
                let steps = if steps < high { steps } else { high };
                *out = ((steps + ROUNDER).to_bits() as u8).wrapping_add(zero as u8);
            }
        })
    });
}
