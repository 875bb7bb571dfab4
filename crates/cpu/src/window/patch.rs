//! A copy of part of the input, arranged so that each tap is one fixed offset from each place.
//!
//! The margins are written out, and an axis with a stride is dealt into *phases*, in each of which
//! the window moves by one. A vector then loads a tap for many places at once. Beyond the end of a
//! row of places lies its *halo*, which only later taps read; a vector may run on through it into
//! the next row, and what it computes there is dropped.

use polyad_core::PerAxis;
use polyad_core::layout::LoopPlan;
use polyad_core::primitive::Window;
use polyad_runtime::available_threads;

use super::copy::copy_nest;
use super::cuts::{Cuts, Region, packed_pitches, unravel};
use super::source::{CHANNELS, Comb, Source};
use crate::block::Cursor;

/// The most taps in a region, and so the most terms that are added one after another.
const MOST_TAPS: usize = 256;
/// What starting a row costs, as a number of elements.
const ROW_COST: usize = 32;

/// How the taps on one axis fall into phases.
#[derive(Clone, Copy)]
struct Phasing {
    /// Taps this many apart share a phase,
    period: usize,
    /// in which they lie this far apart.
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

    fn phases(self, taps: usize) -> usize {
        taps.min(self.period)
    }

    /// How far `tap` lies from the first one of its phase.
    fn shift(self, tap: usize) -> usize {
        tap / self.period * self.hop
    }
}

/// Regions of places and of taps, and the layout of the patch for any pair of them.
pub(super) struct Patches<'a> {
    source: &'a Source,
    phasings: PerAxis<Phasing>,
    pub(super) places: Cuts,
    /// Each region is a run in C order, so that its weights are neighbours.
    pub(super) taps: Cuts,
    /// From one place to the next, along each axis.
    pub(super) pitches: PerAxis<usize>,
    /// The elements in one phase.
    pub(super) plane: usize,
    phase_pitches: PerAxis<usize>,
}

/// A stretch of a patch's places that one pass of vectors covers.
pub(super) struct Stretch {
    pub(super) start: usize,
    /// Counted from the region's first.
    pub(super) group: usize,
}

impl<'a> Patches<'a> {
    /// Regions whose patch has at most `room` elements, which must be 8 or more. The thread count
    /// decides nothing about the taps, and so nothing about the results.
    pub(super) fn new(source: &'a Source, room: usize) -> Self {
        let mut this = Self {
            source,
            phasings: source.axes.iter().map(|axis| Phasing::new(&axis.window)).collect(),
            places: Cuts::in_runs(source.places(), 1),
            taps: Cuts::in_runs(source.taps(), MOST_TAPS),
            pitches: PerAxis::new(),
            plane: 0,
            phase_pitches: PerAxis::new(),
        };
        while this.len() > room / 8 {
            let outermost = this.taps.extents.iter().position(|&extent| extent > 1);
            this.taps.halve(outermost.expect("one tap at one place is one element"));
        }
        this.places = Cuts::whole(source.places());
        let is_unshared = |this: &Self| this.places.count() < 2 * available_threads() - 1;
        while this.len() > if is_unshared(&this) { room / 8 } else { room } {
            this.places.halve(this.cheapest_cut());
        }
        this.pitches = packed_pitches(this.plane_shape());
        this.plane = this.plane_shape().product();
        this.phase_pitches = packed_pitches(this.phase_shape());
        this
    }

    fn halo(&self, axis: usize) -> usize {
        self.phasings[axis].shift(self.taps.extents[axis] - 1)
    }

    fn plane_shape(&self) -> impl Iterator<Item = usize> {
        self.places.extents.iter().enumerate().map(|(axis, places)| places + self.halo(axis))
    }

    fn phase_shape(&self) -> impl Iterator<Item = usize> {
        self.phasings.iter().zip(&self.taps.extents).map(|(phasing, &taps)| phasing.phases(taps))
    }

    /// The elements in a patch, saturated.
    pub(super) fn len(&self) -> usize {
        self.plane_shape().chain(self.phase_shape()).fold(1, usize::saturating_mul)
    }

    /// The outermost of the axes on which halving the places adds the least work.
    fn cheapest_cut(&self) -> usize {
        let extents = &self.places.extents;
        let cost = |axis: usize| {
            let per_row = if axis + 1 == extents.len() { ROW_COST } else { 0 };
            (self.halo(axis) + per_row) as f64 / extents[axis] as f64
        };
        let axes = (0..extents.len()).filter(|&axis| extents[axis] > 1);
        axes.min_by(|&a, &b| cost(a).total_cmp(&cost(b))).expect("the patch of one place fits")
    }

    /// From a place to each tap of a whole region, in C order. A smaller region has the first few.
    pub(super) fn tap_offsets(&self) -> Vec<usize> {
        let mut offsets = vec![0];
        for (axis, (phasing, &taps)) in self.phasings.iter().zip(&self.taps.extents).enumerate() {
            let (to_phase, to_place) = (self.phase_pitches[axis] * self.plane, self.pitches[axis]);
            let offset = |tap| tap % phasing.period * to_phase + phasing.shift(tap) * to_place;
            let along = |base: usize| (0..taps).map(move |tap| base + offset(tap));
            if taps > 1 {
                offsets = offsets.into_iter().flat_map(along).collect();
            }
        }
        offsets
    }

    /// Rising stretches of `len` that cover the places of a whole region. Where groups differ, each
    /// starts a stretch of its own, over whatever the one before ran into.
    pub(super) fn stretches(&self, len: usize, groups_differ: bool) -> Vec<Stretch> {
        let (&row_len, outer) = self.places.extents.split_last().expect("there are axes");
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

    /// The phases of the last axis that are gathered as one. Where its taps leave no gaps, it is
    /// quicker to copy whole rows and then to deal out all of them at once.
    fn woven(&self, taps: &Region) -> usize {
        let (Phasing { period, hop }, taps) =
            (self.phasings[taps.len() - 1], &taps[taps.len() - 1]);
        if hop == 1 && taps.len() >= period { period } else { 1 }
    }

    /// Fills `patch` with what these taps read at these places, and with `margin` for the padding.
    /// `spare` must be as long.
    ///
    /// # Safety
    /// `T` has the size of the input's elements, and the regions are from these cuts.
    pub(super) unsafe fn stage<T: Copy>(
        &self,
        [patch, spare]: [&mut [T]; 2],
        places: &Region,
        taps: &Region,
        margin: T,
    ) {
        let (woven, last) = (self.woven(taps), taps.len() - 1);
        let has_margins = self.source.meets_margins(places, taps);
        let phases =
            self.phasings.iter().zip(taps).map(|(phasing, taps)| phasing.phases(taps.len()));
        // Only the outermost axis of the taps can be short, so the phases keep their numbers.
        let numbers = (0..phases.clone().product()).step_by(woven);
        for (number, planes) in numbers.zip(patch.chunks_exact_mut(woven * self.plane)) {
            let phase = unravel(number, phases.clone());
            let comb = |axis: usize| {
                let (along, places, taps) = (&self.source.axes[axis], &places[axis], &taps[axis]);
                let start = along.position(places.start, taps.start + phase[axis]);
                if axis == last && woven > 1 {
                    let count = (places.len() - 1) * woven + taps.len();
                    return Comb { start, step: along.window.dilation, count, pitch: 1 };
                }
                let count = places.len() + self.phasings[axis].shift(taps.len() - 1 - phase[axis]);
                Comb { start, step: along.window.stride, count, pitch: self.pitches[axis] * woven }
            };
            let rows = if woven > 1 { &mut spare[..planes.len()] } else { &mut *planes };
            if has_margins {
                rows.fill(margin);
            }
            // SAFETY: the caller's promise, and no comb is longer than its axis of the planes.
            unsafe { self.source.gather(rows, (0..=last).map(comb)) };
            if woven > 1 {
                let [to, from] = [planes, &mut *spare].map(|slice| Cursor {
                    address: slice.as_mut_ptr().cast(),
                    ..self.source.first
                });
                let loops = [(woven, [self.plane as isize, 1]), (self.plane, [1, woven as isize])];
                // SAFETY: both slices hold `woven` planes.
                unsafe { copy_nest(to, from, loops.into_iter()) };
            }
        }
    }
}
