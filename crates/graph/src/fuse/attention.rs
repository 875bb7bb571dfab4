//! Attention that is written out as two products and a softmax.

use polyad_array::{Array, raw};
use polyad_core::{DType, Order, Result};

use super::normalization::Axis;
use super::search::{ADD, Found, Index, Pattern, inputs, is, is_onnx};
use crate::layers::slices::{filled, is_plain};
use crate::nodes::{Call, Kernel};

/// Its inputs are the queries, the transposed keys, the values and any mask.
struct Attention {
    scale: f32,
    axis: Axis,
}

impl Kernel for Attention {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        let (all, mask) = ([c.array(0)?, c.array(1)?, c.array(2)?], c.optional(3)?);
        let rank = all[0].ndim();
        let are_plain =
            all.iter().copied().chain(mask).all(|x| is_plain(x, &[DType::F32]) && x.ndim() <= rank);
        if !are_plain
            || !(3..=4).contains(&rank)
            || !self.axis.is_last(rank)
            || all.iter().any(|x| x.ndim() < 2)
        {
            return Ok(None);
        }
        let (outer, [len, depth]) = all[0].shape().split_last_chunk().expect("it has the axes");
        let [sources, width] = all[2].shape().last_chunk().expect("it has the axes");
        let is_ragged = mask.is_some_and(|mask| mask.shape().last() != Some(sources));
        if !all[1].shape().ends_with(&[*depth, *sources]) || is_ragged {
            return Ok(None);
        }
        // With three axes, there is one head.
        let heads = |x: &Array, matrix: [usize; 2]| {
            let x = x.broadcast_to(&[outer, &matrix].concat())?;
            if rank == 3 { x.expand_dims(1) } else { Ok(x) }
        };
        let all = [
            heads(all[0], [*len, *depth])?,
            heads(all[1], [*depth, *sources])?,
            heads(all[2], [*sources, *width])?,
        ];
        let packed = |mask: &Array| {
            if mask.strides().last() == Some(&1) {
                Ok(mask.clone())
            } else {
                mask.contiguous(Order::C)
            }
        };
        let mask = mask.map(|mask| heads(&packed(mask)?, [*len, *sources])).transpose()?;
        let dense = |x| raw::as_dense(x).expect("it is not traced");
        let mixed =
            filled("attention", &[outer[0], *len, all[0].shape()[1], *width], DType::F32, |out| {
                Ok(polyad_infer::attend(
                    all.each_ref().map(dense),
                    self.scale,
                    mask.as_ref().map(dense),
                    out,
                )?)
            })?;
        if rank == 3 { mixed.squeeze(2) } else { mixed.swapaxes(1, 2) }.map(Some)
    }
}

pub(super) fn find(index: &Index, at: usize) -> Option<Found> {
    let (mut pattern, node) =
        Pattern::at(index, at).filter(|(_, node)| is(node, "MatMul") && is_onnx(node))?;
    let [shares, values] = inputs(node)?;
    let softmax = pattern.maker(shares, "Softmax")?;
    let ([scores], axis) = (inputs(softmax)?, Axis::of_softmax(softmax)?);
    let (([queries, keys], scale), mask) = match pattern.inputs(scores, ADD) {
        Some(terms) => {
            pattern.either(terms, |own, scores, mask| Some((product(own, scores)?, mask)))?
        }
        None => (product(&mut pattern, scores)?, ""),
    };
    Some(pattern.found(Attention { scale, axis }, &[queries, keys, values, mask]))
}

/// The factors of a matrix product, and the number that it is multiplied by.
fn product<'a>(pattern: &mut Pattern<'a>, name: &'a str) -> Option<([&'a str; 2], f32)> {
    let (name, scale) = pattern.scaled(name).unwrap_or((name, 1.0));
    // A product's kernel takes a factor of zero to mean that it need not read its operands.
    Some((pattern.inputs(name, "MatMul").filter(|_| scale.is_normal())?, scale))
}
