//! Picking by a boolean mask.
//!
//! The mask is read as words of 64 bits, so that time goes to the true elements and no branch
//! depends on a single one.

use std::ops::Range;

use polyad_core::{Operand, Result, bail};
use polyad_runtime::{Scratch, for_each_chunk, grain, try_for_each_range};
use polyad_simd::vectorized;

use crate::arithmetic::with_type;
use crate::block::{Cursor, Out, elements};

/// The elements in one task's piece of the mask.
const PIECE: usize = 1 << 13;

/// # Safety
/// Invariant N1: the operands are contiguous, and `out` is new, not empty and as the shape rule says.
pub(crate) unsafe fn compress(
    operation: &'static str,
    x: Operand,
    mask: Operand,
    out: Out,
) -> Result<()> {
    let (from, to) = (Cursor::new(x), out.first);
    // SAFETY: N1. A piece's positions are within `x`, and its slots are its own part of `out`.
    with_type!(bits x.dtype(), T => unsafe {
        for_each_piece(operation, mask, out.layout.size(), &|mask, start, slots| {
            let from = from.offset(start as isize).address.cast::<T>();
            let to = to.offset(slots.start as isize).address.cast::<T>();
            visit_true(mask, slots.len(), move |slot, at| {
                to.add(slot).write_unaligned(from.add(at).read_unaligned());
            })
        })
    })
}

/// # Safety
/// N1.
pub(crate) unsafe fn nonzero(operation: &'static str, mask: Operand, out: Out) -> Result<()> {
    let (shape, len) = (mask.shape(), out.layout.shape()[1]);
    let row = |axis: usize, slots: &Range<usize>| {
        out.first.offset((axis * len + slots.start) as isize).address.cast::<i64>()
    };
    // SAFETY: N1. A piece's slots are its own part of each row, written before they are read.
    unsafe {
        for_each_piece(operation, mask, len, &|mask, start, slots| {
            let flat = row(shape.len() - 1, &slots);
            let is_whole = visit_true(mask, slots.len(), move |slot, at| {
                flat.add(slot).write((start + at) as i64);
            });
            for axis in (1..shape.len()).rev().filter(|_| is_whole) {
                carry(row(axis - 1, &slots), row(axis, &slots), slots.len(), shape[axis]);
            }
            is_whole
        })
    }
}

/// Leaves the remainders by `len` in `low`, and writes the quotients to `high`.
///
/// # Safety
/// Both have room for `count`, apart, and `low` holds positions within an array in memory.
unsafe fn carry(high: *mut i64, low: *mut i64, count: usize, len: usize) {
    /// Adding it moves a whole number into the low bits of a float, in any vector instruction set.
    const SHIFT: f64 = (1_u64 << 52) as f64;
    let reciprocal = 1.0 / len as f64;
    vectorized!(move || {
        for i in 0..count {
            // SAFETY: the caller's promise.
            let position = unsafe { *low.add(i) };
            // The half keeps the product further from a whole number than its rounding error,
            // for any position below 2^50.
            let centred = f64::from_bits(position as u64 | SHIFT.to_bits()) - (SHIFT - 0.5);
            let shifted = (centred * reciprocal).floor() + SHIFT;
            let quotient = (shifted.to_bits() ^ SHIFT.to_bits()) as i64;
            // SAFETY: as above.
            unsafe {
                high.add(i).write(quotient);
                low.add(i).write(position - quotient * len as i64);
            }
        }
    });
}

/// Takes a piece of the mask, its first position, and its range of slots in the result. Fills those
/// slots, and returns whether the piece had exactly that many true elements.
type Fill<'a> = dyn Fn(&[u8], usize, Range<usize>) -> bool + Sync + 'a;

/// Shares `len` slots among the pieces of `mask`, and fails unless `fill` fills them all.
fn for_each_piece(operation: &'static str, mask: Operand, len: usize, fill: &Fill) -> Result<()> {
    let mask = elements::<u8>(&mask);
    let piece = |number: usize| &mask[number * PIECE..mask.len().min((number + 1) * PIECE)];
    let pieces = mask.len().div_ceil(PIECE);
    let is_whole = if pieces == 1 {
        fill(mask, 0, 0..len)
    } else {
        // Piece `n` gets the slots from `starts[n]` to `starts[n + 1]`.
        let mut starts = Scratch::<usize>::zeroed(pieces + 1)?;
        for_each_chunk(&mut starts[1..], grain(PIECE), &|first, counts| {
            (first..).zip(counts).for_each(|(number, count)| *count = count_true(piece(number)));
        });
        (0..pieces).for_each(|number| starts[number + 1] += starts[number]);
        let (starts, cost) = (&*starts, PIECE + len / pieces * 16);
        let fill_piece = |n: usize| fill(piece(n), n * PIECE, starts[n]..starts[n + 1]);
        let fill_all = |mut numbers: Range<usize>| numbers.all(fill_piece).then_some(()).ok_or(());
        starts[pieces] == len && try_for_each_range(pieces, grain(cost), &fill_all).is_ok()
    };
    if !is_whole {
        bail!(Value, operation, "another thread changed the mask");
    }
    Ok(())
}

/// For at most 65,535 elements.
pub(crate) fn count_true(piece: &[u8]) -> usize {
    const { assert!(PIECE <= u16::MAX as usize) };
    vectorized!(|| piece.iter().fold(0_u16, |count, &byte| count + u16::from(byte != 0)).into())
}

/// Calls `take` with the number and the position of each true element, but stops before the number
/// reaches `room`. Returns whether there were exactly `room` of them.
#[inline(always)]
pub(crate) fn visit_true(mask: &[u8], room: usize, take: impl FnMut(usize, usize)) -> bool {
    let (words, rest) = mask.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    vectorized!(move || {
        // As a local, the closure keeps what it holds in registers.
        let (mut take, mut taken) = (take, 0);
        for (number, bytes) in words.iter().chain([&last]).enumerate() {
            let mut word = bits_of(bytes);
            let count = word.count_ones() as usize;
            if count > room - taken {
                return false;
            }
            if count == 64 {
                (0..64).for_each(|bit| take(taken + bit, 64 * number + bit));
            } else {
                for slot in taken..taken + count {
                    take(slot, 64 * number + word.trailing_zeros() as usize);
                    word &= word - 1;
                }
            }
            taken += count;
        }
        taken == room
    })
}

/// A bit for each byte, set if the byte is not zero.
#[inline(always)]
fn bits_of(bytes: &[u8; 64]) -> u64 {
    const LOW_BITS: u64 = u64::from_ne_bytes([0x7f; 8]);
    /// Multiplying by it gathers the top bits of the eight bytes into the top byte.
    const GATHER: u64 = 0x0002_0408_1020_4081;
    let mut word = 0;
    for (number, &eight) in bytes.as_chunks::<8>().0.iter().enumerate() {
        let eight = u64::from_le_bytes(eight);
        let tops = (((eight & LOW_BITS) + LOW_BITS) | eight) & !LOW_BITS;
        word |= (tops.wrapping_mul(GATHER) >> 56) << (8 * number);
    }
    word
}
