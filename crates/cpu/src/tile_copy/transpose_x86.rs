//! Transposing blocks in AVX2 registers. Unlike `Simd::transpose_block`, it also uses vector
//! shuffles for items of 1 and 2 bytes, and takes unaligned items.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use polyad_simd::{SimdLevel, simd_level};

use crate::block::{Extent, Grid};

/// Rows that are a multiple of this many bytes apart compete for a few sets of the cache, and evict
/// each other's half-written lines. Such a tile is put together elsewhere, and then copied by rows.
const COLLIDING_STRIDE: usize = 1024;
const ROOM_BYTES: usize = 32 << 10;

/// Copies as many whole blocks as fit, and returns the rows and columns that they cover.
///
/// # Safety
/// C1; the target's rows and the source's columns are contiguous.
pub(super) unsafe fn transpose<T: Copy>(
    to: Grid<T>,
    from: Grid<T>,
    extent: Extent,
) -> (usize, usize) {
    if simd_level() < SimdLevel::Avx2 {
        return (0, 0);
    }
    let blocks: unsafe fn(_, _, _) -> _ = match size_of::<T>() {
        1 => blocks::<T, 16>,
        2 => blocks::<T, 8>,
        4 => blocks::<T, 4>,
        8 => blocks::<T, 2>,
        _ => return (0, 0),
    };
    let row_bytes = extent.columns * size_of::<T>();
    let rows_collide = (to.row.unsigned_abs() * size_of::<T>()).is_multiple_of(COLLIDING_STRIDE);
    if !rows_collide || to.row == extent.columns as isize || extent.rows * row_bytes > ROOM_BYTES {
        // SAFETY: the caller's promise, and the CPU has the level in use.
        return unsafe { blocks(to, from, extent) };
    }
    let mut room = MaybeUninit::<[__m512i; ROOM_BYTES / 64]>::uninit();
    let staged =
        Grid::<T> { first: room.as_mut_ptr().cast(), row: extent.columns as isize, column: 1 };
    // SAFETY: as above, and the room holds the tile. Only what was written there is read.
    unsafe {
        let (rows, columns) = blocks(staged, from, extent);
        for row in 0..rows {
            to.at(row, 0)
                .cast::<u8>()
                .copy_from_nonoverlapping(staged.at(row, 0).cast(), columns * size_of::<T>());
        }
        (rows, columns)
    }
}

/// `K` items fill half a register. Each half transposes a square of its own, because shuffles
/// within halves are the cheap ones; together they make a block of `K` rows by `2K` columns.
#[target_feature(enable = "avx2")]
unsafe fn blocks<T, const K: usize>(
    to: Grid<T>,
    from: Grid<T>,
    Extent { rows, columns }: Extent,
) -> (usize, usize) {
    let (rows, columns) = (rows - rows % K, columns - columns % (2 * K));
    for column in (0..columns).step_by(2 * K) {
        for row in (0..rows).step_by(K) {
            let mut lines = [_mm256_setzero_si256(); K];
            for (i, line) in lines.iter_mut().enumerate() {
                let (low, high) = (from.at(row, column + i), from.at(row, column + K + i));
                // SAFETY: `K` items down from each are inside the source.
                *line = unsafe { _mm256_loadu2_m128i(high.cast(), low.cast()) };
            }
            // Each perfect shuffle moves one bit of the line's number into the item's position.
            for _ in 0..K.ilog2() {
                let before = lines;
                for i in 0..K / 2 {
                    (lines[2 * i], lines[2 * i + 1]) = zip::<K>(before[i], before[i + K / 2]);
                }
            }
            for (i, &line) in lines.iter().enumerate() {
                // SAFETY: `2K` items along from here are inside the target.
                unsafe { _mm256_storeu_si256(to.at(row + i, column).cast(), line) };
            }
        }
    }
    (rows, columns)
}

/// Alternates the items of `a` and `b` within each half.
#[inline]
#[target_feature(enable = "avx2")]
fn zip<const K: usize>(a: __m256i, b: __m256i) -> (__m256i, __m256i) {
    match K {
        16 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
        8 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
        4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
        _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
    }
}
