//! Arithmetic on single complex numbers as arithmetic on their parts, which fit in registers.

use polyad_array::Array;
use polyad_core::primitive::{ArrayOp, BinaryOp, Primitive, UnaryOp};
use polyad_core::{DType, Result};

use super::simplify::Rewriter;
use crate::ir::Var;

impl Rewriter {
    /// The real and imaginary parts of `x`, as `dtype`.
    fn parts(&mut self, operation: &'static str, x: Var, dtype: DType) -> Result<[Var; 2]> {
        let parts = match self.ty(x).dtype.is_complex() {
            true => [
                self.one(operation, ArrayOp::Part(0), &[x])?,
                self.one(operation, ArrayOp::Part(1), &[x])?,
            ],
            false => [x, self.constant(Array::zeros(&[], dtype)?.into())?],
        };
        let mut converted =
            |part| self.kernel(operation, Primitive::Copy { dtype, order: None }, &[part]);
        Ok([converted(parts[0])?, converted(parts[1])?])
    }

    /// The result of `op` by the formula that its eager kernel has, if it is such arithmetic.
    pub(super) fn of_complex_number(
        &mut self,
        operation: &'static str,
        op: &ArrayOp,
        inputs: &[Var],
    ) -> Result<Option<Var>> {
        use BinaryOp::{Add, Hypot, Multiply, Subtract};
        use UnaryOp::{Abs, Conj, Negative, Square};
        if self.keeps_derivatives || inputs.iter().any(|&x| !self.ty(x).shape.is_empty()) {
            return Ok(None);
        }
        let (primitive, dtype) = match (op, self.made_by(inputs[0])) {
            (&ArrayOp::Part(part), Some((ArrayOp::Complex, parts)))
                if self.ty(parts[part]).dtype == self.ty(inputs[0]).dtype.to_real() =>
            {
                return Ok(Some(parts[part]));
            }
            (
                &ArrayOp::Kernel(
                    primitive @ (Primitive::Binary { op: Add | Subtract | Multiply, dtype }
                    | Primitive::Unary { op: Abs | Conj | Negative | Square, dtype }
                    | Primitive::Copy { dtype, order: None }),
                ),
                _,
            ) if dtype.is_complex()
                && (!matches!(primitive, Primitive::Copy { .. })
                    || self.ty(inputs[0]).dtype != dtype) =>
            {
                (primitive, dtype.to_real())
            }
            _ => return Ok(None),
        };
        let ([a, b], [c, d]) = (
            self.parts(operation, inputs[0], dtype)?,
            self.parts(operation, inputs[inputs.len() - 1], dtype)?,
        );
        let binary = |own: &mut Self, op, a, b| own.binary(operation, op, dtype, [a, b]);
        let negated = |own: &mut Self, x| {
            own.kernel(operation, Primitive::Unary { op: Negative, dtype }, &[x])
        };
        let parts = match primitive {
            Primitive::Binary { op: Multiply, .. } | Primitive::Unary { op: Square, .. } => {
                let (ac, bd) = (binary(self, Multiply, a, c)?, binary(self, Multiply, b, d)?);
                let (ad, bc) = (binary(self, Multiply, a, d)?, binary(self, Multiply, b, c)?);
                [binary(self, Subtract, ac, bd)?, binary(self, Add, ad, bc)?]
            }
            Primitive::Binary { op, .. } => [binary(self, op, a, c)?, binary(self, op, b, d)?],
            Primitive::Unary { op: Abs, .. } => return binary(self, Hypot, a, b).map(Some),
            Primitive::Unary { op: Conj, .. } => [a, negated(self, b)?],
            Primitive::Unary { .. } => [negated(self, a)?, negated(self, b)?],
            _ => [a, b],
        };
        self.one(operation, ArrayOp::Complex, &parts).map(Some)
    }
}
