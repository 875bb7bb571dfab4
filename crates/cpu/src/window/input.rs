//! The input as its windows see it, and copying between it, scratch and the result.

use std::ops::Range;

use polyad_core::primitive::{Window, WindowOp, Windowed};
use polyad_core::{Layout, Operand, PerAxis};

use super::copy::copy_nest;
use super::cuts::Region;
use crate::block::{Cursor, Out};

pub(super) const BATCH: usize = 0;
/// The window on the channel axis is as long as a group, and steps from one group to the next. So
/// its kernel offsets are a group's channels, and its output positions are the groups. In a
/// pooling, each channel is a group.
pub(super) const CHANNELS: usize = 1;

/// An input with a window on every axis. Each window keeps W1, unless a group has no channels.
pub(super) struct WindowedInput {
    pub(super) first: Cursor,
    pub(super) axes: PerAxis<Axis>,
}

pub(super) struct Axis {
    pub(super) len: usize,
    pub(super) stride: isize,
    pub(super) window: Window,
    pub(super) outputs: usize,
}

/// Evenly spaced positions on a padded axis, and how far apart their copies go.
pub(super) struct Comb {
    pub(super) start: usize,
    pub(super) step: usize,
    pub(super) count: usize,
    pub(super) pitch: usize,
}

impl Axis {
    /// The position on the padded axis that kernel offset `k` reads for `output`.
    pub(super) fn position(&self, output: usize, k: usize) -> usize {
        output * self.window.stride + k * self.window.dilation
    }

    /// The positions that are not in a margin.
    fn inside(&self) -> Range<usize> {
        self.window.padding[0]..self.window.padding[0] + self.len
    }
}

impl WindowedInput {
    pub(super) fn new(how: Windowed, x: Operand, out: &Layout) -> Self {
        let channels = x.shape()[CHANNELS];
        let groups = if let WindowOp::Correlate { groups } = how.op { groups } else { channels };
        let disjoint = |len| Window { kernel_len: len, dilation: 1, stride: len, padding: [0; 2] };
        let axis = |(axis, window): (usize, Window)| Axis {
            len: x.shape()[axis],
            stride: x.layout().strides()[axis],
            window,
            outputs: if axis == CHANNELS { groups } else { out.shape()[axis] },
        };
        let windows = [1, channels / groups].map(disjoint).into_iter();
        let windows = windows.chain(how.axes.iter().copied());
        Self { first: Cursor::new(x), axes: windows.enumerate().map(axis).collect() }
    }

    pub(super) fn outputs(&self) -> PerAxis<usize> {
        self.axes.iter().map(|axis| axis.outputs).collect()
    }

    pub(super) fn kernel(&self) -> PerAxis<usize> {
        self.axes.iter().map(|axis| axis.window.kernel_len).collect()
    }

    /// Whether each window is one position of an image whose planes are packed, so that the image
    /// is its own unfolding.
    pub(super) fn is_unfolded(&self) -> bool {
        let mut pitch = 1;
        self.axes[CHANNELS + 1..].iter().rev().all(|&Axis { len, stride, window, outputs }| {
            let is_packed = len == 1 || stride == pitch;
            pitch *= len as isize;
            is_packed && outputs == len && window.kernel_len == 1 && window.padding == [0; 2]
        })
    }

    /// The first element that these outputs read, if there is no padding.
    pub(super) fn first_at(&self, outputs: &Region) -> Cursor {
        let offset = |(axis, outputs): (&Axis, &Range<usize>)| {
            axis.position(outputs.start, 0) as isize * axis.stride
        };
        self.first.offset(self.axes.iter().zip(outputs).map(offset).sum())
    }

    /// Whether this part of the kernel reads padding for any of these outputs.
    pub(super) fn meets_margins(&self, outputs: &Region, kernel: &Region) -> bool {
        self.axes.iter().zip(outputs).zip(kernel).any(|((axis, outputs), kernel)| {
            let ends = [(outputs.start, kernel.start), (outputs.end - 1, kernel.end - 1)];
            ends.into_iter().any(|(output, k)| !axis.inside().contains(&axis.position(output, k)))
        })
    }

    /// Copies what the combs select, one for each axis. Where that is padding, `to` is unchanged.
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
    pub(super) len: usize,
    pub(super) per_group: usize,
}

impl<'a, T> Filters<'a, T> {
    /// The filters of a pooling: one result for each channel, and no weights.
    pub(super) const UNWEIGHTED: Self = Self { weights: &[], len: 0, per_group: 1 };

    /// The weights of one filter, from kernel offset `k` onwards.
    #[inline(always)]
    pub(super) fn starting_at(&self, group: usize, filter: usize, k: usize) -> &'a [T] {
        &self.weights[(group * self.per_group + filter) * self.len + k..]
    }
}

/// The part of the result for a range of each group's filters and a region of output positions.
pub(super) struct Destination<'a> {
    pub(super) out: Out<'a>,
    pub(super) outputs: &'a Region,
    pub(super) filters: Range<usize>,
    pub(super) filters_per_group: usize,
}

impl Destination<'_> {
    pub(super) fn filter_stride(&self) -> isize {
        self.out.layout.strides()[CHANNELS]
    }

    fn output_stride(&self, axis: usize) -> isize {
        let filters = if axis == CHANNELS { self.filters_per_group } else { 1 };
        self.out.layout.strides()[axis] * filters as isize
    }

    pub(super) fn first(&self) -> Cursor {
        let starts = self.outputs.iter().map(|outputs| outputs.start as isize).enumerate();
        let output: isize = starts.map(|(axis, start)| start * self.output_stride(axis)).sum();
        self.out.first.offset(output + self.filters.start as isize * self.filter_stride())
    }

    /// Copies results here from scratch, which has these strides for filters and for outputs.
    ///
    /// # Safety
    /// This part of the result is the caller's to write, and `from` holds all of it.
    pub(super) unsafe fn fill<T>(&self, from: &[T], filter_pitch: usize, pitches: &[usize]) {
        let along = |axis: usize| {
            (self.outputs[axis].len(), [self.output_stride(axis), pitches[axis] as isize])
        };
        let filters = (self.filters.len(), [self.filter_stride(), filter_pitch as isize]);
        let from = Cursor { address: from.as_ptr().cast_mut().cast(), ..self.out.first };
        // SAFETY: the caller's promise.
        unsafe { copy_nest(self.first(), from, (0..pitches.len()).map(along).chain([filters])) }
    }
}
