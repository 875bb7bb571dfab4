//! Views described by arithmetic on indices, so that they do not depend on the array's strides.

use super::Layout;
use crate::{AxisSet, PerAxis, Result, per_axis};

/// An index on one axis of a source: `start`, plus `step` times the view's index on `axis`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Coordinate {
    /// The source's index when all the view's indices are zero.
    pub start: isize,
    /// The axis of the view that it follows; zero if it follows none.
    pub axis: usize,
    /// How far it moves for each step along that axis; zero if it follows none.
    pub step: isize,
}

impl Coordinate {
    /// One that is always `start`.
    pub fn fixed(start: isize) -> Self {
        Self { start, axis: 0, step: 0 }
    }

    /// One that equals the view's index on `axis`, plus `start`.
    pub fn following(axis: usize, start: isize) -> Self {
        Self { start, axis, step: 1 }
    }
}

/// For each index of a view, an index of its source. Slices, transposes, broadcasts and diagonals
/// are all such maps, and so is any chain of them.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct IndexMap {
    shape: PerAxis<usize>,
    coordinates: PerAxis<Coordinate>,
}

impl IndexMap {
    /// A view of `shape`, with a coordinate for each axis of the source. A coordinate that follows
    /// an axis of length one is made fixed, so that equal maps compare equal.
    pub fn new(shape: &[usize], coordinates: impl IntoIterator<Item = Coordinate>) -> Self {
        let normal = |c: Coordinate| match c.step == 0 || shape[c.axis] == 1 {
            true => Coordinate::fixed(c.start),
            false => c,
        };
        Self { shape: shape.into(), coordinates: coordinates.into_iter().map(normal).collect() }
    }

    /// The view of `shape` that changes nothing.
    pub fn identity(shape: &[usize]) -> Self {
        Self::broadcast(shape, shape)
    }

    /// The view that stretches `source` to `shape`, which it broadcasts to.
    pub fn broadcast(source: &[usize], shape: &[usize]) -> Self {
        let coordinate = |(axis, &len)| match len {
            1 => Coordinate::fixed(0),
            _ => Coordinate::following(axis + shape.len() - source.len(), 0),
        };
        Self::new(shape, source.iter().enumerate().map(coordinate))
    }

    /// The reshape from `source` to `shape`, if they differ only in axes of length one.
    pub fn regrouping(source: &[usize], shape: &[usize]) -> Option<Self> {
        let mut axes = (0..shape.len()).filter(|&axis| shape[axis] != 1);
        let coordinate = |&len: &usize| match len {
            1 => Some(Coordinate::fixed(0)),
            _ => {
                axes.next().filter(|&axis| shape[axis] == len).map(|a| Coordinate::following(a, 0))
            }
        };
        let coordinates: PerAxis<_> = source.iter().map(coordinate).collect::<Option<_>>()?;
        axes.next().is_none().then(|| Self::new(shape, coordinates))
    }

    /// The map of a `view` of `source`. It applies `view` once for each axis, to a layout in which
    /// an element's offset is its index on that axis.
    pub fn of(source: &[usize], view: impl Fn(&Layout) -> Result<Layout>) -> Result<Self> {
        let probe = |moving: usize| {
            let strides = (0..source.len()).map(|axis| isize::from(axis == moving));
            view(&Layout::from_axes(source.iter().copied().zip(strides), 0))
        };
        let coordinate = |moving| {
            let layout = probe(moving)?;
            let axis = layout.non_unit_axes().find(|&axis| layout.strides()[axis] != 0);
            let (axis, step) = axis.map_or((0, 0), |axis| (axis, layout.strides()[axis]));
            Ok(Coordinate { start: layout.offset() as isize, axis, step })
        };
        let coordinates: PerAxis<_> = (0..source.len()).map(coordinate).collect::<Result<_>>()?;
        Ok(Self::new(probe(usize::MAX)?.shape(), coordinates))
    }

    /// The view's shape.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The index on each axis of the source.
    pub fn coordinates(&self) -> &[Coordinate] {
        &self.coordinates
    }

    /// The axes of the view along which the index in the source changes.
    pub fn moving_axes(&self) -> AxisSet {
        self.coordinates.iter().filter(|c| c.step != 0).map(|c| c.axis).collect()
    }

    /// The axes of the view along which one element of the source repeats.
    pub fn repeating_axes(&self) -> AxisSet {
        let moving = self.moving_axes();
        (0..self.shape.len()).filter(|&a| self.shape[a] > 1 && !moving.contains(a)).collect()
    }

    /// The map that takes this view, and then the `outer` view of the result.
    #[must_use]
    pub fn then(&self, outer: &IndexMap) -> Self {
        let through = |c: &Coordinate| match c.step {
            0 => *c,
            step => {
                let inner = outer.coordinates[c.axis];
                Coordinate { start: c.start + step * inner.start, step: step * inner.step, ..inner }
            }
        };
        Self::new(&outer.shape, self.coordinates.iter().map(through))
    }

    /// The same view of each of `len` sources, with a new first axis on both sides.
    #[must_use]
    pub fn stacked(&self, len: usize) -> Self {
        let shifted = self.coordinates.iter().map(|&c| Coordinate { axis: c.axis + 1, ..c });
        let shape = [&[len], self.shape()].concat();
        Self::new(&shape, [Coordinate::following(0, 0)].into_iter().chain(shifted))
    }

    /// The view that undoes this one, if it shows each element of `source` exactly once.
    pub fn inverse(&self, source: &[usize]) -> Option<Self> {
        let mut back = PerAxis::from_elem(Coordinate::fixed(0), self.shape.len());
        for (axis, (c, &len)) in self.coordinates.iter().zip(source).enumerate() {
            if len != 1 {
                (c.step.abs() == 1 && self.shape[c.axis] == len).then_some(())?;
                let undoing = Coordinate { start: -c.start * c.step, axis, step: c.step };
                (std::mem::replace(&mut back[c.axis], undoing).step == 0).then_some(())?;
            }
        }
        let sizes = [source, self.shape()].map(|shape| shape.iter().product::<usize>());
        (sizes[0] == sizes[1]).then(|| Self::new(source, back))
    }

    /// The view's layout, given the source's. L3 holds.
    ///
    /// # Panics
    /// If the view reaches outside the source.
    #[inline]
    pub fn layout(&self, source: &Layout) -> Layout {
        assert_eq!(self.coordinates.len(), source.ndim());
        let (mut strides, mut offset) = (per_axis(self.shape.len(), |_| 0), source.offset());
        let size = super::checked_size("view", &self.shape).expect("the shape was checked");
        for (c, (len, stride)) in
            self.coordinates.iter().zip(source.axes()).take_while(|_| size > 0)
        {
            let mut last = c.start as i128;
            if c.step != 0 {
                last += c.step as i128 * (self.shape[c.axis] - 1) as i128;
                strides[c.axis] += c.step.wrapping_mul(stride);
            }
            assert!((c.start as usize) < len && (0..len as i128).contains(&last), "{self:?}");
            offset = offset.wrapping_add_signed(c.start * stride);
        }
        Layout::from_axes(self.shape.iter().copied().zip(strides.iter().copied()), offset)
    }
}
