//! Cutting an array into views.

use std::borrow::BorrowMut;

use polyad_core::memory::{BYTES_PER_ARRAY, check_room};
use polyad_core::{Integer, Order, PerAxis, Result, Tuple, bail};

use crate::write::store_all;
use crate::{Array, Axes, Index};

/// The `count` arrays that `piece` gives. Memory is checked first, since a broadcast array can have
/// more pieces than there is room to list.
fn pieces(
    operation: &'static str,
    count: usize,
    mut piece: impl FnMut(usize) -> Result<Array>,
) -> Result<Vec<Array>> {
    check_room(operation, count, BYTES_PER_ARRAY)?;
    let mut pieces = Vec::with_capacity(count);
    for number in 0..count {
        pieces.push(piece(number)?);
    }
    Ok(pieces)
}

/// Cutting. The pieces are views. Each function fails for an axis that is out of range.
impl Array {
    /// The sub-array at each position along `axis`: the reverse of [`stack`](Self::stack).
    pub fn unstack(&self, axis: impl Integer) -> Result<Vec<Array>> {
        let axis = self.resolve_axis("unstack", axis.to_isize())?;
        pieces("unstack", self.shape()[axis], |position| self.slice_axis(axis, position))
    }

    /// `sections` pieces of equal length along `axis`.
    ///
    /// # Errors
    /// If the pieces cannot be equal; [`array_split`](Self::array_split) allows that.
    #[doc(alias = "hsplit", alias = "vsplit", alias = "dsplit")]
    pub fn split(&self, sections: usize, axis: impl Integer) -> Result<Vec<Array>> {
        let axis = axis.to_isize();
        let len = self.shape()[self.resolve_axis("split", axis)?];
        if sections > 0 && !len.is_multiple_of(sections) {
            bail!(
                Value, "split", "a length of {len} does not make {sections} equal sections";
                "use `array_split`"
            );
        }
        self.array_split(sections, axis).map_err(|error| error.during("split"))
    }

    /// `sections` pieces along `axis`, of which the first few may be one longer than the rest.
    pub fn array_split(&self, sections: usize, axis: impl Integer) -> Result<Vec<Array>> {
        let axis = self.resolve_axis("array_split", axis.to_isize())?;
        if sections == 0 {
            bail!(Value, "array_split", "there cannot be 0 sections"; "ask for at least one");
        }
        let (each, longer) = (self.shape()[axis] / sections, self.shape()[axis] % sections);
        let start = |section: usize| section * each + section.min(longer);
        pieces("array_split", sections, |at| self.slice_axis(axis, start(at)..start(at + 1)))
    }

    /// The pieces before, between and after `positions` along `axis`. Positions are read as the
    /// bounds of slices are.
    pub fn split_at(&self, positions: &[impl Integer], axis: impl Integer) -> Result<Vec<Array>> {
        let axis = self.resolve_axis("split", axis.to_isize())?;
        let inner = positions.iter().map(|position| position.to_isize());
        let ends: Vec<_> = [0].into_iter().chain(inner).chain([isize::MAX]).collect();
        ends.windows(2).map(|ends| self.slice_axis(axis, ends[0]..ends[1])).collect()
    }

    /// The sub-arrays that span `axes`, in C order of the other axes.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let columns = array![[1, 2, 3], [4, 5, 6]].tear(0)?;
    /// assert_eq!(columns, [array![1, 4], array![2, 5], array![3, 6]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn tear(&self, axes: impl Into<Axes>) -> Result<Vec<Array>> {
        let others = axes.into().resolve("tear", self.ndim())?.complement(self.ndim());
        let mut key = PerAxis::from_elem(Index::from(..), self.ndim());
        pieces("tear", others.iter().map(|axis| self.shape()[axis]).product(), |mut number| {
            for axis in others.iter().rev() {
                key[axis] = (number % self.shape()[axis]).into();
                number /= self.shape()[axis];
            }
            self.slice(&key)
        })
    }

    /// Consecutive pieces of this vector, each filling one of `shapes` in `order`: the reverse of
    /// [`flatten_all`](Self::flatten_all).
    ///
    /// # Errors
    /// If this is not a vector, row or column with exactly as many elements as the shapes have in
    /// all.
    pub fn unflatten(&self, shapes: &[&[usize]], order: Order) -> Result<Vec<Array>> {
        let size = |shape: &[usize]| shape.iter().fold(1_usize, |size, &n| size.saturating_mul(n));
        let needed = shapes.iter().map(|shape| size(shape)).fold(0, usize::saturating_add);
        if !self.layout().is_vector() || self.size() != needed {
            bail!(
                Shape,
                "unflatten",
                "the arrays take a vector of {needed} values, not shape {}",
                Tuple(self.shape())
            );
        }
        let (vector, mut end) = (self.ravel(Order::C)?, 0);
        let piece = |shape: &&[usize]| {
            end += size(shape);
            vector.slice_axis(0, end - size(shape)..end)?.reshape_in(shape, order)
        };
        shapes.iter().map(piece).collect()
    }

    /// Fills `arrays` with the pieces that [`unflatten`](Self::unflatten) gives for their shapes.
    ///
    /// # Errors
    /// As for `unflatten`, or if an array's dtype is of a lower kind. Then nothing is written.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// let mut layers = [array![[0, 0]], array![0]];
    /// array![1, 2, 3].unflatten_into(&mut layers, Order::C)?;
    /// assert_eq!(layers, [array![[1, 2]], array![3]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    #[doc(alias = "setParams")]
    pub fn unflatten_into(&self, arrays: &mut [impl BorrowMut<Array>], order: Order) -> Result<()> {
        let shapes: Vec<_> = arrays.iter().map(|array| array.borrow().shape()).collect();
        store_all("unflatten_into", &self.unflatten(&shapes, order)?, arrays)
    }
}
