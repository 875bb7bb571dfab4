//! The dot-product kernel, for operands that are contiguous along the inner length.

use bytemuck::Zeroable;

use super::at_level;
use super::lanes::Lanes;
use crate::gemm::Field;
use crate::gemm::cache::prefetch;
use crate::gemm::field::Sealed;
use crate::gemm::product::{Product, Size};

/// Independent sums, to hide the latency of addition.
pub const CHAINS: usize = 4;

/// How far along a row to prefetch. Shorter rows are read together, so they must look further.
const AHEAD_BYTES: usize = 1024;

/// Computes each element of `c` as one dot product.
///
/// # Safety
/// K1 and P2 must hold, and the rows of `a` and the columns of `b` must be contiguous.
pub unsafe fn multiply<L: Lanes>(product: &Product<L::Item>) {
    // SAFETY: the caller upholds K1 and P2, and the loops stay within P1's shapes.
    unsafe {
        at_level(
            #[inline(always)]
            |lanes: L| {
                let product = *product;
                let (Product { a, b, .. }, Size { m, n, k }) = (product, product.size());
                for group in 0..m / CHAINS {
                    let first = group * CHAINS;
                    let rows = std::array::from_fn(|row| a.at(first + row, 0).cast_const());
                    for col in 0..n {
                        let sums = dots(lanes, rows, [b.at(0, col); CHAINS], k);
                        for (row, sum) in sums.into_iter().enumerate() {
                            product.deposit(first + row, col, sum);
                        }
                    }
                }
                for row in m / CHAINS * CHAINS..m {
                    for col in 0..n {
                        product.deposit(row, col, dot(lanes, a.at(row, 0), b.at(0, col), k));
                    }
                }
            },
        )
    }
}

/// Computes `count` products, the same element of several at a time.
///
/// # Safety
/// As for [`multiply`], for `first` and for what each of `steps` moves it to.
pub unsafe fn multiply_many<L: Lanes>(first: &Product<L::Item>, count: usize, steps: [isize; 3]) {
    // SAFETY: the caller upholds K1 and P2, and the loops stay within P1's shapes and `count`.
    unsafe {
        at_level(
            #[inline(always)]
            |lanes: L| {
                let (first, Size { m, n, k }) = (*first, first.size());
                let nth = |index: usize| first.shifted(steps.map(|step| step * index as isize));
                for row in 0..m {
                    for col in 0..n {
                        for start in (0..count).step_by(CHAINS) {
                            // Spare chains repeat the last product.
                            let member = |chain: usize| nth((start + chain).min(count - 1));
                            let xs = std::array::from_fn(|i| member(i).a.at(row, 0).cast_const());
                            let ys = std::array::from_fn(|i| member(i).b.at(0, col).cast_const());
                            let sums: [_; CHAINS] = dots(lanes, xs, ys, k);
                            for (index, sum) in (start..count).zip(sums) {
                                nth(index).deposit(row, col, sum);
                            }
                        }
                    }
                }
            },
        )
    }
}

/// One dot product, run as several over the parts of its length.
///
/// # Safety
/// `len` items must be readable at `x` and at `y`.
#[inline(always)]
unsafe fn dot<L: Lanes>(lanes: L, x: *const L::Item, y: *const L::Item, len: usize) -> L::Item {
    let part = len / (CHAINS * L::WIDTH) * L::WIDTH;
    let parts = |start: *const L::Item| std::array::from_fn(|i| start.wrapping_add(i * part));
    let done = CHAINS * part;
    let mut sum = L::Item::ZERO;
    // SAFETY: the parts and the rest cover `0..len`, which the caller promises.
    unsafe {
        if part > 0 {
            let [p, q, r, s]: [_; CHAINS] = dots(lanes, parts(x), parts(y), part);
            sum = p.plus(q).plus(r.plus(s));
        }
        let [rest] = dots(lanes, [x.add(done)], [y.add(done)], len - done);
        sum.plus(rest)
    }
}

/// The dot product of each of `xs` with its partner in `ys`.
///
/// # Safety
/// `len` items must be readable at every pointer.
#[inline(always)]
unsafe fn dots<L: Lanes, const N: usize>(
    lanes: L,
    xs: [*const L::Item; N],
    ys: [*const L::Item; N],
    len: usize,
) -> [L::Item; N] {
    let ahead =
        if len * size_of::<L::Item>() < AHEAD_BYTES { CHAINS * AHEAD_BYTES } else { AHEAD_BYTES };
    let mut sums = [L::Sum::zeroed(); N];
    for at in (0..len / L::WIDTH).map(|vector| vector * L::WIDTH) {
        for i in 0..N {
            prefetch(xs[i].wrapping_add(at).wrapping_byte_add(ahead));
            // SAFETY: the vector ends within `len`, which the caller promises.
            let (x, y) = unsafe { (lanes.load(xs[i].add(at)), lanes.load(ys[i].add(at))) };
            sums[i] = lanes.add_products(sums[i], x, y);
        }
    }
    let (at, rest) = (len - len % L::WIDTH, len % L::WIDTH);
    if L::FAST_MASKS && rest > 0 {
        let mask = lanes.mask(rest);
        for i in 0..N {
            // SAFETY: the mask ends at `len`. Both sides are padded with zeros, which add nothing.
            let (x, y) = unsafe {
                (lanes.load_masked(mask, xs[i].add(at)), lanes.load_masked(mask, ys[i].add(at)))
            };
            sums[i] = lanes.add_products(sums[i], x, y);
        }
    }
    let mut totals = [L::Item::ZERO; N];
    for i in 0..N {
        totals[i] = lanes.total(sums[i]);
    }
    if !L::FAST_MASKS {
        for at in at..len {
            for i in 0..N {
                // SAFETY: `at` is within `len`, which the caller promises.
                let (x, y) = unsafe { (xs[i].add(at).read(), ys[i].add(at).read()) };
                totals[i] = totals[i].plus(x.times(y));
            }
        }
    }
    totals
}
