//! Merge sort along the last axis, and binary search.

use polyad_core::layout::Index;
use polyad_core::primitive::ViewOp;
use polyad_core::{DType, Dense, Operand, Result};

use super::elementwise::copy;
use crate::Gpu;
use crate::source::{KernelSource, stored};

/// The elements that one thread writes in each pass.
const RUN: usize = 8;

/// `x` sorted along its last axis and, if asked for, the position that each element came from.
///
/// `x` is on this GPU or is a number, and is not empty.
pub(super) fn sorted(
    gpu: &'static Gpu,
    x: Operand,
    descending: bool,
    with_positions: bool,
) -> Result<[Dense; 2]> {
    let len = *x.shape().last().expect("a sort has an axis");
    let runs = len.div_ceil(RUN);
    let threads = x.layout().size() / len * runs;
    let sorter = format!("Sorter<{}, {descending}, {with_positions}, {RUN}>", stored(x.dtype()));
    let positions = if with_positions { x.shape() } else { &[0] };
    let blank =
        || Result::<_>::Ok([gpu.blank(x.dtype(), x.shape())?, gpu.blank(DType::I64, positions)?]);
    let (x, mut done) = (gpu.packed(x)?, blank()?);
    let source = KernelSource::calling(
        format_args!("{sorter}::sort_runs"),
        &[&x, &done[0], &done[1], &threads, &len, &runs],
    );
    // SAFETY: the arrays are packed in one shape, and those that are written are new. Whatever the
    // keys are, a rank stays within its run and a merge within its two stretches.
    unsafe { gpu.launch(&source, threads) }?;
    for width in
        std::iter::successors(Some(RUN), |width| Some(2 * width)).take_while(|&width| width < len)
    {
        let next = blank()?;
        let source = KernelSource::calling(
            format_args!("{sorter}::merge_stretches"),
            &[&done[0], &done[1], &next[0], &next[1], &threads, &len, &runs, &width],
        );
        // SAFETY: as above.
        unsafe { gpu.launch(&source, threads) }?;
        done = next;
    }
    Ok(done)
}

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn sort(
    gpu: &'static Gpu,
    x: Operand,
    descending: bool,
    out: Operand,
) -> Result<()> {
    let [keys, _] = sorted(gpu, x, descending, false)?;
    // SAFETY: G1.
    unsafe { copy(gpu, keys.operand(), out) }
}

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn argsort(
    gpu: &'static Gpu,
    x: Operand,
    descending: bool,
    out: Operand,
) -> Result<()> {
    let [_, positions] = sorted(gpu, x, descending, true)?;
    let count = *out.shape().last().expect("a sort has an axis");
    let first = ViewOp::Slice(&[Index::Ellipsis, (..count).into()])
        .of(&positions)?
        .expect("a slice needs no copy");
    assert_eq!(first.layout().shape(), out.shape());
    // SAFETY: G1.
    unsafe { copy(gpu, first.operand(), out) }
}

/// # Safety
/// G1.
pub(super) unsafe fn search(
    gpu: &'static Gpu,
    sorted: Operand,
    needles: Operand,
    right: bool,
    out: Operand,
) -> Result<()> {
    let (len, count) = (sorted.layout().size(), needles.layout().size());
    let function = format!("search_sorted<{}, {right}>", stored(sorted.dtype()));
    let (sorted, needles) = (gpu.packed(sorted)?, gpu.packed(needles)?);
    let source = KernelSource::calling(function, &[&sorted, &len, &needles, &out.first(), &count]);
    // SAFETY: G1, and a search stays below `len` whatever it reads.
    unsafe { gpu.launch(&source, count) }
}
