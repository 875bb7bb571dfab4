//! The inner loops, written once and compiled for each element type and vector level.

#![allow(clippy::needless_range_loop, reason = "counted loops unroll into registers reliably")]

mod copy;
mod dot;
mod lanes;
mod level;
mod tile;

use lanes::{Interleaved, Lanes, Native, Portable};
use level::Level;
use num_complex::Complex;
#[cfg(target_arch = "aarch64")]
use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
use pulp::x86::{V3, V4};
use pulp::{Arch, Scalar, Simd};
pub use tile::Tile;

use super::product::Product;
use crate::matrix::RawMat;

type TileKernel<T> = unsafe fn(&Tile<T>);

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
    /// Indexed by vectors less one, rows less one, and whether the last vector is partial.
    tiles: &'static [&'static [[TileKernel<T>; 2]]],
    /// See [`dot::multiply`].
    pub dots: unsafe fn(&Product<T>),
    /// See [`copy::copy`].
    pub copy: unsafe fn(&RawMat<T>, &RawMat<T>),
}

impl<T> Kernels<T> {
    /// The vectors that hold `cols` items.
    pub fn vectors(&self, cols: usize) -> usize {
        (cols + self.width - 1) >> self.width.trailing_zeros()
    }

    /// The columns of the widest tile.
    pub fn tile_cols(&self) -> usize {
        self.tiles.len() * self.width
    }

    /// The rows of the tallest tile that suits a product with `cols > 0` columns.
    pub fn tile_rows(&self, cols: usize) -> usize {
        self.tiles[self.vectors(cols).min(self.tiles.len()) - 1].len()
    }

    /// Copies `from` into `room`, as contiguous rows that start `stride` apart.
    ///
    /// # Safety
    /// `from` must keep V1.
    pub unsafe fn copy_into(&self, room: &mut [T], stride: usize, from: RawMat<T>) -> RawMat<T> {
        let to = RawMat::within(room, from.rows, from.cols, stride);
        // SAFETY: K1 holds, the caller upholds V1, and `within` gives V2 while `room` is borrowed.
        unsafe { (self.copy)(&to, &from) };
        to
    }

    /// # Safety
    /// T1 must hold for `rows` rows.
    #[inline(always)]
    pub unsafe fn multiply_tile(&self, rows: usize, tile: &Tile<T>) {
        let ragged = tile.cols & (self.width - 1) != 0;
        // SAFETY: K1 holds, the caller upholds T1, and the kernel is the one for this shape.
        unsafe { self.tiles[self.vectors(tile.cols) - 1][rows - 1][usize::from(ragged)](tile) }
    }
}

/// Compiles `kernel` for the level of `L` and runs it. It must be `#[inline(always)]`.
///
/// # Safety
/// The CPU must have that level.
#[inline(always)]
unsafe fn at_level<L: Lanes>(kernel: impl FnOnce(L)) {
    // SAFETY: the caller's promise.
    let level = unsafe { L::Level::assume() };
    Simd::vectorize(
        level,
        #[inline(always)]
        move || kernel(L::new(level)),
    );
}

/// The table for some lanes, with the heights of its tiles for each count of vectors.
macro_rules! table {
    ($L:ty, cycles: $cycles:expr, $($vectors:literal => [$($rows:literal)+]),+) => {
        &Kernels {
            width: <$L>::WIDTH,
            fast_masks: <$L>::FAST_MASKS,
            cycles: $cycles,
            tiles: &[$(&[$([
                tile::multiply::<$L, $rows, $vectors, false>,
                tile::multiply::<$L, $rows, $vectors, true>,
            ]),+]),+],
            dots: dot::multiply::<$L>,
            copy: copy::copy::<$L>,
        }
    };
}

/// The tallest tiles fill the registers that a row of `b` and a factor from `a` leave free.
macro_rules! real {
    ($S:ty, $T:ty, registers: 16) => {
        table!(Native<$S, $T>, cycles: 0.5, 1 => [1 2 3 4 5 6 7 8], 2 => [1 2 3 4 5 6])
    };
    ($S:ty, $T:ty, registers: 32) => {
        table!(Native<$S, $T>, cycles: 0.5, 1 => [1 2 3 4 5 6 7 8], 2 => [1 2 3 4 5 6 7 8],
            3 => [1 2 3 4 5 6 7 8], 4 => [1 2 3 4 5 6])
    };
}

/// A complex sum takes two registers, so the tiles are half as tall.
macro_rules! complex {
    ($S:ty, $T:ty, registers: 16) => {
        table!(Interleaved<Native<$S, $T>>, cycles: 1.0, 1 => [1 2 3 4], 2 => [1 2 3])
    };
    ($S:ty, $T:ty, registers: 32) => {
        table!(Interleaved<Native<$S, $T>>, cycles: 1.0, 1 => [1 2 3 4], 2 => [1 2 3 4],
            3 => [1 2 3 4], 4 => [1 2 3])
    };
}

macro_rules! portable {
    ($S:ty, $T:ty, bytes: $bytes:literal) => {
        table!(Portable<$S, $T, { $bytes / size_of::<$T>() }>, cycles: 2.0, 1 => [1 2 3 4])
    };
}

/// An element type with kernels for every vector level.
pub trait HasKernels: Sized {
    /// The table for the level in use.
    fn kernels() -> &'static Kernels<Self>;
}

macro_rules! floats {
    ($($T:ty => $family:ident of $Real:ty),+) => {$(
        impl HasKernels for $T {
            fn kernels() -> &'static Kernels<Self> {
                match polyad_runtime::arch() {
                    #[cfg(target_arch = "x86_64")]
                    Arch::V4(_) => $family!(V4, $Real, registers: 32),
                    #[cfg(target_arch = "x86_64")]
                    Arch::V3(_) => $family!(V3, $Real, registers: 16),
                    #[cfg(target_arch = "aarch64")]
                    Arch::Neon(_) => $family!(Neon, $Real, registers: 32),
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
                match polyad_runtime::arch() {
                    #[cfg(target_arch = "x86_64")]
                    Arch::V3(_) | Arch::V4(_) => portable!(V3, $T, bytes: 64),
                    _ => portable!(Scalar, $T, bytes: 32),
                }
            }
        }
    )+};
}

floats!(f32 => real of f32, Complex<f32> => complex of f32);
floats!(f64 => real of f64, Complex<f64> => complex of f64);
integers!(u8, u16, u32, u64);
