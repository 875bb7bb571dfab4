//! Feeding an element-wise kernel from operands of any layout and dtype.

use std::array;
use std::mem::MaybeUninit;
use std::ops::Range;

use polyad_core::layout::broadcast_stride;
use polyad_core::planner::{Loop, Tiling, plan};
use polyad_core::{Layout, Operand, Order};
use polyad_runtime::{Result, grain};

use super::kernel::Kernel;
use super::stage::Stage;
use crate::arithmetic::{has_same_bits, with_type};
use crate::block::{Block, Cursor, Extent, LONG_ROW, Out, with_regions};
use crate::tiling::{share, tile_map};

/// The result, then up to three inputs.
const SLOTS: usize = 4;

/// Applies `kernel` to each element of `operands`, broadcast to `out`.
///
/// # Safety
/// `out` is writable and not empty. Each operand broadcasts to it, and coincides with it or is apart.
#[inline]
pub(crate) unsafe fn map(kernel: &Kernel, operands: &[Operand], out: Out) -> Result {
    // SAFETY: the caller's promise.
    if unsafe { map_at_once(kernel, operands, out) } {
        return Ok(());
    }
    // SAFETY: the caller's promise.
    unsafe { map_by_tiles(kernel, operands, out) }
}

/// The fast path for small work, which skips the planner. It applies if nothing needs converting
/// and each operand is contiguous, one repeated row or one value. Returns whether it did the work.
///
/// # Safety
/// As for `map`.
#[inline]
unsafe fn map_at_once(kernel: &Kernel, operands: &[Operand], out: Out) -> bool {
    /// Room to repeat a value in.
    #[derive(Clone, Copy)]
    #[repr(align(64))]
    struct Repeats(MaybeUninit<[u8; 2048]>);

    let size = out.layout.size();
    if size.saturating_mul(cost(kernel, operands.len())) >= 2 * grain(1)
        || !out.layout.is_contiguous(Order::C)
        || !has_same_bits(kernel.output, out.first.dtype)
    {
        return false;
    }
    let mut room = [Repeats(MaybeUninit::uninit()); 3];
    let most_repeats = size.min(size_of::<Repeats>() >> kernel.inputs[1].itemsize().ilog2());
    let mut inputs = [std::ptr::null(); 3];
    let (mut steps, mut run, mut row) = ([0; 3], size, None);
    for (i, (x, room)) in operands.iter().zip(&mut room).enumerate() {
        let (layout, itemsize) = (x.layout(), x.dtype().itemsize());
        if !has_same_bits(x.dtype(), kernel.inputs[i]) || x.first() == out.first.address {
            return false;
        } else if layout.size() == size && layout.is_contiguous(Order::C) {
            (inputs[i], steps[i]) = (x.first(), itemsize);
        } else if layout.size() == 1 {
            (inputs[i], run) = (room.0.as_mut_ptr().cast(), most_repeats);
            with_type!(bits x.dtype(), T => {
                // SAFETY: the operand has one `T`; and no input is wider than the second.
                unsafe {
                    let (value, room) = (x.first().cast::<T>().read_unaligned(), room.0.as_mut_ptr());
                    (0..run).for_each(|at| room.cast::<T>().add(at).write(value));
                }
            });
        } else if row.is_none() && is_repeated_row(layout, out.layout) {
            (inputs[i], row) = (x.first(), Some(layout.size()));
        } else {
            return false;
        }
    }
    match row {
        Some(row) if row > run => return false,
        Some(row) => run = row,
        None => {}
    }
    // A kernel always takes three inputs, so the last one fills the unused slots.
    for i in operands.len()..3 {
        (inputs[i], steps[i]) = (inputs[i - 1], steps[i - 1]);
    }
    let mut done = 0;
    while done < size {
        let inputs = array::from_fn(|i| inputs[i].wrapping_add(done * steps[i]));
        let to = out.first.offset(done as isize).address;
        // SAFETY: the conditions checked above are K1.
        unsafe { (kernel.run)(to, &inputs, run.min(size - done)) };
        done += run;
    }
    true
}

/// Whether `part` is a contiguous row that broadcasts along the first axes of `whole`, and one
/// kernel call for each repeat is worthwhile.
#[inline]
fn is_repeated_row(part: &Layout, whole: &Layout) -> bool {
    const FEW_ROWS: usize = 16;
    let units = part.shape().iter().take_while(|&&len| len == 1).count();
    whole.shape().ends_with(&part.shape()[units..])
        && part.is_contiguous(Order::C)
        && (part.size() >= LONG_ROW || whole.size() <= FEW_ROWS * part.size())
}

/// # Safety
/// As for `map`.
unsafe fn map_by_tiles(kernel: &Kernel, operands: &[Operand], out: Out) -> Result {
    let rank = out.layout.ndim();
    let inputs: [Cursor; 3] = array::from_fn(|i| Cursor::new(operands[i.min(operands.len() - 1)]));
    let stride = |slot: usize, axis: usize| match slot {
        0 => out.layout.strides()[axis],
        _ => operands.get(slot - 1).map_or(0, |x| broadcast_stride(x.layout(), axis, rank)),
    };
    let loops =
        (0..rank).map(|axis| (out.layout.shape()[axis], array::from_fn(|slot| stride(slot, axis))));
    // SAFETY: the loops visit each index of `out` once, and the operands' elements for it.
    unsafe { map_loops(kernel, out.first, &inputs[..operands.len()], &plan(loops, Some(0))) }
}

/// The cost of one element, in bytes moved.
#[inline]
fn cost(kernel: &Kernel, arity: usize) -> usize {
    kernel.effort * (kernel.output.itemsize() + arity * kernel.inputs[1].itemsize())
}

/// Applies `kernel` over planned loops, whose strides are the result's and then each input's.
///
/// # Safety
/// The loops stay inside every array and write no element twice. An input that starts where the
/// result does has its strides and item size; any other is apart from the result.
pub(crate) unsafe fn map_loops(
    kernel: &Kernel,
    out: Cursor,
    inputs: &[Cursor],
    loops: &[Loop<[isize; SLOTS]>],
) -> Result {
    let working = kernel.inputs.map(|dtype| dtype.itemsize());
    let widest = kernel.output.itemsize().max(working[0]).max(working[1]);
    let tiling = tile_map(loops, widest);
    let by_rows = tiling.extent.columns >= LONG_ROW;
    let slot = |index: usize, first: Cursor, stage: Stage, must_stage: bool| {
        let block = first.block(tiling.row_strides[index], tiling.column_strides[index]);
        let is_ready = if by_rows { block.column == 1 } else { block.is_packed(tiling.extent) };
        Slot { block, stage: (!is_ready || stage.converts() || must_stage).then_some(stage) }
    };
    // Kernels may assume that they write where they do not read, so work in place is staged.
    let is_in_place = inputs.iter().any(|input| input.address == out.address);
    let map = Map {
        kernel,
        tiling: &tiling,
        out: slot(0, out, Stage::new(kernel.output, out.dtype), is_in_place),
        inputs: array::from_fn(|i| {
            inputs.get(i).map(|&x| slot(i + 1, x, Stage::new(x.dtype, kernel.inputs[i]), false))
        }),
    };
    // SAFETY: tasks get different tiles, so they write different elements.
    share(&tiling, cost(kernel, inputs.len()), &|tiles| unsafe { map.run(tiles) })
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
    tiling: &'a Tiling<SLOTS>,
    out: Slot,
    inputs: [Option<Slot>; 3],
}

impl Map<'_> {
    /// # Safety
    /// As for `map_loops`; and no other thread has any of these tiles.
    unsafe fn run(&self, tiles: Range<usize>) -> Result {
        let Self { kernel, tiling, out, inputs } = self;
        let room = |slot: Option<Slot>, dtype: polyad_core::DType| match slot {
            Some(Slot { stage: Some(_), .. }) => tiling.extent.size() * dtype.itemsize(),
            _ => 0,
        };
        let spare =
            inputs.iter().flatten().chain([out]).map(|&s| room(Some(s), s.block.first.dtype));
        let [a, b, c] = array::from_fn(|i| room(inputs[i], kernel.inputs[i]));
        let sizes = [room(Some(*out), kernel.output), a, b, c, spare.max().unwrap_or(0)];
        with_regions(sizes, |[out_scratch, input_scratch @ .., spare]| {
            // A tile that is already in scratch stays, so a scalar or a short row is staged once.
            let mut staged = [None; 3];
            for tile in tiling.tiles(tiles) {
                let extent = tile.extent;
                let mut sources = [out.block; 3];
                for (i, input) in inputs.iter().enumerate() {
                    let Some(input) = input else {
                        sources[i] = sources[i - 1];
                        continue;
                    };
                    sources[i] = input.at(tile.offsets[i + 1]);
                    if let Some(stage) = input.stage {
                        let scratch = Block::packed(input_scratch[i], kernel.inputs[i], extent);
                        let contents = Some((tile.offsets[i + 1], extent));
                        if std::mem::replace(&mut staged[i], contents) != contents {
                            // SAFETY: the tile is inside the input, and scratch holds a whole tile.
                            unsafe { stage.transfer(scratch, sources[i], extent, spare) };
                        }
                        sources[i] = scratch;
                    }
                }
                let target = out.at(tile.offsets[0]);
                let scratch = Block::packed(out_scratch, kernel.output, extent);
                let written = if out.stage.is_some() { scratch } else { target };
                // SAFETY: every block has contiguous rows of the kernel's dtypes, which gives K1.
                unsafe {
                    apply(kernel, written, &sources, extent);
                    out.stage.inspect(|stage| stage.transfer(target, scratch, extent, spare));
                }
            }
        })
    }
}

/// # Safety
/// K1 holds for each row.
#[inline]
unsafe fn apply(kernel: &Kernel, target: Block, sources: &[Block; 3], extent: Extent) {
    let is_one_run = sources.iter().chain([&target]).all(|block| block.is_packed(extent));
    let runs = if is_one_run { Extent::row(extent.size()) } else { extent };
    for row in 0..runs.rows {
        let inputs = sources.each_ref().map(|source| source.row_address(row).cast_const());
        // SAFETY: the caller's promise; packed rows follow each other.
        unsafe { (kernel.run)(target.row_address(row), &inputs, runs.columns) };
    }
}
