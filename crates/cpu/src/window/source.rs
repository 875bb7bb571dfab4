//! The input as its windows see it, and copying between it, scratch and the result.

use std::ops::Range;

use polyad_core::primitive::{Window, WindowOp, Windowed};
use polyad_core::{Layout, Operand, PerAxis};

use super::copy::copy_nest;
use super::cuts::Region;
use crate::block::{Cursor, Out};

pub(super) const BATCH: usize = 0;
/// A window on the channels is as long as a group and steps from one to the next, so its taps are a
/// group's channels and its places are the groups. In a pooling, each channel is a group.
pub(super) const CHANNELS: usize = 1;

/// An input with a window on every axis. Apart from an empty group, each keeps W1.
pub(super) struct Source {
    pub(super) first: Cursor,
    pub(super) axes: PerAxis<Axis>,
}

pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) stride: isize,
    pub(super) window: Window,
    pub(super) places: usize,
}

/// Evenly spaced positions on a padded axis, and how far apart their copies go.
pub(super) struct Comb {
    pub(super) start: usize,
    pub(super) step: usize,
    pub(super) count: usize,
    pub(super) pitch: usize,
}

impl Axis {
    /// What a tap reads at a place, counted from the start of the margin.
    pub(super) fn position(&self, place: usize, tap: usize) -> usize {
        place * self.window.stride + tap * self.window.dilation
    }

    /// The positions that are not in a margin.
    fn inside(&self) -> Range<usize> {
        self.window.padding[0]..self.window.padding[0] + self.len
    }
}

impl Source {
    pub(super) fn new(how: Windowed, x: Operand, out: &Layout) -> Self {
        let channels = x.shape()[CHANNELS];
        let groups = if let WindowOp::Correlate { groups } = how.op { groups } else { channels };
        let disjoint = |taps| Window { taps, dilation: 1, stride: taps, padding: [0; 2] };
        let axis = |(axis, window): (usize, Window)| Axis {
            len: x.shape()[axis],
            stride: x.layout().strides()[axis],
            window,
            places: if axis == CHANNELS { groups } else { out.shape()[axis] },
        };
        let windows = [1, channels / groups].map(disjoint).into_iter();
        let windows = windows.chain(how.axes.iter().copied());
        Self { first: Cursor::new(x), axes: windows.enumerate().map(axis).collect() }
    }

    pub(super) fn places(&self) -> PerAxis<usize> {
        self.axes.iter().map(|axis| axis.places).collect()
    }

    pub(super) fn taps(&self) -> PerAxis<usize> {
        self.axes.iter().map(|axis| axis.window.taps).collect()
    }

    /// Whether each window is one position of an image whose planes are packed, so that the image
    /// is its own unfolding.
    pub(super) fn is_unfolded(&self) -> bool {
        let mut pitch = 1;
        self.axes[CHANNELS + 1..].iter().rev().all(|&Axis { len, stride, window, places }| {
            let is_packed = len == 1 || stride == pitch;
            pitch *= len as isize;
            is_packed && places == len && window.taps == 1 && window.padding == [0; 2]
        })
    }

    /// What the first tap reads at the first of these places, if there are no margins.
    pub(super) fn first_at(&self, places: &Region) -> Cursor {
        let offset = |(axis, places): (&Axis, &Range<usize>)| {
            axis.position(places.start, 0) as isize * axis.stride
        };
        self.first.offset(self.axes.iter().zip(places).map(offset).sum())
    }

    /// Whether any of these taps reads a margin at any of these places.
    pub(super) fn meets_margins(&self, places: &Region, taps: &Region) -> bool {
        self.axes.iter().zip(places).zip(taps).any(|((axis, places), taps)| {
            let ends = [(places.start, taps.start), (places.end - 1, taps.end - 1)];
            ends.into_iter().any(|(place, tap)| !axis.inside().contains(&axis.position(place, tap)))
        })
    }

    /// Copies what a comb on each axis picks. Where it picks from a margin, `to` stays as it was.
    ///
    /// # Safety
    /// `T` has the size of the input's elements, and the pitches give each copy a place of its own.
    pub(super) unsafe fn gather<T>(&self, to: &mut [T], combs: impl Iterator<Item = Comb>) {
        let (mut loops, mut from, mut span) = (PerAxis::new(), self.first, 0..1);
        for (axis, Comb { start, step, count, pitch }) in self.axes.iter().zip(combs) {
            let inside = axis.inside();
            let [low, high] = [inside.start, inside.end]
                .map(|edge| edge.saturating_sub(start).div_ceil(step).min(count));
            if low == high {
                return;
            }
            let index = start + low * step - inside.start;
            from = from.offset(axis.stride.wrapping_mul(index as isize));
            span = span.start + low * pitch..span.end + (high - 1) * pitch;
            loops.push((high - low, [pitch as isize, axis.stride.wrapping_mul(step as isize)]));
        }
        let to = Cursor { address: to[span].as_mut_ptr().cast(), ..from };
        // SAFETY: the loops were clipped to the input, and the slice holds all that they write.
        unsafe { copy_nest(to, from, loops.into_iter()) }
    }
}

/// The weights of a correlation: one filter after another, group by group.
#[derive(Clone, Copy)]
pub(super) struct Filters<'a, T> {
    pub(super) weights: &'a [T],
    /// The weights in one filter.
    pub(super) taps: usize,
    pub(super) per_group: usize,
}

impl<'a, T> Filters<'a, T> {
    /// What a pooling has: one result for each channel, and no weights.
    pub(super) const UNWEIGHTED: Self = Self { weights: &[], taps: 0, per_group: 1 };

    /// The weights from one tap of one filter onwards.
    #[inline(always)]
    pub(super) fn starting_at(&self, group: usize, filter: usize, tap: usize) -> &'a [T] {
        &self.weights[(group * self.per_group + filter) * self.taps + tap..]
    }
}

/// The part of the result that a run of each group's filters gives at a region of places.
pub(super) struct Destination<'a> {
    pub(super) out: Out<'a>,
    pub(super) places: &'a Region,
    pub(super) filters: Range<usize>,
    pub(super) filters_per_group: usize,
}

impl Destination<'_> {
    pub(super) fn filter_stride(&self) -> isize {
        self.out.layout.strides()[CHANNELS]
    }

    fn place_stride(&self, axis: usize) -> isize {
        let filters = if axis == CHANNELS { self.filters_per_group } else { 1 };
        self.out.layout.strides()[axis] * filters as isize
    }

    pub(super) fn first(&self) -> Cursor {
        let starts = self.places.iter().map(|places| places.start as isize).enumerate();
        let place: isize = starts.map(|(axis, start)| start * self.place_stride(axis)).sum();
        self.out.first.offset(place + self.filters.start as isize * self.filter_stride())
    }

    /// Copies results here from scratch, in which filters and places lie so far apart.
    ///
    /// # Safety
    /// This part of the result is the caller's to write, and `from` holds all of it.
    pub(super) unsafe fn fill<T>(&self, from: &[T], filter_pitch: usize, pitches: &[usize]) {
        let along = |axis: usize| {
            (self.places[axis].len(), [self.place_stride(axis), pitches[axis] as isize])
        };
        let filters = (self.filters.len(), [self.filter_stride(), filter_pitch as isize]);
        let from = Cursor { address: from.as_ptr().cast_mut().cast(), ..self.out.first };
        // SAFETY: the caller's promise.
        unsafe { copy_nest(self.first(), from, (0..pitches.len()).map(along).chain([filters])) }
    }
}
