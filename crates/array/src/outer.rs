//! Products of each element of one array with each of another.

use polyad_core::{Order, PerAxis, Result};

use crate::Array;
use crate::view::lending;

impl Array {
    /// The matrix whose element `(i, j)` is this array's `i`th times the `j`th of `other`, both
    /// counted in C order.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 10].outer(&array![2, 3])?, array![[2, 3], [20, 30]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn outer(&self, other: &Array) -> Result<Array> {
        lending([self, other], |[a, b]| {
            a.ravel(Order::C)?.expand_dims(1)?.multiply(b.ravel(Order::C)?)
        })
        .map_err(|error| error.during("outer"))
    }

    /// The Kronecker product: this array with each element replaced by its multiple of `other`.
    /// The one with fewer axes gains leading axes of length one.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 10].kron(&array![[2], [3]])?, array![[2, 20], [3, 30]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn kron(&self, other: &Array) -> Result<Array> {
        let rank = self.ndim().max(other.ndim());
        let product = || {
            // In C order, the product is laid out so that its pairs of axes merge without a copy.
            let [blocks, within] = [self, other].map(|x| x.with_rank(rank)?.contiguous(Order::C));
            let (blocks, within) = (blocks?, within?);
            let lengths = blocks.shape().iter().zip(within.shape());
            let shape: PerAxis<_> = lengths.map(|(a, b)| a.saturating_mul(*b)).collect();
            let spaced = |first: usize| Vec::from_iter((first..2 * rank).step_by(2));
            blocks.expand_dims(spaced(1))?.multiply(within.expand_dims(spaced(0))?)?.reshape(&shape)
        };
        product().map_err(|error| error.during("kron"))
    }
}
