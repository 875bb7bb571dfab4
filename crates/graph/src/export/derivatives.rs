//! Operations that change a derivative but not a value. ONNX has none, so polyad's own functions
//! mark them.

use std::sync::Arc;

use polyad_array::Array;
use polyad_core::primitive::ArrayType;
use polyad_core::{AxisSet, ErrorKind, Result};
use polyad_trace::raw::{Captured, Equation, Op, Program, Type, Value, bind, differentiable};
use polyad_trace::vjp;

use super::builder::{Builder, Name, Tensor};
use super::list_types::ListTypes;
use super::{Exporter, inexpressible};
use crate::nodes::{Attribute, Function, Meaning};
use crate::onnx::own;

/// How many orders of a custom function's derivative are saved. There must be a limit, since the
/// rule may call the function again.
pub(super) const ORDERS: usize = 2;

const STOP_GRADIENT: &str = "stop_gradient";

pub(super) fn stopped(b: &Builder, x: &Tensor) -> Tensor {
    b.formula(STOP_GRADIENT, [x], x.dtype, |[same]| same.clone())
}

pub(super) fn stopped_list(b: &Builder, list: &Name) -> Name {
    b.spelled_out(STOP_GRADIENT, [list], Vec::new(), |[same]| Ok(same))
}

/// `norms`, marked as the norms of `x` so that they get a norm's derivative.
pub(super) fn norm(b: &Builder, norms: &Tensor, x: &Tensor, order: f64, axes: AxisSet) -> Tensor {
    // A float attribute has only 32 bits, so the order is saved as the bits of an `f64`.
    let order = ("order_bits", Attribute::Int(order.to_bits() as i64));
    let axes = ("axes", Attribute::Ints(axes.iter().map(|axis| axis as i64).collect()));
    b.spelled_out("norm", [&norms.name, &x.name], vec![order, axes], |[same, _]| Ok(same))
        .typed(norms.dtype, &norms.shape)
}

impl Exporter<'_> {
    /// A call of a `custom_vjp` function.
    pub(super) fn custom(
        &self,
        program: &Program,
        equation: &Equation,
        inputs: &[Name],
    ) -> Result<Vec<Name>> {
        let ty = |&var: &usize| match &program.types[var] {
            Type::Array(ty) => Ok(ty.clone()),
            Type::List => Err(inexpressible("a `custom_vjp` function of a TensorArray")),
        };
        let types = equation.inputs.iter().chain(&equation.outputs).map(ty);
        let types = types.collect::<Result<Vec<_>>>()?;
        let name = self.builder.function_name(own::CUSTOM);
        let backward = self.orders.checked_sub(1).map(|orders| {
            let pullback = pullback(&equation.op, &types, inputs.len())?;
            self.function(own::backward_of(&name), pullback.original(), orders).map(Arc::new)
        });
        // The values can be saved without the rule. It is then an error to ask for a derivative.
        let backward = match backward {
            Some(Err(error)) if error.kind() == ErrorKind::Memory => return Err(error),
            backward => backward.and_then(Result::ok),
        };
        let plain = self.function(name, equation.op.custom_program().expect("it is staged"), 0)?;
        let function = Function { meaning: Meaning::Custom(backward), ..plain };
        Ok(self.builder.call(function.into(), &Vec::from_iter(inputs), Vec::new()))
    }

    fn function(&self, name: String, program: &Program, orders: usize) -> Result<Function> {
        let program = differentiable(program)?;
        let lists = ListTypes::of(&program, std::iter::empty())?;
        let inner = Exporter { builder: self.builder, lists, orders };
        let counts = [program.inputs.len(), program.outputs.len()];
        self.builder.function(name, counts, |inputs| inner.inline(&program, inputs))
    }
}

/// The function that takes the `count` inputs of `op` and the cotangents of its outputs, and
/// returns the cotangents of the inputs. `types` are those of its arguments. An integer input's
/// cotangent is zero.
fn pullback(op: &Op, types: &[ArrayType], count: usize) -> Result<Captured<Vec<Array>>> {
    let pull = |arguments: &Vec<Array>| {
        let (inputs, cotangents) = arguments.split_at(count);
        let floats = inputs.iter().map(|x| x.dtype().is_inexact().then(|| x.clone()));
        let call = |floats: &Vec<Option<Array>>| {
            let all = floats.iter().zip(inputs).map(|(float, x)| float.as_ref().unwrap_or(x));
            let outputs = bind("save", op, all.cloned().map(Value::Array).collect())?;
            let array = |value| if let Value::Array(x) = value { Some(x) } else { None };
            Ok(Vec::from_iter(outputs.into_iter().filter_map(array)))
        };
        let terms = vjp(call, &floats.collect())?.1.apply(&cotangents.to_vec())?;
        terms
            .into_iter()
            .zip(inputs)
            .map(|(term, x)| term.map_or_else(|| x.zeros_like(), Ok))
            .collect()
    };
    let example = |ty: &ArrayType| Array::zeros(&[], ty.dtype)?.broadcast_to(&ty.shape);
    Captured::new("save", pull, types.iter().map(example).collect::<Result<_>>()?)
}
