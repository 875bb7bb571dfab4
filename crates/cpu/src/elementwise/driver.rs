//! Feeding an element-wise kernel from operands of any layout and dtype.

use std::array;

use polyad_core::layout::broadcast_stride;
use polyad_core::planner::{Loop, Tile, plan, run_forwards};
use polyad_core::{DType, Operand};
use polyad_runtime::Result;

use super::flat::map_if_flat;
use super::kernel::{Kernel, KernelFn};
use super::stage::Stage;
use crate::arithmetic::has_same_bits;
use crate::block::{Block, Cursor, Extent, LONG_ROW, Out, with_regions};
use crate::tiling::{as_one_tile, share, tile_map};

/// The result, then up to three inputs.
const SLOTS: usize = 4;

/// Applies `kernel` to each element of `operands`, broadcast to `out`.
///
/// # Safety
/// `out` is writable and not empty. Each operand broadcasts to it, and coincides with it or is apart.
#[inline(always)]
pub(crate) unsafe fn map(kernel: &Kernel, operands: &[Operand], out: Out) -> Result {
    // SAFETY: the caller's promise.
    unsafe {
        match map_if_flat(kernel, operands, out) {
            true => Ok(()),
            false => map_by_tiles(kernel, operands, out),
        }
    }
}

/// [`map`], compiled once for any number of operands.
///
/// # Safety
/// As for `map`.
#[inline(never)]
pub(crate) unsafe fn map_any(kernel: &Kernel, operands: &[Operand], out: Out) -> Result {
    // SAFETY: the caller's promise.
    unsafe { map(kernel, operands, out) }
}

/// # Safety
/// As for `map`.
#[inline(never)]
unsafe fn map_by_tiles(kernel: &Kernel, operands: &[Operand], out: Out) -> Result {
    let (rank, arity) = (out.layout.ndim(), operands.len());
    let input = |slot: usize| operands[(slot - 1).min(arity - 1)];
    let firsts =
        array::from_fn(|slot| if slot == 0 { out.first } else { Cursor::new(input(slot)) });
    let strides = |axis: usize| {
        array::from_fn(|slot| match slot {
            0 => out.layout.strides()[axis],
            _ => broadcast_stride(input(slot).layout(), axis, rank),
        })
    };
    // SAFETY: the tile, or else the loops, visit each index of `out` once, and the operands'
    // elements for it.
    unsafe {
        if let Some((blocks, extent)) = as_one_tile(out.layout, kernel.widest(), firsts, strides) {
            let whole = Tile { offsets: [0; SLOTS], extent };
            return Map::new(kernel, &blocks, arity, extent).run([whole].into_iter());
        }
        let mut loops =
            plan((0..rank).map(|axis| (out.layout.shape()[axis], strides(axis))), Some(0));
        map_loops(kernel, firsts, arity, &mut loops)
    }
}

/// Applies `kernel` over planned loops. The `firsts` and the strides are the result's, and then
/// those of `arity` inputs.
///
/// # Safety
/// The loops stay inside every array and write no element twice. An input that starts where the
/// result does has its strides and item size; any other is apart from the result.
pub(crate) unsafe fn map_loops(
    kernel: &Kernel,
    firsts: [Cursor; SLOTS],
    arity: usize,
    loops: &mut [Loop<[isize; SLOTS]>],
) -> Result {
    let starts = run_forwards(loops);
    let tiling = tile_map(loops, kernel.widest());
    let blocks = array::from_fn(|i| {
        firsts[i].offset(starts[i]).block(tiling.row_strides[i], tiling.column_strides[i])
    });
    let map = Map::new(kernel, &blocks, arity, tiling.extent);
    // SAFETY: tasks get different tiles, so they write different elements.
    share(&tiling, kernel.cost(), &|tiles| unsafe { map.run(tiling.tiles(tiles)) })
}

/// An array's first tile, and its `stage` to or from scratch if the kernel cannot use it directly.
#[derive(Clone, Copy)]
struct Slot {
    block: Block,
    stage: Option<Stage>,
}

impl Slot {
    #[inline]
    fn at(&self, offset: isize) -> Block {
        Block { first: self.block.first.offset(offset), ..self.block }
    }
}

struct Map<'a> {
    kernel: &'a Kernel,
    /// The size of a whole tile.
    extent: Extent,
    out: Slot,
    inputs: [Slot; 3],
    arity: usize,
    /// The kernel's loop for a single second element, if each row has just one.
    single: Option<KernelFn>,
}

impl<'a> Map<'a> {
    #[inline(always)]
    fn new(kernel: &'a Kernel, blocks: &[Block; SLOTS], arity: usize, extent: Extent) -> Self {
        let by_rows = extent.columns >= LONG_ROW;
        let slot = |block: Block, stage: Stage, must_stage: bool| {
            let is_ready = if by_rows { block.column == 1 } else { block.is_packed(extent) };
            Slot { block, stage: (!is_ready || stage.converts() || must_stage).then_some(stage) }
        };
        let [out, inputs @ ..] = blocks;
        // Most kernels assume that they write where they do not read, so work in place is staged.
        let is_in_place = (0..arity)
            .any(|i| inputs[i].first.address == out.first.address && !kernel.may_overwrite(i));
        let is_single = by_rows
            && inputs[1].column == 0
            && has_same_bits(inputs[1].first.dtype, kernel.inputs[1]);
        let single = kernel.with_single.filter(|_| is_single);
        let input = |i: usize| match inputs[i] {
            block if i >= arity || i == 1 && single.is_some() => Slot { block, stage: None },
            block => slot(block, Stage::new(block.first.dtype, kernel.inputs[i]), false),
        };
        let out = slot(*out, Stage::new(kernel.output, out.first.dtype), is_in_place);
        Self { kernel, extent, out, inputs: [input(0), input(1), input(2)], arity, single }
    }

    /// # Safety
    /// As for `map_loops`; and no other thread has any of these tiles.
    #[inline(always)]
    unsafe fn run(&self, tiles: impl Iterator<Item = Tile<SLOTS>>) -> Result {
        let Self { kernel, extent, out, inputs, arity, .. } = self;
        let room =
            |slot: &Slot, dtype: DType| slot.stage.map_or(0, |_| extent.size() * dtype.itemsize());
        let converting =
            inputs.iter().chain([out]).filter(|slot| slot.stage.is_some_and(Stage::converts));
        let spare = converting.map(|slot| room(slot, slot.block.first.dtype)).max().unwrap_or(0);
        let [a, b, c] = array::from_fn(|i| room(&inputs[i], kernel.inputs[i]));
        with_regions(
            [room(out, kernel.output), a, b, c, spare],
            |[out_scratch, input_scratch @ .., spare]| {
                // A tile that is already in scratch stays, so a scalar or a short row is staged once.
                let mut staged = [None; 3];
                for Tile { offsets, extent } in tiles {
                    let mut sources = [out.block; 3];
                    for (i, input) in inputs.iter().enumerate() {
                        sources[i] =
                            if i < *arity { input.at(offsets[i + 1]) } else { sources[i - 1] };
                        if let Some(stage) = input.stage {
                            let scratch = Block::packed(input_scratch[i], kernel.inputs[i], extent);
                            let contents = Some((offsets[i + 1], extent));
                            if std::mem::replace(&mut staged[i], contents) != contents {
                                // SAFETY: the tile is inside the input, and scratch holds a whole tile.
                                unsafe { stage.transfer(scratch, sources[i], extent, spare) };
                            }
                            sources[i] = scratch;
                        }
                    }
                    let target = out.at(offsets[0]);
                    let scratch = Block::packed(out_scratch, kernel.output, extent);
                    let written = if out.stage.is_some() { scratch } else { target };
                    // SAFETY: every block has contiguous rows of the kernel's dtypes, which gives K1.
                    unsafe {
                        self.apply(written, &sources, extent);
                        out.stage.inspect(|stage| stage.transfer(target, scratch, extent, spare));
                    }
                }
            },
        )
    }

    /// # Safety
    /// K1 holds for each row.
    #[inline(always)]
    unsafe fn apply(&self, target: Block, sources: &[Block; 3], extent: Extent) {
        let is_one_run = self.single.is_none()
            && sources.iter().chain([&target]).all(|block| block.is_packed(extent));
        let runs = if is_one_run { Extent::row(extent.size()) } else { extent };
        let run = self.single.unwrap_or(self.kernel.run);
        for row in 0..runs.rows {
            let inputs = sources.each_ref().map(|source| source.row_address(row).cast_const());
            // SAFETY: the caller's promise; packed rows follow each other.
            unsafe { run(target.row_address(row), &inputs, runs.columns) };
        }
    }
}
