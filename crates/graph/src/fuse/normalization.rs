//! Layer norms and softmaxes along the last axis.

use polyad_array::Array;
use polyad_core::{DType, Order, Result};

use super::search::{ADD, Found, Index, Pattern, float, inputs, int, is, is_onnx};
use crate::layers::slices::{elements, filled, is_plain};
use crate::nodes::{Attribute, Call, Kernel, ModelNode};

/// An axis as a node gives it, which may count from either end.
#[derive(Clone, Copy)]
pub(super) struct Axis(i64);

impl Axis {
    pub(super) fn of_softmax(node: &ModelNode) -> Option<Self> {
        int(node, "axis", if is_onnx(node) && node.version < 13 { 1 } else { -1 }).map(Self)
    }

    pub(super) fn is_last(self, rank: usize) -> bool {
        rank > 0 && [-1, rank as i64 - 1].contains(&self.0)
    }
}

struct Softmax(Axis);

impl Kernel for Softmax {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        by_rows("softmax", c.array(0)?, self.0, polyad_infer::softmax)
    }
}

/// Its inputs are the values, the scale and the shift.
struct LayerNorm {
    axis: Axis,
    epsilon: f32,
}

impl Kernel for LayerNorm {
    fn run(&self, c: &Call) -> Result<Option<Array>> {
        let (x, scale, shift) =
            (c.array(0)?, c.array(1)?.contiguous(Order::C)?, c.array(2)?.contiguous(Order::C)?);
        let fits = |vector: &Array| {
            is_plain(vector, &[DType::F32])
                && vector.ndim() == 1
                && x.shape().ends_with(vector.shape())
        };
        if !fits(&scale) || !fits(&shift) {
            return Ok(None);
        }
        by_rows("layer norm", x, self.axis, |x, _, out| {
            polyad_infer::layer_norm(x, [&scale, &shift].map(elements), self.epsilon, out)
        })
    }
}

/// What `kernel` makes of the rows of `x` and their length, if `axis` runs along them.
fn by_rows(
    name: &'static str,
    x: &Array,
    axis: Axis,
    kernel: impl FnOnce(&[f32], usize, &mut [f32]),
) -> Result<Option<Array>> {
    if !is_plain(x, &[DType::F32]) || !axis.is_last(x.ndim()) {
        return Ok(None);
    }
    let x = x.contiguous(Order::C)?;
    let fill = |out: &mut [f32]| {
        kernel(elements(&x), x.shape()[x.ndim() - 1], out);
        Ok(())
    };
    filled(name, x.shape(), DType::F32, fill).map(Some)
}

pub(super) fn find(index: &Index, at: usize) -> Option<Found> {
    let (mut pattern, node) = Pattern::at(index, at)?;
    if is(node, "Softmax") {
        return Some(pattern.found(Softmax(Axis::of_softmax(node)?), &inputs::<1>(node)?));
    }
    if is(node, "LayerNormalization") && int(node, "stash_type", 1)? == 1 {
        let norm = LayerNorm {
            axis: Axis(int(node, "axis", -1)?),
            epsilon: float(node, "epsilon", 1e-5)?,
        };
        return Some(pattern.found(norm, &inputs::<3>(node)?));
    }
    let (norm, operands) =
        pattern.either(inputs(node).filter(|_| is(node, ADD))?, |own, scaled, shift| {
            let factors = own.inputs(scaled, "Mul")?;
            own.either(factors, |own, normal, scale| {
                let (norm, x) = standardized(own, normal)?;
                Some((norm, [x, scale, shift]))
            })
        })?;
    Some(pattern.found(norm, &operands))
}

/// `(x - mean) / sqrt(mean((x - mean) ** 2) + epsilon)`.
fn standardized<'a>(pattern: &mut Pattern<'a>, name: &str) -> Option<(LayerNorm, &'a str)> {
    let [centred, spread] = pattern.inputs(name, "Div")?;
    let [padded] = pattern.inputs(spread, "Sqrt")?;
    let (variance, epsilon) = pattern.with_number(padded, ADD)?;
    let (squares, axis) = mean(pattern, variance)?;
    let is_square = match pattern.inputs(squares, "Pow") {
        Some([base, power]) => base == centred && pattern.index.number(power)? == 2.0,
        None => pattern.inputs(squares, "Mul")? == [centred; 2],
    };
    let [x, centre] = pattern.inputs(centred, "Sub")?;
    (is_square && mean(pattern, centre)? == (x, axis))
        .then_some((LayerNorm { axis: Axis(axis), epsilon }, x))
}

/// The operand of a mean, and the one axis that it keeps with length one.
fn mean<'a>(pattern: &mut Pattern<'a>, name: &str) -> Option<(&'a str, i64)> {
    let node =
        pattern.maker(name, "ReduceMean").filter(|node| int(node, "keepdims", 1) == Some(1))?;
    match (&node.inputs[..], node.attribute("axes")) {
        ([x], Some(Attribute::Ints(axes))) if axes.len() == 1 => Some((x, axes[0])),
        ([x, axes], None) => Some((x, pattern.index.constant(axes)?.item().ok()?)),
        _ => None,
    }
}
