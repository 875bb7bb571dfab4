//! NEON. The compiler finds its fixed shuffles in the portable form.

use std::arch::aarch64::{
    vaddvq_u32, vaddvq_u64, vandq_u32, vandq_u64, vcltq_s32, vcltq_s64, vqtbl1q_u8,
};

use bytemuck::cast;
use pulp::aarch64::Neon;
use pulp::u32x4;

use crate::lane::Lane;
use crate::lanewise::lanewise;
use crate::native::{by_lane_type, is_i32, native_arithmetic};
use crate::simd::Simd;

/// For each choice among four lanes, the order of bytes that puts those lanes first and the others after them.
static SPLITS: [[u8; 16]; 16] = {
    let (mut table, mut bits) = ([[0; 16]; 16], 0_usize);
    while bits < 16 {
        let (mut left, mut right, mut byte) = (0, 4 * bits.count_ones() as usize, 0);
        while byte < 16 {
            let next = if bits >> (byte / 4) & 1 == 1 { &mut left } else { &mut right };
            table[bits][*next] = byte as u8;
            *next += 1;
            byte += 1;
        }
        bits += 1;
    }
    table
};

impl Simd for Neon {
    type Raw<T: Lane> = u32x4;
    type PrefixMask = ();

    native_arithmetic!(from_m64: cast, to_m64: cast);

    #[inline(always)]
    fn less_bits<T: Lane + Ord>(self, a: u32x4, b: u32x4) -> u32 {
        // SAFETY: a `Neon` is the proof that the CPU has these instructions.
        unsafe {
            match const { is_i32::<T>() } {
                true => vaddvq_u32(vandq_u32(vcltq_s32(cast(a), cast(b)), cast([1_u32, 2, 4, 8]))),
                false => {
                    vaddvq_u64(vandq_u64(vcltq_s64(cast(a), cast(b)), cast([1_u64, 2]))) as u32
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn store_split<T: Lane + Ord>(
        self,
        a: u32x4,
        bits: u32,
        left: *mut T,
        right_end: *mut T,
    ) {
        // A lane of 64 bits moves as two of 32.
        let bits = if const { is_i32::<T>() } { bits } else { (bits & 1) * 3 + (bits & 2) * 6 };
        // SAFETY: a `Neon` is the proof that the CPU has the instruction, and the caller has a register's
        // room free on each side.
        unsafe {
            let split: u32x4 = cast(vqtbl1q_u8(cast(a), cast(SPLITS[bits as usize % 16])));
            left.cast::<u32x4>().write_unaligned(split);
            right_end.cast::<u32x4>().sub(1).write_unaligned(split);
        }
    }
}
