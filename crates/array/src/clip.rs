//! Keeping values between bounds.

use std::ops::RangeInclusive;

use polyad_core::layout::broadcast_shapes;
use polyad_core::primitive::{BinaryOp, Primitive};
use polyad_core::{DType, Result, Scalar};

use polyad_cpu::direct;

use crate::apply::{apply, apply_direct};
use crate::elementwise::binary;
use crate::operand::{Term, common_dtype};
use crate::{Array, Operand};

impl Array {
    /// Each value, raised to `min` and then lowered to `max`. NaN anywhere gives NaN.
    ///
    /// An integer bound beyond an integer dtype's range is no bound at all. For a single bound, use
    /// [`maximum`](Self::maximum) or [`minimum`](Self::minimum).
    pub fn clip<'a, 'b>(
        &self,
        min: impl Into<Operand<'a>>,
        max: impl Into<Operand<'b>>,
    ) -> Result<Array> {
        clip(self, Some(min.into()), Some(max.into()))
    }
}

/// [`Array::clip`], with either bound optional.
pub fn clip(x: &Array, min: Option<Operand>, max: Option<Operand>) -> Result<Array> {
    let nearest = |bound: &Option<Operand>, is_min| match (bound, x.dtype().integer_range()) {
        (Some(bound), Some(range)) => within(bound, is_min, &range),
        _ => Ok(None),
    };
    let nearest = [nearest(&min, true)?, nearest(&max, false)?];
    let [min, max] = [(&nearest[0], &min), (&nearest[1], &max)].map(|bounds| match bounds {
        (Some(Bound::Known(whole)), _) => Some(Operand::from(*whole)),
        (Some(Bound::Held(array)), _) => Some(Operand::weak(array)),
        (None, given) => given.as_ref().map(Operand::from),
    });
    let clipped = match (min, max) {
        (None, None) => Ok(x.clone()),
        (Some(min), None) => x.maximum(min),
        (None, Some(max)) => x.minimum(max),
        (Some(min), Some(max)) => between(x, min, max),
    };
    clipped.map_err(|error| error.during("clip"))
}

/// [`clip`], in `dtype` if that is given. The array and the bounds are converted to it first.
pub fn clip_as(x: &Array, [min, max]: [Option<Operand>; 2], dtype: Option<DType>) -> Result<Array> {
    let Some(dtype) = dtype else { return clip(x, min, max) };
    // A number that takes the dtype stays a number, since it may lie beyond the dtype's range.
    let [min, max] = [min, max].map(|bound| match bound {
        Some(bound) if bound.term().dtype_beside(dtype) != dtype => {
            bound.to_array("clip", dtype).map(|array| Some(array.into()))
        }
        ready => Ok(ready),
    });
    clip(&Operand::from(x).to_array("clip", dtype)?, min?, max?)
}

enum Bound {
    Known(i128),
    Held(Array),
}

/// If `bound` is a weak integer, limits it so that it fits the dtype of `range`: a minimum is
/// raised to the start of the range, and a maximum is lowered to its end. Clipping gives the same
/// result with the limited bound.
fn within(bound: &Operand, is_min: bool, range: &RangeInclusive<i128>) -> Result<Option<Bound>> {
    let limited = |whole: i128| match is_min {
        true => whole.max(*range.start()),
        false => whole.min(*range.end()),
    };
    Ok(match bound.term() {
        Term::Weak(Scalar::Int(whole)) => Some(Bound::Known(limited(whole))),
        Term::Weak(Scalar::LargeInt(huge)) if is_min == (huge < 0.0) => {
            Some(Bound::Known(if is_min { *range.start() } else { *range.end() }))
        }
        Term::WeakArray(array) => {
            let Some(own) = array.dtype().integer_range() else { return Ok(None) };
            Some(Bound::Held(match is_min {
                true => array.maximum(limited(*own.start()))?,
                false => array.minimum(limited(*own.end()))?,
            }))
        }
        _ => None,
    })
}

/// Clips to both bounds. If that takes two steps, the first already has the result's dtype and shape, so that the
/// second can work in place.
fn between(x: &Array, min: Operand, max: Operand) -> Result<Array> {
    let dtype = common_dtype(&[Term::Typed(x.into()), min.term(), max.term()], DType::promote);
    let min = min.fitted("clip", dtype)?;
    if !dtype.is_complex() && !max.is_weak_array() {
        let inputs = [x.into(), min.term().input("clip", dtype)?, max.term().input("clip", dtype)?];
        if let Some(clipped) =
            apply_direct("clip", &inputs, |operands| direct::clip(dtype, operands))
        {
            return clipped;
        }
    }
    let arrays = || [Some(x), min.array(), max.array()].into_iter().flatten();
    let whole = match arrays().any(Array::is_dynamic) {
        true => x.clone(),
        false => x.broadcast_to(&broadcast_shapes("clip", arrays().map(Array::shape))?)?,
    };
    let inputs = [(&whole).into(), min.term().input("clip", dtype)?];
    let raised = apply("clip", Primitive::Binary { op: BinaryOp::Maximum, dtype }, &inputs)?;
    binary(BinaryOp::Minimum, raised.into(), max)
}
