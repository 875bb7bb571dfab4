//! Simplifying the operations on lengths and positions that are known only at run time.

use polyad_array::Array;
use polyad_core::primitive::ArrayOp::Kernel;
use polyad_core::primitive::{ArrayOp, BinaryOp, DynamicOp, Primitive, ReduceOp, UNKNOWN, UnaryOp};
use polyad_core::{DType, Kind, Result};

use super::counted::known_integer;
use super::simplify::Rewriter;
use crate::ir::{Op, Var};

impl Rewriter {
    pub(super) fn length(&mut self, x: Var, axis: usize) -> Result<Var> {
        self.one("shape", ArrayOp::Dynamic(DynamicOp::Length(axis)), &[x])
    }

    /// The result of a dynamic operation in a cheaper form, if there is one.
    pub(super) fn dynamic(
        &mut self,
        operation: &'static str,
        op: &DynamicOp,
        inputs: &[Var],
    ) -> Result<Option<Var>> {
        use DynamicOp::{Assign, Length, Slice};
        let (x, ty) = (inputs[0], self.ty(inputs[0]).clone());
        let is_static =
            inputs.iter().all(|&var| !self.ty(var).is_dynamic() && self.ty(var).size() > 0);
        if let Some(result) = self.without_compressing(operation, op, inputs)? {
            return Ok(Some(result));
        }
        Ok(Some(match (op, self.made_by(x)) {
            (&DynamicOp::Exact(op), _) => return self.exact(op, [x, inputs[1]]),
            (DynamicOp::Keep, _)
                if self.definition(x).is_none_or(|own| {
                    own.op.can_run_early() || matches!(own.op, Op::Constant(_))
                }) =>
            {
                self.constant(Array::scalar(false).into())?
            }
            (&DynamicOp::Kernel(primitive), _) if is_static => {
                self.one(operation, Kernel(primitive), inputs)?
            }
            (&DynamicOp::Kernel(Primitive::Copy { dtype, order: None }), _)
                if dtype == ty.dtype =>
            {
                x
            }
            (&DynamicOp::Kernel(Primitive::Binary { op: BinaryOp::Pow, dtype }), _)
                if dtype == ty.dtype
                    && self.ty(inputs[1]).shape.is_empty()
                    && self.number(inputs[1]) == Some(2.0)
                    && dtype.kind() != Kind::Complex =>
            {
                self.kernel(operation, Primitive::Unary { op: UnaryOp::Square, dtype }, &[x])?
            }
            (
                &DynamicOp::Kernel(Primitive::Reduce {
                    op: ReduceOp::Mean,
                    dtype: dtype @ (DType::F32 | DType::F64),
                    axes,
                    keep,
                    skip_nan: false,
                }),
                _,
            ) => {
                let total = self.kernel(
                    operation,
                    Primitive::Reduce { op: ReduceOp::Sum, dtype, axes, keep, skip_nan: false },
                    &[x],
                )?;
                let mut count = self.constant(Array::scalar(1_i64).into())?;
                for axis in axes.iter() {
                    let len = self.length(x, axis)?;
                    count = self.binary(operation, BinaryOp::Multiply, DType::I64, [count, len])?;
                }
                self.binary(operation, BinaryOp::Divide, dtype, [total, count])?
            }
            (&Length(axis), _) if ty.shape[axis] != UNKNOWN => {
                self.constant(Array::scalar(ty.shape[axis] as i64).into())?
            }
            // Asking the operands lets the array itself be fused away.
            (&Length(axis), Some((ArrayOp::Dynamic(DynamicOp::Kernel(primitive)), operands)))
                if primitive.is_elementwise()
                    && !operands.iter().any(|var| self.written.contains(var)) =>
            {
                let mut whole = None;
                for operand in operands {
                    let own = (axis + self.ty(operand).shape.len()).checked_sub(ty.shape.len());
                    let Some(own) = own.filter(|&own| self.ty(operand).shape[own] != 1) else {
                        continue;
                    };
                    let len = self.length(operand, own)?;
                    whole = Some(match whole.filter(|&whole| whole != len) {
                        Some(whole) => {
                            let is_one = self.by_number("shape", BinaryOp::Equal, whole, 1.0)?;
                            self.kernel(
                                "shape",
                                Primitive::Select { dtype: DType::I64 },
                                &[is_one, len, whole],
                            )?
                        }
                        None => len,
                    });
                }
                return Ok(whole);
            }
            (&Length(axis), Some((ArrayOp::Require(..), operands)))
                if !self.written.contains(&operands[0]) =>
            {
                self.length(operands[0], axis)?
            }
            (Assign { path, add: false }, _)
                if self.made_by(inputs[1])
                    == Some((
                        ArrayOp::Dynamic(Slice(path.clone())),
                        [&[x], &inputs[2..]].concat(),
                    )) =>
            {
                x
            }
            (Slice(path), Some((ArrayOp::Dynamic(Assign { path: own, add: false }), operands)))
                if own == *path
                    && operands[2..] == inputs[1..]
                    && path.shape(&ty.shape)?.is_empty() =>
            {
                operands[1]
            }
            _ => return Ok(None),
        }))
    }

    /// The result of exact arithmetic, if both operands are known or one changes nothing.
    fn exact(&mut self, op: BinaryOp, [a, b]: [Var; 2]) -> Result<Option<Var>> {
        let neutral = Some(i64::from(op == BinaryOp::Multiply));
        let known = match (op, known_integer(self.definition(a)), known_integer(self.definition(b)))
        {
            (_, _, second) if second == neutral => return Ok(Some(a)),
            (BinaryOp::Add | BinaryOp::Multiply, first, _) if first == neutral => {
                return Ok(Some(b));
            }
            (BinaryOp::Add, Some(a), Some(b)) => a.checked_add(b),
            (BinaryOp::Subtract, Some(a), Some(b)) => a.checked_sub(b),
            (BinaryOp::Multiply, Some(a), Some(b)) => a.checked_mul(b),
            _ => None,
        };
        known.map(|known| self.constant(Array::scalar(known).into())).transpose()
    }
}
