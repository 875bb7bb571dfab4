//! Work on what a mask picks, as work on whole arrays, which needs no count and can be fused.

use polyad_array::Array;
use polyad_core::layout::IndexMap;
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Primitive, ReduceOp};
use polyad_core::{AxisSet, DType, Result};

use super::simplify::Rewriter;
use crate::ir::Var;

/// A longer formula is not followed.
const DEEPEST: usize = 8;

impl Rewriter {
    /// The mask, if `var` is an element-wise function of single numbers and of what one mask picks.
    fn mask_of(&self, var: Var, depth: usize) -> Option<Var> {
        let (ArrayOp::Dynamic(op), inputs) = self.made_by(var)? else { return None };
        match op {
            _ if inputs.iter().any(|input| self.written.contains(input)) => None,
            DynamicOp::Compress => {
                let [x, mask] = [0, 1].map(|at| self.ty(inputs[at]));
                (x.shape == mask.shape && !x.is_dynamic() && x.size() > 0).then_some(inputs[1])
            }
            // It would refuse a negative exponent that the mask leaves out.
            DynamicOp::Kernel(Primitive::Binary { op: BinaryOp::Pow, dtype })
                if !dtype.is_inexact() =>
            {
                None
            }
            DynamicOp::Kernel(primitive) if primitive.is_elementwise() && depth < DEEPEST => {
                let mut masks = inputs
                    .iter()
                    .filter(|&&x| !self.ty(x).shape.is_empty())
                    .map(|&x| self.mask_of(x, depth + 1));
                let first = masks.next()??;
                masks.all(|mask| mask == Some(first)).then_some(first)
            }
            _ => None,
        }
    }

    /// The same function of the whole arrays.
    fn unmasked(&mut self, var: Var) -> Result<Var> {
        let operation = self.definition(var).map_or("index", |equation| equation.operation);
        match self.made_by(var).filter(|_| !self.ty(var).shape.is_empty()) {
            Some((ArrayOp::Dynamic(DynamicOp::Kernel(primitive)), inputs)) => {
                let inputs: Vec<_> =
                    inputs.into_iter().map(|x| self.unmasked(x)).collect::<Result<_>>()?;
                self.kernel(operation, primitive, &inputs)
            }
            Some((_, inputs)) => Ok(inputs[0]),
            None => Ok(var),
        }
    }

    /// The result of `op` without picking by a mask, if there is such a form. Its derivative would
    /// differ where the function is undefined.
    pub(super) fn without_compressing(
        &mut self,
        operation: &'static str,
        op: &DynamicOp,
        inputs: &[Var],
    ) -> Result<Option<Var>> {
        let picked = inputs[usize::from(*op == DynamicOp::Expand)];
        let Some(mask) = self.mask_of(picked, 0).filter(|_| !self.keeps_derivatives) else {
            return Ok(None);
        };
        let (shape, own) = (self.ty(mask).shape.clone(), self.ty(picked).dtype);
        let over_all = |op, dtype| Primitive::Reduce {
            op,
            dtype,
            axes: AxisSet::all(shape.len()),
            keep: false,
            skip_nan: false,
        };
        Ok(Some(match *op {
            DynamicOp::Length(_) => {
                self.kernel(operation, over_all(ReduceOp::Count, DType::Bool), &[mask])?
            }
            DynamicOp::Kernel(Primitive::Reduce {
                op: op @ (ReduceOp::Sum | ReduceOp::Count),
                dtype,
                axes,
                keep: false,
                skip_nan: false,
            }) if !axes.is_empty() => {
                let (whole, zero) =
                    (self.unmasked(picked)?, self.constant(Array::zeros(&[], own)?.into())?);
                let terms =
                    self.kernel(operation, Primitive::Select { dtype: own }, &[mask, whole, zero])?;
                self.kernel(operation, over_all(op, dtype), &[terms])?
            }
            DynamicOp::Expand if inputs[2] == mask && self.ty(inputs[0]).shape == shape => {
                let whole = self.unmasked(picked)?;
                let values = self.kernel(
                    operation,
                    Primitive::Select { dtype: own },
                    &[mask, whole, inputs[0]],
                )?;
                self.one(
                    operation,
                    ArrayOp::Update { view: IndexMap::identity(&shape), add: false },
                    &[inputs[0], values],
                )?
            }
            _ => return Ok(None),
        }))
    }
}
