//! Folding constants, sharing repeated work, and rewriting what has a cheaper form.
//!
//! No rewrite changes which results are NaN or infinite, so `x * 0` and `x - x` stay as they are.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_core::layout::IndexMap;
use polyad_core::primitive::ArrayOp::Kernel;
use polyad_core::primitive::{
    ArrayOp, ArrayType, BinaryOp, DynamicOp, Fused, Primitive, ReduceOp, UnaryOp,
};
use polyad_core::{AxisSet, DType, Device, Kind, Result};

use super::ownership::is_write;
use super::role::cost_of;
use crate::ir::{Equation, Op, Program, Type, Value, Var};

pub(super) fn simplified(program: &Program, keeps_derivatives: bool) -> Result<Program> {
    let mut rewriter = Rewriter { keeps_derivatives, ..Rewriter::default() };
    rewriter.program.inputs =
        program.input_types().into_iter().map(|ty| rewriter.program.var(ty)).collect();
    rewriter.program.outputs = rewriter.replay(program, rewriter.program.inputs.clone())?;
    rewriter.program.owns_inputs = program.owns_inputs;
    Ok(rewriter.program)
}

#[derive(Default)]
pub(super) struct Rewriter {
    /// Whether the result must also have the same derivatives.
    pub keeps_derivatives: bool,
    pub program: Program,
    /// The equation that sets each variable, by its number.
    definitions: HashMap<Var, usize>,
    /// The equations so far, by their inputs and by the view if they are one.
    seen: HashMap<(Vec<Var>, Option<IndexMap>), Vec<usize>>,
    /// The arrays that may have been written in place. A later read would force a copy of all of one.
    pub written: HashSet<Var>,
    /// Constants that are small or repeat one element, by their type and bytes.
    constants: HashMap<(ArrayType, Vec<u8>), Var>,
}

/// A constant with at most so many elements costs little to compute or to compare.
const SMALL: usize = 1 << 12;
/// An array with so many elements does not stay in the cache.
const LARGE: usize = 1 << 16;

/// The value of a constant that is one element, or a broadcast of one.
pub(super) fn uniform(equation: &Equation) -> Option<Array> {
    let Op::Constant(Value::Array(array)) = &equation.op else { return None };
    raw::without_repeats(array)
        .ok()
        .filter(|distinct| distinct.size() == 1)?
        .to_device(Device::Cpu)
        .ok()
}

impl Rewriter {
    pub(super) fn replay(&mut self, source: &Program, inputs: Vec<Var>) -> Result<Vec<Var>> {
        source.interpret(inputs, |equation, inputs| self.add(equation, inputs))
    }

    /// Adds what an equation computes from other `inputs`.
    pub(super) fn add(
        &mut self,
        Equation { operation, op, .. }: &Equation,
        inputs: Vec<Var>,
    ) -> Result<Vec<Var>> {
        match op {
            Op::Array(op) => self.array(operation, op.clone(), inputs),
            Op::Constant(value) => Ok(vec![self.constant(value.clone())?]),
            Op::Call(callee) => self.replay(callee, inputs),
            Op::Custom(_) if self.keeps_derivatives => self.push(operation, op.clone(), inputs),
            Op::Custom(custom) => self.replay(custom.program().expect("it is staged"), inputs),
            Op::Cond([yes, no]) => {
                let (yes, no) = (self.nested(yes)?, self.nested(no)?);
                match self.speculated(operation, [&yes, &no], &inputs)? {
                    Some(results) => Ok(results),
                    None => self.push(operation, Op::Cond([yes, no]), inputs),
                }
            }
            Op::Loop(node) => self.repeated(operation, node, inputs),
            Op::List(_) | Op::Eager(_) => self.push(operation, op.clone(), inputs),
        }
    }

    pub(super) fn nested(&self, program: &Program) -> Result<Arc<Program>> {
        simplified(program, self.keeps_derivatives).map(Arc::new)
    }

    pub(super) fn push(
        &mut self,
        operation: &'static str,
        op: Op,
        inputs: Vec<Var>,
    ) -> Result<Vec<Var>> {
        match &op {
            Op::Cond(_) => self.written.extend(&inputs),
            Op::Loop(node) => self.written.extend(&inputs[node.state_start()..]),
            _ => self.written.extend(is_write(&op).then(|| inputs[0])),
        }
        let outputs = self.program.push(operation, op, inputs)?;
        self.definitions.extend(outputs.iter().map(|&var| (var, self.program.equations.len() - 1)));
        Ok(outputs)
    }

    pub(super) fn constant(&mut self, value: Value) -> Result<Var> {
        let key = match &value {
            Value::Array(x) => {
                let distinct = Some(raw::without_repeats(x)?).filter(|distinct| {
                    distinct.size() == 1
                        || distinct.size() == x.size() && x.size() <= SMALL && x.device().is_cpu()
                });
                distinct.and_then(|distinct| {
                    Some((ArrayType::new(x.dtype(), x.shape()), distinct.as_bytes()?.to_vec()))
                })
            }
            _ => None,
        };
        if let Some(&var) = key.as_ref().and_then(|key| self.constants.get(key)) {
            return Ok(var);
        }
        let var = self.push("constant", Op::Constant(value), Vec::new())?[0];
        self.constants.extend(key.map(|key| (key, var)));
        Ok(var)
    }

    pub(super) fn definition(&self, var: Var) -> Option<&Equation> {
        self.definitions.get(&var).map(|&at| &self.program.equations[at])
    }

    /// The operation on arrays that sets `var`, and its inputs.
    pub(super) fn made_by(&self, var: Var) -> Option<(ArrayOp, Vec<Var>)> {
        let Equation { op: Op::Array(op), inputs, .. } = self.definition(var)? else { return None };
        Some((op.clone(), inputs.clone()))
    }

    pub(super) fn ty(&self, var: Var) -> &ArrayType {
        self.program.types[var].array()
    }

    /// The real number that `var` holds throughout, if it is such a constant.
    pub(super) fn number(&self, var: Var) -> Option<f64> {
        let element = uniform(self.definition(var)?).filter(|x| !x.dtype().is_complex())?;
        Some(element.to_scalar().ok()?.to_f64())
    }

    fn array(
        &mut self,
        operation: &'static str,
        op: ArrayOp,
        inputs: Vec<Var>,
    ) -> Result<Vec<Var>> {
        if let Some(folded) = self.folded(operation, &op, &inputs)? {
            return Ok(vec![self.constant(folded.into())?]);
        }
        if let Some(var) = self.rewritten(operation, &op, &inputs)? {
            return Ok(vec![var]);
        }
        let key = (inputs, if let ArrayOp::View(view) = &op { Some(view.clone()) } else { None });
        let mut alike =
            self.seen.get(&key).into_iter().flatten().map(|&at| &self.program.equations[at]);
        if let Some(earlier) =
            alike.find(|earlier| matches!(&earlier.op, Op::Array(own) if *own == op))
        {
            return Ok(earlier.outputs.clone());
        }
        let outputs = self.push(operation, Op::Array(op), key.0.clone())?;
        self.seen.entry(key).or_default().push(self.program.equations.len() - 1);
        Ok(outputs)
    }

    pub(super) fn one(
        &mut self,
        operation: &'static str,
        op: ArrayOp,
        inputs: &[Var],
    ) -> Result<Var> {
        Ok(self.array(operation, op, inputs.to_vec())?[0])
    }

    /// The result, if it follows from constants and takes little more memory than they do.
    fn folded(
        &self,
        operation: &'static str,
        op: &ArrayOp,
        inputs: &[Var],
    ) -> Result<Option<Array>> {
        let constant = |&var: &Var| match &self.definition(var)?.op {
            Op::Constant(Value::Array(array)) => Some(array.clone()),
            _ => None,
        };
        let Some(arrays) = inputs.iter().map(constant).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        if !Op::Array(op.clone()).can_run_early() {
            return Ok(None);
        }
        let result = op
            .results(operation, &Vec::from_iter(inputs.iter().map(|&var| self.ty(var))))?
            .remove(0);
        let distinct: Vec<_> = arrays.iter().map(raw::without_repeats).collect::<Result<_>>()?;
        let held: usize = distinct.iter().map(Array::size).sum();
        match op {
            Kernel(primitive) if primitive.is_elementwise() && held == distinct.len() => {
                raw::perform_one(operation, op.clone(), distinct)?
                    .broadcast_to(&result.shape)
                    .map(Some)
            }
            _ if matches!(op, ArrayOp::View(_)) || result.size() <= held.max(SMALL) => {
                raw::perform_one(operation, op.clone(), arrays).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// The result in a cheaper form, if there is one.
    fn rewritten(
        &mut self,
        operation: &'static str,
        op: &ArrayOp,
        inputs: &[Var],
    ) -> Result<Option<Var>> {
        let (x, ty) = (inputs[0], self.ty(inputs[0]).clone());
        if let Some(result) = self.of_complex_number(operation, op, inputs)? {
            return Ok(Some(result));
        }
        let sets_all = match op {
            ArrayOp::Update { view, add: false } => *view == IndexMap::identity(&ty.shape),
            ArrayOp::Dynamic(DynamicOp::Assign { path, add: false }) => path.0.is_empty(),
            _ => false,
        };
        // What a write made of the array is in its memory already.
        if sets_all
            && let Some(write) = self.definition(inputs[1])
            && is_write(&write.op)
            && write.inputs[0] == x
        {
            return Ok(Some(inputs[1]));
        }
        if let ArrayOp::Dynamic(op) = op {
            return self.dynamic(operation, op, inputs);
        }
        let inner = self.definition(x).and_then(|inner| {
            if let Op::Array(op) = &inner.op { Some((op.clone(), inner.inputs[0])) } else { None }
        });
        Ok(Some(match (op, inner) {
            (
                ArrayOp::StopGradient | ArrayOp::AsNorm { .. } | Kernel(Primitive::Reduce { .. }),
                _,
            ) if self.keeps_derivatives => return Ok(None),
            (ArrayOp::StopGradient | ArrayOp::AsNorm { .. }, _) => x,
            (ArrayOp::Require(..), _) if self.number(inputs[1]) == Some(1.0) => x,
            (
                &Kernel(
                    Primitive::Copy { dtype, order: None }
                    | Primitive::Unary { op: UnaryOp::Positive, dtype },
                ),
                _,
            ) if dtype == ty.dtype => x,
            (ArrayOp::View(view), _) if *view == IndexMap::identity(&ty.shape) => x,
            (ArrayOp::Update { view, add: false }, _)
                if self.made_by(inputs[1]) == Some((ArrayOp::View(view.clone()), vec![x])) =>
            {
                x
            }
            (ArrayOp::View(view), Some((ArrayOp::View(inner), source)))
                if !self.written.contains(&source) =>
            {
                self.one(operation, ArrayOp::View(inner.then(view)), &[source])?
            }
            (ArrayOp::Reshape(_), Some((ArrayOp::Reshape(_), source)))
                if !self.written.contains(&source) =>
            {
                self.one(operation, op.clone(), &[source])?
            }
            (ArrayOp::Reshape(shape), _) => {
                let Some(view) = IndexMap::regrouping(&ty.shape, shape) else { return Ok(None) };
                self.one(operation, ArrayOp::View(view), &[x])?
            }
            (Kernel(Primitive::Unary { op: UnaryOp::Negative, .. }), Some((inner, source)))
                if inner == *op && *self.ty(source) == ty && !self.written.contains(&source) =>
            {
                source
            }
            (&Kernel(Primitive::Binary { op, dtype }), _) => {
                return self.with_number(operation, op, dtype, [x, inputs[1]]);
            }
            // As a sum, this product takes in the work that makes its matrix, which is then never stored.
            (
                &Kernel(Primitive::Matmul { dtype: dtype @ (DType::F32 | DType::F64) }),
                Some((Kernel(producer), _)),
            ) if ty.shape.len() == 2
                && ty.size() >= LARGE
                && ty.shape[1] >= 64
                && self.ty(inputs[1]).shape[..] == [ty.shape[1], 1]
                && cost_of(&producer) == 1 =>
            {
                let row = self.one(
                    operation,
                    ArrayOp::Reshape([1, ty.shape[1]][..].into()),
                    &[inputs[1]],
                )?;
                let products = self.binary(operation, BinaryOp::Multiply, dtype, [x, row])?;
                let sum = Primitive::Reduce {
                    op: ReduceOp::Sum,
                    dtype,
                    axes: [1].into_iter().collect(),
                    keep: true,
                    skip_nan: false,
                };
                self.one(operation, Kernel(sum), &[products])?
            }
            // A sum of one product can fuse. It starts from zero, as any sum does.
            (&Kernel(Primitive::Matmul { dtype }), _) if ty.shape.last() == Some(&1) => {
                let product = self.binary(operation, BinaryOp::Multiply, dtype, [x, inputs[1]])?;
                self.by_number(operation, BinaryOp::Add, product, 0.0)?
            }
            (
                &Kernel(Primitive::Reduce {
                    op,
                    dtype: dtype @ (DType::F32 | DType::F64),
                    axes,
                    keep,
                    skip_nan: false,
                }),
                _,
            ) => {
                return self.as_sums(operation, op, dtype, axes, keep, x);
            }
            _ => return Ok(None),
        }))
    }

    /// A primitive, in the form that takes these `inputs`.
    pub(super) fn kernel(
        &mut self,
        operation: &'static str,
        primitive: Primitive<'static>,
        inputs: &[Var],
    ) -> Result<Var> {
        let is_dynamic = inputs.iter().any(|&var| self.ty(var).is_dynamic());
        self.one(
            operation,
            if is_dynamic {
                ArrayOp::Dynamic(DynamicOp::Kernel(primitive))
            } else {
                Kernel(primitive)
            },
            inputs,
        )
    }

    /// Arithmetic with a constant that changes nothing, or allows a cheaper operation.
    fn with_number(
        &mut self,
        operation: &'static str,
        op: BinaryOp,
        dtype: DType,
        [a, b]: [Var; 2],
    ) -> Result<Option<Var>> {
        let (x, constant, number) = match (self.number(b), self.number(a)) {
            (Some(number), _) => (a, b, number),
            (None, Some(number)) if matches!(op, BinaryOp::Add | BinaryOp::Multiply) => {
                (b, a, number)
            }
            _ => return Ok(None),
        };
        let own = self.ty(x).clone();
        if own.dtype != dtype || matches!(dtype.kind(), Kind::Bool | Kind::Complex) {
            return Ok(None);
        }
        // Adding +0 turns -0 into +0, which a later division would show.
        let is_zero_of = |is_negative| {
            number == 0.0 && (dtype.is_integer() || number.is_sign_negative() == is_negative)
        };
        let is_power_of_two = number.is_normal()
            && number.to_bits() << 12 == 0
            && (1e-30..1e30).contains(&number.abs());
        let is_whole_power = is_power_of_two && dtype.is_integer() && (1.0..1e15).contains(&number);
        let result = match op {
            BinaryOp::Add if is_zero_of(true) => x,
            BinaryOp::Subtract if is_zero_of(false) => x,
            BinaryOp::Multiply | BinaryOp::Divide | BinaryOp::Pow if number == 1.0 => x,
            BinaryOp::Pow if number == 2.0 => {
                self.one(operation, Kernel(Primitive::Unary { op: UnaryOp::Square, dtype }), &[x])?
            }
            BinaryOp::FloorDivide if is_whole_power => {
                self.by_number(operation, BinaryOp::BitwiseRightShift, x, number.log2())?
            }
            BinaryOp::Remainder if is_whole_power => {
                self.by_number(operation, BinaryOp::BitwiseAnd, x, number - 1.0)?
            }
            BinaryOp::Divide if is_power_of_two && dtype.itemsize() > 2 => {
                self.by_number(operation, BinaryOp::Multiply, x, number.recip())?
            }
            _ => return Ok(None),
        };
        let shape = polyad_core::Layout::broadcast_shapes(&[&own.shape, &self.ty(constant).shape])?;
        self.one(operation, ArrayOp::View(IndexMap::broadcast(&own.shape, &shape)), &[result])
            .map(Some)
    }

    pub(super) fn by_number(
        &mut self,
        operation: &'static str,
        op: BinaryOp,
        x: Var,
        number: f64,
    ) -> Result<Var> {
        let dtype = self.ty(x).dtype;
        let number = self.constant(Array::full(&[], number, dtype)?.into())?;
        self.binary(operation, op, dtype, [x, number])
    }

    pub(super) fn binary(
        &mut self,
        operation: &'static str,
        op: BinaryOp,
        dtype: DType,
        inputs: [Var; 2],
    ) -> Result<Var> {
        self.kernel(operation, Primitive::Binary { op, dtype }, &inputs)
    }

    /// Rewrites a mean, or a variance of rows that a pass can hold whole, as sums, which can fuse.
    fn as_sums(
        &mut self,
        operation: &'static str,
        op: ReduceOp,
        dtype: DType,
        axes: AxisSet,
        keep: bool,
        x: Var,
    ) -> Result<Option<Var>> {
        let Type::Array(ty) = self.program.types[x].clone() else {
            unreachable!("it is an operand")
        };
        let count = axes.iter().map(|axis| ty.shape[axis]).product::<usize>();
        let sum = |keep| {
            Kernel(Primitive::Reduce { op: ReduceOp::Sum, dtype, axes, keep, skip_nan: false })
        };
        let is_by_rows =
            axes.iter().eq(ty.shape.len().checked_sub(1)) && count <= Fused::LONGEST_ROW;
        let (total, divisor) = match op {
            ReduceOp::Mean => (self.one(operation, sum(keep), &[x])?, count as f64),
            ReduceOp::Var(correction) | ReduceOp::Std(correction)
                if is_by_rows && correction < count as f64 =>
            {
                // The second centring removes the rounding error of the first mean.
                let mut deviations = x;
                for _ in 0..2 {
                    let total = self.one(operation, sum(true), &[deviations])?;
                    let mean = self.by_number(operation, BinaryOp::Divide, total, count as f64)?;
                    deviations =
                        self.binary(operation, BinaryOp::Subtract, dtype, [deviations, mean])?;
                }
                let square = Kernel(Primitive::Unary { op: UnaryOp::Square, dtype });
                let squares = self.one(operation, square, &[deviations])?;
                (self.one(operation, sum(keep), &[squares])?, count as f64 - correction)
            }
            _ => return Ok(None),
        };
        let mean = self.by_number(operation, BinaryOp::Divide, total, divisor)?;
        match op {
            ReduceOp::Std(_) => self
                .one(operation, Kernel(Primitive::Unary { op: UnaryOp::Sqrt, dtype }), &[mean])
                .map(Some),
            _ => Ok(Some(mean)),
        }
    }
}
