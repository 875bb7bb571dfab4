//! The choice of a method for one thread's work, by a rough count of cycles.

use polyad_runtime::Result;

use super::kernel::Kernels;
use super::number::Number;
use super::panels::Panels;
use super::product::{MAX_NAIVE_TERMS, Product, Size};
use super::split::pieces;
use super::tiled::Tiling;
use super::{cache, dots};

/// The cost, for the thread budget, of products that are estimated to take `cycles`. The estimates
/// assume peak speed, so each of their cycles costs more than an ordinary one.
#[inline]
pub fn cost(cycles: f32) -> usize {
    (14.0 * cycles) as usize
}

/// The shortest row, in vectors, that is worth the repeated passes of the `gemv` kernel.
const MIN_GEMV_VECTORS: usize = 8;

#[derive(Clone, Copy)]
enum Method {
    Naive,
    Dots,
    Gemv,
    Tiled(Tiling),
}

/// A method, and the product that it was chosen for.
#[derive(Clone, Copy)]
pub struct GemmPlan<T: 'static> {
    pub kernels: &'static Kernels<T>,
    pub product: Product<T>,
    /// Whether `product` is the transpose of the one that was asked for.
    transposed: bool,
    method: Method,
}

impl<T: Number> GemmPlan<T> {
    /// None of the product's lengths may be zero.
    pub fn new(kernels: &'static Kernels<T>, product: Product<T>) -> Self {
        let mut best =
            (f32::INFINITY, Self { kernels, product, transposed: false, method: Method::Naive });
        for (product, transposed) in [(product, false), (product.transposed(), true)] {
            let size = product.size();
            let is_one_long_row = size.m == 1
                && kernels.vectors(size.n) >= MIN_GEMV_VECTORS
                && (product.b.col_stride, product.c.col_stride) == (1, 1);
            let methods = [
                Some(Method::Tiled(Tiling::new(kernels, &product))),
                is_one_long_row.then_some(Method::Gemv),
                (size.n <= dots::MAX_COLS).then_some(Method::Dots),
                (!transposed && size.k <= MAX_NAIVE_TERMS).then_some(Method::Naive),
            ];
            for method in methods.into_iter().flatten() {
                let plan = Self { kernels, product, transposed, method };
                let cycles = plan.cycles(size);
                if cycles < best.0 {
                    best = (cycles, plan);
                }
            }
        }
        best.1
    }

    /// The plan's product at these offsets, which are given for the caller's untransposed product.
    pub fn shifted(&self, [c, a, b]: [isize; 3]) -> Product<T> {
        self.product.shifted(if self.transposed { [c, b, a] } else { [c, a, b] })
    }

    /// The estimated cycles for a part of the given size.
    pub fn cycles(&self, size: Size) -> f32 {
        let [m, n, k] = [size.m, size.n, size.k].map(|len| len as f32);
        let traffic = (m * k + k * n + m * n) * size_of::<T>() as f32 / 32.0;
        let work = match &self.method {
            Method::Naive => m * n * (2.0 * k + 4.0) * self.kernels.cycles.min(1.0),
            Method::Dots => 30.0 + dots::cycles(self.kernels, &self.product, size),
            Method::Gemv => 30.0 + k * self.kernels.vectors(size.n) as f32 * self.kernels.cycles,
            Method::Tiled(tiling) => 30.0 + tiling.cycles(self.kernels, &self.product, size),
        };
        traffic + work
    }

    /// Computes `part` on this thread.
    ///
    /// # Safety
    /// P2 must hold. `part` must be a non-empty part of this plan's product, at any offset, and its
    /// columns may be cut only at whole vectors. Its `c` may be replaced by any contiguous rows.
    #[inline(never)]
    pub unsafe fn run(&self, part: &Product<T>) -> Result {
        // SAFETY: the caller's promises.
        unsafe {
            match &self.method {
                Method::Naive => part.run_naive(),
                Method::Dots => dots::run(self.kernels, part)?,
                Method::Gemv => gemv_in_blocks(self.kernels, part),
                Method::Tiled(tiling) => tiling.run(self.kernels, part)?,
            }
        }
        Ok(())
    }
}

/// Combines the rows of `b` into pieces of `c` that stay in the cache.
///
/// # Safety
/// P2 must hold, `c` must be one row, and the rows of `b` and `c` must be contiguous.
unsafe fn gemv_in_blocks<T: Number>(kernels: &Kernels<T>, product: &Product<T>) {
    for cols in pieces(product.c.cols, kernels.width, cache::l2() / 8 / size_of::<T>()) {
        // SAFETY: K1 holds, and a block inherits the caller's promises.
        unsafe { (kernels.gemv)(&product.block(0..1, cols)) }
    }
}

/// Computes `product` at once if it is so small that comparing methods would cost more than a poor
/// choice. Returns whether it did.
///
/// # Safety
/// P2 must hold, and none of the product's lengths may be zero.
#[inline(always)]
pub unsafe fn run_if_small<T: Number>(kernels: &Kernels<T>, product: &Product<T>) -> bool {
    let (Product { a, b, c, .. }, Size { m, n, k }) = (product, product.size());
    if m.max(n).max(k) > 32 {
        return false;
    }
    // SAFETY: the caller upholds P2, and each branch checks the strides that it needs.
    unsafe {
        if kernels.fast_masks && b.col_stride == 1 && c.col_stride == 1 && n > 1 {
            Panels::in_place(kernels, *b, 0).macro_kernel(kernels, product);
        } else if m * n * k <= 128 {
            product.run_naive();
        } else if kernels.fast_masks && a.col_stride == 1 && b.row_stride == 1 && m * n <= 32 {
            (kernels.dots)(product);
        } else {
            return false;
        }
    }
    true
}
