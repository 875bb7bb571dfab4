//! Sums of products over chosen axes, as matrix products.

use polyad_core::layout::checked_size;
use polyad_core::{AxisSet, PerAxis, Result, Tuple, bail, resolve_axis};

use crate::{Array, Axes};

impl Array {
    /// The sum of products over `own` axes of this array, paired in order with `theirs` of `other`.
    /// The result has the remaining axes of this array and then those of `other`.
    ///
    /// # Errors
    /// If an axis is out of range or repeated, or paired axes differ in length.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let a = array![[1, 2], [3, 4]];
    /// assert_eq!(a.tensordot(&a, [0, 1], [1, 0])?.item::<i32>()?, 29);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "tensorMmul")]
    pub fn tensordot(
        &self,
        other: &Array,
        own: impl Into<Axes>,
        theirs: impl Into<Axes>,
    ) -> Result<Array> {
        let (own, theirs) = (own.into().listed(self.ndim()), theirs.into().listed(other.ndim()));
        let (left, right) = (Factor::new(self, &own)?, Factor::new(other, &theirs)?);
        if left.summed != right.summed {
            bail!(
                Shape, "tensordot", "axes {} of {} have lengths {}, but axes {} of {} have {}",
                Tuple(&own), Tuple(self.shape()), Tuple(&left.summed),
                Tuple(&theirs), Tuple(other.shape()), Tuple(&right.summed);
                "pair axes of equal length"
            );
        }
        let shape = [&left.free[..], &right.free].concat();
        checked_size("tensordot", &shape)?;
        let product = left.matrix.matmul(&right.matrix.t());
        product.map_err(|error| error.during("tensordot"))?.reshape(&shape)
    }

    /// The dot products of the vectors along `axis`, with this array's conjugated. The other axes
    /// broadcast.
    ///
    /// # Errors
    /// If the vectors differ in length, or the other axes do not broadcast.
    pub fn vecdot(&self, other: &Array, axis: isize) -> Result<Array> {
        let along_last = |x: &Array| x.moveaxis(x.resolve_axis("vecdot", axis)?, -1);
        let (left, right) = (along_last(self)?, along_last(other)?);
        if left.shape().last() != right.shape().last() {
            bail!(
                Shape, "vecdot", "shapes {} and {} differ along axis {axis}",
                Tuple(self.shape()), Tuple(other.shape()); "pair vectors of equal length"
            );
        }
        let left = if left.dtype().is_complex() { left.conj()? } else { left };
        let product = left.expand_dims(-2)?.matmul(&right.expand_dims(-1)?);
        product.map_err(|error| error.during("vecdot"))?.squeeze([-2, -1])
    }
}

/// An array as a matrix whose columns run through the summed axes.
struct Factor {
    matrix: Array,
    /// The lengths of the axes that stay, and of those that are summed.
    free: PerAxis<usize>,
    summed: PerAxis<usize>,
}

impl Factor {
    fn new(x: &Array, summed: &[isize]) -> Result<Self> {
        let free = AxisSet::resolve("tensordot", summed, x.ndim())?.complement(x.ndim());
        let mut order: PerAxis<_> = free.iter().collect();
        let count = order.len();
        for &axis in summed {
            order.push(resolve_axis("tensordot", axis, x.ndim())?);
        }
        let x = x.permute_dims(&order)?;
        let (free, summed) = x.shape().split_at(count);
        let matrix = x.reshape(&[free, summed].map(|lengths| lengths.iter().product::<usize>()))?;
        Ok(Self { matrix, free: free.into(), summed: summed.into() })
    }
}
