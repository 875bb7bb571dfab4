//! A copy of part of the input, arranged so that each kernel offset is a fixed distance from the
//! output position.
//!
//! The padding is written out. An axis with a stride is split into *phases*, in each of which the
//! window moves by one. One vector load then reads a kernel offset for many output positions. Each
//! row ends in a *halo*, which only later kernel offsets read. A vector may run through the halo
//! into the next row, and its results in the halo are dropped.

use polyad_core::PerAxis;
use polyad_core::layout::LoopPlan;
use polyad_core::primitive::Window;
use polyad_runtime::available_threads;

use super::copy::copy_nest;
use super::cuts::{Cuts, Region, packed_pitches, unravel};
use super::input::{CHANNELS, Comb, WindowedInput};
use crate::block::Cursor;

/// The most kernel offsets in a region, and so the most terms that are added in sequence.
const MOST_OFFSETS: usize = 256;
/// What starting a row costs, as a number of elements.
const ROW_COST: usize = 32;

/// How the kernel offsets on one axis fall into phases.
#[derive(Clone, Copy)]
struct Phasing {
    /// Kernel offsets that differ by this share a phase.
    period: usize,
    /// The distance between them within that phase.
    hop: usize,
}

impl Phasing {
    fn new(&Window { stride, dilation, .. }: &Window) -> Self {
        let (mut divisor, mut rest) = (stride, dilation);
        while rest > 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        Self { period: stride / divisor, hop: dilation / divisor }
    }

    fn phases(self, kernel_len: usize) -> usize {
        kernel_len.min(self.period)
    }

    /// The distance of kernel offset `k` from the first one of its phase.
    fn shift(self, k: usize) -> usize {
        k / self.period * self.hop
    }
}

/// Regions of output positions and of kernel offsets, and the layout of the patch for any pair.
pub(super) struct Patches<'a> {
    input: &'a WindowedInput,
    phasings: PerAxis<Phasing>,
    pub(super) outputs: Cuts,
    /// Each region is a run in C order, so that its weights are neighbours.
    pub(super) kernel: Cuts,
    /// The stride between output positions, along each axis.
    pub(super) pitches: PerAxis<usize>,
    /// The elements in one phase.
    pub(super) plane: usize,
    phase_pitches: PerAxis<usize>,
}

/// A stretch of a patch's output positions that one pass of vectors covers.
pub(super) struct Stretch {
    pub(super) start: usize,
    /// Its group of channels, counted from the region's first group.
    pub(super) group: usize,
}

impl<'a> Patches<'a> {
    /// Chooses regions whose patch has at most `room` elements, which must be 8 or more. The thread
    /// count does not affect how the kernel is cut, so it does not affect the results.
    pub(super) fn new(input: &'a WindowedInput, room: usize) -> Self {
        let mut this = Self {
            input,
            phasings: input.axes.iter().map(|axis| Phasing::new(&axis.window)).collect(),
            outputs: Cuts::in_runs(input.outputs(), 1),
            kernel: Cuts::in_runs(input.kernel(), MOST_OFFSETS),
            pitches: PerAxis::new(),
            plane: 0,
            phase_pitches: PerAxis::new(),
        };
        while this.len() > room / 8 {
            let outermost = this.kernel.extents.iter().position(|&extent| extent > 1);
            this.kernel.halve(outermost.expect("one kernel offset for one output is one element"));
        }
        this.outputs = Cuts::whole(input.outputs());
        let is_unshared = |this: &Self| this.outputs.count() < 2 * available_threads() - 1;
        while this.len() > if is_unshared(&this) { room / 8 } else { room } {
            this.outputs.halve(this.cheapest_cut());
        }
        this.pitches = packed_pitches(this.plane_shape());
        this.plane = this.plane_shape().product();
        this.phase_pitches = packed_pitches(this.phase_shape());
        this
    }

    fn halo(&self, axis: usize) -> usize {
        self.phasings[axis].shift(self.kernel.extents[axis] - 1)
    }

    fn plane_shape(&self) -> impl Iterator<Item = usize> {
        self.outputs.extents.iter().enumerate().map(|(axis, outputs)| outputs + self.halo(axis))
    }

    fn phase_shape(&self) -> impl Iterator<Item = usize> {
        self.phasings.iter().zip(&self.kernel.extents).map(|(phasing, &len)| phasing.phases(len))
    }

    /// The elements in a patch, saturated.
    pub(super) fn len(&self) -> usize {
        self.plane_shape().chain(self.phase_shape()).fold(1, usize::saturating_mul)
    }

    /// The outermost of the axes on which halving the outputs adds the least work.
    fn cheapest_cut(&self) -> usize {
        let extents = &self.outputs.extents;
        let cost = |axis: usize| {
            let per_row = if axis + 1 == extents.len() { ROW_COST } else { 0 };
            (self.halo(axis) + per_row) as f64 / extents[axis] as f64
        };
        let axes = (0..extents.len()).filter(|&axis| extents[axis] > 1);
        axes.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("the patch of one output fits")
    }

    /// The distance in a patch to each kernel offset of a whole region, in C order. A smaller
    /// region uses the first few.
    pub(super) fn kernel_distances(&self) -> Vec<usize> {
        let mut offsets = vec![0];
        for (axis, (phasing, &len)) in self.phasings.iter().zip(&self.kernel.extents).enumerate() {
            let (to_phase, to_output) = (self.phase_pitches[axis] * self.plane, self.pitches[axis]);
            let offset = |k| k % phasing.period * to_phase + phasing.shift(k) * to_output;
            let along = |base: usize| (0..len).map(move |k| base + offset(k));
            if len > 1 {
                offsets = offsets.into_iter().flat_map(along).collect();
            }
        }
        offsets
    }

    /// Stretches of `len`, in rising order, that cover the outputs of a whole region. If
    /// `groups_differ`, each group starts a new stretch, which overwrites any overrun of the one
    /// before.
    pub(super) fn stretches(&self, len: usize, groups_differ: bool) -> Vec<Stretch> {
        let (&row_len, outer) = self.outputs.extents.split_last().expect("there are axes");
        let along = |(axis, &count): (usize, &usize)| {
            (count, [self.pitches[axis] as isize, isize::from(groups_differ && axis == CHANNELS)])
        };
        let rows = LoopPlan::from_loops(outer.iter().enumerate().map(along), [0; 2]);
        let mut stretches = Vec::<Stretch>::new();
        for [row, group] in rows.offsets() {
            let last = stretches.last().filter(|last| last.group == group);
            let uncovered = last.map_or(row, |last| row.max(last.start + len))..row + row_len;
            stretches.extend(uncovered.step_by(len).map(|start| Stretch { start, group }));
        }
        stretches
    }

    /// How many phases of the last axis are gathered together. If the kernel leaves no gaps there,
    /// it is faster to copy whole rows and then split them into all the phases at once.
    fn woven(&self, kernel: &Region) -> usize {
        let (Phasing { period, hop }, kernel) =
            (self.phasings[kernel.len() - 1], &kernel[kernel.len() - 1]);
        if hop == 1 && kernel.len() >= period { period } else { 1 }
    }

    /// Fills `patch` with what this part of the kernel reads for these outputs, and with `margin`
    /// for the padding. `spare` must be as long as `patch`.
    ///
    /// # Safety
    /// `T` has the size of the input's elements, and the regions are from these cuts.
    pub(super) unsafe fn stage<T: Copy>(
        &self,
        [patch, spare]: [&mut [T]; 2],
        outputs: &Region,
        kernel: &Region,
        margin: T,
    ) {
        let (woven, last) = (self.woven(kernel), kernel.len() - 1);
        let has_margins = self.input.meets_margins(outputs, kernel);
        let phases =
            self.phasings.iter().zip(kernel).map(|(phasing, kernel)| phasing.phases(kernel.len()));
        // Only the outermost axis of the kernel can be short, so the phases keep their numbers.
        let numbers = (0..phases.clone().product()).step_by(woven);
        for (number, planes) in numbers.zip(patch.chunks_exact_mut(woven * self.plane)) {
            let phase = unravel(number, phases.clone());
            let comb = |axis: usize| {
                let (along, outputs, kernel) =
                    (&self.input.axes[axis], &outputs[axis], &kernel[axis]);
                let start = along.position(outputs.start, kernel.start + phase[axis]);
                if axis == last && woven > 1 {
                    let count = (outputs.len() - 1) * woven + kernel.len();
                    return Comb { start, step: along.window.dilation, count, pitch: 1 };
                }
                let count =
                    outputs.len() + self.phasings[axis].shift(kernel.len() - 1 - phase[axis]);
                Comb { start, step: along.window.stride, count, pitch: self.pitches[axis] * woven }
            };
            let rows = if woven > 1 { &mut spare[..planes.len()] } else { &mut *planes };
            if has_margins {
                rows.fill(margin);
            }
            // SAFETY: the caller's promise, and no comb is longer than its axis of the planes.
            unsafe { self.input.gather(rows, (0..=last).map(comb)) };
            if woven > 1 {
                let [to, from] = [planes, &mut *spare]
                    .map(|slice| Cursor { address: slice.as_mut_ptr().cast(), ..self.input.first });
                let loops = [(woven, [self.plane as isize, 1]), (self.plane, [1, woven as isize])];
                // SAFETY: both slices hold `woven` planes.
                unsafe { copy_nest(to, from, loops.into_iter()) };
            }
        }
    }
}
