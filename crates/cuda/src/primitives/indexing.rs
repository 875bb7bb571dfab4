//! Picking by index arrays and by masks.
//!
//! Indices are turned into offsets in private memory, and the host checks the least and greatest
//! index before any offset is used. So a bad index fails the call that gave it, with nothing
//! written.

use polyad_core::layout::resolve_index;
use polyad_core::primitive::{CumulateOp, Indexing, ReduceOp};
use polyad_core::{AxisSet, Constant, DType, Dense, Layout, Operand, Order, PerAxis, Result};

use super::scan::cumulate;
use super::sort::sorted;
use crate::Gpu;
use crate::pass::{Access, Pass, Value, strides_of};
use crate::source::KernelSource;

/// The list of positions that index arrays select in an array.
struct Indexer {
    len: usize,
    /// What the indices that the host knows add to every offset.
    base: isize,
    /// What the indices on the GPU add to each offset.
    offsets: Option<Dense>,
}

fn integers(x: &Dense) -> &[i64] {
    bytemuck::cast_slice(x.bytes())
}

impl Indexer {
    /// `indices` have passed the shape rule for `x`, and are on this GPU or are numbers.
    fn new(
        gpu: &'static Gpu,
        operation: &'static str,
        how: Indexing,
        x: &Layout,
        indices: &[Operand],
    ) -> Result<Self> {
        let shape = Indexing::list_shape(operation, indices)?;
        let mut indexer = Self { len: shape.iter().product(), base: 0, offsets: None };
        let check =
            |index: i64, axis: usize| resolve_index(operation, index.into(), axis, x.shape()[axis]);
        let mut lists = Vec::new();
        for (axis, &list) in how.axes.iter().zip(indices) {
            let index = match list.number() {
                _ if indexer.len == 0 && !list.shape().is_empty() => continue,
                Some(number) => bytemuck::pod_read_unaligned(number.bytes()),
                None if list.layout().size() == 1 => integers(&gpu.copy_out(list)?)[0],
                None => {
                    lists.push((axis, list));
                    continue;
                }
            };
            let position = check(index, axis)? as isize;
            indexer.base = indexer.base.wrapping_add(x.strides()[axis].wrapping_mul(position));
        }
        if lists.is_empty() {
            return Ok(indexer);
        }

        let (offsets, extremes) =
            (gpu.blank(DType::I64, &[indexer.len])?, gpu.blank(DType::I64, &[2 * lists.len()])?);
        let (every_axis, mut slot) = (AxisSet::all(shape.len()), 0..);
        let mut pass = Pass::folding(&shape, every_axis);
        let mut offset = pass.number(Constant::of(0_i64));
        for &(axis, list) in &lists {
            let index = pass.read(list);
            for (op, slot) in [ReduceOp::Min, ReduceOp::Max].into_iter().zip(&mut slot) {
                let extreme = pass.fold(op, DType::I64, false, index);
                pass.store(extreme, everywhere(extremes.operand(), shape.len()).shifted(slot));
            }
            let [len, stride] = [x.shape()[axis] as i64, x.strides()[axis] as i64]
                .map(|n| pass.number(Constant::of(n)));
            let text = format!(
                "op_add({offset}, op_multiply({index} < 0 ? {index} + {len} : {index}, {stride}))"
            );
            offset = pass.expression(DType::I64, text, &[offset, index, len, stride]);
        }
        let strides = pass.packed_strides(every_axis, 1);
        pass.store(offset, Access::new(offsets.operand().first(), DType::I64, strides));
        // SAFETY: A1, as the lists broadcast to the shape and what is written is new.
        unsafe { pass.run(gpu) }?;
        for (pair, &(axis, _)) in integers(&gpu.copy_out(extremes.operand())?).chunks(2).zip(&lists)
        {
            pair.iter().try_for_each(|&index| check(index, axis).map(drop))?;
        }
        Ok(Self { offsets: Some(offsets), ..indexer })
    }

    /// For a pass over the selected elements of `x`: a pointer, and each element's offset from it.
    fn read(&self, pass: &mut Pass, how: Indexing, x: Operand) -> [Value; 2] {
        let (mut strides, own) =
            (PerAxis::from_elem(0, pass.rank()), strides_of(x.layout(), x.shape().len()));
        how.other_axes(x.layout()).for_each(|(axis, picked)| strides[picked] = own[axis]);
        let pointer = pass.pointer(Access::new(x.first(), x.dtype(), strides).shifted(self.base));
        let along_list = pass.packed_strides(AxisSet::from_iter([how.list_axis]), 1);
        match &self.offsets {
            Some(offsets) => {
                [pointer, pass.load(Access::new(offsets.operand().first(), DType::I64, along_list))]
            }
            None => [pointer, pass.number(Constant::of(0_i64))],
        }
    }
}

/// The first element of `x`, at every index.
fn everywhere(x: Operand, rank: usize) -> Access {
    Access::new(x.first(), x.dtype(), PerAxis::from_elem(0, rank))
}

/// # Safety
/// G1.
pub(super) unsafe fn gather(
    gpu: &'static Gpu,
    operation: &'static str,
    how: Indexing,
    operands: &[Operand],
    out: Operand,
) -> Result<()> {
    let x = gpu.resident(operands[0])?;
    let indexer = Indexer::new(gpu, operation, how, x.operand().layout(), &operands[1..])?;
    let mut pass = Pass::over(out.shape());
    let [pointer, offset] = indexer.read(&mut pass, how, x.operand());
    let picked = pass.expression(out.dtype(), format!("{pointer}[{offset}]"), &[pointer, offset]);
    pass.store(picked, Access::of(out, pass.rank()));
    // SAFETY: G1 gives A1, as each offset comes from indices in range.
    unsafe { pass.run(gpu) }
}

/// # Safety
/// G1.
pub(super) unsafe fn scatter(
    gpu: &'static Gpu,
    operation: &'static str,
    how: Indexing,
    add: bool,
    operands: &[Operand],
    out: Operand,
) -> Result<()> {
    let (values, mut shape) = (operands[0], PerAxis::from_slice(operands[0].shape()));
    let mut indexer = Indexer::new(gpu, operation, how, out.layout(), &operands[1..])?;
    let mut source = Access::of(values, shape.len());
    let step = strides_of(values.layout(), shape.len())[how.list_axis];
    // If several values go to one element, only the last may be written.
    if !add && step != 0 && values.layout().size() > 0 {
        if let Some(offsets) = &indexer.offsets {
            let [sorted, positions] = sorted(gpu, offsets.operand(), false, true)?;
            let source = KernelSource::calling(
                "drop_superseded",
                &[offsets, &sorted, &positions, &indexer.len],
            );
            // SAFETY: the three are ours and that long, and the positions are those of a sort.
            unsafe { gpu.launch(&source, indexer.len) }?;
        } else {
            source = source.shifted(step * (indexer.len - 1) as isize);
            (shape[how.list_axis], indexer.len) = (1, 1);
        }
    }
    let mut pass = Pass::over(&shape);
    let (value, [pointer, offset]) =
        (pass.read_as(values, source), indexer.read(&mut pass, how, out));
    pass.store_at(if add { "add_to" } else { "put" }, pointer, offset, value);
    // SAFETY: G1 gives A1, as each offset comes from indices in range.
    unsafe { pass.run(gpu) }
}

/// Runs a pass over `mask` in which `write` is given the slot of each true element among the first
/// `len`, and `NOWHERE` for the others.
///
/// # Safety
/// `mask` is on this GPU or is a number, and what `write` adds keeps A1.
unsafe fn for_each_true(
    gpu: &'static Gpu,
    mask: Operand,
    len: usize,
    write: impl FnOnce(&mut Pass, Value),
) -> Result<()> {
    let counts = gpu.blank(DType::I64, mask.shape())?;
    let flat =
        counts.reinterpret(DType::I64, Layout::contiguous(&[mask.layout().size()], Order::C)?)?;
    let mut pass = Pass::over(mask.shape());
    let (is_true, count) = (pass.read(mask), pass.read(counts.operand()));
    let len = pass.number(Constant::of(len as i64));
    // The mask may have changed since it was counted.
    let text =
        format!("working({is_true}) && {count} > 0 && {count} <= {len} ? {count} - 1 : NOWHERE");
    let slot = pass.expression(DType::I64, text, &[is_true, count, len]);
    write(&mut pass, slot);
    // SAFETY: the counts are new, and the caller's promise.
    unsafe {
        super::elementwise::copy(gpu, mask, counts.operand())?;
        cumulate(gpu, CumulateOp::Sum, 0, flat.operand(), flat.operand())?;
        pass.run(gpu)
    }
}

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn compress(
    gpu: &'static Gpu,
    x: Operand,
    mask: Operand,
    out: Operand,
) -> Result<()> {
    let write = |pass: &mut Pass, slot| {
        let (pointer, value) = (pass.pointer(everywhere(out, pass.rank())), pass.read(x));
        pass.store_at("put", pointer, slot, value);
    };
    // SAFETY: G1, and each slot is within `out`.
    unsafe { for_each_true(gpu, mask, out.layout().size(), write) }
}

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn nonzero(gpu: &'static Gpu, mask: Operand, out: Operand) -> Result<()> {
    let (rank, len) = (out.shape()[0], out.shape()[1]);
    let write = |pass: &mut Pass, slot| {
        for axis in 0..rank {
            let row = pass.pointer(everywhere(out, rank).shifted((axis * len) as isize));
            let index = pass.position(pass.packed_strides(AxisSet::from_iter([axis]), 1));
            pass.store_at("put", row, slot, index);
        }
    };
    // SAFETY: G1, and each slot is within a row of `out`.
    unsafe { for_each_true(gpu, mask, len, write) }
}
