//! The cross product in three dimensions.

use polyad_core::{Integer, Result, Tuple, bail};

use crate::Array;

/// The cross products of the vectors of length 3 along `axis`. The other axes broadcast.
///
/// # Errors
/// If `axis` is out of range or its length is not 3, or the other axes do not broadcast.
///
/// ```
/// # use polyad::{linalg, prelude::*};
/// assert_eq!(linalg::cross(&array![1, 0, 0], &array![0, 1, 0], -1)?, array![0, 0, 1]);
/// # Ok::<(), polyad::Error>(())
/// ```
pub fn cross(a: &Array, b: &Array, axis: impl Integer) -> Result<Array> {
    let axis = axis.to_isize();
    let len = |x: &Array| x.resolve_axis("cross", axis).map(|axis| x.shape()[axis]);
    if [len(a)?, len(b)?] != [3; 2] {
        bail!(
            Shape, "cross", "shapes {} and {} do not both have length 3 along axis {axis}",
            Tuple(a.shape()), Tuple(b.shape()); "pad vectors in a plane with a zero"
        );
    }
    a.cross(b, [axis; 3])
}
