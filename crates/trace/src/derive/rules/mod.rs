//! The derivative of each operation.
//!
//! A rule turns the outputs' cotangents into the inputs', and must be linear in them: it may not
//! look at their values. For complex numbers it is the transpose, with no conjugate.

mod adjugate;
mod dynamic;
mod elementwise;
mod factor;
mod fourier;
mod lists;
mod loops;
mod movement;
mod nested;
mod products;
mod reduce;
mod sparse;
mod spectral;
mod stacks;
mod undo;
mod windows;

use std::sync::Arc;

use polyad_array::{Array, raw};
use polyad_core::Result;
use polyad_core::primitive::{
    ArrayOp, BinaryOp, CumulateOp, Primitive, ReduceOp, SparseOp, UnaryOp, WindowOp,
};

pub(super) use self::dynamic::{may_be_stretched, may_read_lengths, reads_all_lengths};
use super::Linear;
use super::step::Step;
use crate::ir::{Backward, Forward, ListOp, Loop, Op, Type, Value};
use crate::stack::bind;

pub(super) enum Rule {
    Plain(Op),
    Call(Arc<Linear>),
    Cond([Arc<Linear>; 2]),
    Loop(Loop, Box<loops::Keeping>),
    /// The backward function, and the outputs' types.
    Custom(Backward, Vec<Type>),
}

impl Rule {
    /// Whether it only moves and adds cotangents, so that zero cotangents stay zero.
    pub(super) fn is_linear(&self) -> bool {
        matches!(self, Self::Plain(op) if dependence(op) == Dependence::Linear)
    }
}

/// How an operation's outputs depend on its inputs, and so what its rule needs.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dependence {
    /// Small changes make no difference.
    None,
    /// The rule reads only the inputs that are indices or masks.
    Linear,
    /// The rule may read any input or output.
    Smooth,
    /// It holds functions, and [`forward`] says what to save.
    Nested,
}

pub(super) fn dependence(op: &Op) -> Dependence {
    use Dependence::{Linear, Nested, None, Smooth};
    match op {
        Op::Array(ArrayOp::Kernel(primitive)) => of_primitive(primitive),
        Op::Array(op) => match op {
            ArrayOp::StopGradient
            | ArrayOp::Sparse(SparseOp::Expand { .. } | SparseOp::Compress { .. }) => None,
            ArrayOp::Windowed(WindowOp::Sum, _) => Linear,
            ArrayOp::Dynamic(op) => dynamic::dependence(op),
            ArrayOp::Kernel(_)
            | ArrayOp::Windowed(..)
            | ArrayOp::Factor(_)
            | ArrayOp::AsNorm { .. }
            | ArrayOp::Sparse(_) => Smooth,
            ArrayOp::View(_) | ArrayOp::Reshape(_) | ArrayOp::Part(_) | ArrayOp::Complex => Linear,
            ArrayOp::Update { .. } | ArrayOp::Require(..) | ArrayOp::Transfer { .. } => Linear,
            ArrayOp::Barrier => Linear,
        },
        Op::List(ListOp::Length | ListOp::Locate(_) | ListOp::StopGradient) | Op::Constant(_) => {
            None
        }
        Op::List(_) => Linear,
        Op::Eager(_) => Smooth,
        Op::Call(_) | Op::Cond(_) | Op::Loop(_) | Op::Custom(_) => Nested,
    }
}

fn of_primitive(primitive: &Primitive) -> Dependence {
    use Dependence::{Linear, None, Smooth};
    use Primitive::*;
    match *primitive {
        Unary { op, dtype } if !op.output().dtype(dtype).is_inexact() => None,
        Binary { op, dtype } if !op.output().dtype(dtype).is_inexact() => None,
        Reduce { op, dtype, .. } if !op.result_dtype(dtype).is_inexact() => None,
        Copy { dtype, .. } | Select { dtype } | Cumulate { dtype, .. } if !dtype.is_inexact() => {
            None
        }
        Unary { op: UnaryOp::Ceil | UnaryOp::Floor | UnaryOp::Round | UnaryOp::Trunc, .. } => None,
        Binary { op: BinaryOp::FloorDivide, .. } => None,
        Ramp { .. } | Nonzero { .. } | ArgSort { .. } | SearchSorted { .. } => None,
        Unary { op: UnaryOp::Negative | UnaryOp::Positive | UnaryOp::Conj, .. } => Linear,
        Binary { op: BinaryOp::Add | BinaryOp::Subtract, .. } => Linear,
        Reduce { op: ReduceOp::Sum | ReduceOp::Mean, skip_nan: false, .. } => Linear,
        Cumulate { op: CumulateOp::Sum, .. } => Linear,
        Copy { .. }
        | Select { .. }
        | Concat { .. }
        | Gather(_)
        | Scatter { .. }
        | Compress { .. }
        | Fourier(_) => Linear,
        Unary { .. }
        | Binary { .. }
        | Reduce { .. }
        | Cumulate { .. }
        | Matmul { .. }
        | Sort { .. } => Smooth,
        Fill { .. } | Partition { .. } | Windowed(_) => unreachable!("it is not recorded as it is"),
    }
}

/// The outputs of `op`, its rule, and the values that the rule needs.
pub(super) fn forward(
    operation: &'static str,
    op: &Op,
    inputs: Vec<Value>,
    active: &[bool],
    lasting: &[bool],
) -> Result<(Vec<Value>, Rule, Vec<Value>)> {
    match op {
        Op::Call(program) => {
            let linear = Linear::of(program, active, lasting)?;
            let mut outputs = bind(operation, &Op::Call(linear.forward.clone()), inputs.clone())?;
            let saved = linear.pick_sources(&inputs, &outputs);
            outputs.truncate(program.outputs.len());
            Ok((outputs, Rule::Call(linear), saved))
        }
        Op::Cond([yes, no]) => {
            let arms = [
                Linear::of(yes, &active[1..], &lasting[1..])?,
                Linear::of(no, &active[1..], &lasting[1..])?,
            ];
            nested::forward_cond(operation, arms, yes.outputs.len(), &inputs)
        }
        Op::Loop(node) => loops::forward(operation, node, &inputs, active, lasting),
        Op::Custom(custom) => {
            let Forward { outputs, residuals, backward } = custom.forward(inputs, active)?;
            let types = outputs.iter().map(Value::ty).collect();
            Ok((outputs, Rule::Custom(backward, types), residuals))
        }
        Op::Array(_) | Op::List(_) | Op::Constant(_) | Op::Eager(_) => {
            unreachable!("it holds no program")
        }
    }
}

/// Applies a node's rule. At least one of the `cotangents` is present.
pub(super) fn backward(step: &mut Step, mut cotangents: Vec<Option<Value>>) -> Result<()> {
    let node = step.node;
    match &node.rule {
        Rule::Plain(Op::Array(ArrayOp::Factor(factor))) => factor::factor(
            step,
            *factor,
            cotangents.into_iter().map(|g| g.map(Value::into_array)).collect(),
        ),
        Rule::Plain(Op::Eager(eager)) => {
            dynamic::at_run_time(step, eager.function.clone(), cotangents)
        }
        Rule::Plain(op) => {
            let g = cotangents.pop().flatten().expect("only the last output has a derivative");
            match op {
                Op::Array(op) => array(step, op, g.into_array()),
                Op::List(op) => lists::list(step, op, g),
                _ => unreachable!("the others are nested or constant"),
            }
        }
        Rule::Call(linear) => nested::call(step, linear, cotangents),
        Rule::Cond(arms) => nested::cond(step, arms, cotangents),
        Rule::Loop(node, keeping) => loops::backward(step, node, keeping, cotangents),
        Rule::Custom(backward, types) => nested::custom(step, backward, types, cotangents),
    }
}

fn array(step: &mut Step, op: &ArrayOp, g: Array) -> Result<()> {
    match op {
        ArrayOp::Kernel(primitive) => kernel(step, *primitive, g),
        ArrayOp::Windowed(op, axes) => windows::windowed(step, *op, axes, &g),
        ArrayOp::Sparse(op) => sparse::sparse(step, *op, &g),
        ArrayOp::View(view) => movement::view(step, view, g),
        ArrayOp::Reshape(_) => {
            let shape = &step.ty(0).shape;
            step.give(0, || g.reshape(shape))
        }
        ArrayOp::Dynamic(op) => dynamic::dynamic(step, op, g),
        ArrayOp::Part(part) => movement::part(step, *part, g),
        ArrayOp::Complex => {
            step.give(0, || g.real())?;
            step.give(1, || g.imag()?.negative())
        }
        ArrayOp::Update { view, add } => movement::update(step, view, *add, g),
        ArrayOp::Require(..) | ArrayOp::Barrier => step.give(0, || Ok(g)),
        &ArrayOp::AsNorm { order, axes } => reduce::norm(step, order, axes, &g),
        ArrayOp::Transfer { from, .. } => step.give(0, || g.to_device(*from)),
        ArrayOp::Factor(_) | ArrayOp::StopGradient => unreachable!("it has a rule above, or none"),
    }
}

fn kernel(step: &mut Step, primitive: Primitive, g: Array) -> Result<()> {
    use Primitive::*;
    match primitive {
        Unary { op, .. } => elementwise::unary(step, op, g),
        Binary { op, dtype } => elementwise::binary(step, op, dtype, g),
        Select { .. } => {
            let condition = step.input(0);
            step.give(1, || condition.select(&g, 0))?;
            step.give(2, || condition.select(0, &g))
        }
        Copy { .. } => step.give(0, || Ok(g)),
        Reduce { op, dtype, axes, skip_nan, .. } => {
            reduce::reduce(step, op, dtype, axes, skip_nan, &g)
        }
        Cumulate { op, axis, .. } => reduce::cumulate(step, op, axis, &g),
        Concat { axis, .. } => movement::concat(step, axis, &g),
        Matmul { .. } => products::matmul(step, &g),
        Gather(indexing) => movement::gather(step, indexing, g),
        Scatter { indexing, add } => movement::scatter(step, indexing, add, g),
        Compress { .. } => movement::compress(step, &g),
        Sort { descending, .. } => movement::sort(step, descending, &g),
        Fourier(transform) => fourier::fourier(step, transform, g),
        Ramp { .. } | Nonzero { .. } | ArgSort { .. } | SearchSorted { .. } => {
            unreachable!("it has no derivative")
        }
        Fill { .. } | Partition { .. } | Windowed(_) => unreachable!("it is not recorded as it is"),
    }
}

/// The conjugate, without a copy of a real array.
fn conjugate(x: &Array) -> Result<Array> {
    if x.dtype().is_complex() { x.conj() } else { Ok(x.clone()) }
}

fn as_matrices(numbers: &Array) -> Result<Array> {
    numbers.expand_dims([-2, -1])
}

/// True on the diagonal of a square that is as wide as the last axis of `x`.
fn identity_mask(x: &Array) -> Result<Array> {
    Array::identity(x.shape()[x.ndim() - 1], polyad_core::DType::Bool)
}

fn perform(op: ArrayOp, operands: Vec<Array>) -> Result<Array> {
    raw::perform_one("grad", op, operands)
}
