//! Ways to name the axes of an operation.

use std::ops::RangeFull;

use polyad_core::{AxisSet, DType, Integer, PerAxis, Result, bail, per_axis};

use crate::masked::Extras;

/// One axis (`0`, `-1`), several (`[0, 2]`, a slice or a `Vec`), or all of them (`..`).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axes(Option<PerAxis<isize>>);

impl Axes {
    #[inline]
    pub(crate) fn resolve(&self, operation: &'static str, rank: usize) -> Result<AxisSet> {
        self.0
            .as_ref()
            .map_or(Ok(AxisSet::all(rank)), |axes| AxisSet::resolve(operation, axes, rank))
    }

    /// The axes as they were given; for `..`, all of `0..rank`.
    pub(crate) fn listed(&self, rank: usize) -> PerAxis<isize> {
        match &self.0 {
            Some(axes) => per_axis(axes.len(), |at| axes[at]),
            None => per_axis(rank, |axis| axis as isize),
        }
    }

    pub(crate) fn is_all(&self) -> bool {
        self.0.is_none()
    }
}

impl From<RangeFull> for Axes {
    #[inline]
    fn from(_: RangeFull) -> Self {
        Self(None)
    }
}

impl<I: Integer> From<&[I]> for Axes {
    #[inline]
    fn from(axes: &[I]) -> Self {
        Self(Some(per_axis(axes.len(), |at| axes[at].to_isize())))
    }
}

impl<I: Integer, const N: usize> From<[I; N]> for Axes {
    #[inline]
    fn from(axes: [I; N]) -> Self {
        axes[..].into()
    }
}

impl<I: Integer> From<Vec<I>> for Axes {
    fn from(axes: Vec<I>) -> Self {
        axes[..].into()
    }
}

macro_rules! single_axis {
    ($($t:ty)*) => {$(
        impl From<$t> for Axes {
            #[inline]
            fn from(axis: $t) -> Self {
                [axis].into()
            }
        }
    )*};
}
single_axis!(i32 i64 isize u32 u64 usize);

/// The [`Axes`] of a reduction, with its options. Plain axes convert to one.
///
/// ```
/// # use polyad::prelude::*;
/// let x = array![[1.0_f32, 2.0], [3.0, 6.0]];
/// assert_eq!(x.sum(0)?, array![4.0, 8.0]);
/// assert_eq!(x.sum(keep(1))?, array![[3.0], [9.0]]);
/// assert_eq!(x.sum(over(..).dtype(DType::F64))?.item::<f64>()?, 12.0);
/// assert_eq!(x.var(over(0).correction(1.0))?, array![2.0, 8.0]);
/// # Ok::<(), polyad::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Reduction {
    pub(crate) axes: Axes,
    pub(crate) keep: bool,
    pub(crate) dtype: Option<DType>,
    pub(crate) correction: f64,
    /// Boxed, so that a plain reduction does not pay for them.
    pub(crate) extras: Option<Box<Extras>>,
}

/// Starts the options of a reduction over `axes`.
#[inline]
pub fn over(axes: impl Into<Axes>) -> Reduction {
    Reduction { axes: axes.into(), keep: false, dtype: None, correction: 0.0, extras: None }
}

/// Reduces over `axes` but keeps them with length one, so the result broadcasts against the input.
#[inline]
#[doc(alias = "keepdims")]
pub fn keep(axes: impl Into<Axes>) -> Reduction {
    over(axes).keepdims(true)
}

impl Reduction {
    /// Whether the reduced axes stay, with length one.
    #[inline]
    pub fn keepdims(self, keep: bool) -> Self {
        Self { keep, ..self }
    }

    /// Takes the values as `dtype`, without converting the whole array first.
    #[inline]
    pub fn dtype(self, dtype: impl Into<Option<DType>>) -> Self {
        Self { dtype: dtype.into(), ..self }
    }

    /// Resolves the axes for an operation that takes no correction, mask, initial value or mean, and
    /// refuses any that is set.
    #[inline]
    pub(crate) fn resolve_plain(&self, operation: &'static str, rank: usize) -> Result<AxisSet> {
        if let Some(extras) = &self.extras {
            extras.check_for(operation, None)?;
        }
        self.resolve_uncorrected(operation, rank)
    }

    /// Resolves the axes for an operation that takes no `correction`, and refuses one if it is set.
    #[inline]
    pub(crate) fn resolve_uncorrected(
        &self,
        operation: &'static str,
        rank: usize,
    ) -> Result<AxisSet> {
        if self.correction != 0.0 {
            bail!(
                Value, operation, "a correction of {} means nothing here", self.correction;
                "use it with `var` or `std`"
            );
        }
        self.axes.resolve(operation, rank)
    }

    /// What a variance or standard deviation subtracts from the count: 1 for the sample variance.
    #[doc(alias = "ddof")]
    pub fn correction(self, correction: f64) -> Self {
        Self { correction, ..self }
    }
}

impl<A: Into<Axes>> From<A> for Reduction {
    #[inline]
    fn from(axes: A) -> Self {
        over(axes)
    }
}
