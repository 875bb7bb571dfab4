//! Finding the places of values among sorted ones.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Result, Tuple, bail};

use crate::apply::{apply, check_cast};
use crate::sort::sortable;
use crate::view::lending;
use crate::{Array, Operand};

const SEARCH: &str = "searchsorted";

/// Where a value goes among its equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    /// Before them.
    #[default]
    Left,
    /// After them.
    Right,
}

impl Array {
    /// Where each of `values` would go in this vector, which is in ascending order, as `I64`.
    ///
    /// # Errors
    /// If this array is not a vector.
    ///
    /// ```
    /// # use polyad::{Side, prelude::*};
    /// assert_eq!(array![1, 3, 3, 5].searchsorted(array![3, 4], Side::Left)?, array![1, 3]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn searchsorted<'a>(&self, values: impl Into<Operand<'a>>, side: Side) -> Result<Array> {
        let values = self.needles(&values.into())?;
        let dtype = sortable(self.dtype().promote(values.dtype()));
        let search = Primitive::SearchSorted { right: side == Side::Right };
        lending([self], |[sorted]| {
            apply(
                SEARCH,
                search,
                &[(&sorted.astype(dtype)?).into(), (&values.astype(dtype)?).into()],
            )
        })
    }

    /// As [`searchsorted`](Self::searchsorted), for a vector that is ascending when it is read in
    /// the order of the positions `sorter`.
    ///
    /// # Errors
    /// If `sorter` is not an integer for each element, or a position that is read is out of range.
    pub fn searchsorted_by<'a>(
        &self,
        values: impl Into<Operand<'a>>,
        side: Side,
        sorter: &Array,
    ) -> Result<Array> {
        /// About as many elements can be gathered in the time that one needle takes by `bisect`.
        const NEEDLE_COST: usize = 256;
        let (values, len) = (self.needles(&values.into())?, self.size());
        if !sorter.dtype().is_integer() {
            bail!(DType, SEARCH, "the sorter is {}", sorter.dtype(); "give the result of `argsort`");
        }
        if sorter.shape() != [len] {
            bail!(
                Shape, SEARCH, "the sorter has shape {} for {len} values", Tuple(sorter.shape());
                "give the result of `argsort`"
            );
        }
        let read = |positions: &Array| {
            let fits = positions.greater_equal(0)?.logical_and(positions.less(len)?)?;
            let message = || format!("the sorter has a position outside 0..{len}; use `argsort`");
            self.take(&positions.provided(SEARCH, &fits, message)?, 0)
        };
        let is_complex = self.dtype().is_complex() || values.dtype().is_complex();
        if is_complex || len / NEEDLE_COST <= values.size().max(NEEDLE_COST) {
            return read(sorter)?.searchsorted(values, side);
        }
        let start = Array::zeros(values.shape(), self.spec_beside(DType::I64))?;
        bisect(start, len + 1, |probes| {
            let probed = read(&sorter.take(probes, 0)?)?;
            match side {
                Side::Left => probed.sorts_before(&values),
                Side::Right => values.sorts_before(&probed)?.logical_not(),
            }
        })
    }

    /// The number of the bin that each value falls into, given edges that rise or fall. Bin 0 comes
    /// before the first edge. A bin includes its lesser edge, or with `right` its greater one.
    ///
    /// # Errors
    /// If `edges` is not a monotonic vector, or either array is complex.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![0.5, 1.0, 7.0].digitize(&array![1, 5], false)?, array![0, 1, 2]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn digitize(&self, edges: &Array, right: bool) -> Result<Array> {
        const NAME: &str = "digitize";
        check_cast(NAME, self.dtype().promote(edges.dtype()), DType::F64)?;
        if edges.ndim() != 1 {
            bail!(Shape, NAME, "the edges have shape {}", Tuple(edges.shape()); "give a vector");
        }
        let (edges, side) = (edges.near(self)?, if right { Side::Left } else { Side::Right });
        let (earlier, later) = (edges.slice_axis(0, ..-1)?, edges.slice_axis(0, 1..)?);
        let falls = later.less(&earlier)?.any(..)?;
        if falls.known_truth()? == Some(false) {
            return edges.searchsorted(self, side);
        }
        let is_monotonic = falls.logical_and(later.greater(&earlier)?.any(..)?)?.logical_not()?;
        let message = || format!("the edges {edges} both rise and fall; sort them");
        let rising =
            falls.select(edges.flip(0)?, &edges)?.provided(NAME, &is_monotonic, message)?;
        let bins = rising.searchsorted(self, side)?;
        falls.select(bins.negative()?.add(edges.size())?, &bins)
    }

    /// `values` as an array to search this vector for.
    fn needles(&self, values: &Operand) -> Result<Array> {
        if self.ndim() != 1 {
            bail!(Shape, SEARCH, "shape {} is not a vector", Tuple(self.shape()); "search each row");
        }
        // A number that the dtype cannot hold still has its place.
        match values.array() {
            Some(array) if self.dtype().is_integer() => Ok(array.clone()),
            _ => values.beside(SEARCH, self.dtype()).or_else(|_| values.beside(SEARCH, DType::F64)),
        }
    }
}

/// Many binary searches at once, each among `span` positions from its `start`. Each gives the first
/// position for which `is_before` is false; the last one is taken to be so without being probed.
pub(crate) fn bisect(
    mut start: Array,
    mut span: usize,
    is_before: impl Fn(&Array) -> Result<Array>,
) -> Result<Array> {
    while span > 1 {
        let half = span / 2;
        start = is_before(&start.add(half - 1)?)?.select(start.add(half)?, &start)?;
        span -= half;
    }
    Ok(start)
}
