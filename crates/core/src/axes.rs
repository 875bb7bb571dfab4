//! Axis numbers as users give them, and sets of axes.

use crate::{Error, Result, bail, error};

/// A value for each axis, kept inline up to rank 4.
pub type PerAxis<T> = smallvec::SmallVec<[T; 4]>;

/// A value for each of `rank` axes. Up to rank 4 it is built in registers, whereas `SmallVec`'s
/// constructors would call `memcpy` or check the capacity at each step.
#[inline(always)]
pub fn per_axis<T: Default>(rank: usize, value: impl Fn(usize) -> T) -> PerAxis<T> {
    if rank > 4 {
        return (0..rank).map(value).collect();
    }
    let or_default = |axis| if axis < rank { value(axis) } else { T::default() };
    PerAxis::from_buf_and_len([or_default(0), or_default(1), or_default(2), or_default(3)], rank)
}

/// A stable sort of a value for each axis. For so few, the standard sort is no faster, and is
/// kilobytes of code for each key.
#[inline]
pub fn sort_axes_by_key<T, K: Ord>(axes: &mut [T], key: impl Fn(&T) -> K) {
    for next in 1..axes.len() {
        let mut at = next;
        while at > 0 && key(&axes[at]) < key(&axes[at - 1]) {
            axes.swap(at - 1, at);
            at -= 1;
        }
    }
}

mod sealed {
    pub trait Sealed {}
}

/// The integer types that serve as axes, indices and lengths, so that literals, `len()`s and
/// negative numbers all pass without a cast.
pub trait Integer: Copy + sealed::Sealed {
    /// The value, saturated: whatever does not fit is out of range for any array.
    #[doc(hidden)]
    fn to_isize(self) -> isize;

    /// The exact value, for an argument that may be of any size, such as a shift.
    #[doc(hidden)]
    fn to_i128(self) -> i128;
}

macro_rules! integers {
    ($($t:ty)*) => {$(
        impl sealed::Sealed for $t {}
        impl Integer for $t {
            #[inline]
            fn to_isize(self) -> isize {
                isize::try_from(self).unwrap_or(if self > 0 { isize::MAX } else { isize::MIN })
            }

            #[inline]
            fn to_i128(self) -> i128 {
                self as i128
            }
        }
    )*};
}
integers!(i32 i64 isize u32 u64 usize);

/// The position of `axis` among `rank` axes; a negative one counts from the end.
#[inline(always)]
pub fn resolve_axis(operation: &'static str, axis: isize, rank: usize) -> Result<usize> {
    let position = if axis < 0 { axis + rank as isize } else { axis } as usize;
    if position < rank { Ok(position) } else { Err(out_of_range(operation, axis, rank)) }
}

#[cold]
fn out_of_range(operation: &'static str, axis: isize, rank: usize) -> Error {
    match rank {
        0 => error!(Axis, operation, "axis {axis} is out of range for an array with no axes"),
        _ => error!(
            Axis, operation, "axis {axis} is out of range for an array of rank {rank}";
            "use an axis from -{rank} to {}", rank - 1
        ),
    }
}

/// A set of resolved axes: one bit each, as no array has more than 64.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct AxisSet(u64);

impl AxisSet {
    /// Every axis of an array of this rank.
    #[inline]
    pub fn all(rank: usize) -> Self {
        Self(((1_u128 << rank) - 1) as u64)
    }

    /// Resolves `axes`, refusing any that is out of range or repeated.
    #[inline]
    pub fn resolve<I: Integer>(operation: &'static str, axes: &[I], rank: usize) -> Result<Self> {
        axes.iter().try_fold(Self(0), |set, axis| {
            let position = resolve_axis(operation, axis.to_isize(), rank)?;
            if set.contains(position) {
                bail!(Value, operation, "axis {position} is repeated"; "name each axis once");
            }
            Ok(Self(set.0 | 1 << position))
        })
    }

    /// Whether `axis`, which is below 64, is a member.
    #[inline]
    pub fn contains(self, axis: usize) -> bool {
        self.0 >> axis & 1 == 1
    }

    /// Whether it has no member.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The other axes of an array of this rank.
    #[must_use]
    #[inline]
    pub fn complement(self, rank: usize) -> Self {
        Self(!self.0 & Self::all(rank).0)
    }

    /// The members in rising order.
    #[inline]
    pub fn iter(self) -> impl DoubleEndedIterator<Item = usize> + Clone {
        (0..(u64::BITS - self.0.leading_zeros()) as usize).filter(move |&axis| self.contains(axis))
    }
}

impl FromIterator<usize> for AxisSet {
    fn from_iter<I: IntoIterator<Item = usize>>(axes: I) -> Self {
        Self(axes.into_iter().fold(0, |bits, axis| bits | 1 << axis))
    }
}
