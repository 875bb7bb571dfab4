//! The matrix product.

use polyad_array::Array;
use polyad_core::{Layout, Result};

use super::Step;

pub(super) fn matmul(step: &mut Step, g: &Array) -> Result<()> {
    let (a, b) = (step.input(0), step.input(1));
    step.give(0, || summed_product(g, &b.matrix_transpose()?, a))?;
    step.give(1, || summed_product(&a.matrix_transpose()?, g, b))
}

/// `left @ right`, as the cotangent of `operand`. If the whole stack shares one such matrix, the
/// stack is merged into the product's inner axis, so the separate products are never stored.
fn summed_product(left: &Array, right: &Array, operand: &Array) -> Result<Array> {
    let split =
        |x: &Array| x.shape().split_last_chunk().map(|(stack, &matrix)| (stack.to_vec(), matrix));
    let [Some((left_stack, [rows, inner])), Some((right_stack, [_, columns])), Some((own, _))] =
        [left, right, operand].map(split)
    else {
        unreachable!("the primitive takes matrices");
    };
    let stack = Layout::broadcast_shapes(&[&left_stack, &right_stack])?;
    let count: usize = stack.iter().product();
    if count <= 1 || own.iter().any(|&len| len != 1) {
        return left.matmul(right);
    }
    let left = left.broadcast_to(&[&stack[..], &[rows, inner]].concat())?.matrix_transpose()?;
    let right = right.broadcast_to(&[&stack[..], &[inner, columns]].concat())?;
    left.reshape(&[count * inner, rows])?
        .matrix_transpose()?
        .matmul(&right.reshape(&[count * inner, columns])?)
}
