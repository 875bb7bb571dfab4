//! AVX2 and AVX-512, and the tables that they share.
//!
//! Masks and permutations count in *units* of 32 bits, so that one instruction serves lanes of any
//! wider type.

mod avx2;
mod avx512;

use crate::native::is_i32;

/// The units in a lane of `T`.
const fn units<T>() -> usize {
    assert!(size_of::<T>() >= 4, "x86 masks take no lanes of under 32 bits");
    size_of::<T>() / 4
}

/// Whether the lanes of a shuffle have 32 bits rather than 64.
const fn is_32_bit<T>() -> bool {
    assert!(units::<T>() <= 2, "x86 shuffles take no lanes of over 64 bits");
    units::<T>() == 1
}

/// The constant array whose item at each `$index` is `$item`.
macro_rules! table {
    (|$index:ident| -> [$Item:ty; $len:expr] $item:block) => {
        const {
            let (mut items, mut $index) = ([0 as $Item; $len], 0);
            while $index < $len {
                items[$index] = $item as $Item;
                $index += 1;
            }
            items
        }
    };
}
use table;

/// For each mask, the permutation that moves the selected lanes to the front and the rest to the
/// back. A permutation is eight 4-bit indices; with only four lanes, each lane uses two of them.
const fn split_permutations<const MASKS: usize>() -> [u32; MASKS] {
    let lanes = MASKS.ilog2() as usize;
    let mut table = [0; MASKS];
    let mut mask = 0;
    while mask < MASKS {
        let (mut front, mut back) = (0, mask.count_ones() as usize * 8 / lanes);
        let mut index = 0;
        while index < 8 {
            let next = if mask >> (index * lanes / 8) & 1 == 1 { &mut front } else { &mut back };
            table[mask] |= (index as u32) << (4 * *next);
            *next += 1;
            index += 1;
        }
        mask += 1;
    }
    table
}

const SPLITS_OF_4: &[u32; 16] = &split_permutations();
const SPLITS_OF_8: &[u32; 256] = &split_permutations();
