//! The vector operations that transforms need, for each level and precision.

mod points;
mod portable;
#[cfg(target_arch = "x86_64")]
mod x86;

use bytemuck::Pod;
use num_traits::NumAssign;
use polyad_runtime::arch;
use rustfft::FftNum;

pub(crate) use points::{Point, Points};
use portable::Portable;

/// The most lanes that any vector has.
pub(crate) const WIDEST: usize = 16;

pub(crate) trait Float: FftNum + NumAssign + Pod {
    fn rounded(value: f64) -> Self;

    /// Runs `job` on the vectors of the level in use.
    fn dispatch<J: Job<Self>>(job: J) -> J::Output;
}

/// Work that is written once for all vectors.
pub(crate) trait Job<T> {
    type Output;

    fn run<S: Simd<Real = T>>(self, simd: S) -> Self::Output;
}

/// Vectors of one precision at one level. A value proves that the CPU has the level.
pub(crate) trait Simd: Copy + Send + Sync {
    type Real: Float;
    type Vector: Pod + Send + Sync;
    const WIDTH: usize = size_of::<Self::Vector>() / size_of::<Self::Real>();

    /// Compiles `kernel` for this level. It and all that it calls must be `#[inline(always)]`.
    fn enable<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn splat(self, value: Self::Real) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `sum + a * b`
    fn add_product(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `sum - a * b`
    fn sub_product(self, sum: Self::Vector, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// The lanes of the two vectors in turn.
    fn zip(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];
    /// The even lanes and the odd lanes.
    fn unzip(self, pair: [Self::Vector; 2]) -> [Self::Vector; 2];

    /// Transposes the first `WIDTH` vectors.
    #[inline(always)]
    fn transpose(self, square: &mut [Self::Vector; WIDEST]) {
        // Each round of zips rotates the bits of an element's index by one.
        for _ in 0..Self::WIDTH.ilog2() {
            let rows = *square;
            for row in 0..Self::WIDTH / 2 {
                let pair = [rows[row], rows[row + Self::WIDTH / 2]];
                [square[2 * row], square[2 * row + 1]] = self.zip(pair);
            }
        }
    }

    /// Reads `count` scalars, and pads them with zeros.
    ///
    /// # Safety
    /// They must be readable, and fewer than `WIDTH`.
    unsafe fn load_few(self, from: *const Self::Real, count: usize) -> Self::Vector;

    /// Writes the first `count` lanes.
    ///
    /// # Safety
    /// They must be writable, and fewer than `WIDTH`.
    unsafe fn store_few(self, to: *mut Self::Real, count: usize, vector: Self::Vector);

    /// Reads as many of `count` scalars as a vector holds.
    ///
    /// # Safety
    /// They must be readable.
    #[inline(always)]
    unsafe fn load(self, from: *const Self::Real, count: usize) -> Self::Vector {
        // SAFETY: the caller's promise, and a vector is plain data.
        unsafe {
            match count < Self::WIDTH {
                true => self.load_few(from, count),
                false => from.cast::<Self::Vector>().read_unaligned(),
            }
        }
    }

    /// Writes as many of `count` scalars as a vector holds.
    ///
    /// # Safety
    /// They must be writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Real, count: usize, vector: Self::Vector) {
        // SAFETY: the caller's promise, and a vector is plain data.
        unsafe {
            match count < Self::WIDTH {
                true => self.store_few(to, count, vector),
                false => to.cast::<Self::Vector>().write_unaligned(vector),
            }
        }
    }
}

/// The lanes in a vector of the level in use.
pub(crate) fn width<T: Float>() -> usize {
    struct Width;
    impl<T> Job<T> for Width {
        type Output = usize;

        fn run<S: Simd>(self, _: S) -> usize {
            S::WIDTH
        }
    }
    T::dispatch(Width)
}

macro_rules! floats {
    ($($real:ty: $avx512:ident, $avx2:ident);+) => {$(
        impl Float for $real {
            #[inline(always)]
            fn rounded(value: f64) -> Self {
                value as Self
            }

            fn dispatch<J: Job<Self>>(job: J) -> J::Output {
                match arch() {
                    #[cfg(target_arch = "x86_64")]
                    pulp::Arch::V4(level) => job.run(x86::$avx512(level)),
                    #[cfg(target_arch = "x86_64")]
                    pulp::Arch::V3(level) => job.run(x86::$avx2(level)),
                    _ => job.run(Portable::<Self, { 16 / size_of::<Self>() }>::new()),
                }
            }
        }
    )+};
}

floats!(f32: F32x16, F32x8; f64: F64x8, F64x4);
