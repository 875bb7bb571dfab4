//! Membership, and the algebra of sets.

use polyad_core::primitive::BinaryOp;
use polyad_core::{DType, Result, bail};

use crate::apply::common_device;
use crate::elementwise::binary;
use crate::{Array, Side, Uniqueness};

/// How [`Array::isin_by`] finds values. The result is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Lookup {
    /// By comparing if the set is tiny, by a table if that is small, and otherwise by sorting.
    #[default]
    Auto,
    /// By searching the sorted set.
    Sort,
    /// By a table with a byte for each integer from the set's least value to its greatest. A traced
    /// set has no known range, so it is sorted instead.
    Table,
}

impl Array {
    /// Whether each element equals some element of `set`.
    pub fn isin(&self, set: &Array) -> Result<Array> {
        self.isin_by(set, Lookup::Auto)
    }

    /// [`isin`](Self::isin) by a chosen method.
    ///
    /// # Errors
    /// If a table is asked for, and the values are not integers or booleans.
    pub fn isin_by(&self, set: &Array, lookup: Lookup) -> Result<Array> {
        /// Comparing with each of so few values is quicker than a search.
        const MOST_COMPARED: usize = 12;
        /// A set this small is searched as quickly as a table is read.
        const MOST_SEARCHED: usize = 64;
        /// A table may take as many bytes for each value as the positions of a search would.
        const TABLE_BYTES: usize = size_of::<i64>();
        common_device("isin", [self, set].into_iter())?;
        let mut set = set.flatten()?;
        let is_whole = !self.dtype().is_inexact() && !set.dtype().is_inexact();
        if lookup == Lookup::Table && !is_whole {
            bail!(
                Value, "isin", "no table can match {} with {}", self.dtype(), set.dtype();
                "use it for integers and booleans, or sort instead"
            );
        }
        if is_whole {
            // No dtype holds both `I64` and `U64`. A value of the set that this array's dtype
            // cannot hold cannot match, so it is dropped.
            let narrowed = set.astype(self.dtype())?;
            let fits = narrowed.equal(&set)?;
            if !fits.is_traced() {
                set = narrowed.compress("isin", &fits)?;
            }
        }
        if set.size() == 0 {
            return Array::zeros(self.shape(), self.spec_beside(DType::Bool));
        }
        if lookup == Lookup::Auto && set.size() <= MOST_COMPARED {
            let matches = |at: usize| self.equal(set.slice_axis(0, at)?);
            let or =
                |found: Array, at| binary(BinaryOp::LogicalOr, found.into(), matches(at)?.into());
            return (1..set.size()).try_fold(matches(0)?, or);
        }
        let longest_table = match lookup {
            Lookup::Auto if set.size() > MOST_SEARCHED => {
                self.size().saturating_add(set.size()).saturating_mul(TABLE_BYTES)
            }
            Lookup::Table => usize::MAX,
            _ => 0,
        };
        if is_whole && longest_table > 0 && !set.is_traced() {
            // Unsigned differences wrap, so a value below the least is far beyond the greatest.
            let least = set.min(..)?.astype(DType::U64)?;
            let offsets = |x: &Array| x.astype(DType::U64)?.subtract(&least);
            let beyond = (offsets(&set.max(..)?)?.item::<u64>()? as usize).saturating_add(1);
            if beyond <= longest_table {
                let (len, spec) = (beyond.saturating_add(1), set.spec_beside(DType::Bool));
                let mut table = Array::blank("isin", &[len], &spec, true)?;
                table.put_along_axis(&offsets(&set)?, true, 0)?;
                return table.take(&offsets(self)?.minimum(beyond)?.astype(DType::I64)?, 0);
            }
        }
        let sorted = set.sorted_values()?;
        let positions = sorted.slice_axis(0, ..-1)?.searchsorted(self, Side::Left)?;
        self.equal(sorted.take(&positions, 0)?)
    }

    /// The elements that are not in `set`, as a vector in C order.
    pub fn without(&self, set: &Array) -> Result<Array> {
        let flat = self.flatten()?;
        flat.compress("setdiff1d", &flat.isin(set)?.logical_not()?)
    }
}

/// The algebra of sets. The arrays may have any shapes, and each result is a vector of distinct
/// values in ascending order. A NaN in one array does not match a NaN in the other.
///
/// ```
/// # use polyad::prelude::*;
/// let (a, b) = (array![3, 1, 3, 2], array![2, 5]);
/// assert_eq!(a.union1d(&b)?, array![1, 2, 3, 5]);
/// assert_eq!(a.intersect1d(&b)?, array![2]);
/// assert_eq!(a.setdiff1d(&b)?, array![1, 3]);
/// assert_eq!(a.setxor1d(&b)?, array![1, 3, 5]);
/// # Ok::<(), polyad::Error>(())
/// ```
impl Array {
    /// The values that are in either array, with at most one NaN.
    pub fn union1d(&self, other: &Array) -> Result<Array> {
        self.flatten()?.append(&other.flatten()?, 0)?.unique(Uniqueness::new())
    }

    /// The values that are in both arrays.
    pub fn intersect1d(&self, other: &Array) -> Result<Array> {
        let (a, b) = promoted(self, other)?;
        let a = a.unique_values()?;
        a.compress("intersect1d", &a.isin(&b)?)
    }

    /// The values that are in both arrays, and the first flat position of each in either.
    pub fn intersect1d_with_indices(&self, other: &Array) -> Result<(Array, Array, Array)> {
        const NAME: &str = "intersect1d";
        let (a, b) = promoted(self, other)?;
        let (a, b) = (a.unique_all()?, b.unique_all()?);
        let is_shared = a.values.isin(&b.values)?;
        let values = a.values.compress(NAME, &is_shared)?;
        let in_other = b.indices.take(&b.values.searchsorted(&values, Side::Left)?, 0)?;
        Ok((values, a.indices.compress(NAME, &is_shared)?, in_other))
    }

    /// The values of this array that are not in `other`.
    pub fn setdiff1d(&self, other: &Array) -> Result<Array> {
        self.unique(Uniqueness::new())?.without(other)
    }

    /// The values that are in just one of the arrays.
    pub fn setxor1d(&self, other: &Array) -> Result<Array> {
        let (a, b) = promoted(self, other)?;
        let (a, b) = (a.unique(Uniqueness::new())?, b.unique(Uniqueness::new())?);
        a.without(&b)?.append(&b.without(&a)?, 0)?.sorted_values()
    }
}

fn promoted(a: &Array, b: &Array) -> Result<(Array, Array)> {
    let dtype = a.dtype().promote(b.dtype());
    Ok((a.astype(dtype)?, b.astype(dtype)?))
}
