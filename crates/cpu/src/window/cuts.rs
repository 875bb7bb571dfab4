//! Cutting a shape into regions.

use std::ops::Range;

use polyad_core::PerAxis;

/// A range of indices along each axis.
pub(super) type Region = [Range<usize>];

/// A shape with no empty axes, cut into equal regions. Those at the far edges are smaller.
pub(super) struct Cuts {
    shape: PerAxis<usize>,
    pub(super) extents: PerAxis<usize>,
}

impl Cuts {
    /// One region.
    pub(super) fn whole(shape: PerAxis<usize>) -> Self {
        Self { extents: shape.clone(), shape }
    }

    /// Nearly equal regions of at most `most` indices, each of which is one run in C order.
    pub(super) fn in_runs(shape: PerAxis<usize>, most: usize) -> Self {
        let (mut cuts, mut room) = (Self::whole(shape), most);
        for extent in cuts.extents.iter_mut().rev() {
            let pieces = extent.div_ceil(room);
            *extent = extent.div_ceil(pieces);
            room = if pieces == 1 { room / *extent } else { 1 };
        }
        cuts
    }

    pub(super) fn halve(&mut self, axis: usize) {
        self.extents[axis] = self.extents[axis].div_ceil(2);
    }

    /// The indices in a whole region.
    pub(super) fn region_size(&self) -> usize {
        self.extents.iter().product()
    }

    pub(super) fn count(&self) -> usize {
        self.counts().product()
    }

    fn counts(&self) -> impl DoubleEndedIterator<Item = usize> + ExactSizeIterator {
        self.shape.iter().zip(&self.extents).map(|(len, &extent)| len.div_ceil(extent))
    }

    /// Regions are numbered in C order.
    pub(super) fn region(&self, number: usize) -> PerAxis<Range<usize>> {
        let range = |((at, &extent), &len): ((usize, &usize), &usize)| {
            at * extent..len.min((at + 1) * extent)
        };
        let index = unravel(number, self.counts());
        index.into_iter().zip(&self.extents).zip(&self.shape).map(range).collect()
    }

    /// For cuts [`in_runs`](Self::in_runs): each region, and its positions in C order.
    pub(super) fn runs(&self) -> impl Iterator<Item = (PerAxis<Range<usize>>, Range<usize>)> {
        (0..self.count()).scan(0, |end, number| {
            let (region, start) = (self.region(number), *end);
            *end += size(&region);
            Some((region, start..*end))
        })
    }
}

pub(super) fn size(region: &Region) -> usize {
    region.iter().map(Range::len).product()
}

/// The index that has this `position` in C order.
pub(super) fn unravel(
    mut position: usize,
    shape: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator,
) -> PerAxis<usize> {
    let mut index = PerAxis::from_elem(0, shape.len());
    for (at, len) in index.iter_mut().zip(shape).rev() {
        (*at, position) = (position % len, position / len);
    }
    index
}

/// The strides of `shape` in C order.
pub(super) fn packed_pitches(shape: impl Iterator<Item = usize>) -> PerAxis<usize> {
    let (mut pitches, mut pitch) = (PerAxis::from_iter(shape), 1);
    for entry in pitches.iter_mut().rev() {
        (*entry, pitch) = (pitch, pitch * *entry);
    }
    pitches
}
