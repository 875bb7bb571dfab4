//! A row times a matrix, as a weighted sum of that matrix's contiguous rows.
//!
//! A tile of one row has too few sums to keep the adders busy. Here each pass runs along the whole
//! of a few rows, so its sums are independent and its reads are streams that the hardware follows.

use bytemuck::Zeroable;

use super::at_level;
use super::lanes::Lanes;
use crate::gemm::Field;
use crate::gemm::product::Product;

/// # Safety
/// K1 and P2 must hold, `c` must be one row, and the rows of `b` and `c` must be contiguous.
pub unsafe fn multiply<L: Lanes>(product: &Product<L::Item>) {
    // SAFETY: the caller's promises, which terms that run in order inherit.
    unsafe {
        at_level(
            #[inline(always)]
            |lanes: L| {
                // A band's weights stay in registers, and a complex one takes two.
                let done = if size_of::<L::Sum>() > size_of::<L::Vector>() {
                    add_bands::<L, 4>(lanes, product, 0)
                } else {
                    add_bands::<L, 8>(lanes, product, 0)
                };
                add_bands::<L, 1>(lanes, product, done);
            },
        )
    }
}

/// Adds the terms from `start` on, `N` at a time while there are so many. Returns where it stopped.
///
/// # Safety
/// As for [`multiply`], and the terms before `start` must have been added.
#[inline(always)]
unsafe fn add_bands<L: Lanes, const N: usize>(
    lanes: L,
    product: &Product<L::Item>,
    mut start: usize,
) -> usize {
    let (k, rest) = (product.a.cols, product.c.cols % L::WIDTH);
    let (whole, last_lanes) = (product.c.cols - rest, lanes.mask(rest));
    while k - start >= N {
        let band = product.terms(start..start + N);
        let mut weights = [lanes.splat(L::Item::ZERO); N];
        // SAFETY: the band inherits P2 and has `N` terms, and the vectors cover its columns.
        unsafe {
            for term in 0..N {
                weights[term] = lanes.splat(band.a.at(0, term).read());
            }
            for vector in 0..whole / L::WIDTH {
                add_vector(lanes, &band, weights, vector * L::WIDTH, None);
            }
            if rest > 0 {
                add_vector(lanes, &band, weights, whole, Some(last_lanes));
            }
        }
        start += N;
    }
    start
}

/// Computes the vector of `c` that starts at `col`, or the lanes of it that `mask` chooses.
///
/// # Safety
/// As for [`multiply`]; `band` must have `N` terms, and those lanes must be in range.
#[inline(always)]
unsafe fn add_vector<L: Lanes, const N: usize>(
    lanes: L,
    band: &Product<L::Item>,
    weights: [L::Factor; N],
    col: usize,
    mask: Option<L::Mask>,
) {
    let (mut sum, target) = (L::Sum::zeroed(), band.c.ptr.wrapping_add(col));
    // SAFETY: the lanes are in range, so P2 covers them.
    unsafe {
        for term in 0..N {
            let row = band.b.at(term, 0).wrapping_add(col);
            sum = lanes.add_multiple(sum, weights[term], lanes.load_some(mask, row));
        }
        let mut value = lanes.settle(sum);
        // Multiplying by a complex one would turn an infinity into NaN.
        if band.alpha != L::Item::ONE {
            let alpha = lanes.splat(band.alpha);
            value = lanes.settle(lanes.add_multiple(L::Sum::zeroed(), alpha, value));
        }
        if band.accumulate {
            value = lanes.add(lanes.load_some(mask, target), value);
        }
        match mask {
            Some(mask) => lanes.store_masked(mask, target, value),
            None => lanes.store(target, value),
        }
    }
}
