//! Computing both arms of a small branch and choosing a result, which spares the CPU a guess.

use std::iter::zip;

use polyad_array::Array;
use polyad_compiler::Sweep;
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Primitive};
use polyad_core::{DType, Result};

use super::counted::known_integer;
use super::prune::pruned;
use super::role::cost_of;
use super::simplify::Rewriter;
use crate::ir::{Equation, Op, Program, Type, Var};

/// The most operations in the two arms together.
const MOST: usize = 8;

/// The number of an arm's operations, if each is quick arithmetic on single numbers.
fn size(arm: &Program) -> Option<usize> {
    use BinaryOp::*;
    let is_number = |&var: &Var| matches!(&arm.types[var], Type::Array(ty) if ty.shape.is_empty() && Sweep::can_hold(ty.dtype));
    let definitions = arm.definitions();
    let compares = arm.equations.iter().any(|own| matches!(own.op, Op::Array(ArrayOp::Kernel(Primitive::Binary { op, .. })) if op.is_comparison()));
    let size = |Equation { op, inputs, outputs, .. }: &Equation| match op {
        _ if !inputs.iter().chain(outputs).all(is_number) => None,
        Op::Constant(_) => Some(0),
        // A sum that a comparison depends on is better left where it tells the kernel a range.
        Op::Array(ArrayOp::Dynamic(DynamicOp::Exact(op))) => {
            let is_by_constant =
                inputs.iter().any(|&var| known_integer(definitions[var]).is_some());
            (!compares && (*op != Multiply || is_by_constant)).then_some(1)
        }
        Op::Array(ArrayOp::Kernel(Primitive::Binary {
            op:
                BitwiseAnd | BitwiseOr | BitwiseXor | BitwiseLeftShift | BitwiseRightShift | LogicalAnd
                | LogicalOr,
            ..
        })) => Some(1),
        Op::Array(ArrayOp::Kernel(primitive)) => (cost_of(primitive) == 1).then_some(1),
        _ => None,
    };
    arm.outputs.iter().all(is_number).then(|| arm.equations.iter().map(size).sum())?
}

impl Rewriter {
    /// The results of a branch without the branch, if its `arms` are small. The first operand is the condition.
    pub(super) fn speculated(
        &mut self,
        operation: &'static str,
        arms: [&Program; 2],
        operands: &[Var],
    ) -> Result<Option<Vec<Var>>> {
        if self.keeps_derivatives {
            return Ok(None);
        }
        let (arms, condition) = (arms.map(pruned), operands[0]);
        if arms.iter().map(size).sum::<Option<usize>>().is_none_or(|size| size > MOST) {
            return Ok(None);
        }
        let choose = |own: &mut Self, [yes, no]: [Var; 2]| match yes == no {
            true => Ok(yes),
            false => own.kernel(
                operation,
                Primitive::Select { dtype: own.ty(yes).dtype },
                &[condition, yes, no],
            ),
        };
        // Where its arm is not taken, exact arithmetic gets a zero, and so cannot overflow. A sum is then
        // its first operand, which this records.
        let mut sums = Vec::new();
        let mut results = |taken: usize| {
            arms[taken].interpret(operands[1..].to_vec(), |equation, mut inputs| {
                let exact = if let Op::Array(ArrayOp::Dynamic(DynamicOp::Exact(op))) = equation.op {
                    Some(op)
                } else {
                    None
                };
                let is_sum = exact.is_some_and(|op| op != BinaryOp::Multiply);
                let given = inputs.clone();
                if exact.is_some() {
                    let guarded =
                        usize::from(is_sum || known_integer(self.definition(inputs[0])).is_some());
                    let mut terms = [self.constant(Array::zeros(&[], DType::I64)?.into())?; 2];
                    terms[taken] = inputs[guarded];
                    inputs[guarded] = choose(self, terms)?;
                }
                let (first, outputs) = (inputs.first().copied(), self.add(equation, inputs)?);
                if exact == Some(BinaryOp::Multiply) {
                    // That product is only the check, so that the result need not wait for the condition.
                    self.one(operation, ArrayOp::Dynamic(DynamicOp::Keep), &outputs)?;
                    return Ok(vec![self.binary(
                        operation,
                        BinaryOp::Multiply,
                        DType::I64,
                        [given[0], given[1]],
                    )?]);
                }
                sums.extend(first.filter(|_| is_sum).map(|first| (taken, outputs[0], first)));
                Ok(outputs)
            })
        };
        let (yes, no) = (results(0)?, results(1)?);
        let joined = |(yes, no): (Var, Var)| match (
            sums.contains(&(0, yes, no)),
            sums.contains(&(1, no, yes)),
        ) {
            (true, _) => Ok(yes),
            (_, true) => Ok(no),
            _ => choose(self, [yes, no]),
        };
        zip(yes, no).map(joined).collect::<Result<_>>().map(Some)
    }
}
