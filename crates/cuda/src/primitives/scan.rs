//! Running totals and products: the totals of short chunks are scanned first, and then each chunk.

use polyad_core::primitive::CumulateOp;
use polyad_core::{DType, Operand, Result};

use super::elementwise::copy;
use crate::Gpu;
use crate::source::{Argument, KernelSource, stored, working};

/// Short enough that a thread's chunk of a contiguous row stays in its cache lines.
const CHUNK_LEN: usize = 16;

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn cumulate(
    gpu: &'static Gpu,
    op: CumulateOp,
    axis: usize,
    x: Operand,
    out: Operand,
) -> Result<()> {
    let (layout, len) = (out.layout(), out.shape()[axis]);
    let is_alike =
        !x.is_number() && x.dtype() == out.dtype() && x.layout().strides() == layout.strides();
    // Whatever the order of its axes, a packed array can be seen as `(outer, len, inner)`.
    let inner = if len == 1 { 1 } else { layout.strides()[axis] as usize };
    let shape = [layout.size() / (len * inner), len, inner];
    // SAFETY: G1.
    unsafe {
        if !is_alike {
            copy(gpu, x, out)?;
        }
        scan(gpu, op, out.dtype(), shape, if is_alike { x } else { out }.first(), out.first())
    }
}

/// Along the middle axis.
///
/// # Safety
/// Both arrays are on this GPU, packed in `shape`, and the same or apart. The caller may write `out`.
unsafe fn scan(
    gpu: &'static Gpu,
    op: CumulateOp,
    dtype: DType,
    shape: [usize; 3],
    x: *const u8,
    out: *const u8,
) -> Result<()> {
    let [outer, len, inner] = shape;
    let has_enough_rows = inner >= 32 && outer * inner >= gpu.resident_threads() / 2;
    // A chunk's own product may overflow where the running one does not.
    let must_be_in_order = op == CumulateOp::Prod && dtype.is_inexact();
    let chunk_len = if has_enough_rows || must_be_in_order { len } else { CHUNK_LEN };
    let chunks = len.div_ceil(chunk_len);
    let (threads, reducer) =
        (outer * chunks * inner, if op == CumulateOp::Sum { "Sum" } else { "Product" });
    let launch = |name: &str, arrays: &[&dyn Argument]| {
        let function = format!("{name}<{reducer}<{}, false>, {}>", working(dtype), stored(dtype));
        let arguments = [arrays, &[&threads, &len, &inner, &chunks, &chunk_len]].concat();
        let source = KernelSource::calling(function, &arguments);
        // SAFETY: the caller's promise, and there is a total for each chunk if any is read.
        unsafe { gpu.launch(&source, threads) }
    };
    if chunks == 1 {
        return launch("scan_chunks", &[&x, &out, &out]);
    }
    let wide = polyad_core::working_dtype(dtype);
    let totals = gpu.blank(wide, &[threads])?;
    launch("total_chunks", &[&x, &totals])?;
    let first = totals.operand().first();
    // SAFETY: the totals are new, and have that shape.
    unsafe { scan(gpu, op, wide, [outer, chunks, inner], first, first) }?;
    launch("scan_chunks", &[&x, &out, &totals])
}
