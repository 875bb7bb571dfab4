//! A row times a matrix, as a weighted sum of that matrix's contiguous rows.
//!
//! A tile of one row has too few sums to keep the adders busy. Here each pass runs along the whole
//! of a few rows, so its sums are independent and its reads are streams that the hardware follows.

use polyad_simd::{Prefix, Simd, Vector};

use super::level::at_level;
use super::sum::{Factor, Sum, multiple};
use crate::gemm::number::Number;
use crate::gemm::product::Product;

/// # Safety
/// K1 and P2 must hold, `c` must be one row, and the rows of `b` and `c` must be contiguous.
pub unsafe fn multiply<S: Simd, T: Number>(product: &Product<T>) {
    // SAFETY: the caller's promises, which terms that run in order inherit.
    unsafe {
        at_level!(S, |simd| {
            // A band's weights stay in registers, and a complex one takes two.
            let done = if const { Sum::<S, T>::IS_SPLIT } {
                add_bands::<S, T, 4>(simd, product, 0)
            } else {
                add_bands::<S, T, 8>(simd, product, 0)
            };
            add_bands::<S, T, 1>(simd, product, done);
        })
    }
}

/// Adds the terms from `start` on, `N` at a time, until fewer than `N` remain. Returns where it
/// stopped.
///
/// # Safety
/// As for [`multiply`], and the terms before `start` must have been added.
#[inline(always)]
unsafe fn add_bands<S: Simd, T: Number, const N: usize>(
    simd: S,
    product: &Product<T>,
    mut start: usize,
) -> usize {
    let (k, rest) = (product.a.cols, product.c.cols % Vector::<S, T>::LANES);
    let (whole, tail) = (product.c.cols - rest, Prefix::new(simd, rest));
    while k - start >= N {
        let band = product.terms(start..start + N);
        let mut weights = [Factor::new(simd, T::ZERO); N];
        // SAFETY: the band inherits P2 and has `N` terms, and the vectors cover its columns.
        unsafe {
            for term in 0..N {
                weights[term] = Factor::new(simd, band.a.at(0, term).read());
            }
            for vector in 0..whole / Vector::<S, T>::LANES {
                add_vector(simd, &band, weights, vector * Vector::<S, T>::LANES, None);
            }
            if rest > 0 {
                add_vector(simd, &band, weights, whole, Some(tail));
            }
        }
        start += N;
    }
    start
}

/// Computes the vector of `c` that starts at `col`, or only its lanes in `tail`.
///
/// # Safety
/// As for [`multiply`]; `band` must have `N` terms, and those lanes must be in range.
#[inline(always)]
unsafe fn add_vector<S: Simd, T: Number, const N: usize>(
    simd: S,
    band: &Product<T>,
    weights: [Factor<S, T>; N],
    col: usize,
    tail: Option<Prefix<S, T>>,
) {
    let (mut sum, target) = (Sum::zero(simd), band.c.ptr.wrapping_add(col));
    // SAFETY: the lanes are in range, so P2 covers them.
    unsafe {
        for term in 0..N {
            let row = band.b.at(term, 0).wrapping_add(col);
            sum.add_multiple(&weights[term], load(simd, tail, row));
        }
        let mut value = sum.value();
        // Multiplying by `1 + 0i` would turn an infinity into NaN.
        if band.alpha != T::ONE {
            value = multiple(&Factor::new(simd, band.alpha), value);
        }
        if band.accumulate {
            value = load(simd, tail, target) + value;
        }
        match tail {
            Some(tail) => value.store_prefix(tail, target),
            None => value.store(target),
        }
    }
}

/// # Safety
/// The items of `tail`, or a whole vector if it is `None`, must be readable.
#[inline(always)]
unsafe fn load<S: Simd, T: Number>(
    simd: S,
    tail: Option<Prefix<S, T>>,
    from: *const T,
) -> Vector<S, T> {
    // SAFETY: the caller's promise.
    unsafe {
        match tail {
            Some(tail) => Vector::load_prefix(simd, tail, from),
            None => Vector::load(simd, from),
        }
    }
}
