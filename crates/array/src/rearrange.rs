//! Repeating, rolling and turning.

use polyad_core::layout::checked_size;
use polyad_core::{
    AxisSet, DType, Integer, Order, PerAxis, Result, Scalar, Tuple, bail, error, resolve_axis,
};

use crate::{Array, Axes, Operand, Side};

impl Array {
    /// The whole array repeated `counts[i]` times along each axis `i`. The shape and `counts` line
    /// up at their ends, and the shorter of the two gets leading ones.
    pub fn tile(&self, counts: &[usize]) -> Result<Array> {
        let x = self.with_rank(counts.len()).map_err(|error| error.during("tile"))?;
        let counts = std::iter::repeat_n(1, x.ndim() - counts.len()).chain(counts.iter().copied());
        x.stretched("tile", counts.map(|count| [count, 1]))
    }

    /// Each sub-array along `axis` repeated, by one count for all or by a vector of counts.
    ///
    /// # Errors
    /// If a count is negative or not an integer, or there is not one for each sub-array.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![1, 2].repeat(2, 0)?, array![1, 1, 2, 2]);
    /// assert_eq!(array![1, 2, 3].repeat(array![2, 0, 1], 0)?, array![1, 1, 3]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn repeat<'a>(&self, counts: impl Into<Operand<'a>>, axis: impl Integer) -> Result<Array> {
        let axis = self.resolve_axis("repeat", axis.to_isize())?;
        let counts = counts.into();
        let by_one_count = |count: usize| {
            let repeats = (0..self.ndim()).map(|other| [1, if other == axis { count } else { 1 }]);
            self.stretched("repeat", repeats)
        };
        if let Some(Scalar::Int(count)) = counts.number()
            && let Ok(count @ 0..) = isize::try_from(count)
        {
            return by_one_count(count as usize);
        }
        let (counts, len) = (counts.beside("repeat", DType::I64)?, self.shape()[axis]);
        if counts.dtype().is_inexact() && counts.size() > 0 {
            bail!(DType, "repeat", "counts cannot be {}", counts.dtype(); "use integers");
        }
        if counts.ndim() > 1 || ![1, len].contains(&counts.size()) {
            bail!(
                Shape, "repeat", "counts of shape {} do not fit an axis of length {len}",
                Tuple(counts.shape()); "give one count, or one for each position"
            );
        }
        let counts = counts.astype(DType::I64)?;
        if counts.less(0)?.any(..)?.item()? {
            bail!(Value, "repeat", "a count is {}", counts.min(..)?; "use 0 or more");
        }
        if counts.size() == 1 {
            return by_one_count(counts.item::<i64>()? as usize);
        }
        let ends = counts.cumulative_sum(0)?;
        if ends.less(0)?.any(..)?.item()? {
            bail!(Shape, "repeat", "the counts add up to more than 64 bits can hold");
        }
        let positions =
            Array::iota("repeat", counts.sum(..)?.item::<i64>()? as usize, counts.device())?;
        self.take(&ends.searchsorted(&positions, Side::Right)?, axis as isize)
    }

    /// Tiles and repeats at once. Each axis has a pair of counts: how often to repeat the whole
    /// axis, and how often to repeat each element.
    fn stretched(
        &self,
        operation: &'static str,
        counts: impl Iterator<Item = [usize; 2]>,
    ) -> Result<Array> {
        let mut shape = PerAxis::new();
        // The shapes before and after a broadcast. Axes of length one are left out, since they
        // could take the rank over its limit.
        let (mut before, mut after) = (PerAxis::new(), PerAxis::new());
        for (&len, [whole, each]) in self.shape().iter().zip(counts) {
            let stretched = len.checked_mul(whole).and_then(|len| len.checked_mul(each));
            let too_long =
                || error!(Shape, operation, "{whole} x {len} x {each} is too long an axis");
            shape.push(stretched.ok_or_else(too_long)?);
            for (from, to) in [(1, whole), (len, len), (1, each)].into_iter().filter(|p| p.1 != 1) {
                before.push(from);
                after.push(to);
            }
        }
        if checked_size(operation, &shape)? == 0 {
            return Array::blank(operation, &shape, &self.spec_beside(self.dtype()), false);
        }
        let copy = || self.reshape(&before)?.broadcast_to(&after)?.copy_as(Order::C);
        copy().map_err(|error| error.during(operation))?.reshape(&shape)
    }

    /// The elements moved along each of `axes` by its shift; those that fall off one end come in at
    /// the other. A single shift applies to all the axes, and several shifts for one axis add up.
    ///
    /// With `..`, the array rolls as one vector in C order.
    ///
    /// ```
    /// # use polyad::prelude::*;
    /// assert_eq!(array![[1, 2, 3], [4, 5, 6]].roll(&[1], -1)?, array![[3, 1, 2], [6, 4, 5]]);
    /// # Ok::<(), polyad::Error>(())
    /// ```
    pub fn roll(&self, shifts: &[impl Integer], axes: impl Into<Axes>) -> Result<Array> {
        let axes = axes.into();
        if axes.is_all() {
            return self.ravel(Order::C)?.roll(shifts, 0)?.reshape(self.shape());
        }
        let mut rolled = self.clone();
        for (axis, shift) in roll_steps(self.shape(), shifts, &axes)? {
            let (end, rest) = (-shift.., ..-shift);
            let parts = [rolled.slice_axis(axis, end)?, rolled.slice_axis(axis, rest)?];
            rolled = Array::concat(&parts, axis).map_err(|error| error.during("roll"))?;
        }
        Ok(rolled)
    }

    /// A view that is turned by `turns` right angles, from the first of `axes` towards the second:
    /// for a matrix and `[0, 1]`, anticlockwise.
    pub fn rot90(&self, turns: isize, axes: [isize; 2]) -> Result<Array> {
        AxisSet::resolve("rot90", &axes, self.ndim())?;
        match turns.rem_euclid(4) {
            0 => Ok(self.clone()),
            1 => self.flip(axes[1])?.swapaxes(axes[0], axes[1]),
            2 => self.flip(axes),
            _ => self.flip(axes[0])?.swapaxes(axes[0], axes[1]),
        }
    }
}

/// Each axis that a roll moves, with a shift that is above zero and below the axis's length.
pub fn roll_steps(
    shape: &[usize],
    shifts: &[impl Integer],
    axes: &Axes,
) -> Result<PerAxis<(usize, isize)>> {
    let axes = axes.listed(shape.len());
    let count = if axes.len() == 1 { shifts.len() } else { axes.len() };
    if ![1, count].contains(&shifts.len()) {
        bail!(
            Value, "roll", "{} shifts for axes {}", shifts.len(), Tuple(&axes);
            "give one shift, or one for each axis"
        );
    }
    let mut steps = PerAxis::new();
    for (&axis, shift) in axes.iter().cycle().zip(shifts.iter().cycle()).take(count) {
        let axis = resolve_axis("roll", axis, shape.len())?;
        if let Some(shift @ 1..) = shift.to_i128().checked_rem_euclid(shape[axis] as i128) {
            steps.push((axis, shift as isize));
        }
    }
    Ok(steps)
}
