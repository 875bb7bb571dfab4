//! Convolutions and poolings. With enough filters, the windows are unfolded and multiplied by cuBLAS.

use polyad_core::primitive::{Window, WindowOp, Windowed};
use polyad_core::{Layout, Operand, Order, Result};

use super::matmul::matmul;
use crate::Gpu;
use crate::source::{Argument, BLOCK, KernelSource, index_type, stored, working};

/// Up to this many filters in a group, unfolding a window costs more than a product saves.
const FEW_FILTERS: usize = 8;
/// The most that is unfolded at once. An item of the batch that would take more is done directly.
const MOST_UNFOLDED_BYTES: usize = 1 << 30;

struct Sliding<'a> {
    gpu: &'static Gpu,
    how: Windowed<'a>,
    x: Operand<'a>,
    out: Operand<'a>,
    /// The sizes of the input, the output and the kernel, each multiplied over the spatial axes.
    len: usize,
    output_len: usize,
    kernel_len: usize,
}

/// # Safety
/// G1, and `out` is not empty.
pub(super) unsafe fn slide(
    gpu: &'static Gpu,
    how: Windowed,
    operands: &[Operand],
    out: Operand,
) -> Result<()> {
    let (x, dtype, count) = (gpu.packed(operands[0])?, out.dtype(), out.layout().size());
    let [len, output_len] = [operands[0], out].map(|array| array.shape()[2..].iter().product());
    let kernel_len = how.axes.iter().map(|window| window.kernel_len).product();
    let sliding = Sliding { gpu, how, x: x.operand(), out, len, output_len, kernel_len };
    // Few results with long windows, as a weight's gradient has, would leave the GPU idle.
    let team =
        (gpu.resident_threads() / count).max(kernel_len / 32).min(kernel_len).clamp(1, BLOCK);
    let (team, threads) = (1_usize << team.ilog2(), count << team.ilog2());
    let pool = |reducer: &str| {
        let method = format!("pool<{reducer}<{}, false>, {}>", working(dtype), stored(dtype));
        // SAFETY: G1.
        unsafe { sliding.launch(&method, &[&x, &out.first(), &count, &team], threads, count) }
    };
    let groups = match how.op {
        WindowOp::Sum => return pool("Sum"),
        WindowOp::Max => return pool("Greatest"),
        WindowOp::Correlate { groups } => groups,
    };
    let weights = gpu.packed(operands[1])?;
    let (filters, channels) = (operands[1].shape()[0] / groups, operands[1].shape()[1]);
    let item_bytes = [groups * channels, kernel_len, output_len]
        .into_iter()
        .fold(dtype.itemsize(), usize::saturating_mul);
    // SAFETY: G1.
    unsafe {
        if filters > FEW_FILTERS
            && gpu.has_gemm(dtype)
            && (1..=MOST_UNFOLDED_BYTES).contains(&item_bytes)
        {
            let items = MOST_UNFOLDED_BYTES / item_bytes;
            return sliding.by_products(weights.operand(), groups, items);
        }
        let arguments: [&dyn Argument; _] =
            [&x, &weights, &out.first(), &count, &team, &groups, &filters, &channels];
        let most = count.max(operands[1].layout().size());
        sliding.launch(&format!("correlate<{}>", stored(dtype)), &arguments, threads, most)
    }
}

impl Sliding<'_> {
    /// Calls a `method` of the library's `Windows`. `most` bounds the sizes of the other arrays.
    ///
    /// # Safety
    /// The arguments are as the method asks, and the caller may write its results.
    unsafe fn launch(
        &self,
        method: &str,
        arguments: &[&dyn Argument],
        threads: usize,
        most: usize,
    ) -> Result<()> {
        let (mut source, mut axes) = (KernelSource::default(), Vec::new());
        let mut most = most.max(self.x.layout().size()).max(self.kernel_len).max(self.len);
        for ((window, len), output_len) in
            self.how.axes.iter().zip(&self.x.shape()[2..]).zip(&self.out.shape()[2..])
        {
            most = most.max(window.padded(*len)).max(window.dilation).max(window.stride);
            let Window { kernel_len, dilation, stride, padding: [before, _] } = window;
            let fields = source.list(&[len, output_len, kernel_len, dilation, stride, before]);
            axes.push(format!("{{{fields}}}"));
        }
        let products = source.list(&[&self.len, &self.output_len, &self.kernel_len]);
        let (index, rank, axes) = (index_type(most), axes.len(), axes.join(", "));
        let windows = format!("Windows<{index}, {rank}>{{{products}, {{{axes}}}}}");
        source.push_call(format_args!("{windows}.{method}"), arguments);
        // SAFETY: the caller's promise, and `locate` gives no offset outside a channel.
        unsafe { self.gpu.launch(&source, threads) }
    }

    /// Correlates so many `items` of the batch at a time.
    ///
    /// # Safety
    /// G1, and the weights are packed on this GPU.
    unsafe fn by_products(&self, weights: Operand, groups: usize, items: usize) -> Result<()> {
        let (dtype, batch) = (self.x.dtype(), self.x.shape()[0]);
        let (filters, terms) = (weights.shape()[0] / groups, weights.shape()[1] * self.kernel_len);
        let packed = |shape: &[usize]| Layout::contiguous(shape, Order::C);
        let as_matrices = packed(&[groups, filters, terms])?;
        for start in (0..batch).step_by(items) {
            let items = items.min(batch - start);
            let unfolded = self.gpu.blank(dtype, &[items, groups, terms, self.output_len])?;
            let (count, results) =
                (unfolded.layout().size(), packed(&[items, groups, filters, self.output_len])?);
            let bytes_before =
                |array: Operand| array.layout().size() / batch * start * dtype.itemsize();
            let x = self.x.first().wrapping_add(bytes_before(self.x));
            // SAFETY: the caller's promise. The layouts regroup the weights, and these items' results.
            unsafe {
                let unfold = format!("unfold<{}>", stored(dtype));
                self.launch(&unfold, &[&x, &unfolded, &count], count, count)?;
                let out = self.out.regrouped(&results).shifted(bytes_before(self.out) as isize);
                matmul(self.gpu, weights.regrouped(&as_matrices), unfolded.operand(), out)?;
            }
        }
        Ok(())
    }
}
