//! The inner loops, written once and compiled for each element type and vector level.

#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers reliably")]

mod copy;
mod dot;
mod gemv;
mod level;
mod opaque;
mod sum;
mod tile;

pub use dot::CHAINS;
#[cfg(target_arch = "aarch64")]
use polyad_simd::Neon;
use polyad_simd::{Arch, Portable, Scalar, Simd, Vector};
#[cfg(target_arch = "x86_64")]
use polyad_simd::{Avx2, Avx512};
pub use tile::Tiles;

use super::product::Product;
use crate::matrix::RawMat;

type TileKernel<T> = unsafe fn(&Tiles<T>);

/// The kernels of one element type at one vector level.
///
/// Invariant K1: the CPU has that level. Only [`HasKernels::kernels`] hands out a table.
pub struct Kernels<T: 'static> {
    /// The items in a vector, a power of two.
    pub width: usize,
    /// Whether tiles can read rows of `b` that end within a vector.
    pub fast_masks: bool,
    /// Roughly, the cycles that a multiply-add of whole vectors takes.
    pub cycles: f32,
    /// The kernels for tiles that are one vector wide, two wide, and so on.
    tiles: &'static [TileKernels<T>],
    /// See [`dot::multiply`].
    pub dots: unsafe fn(&Product<T>),
    /// See [`dot::multiply_batched`].
    pub batched_dots: unsafe fn(&Product<T>, usize, [isize; 3]),
    /// See [`gemv::multiply`].
    pub gemv: unsafe fn(&Product<T>),
    /// See [`copy::copy`].
    pub copy: unsafe fn(&RawMat<T>, &RawMat<T>),
}

/// The tile kernels of one width.
struct TileKernels<T: 'static> {
    /// Indexed by `rows - 1`, and by whether the last vector is partial.
    general: &'static [[TileKernel<T>; 2]],
    /// An unrolled kernel for the tallest tile.
    unrolled: Option<TileKernel<T>>,
}

impl<T> Kernels<T> {
    /// The vectors that hold `cols` items.
    #[inline(always)]
    pub fn vectors(&self, cols: usize) -> usize {
        (cols + self.width - 1) >> self.width.trailing_zeros()
    }

    /// The columns of the widest tile, a power of two.
    #[inline(always)]
    pub fn tile_cols(&self) -> usize {
        self.tiles.len() * self.width
    }

    /// The rows of the tallest tile that suits a product with `cols > 0` columns.
    #[inline(always)]
    pub fn tile_rows(&self, cols: usize) -> usize {
        self.tiles[self.vectors(cols).min(self.tiles.len()) - 1].general.len()
    }

    /// Copies `from` into `buffer`, as contiguous rows that start `stride` apart.
    ///
    /// # Safety
    /// `from` must keep V1.
    pub unsafe fn copy_into(&self, buffer: &mut [T], stride: usize, from: RawMat<T>) -> RawMat<T> {
        let to = RawMat::within(buffer, from.rows, from.cols, stride);
        // SAFETY: K1 holds, the caller upholds V1, and `within` gives V2 while `buffer` is
        // borrowed.
        unsafe { (self.copy)(&to, &from) };
        to
    }

    /// # Safety
    /// T1 must hold for `rows` rows.
    #[inline(always)]
    pub unsafe fn multiply_tiles(&self, rows: usize, tiles: &Tiles<T>) {
        let ragged = tiles.cols & (self.width - 1) != 0;
        let TileKernels { general, unrolled } = self.tiles[self.vectors(tiles.cols) - 1];
        let is_common = rows == general.len() && !ragged && tiles.a_col_stride == 1;
        let kernel = match unrolled {
            Some(unrolled) if is_common && tiles.b_ahead == 0 => unrolled,
            _ => general[rows - 1][usize::from(ragged)],
        };
        // SAFETY: K1 holds, the caller upholds T1, and the kernel is one for this shape.
        unsafe { kernel(tiles) }
    }
}

/// A tile of one vector waits for loads rather than instructions, so it is not worth unrolling.
macro_rules! unrolled {
    ($S:ty, $T:ty, 1, $rows:expr) => {
        None
    };
    ($S:ty, $T:ty, $vectors:literal, $rows:expr) => {
        Some(tile::multiply_unrolled::<$S, $T, { $rows }, $vectors>)
    };
}

/// The table for one level and element type, with the heights of its tiles for each count of
/// vectors.
macro_rules! table {
    ($S:ty, $T:ty, cycles: $cycles:expr, $($vectors:tt => [$($rows:literal)+]),+) => {
        &Kernels {
            width: Vector::<$S, $T>::LANES,
            fast_masks: <$S>::FAST_MASKS,
            cycles: $cycles,
            tiles: &[$(TileKernels {
                general: &[$([
                    tile::multiply::<$S, $T, $rows, $vectors, false>,
                    tile::multiply::<$S, $T, $rows, $vectors, true>,
                ]),+],
                unrolled: unrolled!($S, $T, $vectors, [$($rows),+].len()),
            }),+],
            dots: dot::multiply::<$S, $T>,
            batched_dots: dot::multiply_batched::<$S, $T>,
            gemv: gemv::multiply::<$S, $T>,
            copy: copy::copy::<$S, $T>,
        }
    };
}

/// The tallest tiles use every register except those for a row of `b` and an element of `a`.
macro_rules! real {
    ($S:ty, $T:ty, registers: 16) => {
        table!($S, $T, cycles: 0.5, 1 => [1 2 3 4 5 6 7 8], 2 => [1 2 3 4 5 6])
    };
    ($S:ty, $T:ty, registers: 32) => {
        table!($S, $T, cycles: 0.5, 1 => [1 2 3 4 5 6 7 8], 2 => [1 2 3 4 5 6 7 8],
            3 => [1 2 3 4 5 6 7 8], 4 => [1 2 3 4 5 6])
    };
}

/// A complex sum takes two registers, so the tiles are half as tall.
#[cfg(feature = "complex")]
macro_rules! complex {
    ($S:ty, $T:ty, registers: 16) => {
        table!($S, $T, cycles: 1.0, 1 => [1 2 3 4], 2 => [1 2 3])
    };
    ($S:ty, $T:ty, registers: 32) => {
        table!($S, $T, cycles: 1.0, 1 => [1 2 3 4], 2 => [1 2 3 4],
            3 => [1 2 3 4], 4 => [1 2 3])
    };
}

macro_rules! portable {
    ($S:ty, $T:ty, bytes: $bytes:literal) => {
        table!(Portable<$S, $bytes>, $T, cycles: 2.0, 1 => [1 2 3 4])
    };
}

/// An element type with kernels for every vector level.
pub trait HasKernels: Sized {
    /// The table for the level in use.
    fn kernels() -> &'static Kernels<Self>;
}

macro_rules! floats {
    ($($T:ty => $family:ident),+) => {$(
        impl HasKernels for $T {
            fn kernels() -> &'static Kernels<Self> {
                match polyad_simd::arch() {
                    #[cfg(target_arch = "x86_64")]
                    Arch::V4(_) => $family!(Avx512, $T, registers: 32),
                    #[cfg(target_arch = "x86_64")]
                    Arch::V3(_) => $family!(Avx2, $T, registers: 16),
                    #[cfg(target_arch = "aarch64")]
                    Arch::Neon(_) => $family!(Neon, $T, registers: 32),
                    _ => portable!(Scalar, $T, bytes: 32),
                }
            }
        }
    )+};
}

macro_rules! integers {
    ($($T:ty),+) => {$(
        impl HasKernels for $T {
            fn kernels() -> &'static Kernels<Self> {
                match polyad_simd::arch() {
                    #[cfg(target_arch = "x86_64")]
                    Arch::V3(_) | Arch::V4(_) => portable!(Avx2, $T, bytes: 64),
                    _ => portable!(Scalar, $T, bytes: 32),
                }
            }
        }
    )+};
}

floats!(f32 => real, f64 => real);
#[cfg(feature = "complex")]
floats!(num_complex::Complex32 => complex, num_complex::Complex64 => complex);
integers!(u8, u32, u64);
#[cfg(feature = "short-integers")]
integers!(u16);
