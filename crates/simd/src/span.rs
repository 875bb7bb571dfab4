//! Safe loops that cover a slice with vectors.

use crate::lane::Lane;
use crate::simd::{Prefix, Simd};
use crate::vector::Vector;

/// The position of one vector in any slice of at least `len` items.
///
/// Invariant S1: the lanes of `prefix`, or all lanes if it is `None`, lie below `len`.
#[derive(Clone, Copy)]
pub struct Span<S: Simd, T: Lane> {
    simd: S,
    start: usize,
    len: usize,
    prefix: Option<Prefix<S, T>>,
}

impl<S: Simd, T: Lane> Span<S, T> {
    const LANES: usize = Vector::<S, T>::LANES;

    /// The vector at `start`, cut short at `len`. It may be empty.
    #[inline(always)]
    pub fn clipped(simd: S, start: usize, len: usize) -> Self {
        Self { simd, start, len, prefix: Some(Prefix::new(simd, len.saturating_sub(start))) }
    }

    /// The vector at `start`, which must end by `len`.
    #[inline(always)]
    pub fn whole(simd: S, start: usize, len: usize) -> Self {
        assert!(start <= len && len - start >= Self::LANES);
        Self { simd, start, len, prefix: None }
    }

    /// Calls `visit` with spans that cover `0..len` in order. It must be `#[inline(always)]`.
    #[inline(always)]
    pub fn cover(simd: S, len: usize, mut visit: impl FnMut(Self)) {
        let wholes = len / Self::LANES;
        for index in 0..wholes {
            visit(Self { simd, start: index * Self::LANES, len, prefix: None });
        }
        if wholes * Self::LANES < len {
            visit(Self::clipped(simd, wholes * Self::LANES, len));
        }
    }

    /// As [`Self::cover`], for the whole vectors in `start..len`.
    #[inline(always)]
    pub fn cover_from(simd: S, start: usize, len: usize, mut visit: impl FnMut(Self)) {
        for index in 0..len.saturating_sub(start) / Self::LANES {
            visit(Self { simd, start: start + index * Self::LANES, len, prefix: None });
        }
    }

    /// As [`Self::cover`], four spans at a time, so that their sums do not wait for each other.
    #[inline(always)]
    pub fn cover_by_fours(simd: S, len: usize, mut visit: impl FnMut([Self; 4])) {
        let (width, groups) = (Self::LANES, len / (4 * Self::LANES));
        for group in 0..groups {
            let first = Self { simd, start: 4 * group * width, len, prefix: None };
            let after = |spans: usize| Self { start: first.start + spans * width, ..first };
            visit([first, after(1), after(2), after(3)]);
        }
        let start = 4 * groups * width;
        if start < len {
            visit([
                Self::clipped(simd, start, len),
                Self::clipped(simd, start + width, len),
                Self::clipped(simd, start + 2 * width, len),
                Self::clipped(simd, start + 3 * width, len),
            ]);
        }
    }

    /// The index of the first lane's item.
    #[inline(always)]
    pub fn start(self) -> usize {
        self.start
    }

    /// Reads the span's items. Lanes past the end are zero.
    #[inline(always)]
    pub fn load(self, from: &[T]) -> Vector<S, T> {
        let from = from[..self.len].as_ptr().wrapping_add(self.start);
        // SAFETY: the slice has `len` items, and by S1 the lanes lie among them.
        unsafe {
            match self.prefix {
                None => Vector::load(self.simd, from),
                Some(prefix) => Vector::load_prefix(self.simd, prefix, from),
            }
        }
    }

    /// Writes the span's items. Lanes past the end are dropped.
    #[inline(always)]
    pub fn store(self, to: &mut [T], vector: Vector<S, T>) {
        let to = to[..self.len].as_mut_ptr().wrapping_add(self.start);
        // SAFETY: the slice has `len` items, and by S1 the lanes lie among them.
        unsafe {
            match self.prefix {
                None => vector.store(to),
                Some(_) if self.start >= self.len => {}
                Some(prefix) => vector.store_prefix(prefix, to),
            }
        }
    }
}

/// Calls the method of [`Span`] that is named first, with its closure marked `#[inline(always)]`.
#[macro_export]
macro_rules! spans {
    ($method:ident($($argument:expr),+), $visit:expr $(,)?) => {
        $crate::Span::$method($($argument,)+ #[inline(always)] $visit)
    };
}
