//! Recognising a loop that counts up by one to a bound.

use polyad_core::DType;
use polyad_core::primitive::{ArrayOp, ArrayType, BinaryOp, DynamicOp, Primitive};

use super::simplify::uniform;
use crate::ir::{Equation, Loop, Op, Trips, Type};

#[derive(Clone, Copy)]
pub(super) struct Counted {
    /// The counter's position among the operands.
    pub counter: usize,
    pub bound: Bound,
}

#[derive(Clone, Copy)]
pub(super) enum Bound {
    Known(i64),
    /// The fixed operand at this position.
    Operand(usize),
}

/// The value of a constant integer.
pub(super) fn known_integer(definition: Option<&Equation>) -> Option<i64> {
    uniform(definition?).filter(|x| x.dtype().is_integer())?.item().ok()
}

/// The arithmetic that `op` does, if it is of `I64`, whether or not it checks for overflow.
pub(super) fn integer_arithmetic(op: &Op) -> Option<BinaryOp> {
    let Op::Array(
        ArrayOp::Dynamic(DynamicOp::Exact(op))
        | ArrayOp::Kernel(Primitive::Binary { op, dtype: DType::I64 }),
    ) = *op
    else {
        return None;
    };
    Some(op)
}

impl Counted {
    pub(super) fn of(node: &Loop) -> Option<Self> {
        let Trips::While(test) = &node.trips else { return None };
        let (in_test, in_body) = (test.definitions(), node.body.definitions());
        let Equation { op, inputs, .. } =
            in_test[test.outputs[0]].filter(|_| !test.has_effects())?;
        let are_integers = inputs
            .iter()
            .all(|&var| test.types[var] == Type::Array(ArrayType::new(DType::I64, &[])));
        (integer_arithmetic(op) == Some(BinaryOp::Less) && are_integers).then_some(())?;
        let position = |at: usize| test.inputs.iter().position(|&var| var == inputs[at]);
        let counter = position(0)?;
        let bound = known_integer(in_test[inputs[1]])
            .map(Bound::Known)
            .or(position(1).filter(|&at| at < node.fixed).map(Bound::Operand))?;
        let step = in_body[node.body.outputs[counter.checked_sub(node.state_start())?]]?;
        let rises_by_one = integer_arithmetic(&step.op) == Some(BinaryOp::Add)
            && step.inputs[0] == node.body.inputs[counter]
            && known_integer(in_body[step.inputs[1]]) == Some(1);
        rises_by_one.then_some(Self { counter, bound })
    }
}
