//! Takes all the lines of a block through the lanes, a group at a time and on every thread.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Range;

use polyad_runtime::{Scratch, grain, try_for_each_range};
use polyad_simd::{Simd, Vector};

use super::points::Point;
use super::transfer::{Group, Layout, gather, scatter};
use super::{LanePlan, Twiddles};
use crate::float::{Float, dispatch};
use crate::memory::Buffers;
use crate::shape::Error;

/// The cost of transforming one scalar, for the thread budget.
const SCALAR_COST: usize = 12;

/// How lines are put into groups.
#[derive(Clone, Copy)]
pub(crate) enum Lines<'a, T> {
    /// Those of `[outer, len, inner]`, with neighbours along `outer` in a group. The buffer holds
    /// all `inner` lines of each, so that must be small.
    Rows { outer: usize, inner: usize },
    /// The same lines, with neighbours along `inner` in a group.
    Columns { outer: usize, inner: usize },
    /// The columns of a complex matrix, which are multiplied by twiddles and written as rows.
    ColumnsToRows(&'a Twiddles<T>),
}

pub(crate) struct BatchedFft<'a, T> {
    pub plan: &'a LanePlan<T>,
    pub lines: Lines<'a, T>,
    pub buffers: Buffers<'a, T>,
    pub scale: T,
}

impl<T: Float> BatchedFft<'_, T> {
    /// # Panics
    /// If the buffers do not hold exactly these lines, or cannot be in place.
    pub fn run(self) -> Result<(), Error> {
        dispatch!(|simd| self.run_at(simd))
    }

    fn run_at<S: Simd>(self, simd: S) -> Result<(), Error> {
        let width = Vector::<S, T>::LANES;
        let Self { plan, lines, buffers, scale } = self;
        let block = Block::new(plan, lines, buffers);
        let groups = block.outer * block.across.div_ceil(width);
        let grain = grain(SCALAR_COST * width * block.sides[0].slots.len());
        try_for_each_range(groups, grain, &|groups| {
            let buffer_len = block.interleaved * plan.buffer_len();
            let mut scratch = Scratch::<Point<S, T>>::new(buffer_len + plan.work_len())?;
            let (buffer, work) = scratch.split_at_mut(buffer_len);
            for index in groups {
                let (outer, across) = block.locate(index, Vector::<S, T>::LANES);
                let [from, to] = [0, 1].map(|side| block.group(side, outer, across.clone()));
                // SAFETY: B1 and B2 give G1, since each group is in one task's range.
                unsafe { gather(simd, from, buffer.as_flattened_mut()) };
                for part in buffer.chunks_exact_mut(plan.buffer_len()) {
                    plan.run(simd, part, work);
                }
                if let Lines::ColumnsToRows(twiddles) = lines {
                    twiddles.apply(simd, across.start, buffer);
                }
                // SAFETY: as above.
                unsafe { scatter(simd, to, buffer.as_flattened(), scale) };
            }
            Ok(())
        })
    }
}

/// An input and an output, each of `outer` runs of `across` lines.
///
/// Invariants, checked by [`Block::new`]:
/// - B1: each side's memory is borrowed for `'a`, the output's mutably, and holds exactly its lines.
/// - B2: if the sides share memory then they have one layout, so a group reads only what it writes.
struct Block<'a, T> {
    sides: [Side<'a, T>; 2],
    outer: usize,
    across: usize,
    /// How many transforms are interleaved in memory, and are gathered and scattered as one line.
    interleaved: usize,
    borrow: PhantomData<&'a mut [T]>,
}

struct Side<'a, T> {
    start: *mut T,
    layout: Layout,
    slots: Cow<'a, [u32]>,
}

// SAFETY: by B1 a block stands for slices, and `gather` and `scatter` alone use its pointers.
unsafe impl<T: Send + Sync> Sync for Block<'_, T> {}

impl<'a, T: Float> Block<'a, T> {
    fn new(plan: &'a LanePlan<T>, lines: Lines<'_, T>, mut buffers: Buffers<'a, T>) -> Self {
        let (outer, across, interleaved) = match lines {
            Lines::Rows { outer, inner } => (1, outer, inner),
            Lines::Columns { outer, inner } => (outer, inner, 1),
            Lines::ColumnsToRows(twiddles) => (1, twiddles.columns, 1),
        };
        let output = std::ptr::from_mut(buffers.output());
        let input = match buffers {
            Buffers::OutOfPlace(input, _) => std::ptr::from_ref(input).cast_mut(),
            Buffers::InPlace(_) => output,
        };
        let sides = [(0, input), (1, output)].map(|(side, memory)| {
            let parts = plan.kind.extents(plan.len)[side].parts;
            let layout = match (lines, side) {
                (Lines::Rows { .. }, _) | (Lines::ColumnsToRows(_), 1) => Layout::Rows,
                _ => Layout::Columns { stride: across * parts, parts },
            };
            let slots =
                interleave_slots(&plan.slots[side], parts, interleaved, 2 * plan.buffer_len());
            let scalars = [outer, across].into_iter().try_fold(slots.len(), usize::checked_mul);
            assert_eq!(scalars, Some(memory.len()), "a batch's buffers must hold its lines");
            Side { start: memory.cast(), layout, slots }
        });
        let is_out_of_place = matches!(buffers, Buffers::OutOfPlace(..));
        assert!(is_out_of_place || sides[0].layout == sides[1].layout, "cannot transform in place");
        Self { sides, outer, across, interleaved, borrow: PhantomData }
    }

    /// A group's run, and its lines within the run.
    fn locate(&self, group: usize, width: usize) -> (usize, Range<usize>) {
        let per_run = self.across.div_ceil(width);
        let first = group % per_run * width;
        (group / per_run, first..self.across.min(first + width))
    }

    fn group(&self, side: usize, outer: usize, lines: Range<usize>) -> Group<'_, T> {
        let Side { start, layout, ref slots } = self.sides[side];
        let between_lines = match layout {
            Layout::Rows => slots.len(),
            Layout::Columns { parts, .. } => parts,
        };
        let offset = outer * self.across * slots.len() + lines.start * between_lines;
        Group { start: start.wrapping_add(offset), lines: lines.len(), layout, slots }
    }
}

/// The slots for `count` lines whose points are interleaved, and whose buffers start `apart` slots
/// from each other.
fn interleave_slots(slots: &[u32], parts: usize, count: usize, apart: usize) -> Cow<'_, [u32]> {
    if count == 1 {
        return slots.into();
    }
    let mut interleaved = Vec::with_capacity(slots.len() * count);
    for point in slots.chunks_exact(parts) {
        for line in 0..count {
            interleaved.extend(point.iter().map(|slot| slot + (line * apart) as u32));
        }
    }
    interleaved.into()
}
