//! Attention, a block of queries at a time, so that their scores stay in the cache.

use std::iter::zip;

use polyad_core::{DType, Dense};
use polyad_linalg::{MatMut, MatRef, gemm};
use polyad_runtime::{Result, Scratch, cost_of_cycles, grain, try_for_each_range};
use polyad_simd::vectorized;

use crate::rows::softmax_in_place;

/// The scores that are held at once, if that leaves enough queries to make the products efficient.
const MOST_SCORES: usize = 32 << 10;
const FEWEST_QUERIES: usize = 48;

/// An array of `[batch][heads][rows][columns]`.
struct Heads {
    first: *mut f32,
    strides: [isize; 4],
}

// SAFETY: the inputs are only read, and no two tasks write the same result.
unsafe impl Sync for Heads {}

impl Heads {
    fn of(x: &Dense, shape: [usize; 4]) -> Self {
        assert!(x.dtype() == DType::F32 && x.device().is_cpu() && x.layout().shape() == shape);
        let strides = x.layout().strides().try_into().expect("it has four axes");
        Self { first: x.operand().first().cast_mut().cast(), strides }
    }

    fn row(&self, index: [usize; 3]) -> *mut f32 {
        self.first.wrapping_offset(
            zip(index, self.strides).map(|(at, stride)| at as isize * stride).sum(),
        )
    }

    /// # Safety
    /// The matrix must lie within the array, which must outlive it.
    unsafe fn matrix<'a>(&self, first: [usize; 3], rows: usize, columns: usize) -> MatRef<'a, f32> {
        // SAFETY: the caller's promise.
        unsafe {
            MatRef::from_raw_parts(self.row(first), rows, columns, self.strides[2], self.strides[3])
        }
    }
}

/// `softmax(scale * queries @ keys + mask) @ values`, for arrays of four axes. `out` is
/// `[batch][queries][heads][values]`, in which the heads of a position lie side by side.
///
/// # Panics
/// Unless all are `f32` in main memory, with shapes that fit without broadcasting and are not empty. A
/// row of the mask must be contiguous.
pub fn attend(
    [queries, keys, values]: [&Dense; 3],
    scale: f32,
    mask: Option<&Dense>,
    out: &mut [f32],
) -> Result {
    let shape = |x: &Dense| <[usize; 4]>::try_from(x.layout().shape()).expect("it has four axes");
    let ([batch, heads, len, depth], [.., sources, width]) = (shape(queries), shape(values));
    let queries = Heads::of(queries, [batch, heads, len, depth]);
    let keys = Heads::of(keys, [batch, heads, depth, sources]);
    let values = Heads::of(values, [batch, heads, sources, width]);
    let mask = mask.map(|mask| Heads::of(mask, [batch, heads, len, sources]));
    assert!(mask.as_ref().is_none_or(|mask| mask.strides[3] == 1 || sources == 1));
    assert!(out.len() == batch * len * heads * width && !out.is_empty());
    let strides = [len * heads * width, width, heads * width, 1].map(|stride| stride as isize);
    let out = Heads { first: out.as_mut_ptr(), strides };

    let blocks = len.div_ceil((MOST_SCORES / sources).max(FEWEST_QUERIES));
    let height = len.div_ceil(blocks);
    let cost = cost_of_cycles(height * sources * (2 + (depth + width) / 16));
    try_for_each_range(batch * heads * blocks, grain(cost), &|items| {
        let mut scratch = Scratch::new(height * sources)?;
        for item in items {
            let (b, head, block) = (item / blocks / heads, item / blocks % heads, item % blocks);
            let (first, end) = (block * len / blocks, (block + 1) * len / blocks);
            let (rows, scores) = (end - first, &mut scratch[..(end - first) * sources]);
            // SAFETY: the shapes were checked, and each task has its own rows of `out`.
            let (queries, keys, values, results) = unsafe {
                (
                    queries.matrix([b, head, first], rows, depth),
                    keys.matrix([b, head, 0], depth, sources),
                    values.matrix([b, head, 0], sources, width),
                    MatMut::from_raw_parts(out.row([b, head, first]), rows, width, strides[2], 1),
                )
            };
            gemm(MatMut::row_major(scores, rows, sources), queries, keys, scale, 0.0)?;
            vectorized!(|| {
                if let Some(mask) = &mask {
                    for (row, scores) in zip(first.., scores.chunks_mut(sources)) {
                        // SAFETY: the row is within the mask, and contiguous.
                        let mask = unsafe {
                            std::slice::from_raw_parts(mask.row([b, head, row]), sources)
                        };
                        zip(scores, mask).for_each(|(score, term)| *score += term);
                    }
                }
                softmax_in_place(scores, sources);
            });
            gemm(results, MatRef::row_major(scores, rows, sources), values, 1.0, 0.0)?;
        }
        Ok(())
    })
}
