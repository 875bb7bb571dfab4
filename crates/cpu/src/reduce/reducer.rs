//! What the driver asks of a reduction, and the form in which it calls it.

use std::marker::PhantomData;
use std::slice;

use bytemuck::{Pod, Zeroable};
use polyad_core::{DType, Number};
use polyad_simd::vectorized;

use crate::block::{Block, Extent};
use crate::elementwise::Stage;

/// The most columns that [`Reducer::across`] is given at once.
pub(super) const WIDEST: usize = 1024;

/// The positions of a run of values among all those that one result reduces, counted in C order.
#[derive(Clone, Copy)]
pub(super) struct Positions {
    pub(super) first: i64,
    pub(super) step: i64,
}

impl Positions {
    #[inline(always)]
    pub(super) fn nth(self, n: usize) -> i64 {
        self.first + n as i64 * self.step
    }
}

/// What to make of a finished state.
#[derive(Clone, Copy)]
pub(super) enum Finish {
    AsIs,
    Mean,
    /// With this correction to the count.
    Variance(f64),
    Deviation(f64),
}

/// The contiguous rows of a tile. There is at least one, and they are not empty.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a, T> {
    block: Block,
    pub(super) extent: Extent,
    _borrow: PhantomData<&'a [T]>,
}

impl<'a, T> Rows<'a, T> {
    #[inline(always)]
    pub(super) fn get(&self, row: usize) -> &'a [T] {
        assert!(row < self.extent.rows);
        let first = self.block.first.address.cast::<T>();
        // SAFETY: R1, and the row is in range.
        unsafe {
            slice::from_raw_parts(first.offset(row as isize * self.block.row), self.extent.columns)
        }
    }
}

/// A value with a position or a count, and no padding.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
pub(super) struct Numbered<T>(pub T, pub i64);

/// A reduction as a summary of some values that can be merged with the summary of others.
///
/// The methods that loop must be `#[inline(always)]`, to be compiled for each vector level.
pub(super) trait Reducer {
    type Item: Number;
    /// Aligned to at most 8. It lives in scratch, where padding would leave bytes uninitialised.
    type State: Pod;
    type Output: Number;

    /// Whether its steps round. If not, a tile's size does not matter to the result.
    const ROUNDS: bool = true;

    /// Whether it reads its [`Positions`].
    const IS_POSITIONAL: bool = false;

    /// Tells whether a state is one that no later value can change.
    const IS_FINAL: Option<fn(Self::State) -> bool> = None;

    /// Summarises a row that is not empty.
    fn along(row: &[Self::Item], positions: Positions) -> Self::State;
    /// Summarises each column of `rows` into the state of the same number.
    fn across(states: &mut [Self::State], rows: Rows<Self::Item>, positions: Positions);
    fn merge(earlier: Self::State, later: Self::State) -> Self::State;
    /// The result, given that `count` values went in.
    fn finish(state: Self::State, count: usize, finish: Finish) -> Self::Output;
}

/// Summarises a tile into states.
///
/// # Safety
/// Invariant R1: the tile is not empty, and its rows are contiguous, aligned, valid and of the
/// reducer's item type. The states are aligned, initialised scratch with room for the summaries.
pub(super) type Summarise = unsafe fn(states: *mut u8, tile: Block, Extent, Positions);

/// A [`Reducer`] without its types, so that the driver is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct Erased {
    pub(super) item: DType,
    pub(super) output: DType,
    pub(super) state_size: usize,
    pub(super) rounds: bool,
    pub(super) is_positional: bool,
    /// Takes one state.
    pub(super) is_final: Option<unsafe fn(*const u8) -> bool>,
    /// A state for each row.
    pub(super) along: Summarise,
    /// A state for each column.
    pub(super) across: Summarise,
    /// Merges `len` later states into as many earlier ones, which are apart from them.
    pub(super) merge: unsafe fn(earlier: *mut u8, later: *const u8, len: usize),
    /// Writes `len` results, apart from the states.
    pub(super) finish: unsafe fn(out: *mut u8, states: *const u8, len: usize, count: usize, Finish),
    pub(super) finish_as: Finish,
}

/// For a reducer whose states are its results, used without the driver.
impl Erased {
    const UNCOUNTED: Positions = Positions { first: 0, step: 0 };

    /// Whether its items, states and results all have the size of `dtype`, and need no final step.
    pub(crate) fn keeps_only(&self, dtype: DType) -> bool {
        [self.item.itemsize(), self.state_size, self.output.itemsize()] == [dtype.itemsize(); 3]
            && matches!(self.finish_as, Finish::AsIs)
    }

    /// # Safety
    /// R1, with room for a state for each row.
    #[inline]
    pub(crate) unsafe fn fold_rows(&self, states: *mut u8, tile: Block, extent: Extent) {
        // SAFETY: the caller's promise.
        unsafe { (self.along)(states, tile, extent, Self::UNCOUNTED) }
    }

    /// Takes each of `len` items into its own state.
    ///
    /// # Safety
    /// Both runs are aligned, initialised and apart.
    #[inline]
    pub(crate) unsafe fn merge_items(&self, states: *mut u8, items: *mut u8, len: usize) {
        // SAFETY: the caller's promise; and an item is its own summary.
        unsafe { (self.merge)(states, items, len) }
    }
}

impl Erased {
    /// How values of `dtype` become its items. Any byte is a boolean as it is.
    #[inline]
    pub(super) fn stage_from(&self, dtype: DType) -> Stage {
        let is_byte = self.item == DType::Bool && dtype.itemsize() == 1;
        Stage::new(if is_byte { self.item } else { dtype }, self.item)
    }

    pub(super) fn new<R: Reducer>() -> Self {
        Self {
            item: R::Item::DTYPE,
            output: R::Output::DTYPE,
            state_size: size_of::<R::State>(),
            rounds: R::ROUNDS,
            is_positional: R::IS_POSITIONAL,
            is_final: R::IS_FINAL.and(Some(|state| {
                // SAFETY: it is a state.
                R::IS_FINAL.is_some_and(|is_final| is_final(unsafe { *state.cast() }))
            })),
            along: |states, block, extent, positions| {
                // SAFETY: R1.
                let states = unsafe { slice::from_raw_parts_mut(states.cast(), extent.rows) };
                let rows = Rows { block, extent, _borrow: PhantomData };
                vectorized!(|| {
                    for (row, state) in states.iter_mut().enumerate() {
                        *state = R::along(rows.get(row), positions);
                    }
                });
            },
            across: |states, block, extent, positions| {
                // SAFETY: R1.
                let states = unsafe { slice::from_raw_parts_mut(states.cast(), extent.columns) };
                vectorized!(|| R::across(
                    states,
                    Rows { block, extent, _borrow: PhantomData },
                    positions
                ));
            },
            merge: |earlier, later, len| {
                let (earlier, later) = (earlier.cast::<R::State>(), later.cast::<R::State>());
                // SAFETY: both hold `len` states.
                (0..len).for_each(|i| unsafe {
                    *earlier.add(i) = R::merge(*earlier.add(i), *later.add(i))
                });
            },
            finish: |out, states, len, count, finish| {
                let (out, states) = (out.cast::<R::Output>(), states.cast::<R::State>());
                // SAFETY: there are `len` states, and room for as many results.
                (0..len).for_each(|i| unsafe {
                    *out.add(i) = R::finish(*states.add(i), count, finish)
                });
            },
            finish_as: Finish::AsIs,
        }
    }
}
