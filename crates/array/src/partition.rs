//! Putting chosen ranks in their sorted places, in linear time.

use polyad_core::primitive::Primitive;
use polyad_core::{DType, Integer, Order, Result, bail, working_dtype};
use polyad_cpu::direct;

use crate::Array;
use crate::apply::apply_direct;

/// Partial sorts, in the order of [`sort`](Self::sort). A negative rank counts from the end. Each
/// function fails for an axis or a rank that is out of range.
impl Array {
    /// A copy in which each of `ranks` along `axis` holds the value that a sort would put there,
    /// with nothing greater before it and nothing less after it. The order is otherwise unspecified.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let x = array![7, 1, 9, 4, 3];
    /// assert_eq!(x.partition(&[2], 0)?.get::<i64>(&[2])?, 4);
    /// assert_eq!(x.argpartition(&[-1], 0)?.get::<i64>(&[4])?, 2);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn partition(&self, ranks: &[impl Integer], axis: impl Integer) -> Result<Array> {
        const NAME: &str = "partition";
        let ranks = self.resolve_ranks(NAME, ranks, axis.to_isize())?;
        let partition = Primitive::Partition { ranks: &ranks };
        self.by_rows(NAME, axis.to_isize(), |_| partition)?.astype(self.dtype())
    }

    /// Positions along `axis` that would [`partition`](Self::partition) the array, as `I64`.
    pub fn argpartition(&self, ranks: &[impl Integer], axis: impl Integer) -> Result<Array> {
        const NAME: &str = "argpartition";
        /// Rows up to this length are sorted sooner than they are partitioned.
        const LONGEST_SORTED: usize = 128;
        let axis = axis.to_isize();
        let (ranks, own_axis) =
            (self.resolve_ranks(NAME, ranks, axis)?, self.resolve_axis(NAME, axis)?);
        let len = self.shape()[own_axis];
        // Partitioning sorts anyway in a trace and on a GPU.
        let is_linear = !self.is_traced() && self.device().is_cpu() && !self.dtype().is_complex();
        if !is_linear || len <= LONGEST_SORTED || ranks.len() > len.ilog2() as usize / 2 {
            return self.argsort(axis);
        }
        let arranged = self.partition(&ranks, axis)?;
        if let ([rank], true) = (&ranks[..], working_dtype(self.dtype()) == self.dtype()) {
            let packed = |x: &Array| x.swapaxes(axis, -1)?.contiguous(Order::C);
            let (rows, pivots) =
                (&packed(self)?, &packed(&arranged.slice_axis(own_axis, *rank..rank + 1)?)?);
            if let Some(positions) =
                apply_direct(NAME, &[rows.into(), pivots.into()], direct::split_positions)
            {
                return positions?.swapaxes(axis, -1);
            }
        }
        // An element's class rises by one at each pivot, and by one more past it.
        // There are so few classes that they are sorted by counting.
        let mut classes = Array::full(self.shape(), ranks.len(), DType::U8)?;
        for rank in ranks {
            let pivot = arranged.slice_axis(own_axis, rank..rank + 1)?;
            classes =
                classes.add(pivot.sorts_before(self)?)?.subtract(self.sorts_before(&pivot)?)?;
        }
        classes.argsort(axis)
    }

    /// The distinct `ranks`, counted from the start and ascending.
    fn resolve_ranks(
        &self,
        operation: &'static str,
        ranks: &[impl Integer],
        axis: isize,
    ) -> Result<Vec<usize>> {
        let len = self.shape()[self.resolve_axis(operation, axis)?];
        if self.size() == 0 {
            return Ok(Vec::new());
        }
        let resolve = |rank: isize| match if rank < 0 { rank + len as isize } else { rank } {
            resolved if (0..len as isize).contains(&resolved) => Ok(resolved as usize),
            _ => {
                bail!(Value, operation, "there is no rank {rank} among {len} values"; "use -{len} to {}", len - 1)
            }
        };
        let mut ranks =
            ranks.iter().map(|rank| resolve(rank.to_isize())).collect::<Result<Vec<_>>>()?;
        ranks.sort_unstable();
        ranks.dedup();
        Ok(ranks)
    }
}
