//! Cross products of vectors in space or in a plane.

use polyad_core::{Result, Tuple, bail};

use crate::{Array, Index};

impl Array {
    /// The cross products of the vectors along `axes[0]` of this array and `axes[1]` of `other`,
    /// placed along `axes[2]`. The other axes broadcast.
    ///
    /// A vector of length 2 lies in the plane. If both do, only the third component is returned, and
    /// `axes[2]` is not used. [`linalg::cross`](crate::linalg::cross) is the stricter form.
    ///
    /// # Errors
    /// If an axis is out of range or has a length other than 2 or 3, or the others do not broadcast.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![[1, 2], [1, 0]].cross(&array![3, 4], [-1; 3])?, array![-2, 4]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn cross(&self, other: &Array, axes: [isize; 3]) -> Result<Array> {
        let (a, b) = (components(self, axes[0])?, components(other, axes[1])?);
        let term = |i: usize, j: usize| a.get(i).zip(b.get(j)).map(|(a, b)| a.multiply(b));
        // An absent component is left out, since a zero would turn an infinity into NaN.
        let minor = |i, j| match (term(i, j), term(j, i)) {
            (Some(first), Some(second)) => first?.subtract(second?),
            (Some(first), None) => first,
            (None, second) => second.expect("one vector has three components")?.negative(),
        };
        let product = || match a.len().max(b.len()) {
            2 => minor(0, 1),
            _ => Array::stack(&[minor(1, 2)?, minor(2, 0)?, minor(0, 1)?], axes[2]),
        };
        product().map_err(|error| error.during("cross"))
    }
}

fn components(x: &Array, axis: isize) -> Result<Vec<Array>> {
    if x.ndim() == 0 {
        bail!(Shape, "cross", "a 0-d array holds no vector"; "pass vectors of length 2 or 3");
    }
    let position = x.resolve_axis("cross", axis)?;
    let len @ (2 | 3) = x.shape()[position] else {
        bail!(
            Shape, "cross", "axis {axis} of shape {} has neither length 2 nor 3", Tuple(x.shape());
            "name the axis along which the vectors lie"
        );
    };
    (0..len).map(|at| x.slice_axis(position, Index::from(at))).collect()
}
