//! From index arrays to checked offsets, a block at a time.

use polyad_core::layout::broadcast_stride;
use polyad_core::layout::{LoopPlan, resolve_index};
use polyad_core::primitive::Indexing;
use polyad_core::{Error, Layout, Operand, PerAxis, Result, error};
use polyad_simd::vectorized;

use crate::block::Cursor;

/// The list of positions that index arrays select in an array.
pub(super) struct Indexer {
    operation: &'static str,
    /// How many there are.
    pub(super) len: usize,
    /// What the 0-d index arrays add to every offset.
    base: isize,
    lists: PerAxis<List>,
}

/// One index array, broadcast and read in C order as runs of evenly spaced indices.
struct List {
    first: Cursor,
    runs: LoopPlan<1>,
    run_len: usize,
    step: isize,
    axis: usize,
    axis_len: usize,
    axis_stride: isize,
}

impl Indexer {
    /// `indices` have passed the shape rule for `x`.
    pub(super) fn new(
        operation: &'static str,
        how: Indexing,
        x: &Layout,
        indices: &[Operand],
    ) -> Result<Self> {
        let shape = Indexing::list_shape(operation, indices)?;
        let mut indexer =
            Self { operation, len: shape.iter().product(), base: 0, lists: PerAxis::new() };
        for (axis, index) in how.axes.iter().zip(indices) {
            let (axis_len, axis_stride) = (x.shape()[axis], x.strides()[axis]);
            if index.shape().is_empty() {
                // SAFETY: a 0-d `I64` array has one element.
                let index = unsafe { index.first().cast::<i64>().read() };
                let position = resolve_index(operation, index.into(), axis, axis_len)?;
                indexer.base =
                    indexer.base.wrapping_add(axis_stride.wrapping_mul(position as isize));
                continue;
            }
            let along = |a: usize| (shape[a], [broadcast_stride(index.layout(), a, shape.len())]);
            let mut runs = LoopPlan::from_loops((0..shape.len()).map(along), [0]);
            let (run_len, [step]) = runs.pop_innermost();
            let first = Cursor::new(*index);
            indexer.lists.push(List { first, runs, run_len, step, axis, axis_len, axis_stride });
        }
        Ok(indexer)
    }

    /// Fills `offsets` with the offsets of the positions from number `start` on. If it succeeds,
    /// each comes from an in-range index on every indexed axis.
    pub(super) fn resolve(&self, start: usize, offsets: &mut [isize]) -> Result<()> {
        assert!(start + offsets.len() <= self.len);
        offsets.fill(self.base);
        for list in &self.lists {
            let mut skipped = start % list.run_len;
            let mut rest = &mut *offsets;
            for [run] in list.runs.offsets().skip(start / list.run_len) {
                let Some(part) = rest.split_off_mut(..rest.len().min(list.run_len - skipped))
                else {
                    break;
                };
                let first = list.first.offset(run as isize + skipped as isize * list.step);
                // SAFETY: the part lies within one run of the list.
                unsafe { list.add_offsets(self.operation, first.address.cast(), part) }?;
                skipped = 0;
                if rest.is_empty() {
                    break;
                }
            }
        }
        Ok(())
    }
}

impl List {
    /// # Safety
    /// The run that holds `first` has an index for each of `offsets`, from there on.
    #[inline]
    unsafe fn add_offsets(
        &self,
        operation: &'static str,
        first: *const i64,
        offsets: &mut [isize],
    ) -> Result<()> {
        let (len, stride, count) = (self.axis_len as i64, self.axis_stride, offsets.len());
        // SAFETY: the caller's promise.
        let index = |number: usize, step: isize| unsafe { *first.offset(number as isize * step) };
        let is_astray = vectorized!(|| {
            let mut is_astray = false;
            let mut add = |offset: &mut isize, index: i64| {
                let position = index.wrapping_add(len & (index >> 63));
                is_astray |= position as u64 >= len as u64;
                *offset = offset.wrapping_add(stride.wrapping_mul(position as isize));
            };
            let numbered = offsets.iter_mut().enumerate();
            match self.step {
                0 => {
                    let only = index(0, 0);
                    offsets.iter_mut().for_each(|offset| add(offset, only));
                }
                1 => numbered.for_each(|(number, offset)| add(offset, index(number, 1))),
                step => numbered.for_each(|(number, offset)| add(offset, index(number, step))),
            }
            is_astray
        });
        if is_astray {
            return Err(self.blame(operation, &mut (0..count).map(|n| index(n, self.step))));
        }
        Ok(())
    }

    #[cold]
    fn blame(&self, operation: &'static str, indices: &mut dyn Iterator<Item = i64>) -> Error {
        let check = |index: i64| resolve_index(operation, index.into(), self.axis, self.axis_len);
        let changed = || error!(Index, operation, "another thread changed the indices");
        indices.map(check).find_map(Result::err).unwrap_or_else(changed)
    }
}
