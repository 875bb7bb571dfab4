//! Dot products of complex vectors, with the first conjugated.

use polyad_core::{Dense, Operand, Result};
use polyad_runtime::{chunk_len, for_each_item, grain};
use polyad_simd::{Lane, Simd, Vector, with_simd};

use super::allocate;
use crate::arithmetic::with_type;
use crate::block::{contents, elements};
use crate::execute::assert_in_main_memory;

/// Longer vectors are summed by halves, for accuracy.
const LONGEST_RUN: usize = 1024;

/// The dot product of each row of `a`, conjugated, with that row of `b`.
///
/// # Panics
/// Unless both have one complex dtype and one shape, are in C order, and are not empty.
pub fn conjugate_dots(operands @ [a, b]: [Operand; 2]) -> Result<Dense> {
    assert_in_main_memory(&operands);
    assert!(a.shape() == b.shape() && a.dtype() == b.dtype());
    let (&len, others) = a.shape().split_last().expect("it has an axis");
    let mut result = allocate(a.dtype(), others, false)?;
    with_type!(complex a.dtype(), C => {
        let (a, b, out) = (elements::<C>(&a), elements::<C>(&b), contents::<C>(&mut result));
        let rows = chunk_len(out.len(), grain(2 * len * size_of::<C>()));
        for_each_item(out.chunks_mut(rows).zip(a.chunks(rows * len).zip(b.chunks(rows * len))), |(out, (a, b))| {
            out.iter_mut().zip(a.chunks(len).zip(b.chunks(len))).for_each(|(out, (a, b))| *out = dot(a, b));
        });
    });
    Ok(result)
}

fn dot<T: Lane>(a: &[T], b: &[T]) -> T {
    if a.len() <= LONGEST_RUN {
        return with_simd!(|simd| dot_of_run(simd, a, b));
    }
    let half = (a.len() / 2).next_multiple_of(64);
    dot(&a[..half], &b[..half]).plus(dot(&a[half..], &b[half..]))
}

#[inline(always)]
fn dot_of_run<S: Simd, T: Lane>(simd: S, a: &[T], b: &[T]) -> T {
    let (lanes, mut sums) = (Vector::<S, T>::LANES, [Vector::zero(simd); 4]);
    let (firsts, seconds) = (a.chunks_exact(4 * lanes), b.chunks_exact(4 * lanes));
    for (a, b) in firsts.remainder().chunks(lanes).zip(seconds.remainder().chunks(lanes)) {
        let (a, b) =
            (Vector::load_padded(simd, a, T::zeroed()), Vector::load_padded(simd, b, T::zeroed()));
        sums[0] = sums[0].add_conj_product(a, b);
    }
    for (a, b) in firsts.zip(seconds) {
        for (at, sum) in sums.iter_mut().enumerate() {
            // SAFETY: each piece has four whole vectors.
            let (a, b) = unsafe {
                (
                    Vector::load(simd, a.as_ptr().add(at * lanes)),
                    Vector::load(simd, b.as_ptr().add(at * lanes)),
                )
            };
            *sum = sum.add_conj_product(a, b);
        }
    }
    ((sums[0] + sums[1]) + (sums[2] + sums[3])).reduce_sum()
}
