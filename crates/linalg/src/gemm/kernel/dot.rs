//! The dot-product kernel, for operands that are contiguous along the inner length.

use polyad_simd::{Prefix, Simd, Vector, prefetch};

use super::level::at_level;
use super::sum::Sum;
use crate::gemm::number::Number;
use crate::gemm::product::{Product, Size};

/// Independent sums, to hide the latency of addition.
pub const CHAINS: usize = 4;

/// How far along a row to prefetch. Shorter rows are read together, so they must look further.
const AHEAD_BYTES: usize = 1024;

/// Computes each element of `c` as one dot product.
///
/// # Safety
/// K1 and P2 must hold, and the rows of `a` and the columns of `b` must be contiguous.
pub unsafe fn multiply<S: Simd, T: Number>(product: &Product<T>) {
    // SAFETY: the caller upholds K1 and P2, and the loops stay within P1's shapes.
    unsafe {
        at_level!(S, |simd| {
            let product = *product;
            let (Product { a, b, .. }, Size { m, n, k }) = (product, product.size());
            for group in 0..m / CHAINS {
                let first = group * CHAINS;
                let rows = std::array::from_fn(|row| a.at(first + row, 0).cast_const());
                for col in 0..n {
                    let sums = dots(simd, rows, [b.at(0, col); CHAINS], k);
                    for (row, sum) in sums.into_iter().enumerate() {
                        product.store_sum(first + row, col, sum);
                    }
                }
            }
            for row in m / CHAINS * CHAINS..m {
                for col in 0..n {
                    product.store_sum(row, col, dot(simd, a.at(row, 0), b.at(0, col), k));
                }
            }
        })
    }
}

/// Computes `count` products, working on the same element of `CHAINS` products at once.
///
/// # Safety
/// As for [`multiply`], for `first` and for each later product, `steps` apart.
pub unsafe fn multiply_batched<S: Simd, T: Number>(
    first: &Product<T>,
    count: usize,
    steps: [isize; 3],
) {
    // SAFETY: the caller upholds K1 and P2, and the loops stay within P1's shapes and `count`.
    unsafe {
        at_level!(S, |simd| {
            let (first, Size { m, n, k }) = (*first, first.size());
            let nth = |index: usize| first.shifted(steps.map(|step| step * index as isize));
            for row in 0..m {
                for col in 0..n {
                    for start in (0..count).step_by(CHAINS) {
                        // Spare chains repeat the last product.
                        let member = |chain: usize| nth((start + chain).min(count - 1));
                        let xs = std::array::from_fn(|i| member(i).a.at(row, 0).cast_const());
                        let ys = std::array::from_fn(|i| member(i).b.at(0, col).cast_const());
                        let sums: [_; CHAINS] = dots(simd, xs, ys, k);
                        for (index, sum) in (start..count).zip(sums) {
                            nth(index).store_sum(row, col, sum);
                        }
                    }
                }
            }
        })
    }
}

/// One dot product, split into `CHAINS` shorter ones that run together.
///
/// # Safety
/// `len` items must be readable at `x` and at `y`.
#[inline(always)]
unsafe fn dot<S: Simd, T: Number>(simd: S, x: *const T, y: *const T, len: usize) -> T {
    let part = len / (CHAINS * Vector::<S, T>::LANES) * Vector::<S, T>::LANES;
    let parts = |start: *const T| std::array::from_fn(|i| start.wrapping_add(i * part));
    let done = CHAINS * part;
    let mut sum = T::ZERO;
    // SAFETY: the parts and the rest cover `0..len`, which the caller promises.
    unsafe {
        if part > 0 {
            let [p, q, r, s]: [_; CHAINS] = dots(simd, parts(x), parts(y), part);
            sum = p.plus(q).plus(r.plus(s));
        }
        let [rest] = dots(simd, [x.add(done)], [y.add(done)], len - done);
        sum.plus(rest)
    }
}

/// The dot product of each of `xs` with its partner in `ys`.
///
/// # Safety
/// `len` items must be readable at every pointer.
#[inline(always)]
unsafe fn dots<S: Simd, T: Number, const N: usize>(
    simd: S,
    xs: [*const T; N],
    ys: [*const T; N],
    len: usize,
) -> [T; N] {
    let ahead = if len * size_of::<T>() < AHEAD_BYTES { CHAINS * AHEAD_BYTES } else { AHEAD_BYTES };
    let width = Vector::<S, T>::LANES;
    let mut sums = [Sum::zero(simd); N];
    for at in (0..len / width).map(|vector| vector * width) {
        for i in 0..N {
            prefetch(xs[i].wrapping_add(at).wrapping_byte_add(ahead));
            // SAFETY: the vector ends within `len`, which the caller promises.
            let (x, y) =
                unsafe { (Vector::load(simd, xs[i].add(at)), Vector::load(simd, ys[i].add(at))) };
            sums[i].add_products(x, y);
        }
    }
    let (at, rest) = (len - len % width, len % width);
    if S::FAST_MASKS && rest > 0 {
        let tail = Prefix::new(simd, rest);
        for i in 0..N {
            // SAFETY: the tail ends at `len`. Both sides are padded with zeros, which add nothing.
            let x = unsafe { Vector::load_prefix(simd, tail, xs[i].add(at)) };
            // SAFETY: as above.
            let y = unsafe { Vector::load_prefix(simd, tail, ys[i].add(at)) };
            sums[i].add_products(x, y);
        }
    }
    let mut totals = [T::ZERO; N];
    for i in 0..N {
        totals[i] = sums[i].total();
    }
    if !S::FAST_MASKS {
        // Counted so, the loop is seen to be short, and is not vectorised.
        for at in (0..rest).map(|extra| at + extra) {
            for i in 0..N {
                // SAFETY: `at` is within `len`, which the caller promises.
                let (x, y) = unsafe { (xs[i].add(at).read(), ys[i].add(at).read()) };
                totals[i] = totals[i].plus(x.times(y));
            }
        }
    }
    totals
}
