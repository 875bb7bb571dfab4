//! Moving and repeating elements along their axes.

use polyad_array::raw::{flip_key, roll_steps};
use polyad_array::{Array, Axes, Index};
use polyad_core::{DType, Integer, Result, Tuple, bail, resolve_axis};

use crate::entries::{Entries, shifted};
use crate::{SparseArray, during};

/// Rearranging, with the parameters and results that [`Array`] has for the dense form.
impl SparseArray {
    /// The order of the elements reversed along `axes`.
    pub fn flip(&self, axes: impl Into<Axes>) -> Result<Self> {
        during("flip", || self.slice(&flip_key(&axes.into(), self.ndim())?))
    }

    /// The elements moved along `axes`, with those that leave at one end coming back at the other. With
    /// `..`, they move in C order through the whole array.
    ///
    /// ```
    /// # use polyad::{prelude::*, sparse::{Format, SparseArray}};
    /// let a = SparseArray::from_dense(&array![[0, 7, 8]], Format::Csr)?;
    /// assert_eq!(a.roll(&[1], 1)?.pad(&[[0, 0], [1, 0]])?.to_dense()?, array![[0, 8, 0, 7]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn roll(&self, shifts: &[impl Integer], axes: impl Into<Axes>) -> Result<Self> {
        let axes = axes.into();
        if axes == Axes::from(..) {
            let rolled = || self.reshape(&[-1])?.roll(shifts, 0)?.reshape(&self.shape);
            return during("roll", || rolled()?.to_format(self.format));
        }
        self.moved("roll", |Entries { shape, coords, .. }| {
            for (axis, shift) in roll_steps(shape, shifts, &axes)? {
                // Moving back cannot overflow, however long the axis.
                let len = shape[axis] as i64;
                coords[axis] = shifted(&coords[axis], shift as i64 - len)?.remainder(len)?;
            }
            Ok(())
        })
    }

    /// With zeros before and after each axis, as many as its pair of `widths` says. One pair may serve for all.
    pub fn pad(&self, widths: &[[usize; 2]]) -> Result<Self> {
        if ![1, self.ndim()].contains(&widths.len()) {
            bail!(
                Value, "pad", "{} pairs of widths for shape {}", widths.len(), Tuple(&self.shape);
                "give one pair, or one for each axis"
            );
        }
        self.moved("pad", |Entries { shape, coords, .. }| {
            for ((len, coord), &[before, after]) in
                shape.iter_mut().zip(coords).zip(widths.iter().cycle())
            {
                *len = len.saturating_add(before).saturating_add(after);
                *coord = shifted(coord, before as i64)?;
            }
            self.format.check("pad", shape)
        })
    }

    /// Each sub-array along `axis` repeated `count` times.
    pub fn repeat(&self, count: usize, axis: impl Integer) -> Result<Self> {
        let axis = resolve_axis("repeat", axis.to_isize(), self.ndim())?;
        self.moved("repeat", |entries| entries.repeat(axis, count, [count, 1]))
    }

    /// The whole array repeated `counts[i]` times along each axis `i`. The shape and `counts` line
    /// up at their ends, and the shorter of the two gets leading ones.
    pub fn tile(&self, counts: &[usize]) -> Result<Self> {
        let missing = vec![Index::NewAxis; counts.len().saturating_sub(self.ndim())];
        during("tile", || self.slice(&missing))?.moved("tile", |entries| {
            for (axis, &count) in (0..entries.shape.len()).rev().zip(counts.iter().rev()) {
                entries.repeat(axis, count, [1, entries.shape[axis]])?;
            }
            Ok(())
        })
    }

    /// The differences of neighbours along `axis`, taken `n` times.
    pub fn diff(&self, n: usize, axis: impl Integer) -> Result<Self> {
        let axis = resolve_axis("diff", axis.to_isize(), self.ndim())?;
        let along =
            |x: &Self, part: Index| x.slice(&[&vec![Index::from(..); axis][..], &[part]].concat());
        let difference = |later: &Array, earlier: &Array| match self.dtype() {
            DType::Bool => later.not_equal(earlier),
            _ => later.subtract(earlier),
        };
        during("diff", || {
            (0..n.min(self.shape[axis])).try_fold(self.clone(), |x, _| {
                along(&x, (1..).into())?.zip(&along(&x, (..-1).into())?, difference)
            })
        })
    }

    /// The array after `change` has given its elements other places.
    fn moved(
        &self,
        operation: &'static str,
        change: impl FnOnce(&mut Entries) -> Result<()>,
    ) -> Result<Self> {
        during(operation, || {
            let mut entries = self.elements()?;
            change(&mut entries)?;
            entries.sort_into(self.format)
        })
    }
}
