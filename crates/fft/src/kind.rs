//! The kinds of transform, and the complex transform at the core of each.
//!
//! A real line of even length is read as half as many complex points. The spectra of its even and
//! odd samples are then separated and joined by one butterfly for each pair of opposite frequencies
//! (Cooley, Lewis and Welch, 1970), and the same butterfly undoes this. A line of odd length is
//! transformed as a complex one. Two real lines never share a transform, which would save time but
//! leak the rounding errors and NaNs of one into the other.

use num_complex::Complex;

use crate::float::Float;
use crate::roots::{Direction, narrow, root};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Complex(Direction),
    FromReal,
    ToReal,
}

/// What one line holds before or after a transform.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub points: usize,
    /// 1 for real points, 2 for complex.
    pub parts: usize,
}

impl Extent {
    pub fn scalars(self) -> usize {
        self.points * self.parts
    }
}

impl Kind {
    /// The extents of the input and of the output.
    pub(crate) fn extents(self, len: usize) -> [Extent; 2] {
        let real = Extent { points: len, parts: 1 };
        let spectrum = Extent { points: len / 2 + 1, parts: 2 };
        match self {
            Self::Complex(_) => [Extent { points: len, parts: 2 }; 2],
            Self::FromReal => [real, spectrum],
            Self::ToReal => [spectrum, real],
        }
    }

    pub(crate) fn direction(self) -> Direction {
        match self {
            Self::Complex(direction) => direction,
            Self::FromReal => Direction::Forward,
            Self::ToReal => Direction::Inverse,
        }
    }

    /// Whether real samples are read in pairs.
    pub(crate) fn is_paired(self, len: usize) -> bool {
        !matches!(self, Self::Complex(_)) && len.is_multiple_of(2)
    }

    pub(crate) fn core_len(self, len: usize) -> usize {
        if self.is_paired(len) { len / 2 } else { len }
    }

    /// What the butterfly for paired samples multiplies a sum by.
    pub(crate) fn pair_weight<T: Float>(self) -> T {
        T::rounded(if self == Self::FromReal { 0.5 } else { 1.0 })
    }

    /// What that butterfly multiplies a difference by, for the frequencies from 1 to `len / 4`.
    pub(crate) fn pair_twiddles<T: Float>(self, len: usize) -> Vec<Complex<T>> {
        let count = if self.is_paired(len) { len / 4 } else { 0 };
        let twiddle = |frequency| root(4 * frequency + len, 4 * len, self.direction());
        (1..=count)
            .map(|frequency| narrow(twiddle(frequency) * self.pair_weight::<f64>()))
            .collect()
    }
}
