//! From a traced program to ONNX's nodes.

mod arithmetic;
mod builder;
mod control;
mod derivatives;
mod elementwise;
mod list_types;
mod lists;
mod movement;
mod reduce;
mod transcendental;
mod windows;

use polyad_core::primitive::{ArrayOp, ArrayType, Primitive};
use polyad_core::{DType, Error, Result, error};
use polyad_trace::raw::{Equation, Op, Outcome, Program, Type, Value, differentiable};

use self::builder::{Builder, Name, Tensor, wrapping};
use self::list_types::ListTypes;
use crate::definition::Traced;
use crate::nodes::Body;
use crate::{Port, Values};

/// The operator set that is written: the first in which an average pool's window may be dilated.
pub(crate) const OPSET: i64 = 19;

/// The nodes of a traced graph. Its first `input_count` arguments become the body's inputs, and
/// initializers will supply the rest. Its first `output_count` results become the outputs, and the
/// rest are still given their names.
pub(crate) fn body(traced: &Traced, input_count: usize, output_count: usize) -> Result<Body> {
    let (inputs, outputs) = (&traced.arguments[..input_count], &traced.results[..output_count]);
    traced.arguments.iter().chain(&traced.results).try_for_each(check_port)?;
    let (program, builder) =
        (&differentiable(traced.function.original())?, Builder::new(traced.unused_prefix()));
    let exporter = Exporter {
        builder: &builder,
        lists: ListTypes::of(program, traced.function.outcomes())?,
        orders: derivatives::ORDERS,
    };
    let arguments = Vec::from_iter(traced.arguments.iter().map(|port| port.name().into()));
    let results = exporter.inline(program, &arguments)?.into_iter().zip(&program.outputs);
    for (((mut result, &var), outcome), port) in
        results.zip(traced.function.outcomes()).zip(&traced.results)
    {
        if let Outcome::List { join: Some(join), .. } = outcome {
            result = lists::joined(&builder, &result, &exporter.lists.element(program, var), join)?;
        }
        builder.rename(&result, port.name());
    }
    Body::new(inputs.to_vec(), Values::new(), builder.into_nodes()?, outputs.to_vec())
}

fn check_port(port: &Port) -> Result<()> {
    match port.dtype {
        Some(dtype) if dtype.is_complex() || dtype == DType::BF16 && port.is_sequence => {
            Err(inexpressible(format_args!("{:?}, which is {port}", port.name)))
        }
        _ => Ok(()),
    }
}

fn inexpressible(what: impl std::fmt::Display) -> Error {
    error!(Value, "save", "ONNX cannot express {what}"; "compute that outside the graph")
}

struct Exporter<'a> {
    builder: &'a Builder,
    lists: ListTypes,
    /// How many more derivatives of custom functions are to be saved.
    orders: usize,
}

impl Exporter<'_> {
    /// Adds the nodes of `program`, and gives its outputs.
    fn inline(&self, program: &Program, inputs: &[Name]) -> Result<Vec<Name>> {
        let mut names = vec![Name::from(""); program.types.len()];
        program.inputs.iter().zip(inputs).for_each(|(&var, name)| names[var] = name.clone());
        for equation in &program.equations {
            let inputs = Vec::from_iter(equation.inputs.iter().map(|&var| names[var].clone()));
            let outputs = self.equation(program, equation, &inputs)?;
            equation.outputs.iter().zip(outputs).for_each(|(&var, name)| names[var] = name);
        }
        Ok(program.outputs.iter().map(|&var| names[var].clone()).collect())
    }

    fn equation(
        &self,
        program: &Program,
        equation: &Equation,
        inputs: &[Name],
    ) -> Result<Vec<Name>> {
        let (b, operation) = (self.builder, equation.operation);
        let array_type = |var: &usize| match &program.types[*var] {
            Type::Array(ty) if !ty.dtype.is_complex() => Ok(ty.clone()),
            _ => Err(inexpressible(format_args!("`{operation}` with complex numbers"))),
        };
        Ok(vec![match &equation.op {
            Op::Array(op) => {
                let operand =
                    |(var, name): (_, &Name)| Ok(Tensor::new(name.clone(), array_type(var)?));
                let operands =
                    equation.inputs.iter().zip(inputs).map(operand).collect::<Result<Vec<_>>>()?;
                let computed = array(b, op, &operands, &array_type(&equation.outputs[0])?)?;
                computed.ok_or_else(|| inexpressible(format_args!("`{operation}`")))?
            }
            Op::Constant(Value::Array(value)) => {
                array_type(&equation.outputs[0])?;
                b.constant(value)?
            }
            Op::Constant(Value::List(list)) => {
                lists::constant(b, list, &self.lists.element(program, equation.outputs[0]))?
            }
            Op::List(op) => {
                lists::apply(b, op, inputs, &self.lists.element(program, equation.inputs[0]))?
            }
            Op::Cond(branches) => return self.choice(branches, inputs),
            Op::Loop(node) => return self.write_loop(node, inputs),
            Op::Eager(_) => return Err(inexpressible(format_args!("a call through `eagerly`"))),
            Op::Custom(..) => return self.custom(program, equation, inputs),
            Op::Constant(Value::TracedList(..)) | Op::Call(_) => {
                unreachable!("a simplified program holds none of these")
            }
        }])
    }

    /// Unnamed ports with the types of some of a program's values.
    fn ports(&self, program: &Program, vars: &[usize]) -> Vec<Port> {
        let port = |&var: &usize| match &program.types[var] {
            Type::Array(ty) => Port::typed("", ty.dtype, &ty.shape),
            Type::List => lists::port(&self.lists.element(program, var)),
        };
        vars.iter().map(port).collect()
    }
}

/// The result of `op`, which has the type `ty`; `None` if ONNX has no way to compute it.
fn array(b: &Builder, op: &ArrayOp, operands: &[Tensor], ty: &ArrayType) -> Result<Option<Name>> {
    if ty.size() == 0 && !matches!(op, ArrayOp::Factor(_) | ArrayOp::Sparse(_)) {
        return b.zeros(ty).map(Some);
    }
    let x = &operands[0];
    let all_as = |dtype| Vec::from_iter(operands.iter().map(|x| b.cast(x, dtype)));
    let result = match op {
        ArrayOp::Kernel(primitive) => match *primitive {
            Primitive::Unary { op, dtype } => elementwise::unary(b, op, &b.cast(x, dtype)),
            Primitive::Binary { op, dtype } => elementwise::binary(b, op, &all_as(dtype)),
            Primitive::Select { dtype } => {
                let [yes, no] = [1, 2].map(|at| b.widened(&b.cast(&operands[at], dtype)));
                Some(b.select(&b.cast(x, DType::Bool), &yes, &no))
            }
            Primitive::Copy { .. } => Some(x.clone()),
            Primitive::Ramp { len, .. } => {
                let steps = b.binary("Mul", &b.cast(&b.iota(len), x.dtype), &operands[1]);
                Some(b.binary("Add", &steps, x))
            }
            Primitive::Reduce { op, dtype, axes, skip_nan, .. } => {
                let kept = reduce::reduced(b, op, (x, dtype), axes, skip_nan);
                kept.map(|kept| b.reshape(&kept, &ty.shape))
            }
            Primitive::Cumulate { op, dtype, axis } => {
                Some(reduce::running(b, op, &b.cast(&b.cast(x, dtype), wrapping(dtype)), axis))
            }
            Primitive::Concat { dtype, axis } => Some(b.concat(&all_as(dtype), axis)),
            Primitive::Matmul { .. } if x.size() == 0 => return b.zeros(ty).map(Some),
            Primitive::Matmul { dtype } => {
                let wide = wrapping(dtype);
                let [x, y] = [0, 1].map(|at| b.cast(&b.cast(&operands[at], dtype), wide));
                Some(b.op("MatMul", [&x, &y], []).typed(wide, &ty.shape))
            }
            Primitive::Gather(indexing) => Some(movement::gather(b, indexing, x, &operands[1..])),
            Primitive::Scatter { indexing, add } => {
                Some(movement::scatter(b, indexing, x, &operands[1], &operands[2..], add))
            }
            Primitive::Compress { .. } => {
                let [x, mask] = [x, &operands[1]].map(|x| b.flatten(x));
                Some(b.op("Compress", [&x, &mask], []).typed(x.dtype, &ty.shape))
            }
            Primitive::Nonzero { .. } => Some(b.op("NonZero", [x], []).typed(ty.dtype, &ty.shape)),
            Primitive::Sort { descending, .. } => Some(reduce::sorted(b, x, descending)),
            Primitive::ArgSort { descending, count } => {
                Some(reduce::order(b, x, descending, count))
            }
            Primitive::SearchSorted { .. }
            | Primitive::Fourier(_)
            | Primitive::Fill { .. }
            | Primitive::Partition { .. }
            | Primitive::Windowed(_) => None,
        },
        ArrayOp::Windowed(op, axes) => windows::slide(b, *op, axes, operands, &ty.shape),
        ArrayOp::View(view) => Some(movement::view(b, x, view)),
        ArrayOp::Reshape(shape) => Some(b.reshape(x, shape)),
        ArrayOp::Update { view, add } => Some(movement::update(b, x, view, &operands[1], *add)),
        ArrayOp::Require(..) => Some(b.require(x, &operands[1])),
        &ArrayOp::AsNorm { order, axes } => {
            Some(derivatives::norm(b, x, &operands[1], order, axes))
        }
        ArrayOp::StopGradient if x.dtype.is_inexact() => Some(derivatives::stopped(b, x)),
        ArrayOp::StopGradient | ArrayOp::Barrier | ArrayOp::Transfer { .. } => Some(x.clone()),
        ArrayOp::Factor(_)
        | ArrayOp::Sparse(_)
        | ArrayOp::Part(_)
        | ArrayOp::Complex
        | ArrayOp::Dynamic(_) => None,
    };
    Ok(result.map(|result| b.cast(&result, ty.dtype).name))
}
