//! The triangles of matrices.

use polyad_core::{Dense, Operand, Result};
use polyad_runtime::{chunk_len, for_each_item, grain};

use super::allocate;
use crate::block::{bytes, contents};
use crate::execute::assert_in_main_memory;

/// Each matrix with only the elements on and below a diagonal if `is_lower`, or else only those above
/// it. The rest are zeros.
///
/// # Panics
/// Unless `x` is a stack of matrices in C order, and is not empty.
pub fn triangle(x: Operand, offset: isize, is_lower: bool) -> Result<Dense> {
    assert_in_main_memory([&x]);
    let &[.., rows, columns] = x.shape() else { panic!("{x:?} holds no matrix") };
    let mut result = allocate(x.dtype(), x.shape(), false)?;
    let (from, itemsize) = (bytes(&x), x.dtype().itemsize());
    let row_bytes = columns * itemsize;
    let per_task = chunk_len(from.len() / row_bytes, grain(2 * row_bytes));
    let tasks = contents::<u8>(&mut result)
        .chunks_mut(per_task * row_bytes)
        .zip(from.chunks(per_task * row_bytes));
    for_each_item(tasks.enumerate(), |(task, (to, from))| {
        let numbers = (0..rows).cycle().skip(task * per_task % rows);
        for ((to, from), row) in to.chunks_mut(row_bytes).zip(from.chunks(row_bytes)).zip(numbers) {
            let split = (row as isize + 1).saturating_add(offset).clamp(0, columns as isize)
                as usize
                * itemsize;
            let (kept, zeroed) =
                if is_lower { (0..split, split..row_bytes) } else { (split..row_bytes, 0..split) };
            to[kept.clone()].copy_from_slice(&from[kept]);
            to[zeroed].fill(0);
        }
    });
    Ok(result)
}
