//! Stretching axes of length one.

use super::{Layout, broadcast_stride, checked_size};
use crate::{Error, PerAxis, Result, Tuple, bail, error, per_axis};

/// The shape that all of `shapes` broadcast to.
#[inline]
pub fn broadcast_shapes<'a>(
    operation: &'static str,
    shapes: impl Iterator<Item = &'a [usize]> + Clone,
) -> Result<PerAxis<usize>> {
    let longest = shapes.clone().reduce(|a, b| if b.len() > a.len() { b } else { a });
    let longest = longest.unwrap_or_default();
    let mut common = per_axis(longest.len(), |axis| longest[axis]);
    for shape in shapes.clone() {
        for (from_end, (common, &len)) in
            common.iter_mut().rev().zip(shape.iter().rev()).enumerate()
        {
            if *common == 1 {
                *common = len;
            } else if len != 1 && len != *common {
                return Err(mismatch(operation, &mut shapes.clone(), from_end, [*common, len]));
            }
        }
    }
    checked_size(operation, &common)?;
    Ok(common)
}

#[cold]
fn mismatch(
    operation: &'static str,
    shapes: &mut dyn Iterator<Item = &[usize]>,
    from_end: usize,
    [one, other]: [usize; 2],
) -> Error {
    let shapes: Vec<_> = shapes.map(|shape| Tuple(shape).to_string()).collect();
    error!(
        Shape, operation, "cannot broadcast {}: axis -{} has lengths {one} and {other}",
        shapes.join(" with "), from_end + 1;
        "lengths must be equal or 1, counting from the last axis"
    )
}

impl Layout {
    /// The shape that all of `shapes` broadcast to.
    ///
    /// # Errors
    /// If two lengths, lined up from the last axis, differ and neither is one.
    pub fn broadcast_shapes(shapes: &[&[usize]]) -> Result<Vec<usize>> {
        Ok(broadcast_shapes("broadcast_shapes", shapes.iter().copied())?.into_vec())
    }

    /// Whether it can be stretched to `shape`.
    #[inline]
    pub fn broadcasts_to(&self, shape: &[usize]) -> bool {
        let mut pairs = self.shape().iter().rev().zip(shape.iter().rev());
        self.ndim() <= shape.len() && pairs.all(|(&len, &target)| len == target || len == 1)
    }

    /// The layout that repeats these elements to fill `shape`, with a zero stride on each new or
    /// stretched axis.
    ///
    /// # Errors
    /// If an axis whose length is not one would change or vanish.
    #[doc(alias = "broadcastStrides")]
    pub fn broadcast_to(&self, shape: &[usize]) -> Result<Self> {
        checked_size("broadcast_to", shape)?;
        if !self.broadcasts_to(shape) {
            bail!(
                Shape, "broadcast_to", "cannot broadcast {} to {}", Tuple(self.shape()), Tuple(shape);
                "only leading axes can be added, and only lengths of 1 stretched"
            );
        }
        let stride = |axis| broadcast_stride(self, axis, shape.len());
        Ok(Self::from_axes(
            shape.iter().enumerate().map(|(a, &len)| (len, stride(a))),
            self.offset(),
        ))
    }
}
