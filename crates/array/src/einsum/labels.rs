//! The names of axes.

use std::ops::{BitAnd, BitOr, BitXor};

use polyad_core::layout::MAX_RANK;

/// The name of an axis. For a letter, it is the letter's position in [`LETTERS`]. For an axis under
/// an ellipsis, it is `LETTERS.len() + i`, where `i` counts back from the ellipsis's last axis.
pub(super) type Label = usize;

/// The letters, in the order that the result has when the subscripts have no `->`.
pub(super) const LETTERS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

/// The length of the axes that each label names.
pub(super) type Lengths = [usize; LETTERS.len() + MAX_RANK];

/// A set of labels.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Labels(u128);

const _: () = assert!(LETTERS.len() + MAX_RANK <= u128::BITS as usize);

impl Labels {
    pub(super) fn union(sets: &[Self]) -> Self {
        sets.iter().fold(Self::default(), |all, &set| all | set)
    }

    pub(super) fn contains(self, label: Label) -> bool {
        self.0 >> label & 1 == 1
    }

    /// The number of elements of an array with these axes, as a float because it may overflow any
    /// integer.
    pub(super) fn size(self, lengths: &Lengths) -> f64 {
        let (mut rest, mut size) = (self.0, 1.0);
        while rest != 0 {
            size *= lengths[rest.trailing_zeros() as usize] as f64;
            rest &= rest - 1;
        }
        size
    }
}

impl FromIterator<Label> for Labels {
    fn from_iter<I: IntoIterator<Item = Label>>(labels: I) -> Self {
        Self(labels.into_iter().fold(0, |set, label| set | 1 << label))
    }
}

impl BitOr for Labels {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Labels {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl BitXor for Labels {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        Self(self.0 ^ other.0)
    }
}
