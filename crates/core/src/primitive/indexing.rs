//! The shapes of gathering and scattering.

use crate::layout::broadcast_shapes;
use crate::{AxisSet, DType, Layout, Operand, PerAxis, Result};

/// How `I64` index arrays, one for each of `axes`, point into an array.
///
/// They broadcast together, and are then read in C order as one list of positions. The result has
/// the array's other axes, with an axis for that list inserted at `list_axis`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Indexing {
    /// The axes that are indexed.
    pub axes: AxisSet,
    /// The position of the list's axis.
    pub list_axis: usize,
}

impl Indexing {
    /// The shape that the index arrays broadcast to.
    pub fn list_shape(operation: &'static str, indices: &[Operand]) -> Result<PerAxis<usize>> {
        broadcast_shapes(operation, indices.iter().map(Operand::shape))
    }

    /// The axes of `x` that are not indexed, each with its position among the result's axes.
    pub fn other_axes(self, x: &Layout) -> impl Iterator<Item = (usize, usize)> {
        let others = self.axes.complement(x.ndim()).iter().enumerate();
        others.map(move |(number, axis)| (axis, number + usize::from(number >= self.list_axis)))
    }

    /// The largest stride among the indexed axes of `x`.
    pub fn reach(self, x: &Layout) -> usize {
        let indexed = x.non_unit_axes().filter(|&axis| self.axes.contains(axis));
        indexed.map(|axis| x.strides()[axis].unsigned_abs()).max().unwrap_or(usize::MAX >> 8)
    }

    /// The packed layout of what `indices` pick from `x`, in the memory order of `x`.
    ///
    /// # Panics
    /// Unless there is an `I64` array for each indexed axis, and `x` has those axes.
    pub fn picked(
        self,
        operation: &'static str,
        x: &Layout,
        indices: &[Operand],
    ) -> Result<Layout> {
        assert!(indices.iter().all(|list| list.dtype() == DType::I64));
        assert!(self.axes.iter().filter(|&axis| axis < x.ndim()).eq(self.axes.iter()));
        assert_eq!(self.axes.iter().count(), indices.len());
        let mut axes: PerAxis<_> = (self.other_axes(x))
            .map(|(axis, _)| (x.shape()[axis], x.strides()[axis].unsigned_abs()))
            .collect();
        let len = Self::list_shape(operation, indices)?.iter().product();
        axes.insert(self.list_axis, (len, self.reach(x)));
        Layout::contiguous_by(&axes).map_err(|error| error.during(operation))
    }
}
